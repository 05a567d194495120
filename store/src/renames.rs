//! Applies new names to the rows that a commit does not write anew: the history.

use idemlink_records::{RecordName, Renames};

use crate::backend::Backend;
use crate::changes::CHANGES;
use crate::{Fault, audits};

/// The tables in which an entity's rows outlast the run that wrote them.
const TABLES_BY_ENTITY: [&str; 5] = [
    "idemlink_id_base",
    "idemlink_id_recent",
    "idemlink_past",
    "idemlink_change",
    "idemlink_models",
];

/// Renames records, sources and entities in the rows of earlier runs. A record's past changes take
/// its new name, so that `show` names the right record and `forget` finds them all.
pub(crate) fn apply_to_history(database: &mut dyn Backend, renames: &Renames) -> Result<(), Fault> {
    for source in renames.records.keys() {
        rename_moved_records(database, source, renames)?;
    }
    for (old, new) in &renames.sources {
        let sql = "UPDATE idemlink_change SET source = $1 WHERE source = $2";
        database.execute(sql, &[new.as_str().into(), old.as_str().into()])?;
    }
    for (old, new) in &renames.entities {
        for table in TABLES_BY_ENTITY {
            let sql = format!("UPDATE {table} SET entity = $1 WHERE entity = $2");
            database.execute(&sql, &[new.as_str().into(), old.as_str().into()])?;
        }
    }
    audits::rename(database, renames)
}

/// Gives the new ids of one source's records to the past changes that moved them.
fn rename_moved_records(
    database: &mut dyn Backend,
    source: &str,
    renames: &Renames,
) -> Result<(), Fault> {
    let sql = "SELECT run, position, entity, change, id, to_id, record_id \
               FROM idemlink_change WHERE source = $1";
    let rows = database.collect(sql, &[source.into()], |row| {
        let old = RecordName::new(source, row.required(6)?);
        let new = renames.record(&old);
        if new.id == old.id {
            return Ok(None);
        }
        Ok(Some([
            row.number(0)?.into(),
            row.number(1)?.into(),
            row.text(2)?.into(),
            row.text(3)?.into(),
            row.text(4)?.into(),
            row.text(5)?.into(),
            source.into(),
            new.id.into(),
        ]))
    })?;
    database.upsert_rows(&CHANGES, rows.into_iter().flatten())
}
