//! Tells a reader whether the store has changed since it last looked.

use crate::backend::{Backend, Row};
use crate::{Fault, Store, StoreError, StoreReader};

/// A value that changes with each run, decision, override and model.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Version {
    /// The last run's time, since a restored store may count up to the same run again.
    time: String,
    run: Option<i64>,
    decisions: Option<i64>,
    models: Option<i64>,
    overrides: Option<i64>,
}

impl Version {
    fn read(row: &dyn Row) -> Result<Self, Fault> {
        Ok(Self {
            time: row.required_string(0)?,
            run: row.number(1)?,
            decisions: row.number(2)?,
            models: row.number(3)?,
            overrides: row.number(4)?,
        })
    }

    pub(crate) fn load(database: &mut dyn Backend) -> Result<Option<Self>, Fault> {
        let sql = "SELECT time, run, (SELECT max(number) FROM idemlink_decisions), \
                   (SELECT count(*) FROM idemlink_models), (SELECT max(number) FROM idemlink_overrides) \
                   FROM idemlink_runs ORDER BY run DESC LIMIT 1";
        Ok(database.collect(sql, &[], Self::read)?.pop())
    }

    /// Returns the number of the last run.
    pub fn run(&self) -> u32 {
        self.run.unwrap_or_default() as u32
    }

    /// Returns how many entries the log of decisions has.
    pub fn decisions(&self) -> usize {
        self.decisions.unwrap_or_default() as usize
    }

    /// Returns how many entries the log of overrides has.
    pub fn overrides(&self) -> usize {
        self.overrides.unwrap_or_default() as usize
    }

    /// Returns whether no model was stored between the two versions.
    pub fn has_models_of(&self, other: &Self) -> bool {
        self.models == other.models
    }

    /// Returns whether the two versions differ in nothing but pending decisions and overrides.
    pub fn has_state_of(&self, other: &Self) -> bool {
        self.run == other.run && self.time == other.time && self.has_models_of(other)
    }
}

impl Store {
    /// Returns the store's version, or `None` before the first run.
    pub fn version(&mut self) -> Result<Option<Version>, StoreError> {
        self.with_database(Version::load)
    }
}

impl StoreReader<'_> {
    /// Returns the version that this reader sees, or `None` before the first run.
    pub fn version(&mut self) -> Result<Option<Version>, Fault> {
        Version::load(self.database)
    }
}
