//! Reads `--prior`: a contributing table from any system, and the `old_ids` table beside it.

use std::collections::BTreeMap;

use arrow_array::RecordBatch;
use idemlink_records::Table;
use idemlink_rules::{Entity, Rules};
use idemlink_tables::{Format, Place, ReadError, ReadOptions, Reader};

use super::{Records, required_column};
use crate::night::Import;
use crate::{Error, Result};

const OLD_ID_COLUMNS: [&str; 3] = ["entity", "id", "current_id"];

/// An ID that is no longer in use. `current` is empty for a retired one.
#[derive(Debug, Clone)]
pub(crate) struct OldId {
    pub entity: String,
    pub id: String,
    pub current: String,
}

/// The columns that the rules know.
fn known_columns(rules: &Rules) -> Vec<String> {
    let of_entity = |entity: &Entity| ["id", "rule"].map(|suffix| format!("{}_{suffix}", entity.name));
    rules.field_names().into_iter().chain(rules.entities.iter().flat_map(of_entity)).collect()
}

pub(crate) fn read_prior(rules: &Rules, place: &Place) -> Result<Import> {
    let wanted = known_columns(rules).into_iter().chain(["source", "record_id"].map(String::from));
    let table = read_table(rules, Reader::open(place, &ReadOptions::wanting(wanted))?)?;
    Ok(Import { label: place.to_string(), table, old_ids: read_old_ids(place)?, overrules: false })
}

/// Nothing where they have no row.
fn open_batches(label: &str, batches: &[RecordBatch]) -> Result<Option<Reader>> {
    if batches.iter().any(|batch| batch.schema_ref().fields() != batches[0].schema_ref().fields()) {
        return Err(Error::Input(format!("the batches of {label} differ in their columns. Give them one schema.")));
    }
    let has_rows = batches.iter().any(|batch| batch.num_rows() > 0);
    Ok(has_rows.then(|| Reader::of_batches(label, batches)).transpose()?)
}

/// Nothing where neither has a row.
pub(crate) fn prior_of_batches(
    rules: &Rules,
    table: &[RecordBatch],
    old_ids: &[RecordBatch],
) -> Result<Option<Import>> {
    let label = String::from("the prior table");
    let old_ids = open_batches("the table of old IDs", old_ids)?.map(old_ids_of).transpose()?.unwrap_or_default();
    match open_batches(&label, table)? {
        Some(reader) => Ok(Some(Import { table: read_table(rules, reader)?, label, old_ids, overrules: false })),
        None if old_ids.is_empty() => Ok(None),
        None => Err(Error::Input(format!("there are old IDs, but {label} has no row. Pass both of one run."))),
    }
}

fn read_table(rules: &Rules, mut reader: Reader) -> Result<Table> {
    let known = known_columns(rules);
    let unescape = reader.unescaper();
    let id = required_column(&reader, "record_id")?;
    let source = match (reader.position("source")?, rules.sources.as_slice()) {
        (None, [only]) => Err(only.name.as_str()),
        _ => Ok(required_column(&reader, "source")?),
    };
    let mut columns = Vec::new();
    for name in &known {
        columns.extend(reader.position(name)?.map(|at| (name, at)));
    }
    let (mut records, mut lines) = (Records::default(), BTreeMap::<String, Vec<u64>>::new());
    while let Some(row) = reader.next_row()? {
        let cell = |at: usize| unescape(row.cell(at).trim());
        let source = source.map_or_else(|only| only, cell);
        records.add(source, cell(id), columns.iter().map(|&(name, at)| (name, cell(at))));
        lines.entry(source.to_owned()).or_default().push(row.line());
    }
    records.into_table(|source, row| reader.place(lines[source][row]))
}

/// From the table of the prior file's own format, or else from `old_ids.csv`.
fn read_old_ids(prior: &Place) -> Result<Vec<OldId>> {
    let own_format = prior.name().rsplit('.').next().and_then(Format::from_extension);
    let open = |format: Format| {
        Reader::open(&prior.beside(&format!("old_ids.{}", format.extension())), &ReadOptions::wanting(OLD_ID_COLUMNS))
    };
    let mut found = own_format
        .into_iter()
        .chain([Format::Csv])
        .map(open)
        .filter(|opened| !opened.as_ref().is_err_and(ReadError::holds_nothing));
    found.next().transpose()?.map_or(Ok(Vec::new()), old_ids_of)
}

fn old_ids_of(mut reader: Reader) -> Result<Vec<OldId>> {
    let [entity, id, current] = OLD_ID_COLUMNS.map(|name| required_column(&reader, name));
    let (positions, unescape, mut old_ids) = ([entity?, id?, current?], reader.unescaper(), Vec::new());
    while let Some(row) = reader.next_row()? {
        let [entity, id, current] = positions.map(|at| unescape(row.cell(at).trim()).to_owned());
        old_ids.push(OldId { entity, id, current });
    }
    Ok(old_ids)
}
