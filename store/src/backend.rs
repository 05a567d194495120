//! The little that a database must supply: statements, transactions and bulk loads.

use std::ops::Range;
use std::sync::mpsc;

use idemlink_tables::Grid;

use crate::Fault;
use crate::batch::{Batch, Cell};

const ROWS_PER_BATCH: usize = 512;
/// How many batches may wait for the database while more are being made.
const BATCHES_AHEAD: usize = 32;
pub(crate) const KEYS_PER_QUERY: usize = 250;

/// An open connection to either back end.
pub(crate) type Database = Box<dyn Backend>;
pub(crate) type Batches<'a> = &'a mut dyn Iterator<Item = Batch>;
pub(crate) type RowVisitor<'a> = &'a mut dyn FnMut(&dyn Row) -> Result<(), Fault>;

/// One row of a query's result. A null cell reads as `None`.
pub(crate) trait Row {
    fn text(&self, column: usize) -> Result<Option<&str>, Fault>;
    fn number(&self, column: usize) -> Result<Option<i64>, Fault>;
    fn bytes(&self, column: usize) -> Result<&[u8], Fault>;

    /// Reads a text that only a damaged store would lack.
    fn required(&self, column: usize) -> Result<&str, Fault> {
        self.text(column)?
            .ok_or_else(|| Fault::Damaged("a required cell is empty".into()))
    }

    fn required_string(&self, column: usize) -> Result<String, Fault> {
        self.required(column).map(str::to_owned)
    }

    fn string(&self, column: usize) -> Result<Option<String>, Fault> {
        Ok(self.text(column)?.map(str::to_owned))
    }

    /// Reads a number that was written from a `u32`, such as a run's.
    fn number_u32(&self, column: usize) -> Result<Option<u32>, Fault> {
        Ok(self.number(column)?.map(|number| number as u32))
    }
}

/// What a connection or a transaction may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// It only reads, and sees one moment of the store.
    Read,
    /// It may write, and as a transaction keeps other writers waiting.
    Write,
}

/// A table's name and columns, as a bulk write needs them.
#[derive(Debug, Clone, Copy)]
pub struct TableShape<'a> {
    /// The table's name, without quotes.
    pub name: &'a str,
    /// The columns that are written, in the order of each row's cells.
    pub columns: &'a [&'a str],
    /// How many of the first columns are the primary key. With 0, rows are only added, and never
    /// take the place of others.
    pub key: usize,
}

impl<'a> TableShape<'a> {
    pub(crate) fn key_columns(&self) -> &'a [&'a str] {
        &self.columns[..self.key]
    }

    /// Returns the table with its columns, as they follow `INSERT INTO`.
    pub(crate) fn insert_target(&self) -> String {
        format!("{} ({})", quoted(self.name), column_list(self.columns))
    }

    /// Returns the end of an `INSERT` that updates the row with the same key, if there is one and
    /// it differs.
    pub(crate) fn on_conflict(&self) -> String {
        let (key, others) = self.columns.split_at(self.key);
        if key.is_empty() {
            return String::new();
        }
        let old = prefixed_column_list(others, &format!("{}.", quoted(self.name)));
        let new = prefixed_column_list(others, "excluded.");
        let assignments: Vec<String> = others
            .iter()
            .map(|column| format!("{0} = excluded.{0}", quoted(column)))
            .collect();
        format!(
            " ON CONFLICT ({}) DO UPDATE SET {} WHERE ({old}) IS DISTINCT FROM ({new})",
            column_list(key),
            assignments.join(", ")
        )
    }
}

/// Any planner finds so few keys by an index.
const FEW_KEYS: usize = 8;

/// Quotes the name of a table or a column for SQL.
pub(crate) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Returns the parameters with these numbers, joined by commas.
pub(crate) fn placeholders(numbers: Range<usize>) -> String {
    Vec::from_iter(numbers.map(|number| format!("${number}"))).join(", ")
}

/// Quotes the columns, and joins them by commas.
pub(crate) fn column_list(columns: &[&str]) -> String {
    prefixed_column_list(columns, "")
}

fn prefixed_column_list(columns: &[&str], prefix: &str) -> String {
    columns
        .iter()
        .map(|column| format!("{prefix}{}", quoted(column)))
        .collect::<Vec<_>>()
        .join(", ")
}

/// A view to make, or to turn into this one. All names are in quotes.
#[cfg_attr(not(feature = "postgres"), allow(dead_code))]
pub(crate) struct ViewChange {
    /// The name that the view has now, if it is there. It differs from `name` after a renaming.
    pub old_name: String,
    pub name: String,
    pub query: String,
    /// The old and the new name of each column that was renamed.
    pub renamed_columns: Vec<(String, String)>,
    /// The columns that the last run's view had, and this one has under no name.
    pub removed_columns: Vec<String>,
}

/// A connection to a database. All the crate's other SQL is the same for every back end.
pub(crate) trait Backend: Send {
    /// Returns the scripts that lead from no store to each format in turn.
    fn migrations(&self) -> &'static [&'static str];

    /// Says whether the store's tables are there. A database that must not get them is an error.
    fn has_store(&mut self) -> Result<bool, Fault>;

    /// Opens a transaction.
    fn begin(&mut self, access: Access) -> Result<(), Fault>;

    /// Runs one or more statements that have no parameters.
    fn script(&mut self, sql: &str) -> Result<(), Fault>;

    /// Runs one statement, with `binds` as its `$1`, `$2` and so on, and visits each row.
    fn query(&mut self, sql: &str, binds: &[Cell], visit: RowVisitor) -> Result<(), Fault>;

    /// Returns the column names and the rows of any one query, with each cell as it would be in a
    /// file.
    fn query_grid(&mut self, sql: &str) -> Result<(Vec<String>, Grid), Fault>;

    /// Does as [`query_grid`](Self::query_grid) for a query that is a job's source. Lists and
    /// nested values are flattened as those of a file are.
    fn query_source(&mut self, sql: &str) -> Result<(Vec<String>, Grid), Fault> {
        self.query_grid(sql)
    }

    /// Adds rows, and updates any that have their keys. No key may come twice.
    fn upsert(&mut self, shape: &TableShape, rows: Batches) -> Result<(), Fault>;

    /// Removes the rows with these keys. `keys` has the cells of one key after those of another.
    fn delete(&mut self, shape: &TableShape, keys: Vec<Cell>) -> Result<(), Fault>;

    /// Returns a name from the rule file as a statement must write it.
    fn identifier(&self, name: &str) -> String {
        quoted(name)
    }

    /// Returns an SQL expression for one item of the JSON array in a column, as text. An item that
    /// is itself a list is joined by `"; "`.
    fn json_item(&self, column: &str, position: usize) -> String;

    /// Does as [`json_item`](Self::json_item) for an item that is never a list. The expression has
    /// no subquery, so a planner can join by it.
    fn json_text(&self, column: &str, position: usize) -> String;

    /// Makes or changes a view, and keeps what users have built on it.
    fn put_view(&mut self, change: &ViewChange) -> Result<(), Fault> {
        self.drop_view(&change.old_name)?;
        self.script(&format!("CREATE VIEW {} AS {}", change.name, change.query))
    }

    /// Removes the view with this quoted name, if it is there.
    fn drop_view(&mut self, name: &str) -> Result<(), Fault> {
        self.script(&format!("DROP VIEW IF EXISTS {name}"))
    }

    /// Returns what follows the columns in a `CREATE TABLE`.
    fn table_options(&self) -> &'static str {
        ""
    }

    /// Writes the files anew, without what was deleted from them. It fails if any of that may be
    /// left.
    fn wipe_deleted(&mut self) -> Result<(), Fault>;

    /// Keeps the planner from reading whole tables in this transaction, or lets it again.
    fn insist_on_indexes(&mut self, _insists: bool) -> Result<(), Fault> {
        Ok(())
    }

    /// Tells the planner of the base tables, once they have been written.
    fn analyze_base(&mut self) -> Result<(), Fault> {
        Ok(())
    }

    /// Does the work that must wait until a run's transaction has ended.
    fn after_commit(&mut self) -> Result<(), Fault> {
        Ok(())
    }
}

impl dyn Backend + '_ {
    /// Runs one statement, and ignores its rows.
    pub fn execute(&mut self, sql: &str, binds: &[Cell]) -> Result<(), Fault> {
        self.query(sql, binds, &mut |_| Ok(()))
    }

    /// Says whether a query gives any row.
    pub fn has_rows(&mut self, sql: &str, binds: &[Cell]) -> Result<bool, Fault> {
        Ok(!self.collect(sql, binds, |_| Ok(()))?.is_empty())
    }

    /// Runs a query, and returns what `read` makes of each row.
    pub fn collect<T>(
        &mut self,
        sql: &str,
        binds: &[Cell],
        read: impl Fn(&dyn Row) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let mut items = Vec::new();
        self.query(sql, binds, &mut |row| {
            items.push(read(row)?);
            Ok(())
        })?;
        Ok(items)
    }

    /// Visits the rows of `select IN (keys)`, asking for some of the keys at a time. `scope` is the
    /// query's `$1`: the source or entity that the keys belong to.
    pub fn query_by_keys(
        &mut self,
        select: &str,
        scope: &str,
        keys: &[&str],
        visit: RowVisitor,
    ) -> Result<(), Fault> {
        let are_many = keys.len() > FEW_KEYS;
        if are_many {
            self.insist_on_indexes(true)?;
        }
        for keys in keys.chunks(KEYS_PER_QUERY) {
            let mut binds = vec![Cell::from(scope)];
            binds.extend(keys.iter().map(|&key| Cell::from(key)));
            let sql = format!("{select} IN ({})", placeholders(2..binds.len() + 1));
            self.query(&sql, &binds, visit)?;
        }
        if are_many {
            self.insist_on_indexes(false)?;
        }
        Ok(())
    }

    /// Returns what `read` makes of each row of [`query_by_keys`](Self::query_by_keys).
    pub fn collect_by_keys<T>(
        &mut self,
        select: &str,
        scope: &str,
        keys: &[&str],
        read: impl Fn(&dyn Row) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let mut items = Vec::new();
        self.query_by_keys(select, scope, keys, &mut |row| {
            items.push(read(row)?);
            Ok(())
        })?;
        Ok(items)
    }

    /// Upserts rows that are given as arrays of cells.
    pub fn upsert_rows<const N: usize>(
        &mut self,
        shape: &TableShape,
        mut rows: impl Iterator<Item = [Cell; N]> + Send,
    ) -> Result<(), Fault> {
        assert_eq!(N, shape.columns.len());
        let batches = std::iter::from_fn(move || {
            let mut batch = Batch::default();
            for cell in rows.by_ref().take(ROWS_PER_BATCH).flatten() {
                batch.push(&cell);
            }
            (!batch.cells.is_empty()).then_some(batch)
        });
        self.upsert_pipelined(shape, batches)
    }

    /// Upserts a row for each item. `push_rows` gets some items at a time and writes their rows
    /// straight into a batch, which spares the large tables an allocation for each cell.
    pub fn upsert_items<T: Sync>(
        &mut self,
        shape: &TableShape,
        items: &[T],
        push_rows: impl Fn(&[T], &mut Batch) + Send,
    ) -> Result<(), Fault> {
        let mut last_size = 0;
        let batches = items.chunks(ROWS_PER_BATCH).map(move |items| {
            let cell_count = items.len() * shape.columns.len();
            let mut batch = Batch {
                cells: Vec::with_capacity(cell_count),
                bytes: Vec::with_capacity(last_size + last_size / 8),
            };
            push_rows(items, &mut batch);
            assert_eq!(batch.cells.len(), cell_count);
            last_size = batch.bytes.len();
            batch
        });
        self.upsert_pipelined(shape, batches)
    }

    /// Makes the batches on another thread, while the database takes those made so far. For a single
    /// batch, starting that thread would take longer than the work.
    fn upsert_pipelined(
        &mut self,
        shape: &TableShape,
        mut batches: impl Iterator<Item = Batch> + Send,
    ) -> Result<(), Fault> {
        let first_two = Vec::from_iter(batches.by_ref().take(2));
        match first_two.len() {
            0 => return Ok(()),
            1 => return self.upsert(shape, &mut first_two.into_iter()),
            _ => {}
        }
        let mut batches = first_two.into_iter().chain(batches);
        let (sender, receiver) = mpsc::sync_channel(BATCHES_AHEAD);
        std::thread::scope(|threads| {
            threads.spawn(move || batches.try_for_each(|batch| sender.send(batch)));
            self.upsert(shape, &mut receiver.into_iter())
        })
    }
}
