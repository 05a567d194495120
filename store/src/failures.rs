//! `idemlink_failure`: the latest runs that were refused or failed. They have no run number, and
//! nothing else in the store depends on them.

use crate::backend::{Access, Backend, Row, TableShape};
use crate::{Fault, Store, StoreError, StoreReader};

const FAILURES: TableShape = TableShape {
    name: "idemlink_failure",
    columns: &["number", "time", "after_run", "refused", "reasons"],
    key: 1,
};
/// How many are kept, so that a job which fails every minute does not fill its store.
const MOST_KEPT: i64 = 100;

/// A run that was refused or failed.
#[derive(Debug, Clone)]
pub struct StoredFailure {
    /// When it ended, in RFC 3339 and UTC.
    pub time: String,
    /// The last run that the store had then.
    pub after_run: u32,
    /// Whether the guards refused it. Otherwise it met an error.
    pub is_refusal: bool,
    /// Each objection, or the error. An erasure empties this.
    pub reasons: Vec<String>,
}

impl StoredFailure {
    fn read(row: &dyn Row) -> Result<Self, Fault> {
        Ok(Self {
            time: row.required_string(0)?,
            after_run: row.number_u32(1)?.unwrap_or(0),
            is_refusal: row.number(2)? == Some(1),
            reasons: serde_json::from_str(row.required(3)?)?,
        })
    }
}

impl Store {
    /// Notes a run that was refused or failed, and drops the oldest such note if there are many.
    pub fn add_failure(
        &mut self,
        time: &str,
        is_refusal: bool,
        reasons: &[String],
    ) -> Result<(), StoreError> {
        self.transaction(Access::Write, |database| {
            let number = highest(database, "SELECT max(number) FROM idemlink_failure")? + 1;
            let after_run = highest(database, "SELECT max(run) FROM idemlink_runs")?;
            let row = [
                number.into(),
                time.into(),
                after_run.into(),
                i64::from(is_refusal).into(),
                serde_json::to_string(reasons)?.into(),
            ];
            database.upsert_rows(&FAILURES, [row].into_iter())?;
            let sql = "DELETE FROM idemlink_failure WHERE number <= $1";
            database.execute(sql, &[(number - MOST_KEPT).into()])
        })
    }
}

impl StoreReader<'_> {
    /// Returns the runs that were refused or failed, newest first.
    pub fn failures(&mut self) -> Result<Vec<StoredFailure>, Fault> {
        let sql = "SELECT time, after_run, refused, reasons FROM idemlink_failure \
                   ORDER BY number DESC";
        self.database.collect(sql, &[], StoredFailure::read)
    }
}

/// Removes all reasons, since any may quote a record that is to be forgotten.
pub(crate) fn clear_reasons(database: &mut dyn Backend) -> Result<(), Fault> {
    database.script("UPDATE idemlink_failure SET reasons = '[]'")
}

/// The result of a query for a maximum, or 0 if its table is empty.
fn highest(database: &mut dyn Backend, sql: &str) -> Result<i64, Fault> {
    let mut numbers = database.collect(sql, &[], |row| row.number(0))?;
    Ok(numbers.pop().flatten().unwrap_or(0))
}
