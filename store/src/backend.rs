//! The little that a database must supply: statements, transactions and bulk loads.

use std::sync::mpsc;

use idemlink_tables::Grid;

use crate::Fault;

pub(crate) type Database = Box<dyn Backend>;

/// A value to store.
#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Null,
    Number(i64),
    Real(f64),
    Text(String),
}

impl From<i64> for Cell {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl From<u32> for Cell {
    fn from(number: u32) -> Self {
        Self::Number(number.into())
    }
}

impl From<usize> for Cell {
    fn from(number: usize) -> Self {
        Self::Number(number as i64)
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

pub(crate) trait Row {
    fn text(&self, column: usize) -> Result<Option<&str>, Fault>;
    fn number(&self, column: usize) -> Result<Option<i64>, Fault>;

    fn required(&self, column: usize) -> Result<&str, Fault> {
        self.text(column)?.ok_or_else(|| Fault::Damaged("a required cell is empty".into()))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// Sees one moment of the store.
    Read,
    /// Keeps other writers waiting.
    Write,
}

/// A table's name and columns. The first `key` of them are its primary key.
#[derive(Debug, Clone, Copy)]
pub struct Shape<'a> {
    pub name: &'a str,
    pub columns: &'a [&'a str],
    pub key: usize,
}

pub(crate) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(crate) fn listed(columns: &[&str], prefix: &str) -> String {
    columns.iter().map(|column| format!("{prefix}{}", quoted(column))).collect::<Vec<_>>().join(", ")
}

impl Shape<'_> {
    /// The table with its columns, as a statement names them.
    pub(crate) fn target(&self) -> String {
        format!("{} ({})", quoted(self.name), listed(self.columns, ""))
    }

    /// The end of an INSERT that updates these columns of a row that is there, if they differ.
    pub(crate) fn on_conflict(&self) -> String {
        let (key, others) = self.columns.split_at(self.key);
        if key.is_empty() {
            return String::new();
        }
        let (old, new) = (listed(others, &format!("{}.", quoted(self.name))), listed(others, "excluded."));
        let sets: Vec<String> = others.iter().map(|column| format!("{0} = excluded.{0}", quoted(column))).collect();
        format!(
            " ON CONFLICT ({}) DO UPDATE SET {} WHERE ({old}) IS DISTINCT FROM ({new})",
            listed(key, ""),
            sets.join(", ")
        )
    }
}

/// Batches of whole rows, cell by cell.
pub(crate) type Batches<'a> = &'a mut dyn Iterator<Item = Vec<Cell>>;

pub(crate) trait Backend: Send {
    /// The scripts that lead from no store to each format in turn.
    fn migrations(&self) -> &'static [&'static str];
    /// Whether the store's tables are there. A database that must not get them is an error.
    fn has_store(&mut self) -> Result<bool, Fault>;
    fn begin(&mut self, access: Access) -> Result<(), Fault>;
    fn script(&mut self, sql: &str) -> Result<(), Fault>;
    fn query(
        &mut self,
        sql: &str,
        binds: &[Cell],
        each: &mut dyn FnMut(&dyn Row) -> Result<(), Fault>,
    ) -> Result<(), Fault>;
    /// The column names and the rows of any one query, with each cell as it would be in a file.
    fn table(&mut self, sql: &str) -> Result<(Vec<String>, Grid), Fault>;
    /// Adds rows, and updates any that have their keys. No key may come twice.
    fn put(&mut self, shape: &Shape, rows: Batches) -> Result<(), Fault>;
    /// Removes the rows with these keys, which are given cell by cell.
    fn delete(&mut self, shape: &Shape, keys: Vec<Cell>) -> Result<(), Fault>;
    /// An expression for an item of a JSON array, as text. An item that is a list is joined by "; ".
    fn item(&self, column: &str, at: usize) -> String;
    /// What follows the columns in a CREATE TABLE.
    fn table_options(&self) -> &'static str {
        ""
    }
    /// Writes the files anew, without what was deleted from them.
    fn wipe_deleted(&mut self) -> Result<(), Fault>;
    /// Work that must wait until a run's transaction has ended.
    fn after_commit(&mut self) -> Result<(), Fault> {
        Ok(())
    }
}

/// Well under the 32,766 binds that a SQLite statement takes.
const CELLS_PER_BATCH: usize = 4096;

impl dyn Backend + '_ {
    pub fn execute(&mut self, sql: &str, binds: &[Cell]) -> Result<(), Fault> {
        self.query(sql, binds, &mut |_| Ok(()))
    }

    pub fn collect<T>(
        &mut self,
        sql: &str,
        binds: &[Cell],
        read: impl Fn(&dyn Row) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let mut items = Vec::new();
        self.query(sql, binds, &mut |row| read(row).map(|item| items.push(item)))?;
        Ok(items)
    }

    /// Makes the rows on another thread, while the database takes those made so far.
    pub fn put_all<const N: usize>(
        &mut self,
        shape: &Shape,
        mut rows: impl Iterator<Item = [Cell; N]> + Send,
    ) -> Result<(), Fault> {
        assert_eq!(N, shape.columns.len());
        let (sender, receiver) = mpsc::sync_channel(8);
        std::thread::scope(|threads| {
            threads.spawn(move || {
                loop {
                    let mut batch = Vec::with_capacity(CELLS_PER_BATCH + N);
                    rows.by_ref().take(CELLS_PER_BATCH.div_ceil(N)).for_each(|row| batch.extend(row));
                    if batch.is_empty() || sender.send(batch).is_err() {
                        break;
                    }
                }
            });
            self.put(shape, &mut receiver.into_iter())
        })
    }
}
