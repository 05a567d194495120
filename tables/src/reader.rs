//! A table's header and its rows of data, in any format.

use std::ops::Range;

use crate::body::{Body, Skipping};
use crate::cells::{Cells, NumberedRow};
use crate::error::{Cause, Fault, ReadError};
use crate::header::Header;
use crate::{Grid, NonRecord, ReadOptions, Row, RowCounts, UnreadRow, table_start};

/// The rows under a table's header. Each format implements this.
pub(crate) trait RowSource: Send {
    /// Fills `cells` with the next row that is not blank, and gives its line.
    fn next_row(&mut self, header: &Header, cells: &mut Cells) -> Result<Option<u64>, Fault>;

    /// Refuses the row at this line if it could pass as a total or a remark, but not as the record
    /// that it is taken for.
    fn check_record(&mut self, _line: u64) -> Result<(), Cause> {
        Ok(())
    }

    /// Gives up the rows that were set aside, once all have been read.
    fn take_unread(&mut self) -> Vec<UnreadRow> {
        Vec::new()
    }
}

/// How messages name a table.
#[derive(Debug, Clone)]
pub struct Label {
    file: String,
    /// What follows the line in a message, to name the sheet. It is empty unless the file has
    /// several.
    sheet: String,
}

impl Label {
    /// How a message names a line of the table.
    pub fn place(&self, line: u64) -> String {
        format!("{}:{line}{}", self.file, self.sheet)
    }
}

/// Reads one table, row by row.
pub struct Reader {
    label: Label,
    /// Only CSV escapes formulas, and only its rows can be short by accident.
    is_csv: bool,
    /// Whether [`ReadOptions::sheet`] has a meaning for this file.
    pub(crate) uses_sheet: bool,
    header: Header,
    body: Body,
    /// The rows that were set aside as the file was opened.
    pub(crate) unread: Vec<UnreadRow>,
    /// The row that was last lent out.
    cells: Cells,
}

impl Reader {
    /// Reads the rows of `source`, and skips none. Messages call the table `label`.
    pub(crate) fn new(label: &str, header: Header, source: impl RowSource + 'static) -> Reader {
        Reader {
            label: Label {
                file: label.to_owned(),
                sheet: String::new(),
            },
            is_csv: false,
            uses_sheet: false,
            body: Body::new(source, &header),
            header,
            unread: Vec::new(),
            cells: Cells::default(),
        }
    }

    /// Reads the rows of a CSV file, which may repeat its header, have short rows and escape
    /// formulas.
    pub(crate) fn of_csv(label: &str, header: Header, source: impl RowSource + 'static) -> Reader {
        let mut reader = Self::new(label, header, source);
        reader.is_csv = true;
        reader.body.skipping = Skipping::RepeatedHeaders;
        reader
    }

    /// Reads rows whose column names are known. Messages call the table `label`.
    pub fn of_rows(label: &str, names: &[String], grid: Grid) -> Reader {
        Self::new(
            label,
            Header::new(&names.iter().collect(), 1),
            GridSource { grid, next: 0 },
        )
    }

    /// Does what [`of_rows`](Self::of_rows) does for rows that come a grid at a time.
    pub fn of_grids(
        label: &str,
        names: &[String],
        grids: impl Iterator<Item = Grid> + Send + 'static,
    ) -> Reader {
        let source = GridsSource {
            current: GridSource::default(),
            later: grids,
        };
        Self::new(label, Header::new(&names.iter().collect(), 1), source)
    }

    /// Reads a sheet, whose header is among its rows. Messages say its `name`, if it is given.
    pub(crate) fn of_sheet(
        label: &str,
        name: Option<&str>,
        sheet: Sheet,
        options: &ReadOptions,
    ) -> Result<Reader, Cause> {
        let Sheet {
            grid,
            merged_rows,
            total_lines,
        } = sheet;
        let rows = grid.rows().map(|row| NumberedRow {
            line: row.line(),
            cells: if row.line() > options.skip_rows as u64 {
                row.cells().collect()
            } else {
                Cells::default()
            },
        });
        let start = table_start::find(rows, options)?;
        let top_row = start.row;
        let header = start.into_header(&grid.row(top_row).cells().collect());
        // A header reaches as far down as any of its cells is merged.
        let header_end = merged_rows
            .iter()
            .filter(|rows| rows.contains(&top_row))
            .fold(top_row + 1, |end, rows| end.max(rows.end));
        let next = if header.is_in_file {
            header_end
        } else {
            top_row
        };
        let label_lines: Vec<u64> = grid
            .rows()
            .take(next)
            .skip(top_row + 1)
            .filter(|row| !row.is_blank())
            .map(|row| row.line())
            .collect();

        let mut reader = Self::new(label, header, GridSource { grid, next });
        if let Some(name) = name {
            reader.label.sheet = format!(" (sheet `{name}`)");
        }
        reader.uses_sheet = true;
        reader.body.skipping = Skipping::RepeatedHeaders;
        reader.body.total_lines = total_lines;
        for line in label_lines {
            reader.body.counts.skip(NonRecord::Labels, line);
        }
        Ok(reader)
    }

    /// Makes the reader skip totals, remarks and rows of labels too.
    pub(crate) fn keep_only_records(&mut self) {
        self.body.skipping = Skipping::AllButRecords;
    }

    /// The column names as typed, trimmed. An unnamed column's is empty.
    pub fn header(&self) -> &[String] {
        &self.header.names
    }

    /// Whether the file names its columns. If not, [`header`](Self::header) has the names that they
    /// were given.
    pub fn has_header(&self) -> bool {
        self.header.is_in_file
    }

    /// The line where the header starts, counted from 1.
    pub fn header_line(&self) -> u64 {
        self.header.line
    }

    /// Whether [`ReadOptions::sheet`] has a meaning for this file.
    pub fn uses_sheet(&self) -> bool {
        self.uses_sheet
    }

    /// How a message names a line of this table.
    pub fn place(&self, line: u64) -> String {
        self.label.place(line)
    }

    /// Names lines as [`place`](Self::place) does, and can outlive the reader.
    pub fn label(&self) -> &Label {
        &self.label
    }

    /// A function that undoes the escaping of a cell that Idemlink wrote. Only CSV is escaped, so
    /// for other formats it changes nothing.
    pub fn unescaper(&self) -> fn(&str) -> &str {
        if self.is_csv {
            crate::unescape_cell
        } else {
            |cell| cell
        }
    }

    /// The position of the column that has this name in [snake case](crate::snake_case) or, failing
    /// that, has it when underscores are ignored. It is an error if two columns match: each is then
    /// found by its [`distinct_name`](Self::distinct_name).
    pub fn position(&self, name: &str) -> Result<Option<usize>, ReadError> {
        self.header
            .position(name)
            .map_err(|fault| fault.in_file(&self.label.file))
    }

    /// A column's name as typed or, where others have it too, with a number: `phone_1`, `phone_2`.
    pub fn distinct_name(&self, position: usize) -> &str {
        self.header.distinct_name(position)
    }

    /// Counts of the rows so far that were skipped, or were short.
    pub fn counts(&self) -> &RowCounts {
        &self.body.counts
    }

    /// The rows that were [set aside](ReadOptions::sets_aside). Call it after the last row.
    pub fn take_unread(&mut self) -> Vec<UnreadRow> {
        let mut unread = std::mem::take(&mut self.unread);
        unread.extend(self.body.source.take_unread());
        unread
    }

    /// The next row that is neither blank nor a repeat of the header.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>, ReadError> {
        let line = self.body.next_record(&self.header, &mut self.cells);
        let Some(line) = line.map_err(|fault| fault.in_file(&self.label.file))? else {
            return Ok(None);
        };
        // No store can hold a NUL. In CSV, decoding has looked for one already.
        if self.is_csv {
            self.body.counts.short_rows += usize::from(self.cells.len() < self.header.named_width);
        } else if self.cells.has_nul() {
            return Err(Cause::NulInCell.at(line).in_file(&self.label.file));
        }
        Ok(Some(self.cells.row(line)))
    }
}

/// Rows among which the header is still to be found, as in a workbook or a JSON list of lists.
#[derive(Default)]
pub(crate) struct Sheet {
    pub grid: Grid,
    /// The rows that each cell spans, of the cells that are merged downwards.
    pub merged_rows: Vec<Range<usize>>,
    /// The lines of the total rows of the sheet's Excel tables.
    pub total_lines: Vec<u64>,
}

/// The rows of a grid, from the index `next` on.
#[derive(Default)]
struct GridSource {
    grid: Grid,
    next: usize,
}

impl RowSource for GridSource {
    fn next_row(&mut self, _: &Header, cells: &mut Cells) -> Result<Option<u64>, Fault> {
        while self.next < self.grid.len() {
            let row = self.grid.row(self.next);
            self.next += 1;
            if !row.is_blank() {
                cells.set(row);
                return Ok(Some(row.line()));
            }
        }
        Ok(None)
    }
}

/// The rows of one grid after another.
struct GridsSource<I> {
    current: GridSource,
    later: I,
}

impl<I: Iterator<Item = Grid> + Send> RowSource for GridsSource<I> {
    fn next_row(&mut self, header: &Header, cells: &mut Cells) -> Result<Option<u64>, Fault> {
        loop {
            if let Some(line) = self.current.next_row(header, cells)? {
                return Ok(Some(line));
            }
            let Some(grid) = self.later.next() else {
                return Ok(None);
            };
            self.current = GridSource { grid, next: 0 };
        }
    }
}
