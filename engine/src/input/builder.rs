//! Gathers one source's rows in any order, and sorts them by id.

use idemlink_records::{Column, ColumnBuilder, SourceTable, Texts};
use rayon::prelude::*;

#[derive(Debug, Default)]
pub(crate) struct SourceBuilder {
    pub name: String,
    ids: Texts,
    columns: Vec<Option<ColumnBuilder>>,
}

/// Rows that cannot be told apart, by their positions in the order of arrival.
pub(crate) enum BadId {
    Empty(usize),
    Repeated { id: String, rows: [usize; 2], column: usize },
}

impl SourceBuilder {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    /// The column at this position. One that is new is empty in the rows so far.
    #[inline]
    pub fn column(&mut self, at: usize) -> &mut ColumnBuilder {
        if self.columns.len() <= at {
            self.columns.resize_with(at + 1, || None);
        }
        self.columns[at].get_or_insert_with(|| {
            let mut column = ColumnBuilder::default();
            (0..self.ids.len()).for_each(|_| column.end_row());
            column
        })
    }

    pub fn end_row(&mut self, id: &str) {
        self.ids.push(id.trim());
        self.columns.iter_mut().flatten().for_each(ColumnBuilder::end_row);
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// A repeated id with equal values counts once.
    pub fn finish(mut self, width: usize) -> Result<SourceTable, BadId> {
        if let Some(row) = self.ids.iter().position(str::is_empty) {
            return Err(BadId::Empty(row));
        }
        self.columns.resize_with(width, || None);
        let columns: Vec<Option<Column>> =
            self.columns.into_iter().map(|column| column.map(ColumnBuilder::finish)).collect();
        let mut order: Vec<(&str, usize)> = self.ids.iter().zip(0..).collect();
        order.par_sort_unstable();
        for pair in order.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            let rows = [pair[0].1, pair[1].1];
            let differs = |column: &Option<Column>| {
                column.as_ref().is_some_and(|column| column.cells.get(rows[0]) != column.cells.get(rows[1]))
            };
            if let Some(column) = columns.iter().position(differs) {
                return Err(BadId::Repeated { id: pair[0].0.to_owned(), rows, column });
            }
        }
        order.dedup_by_key(|&mut (id, _)| id);
        let sorted = |column: Option<Column>| column.map(|column| column.select(order.iter().map(|&(_, row)| row)));
        Ok(SourceTable {
            name: self.name,
            ids: order.iter().map(|&(id, _)| id).collect(),
            columns: columns.into_par_iter().map(sorted).collect(),
        })
    }
}

impl BadId {
    /// `place` says where a row came from.
    pub fn describe(&self, columns: &[String], place: impl Fn(usize) -> String) -> String {
        match self {
            Self::Empty(row) => format!("{}: this record has no id. Give it one, or remove the row.", place(*row)),
            Self::Repeated { id, rows: [first, second], column } => format!(
                "{}: the id `{id}` is also at {}, with another value of `{}`. \
                 Correct or remove one of them.",
                place(*second),
                place(*first),
                columns[*column],
            ),
        }
    }
}
