//! Printing. A reader that has gone, as `head` does, must not turn finished work into a failure.

use std::io::{self, Write};

use serde::Serialize;

/// A result, for people and for programs.
pub struct Output {
    text: String,
    /// Writes the result as JSON, which for a large one takes longer than finding it did.
    json: Option<Box<dyn Fn() -> String>>,
    pub exit_code: u8,
}

impl Output {
    pub fn new(text: String, result: impl Serialize + 'static) -> Self {
        let json = move || serde_json::to_string_pretty(&result).expect("a result is plain data");
        Self {
            text,
            json: Some(Box::new(json)),
            exit_code: 0,
        }
    }

    /// The output of a command that has printed as it went.
    pub fn nothing() -> Self {
        Self {
            text: String::new(),
            json: None,
            exit_code: 0,
        }
    }

    pub fn print(&self, as_json: bool) {
        match &self.json {
            Some(json) if as_json => say(&json()),
            _ => say(&printable(&self.text)),
        }
    }
}

/// Replaces control characters, as text from a file must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() && c != '\n' && c != '\t',
        "\u{FFFD}",
    )
}

/// Prints to standard output, unless there is nothing to print.
pub fn say(lines: &str) {
    if !lines.is_empty() {
        let _ = writeln!(io::stdout(), "{lines}");
    }
}

/// Prints an error to standard error.
pub fn complain(message: &str) {
    let _ = writeln!(io::stderr(), "error: {}", printable(message));
}
