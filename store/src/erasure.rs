//! Forgotten records: their names, so that runs skip them, and the removal of their values from the past.

use std::collections::BTreeSet;

use idemlink_records::RecordName;
use serde_json::Value;

use crate::backend::{Access, Backend, Shape};
use crate::{Fault, Store, StoreError, layout};

/// In `idemlink_meta` from an erasure until the files are wiped, so that any later run finishes the work.
const UNWIPED: &str = "unwiped";
const FORGOTTEN: Shape = Shape { name: "idemlink_forgotten", columns: &["source", "record_id", "time"], key: 2 };

pub(crate) fn load(database: &mut dyn Backend) -> Result<BTreeSet<RecordName>, Fault> {
    let sql = "SELECT source, record_id FROM idemlink_forgotten";
    let names = database.collect(sql, &[], |row| Ok(RecordName::new(row.required(0)?, row.required(1)?)))?;
    Ok(names.into_iter().collect())
}

/// Removes what a run's commit would leave of a record: the rows that only ever grow.
pub(crate) fn erase(database: &mut dyn Backend, record: &RecordName, time: &str) -> Result<(), Fault> {
    database
        .put_all(&FORGOTTEN, [[record.source.as_str().into(), record.id.as_str().into(), time.into()]].into_iter())?;
    layout::set_meta(database, UNWIPED, time.to_owned())?;
    for side in ["a", "b"] {
        let sql = format!("UPDATE idemlink_decisions SET {side}_values = '{{}}', note = NULL WHERE {side} = $1");
        database.execute(&sql, &[record.to_string().into()])?;
    }
    database.script(
        "DELETE FROM idemlink_models WHERE number < \
         (SELECT max(number) FROM idemlink_models AS own WHERE own.entity = idemlink_models.entity)",
    )?;
    // A summary's examples do not say whose they are, and the record may have had other values then.
    let runs = database.collect("SELECT run, summary FROM idemlink_runs", &[], |row| {
        Ok((row.number(0)?, serde_json::from_str::<Value>(row.required(1)?)?))
    })?;
    for (run, mut summary) in runs {
        summary.get_mut("crowded").and_then(Value::as_array_mut).into_iter().for_each(Vec::clear);
        let sources = summary
            .as_object_mut()
            .into_iter()
            .flat_map(|all| all.values_mut())
            .filter_map(Value::as_array_mut)
            .flatten();
        let fields = sources
            .filter(|source| source.get("name").is_some_and(|name| *name == record.source))
            .filter_map(|source| source.get_mut("fields")?.as_array_mut());
        fields.flatten().for_each(|field| field["unreadable_examples"] = Value::Array(Vec::new()));
        database.execute(
            "UPDATE idemlink_runs SET summary = $1 WHERE run = $2",
            &[format!("{summary:#}").into(), run.into()],
        )?;
    }
    Ok(())
}

impl Store {
    /// Whether the base has a row of this record, as it may for some runs after the record has left.
    pub fn has_base_row(&mut self, record: &RecordName) -> Result<bool, StoreError> {
        let sql = "SELECT source FROM idemlink_record_base WHERE source = $1 AND record_id = $2";
        let binds = [record.source.as_str().into(), record.id.as_str().into()];
        self.attempt(|database| Ok(!database.collect(sql, &binds, |_| Ok(()))?.is_empty()))
    }

    /// After an erasure, writes the store's files anew, as deleted rows stay readable in them until then.
    pub fn wipe_forgotten(&mut self) -> Result<(), StoreError> {
        if self.attempt(|database| layout::meta(database, UNWIPED))?.is_none() {
            return Ok(());
        }
        self.attempt(|database| database.wipe_deleted().map_err(|why| Fault::Unwiped(Box::new(why))))?;
        let sql = "DELETE FROM idemlink_meta WHERE key = $1";
        self.transaction(Access::Write, |database| database.execute(sql, &[UNWIPED.into()]))
    }
}
