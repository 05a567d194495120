//! The rows of delimited text, which may be larger than memory.

use super::layout::find_layout;
use super::split::Splitter;
use crate::ReadOptions;
use crate::cells::Cells;
use crate::error::{Cause, Fault};
use crate::header::Header;
use crate::limits::LONGEST_ROW;
use crate::reader::RowSource;
use crate::text::TextStream;

/// Ctrl-Z, which DOS programs and `copy a+b` put at the end of a file.
const END_OF_FILE_MARK: char = '\u{1A}';

pub(crate) struct CsvSource {
    stream: TextStream,
    splitter: Splitter,
    has_short_rows: bool,
}

impl CsvSource {
    pub fn open(mut stream: TextStream, options: &ReadOptions) -> Result<(Header, Self), Fault> {
        cut_end_mark(&mut stream);
        let splitter = find_layout(&stream.text, options)?;
        let (mut source, mut cells) = (Self { stream, splitter, has_short_rows: false }, Cells::default());
        let line = source.split(&mut cells)?.ok_or(Cause::Empty)?;
        Ok((Header::new(&cells, line), source))
    }

    /// A row that reaches the end of the text so far is split again, once there is more.
    fn split(&mut self, cells: &mut Cells) -> Result<Option<u64>, Fault> {
        loop {
            let before = self.splitter;
            let split = self.splitter.next_row(&self.stream.text, cells);
            if self.stream.is_whole || !self.splitter.is_done(&self.stream.text) {
                return split;
            }
            self.splitter = before;
            let line = self.splitter.forget_past(&mut self.stream.text);
            // A quote that is still open is taken never to close.
            if self.stream.text.len() > LONGEST_ROW {
                return split.and(Err(Cause::LongRow.at(line)));
            }
            self.stream.extend(line)?;
            cut_end_mark(&mut self.stream);
        }
    }

    /// Some programs leave off the empty cells at the end of every row, so only a first short row is suspect.
    fn check_whole(&mut self, header: &Header, row: &Cells) -> Result<(), Cause> {
        let (cells, columns, text) = (row.len(), header.named_width, &self.stream.text);
        if cells >= columns || std::mem::replace(&mut self.has_short_rows, true) {
            return Ok(());
        }
        let is_last = self.stream.is_whole && self.splitter.rest(text).trim().is_empty();
        let is_remark = |cell: &str| cell.contains(' ') || !cell.contains(char::is_alphanumeric);
        match row.get(0).trim() {
            _ if is_last && !text.ends_with(['\n', '\r']) => Err(Cause::CutOff { cells, columns }),
            cell if is_last && cells == 1 && is_remark(cell) => Err(Cause::Footer(cell.chars().take(40).collect())),
            _ => Ok(()),
        }
    }
}

fn cut_end_mark(stream: &mut TextStream) {
    if stream.is_whole {
        stream.text.truncate(stream.text.trim_end_matches(END_OF_FILE_MARK).len());
    }
}

impl RowSource for CsvSource {
    fn next_row(&mut self, header: &Header, cells: &mut Cells) -> Result<Option<u64>, Fault> {
        while let Some(line) = self.split(cells)? {
            if !cells.is_blank() && !header.is_repeated_by(cells) {
                header
                    .check_fit(cells)
                    .and_then(|()| self.check_whole(header, cells))
                    .map_err(|cause| cause.at(line))?;
                return Ok(Some(line));
            }
        }
        Ok(None)
    }
}
