//! A table's header and its rows of data.

use std::path::{Path, PathBuf};

use crate::cells::Cells;
use crate::csv::{Splitter, find_layout};
use crate::error::{Cause, Fault, ReadError};
use crate::header::Header;
use crate::{file, text};

/// How to read a file. Whatever is `None` is worked out from the file.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    /// An ASCII character. Comma, semicolon, tab and pipe are found without it.
    pub delimiter: Option<u8>,
    /// A label that [`is_encoding`](crate::is_encoding) accepts. A byte-order mark outranks it.
    pub encoding: Option<String>,
    /// Counted from 1, as a spreadsheet numbers rows: empty rows count, and a `sep=` line doesn't.
    pub header_row: Option<usize>,
    /// Column names in any spelling. The header is the one of the first 20 rows that names the most of them.
    pub wanted: Vec<String>,
}

/// Reads a whole text file, in any encoding that a table may have.
pub fn read_text(path: &Path) -> Result<String, ReadError> {
    let text = file::load(path).map_err(Fault::from).and_then(|bytes| text::decode(bytes, None));
    Ok(text.map_err(|fault| fault.in_file(path))?.trim_start_matches('\u{FEFF}').to_owned())
}

/// Reads one table, which it holds in memory, row by row.
pub struct Reader {
    path: PathBuf,
    text: String,
    splitter: Splitter,
    header: Header,
    cells: Cells,
    has_short_rows: bool,
}

impl Reader {
    /// Loads the file and finds its header.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Reader, ReadError> {
        Reader::load(path, options).map_err(|fault| fault.in_file(path))
    }

    fn load(path: &Path, options: &ReadOptions) -> Result<Reader, Fault> {
        let mut text = text::decode(file::load(path)?, options.encoding.as_deref())?;
        let mut splitter = find_layout(&mut text, options)?;
        let mut cells = Cells::default();
        let line = splitter.next_row(&text, &mut cells)?.ok_or(Cause::Empty)?;
        let header = Header::new(&cells, line);
        Ok(Reader { path: path.to_owned(), text, splitter, header, cells, has_short_rows: false })
    }

    /// The column names as typed, trimmed. An unnamed column's is empty.
    pub fn header(&self) -> &[String] {
        &self.header.names
    }

    /// The line where the header starts, counted from 1.
    pub fn header_line(&self) -> u64 {
        self.header.line
    }

    /// How a message names a line of this table.
    pub fn place(&self, line: u64) -> String {
        format!("{}:{line}", self.path.display())
    }

    /// The column that has this name in [snake case](crate::snake_case) or, failing that, but for its underscores.
    /// It is an error if two columns have.
    pub fn position(&self, name: &str) -> Result<Option<usize>, ReadError> {
        self.header.position(name).map_err(|fault| fault.in_file(&self.path))
    }

    /// The next row that is neither blank nor a repeat of the header.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>, ReadError> {
        let line = self.advance().map_err(|fault| fault.in_file(&self.path))?;
        Ok(line.map(|line| Row { cells: &self.cells, line }))
    }

    fn advance(&mut self) -> Result<Option<u64>, Fault> {
        while let Some(line) = self.splitter.next_row(&self.text, &mut self.cells)? {
            if !self.cells.is_blank() && !self.header.is_repeated_by(&self.cells) {
                self.header.check_fit(&self.cells).and_then(|()| self.check_whole()).map_err(|cause| cause.at(line))?;
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    /// Some programs leave off the empty cells at the end of every row, so only a first short row is suspect.
    fn check_whole(&mut self) -> Result<(), Cause> {
        let (cells, columns) = (self.cells.len(), self.header.named_width);
        if cells < columns && !self.has_short_rows {
            if self.splitter.is_done(&self.text) && !self.text.ends_with(['\n', '\r']) {
                return Err(Cause::CutOff { cells, columns });
            }
            self.has_short_rows = true;
        }
        Ok(())
    }
}

/// One row of data, borrowed from its [`Reader`].
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    cells: &'a Cells,
    line: u64,
}

impl<'a> Row<'a> {
    /// The line where the row starts, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The cell as typed, untrimmed. It is empty beyond the end of a short row.
    #[inline]
    pub fn cell(&self, position: usize) -> &'a str {
        self.cells.get(position)
    }
}
