//! The rows of delimited text, which may be larger than memory.

use super::escapes::{Escape, find_escape};
use super::layout::{Layout, find_layout};
use super::parser::{Parser, Position};
use super::quotes::RowForm;
use crate::cells::Cells;
use crate::error::{Cause, Fault};
use crate::files::text::{LINE_ENDS, TextStream};
use crate::header::Header;
use crate::limits::LONGEST_ROW;
use crate::reader::RowSource;
use crate::{ReadOptions, UnreadRow};

pub(crate) struct CsvSource {
    stream: TextStream,
    parser: Parser,
    /// How the file escapes quotes, or `None` until a row shows it.
    escape: Option<Escape>,
    /// Whether a space follows each delimiter of the header.
    is_padded: bool,
    has_short_rows: bool,
    /// The line of a last row that cannot be a record, and why. The error waits for
    /// `check_record`, since the reader may yet skip the row as a total or a remark.
    unfit_end: Option<(u64, Cause)>,
    /// Where the row that was last parsed starts.
    row_start: Position,
    /// The rows that were set aside, if that is asked for.
    unread: Option<Vec<UnreadRow>>,
}

impl CsvSource {
    /// Finds the file's layout, and reads its header.
    pub fn open(stream: TextStream, options: &ReadOptions) -> Result<(Header, Self), Fault> {
        let Layout {
            parser,
            start,
            escape,
        } = find_layout(&stream.text, options)?;
        let mut source = Self {
            stream,
            parser,
            escape,
            is_padded: false,
            has_short_rows: false,
            unfit_end: None,
            row_start: Position::START,
            unread: options.sets_aside.then(Vec::new),
        };
        let mut cells = Cells::default();
        // Unless the rule file names the columns, the first row does.
        if start.names.is_none() {
            source.parse_row(&mut cells)?.ok_or(Cause::Empty)?;
            let line = source.row_start.line;
            source
                .stream
                .check_bytes(&cells)
                .map_err(|cause| cause.at(line))?;
            source.is_padded = cells.iter().skip(1).all(|name| name.starts_with(' '));
        }
        Ok((start.into_header(&cells), source))
    }

    /// Fills `cells` with the next row, and gives its line. A row that reaches the end of the text
    /// so far is parsed again, once there is more.
    fn parse_row(&mut self, cells: &mut Cells) -> Result<Option<u64>, Fault> {
        loop {
            self.row_start = self.parser.position;
            let Position { offset, line } = self.row_start;
            let parsed = self.parser.next_row(&self.stream.text, cells);
            // No further text can mend such a row, and a file may have many that are set aside.
            let is_runaway =
                matches!(&parsed, Err(fault) if matches!(fault.cause, Cause::RunawayQuote(_)));
            let reaches_end = self.parser.position.offset == self.stream.text.len();
            if self.stream.is_at_end || is_runaway || !reaches_end {
                return parsed;
            }
            self.stream.text.drain(..offset);
            self.parser.position = Position { offset: 0, line };
            self.row_start = self.parser.position;
            // Past the limit, an open quote is the likelier fault, so the parser's error comes
            // first.
            if self.stream.text.len() > LONGEST_ROW {
                return parsed.and(Err(Cause::LongRow.at(line)));
            }
            self.stream.extend(line)?;
            self.stream.cut_end_mark();
            self.settle_escape();
        }
    }

    /// Looks in newly read text for how quotes are escaped, if that is not known yet.
    fn settle_escape(&mut self) {
        let Parser {
            position,
            delimiter,
            ..
        } = self.parser;
        if self.escape.is_none()
            && let Some(escape) = find_escape(&self.stream.text, position, delimiter)
        {
            self.escape = Some(escape);
            self.parser = Parser::new(position, delimiter, escape);
        }
    }

    /// Refuses the row that was just parsed, and starts at `line`, if it would lose or shift cells.
    fn check(&mut self, header: &Header, row: &Cells, line: u64) -> Result<(), Cause> {
        let last_line = self.parser.position.line - 1;
        let form = RowForm {
            delimiter: self.parser.delimiter.into(),
            columns: header.names.len(),
            is_padded: self.is_padded,
        };
        if last_line > line && form.has_swallowed_rows(row) {
            return Err(Cause::SwallowedRows(last_line));
        }
        header.check_fit(row)?;
        self.stream.check_bytes(row)?;
        if let Err(cause) = self.check_not_cut_off(header, row) {
            self.unfit_end = Some((line, cause));
        }
        Ok(())
    }

    /// Refuses a short last row that looks cut off, or like a footer. Some programs leave off the
    /// empty cells at the end of every row, so only a first short row is suspect.
    fn check_not_cut_off(&mut self, header: &Header, row: &Cells) -> Result<(), Cause> {
        let is_short = row.len() < header.named_width;
        if !is_short || self.has_short_rows {
            return Ok(());
        }
        self.has_short_rows = true;
        let text = &self.stream.text;
        let is_last =
            self.stream.is_at_end && text[self.parser.position.offset..].trim().is_empty();
        if !is_last {
            return Ok(());
        }
        if !text.ends_with(LINE_ENDS) {
            return Err(Cause::CutOff {
                cells: row.len(),
                columns: header.named_width,
            });
        }
        let cell = row.get(0).trim();
        if row.len() == 1 && (cell.contains(' ') || !cell.contains(char::is_alphanumeric)) {
            return Err(Cause::Footer(cell.chars().take(40).collect()));
        }
        Ok(())
    }

    /// Fills `cells` with the next row that is not blank, and checks it.
    fn next_checked(&mut self, header: &Header, cells: &mut Cells) -> Result<Option<u64>, Fault> {
        while let Some(line) = self.parse_row(cells)? {
            if !cells.is_blank() {
                self.check(header, cells, line)
                    .map_err(|cause| cause.at(line))?;
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    /// Sets aside the row that was last parsed or, unless that is asked for, gives its fault back.
    fn set_aside(&mut self, fault: Fault, cells: &mut Cells) -> Result<(), Fault> {
        let Some(unread) = self
            .unread
            .as_mut()
            .filter(|_| fault.cause.spoils_one_row())
        else {
            return Err(fault);
        };
        let text = &self.stream.text;
        // A stray quote has taken in the lines below it, which are rows of their own.
        if matches!(
            fault.cause,
            Cause::UnclosedQuote | Cause::RunawayQuote(_) | Cause::SwallowedRows(_)
        ) {
            self.parser.position = self.row_start;
            let split = self.parser.split_line(text);
            *cells = split
                .iter()
                .map(|cell| cell.trim().trim_matches('"'))
                .collect();
        }
        let row = &text[self.row_start.offset..self.parser.position.offset];
        let row = row.trim_end_matches(LINE_ENDS);
        unread.push(UnreadRow::new(
            self.row_start.line,
            &fault.cause,
            row,
            cells,
        ));
        Ok(())
    }
}

impl RowSource for CsvSource {
    fn next_row(&mut self, header: &Header, cells: &mut Cells) -> Result<Option<u64>, Fault> {
        loop {
            match self.next_checked(header, cells) {
                Ok(line) => return Ok(line),
                Err(fault) => self.set_aside(fault, cells)?,
            }
        }
    }

    fn take_unread(&mut self) -> Vec<UnreadRow> {
        self.unread.take().unwrap_or_default()
    }

    fn check_record(&mut self, line: u64) -> Result<(), Cause> {
        self.unfit_end
            .take_if(|(end, _)| *end == line)
            .map_or(Ok(()), |(_, cause)| Err(cause))
    }
}
