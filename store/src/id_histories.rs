//! `idemlink_past`: the earlier IDs of each record that took part in a merge, or that left.

use std::collections::BTreeMap;

use idemlink_records::{EntityState, IdHistory, IdIx, RecordName};

use crate::backend::{Backend, TableShape};
use crate::{Cell, Fault, by_name};

const HISTORIES: TableShape = TableShape {
    name: "idemlink_past",
    columns: &["entity", "source", "record_id", "past"],
    key: 3,
};

pub(crate) fn load(
    database: &mut dyn Backend,
    entity: &str,
) -> Result<BTreeMap<RecordName, IdHistory>, Fault> {
    let sql = "SELECT source, record_id, past FROM idemlink_past WHERE entity = $1";
    let histories = database.collect(sql, &[entity.into()], by_name::read)?;
    Ok(histories.into_iter().collect())
}

/// Loads the histories of some records, which are in order. They name IDs by their ages.
pub(crate) fn load_named(
    database: &mut dyn Backend,
    entity: &str,
    names: &[&RecordName],
) -> Result<BTreeMap<RecordName, IdHistory>, Fault> {
    let select = format!(
        "SELECT source, record_id, past FROM idemlink_past \
         WHERE entity = '{}' AND source = $1 AND record_id",
        entity.replace('\'', "''")
    );
    let histories = by_name::collect(database, &select, names, by_name::read)?;
    Ok(histories.into_iter().collect())
}

/// Writes the histories in which `entity` differs from `prior`, which is what the table holds. For a
/// slice, `ages` has the age of each of its IDs.
pub(crate) fn save(
    database: &mut dyn Backend,
    prior: Option<&EntityState>,
    entity: &EntityState,
    ages: Option<&[IdIx]>,
) -> Result<(), Fault> {
    let no_histories = BTreeMap::new();
    let old = prior.map_or(&no_histories, |prior| &prior.histories);
    let new = &entity.histories;

    let removed = old.keys().filter(|record| !new.contains_key(record));
    let removed_keys = removed.flat_map(|record| key(&entity.name, record));
    database.delete(&HISTORIES, removed_keys.collect())?;

    let rows = new
        .iter()
        .filter(|&(record, history)| old.get(record) != Some(history))
        .map(|(record, history)| {
            let [entity, source, id] = key(&entity.name, record);
            let of_whole = ages.map(|ages| history.renumbered(|id| ages[id]));
            let history = of_whole.as_ref().unwrap_or(history);
            let json = serde_json::to_string(history).expect("numbers always serialize");
            [entity, source, id, json.into()]
        });
    database.upsert_rows(&HISTORIES, rows)
}

fn key(entity: &str, record: &RecordName) -> [Cell; 3] {
    [entity, record.source.as_str(), record.id.as_str()].map(Cell::from)
}
