//! Cells in memory: one row in a buffer that the next reuses, or a whole grid.

use crate::error::Cause;
use crate::limits::{FileSize, SPELT_OUT, check_row};

/// One row, borrowed from its reader or grid.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    text: &'a str,
    /// Where in `text` each cell ends.
    ends: &'a [u32],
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
        let Some(&end) = self.ends.get(position) else {
            return "";
        };
        let start = position
            .checked_sub(1)
            .map_or(0, |before| self.ends[before]);
        &self.text[start as usize..end as usize]
    }

    /// Iterates over the cells as typed.
    pub fn cells(self) -> impl ExactSizeIterator<Item = &'a str> {
        (0..self.ends.len()).map(move |position| self.cell(position))
    }

    /// Whether every cell is empty or only white space.
    pub fn is_blank(&self) -> bool {
        self.text.chars().all(char::is_whitespace)
    }
}

/// A row that owns its cells, with the line where it starts.
#[derive(Debug, Default)]
pub(crate) struct NumberedRow {
    pub line: u64,
    pub cells: Cells,
}

/// The cells of one row, in a buffer that can be reused for the next.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub(crate) struct Cells {
    text: String,
    /// Where in `text` each cell ends.
    ends: Vec<u32>,
}

impl Cells {
    pub fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
    }

    /// Replaces the cells by the parts of `text`. `ends` says where each part ends.
    pub fn set_parts(&mut self, text: &str, ends: &[usize]) {
        self.clear();
        self.text.push_str(text);
        self.ends.extend(ends.iter().map(|&end| end as u32));
    }

    #[inline]
    pub fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends
            .push(u32::try_from(self.text.len()).expect("under 4 GiB of text in one row"));
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// The total length of the cells' text.
    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    /// Lends the cells as a row that starts at `line`.
    pub fn row(&self, line: u64) -> Row<'_> {
        Row {
            text: &self.text,
            ends: &self.ends,
            line,
        }
    }

    pub fn get(&self, position: usize) -> &str {
        self.row(0).cell(position)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.row(0).cells()
    }

    pub fn is_blank(&self) -> bool {
        self.row(0).is_blank()
    }

    pub fn has_nul(&self) -> bool {
        memchr::memchr(0, self.text.as_bytes()).is_some()
    }

    /// The cells that are not blank, trimmed, each with its position.
    pub fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        self.iter()
            .map(str::trim)
            .enumerate()
            .filter(|(_, cell)| !cell.is_empty())
    }

    /// The number of columns up to the last one that has text.
    pub fn width(&self) -> usize {
        self.filled().last().map_or(0, |(position, _)| position + 1)
    }

    /// Replaces the cells by a copy of those of `row`.
    pub fn set(&mut self, row: Row) {
        self.clear();
        self.text.push_str(row.text);
        self.ends.extend_from_slice(row.ends);
    }
}

impl<T: AsRef<str>> FromIterator<T> for Cells {
    fn from_iter<I: IntoIterator<Item = T>>(texts: I) -> Self {
        let mut cells = Self::default();
        for text in texts {
            cells.push(text.as_ref());
        }
        cells
    }
}

/// A table of text in memory. Its rows may differ in length, and each knows its line.
#[derive(Debug, Default)]
pub struct Grid {
    text: String,
    /// Where each cell ends, counted from the start of its row's text.
    ends: Vec<u32>,
    rows: Vec<RowEnd>,
    /// The row that is being filled.
    open: Cells,
}

/// Where a row of a grid ends, and the line where it starts in its file.
#[derive(Debug, Default, Clone, Copy)]
struct RowEnd {
    /// An offset in `Grid::text`.
    text: usize,
    /// An index in `Grid::ends`.
    cells: usize,
    line: u64,
}

impl Grid {
    /// The number of complete rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there is no complete row.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Adds a cell to the row that the next [`end_row`](Self::end_row) completes. Cells must come
    /// from left to right, and any that are passed over are empty.
    pub fn put(&mut self, position: usize, cell: &str) {
        for _ in self.open.len()..position {
            self.open.push("");
        }
        self.open.push(cell);
    }

    /// Completes the row that is being filled. Messages will place it at `line`.
    pub fn end_row(&mut self, line: u64) {
        let mut open = std::mem::take(&mut self.open);
        self.push(open.row(line));
        open.clear();
        self.open = open;
    }

    pub(crate) fn push(&mut self, row: Row) {
        self.text.push_str(row.text);
        self.ends.extend_from_slice(row.ends);
        self.rows.push(RowEnd {
            text: self.text.len(),
            cells: self.ends.len(),
            line: row.line,
        });
    }

    /// Roughly how many bytes of memory the complete rows take.
    pub(crate) fn size(&self) -> usize {
        self.text.len() + size_of_val(&self.ends[..]) + size_of_val(&self.rows[..])
    }

    /// Refuses a grid, or its open row, that is past a limit.
    pub(crate) fn check_size(&self, file: &FileSize) -> Result<(), Cause> {
        check_row(self.open.len(), self.open.bytes())?;
        file.allows(SPELT_OUT, self.size() as u64)
    }

    /// The row at this index, counted from 0. Panics if there is none.
    pub fn row(&self, index: usize) -> Row<'_> {
        let start = index
            .checked_sub(1)
            .map_or(RowEnd::default(), |before| self.rows[before]);
        let end = self.rows[index];
        Row {
            text: &self.text[start.text..end.text],
            ends: &self.ends[start.cells..end.cells],
            line: end.line,
        }
    }

    /// Iterates over the complete rows.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.len()).map(|index| self.row(index))
    }
}
