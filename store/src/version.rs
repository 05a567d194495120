//! Tells a reader whether the store has moved on.

use crate::backend::Access;
use crate::{Store, StoreError};

/// Changes with each run, decision and model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Version {
    /// A restored store may count up to the same run again.
    time: String,
    counts: [Option<i64>; 3],
}

impl Store {
    /// Nothing before the first run.
    pub fn version(&mut self) -> Result<Option<Version>, StoreError> {
        let sql = "SELECT time, run, (SELECT max(number) FROM idemlink_decisions), (SELECT count(*) FROM idemlink_models) \
                   FROM idemlink_runs ORDER BY run DESC LIMIT 1";
        let versions = self.transaction(Access::Read, |database| {
            database.collect(sql, &[], |row| {
                Ok(Version {
                    time: row.required(0)?.to_owned(),
                    counts: [row.number(1)?, row.number(2)?, row.number(3)?],
                })
            })
        });
        Ok(versions?.pop())
    }
}
