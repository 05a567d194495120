//! Reads single records, clusters and pages of a store by its indexes. Nothing here reads a whole
//! table, unless it says so.

mod changed_ids;
mod decisions;
mod earlier_ids;
mod history;
mod id_histories;
mod ids;
mod queue;
mod records;
mod whole_runs;

use std::collections::BTreeMap;

use idemlink_records::{Erasure, RunMetadata};

pub use self::changed_ids::ChangedId;
pub use self::decisions::LogEntries;
pub use self::earlier_ids::EarlierIds;
pub use self::history::{StoredChange, StoredRun};
pub use self::id_histories::StoredHistories;
pub use self::ids::{StoredId, StoredListing};
pub use self::queue::StoredPair;
pub use self::records::StoredRecord;
use crate::backend::{Access, Backend};
use crate::layout::Layout;
use crate::{Fault, Store, StoreError, erasure, models};

/// Answers questions about one moment of a store, without loading its state. [`Store::read`] lends
/// one.
pub struct StoreReader<'a> {
    pub(crate) database: &'a mut dyn Backend,
    pub(crate) layout: Layout,
}

impl Store {
    /// Runs `work` in one read transaction, so that all it reads is of the same run.
    pub fn read<T>(
        &mut self,
        work: impl FnOnce(&mut StoreReader) -> Result<T, Fault>,
    ) -> Result<T, StoreError> {
        self.with_reader(Access::Read, work)
    }

    pub(crate) fn with_reader<T>(
        &mut self,
        access: Access,
        work: impl FnOnce(&mut StoreReader) -> Result<T, Fault>,
    ) -> Result<T, StoreError> {
        self.transaction(access, |database| {
            let layout = Layout::load(database)?;
            work(&mut StoreReader { database, layout })
        })
    }
}

impl StoreReader<'_> {
    /// Returns the last run's number, and what it learnt about the table as a whole.
    pub fn metadata(&self) -> &RunMetadata {
        &self.layout.metadata
    }

    /// Returns the fingerprint that the entity's rules had in the last run, if that is known.
    pub fn fingerprint(&self, entity: &str) -> Option<u64> {
        self.layout.entity(entity)?.fingerprint
    }

    /// Returns the names of the last run's fields, in order.
    pub fn field_names(&self) -> &[String] {
        &self.layout.fields
    }

    /// Returns the names of the entities, with those that the rule file no longer has.
    pub fn entity_names(&self) -> Vec<String> {
        self.layout.entity_names().cloned().collect()
    }

    /// Returns each entity's model in use, as JSON, by the entity's name.
    pub fn models(&mut self) -> Result<BTreeMap<String, String>, Fault> {
        models::load(self.database)
    }

    /// Returns the erasures of all forgotten records, oldest first.
    pub fn erasures(&mut self) -> Result<Vec<Erasure>, Fault> {
        erasure::load(self.database)
    }
}
