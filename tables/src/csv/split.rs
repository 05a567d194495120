//! Splits delimited text into rows and cells.
//!
//! The csv crate's reader can't serve here: it lets an unclosed quote swallow rows without an error,
//! splits `a, "b, c"` in three, and counts only LF as a line end.

use crate::cells::Cells;
use crate::error::{Cause, Fault};
use crate::limits::check_row;
use crate::text::count_line_ends;

pub(super) const BYTE_ORDER_MARK: char = '\u{FEFF}';

/// A place in a text, which the caller keeps and passes to each call.
#[derive(Clone, Copy)]
pub(crate) struct Splitter {
    /// ASCII, so that every cut falls between characters.
    pub(super) delimiter: u8,
    offset: usize,
    line: u64,
}

impl Splitter {
    pub(super) fn new(delimiter: u8) -> Splitter {
        Splitter { delimiter, offset: 0, line: 1 }
    }

    pub fn is_done(&self, text: &str) -> bool {
        self.offset == text.len()
    }

    pub fn rest<'t>(&self, text: &'t str) -> &'t str {
        &text[self.offset..]
    }

    /// Removes the text that is behind this place, and gives the line where the rest starts.
    pub fn forget_past(&mut self, text: &mut String) -> u64 {
        text.drain(..std::mem::take(&mut self.offset));
        self.line
    }

    /// Fills `cells` with the next row, and gives the line where it starts. After an error there are no more rows.
    pub fn next_row(&mut self, text: &str, cells: &mut Cells) -> Result<Option<u64>, Fault> {
        if self.is_done(text) {
            return Ok(None);
        }
        cells.clear();
        let line = self.line;
        // Files that were joined end to end have a mark at the start of each.
        let mut rest = text[self.offset..].trim_start_matches(BYTE_ORDER_MARK);
        self.offset = text.len();
        loop {
            rest = self.take_cell(rest, cells)?;
            check_row(cells.len(), cells.bytes()).map_err(|cause| cause.at(line))?;
            if rest.as_bytes().first() != Some(&self.delimiter) {
                self.end_line(text, rest);
                return Ok(Some(line));
            }
            rest = &rest[1..];
        }
    }

    /// Moves past one line, whatever quotes it holds, and gives its text.
    pub(super) fn skip_line<'t>(&mut self, text: &'t str) -> &'t str {
        let rest = &text[self.offset..];
        let (line, rest) = rest.split_at(rest.find(['\r', '\n']).unwrap_or(rest.len()));
        self.end_line(text, rest);
        line
    }

    fn end_line(&mut self, text: &str, from_line_end: &str) {
        let rest = from_line_end.strip_prefix('\r').unwrap_or(from_line_end);
        self.offset = text.len() - rest.strip_prefix('\n').unwrap_or(rest).len();
        self.line += 1;
    }

    /// Adds the cell at the start of `text` to `cells`, and gives the text from the delimiter or line end after it.
    fn take_cell<'t>(&mut self, text: &'t str, cells: &mut Cells) -> Result<&'t str, Fault> {
        let unpadded = self.skip_padding(text);
        // `="007"` is how exports keep Excel from dropping leading zeros.
        if let Some(opened) = unpadded.strip_prefix('=').unwrap_or(unpadded).strip_prefix('"') {
            let (quoted, rest) = split_at_closing_quote(opened).ok_or_else(|| Cause::UnclosedQuote.at(self.line))?;
            let (line_ends, rest) = (count_line_ends(quoted), self.skip_padding(rest));
            if self.plain_length(rest) == 0 {
                self.line += line_ends;
                push_quoted(quoted, cells);
                return Ok(rest);
            }
            if self.plain_length(quoted) < quoted.len() {
                return Err(Cause::RunawayQuote(self.line + line_ends).at(self.line));
            }
            // In `"Bob" Smith` the quotes hide no delimiter or line end, so they are just text.
        }
        let (cell, rest) = text.split_at(self.plain_length(text));
        cells.push(cell);
        Ok(rest)
    }

    fn plain_length(&self, text: &str) -> usize {
        text.bytes().position(|byte| byte == self.delimiter || byte == b'\n' || byte == b'\r').unwrap_or(text.len())
    }

    fn skip_padding<'t>(&self, text: &'t str) -> &'t str {
        &text[text.bytes().take_while(|&byte| matches!(byte, b' ' | b'\t') && byte != self.delimiter).count()..]
    }
}

/// The text before and after the first quote that is not doubled.
fn split_at_closing_quote(text: &str) -> Option<(&str, &str)> {
    let mut rest = text;
    loop {
        rest = &rest[rest.bytes().position(|byte| byte == b'"')? + 1..];
        match rest.strip_prefix('"') {
            Some(after_pair) => rest = after_pair,
            None => return Some((&text[..text.len() - rest.len() - 1], rest)),
        }
    }
}

fn push_quoted(quoted: &str, cells: &mut Cells) {
    // `="007"` again, from a writer that quotes it properly.
    let constant = quoted.strip_prefix("=\"\"").and_then(|text| text.strip_suffix("\"\""));
    let mut rest = constant.filter(|text| !text.contains('"')).unwrap_or(quoted);
    while let Some(pair) = rest.bytes().position(|byte| byte == b'"') {
        cells.push_part(&rest[..=pair]);
        rest = &rest[pair + 2..];
    }
    cells.push(rest);
}
