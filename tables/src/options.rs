//! What a caller can say about a file, so that it need not be guessed.

use std::ops::Range;

/// Where the columns of a CSV file or a sheet get their names. Other formats always have their own.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum ColumnNames {
    /// The names are in a row of the file.
    #[default]
    InHeader,
    /// The file has no header, and they are `column_1`, `column_2` and so on.
    Numbered,
    /// The file has no header, and these are its names.
    Given(Vec<String>),
}

/// One column of a fixed-width file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FixedColumn {
    /// The name that it is read under.
    pub name: String,
    /// Where it lies in each line, counted from 0. Columns may overlap.
    pub positions: Range<usize>,
    /// How many of a whole number's digits come after an implied point. With 0, the cell is text.
    pub decimals: usize,
}

/// What the positions of a fixed-width file count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Positions {
    /// A character takes one position, whatever its encoding.
    Characters,
    /// A character takes a position for each of its bytes in the file.
    Bytes,
}

/// How to read a file. Whatever is `None` is worked out from the file.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    /// The ASCII character between cells. Comma, semicolon, tab and pipe are found without it.
    pub delimiter: Option<u8>,
    /// A label that [`is_encoding`](crate::is_encoding) accepts. A byte-order mark outranks it.
    pub encoding: Option<String>,
    /// The row of the column names. It is counted from 1, as a spreadsheet numbers rows: empty rows
    /// count, and a `sep=` line doesn't.
    pub header_row: Option<usize>,
    /// Whether the file has a header and, if not, what its columns are called.
    pub column_names: ColumnNames,
    /// A workbook's sheet. Without it, the one that names the most wanted columns is read.
    /// It also chooses among the files of a zip archive, and the lists of a JSON object.
    pub sheet: Option<String>,
    /// Column names in any spelling. The header is the one of the first 20 rows that names the most
    /// of them.
    pub wanted: Vec<String>,
    /// Set for a file whose columns are not known. Titles, notes and group headings are not taken
    /// for the header, nor is a record: a file that starts with one is read as
    /// [`ColumnNames::Numbered`].
    pub skip_titles: bool,
    /// Skips totals, remarks, and labels or units under the header.
    /// [`Reader::counts`](crate::Reader::counts) tells which rows those were.
    pub records_only: bool,
    /// How many lines of text, or rows of a sheet, come before the table.
    pub skip_rows: usize,
    /// The columns of a fixed-width file. It is empty for any other.
    pub layout: Vec<FixedColumn>,
    /// What the positions of the `layout` count.
    pub positions: Option<Positions>,
    /// Passes over each row of a text file that cannot be read, where the rest still can be.
    /// [`Reader::take_unread`](crate::Reader::take_unread) gives those rows.
    pub sets_aside: bool,
}

impl ReadOptions {
    /// The defaults, with these [`wanted`](Self::wanted) columns.
    pub fn wanting(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            wanted: columns.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }
}
