//! Changes a few rows in one statement, where making a temporary table would take far longer.
//!
//! The rows travel as one JSON parameter, which the server reads by the types of the table's columns.

use serde_json::{Map, Value};

use super::Postgres;
use crate::Fault;
use crate::backend::{Backend, TableShape, column_list, quoted};
use crate::batch::{Batch, BatchCell};

/// Up to so many rows are deleted in this way.
pub(super) const MOST_KEYS: usize = 500;

impl Postgres {
    pub(super) fn upsert_few(&mut self, shape: &TableShape, rows: &Batch) -> Result<(), Fault> {
        let sql = format!(
            "INSERT INTO {} {}{}",
            shape.insert_target(),
            select(shape),
            shape.on_conflict()
        );
        (self as &mut dyn Backend).execute(&sql, &[as_json(shape, rows).into()])
    }

    /// The shape must have only the columns of the key.
    pub(super) fn delete_few(&mut self, shape: &TableShape, keys: &Batch) -> Result<(), Fault> {
        let table = quoted(shape.name);
        let key = column_list(shape.columns);
        let sql = format!("DELETE FROM {table} WHERE ({key}) IN ({})", select(shape));
        (self as &mut dyn Backend).execute(&sql, &[as_json(shape, keys).into()])
    }
}

fn select(shape: &TableShape) -> String {
    format!(
        "SELECT {} FROM json_populate_recordset(NULL::{}, $1::json)",
        column_list(shape.columns),
        quoted(shape.name)
    )
}

/// Returns the rows as a list of objects.
fn as_json(shape: &TableShape, batch: &Batch) -> String {
    let value = |cell: &BatchCell| match cell.clone() {
        BatchCell::Null => Value::Null,
        BatchCell::Number(number) => number.into(),
        BatchCell::Real(number) => number.to_string().into(),
        BatchCell::Text(range) => String::from_utf8_lossy(&batch.bytes[range]).into(),
        BatchCell::Bytes(range) => format!("\\x{}", hex::encode(&batch.bytes[range])).into(),
    };
    let rows = batch.cells.chunks(shape.columns.len()).map(|cells| {
        let names = shape.columns.iter().map(|&name| name.to_owned());
        Map::from_iter(names.zip(cells.iter().map(value)))
    });
    Value::from_iter(rows).to_string()
}
