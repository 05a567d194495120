//! Parses delimited text with csv-core, and keeps count of its lines.
//!
//! csv-core accepts any text. So a row whose quotes do more than enclose whole cells is parsed
//! again field by field, where each field can be checked against the text that it came from.

use csv_core::{ReadFieldResult, ReadRecordResult, ReaderBuilder};
use memchr::memchr;

use super::escapes::Escape;
use super::quotes;
use crate::cells::Cells;
use crate::error::{Cause, Fault};
use crate::files::text::{BYTE_ORDER_MARK, LINE_ENDS, count_line_ends};
use crate::limits::{LONGEST_ROW, MOST_COLUMNS, check_row};

/// The start of a row, in a text that the caller keeps.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub offset: usize,
    pub line: u64,
}

impl Position {
    pub const START: Self = Self { offset: 0, line: 1 };

    /// Moves past one line, whatever quotes it holds, and gives its text.
    pub fn skip_line<'t>(&mut self, text: &'t str) -> &'t str {
        let rest = &text[self.offset..];
        let (line, rest) = rest.split_at(rest.find(LINE_ENDS).unwrap_or(rest.len()));
        self.end_line(text, rest);
        line
    }

    /// Moves past the line end at the start of `from_line_end`, which is a tail of `text`.
    fn end_line(&mut self, text: &str, from_line_end: &str) {
        let rest = from_line_end.strip_prefix('\r').unwrap_or(from_line_end);
        self.offset = text.len() - rest.strip_prefix('\n').unwrap_or(rest).len();
        self.line += 1;
    }
}

pub(super) struct Parser {
    pub position: Position,
    /// The delimiter is ASCII, so that every cut falls between characters.
    pub delimiter: u8,
    /// Whether the last row had a quote that neither enclosed a cell nor was escaped.
    pub saw_stray_quote: bool,
    escape: Escape,
    reader: csv_core::Reader,
    /// The buffer into which csv-core writes cells without their quoting.
    output: Vec<u8>,
    /// Where in `output` each cell ends.
    ends: Vec<usize>,
}

impl Parser {
    pub fn new(position: Position, delimiter: u8, escape: Escape) -> Self {
        let backslash = (escape == Escape::Backslash).then_some(b'\\');
        Self {
            position,
            delimiter,
            saw_stray_quote: false,
            escape,
            reader: ReaderBuilder::new()
                .delimiter(delimiter)
                .escape(backslash)
                .build(),
            output: vec![0; 1024],
            ends: vec![0; MOST_COLUMNS],
        }
    }

    /// Fills `cells` with the next row, and gives the line where it starts. After an error there
    /// are no more rows.
    pub fn next_row(&mut self, text: &str, cells: &mut Cells) -> Result<Option<u64>, Fault> {
        if self.position.offset == text.len() {
            return Ok(None);
        }
        let line = self.position.line;
        // Files that were joined end to end have a mark at the start of each.
        let row = text[self.position.offset..].trim_start_matches(BYTE_ORDER_MARK);
        self.position.offset = text.len();
        self.saw_stray_quote = false;
        let rest = match self.read_regular_row(row, cells) {
            Some(rest) => rest,
            None => self.read_fields(row, cells)?,
        };
        check_row(cells.len(), cells.bytes()).map_err(|cause| cause.at(line))?;
        self.position.end_line(text, rest);
        Ok(Some(line))
    }

    /// Moves past one line, and splits it as if its quotes were text.
    pub fn split_line(&mut self, text: &str) -> Cells {
        let line = self.position.skip_line(text);
        line[..line.floor_char_boundary(MOST_COLUMNS)]
            .split(char::from(self.delimiter))
            .collect()
    }

    /// Reads a row in one call, and gives the text from its line end on. `None` if it needs a
    /// closer look.
    fn read_regular_row<'t>(&mut self, text: &'t str, cells: &mut Cells) -> Option<&'t str> {
        // csv-core would pass over an empty line, which counts as a row.
        if text.starts_with(LINE_ENDS) {
            return None;
        }
        self.restart();
        let (result, read, written, fields) =
            self.reader
                .read_record(text.as_bytes(), &mut self.output, &mut self.ends);
        if result == ReadRecordResult::OutputFull && self.output.len() < LONGEST_ROW {
            self.output.resize(2 * self.output.len(), 0);
        }
        let output = &self.output[..written];
        if result != ReadRecordResult::Record || memchr(b'"', output).is_some() {
            return None;
        }
        let (row, rest) = text.split_at(read - 1);
        cells.set_parts(as_text(output), &self.ends[..fields]);
        let had_quotes = read != written + fields;
        if had_quotes {
            if !quotes::enclose_whole_cells(row, cells) {
                return None;
            }
            self.position.line += count_line_ends(row);
        }
        Some(rest)
    }

    /// Reads a row field by field, and gives the text from its line end on.
    fn read_fields<'t>(&mut self, mut text: &'t str, cells: &mut Cells) -> Result<&'t str, Fault> {
        cells.clear();
        let line = self.position.line;
        loop {
            let rest = self.read_cell(text, cells)?;
            check_row(cells.len(), cells.bytes()).map_err(|cause| cause.at(line))?;
            match rest.strip_prefix(char::from(self.delimiter)) {
                Some(next_cell) => text = next_cell,
                None => return Ok(rest),
            }
        }
    }

    /// Adds the cell at the start of `text` to `cells`, and gives the text from the delimiter or
    /// line end after it.
    fn read_cell<'t>(&mut self, text: &'t str, cells: &mut Cells) -> Result<&'t str, Fault> {
        let delimiter = char::from(self.delimiter);
        let is_padding = |c: char| matches!(c, ' ' | '\t') && c != delimiter;
        // csv-core sees a quote only at the very start of a field. People put a space before it,
        // and exports write `="007"` to keep Excel from dropping the zeros.
        let unpadded = text.trim_start_matches(is_padding);
        let field = unpadded
            .strip_prefix('=')
            .filter(|_| delimiter != '=')
            .unwrap_or(unpadded);
        if !field.starts_with('"') {
            let (cell, rest) = text.split_at(self.read_field(text).length);
            self.saw_stray_quote |= cell.contains('"');
            cells.push(cell);
            return Ok(rest);
        }

        let FieldSize { length, written } = self.read_field(field);
        let rest = &field[length..];
        let line = self.position.line;
        let (quoted, after) = quotes::split_at_closing(&field[1..length], self.escape)
            .ok_or_else(|| Cause::UnclosedQuote.at(line))?;
        if after.chars().all(is_padding) {
            self.position.line += count_line_ends(quoted);
            let cell = as_text(&self.output[..written - after.len()]);
            cells.push(quotes::without_excel_guard(cell));
        } else if quoted.contains([delimiter, '\r', '\n']) {
            return Err(Cause::RunawayQuote(line + count_line_ends(quoted)).at(line));
        } else {
            // In `"Bob" Smith` the quotes hide no delimiter or line end, so they are just text.
            self.saw_stray_quote = true;
            cells.push(&text[..text.len() - rest.len()]);
        }
        Ok(rest)
    }

    /// Makes csv-core forget any field that it is in.
    fn restart(&mut self) {
        self.reader.reset();
        // It would drop a byte-order mark from the first input after a reset.
        self.reader.read_field(&[], &mut []);
    }

    /// Has csv-core read the field at the start of `text` into `output`, which grows as needed.
    fn read_field(&mut self, text: &str) -> FieldSize {
        if text.starts_with(LINE_ENDS) {
            return FieldSize {
                length: 0,
                written: 0,
            };
        }
        loop {
            self.restart();
            match self.reader.read_field(text.as_bytes(), &mut self.output) {
                (ReadFieldResult::OutputFull, ..) => self.output.resize(2 * self.output.len(), 0),
                (ReadFieldResult::Field { .. }, read, written) => {
                    return FieldSize {
                        length: read - 1,
                        written,
                    };
                }
                (ReadFieldResult::InputEmpty | ReadFieldResult::End, _, written) => {
                    return FieldSize {
                        length: text.len(),
                        written,
                    };
                }
            }
        }
    }
}

/// The size of a field in bytes.
struct FieldSize {
    /// Its length in the text, without the delimiter or line end.
    length: usize,
    /// Its length in `output`, without its quoting.
    written: usize,
}

fn as_text(output: &[u8]) -> &str {
    str::from_utf8(output).expect("csv-core leaves out only ASCII characters")
}
