//! `idemlink_audits`: the design of each audit, as JSON. Its pairs follow their records to new
//! names, as the decisions that label them do.

use idemlink_records::{Audit, Renames};

use crate::backend::{Access, Backend, Row, TableShape};
use crate::layout::Layout;
use crate::{Fault, Store, StoreError, StoreReader};

const AUDITS: TableShape = TableShape {
    name: "idemlink_audits",
    columns: &["number", "entity", "run", "design"],
    key: 1,
};

impl Store {
    /// Returns every audit, oldest first.
    pub fn audits(&mut self) -> Result<Vec<Audit>, StoreError> {
        self.with_database(load)
    }

    /// Appends those of these audits that are not stored yet. It fails with [`Fault::Busy`] if
    /// another run has committed since they were drawn, as that may have renamed their records.
    pub fn add_audits(&mut self, audits: &[Audit]) -> Result<(), StoreError> {
        self.transaction(Access::Write, |database| {
            let last_run = Layout::load(database)?.metadata.run;
            if audits.iter().any(|audit| audit.run != last_run) {
                return Err(Fault::Busy);
            }
            let stored = load(database)?;
            let new = audits.iter().filter(|audit| !stored.contains(audit));
            for (audit, position) in new.zip(stored.len()..) {
                save_at(database, position, audit)?;
            }
            Ok(())
        })
    }
}

impl StoreReader<'_> {
    /// Returns the audit of this entity that was drawn last.
    pub fn last_audit(&mut self, entity: &str) -> Result<Option<Audit>, Fault> {
        let sql =
            "SELECT design FROM idemlink_audits WHERE entity = $1 ORDER BY number DESC LIMIT 1";
        let mut audits = self.database.collect(sql, &[entity.into()], read)?;
        Ok(audits.pop())
    }
}

/// Gives new names to the entities and records of every audit.
pub(crate) fn rename(database: &mut dyn Backend, renames: &Renames) -> Result<(), Fault> {
    for (position, audit) in load(database)?.iter().enumerate() {
        let renamed = renames.audit(audit);
        if renamed != *audit {
            save_at(database, position, &renamed)?;
        }
    }
    Ok(())
}

fn load(database: &mut dyn Backend) -> Result<Vec<Audit>, Fault> {
    let sql = "SELECT design FROM idemlink_audits ORDER BY number";
    database.collect(sql, &[], read)
}

fn read(row: &dyn Row) -> Result<Audit, Fault> {
    Ok(serde_json::from_str(row.required(0)?)?)
}

/// Positions count from 0, and the stored numbers from 1.
fn save_at(database: &mut dyn Backend, position: usize, audit: &Audit) -> Result<(), Fault> {
    let row = [
        (position + 1).into(),
        audit.entity.as_str().into(),
        audit.run.into(),
        serde_json::to_string(audit)?.into(),
    ];
    database.upsert_rows(&AUDITS, [row].into_iter())
}
