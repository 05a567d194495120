//! The exports that are no views: lists of records, frequency tables and pivots.
//!
//! All are made from *shown* columns, which have the values as an export shows them. A list picks
//! rows of those. A frequency table and a pivot first sort the values into *categories*. A
//! [`RecordShaper`] takes the records in blocks, so that a [conversion](crate::conversion) need not
//! hold them all unpacked. The result is a [`ShapedTable`].

mod categories;
mod clusters;
mod counts;
mod pivot;
mod records;
mod shown;

use idemlink_records::PackedColumn;

use crate::summary::ExportSummary;
pub(crate) use clusters::ClusterShaper;
pub use records::shape_records;
pub(crate) use records::{Block, RecordShaper};

/// What all the cells of a column are, where they are not empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CellKind {
    /// Any text.
    Text,
    /// A whole number.
    Count,
    /// One cleaned number.
    Number,
    /// One whole date.
    Date,
}

/// The rows of an export that is no view.
#[derive(Debug, Clone)]
pub struct ShapedTable {
    /// Its figures, with its name.
    pub summary: ExportSummary,
    /// Each column's heading and kind.
    pub columns: Vec<(String, CellKind)>,
    /// For a pivot, the part of the golden table that goes before these columns.
    pub golden_part: Option<GoldenPart>,
    /// What a reader of the table should know that it leaves out. It quotes no value.
    pub warning: Option<String>,
    /// The rows in blocks, each with the number of its first row.
    blocks: Vec<(usize, Vec<PackedColumn>)>,
}

/// Some rows and columns of a golden table.
#[derive(Debug, Clone)]
pub struct GoldenPart {
    /// Each row's position in order of rank.
    pub rows: Vec<usize>,
    /// Each column's heading in the export, and its name in the golden table.
    pub columns: Vec<(String, String)>,
}

impl ShapedTable {
    /// Gives each cell of one row in turn.
    pub fn visit(&self, row: usize, cell: &mut dyn FnMut(&str)) {
        let block = self.blocks.partition_point(|&(start, _)| start <= row) - 1;
        let (start, columns) = &self.blocks[block];
        for column in columns {
            cell(&column.text(row - start));
        }
    }
}
