//! A row that could not be read, and was set aside so that the rest of its table could be.

use crate::Row;
use crate::cells::Cells;
use crate::error::Cause;

/// A row that was [set aside](crate::ReadOptions::sets_aside).
#[derive(Debug, Clone)]
pub struct UnreadRow {
    /// Why it could not be read. It quotes none of the row's values.
    pub cause: String,
    /// The row as it stands in the file, with U+FFFD for each byte that is no text.
    pub text: String,
    /// Set if some cells may be in the wrong columns.
    pub is_shifted: bool,
    line: u64,
    cells: Cells,
}

impl UnreadRow {
    pub(crate) fn new(line: u64, cause: &Cause, text: &str, cells: &Cells) -> Self {
        Self {
            cause: cause.without_values(),
            text: text.replace('\0', "\u{FFFD}"),
            is_shifted: !matches!(cause, Cause::BadBytes(_)),
            line,
            cells: cells.clone(),
        }
    }

    /// Its line, and its cells as far as they can be made out. A byte that is no text is a NUL.
    pub fn row(&self) -> Row<'_> {
        self.cells.row(self.line)
    }
}
