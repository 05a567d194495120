//! `idemlink_erasure`: the digests of forgotten records, by which runs skip them. This module also
//! removes their traces from earlier models, summaries and the files themselves.

use idemlink_records::{Erasure, RecordName};
use serde_json::Value;

use crate::backend::{Access, Backend, TableShape};
use crate::{Fault, Store, StoreError, by_name, failures, meta, runs};

/// A key that is in `idemlink_meta` from an erasure until the files are wiped, so that any later
/// run finishes the work.
const UNWIPED: &str = "unwiped";
const ERASURES: TableShape = TableShape {
    name: "idemlink_erasure",
    columns: &["number", "time", "digests"],
    key: 1,
};
/// The lists in a run's summary that can quote a value or name a record.
const QUOTING_LISTS: [&str; 5] = [
    "crowded",
    "unreadable_examples",
    "objections",
    "examples",
    "weakest",
];

pub(crate) fn load(database: &mut dyn Backend) -> Result<Vec<Erasure>, Fault> {
    let sql = "SELECT digests FROM idemlink_erasure ORDER BY number";
    database.collect(sql, &[], |row| Ok(serde_json::from_str(row.required(0)?)?))
}

/// Writes the erasures in which `new` differs from `old`. None is ever removed, but one may learn
/// further digests.
pub(crate) fn save(
    database: &mut dyn Backend,
    old: &[Erasure],
    new: &[Erasure],
    time: &str,
) -> Result<(), Fault> {
    for (position, erasure) in new.iter().enumerate() {
        if old.get(position) != Some(erasure) {
            save_one(database, position, erasure, time)?;
        }
    }
    Ok(())
}

pub(crate) fn save_one(
    database: &mut dyn Backend,
    position: usize,
    erasure: &Erasure,
    time: &str,
) -> Result<(), Fault> {
    let number = position + 1;
    let json = serde_json::to_string(erasure)?;
    let row = [number.into(), time.into(), json.into()];
    database.upsert_rows(&ERASURES, [row].into_iter())
}

/// Removes what earlier models, summaries and failures may say of a forgotten record, and notes that the
/// files must be wiped. They do not say whose values they quote, so all such values go.
pub(crate) fn erase_history(database: &mut dyn Backend, time: &str) -> Result<(), Fault> {
    meta::set(database, UNWIPED, time.to_owned())?;
    database.script(
        "DELETE FROM idemlink_models WHERE number < (SELECT max(number) \
         FROM idemlink_models AS newest WHERE newest.entity = idemlink_models.entity)",
    )?;
    failures::clear_reasons(database)?;
    let summaries = database.collect("SELECT run, summary FROM idemlink_runs", &[], |row| {
        let run = row.number(0)?;
        let summary: Value = serde_json::from_str(row.required(1)?)?;
        Ok((run, summary))
    })?;
    for (run, mut summary) in summaries {
        clear_quoting_lists(&mut summary);
        runs::set_summary(database, run.into(), &format!("{summary:#}"))?;
    }
    Ok(())
}

/// Empties each of the [`QUOTING_LISTS`], however deep in the JSON it is.
fn clear_quoting_lists(json: &mut Value) {
    match json {
        Value::Array(items) => {
            for item in items {
                clear_quoting_lists(item);
            }
        }
        Value::Object(entries) => {
            for (key, value) in entries {
                match value {
                    Value::Array(items) if QUOTING_LISTS.contains(&key.as_str()) => items.clear(),
                    other => clear_quoting_lists(other),
                }
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => {}
    }
}

impl Store {
    /// Says whether the base table has a row of this record, as it may for some runs after the
    /// record has left. Such a record still has values to forget.
    pub fn has_base_row(&mut self, record: &RecordName) -> Result<bool, StoreError> {
        let sql = "SELECT source FROM idemlink_record_base WHERE source = $1 AND record_id = $2";
        self.with_database(|database| database.has_rows(sql, &by_name::key(record)))
    }

    /// Writes the store's files anew if there has been an erasure since they last were, because
    /// deleted rows stay readable in them until then.
    pub fn wipe_forgotten(&mut self) -> Result<(), StoreError> {
        let erasure_time = self.with_database(|database| meta::get(database, UNWIPED))?;
        if erasure_time.is_none() {
            return Ok(());
        }
        self.with_database(|database| {
            let wiped = database.wipe_deleted();
            wiped.map_err(|fault| Fault::Unwiped(Box::new(fault)))
        })?;
        self.transaction(Access::Write, |database| meta::remove(database, UNWIPED))
    }
}
