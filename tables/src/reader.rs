//! A table's header and its rows of data, in any format.

use std::ops::Range;

use arrow_array::RecordBatch;

use crate::cells::Cells;
use crate::content::{Container, Content};
use crate::csv::CsvSource;
use crate::error::{Cause, Fault, ReadError};
use crate::formats::{arrow, jsonl, parquet, workbook::Workbook};
use crate::header::{self, Header};
use crate::text::TextStream;
use crate::{Grid, Place, Row};

/// How to read a file. Whatever is `None` is worked out from the file.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    /// An ASCII character. Comma, semicolon, tab and pipe are found without it.
    pub delimiter: Option<u8>,
    /// A label that [`is_encoding`](crate::is_encoding) accepts. A byte-order mark outranks it.
    pub encoding: Option<String>,
    /// Counted from 1, as a spreadsheet numbers rows: empty rows count, and a `sep=` line doesn't.
    pub header_row: Option<usize>,
    /// A workbook's sheet. Without it, the one that names the most wanted columns is read.
    pub sheet: Option<String>,
    /// Column names in any spelling. The header is the one of the first 20 rows that names the most of them.
    pub wanted: Vec<String>,
    /// For a file whose columns are not known: rows that are much narrower than those below are not the header.
    pub skip_titles: bool,
}

impl ReadOptions {
    pub fn wanting(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { wanted: columns.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

pub(crate) trait RowSource: Send {
    /// Fills `cells` with the next row of data, and gives its line.
    fn next_row(&mut self, header: &Header, cells: &mut Cells) -> Result<Option<u64>, Fault>;
}

/// How messages name a table.
#[derive(Debug, Clone)]
pub struct Label {
    file: String,
    /// Said after the line, where the file has several sheets.
    sheet: String,
}

impl Label {
    pub fn place(&self, line: u64) -> String {
        format!("{}:{line}{}", self.file, self.sheet)
    }
}

/// Reads one table, row by row.
pub struct Reader {
    label: Label,
    is_csv: bool,
    header: Header,
    source: Box<dyn RowSource>,
    cells: Cells,
}

impl Reader {
    /// Opens a CSV, Excel, Parquet or JSON Lines file, which may be gzipped, and finds its header.
    pub fn open(place: &Place, options: &ReadOptions) -> Result<Reader, ReadError> {
        let label = place.to_string();
        let content = place.open().map_err(|cause| cause.at_place(place))?;
        if matches!(content.container, Container::Xls | Container::Zip) {
            return Workbook::of(label, content)?.table(options);
        }
        Self::load(&label, content, options).map_err(|fault| fault.in_file(&label))
    }

    fn load(label: &str, content: Content, options: &ReadOptions) -> Result<Reader, Fault> {
        let file = content.file.clone();
        if content.container == Container::Parquet {
            let (header, source) = parquet::Source::open(content.into_bytes()?, file)?;
            return Ok(Self::new(label, header, source));
        }
        let stream = TextStream::open(content.bytes, options.encoding.as_deref())?;
        if jsonl::is_json(&stream.text) {
            let (names, grid) = jsonl::read(stream, &file)?;
            return Ok(Self::of_rows(label, &names, grid));
        }
        let (header, source) = CsvSource::open(stream, options)?;
        Ok(Self { is_csv: true, ..Self::new(label, header, source) })
    }

    fn new(label: &str, header: Header, source: impl RowSource + 'static) -> Reader {
        Reader {
            label: Label { file: label.to_owned(), sheet: String::new() },
            is_csv: false,
            header,
            source: Box::new(source),
            cells: Cells::default(),
        }
    }

    /// Reads rows whose column names are known. Messages call the table `label`.
    pub fn of_rows(label: &str, names: &[String], grid: Grid) -> Reader {
        Self::new(label, Header::new(&names.iter().collect(), 1), GridSource { grid, next: 0 })
    }

    /// Reads Arrow batches of one schema, as if from a Parquet file. There must be at least one.
    pub fn of_batches(label: &str, batches: &[RecordBatch]) -> Result<Reader, ReadError> {
        let (header, source) = arrow::Source::open(batches).map_err(|cause| cause.in_file(label))?;
        Ok(Self::new(label, header, source))
    }

    /// Reads a sheet, whose header is among its rows, and reaches as far down as any of its cells is `merged`.
    pub(crate) fn of_sheet(
        label: &str,
        sheet: Option<&str>,
        grid: Grid,
        merged: &[Range<usize>],
        options: &ReadOptions,
    ) -> Result<Reader, Cause> {
        let found = header::find(grid.rows().map(|row| row.cells().collect()), options);
        let at = found.ok_or(options.header_row.map_or(Cause::Empty, Cause::NoHeaderAt))?.row;
        let header = Header::new(&grid.row(at).cells().collect(), grid.row(at).line());
        let next = merged.iter().filter(|rows| rows.contains(&at)).fold(at + 1, |next, rows| next.max(rows.end));
        let sheet = sheet.map(|name| format!(" (sheet `{name}`)")).unwrap_or_default();
        Ok(Self {
            label: Label { file: label.to_owned(), sheet },
            ..Self::new(label, header, GridSource { grid, next })
        })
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
        self.label.place(line)
    }

    pub fn label(&self) -> &Label {
        &self.label
    }

    /// What gives back the text of a cell that Idemlink wrote. Only CSV is escaped.
    pub fn unescaper(&self) -> fn(&str) -> &str {
        if self.is_csv { crate::unescape_cell } else { |cell| cell }
    }

    /// The column that has this name in [snake case](crate::snake_case) or, failing that, but for its underscores.
    /// It is an error if two columns have.
    pub fn position(&self, name: &str) -> Result<Option<usize>, ReadError> {
        self.header.position(name).map_err(|fault| fault.in_file(&self.label.file))
    }

    /// The next row that is neither blank nor a repeat of the header.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>, ReadError> {
        let line =
            self.source.next_row(&self.header, &mut self.cells).map_err(|fault| fault.in_file(&self.label.file))?;
        // No store can hold one. In text, decoding has looked already.
        if let Some(line) = line.filter(|_| !self.is_csv && self.cells.iter().any(|cell| cell.contains('\0'))) {
            return Err(Cause::NulInCell.at(line).in_file(&self.label.file));
        }
        Ok(line.map(|line| self.cells.row(line)))
    }
}

struct GridSource {
    grid: Grid,
    next: usize,
}

impl RowSource for GridSource {
    fn next_row(&mut self, header: &Header, cells: &mut Cells) -> Result<Option<u64>, Fault> {
        while self.next < self.grid.len() {
            let row = self.grid.row(self.next);
            self.next += 1;
            cells.set(row);
            if !cells.is_blank() && !header.is_repeated_by(cells) {
                return Ok(Some(row.line()));
            }
        }
        Ok(None)
    }
}
