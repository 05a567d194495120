use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(idemlink_cli::main(std::env::args_os()))
}
