//! The `idemlink` command: arguments and printing only.

mod arguments;
mod commands;
mod report;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::Parser;

use arguments::Arguments;

/// Runs the command, and returns its exit code.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    // A reader that has gone, as `head` does, must not turn a finished run into a failure.
    match commands::execute(&arguments) {
        Ok(output) => {
            let _ = writeln!(
                io::stdout(),
                "{}",
                if arguments.json { format!("{:#}", output.json) } else { report::printable(&output.text) }
            );
            0
        }
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {}", report::printable(&error.to_string()));
            if arguments.json {
                let _ = writeln!(
                    io::stdout(),
                    "{:#}",
                    serde_json::json!({ "error": error.to_string(), "exit_code": error.exit_code() })
                );
            }
            error.exit_code()
        }
    }
}
