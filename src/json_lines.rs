//! Lines of JSON on standard input, each of which gets a line on standard output.

use std::fmt::Display;
use std::io::{self, BufRead, BufWriter, Read, Write};
use std::sync::mpsc;
use std::thread;

use idemlink::{Error, InputKind, Result};
use serde_json::{Value, json};

use crate::messages::with_flags;
use crate::output::{Output, complain};

/// The same limit as for a row of a file.
const MAX_LINE_BYTES: u64 = 16_000_000;

/// A line that is not blank.
pub struct Line {
    number: u64,
    /// It is `None` for a line that is over the limit.
    bytes: Option<Vec<u8>>,
}

impl Line {
    pub fn text(&self) -> Result<&str> {
        let Some(bytes) = &self.bytes else {
            let megabytes = MAX_LINE_BYTES / 1_000_000;
            let message = format!("this line is over the limit of {megabytes} MB.");
            return Err(Error::input(InputKind::Limit, message));
        };
        str::from_utf8(bytes).map_err(|_| {
            Error::input(
                InputKind::Malformed,
                "this line is not UTF-8. Convert the input.",
            )
        })
    }

    /// Reports a bad line, and returns its answer, so that the lines in and out stay in step.
    pub fn failed(&self, error: &Error, output: &mut Output) -> Value {
        let message = with_flags(error);
        complain(&format!("standard input:{}: {message}", self.number));
        output.exit_code = error.exit_code();
        json!({ "line": self.number, "error": message })
    }
}

/// Reads standard input in batches. A batch has the lines that came while the last was at work, up
/// to `most`, so no line waits for a later one.
pub fn batches(most: usize) -> impl Iterator<Item = Result<Vec<Line>>> {
    let (sender, arrived) = mpsc::sync_channel(most);
    thread::spawn(move || read().try_for_each(|line| sender.send(line)));
    std::iter::from_fn(move || {
        let first = arrived.recv().ok()?;
        Some(
            [first]
                .into_iter()
                .chain(arrived.try_iter())
                .take(most)
                .collect(),
        )
    })
}

/// Prints a line for each answer, and returns whether anybody still reads them.
pub fn print(answers: impl Iterator<Item = impl Display>) -> Result<bool> {
    let mut out = BufWriter::new(io::stdout().lock());
    let mut written = Ok(());
    for answer in answers {
        written = written.and_then(|()| writeln!(out, "{answer}"));
    }
    is_still_read(written.and_then(|()| out.flush()))
}

fn read() -> impl Iterator<Item = Result<Line>> {
    let lines = (1..).map_while(|number| next_line(&mut io::stdin().lock(), number).transpose());
    let is_blank = |line: &Line| line.text().is_ok_and(|text| text.trim().is_empty());
    lines
        .filter(move |line| !line.as_ref().is_ok_and(is_blank))
        .map(|line| {
            line.map_err(|error| {
                let message = format!("standard input cannot be read: {error}");
                Error::input(InputKind::Unreachable, message)
            })
        })
}

fn next_line(input: &mut impl BufRead, number: u64) -> io::Result<Option<Line>> {
    let mut bytes = Vec::new();
    if input
        .take(MAX_LINE_BYTES + 1)
        .read_until(b'\n', &mut bytes)?
        == 0
    {
        return Ok(None);
    }
    let is_too_long = bytes.len() as u64 > MAX_LINE_BYTES && !bytes.ends_with(b"\n");
    if is_too_long {
        input.skip_until(b'\n')?;
    }
    let bytes = (!is_too_long).then_some(bytes);
    Ok(Some(Line { number, bytes }))
}

/// Turns the result of a write into whether anybody still reads standard output.
fn is_still_read(written: io::Result<()>) -> Result<bool> {
    match written {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(source) => Err(Error::Output {
            path: "standard output".into(),
            source,
        }),
    }
}
