//! Why a table could not be read, and what to do about it.

use std::path::Path;
use std::{fmt, io};

use crate::limits::{Growth, LONGEST_ROW, LONGEST_TEXT, MOST_COLUMNS};

/// A table that could not be read. Displays as `PATH:LINE: cause. Next step.`
#[derive(Debug)]
pub struct ReadError {
    file: String,
    /// The sheet of a workbook whose cells could not be read.
    sheet: Option<Box<str>>,
    fault: Fault,
}

/// The broad reason for a [`ReadError`], for a program to act on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReadErrorKind {
    /// There is no such file or folder.
    NotFound,
    /// The file could not be opened, read to its end or moved.
    Io,
    /// The server could not be reached, or refused the request, or there were no credentials for
    /// it.
    Unreachable,
    /// The file holds no table.
    Empty,
    /// The file is damaged or cut off, or reading it would lose or shift cells.
    Malformed,
    /// The file, or one of its rows, is past a limit on size.
    PastLimit,
    /// The format or the kind of URL cannot be read, at all or without a cargo feature.
    Unsupported,
    /// An option is invalid or does not fit the file, or a choice among sheets or columns is
    /// needed.
    BadOptions,
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(sheet) = &self.sheet {
            write!(f, " (sheet `{sheet}`)")?;
        }
        if let Some(line) = self.fault.line {
            write!(f, ":{line}")?;
        }
        write!(f, ": {}", self.fault.cause)
    }
}

impl std::error::Error for ReadError {}

impl ReadError {
    /// The broad reason for the error.
    pub fn kind(&self) -> ReadErrorKind {
        self.fault.cause.kind()
    }

    /// The file's path, or its URL with any password hidden, or the label of a table in memory.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line or row at fault, counted from 1. `None` if the fault is not in any one line.
    pub fn line(&self) -> Option<u64> {
        self.fault.line
    }

    pub(crate) fn in_sheet(mut self, name: &str) -> Self {
        self.sheet = Some(name.into());
        self
    }

    /// Whether the file is empty, or not there at all.
    pub fn is_missing_or_empty(&self) -> bool {
        matches!(self.fault.cause, Cause::Missing | Cause::Empty)
    }
}

/// A table that could not be written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The format cannot hold it.
    #[error("{0}. Choose csv, parquet or jsonl.")]
    Unfit(String),
    /// The output could not be written to.
    #[error("{0}. Check the path, its permissions and the free space.")]
    Io(#[from] io::Error),
    /// The format needs a cargo feature that is off. The text names it.
    #[error("{0}.")]
    Unsupported(String),
}

/// A table that could not be sent to a server. It displays as the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct TransferError(pub(crate) Cause);

/// A request for something that this build leaves out.
#[derive(Debug, thiserror::Error)]
#[error("this build has no support for {needed_for}. Build it with the cargo feature `{feature}`")]
pub(crate) struct MissingFeature {
    pub needed_for: &'static str,
    pub feature: &'static str,
}

impl From<MissingFeature> for WriteError {
    fn from(missing: MissingFeature) -> Self {
        Self::Unsupported(missing.to_string())
    }
}

/// A cause and its line, from code that doesn't know which file it is reading.
#[derive(Debug)]
pub(crate) struct Fault {
    line: Option<u64>,
    pub cause: Cause,
}

impl Fault {
    /// Names the file that has this fault.
    pub fn in_file(self, label: &str) -> ReadError {
        ReadError {
            file: label.to_owned(),
            sheet: None,
            fault: self,
        }
    }
}

/// Every reason why a table cannot be read. Each message ends with the next step.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("there is no such file or folder. Check the path.")]
    Missing,
    #[error("this is a folder, not a file. Give the path of a file in it.")]
    Folder,
    #[error("the file can't be read: {0}. Check its permissions, and that it is whole.")]
    Unreadable(io::Error),
    #[error("{0}. Check the URL, and the credentials in the environment.")]
    Remote(String),
    #[error("{0}. Check the URL, and the credentials in the environment.")]
    UnusableUrl(&'static str),
    /// Another try may succeed.
    #[error("the transfer failed: {0}. Check the URL and the server, and try again.")]
    Interrupted(String),
    /// Another try would end the same. The text ends with the next step.
    #[error("{0}.")]
    TurnedDown(String),
    /// The text ends with the next step.
    #[error("{0}.")]
    NotInCatalog(String),
    #[error("{0}.")]
    MissingFeature(#[from] MissingFeature),
    #[error(
        "`{0}://` is not a kind of URL that holds files. Use s3://, gs://, sftp://, ftps:// or https://."
    )]
    UnknownScheme(String),
    #[error("its server does not say when it last changed. Remove `max_age`.")]
    NoAge,
    #[error("it could not be moved to {target}: {why}")]
    Unmovable { target: String, why: String },
    #[error(
        "this is not a whole {format} ({why}). \
         It may be cut off, damaged or encrypted: export or copy it again."
    )]
    Damaged { format: &'static str, why: String },
    #[error("this is not an Excel workbook. Save it as .xlsx.")]
    NoWorkbook,
    #[error("there is no sheet `{name}`. Set `sheet` to one of: {sheets}")]
    NoSheet { name: String, sheets: String },
    #[error("several sheets fit equally well. Set `sheet` to one of: {0}")]
    SeveralSheets(String),
    #[error("this line is not one JSON object ({0}). JSON Lines has one on each line.")]
    NotJsonLines(String),
    #[error("this is not valid JSON ({0}). It may be cut off: export or copy it again.")]
    NotJson(String),
    #[error(
        "this item of the list is no record. \
         Make every item an object, or every item a list of cells."
    )]
    NoJsonRecord,
    #[error("this zip file holds no table. Check that it is the right one.")]
    NoTableInArchive,
    #[error("this zip file holds another. Unpack it first.")]
    NestedArchive,
    #[error("it holds several {what}. Set `sheet` to one of: {names}")]
    SeveralParts { what: &'static str, names: String },
    #[error("a column cannot be read as text ({0}). Convert it, or leave it out.")]
    NotText(String),
    #[error("a cell of this row holds a NUL character. Remove it.")]
    NulInCell,
    #[error(
        "this row is over the limit of {} MB. Check the file's line ends and quotes.",
        LONGEST_ROW / 1_000_000
    )]
    LongRow,
    #[error(
        "the file is over the limit of {} MB. Check that it is the right one.",
        LONGEST_TEXT / 1_000_000
    )]
    LongText,
    #[error(
        "this row is over the limit of {MOST_COLUMNS} columns. \
         Check the file's line ends, or split the table."
    )]
    ManyColumns,
    #[error(
        "it unpacks to over the limit of {} MB and {} times its size. \
         If it is sound, save its table as plain CSV.",
        .0.past / 1_000_000,
        .0.times
    )]
    Swollen(Growth),
    #[error(
        "the last line, {0:?}, looks like a remark and not a row. \
         Remove it or, if it is a row, add its delimiters."
    )]
    Footer(String),
    #[error("the file is empty. Export it again, with a row of column names first.")]
    Empty,
    #[error("the file is empty. Export it again or, if it has no records, give it a blank line.")]
    NoLines,
    #[error("this looks like {0}, not text. Save the table in it as CSV.")]
    OtherFormat(&'static str),
    #[error(
        "a NUL byte makes this look like a binary file, not text. \
         Save it as CSV or, if it is UTF-16, set `encoding = \"utf-16\"`."
    )]
    NulByte,
    #[error(
        "{0:?} is not a known encoding. \
         Set `encoding` to one such as \"utf-8\", \"windows-1252\" or \"utf-16\"."
    )]
    UnknownEncoding(String),
    #[error(
        "this line is not valid {0}. \
         Correct it, or set `encoding` to the one that the whole file was saved in."
    )]
    Undecodable(&'static str),
    #[error(
        "{0:?} can't separate cells. \
         Set `delimiter` to an ASCII character other than a quote or a line end."
    )]
    UnusableDelimiter(char),
    #[error(
        "`header_row` is {0}, but that row is empty or absent. \
         Give the row of the column names, counting from 1."
    )]
    NoHeaderAt(usize),
    #[error(
        "columns {first} and {second} are both named {name:?}. \
         Rename one of them, or ask for `{}` or `{}`.",
        .choices[0],
        .choices[1]
    )]
    RepeatedName {
        name: String,
        first: usize,
        second: usize,
        choices: Box<[String; 2]>,
    },
    #[error(
        "this row repeats the header with its columns in another order, \
         so the rows below it would be misread. \
         Save them as a file of their own, and name both files with a wildcard."
    )]
    ReorderedHeader,
    #[error(
        "a quote opens a cell here and is never closed. Add the closing quote, or remove this one."
    )]
    UnclosedQuote,
    #[error(
        "a quote opens a cell here, and the next one, on line {0}, does not end it. \
         Add the closing quote, or double each quote that is part of the text."
    )]
    /// Holds the line of the next quote.
    RunawayQuote(u64),
    #[error(
        "a quote opens a cell here that ends only on line {0}, \
         and the lines between look like rows. \
         Remove the stray quotes or, if this is one cell, save the table as .xlsx or Parquet."
    )]
    /// Holds the line where the cell ends.
    SwallowedRows(u64),
    #[error(
        "cell {column} ({text:?}) lies beyond the last column of the header on line {header_line}. \
         Put quotes around any cell that holds the delimiter, \
         or check `delimiter` and `header_row`."
    )]
    CellBeyondHeader {
        column: usize,
        text: String,
        header_line: u64,
    },
    #[error(
        "cell {column} ({text:?}) lies beyond the last column. \
         Put quotes around any cell that holds the delimiter, or name every column in `header`."
    )]
    CellBeyondNames { column: usize, text: String },
    #[error(
        "the last row has {cells} of {columns} cells and no line end, so the file looks cut off. \
         Export or copy it again or, if the row is whole, add a line end."
    )]
    CutOff { cells: usize, columns: usize },
    #[error(
        "this line has a NUL, or a byte that is not valid {0}. \
         Correct it, or set `encoding` to the one that the whole file was saved in."
    )]
    BadBytes(&'static str),
    #[error("`skip_rows` is {0}, but the file has fewer lines. Check the file, or lower it.")]
    SkipsAll(usize),
    #[error(
        "this looks like a fixed-width file, whose columns have no delimiter between them. \
         Give its source a `layout` in the rule file, as in: \
         layout = {{ id = [1, 6], name = [7, 30] }}. `skip_rows` passes over lines above the table."
    )]
    NeedsLayout,
    #[error(
        "`layout` is for fixed-width text, and this file has {0}. \
         Check the file, or remove `layout`."
    )]
    NotFixedWidth(&'static str),
    #[error(
        "the column `{0}` starts or ends in the middle of a character. \
         Check `layout`, or set `positions = \"characters\"`."
    )]
    SplitCharacter(String),
    #[error(
        "the file has no line end, and is long enough for several records. \
         Export it again with a line for each record or, if it is one, add a line end."
    )]
    NoLineEnds,
    #[error(
        "the last line has {length} of {usual} positions and no line end, so the file looks cut \
         off. Export or copy it again or, if the line is whole, add a line end."
    )]
    CutOffLine { length: usize, usual: usize },
    #[error(
        "the last line stops inside the number in `{0}` and has no line end, so the file looks cut \
         off. Export or copy it again or, if the line is whole, add a line end."
    )]
    CutOffNumber(String),
}

impl Cause {
    fn kind(&self) -> ReadErrorKind {
        match self {
            Self::Missing | Self::NotInCatalog(_) => ReadErrorKind::NotFound,
            // The gzip decoder reports damaged data as these kinds of I/O error.
            Self::Unreadable(error) => match error.kind() {
                io::ErrorKind::InvalidData
                | io::ErrorKind::InvalidInput
                | io::ErrorKind::UnexpectedEof => ReadErrorKind::Malformed,
                _ => ReadErrorKind::Io,
            },
            Self::Folder | Self::Unmovable { .. } => ReadErrorKind::Io,
            Self::Remote(_) | Self::Interrupted(_) | Self::TurnedDown(_) => {
                ReadErrorKind::Unreachable
            }
            Self::Empty | Self::NoLines | Self::NoTableInArchive => ReadErrorKind::Empty,
            Self::Damaged { .. }
            | Self::NotJsonLines(_)
            | Self::NotJson(_)
            | Self::NoJsonRecord
            | Self::NulInCell
            | Self::NulByte
            | Self::Footer(_)
            | Self::Undecodable(_)
            | Self::ReorderedHeader
            | Self::UnclosedQuote
            | Self::RunawayQuote(_)
            | Self::SwallowedRows(_)
            | Self::CellBeyondHeader { .. }
            | Self::CellBeyondNames { .. }
            | Self::BadBytes(_)
            | Self::SplitCharacter(_)
            | Self::NoLineEnds
            | Self::CutOffLine { .. }
            | Self::CutOffNumber(_)
            | Self::CutOff { .. } => ReadErrorKind::Malformed,
            Self::LongRow | Self::LongText | Self::ManyColumns | Self::Swollen(_) => {
                ReadErrorKind::PastLimit
            }
            Self::UnusableUrl(_)
            | Self::MissingFeature(_)
            | Self::UnknownScheme(_)
            | Self::NoAge
            | Self::NoWorkbook
            | Self::NestedArchive
            | Self::NotText(_)
            | Self::OtherFormat(_) => ReadErrorKind::Unsupported,
            Self::NoSheet { .. }
            | Self::SeveralSheets(_)
            | Self::SeveralParts { .. }
            | Self::UnknownEncoding(_)
            | Self::UnusableDelimiter(_)
            | Self::NoHeaderAt(_)
            | Self::SkipsAll(_)
            | Self::NeedsLayout
            | Self::NotFixedWidth(_)
            | Self::RepeatedName { .. } => ReadErrorKind::BadOptions,
        }
    }

    /// Whether the rows after the one at fault can still be read, and none is missing.
    pub fn spoils_one_row(&self) -> bool {
        matches!(
            self,
            Self::UnclosedQuote
                | Self::RunawayQuote(_)
                | Self::SwallowedRows(_)
                | Self::CellBeyondHeader { .. }
                | Self::CellBeyondNames { .. }
                | Self::BadBytes(_)
                | Self::SplitCharacter(_)
                | Self::NotJsonLines(_)
        )
    }

    /// The message of a cause that [spoils one row](Self::spoils_one_row), without its cells.
    pub fn without_values(&self) -> String {
        match self {
            Self::CellBeyondHeader { column, .. } | Self::CellBeyondNames { column, .. } => {
                format!(
                    "cell {column} lies beyond the last column. \
                 Put quotes around any cell that holds the delimiter."
                )
            }
            Self::NotJsonLines(_) => String::from("this line is not one JSON object. Correct it."),
            other => other.to_string(),
        }
    }

    /// A transfer that broke off for this reason.
    pub fn interrupted(why: impl fmt::Display) -> Self {
        Self::Interrupted(why.to_string())
    }

    /// Explains a failure to open the file or folder at `path`.
    pub fn of_io(error: io::Error, path: &Path) -> Self {
        if path.exists() {
            Self::Unreadable(error)
        } else {
            Self::Missing
        }
    }

    /// Explains a failure to read bytes. A size limit that stopped the reading is recovered from
    /// the I/O error that carried it.
    pub fn of_read(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Unreadable)
    }

    /// Names the file, for a fault that is in no one line.
    pub fn in_file(self, label: &str) -> ReadError {
        Fault::from(self).in_file(label)
    }

    /// Adds the line where the fault is.
    pub fn at(self, line: u64) -> Fault {
        Fault {
            line: Some(line),
            cause: self,
        }
    }
}

impl From<Cause> for Fault {
    fn from(cause: Cause) -> Fault {
        Fault { line: None, cause }
    }
}
