//! Columns in less memory, for tables that are only kept until they are written.

use std::borrow::Cow;
use std::sync::Arc;

use crate::{Cells, Column, SourceTable, Texts};

/// A [`Column`] that takes one or two bytes for each row, where its dictionary is small enough.
#[derive(Debug, Clone)]
pub struct PackedColumn {
    values: Arc<Texts>,
    cells: PackedCells,
}

/// In the narrow forms, 0 is an empty cell, and any other number is one above a value's position.
#[derive(Debug, Clone)]
enum PackedCells {
    OneByte(Vec<u8>),
    TwoBytes(Vec<u16>),
    Plain(Cells),
}

impl PackedColumn {
    /// Packs these rows of a column. It shares the column's dictionary.
    pub fn of_rows(column: &Column, rows: impl ExactSizeIterator<Item = usize>) -> Self {
        let code = |row: usize| column.cells.only(row).map_or(0, |value| value.0 + 1);
        let distinct = column.values.len();
        let cells = if column.cells.has_several() || distinct > u16::MAX.into() {
            let mut cells = Cells::with_capacity(rows.len());
            for row in rows {
                cells.push(column.cells.get(row));
            }
            PackedCells::Plain(cells)
        } else if distinct > u8::MAX.into() {
            PackedCells::TwoBytes(rows.map(|row| code(row) as u16).collect())
        } else {
            PackedCells::OneByte(rows.map(|row| code(row) as u8).collect())
        };
        Self {
            values: Arc::clone(&column.values),
            cells,
        }
    }

    /// Packs all rows of a column.
    pub fn of(column: &Column) -> Self {
        Self::of_rows(column, 0..column.cells.len())
    }

    /// Returns the dictionary.
    pub fn values(&self) -> &Texts {
        &self.values
    }

    /// Returns a row's values, joined by `; `.
    #[inline]
    pub fn text(&self, row: usize) -> Cow<'_, str> {
        let code = match &self.cells {
            PackedCells::OneByte(codes) => codes[row].into(),
            PackedCells::TwoBytes(codes) => codes[row].into(),
            PackedCells::Plain(cells) => match cells.get(row) {
                [] => 0,
                [value] => value.index() + 1,
                several => {
                    let texts = several.iter().map(|value| self.values.get(value.index()));
                    return Vec::from_iter(texts).join("; ").into();
                }
            },
        };
        let position = code.checked_sub(1);
        position.map_or("", |value| self.values.get(value)).into()
    }

    fn unpack(self) -> Column {
        let value = |code: u32| code.checked_sub(1);
        let cells = match self.cells {
            PackedCells::OneByte(codes) => codes.iter().map(|&code| value(code.into())).collect(),
            PackedCells::TwoBytes(codes) => codes.iter().map(|&code| value(code.into())).collect(),
            PackedCells::Plain(cells) => cells,
        };
        Column {
            values: self.values,
            cells,
            set_aside: None,
        }
    }
}

/// Some rows of a source, with packed columns. Its ids may be in any order.
#[derive(Debug, Clone)]
pub struct PackedTable {
    /// The id of each row.
    pub ids: Texts,
    /// One column for each field, or `None` where these rows have no such column.
    pub columns: Vec<Option<PackedColumn>>,
}

impl PackedTable {
    /// The most rows that are sure to take two bytes for each single value.
    pub const ROWS: usize = u16::MAX as usize;

    /// Packs a source's rows.
    pub fn of(table: SourceTable) -> Self {
        let columns = table.columns.iter();
        let columns = columns.map(|column| column.as_ref().map(PackedColumn::of));
        Self {
            columns: columns.collect(),
            ids: table.ids,
        }
    }

    /// Unpacks the rows, as those of the source with this name. A record cannot be found there by
    /// its id, unless the ids are sorted.
    pub fn unpack(self, source: &str) -> SourceTable {
        let columns = self.columns.into_iter();
        SourceTable {
            name: source.to_owned(),
            ids: self.ids,
            columns: columns
                .map(|column| column.map(PackedColumn::unpack))
                .collect(),
        }
    }
}
