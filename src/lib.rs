//! The `idemlink` command. It parses arguments and prints, and the `idemlink` library does the
//! work.
//!
//! [`main`] parses the command line into `Arguments`, and `commands::execute` turns each subcommand
//! into calls to the library. The result is an `Output`, which holds both text for people and JSON
//! for programs. The modules whose names end in `report` write that text.
//!
//! This is a library so that other programs can offer the same command.

mod arguments;
mod commands;
mod decide;
mod deliver;
mod evaluation_report;
mod inspection_report;
mod json_lines;
mod lookup;
mod messages;
mod model_report;
mod output;
mod pir;
mod profile;
mod progress;
mod report;
mod reshape;
mod reshape_to_table;
mod sample;
mod serve;
mod text;
mod unattended;
mod update;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::Parser;
use idemlink_tables::hide_passwords;

pub use arguments::Reshape;
use arguments::{Arguments, LogFormat};
pub use reshape::reshape;

/// Runs the command, and returns its exit code.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() => {
            let _ = write!(
                io::stderr(),
                "{}",
                hide_passwords(&error.render().to_string())
            );
            return 2;
        }
        Err(help) => return u8::from(help.print().is_err()),
    };
    unattended::start_log(arguments.log);
    match commands::execute(&arguments) {
        Ok(output) => {
            output.print(arguments.json);
            output.exit_code
        }
        Err(error) => {
            let message = messages::with_flags(&error);
            match arguments.log {
                LogFormat::Text => output::complain(&message),
                LogFormat::Json => tracing::error!(exit_code = error.exit_code(), "{message}"),
            }
            let json = serde_json::json!({ "error": message, "exit_code": error.exit_code() });
            output::Output::new(String::new(), json).print(arguments.json);
            error.exit_code()
        }
    }
}
