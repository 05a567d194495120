//! Tables with one JSON value for each name of a record. Their columns are the source, the id and
//! that value.

use std::collections::BTreeMap;

use idemlink_records::RecordName;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::backend::{Backend, Row, TableShape, column_list, quoted};
use crate::{Cell, Fault};

/// The table of the records that have left, and are remembered.
pub(crate) const DEPARTED: TableShape = TableShape {
    name: "idemlink_departed",
    columns: &["source", "record_id", "versions"],
    key: 2,
};

/// The table of what their files last gave for the records that were updated since.
pub(crate) const FILE_ROWS: TableShape = TableShape {
    name: "idemlink_file_rows",
    columns: &["source", "record_id", "digests"],
    key: 2,
};

/// Returns a record's source and id as cells.
pub(crate) fn key(name: &RecordName) -> [Cell; 2] {
    [name.source.as_str().into(), name.id.as_str().into()]
}

/// Reads a row that has the source, the id and the JSON value, in that order.
pub(crate) fn read<T: DeserializeOwned>(row: &dyn Row) -> Result<(RecordName, T), Fault> {
    let name = RecordName::new(row.required(0)?, row.required(1)?);
    let value = serde_json::from_str(row.required(2)?)?;
    Ok((name, value))
}

pub(crate) fn load<T: DeserializeOwned>(
    database: &mut dyn Backend,
    table: &TableShape,
) -> Result<BTreeMap<RecordName, T>, Fault> {
    let columns = column_list(table.columns);
    let sql = format!("SELECT {columns} FROM {}", quoted(table.name));
    Ok(database.collect(&sql, &[], read)?.into_iter().collect())
}

/// Loads the rows that have one of these names.
pub(crate) fn load_named<T: DeserializeOwned>(
    database: &mut dyn Backend,
    table: &TableShape,
    names: &[&RecordName],
) -> Result<BTreeMap<RecordName, T>, Fault> {
    let select = format!(
        "SELECT {} FROM {} WHERE source = $1 AND {}",
        column_list(table.columns),
        quoted(table.name),
        quoted(table.columns[1])
    );
    Ok(collect(database, &select, names, read)?
        .into_iter()
        .collect())
}

/// Returns what `read` makes of each row of `select IN (ids)`, where `$1` is the source of those ids.
/// The names of one source should stand together.
pub(crate) fn collect<T>(
    database: &mut dyn Backend,
    select: &str,
    names: &[&RecordName],
    read: impl Fn(&dyn Row) -> Result<T, Fault>,
) -> Result<Vec<T>, Fault> {
    let mut items = Vec::new();
    for names in names.chunk_by(|a, b| a.source == b.source) {
        let ids = Vec::from_iter(names.iter().map(|name| name.id.as_str()));
        items.extend(database.collect_by_keys(select, &names[0].source, &ids, &read)?);
    }
    Ok(items)
}

/// Writes the rows in which `new` differs from `old`, which is what the table holds.
pub(crate) fn save<T: Serialize + PartialEq + Sync>(
    database: &mut dyn Backend,
    table: &TableShape,
    old: &BTreeMap<RecordName, T>,
    new: &BTreeMap<RecordName, T>,
) -> Result<(), Fault> {
    let removed = old.keys().filter(|name| !new.contains_key(name));
    database.delete(table, removed.flat_map(key).collect())?;

    let rows = new
        .iter()
        .filter(|&(name, value)| old.get(name) != Some(value))
        .map(|(name, value)| {
            let [source, id] = key(name);
            let json = serde_json::to_string(value).expect("a row is plain data");
            [source, id, json.into()]
        });
    database.upsert_rows(table, rows)
}
