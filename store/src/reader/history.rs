//! Reads past runs, and the changes that they made to IDs.

use idemlink_records::{ChangeKind, RecordName};

use super::StoreReader;
use crate::backend::Row;
use crate::{Fault, runs};

const SELECT_CHANGES: &str = "SELECT run, entity, change, id, to_id, source, record_id, cause, position FROM idemlink_change";

/// One thing that a run did to an ID, as a row of `changes.csv` tells it.
#[derive(Debug, Clone)]
pub struct StoredChange {
    /// The run that made the change.
    pub run: u32,
    /// The entity whose ID changed.
    pub entity: String,
    /// What happened. It is never a creation, which [`StoredId`](crate::StoredId) tells of.
    pub kind: ChangeKind,
    /// The ID that changed, or that a record moved from.
    pub id: String,
    /// The ID at the other end of a merge, a split or a move.
    pub to_id: Option<String>,
    /// The record that moved.
    pub record: Option<RecordName>,
    /// Why it happened. Stores of format 1 did not keep that.
    pub cause: Option<String>,
}

impl StoredChange {
    fn read(row: &dyn Row) -> Result<Self, Fault> {
        let name = row.required(2)?;
        let Some(kind) = ChangeKind::ALL.into_iter().find(|kind| kind.name() == name) else {
            return Err(Fault::Damaged(format!(
                "it has the unknown change `{name}`"
            )));
        };
        let record = row.text(5)?.zip(row.text(6)?);
        Ok(Self {
            run: row.number_u32(0)?.unwrap_or(0),
            entity: row.required_string(1)?,
            kind,
            id: row.required_string(3)?,
            to_id: row.string(4)?,
            record: record.map(|(source, id)| RecordName::new(source, id)),
            cause: row.string(7)?,
        })
    }
}

/// A committed run.
#[derive(Debug, Clone)]
pub struct StoredRun {
    /// The run's number. Runs count from 1.
    pub run: u32,
    /// When it was committed, in RFC 3339 and UTC.
    pub time: String,
    /// Its summary, as JSON.
    pub summary: String,
}

impl StoredRun {
    fn read(row: &dyn Row) -> Result<Self, Fault> {
        Ok(Self {
            run: row.number_u32(0)?.unwrap_or(0),
            time: row.required_string(1)?,
            summary: row.required_string(2)?,
        })
    }
}

impl StoreReader<'_> {
    /// Returns the changes from or to an ID, oldest first, but for its creation.
    pub fn history(&mut self, entity: &str, id: &str) -> Result<Vec<StoredChange>, Fault> {
        let sql = format!(
            "{SELECT_CHANGES} WHERE entity = $1 AND id = $2 \
             UNION {SELECT_CHANGES} WHERE entity = $1 AND to_id = $2 ORDER BY run, position"
        );
        let binds = [entity.into(), id.into()];
        self.database.collect(&sql, &binds, StoredChange::read)
    }

    /// Returns up to `count` of a run's changes from position `from` on, but for creations.
    pub fn changes(
        &mut self,
        run: u32,
        from: usize,
        count: usize,
    ) -> Result<Vec<StoredChange>, Fault> {
        let sql = format!(
            "{SELECT_CHANGES} WHERE run = $1 AND position >= $2 ORDER BY position LIMIT $3"
        );
        let binds = [run.into(), from.into(), count.into()];
        self.database.collect(&sql, &binds, StoredChange::read)
    }

    /// Returns up to `count` runs, from the number `last` downwards.
    pub fn runs(&mut self, last: u32, count: usize) -> Result<Vec<StoredRun>, Fault> {
        let sql = "SELECT run, time, summary FROM idemlink_runs \
                   WHERE run <= $1 ORDER BY run DESC LIMIT $2";
        let binds = [last.into(), count.into()];
        self.database.collect(sql, &binds, StoredRun::read)
    }

    /// Returns when this run was committed, or `None` if this store has no such run.
    pub fn time_of(&mut self, run: u32) -> Result<Option<String>, Fault> {
        runs::time_of(self.database, run)
    }
}
