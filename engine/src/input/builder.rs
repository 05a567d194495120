//! Gathers one source's rows in any order, and sorts them by id.

use std::collections::BTreeMap;

use idemlink_pipeline::intake::updates::RowCells;
use idemlink_records::{ColumnBuilder, SourceTable, Texts, trimmed};
use rayon::prelude::*;

/// The limit on an id, in bytes. A database can index little more.
const LONGEST_ID: usize = 1_000;
/// The limit on a value, in bytes. Any cell of Excel fits. Some comparisons take time in the square
/// of the length.
const LONGEST_VALUE: usize = 100_000;

/// Gathers one source's rows. Add a row's values to its [columns](Self::column), and then [end the
/// row](Self::end_row).
#[derive(Debug, Default)]
pub struct SourceBuilder {
    /// The source's name.
    pub name: String,
    ids: Texts,
    columns: Vec<Option<ColumnBuilder>>,
}

/// Rows that cannot be records, by their positions in the order of arrival.
pub enum BadRow {
    /// This row's id is empty.
    NoId(usize),
    /// This row's id is over the limit.
    LongId(usize),
    /// A value is over the limit.
    LongValue {
        /// The value's row.
        row: usize,
        /// The value's column.
        column: usize,
    },
    /// Two rows have the same id and different values.
    Repeated {
        /// The id that they share.
        id: String,
        /// The two rows.
        rows: [usize; 2],
        /// The first column in which they differ.
        column: usize,
    },
}

/// Returns the digits of an id such as `5004.0`. A data frame writes a whole column of numbers that
/// way once one of them is missing.
pub(crate) fn whole_number(id: &str) -> Option<&str> {
    id.strip_suffix(".0")
        .filter(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

impl SourceBuilder {
    /// Creates a builder without rows for the source of this name.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..Self::default()
        }
    }

    /// Returns the column at this position. A new one is empty in the rows so far.
    #[inline]
    pub fn column(&mut self, position: usize) -> &mut ColumnBuilder {
        if self.columns.len() <= position {
            self.columns.resize_with(position + 1, || None);
        }
        self.columns[position].get_or_insert_with(|| {
            let mut column = ColumnBuilder::default();
            for _ in 0..self.ids.len() {
                column.end_row();
            }
            column
        })
    }

    /// Ends the open row, and gives it its id.
    pub fn end_row(&mut self, id: &str) {
        self.ids.push(trimmed(id));
        for column in self.columns.iter_mut().flatten() {
            column.end_row();
        }
    }

    /// Returns how many rows have been ended.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether no row has been ended.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns whether there is a column at each position up to `width`.
    pub fn has_columns(&self, width: usize) -> Vec<bool> {
        (0..width)
            .map(|position| self.columns.get(position).is_some_and(Option::is_some))
            .collect()
    }

    /// Returns a row's id, and its values in each column.
    pub fn row(&self, row: usize) -> (&str, impl Iterator<Item = impl Iterator<Item = &str>>) {
        (
            self.ids.get(row),
            self.columns
                .iter()
                .map(move |column| column.iter().flat_map(move |builder| builder.texts(row))),
        )
    }

    /// Returns each row's id and its `width` cells, in the order of arrival.
    pub(crate) fn rows(&self, width: usize) -> impl Iterator<Item = (String, RowCells)> {
        self.ids.iter().enumerate().map(move |(row, id)| {
            let cells = (0..width).map(|position| {
                let column = self.columns.get(position)?.as_ref()?;
                Some(column.texts(row).map(String::from).collect())
            });
            (id.to_owned(), cells.collect())
        })
    }

    /// Whether every id is a whole number that ends in `.0`.
    pub fn has_float_ids(&self) -> bool {
        self.ids.iter().all(|id| whole_number(id).is_some())
    }

    /// Drops the `.0` from each id that is such a number.
    pub fn make_ids_whole(&mut self) {
        self.ids = self
            .ids
            .iter()
            .map(|id| whole_number(id).unwrap_or(id))
            .collect();
    }

    /// Refuses an empty id, and an id or a value that is over its limit.
    pub fn check(&self) -> Result<(), BadRow> {
        for (row, id) in self.ids.iter().enumerate() {
            if id.is_empty() {
                return Err(BadRow::NoId(row));
            }
            if id.len() > LONGEST_ID {
                return Err(BadRow::LongId(row));
            }
        }
        for (column, builder) in self.columns.iter().enumerate() {
            if let Some(builder) = builder
                && let Some(row) = builder.row_longer_than(LONGEST_VALUE)
            {
                return Err(BadRow::LongValue { row, column });
            }
        }
        Ok(())
    }

    /// Finds all the rows that [`finish`](Self::finish) would refuse one of. Of the rows that share
    /// an id and differ, none is more right than another, so it finds them all.
    pub(super) fn faults(&self) -> BTreeMap<usize, BadRow> {
        let mut faults = BTreeMap::new();
        let id_of = |row: u32| self.ids.get(row as usize);
        for same_id in self.ids.order().chunk_by(|&a, &b| id_of(a) == id_of(b)) {
            let first = same_id[0] as usize;
            let id = self.ids.get(first);
            let difference = same_id[1..].iter().find_map(|&other| {
                let rows = [first, other as usize];
                Some((rows, self.first_difference(rows)?))
            });
            for row in same_id.iter().map(|&row| row as usize) {
                let fault = match difference {
                    _ if id.is_empty() => BadRow::NoId(row),
                    _ if id.len() > LONGEST_ID => BadRow::LongId(row),
                    Some((rows, column)) => BadRow::Repeated {
                        id: id.to_owned(),
                        rows,
                        column,
                    },
                    None => continue,
                };
                faults.insert(row, fault);
            }
        }
        for (column, builder) in self.columns.iter().enumerate() {
            let Some(builder) = builder else { continue };
            let Some(first) = builder.row_longer_than(LONGEST_VALUE) else {
                continue;
            };
            for row in first..self.len() {
                if builder.texts(row).any(|text| text.len() > LONGEST_VALUE) {
                    faults.insert(row, BadRow::LongValue { row, column });
                }
            }
        }
        faults
    }

    /// Returns a builder of the rows that are wanted.
    pub(super) fn select(&self, is_wanted: impl Fn(usize) -> bool) -> Self {
        let rows: Vec<usize> = (0..self.len()).filter(|&row| is_wanted(row)).collect();
        let select_column = |column: &ColumnBuilder| {
            let mut selected = ColumnBuilder::default();
            for &row in &rows {
                selected.push_row(column.texts(row));
            }
            selected
        };
        let columns = self.columns.iter();
        Self {
            name: self.name.clone(),
            ids: rows.iter().map(|&row| self.ids.get(row)).collect(),
            columns: columns
                .map(|column| column.as_ref().map(select_column))
                .collect(),
        }
    }

    /// Checks the rows, and mends ids that were written as floats. The builder must have all of a
    /// table's rows, since only they can tell that.
    pub(crate) fn settle_ids(&mut self) -> Result<(), BadRow> {
        self.check()?;
        if self.has_float_ids() {
            self.make_ids_whole();
        }
        Ok(())
    }

    /// Checks and sorts all of a source's rows into a table of `width` columns.
    pub fn finish(mut self, width: usize) -> Result<SourceTable, BadRow> {
        self.settle_ids()?;
        self.sorted(width)
    }

    /// Sorts the rows by id into a table of `width` columns. A repeated id counts once if its
    /// values are equal, and is refused if not.
    pub fn sorted(mut self, width: usize) -> Result<SourceTable, BadRow> {
        self.columns.resize_with(width, || None);
        let mut ids = Texts::sized_like(&self.ids);
        let mut kept_rows = Vec::<u32>::with_capacity(self.ids.len());
        for batch in self.ids.order().chunks(256) {
            self.ids.warm(batch.iter().map(|&row| row as usize));
            for &row in batch {
                let id = self.ids.get(row as usize);
                let Some(&first) = kept_rows.last().filter(|_| ids.get(ids.len() - 1) == id) else {
                    ids.push(id);
                    kept_rows.push(row);
                    continue;
                };
                let rows = [first as usize, row as usize];
                if let Some(column) = self.first_difference(rows) {
                    return Err(BadRow::Repeated {
                        id: id.to_owned(),
                        rows,
                        column,
                    });
                }
            }
        }
        let columns = self
            .columns
            .into_par_iter()
            .map(|column| column.map(|column| column.finish_rows(&kept_rows)))
            .collect();
        Ok(SourceTable {
            name: self.name,
            ids,
            columns,
        })
    }

    /// Takes the rows out in the order of their arrival, as a table of `width` columns. The builder keeps
    /// its columns, without rows.
    pub(super) fn take_rows(&mut self, width: usize) -> SourceTable {
        self.columns.resize_with(width, || None);
        let columns = self.columns.par_iter_mut();
        let columns = columns.map(|column| Some(std::mem::take(column.as_mut()?).finish()));
        let mut ids = std::mem::take(&mut self.ids);
        ids.shrink_to_fit();
        SourceTable {
            name: self.name.clone(),
            ids,
            columns: columns.collect(),
        }
    }

    /// Returns the first column in which two rows differ.
    fn first_difference(&self, [a, b]: [usize; 2]) -> Option<usize> {
        self.columns.iter().position(|column| {
            column
                .as_ref()
                .is_some_and(|column| column.texts(a).ne(column.texts(b)))
        })
    }
}

impl BadRow {
    /// Returns the error's message. `columns` has the columns' names, and `place` says where a row
    /// came from.
    pub fn describe(&self, columns: &[String], place: impl Fn(usize) -> String) -> String {
        match self {
            Self::NoId(row) => format!(
                "{}: this record has no id. Give it one, or remove the row.",
                place(*row)
            ),
            Self::LongId(row) => format!(
                "{}: this record's id is over the limit of {LONGEST_ID} bytes. \
                 Check the row's quotes, and `id`.",
                place(*row)
            ),
            Self::LongValue { row, column } => format!(
                "{}: the value of `{}` is over the limit of {LONGEST_VALUE} bytes. \
                 Check the row's quotes, or shorten it.",
                place(*row),
                columns[*column]
            ),
            Self::Repeated {
                id,
                rows: [first, second],
                column,
            } => format!(
                "{}: the id `{id}` is also at {}, with another value of `{}`. \
                 Correct or remove one of them.",
                place(*second),
                place(*first),
                columns[*column],
            ),
        }
    }
}
