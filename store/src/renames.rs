//! Applies new names to the rows that a commit does not write anew: the history.

use idemlink_records::Renames;

use crate::backend::{Backend, TableShape, column_list};
use crate::batch::{Batch, Cell};
use crate::changes::CHANGES;
use crate::reassignments::REASSIGNMENTS;
use crate::{Fault, audits};

/// The tables in which an entity's rows outlast the run that wrote them.
const TABLES_BY_ENTITY: [&str; 6] = [
    "idemlink_id_base",
    "idemlink_id_recent",
    "idemlink_past",
    "idemlink_change",
    "idemlink_reassignment",
    "idemlink_models",
];
/// The tables that name records of earlier runs. Each has numbers as its key and then texts, of
/// which the last is `record_id`.
const TABLES_BY_RUN: [TableShape; 2] = [CHANGES, REASSIGNMENTS];

/// Renames records, sources and entities in the rows of earlier runs. A record's past changes take
/// its new name, so that `show` names the right record and `forget` finds them all.
pub(crate) fn apply_to_history(database: &mut dyn Backend, renames: &Renames) -> Result<(), Fault> {
    for table in &TABLES_BY_RUN {
        for source in renames.records.keys() {
            rename_records(database, table, source, renames)?;
        }
        for (old, new) in &renames.sources {
            let sql = format!("UPDATE {} SET source = $1 WHERE source = $2", table.name);
            database.execute(&sql, &[new.as_str().into(), old.as_str().into()])?;
        }
    }
    for (old, new) in &renames.entities {
        for table in TABLES_BY_ENTITY {
            let sql = format!("UPDATE {table} SET entity = $1 WHERE entity = $2");
            database.execute(&sql, &[new.as_str().into(), old.as_str().into()])?;
        }
    }
    audits::rename(database, renames)
}

/// Gives the new ids of one source's records to their rows in one of the [`TABLES_BY_RUN`].
fn rename_records(
    database: &mut dyn Backend,
    table: &TableShape,
    source: &str,
    renames: &Renames,
) -> Result<(), Fault> {
    let new_ids = &renames.records[source];
    let id_column = table.columns.len() - 1;
    let columns = column_list(table.columns);
    let sql = format!("SELECT {columns} FROM {} WHERE source = $1", table.name);
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    database.query(&sql, &[source.into()], &mut |row| {
        let Some(new_id) = new_ids.get(row.required(id_column)?) else {
            return Ok(());
        };
        let mut cells = Vec::new();
        for column in 0..table.key {
            cells.push(row.number(column)?.into());
        }
        for column in table.key..id_column {
            cells.push(row.text(column)?.into());
        }
        cells.push(new_id.as_str().into());
        rows.push(cells);
        Ok(())
    })?;
    database.upsert_items(table, &rows, |rows, batch| {
        *batch = Batch::from_iter(rows.iter().flatten());
    })
}
