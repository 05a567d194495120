//! Replaces the rows of a resource in CKAN's datastore, and its data dictionary.

use serde_json::{Map, Value, json};

use super::api::Api;
use crate::error::Cause;
use crate::files::remote::web::Failure;
use crate::{DictionaryEntry, Rows};

/// Keeps a request under 1 MB, which is nginx's default limit, and far below the minute that CKAN
/// allows a statement.
const BYTES_PER_REQUEST: usize = 500_000;
/// The most bytes that PostgreSQL keeps of a column's name.
const LONGEST_NAME: usize = 63;

/// Refuses a heading that CKAN would refuse, before any row is removed.
pub(super) fn check_names(columns: &[DictionaryEntry]) -> Result<(), Cause> {
    let unfit = columns
        .iter()
        .map(|column| &column.name)
        .find(|name| name.starts_with('_') || name.contains('"') || name.len() > LONGEST_NAME);
    match unfit {
        None => Ok(()),
        Some(name) => Err(Cause::TurnedDown(format!(
            "the datastore cannot have the column `{name}`. Give it a heading of at most \
             {LONGEST_NAME} bytes, without quotes or a `_` first"
        ))),
    }
}

pub(super) fn replace_rows(
    api: &Api,
    resource_id: &str,
    columns: &[DictionaryEntry],
    rows: &Rows,
) -> Result<(), Failure> {
    empty_table(api, resource_id, columns)?;
    let mut records = Vec::new();
    let mut size = 0;
    for (cells, number) in rows.iter().zip(1..) {
        let record = record(columns, cells);
        size += record.to_string().len();
        records.push(record);
        let is_last = number == rows.len();
        if is_last || size >= BYTES_PER_REQUEST {
            let batch = json!({
                "resource_id": resource_id,
                "method": "insert",
                "records": std::mem::take(&mut records),
                "calculate_record_count": is_last,
            });
            api.call("datastore_upsert", &batch)?;
            size = 0;
        }
    }
    // A request of an earlier try may have been carried out late.
    let total = &api.call("datastore_search", &without_rows(resource_id))?["total"];
    if *total != rows.len() {
        let why = format!(
            "{} rows were sent, and the datastore has {total}",
            rows.len()
        );
        return Err(Cause::Interrupted(why).into());
    }
    Ok(())
}

/// Leaves an empty table with these columns. One that has them already is kept, since dropping it
/// would drop its aliases and indexes.
fn empty_table(api: &Api, resource_id: &str, columns: &[DictionaryEntry]) -> Result<(), Failure> {
    let table = api.find("datastore_search", &without_rows(resource_id))?;
    let all_fields = table
        .iter()
        .filter_map(|table| table["fields"].as_array())
        .flatten();
    let old_fields: Vec<&Value> = all_fields.filter(|field| field["id"] != "_id").collect();
    let new_fields: Vec<Value> = columns
        .iter()
        .map(|column| field(column, &old_fields))
        .collect();
    if table.is_some() {
        let mut delete = json!({ "resource_id": resource_id, "calculate_record_count": false });
        if old_fields
            .iter()
            .copied()
            .map(name_and_type)
            .eq(new_fields.iter().map(name_and_type))
        {
            delete["filters"] = json!({});
        }
        api.call("datastore_delete", &delete)?;
    }
    let create = json!({ "resource_id": resource_id, "fields": new_fields });
    api.call("datastore_create", &create).map(drop)
}

/// A search that gives only the fields and the number of rows.
fn without_rows(resource_id: &str) -> Value {
    json!({ "resource_id": resource_id, "limit": 0 })
}

fn name_and_type(field: &Value) -> [&Value; 2] {
    [&field["id"], &field["type"]]
}

/// A column as a field. Its `info` is the data dictionary, in which all that was typed on the
/// portal stays, unless the column has a description to replace it.
fn field(column: &DictionaryEntry, old_fields: &[&Value]) -> Value {
    let old = old_fields.iter().find(|field| field["id"] == column.name);
    let mut info = old
        .and_then(|field| field["info"].as_object())
        .cloned()
        .unwrap_or_default();
    if let Some(description) = &column.description {
        info.insert(String::from("notes"), json!(description));
    }
    json!({ "id": column.name, "type": column.postgres_type(), "info": info })
}

/// A row, without its empty cells. Numbers are sent as text too, so that no digit is lost.
fn record(columns: &[DictionaryEntry], cells: Vec<String>) -> Value {
    let filled = columns
        .iter()
        .zip(cells)
        .filter(|(_, cell)| !cell.is_empty());
    Value::Object(Map::from_iter(
        filled.map(|(column, cell)| (column.name.clone(), cell.into())),
    ))
}
