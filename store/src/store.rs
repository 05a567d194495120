//! Opens a store, and runs work on it in transactions.

use std::path::Path;

use crate::backend::{Access, Backend, Database};
use crate::{FORMAT, Fault, Location, StoreError, migrations};

/// A file's device, and its number there.
type FileIdentity = (u64, u64);

#[cfg(unix)]
fn file_identity(path: &Path) -> Option<FileIdentity> {
    use std::os::unix::fs::MetadataExt;
    let metadata = path.metadata().ok()?;
    Some((metadata.dev(), metadata.ino()))
}

/// Windows lets nobody remove a file that SQLite has open.
#[cfg(not(unix))]
fn file_identity(_: &Path) -> Option<FileIdentity> {
    None
}

/// A connection to a store of the current format.
pub struct Store {
    location: Location,
    database: Database,
    /// Whether [`Store::freeze`] has opened a transaction, in which all reads take place.
    is_frozen: bool,
    /// The file that was opened, if the store is one.
    file: Option<FileIdentity>,
}

impl Store {
    /// Opens the store, if there is one, and migrates it if its format is older.
    pub fn open(location: &Location) -> Result<Option<Store>, StoreError> {
        if location.is_missing_file()? {
            return Ok(None);
        }
        let mut store = Self::connect(location)?;
        match store.with_database(migrations::format_of)? {
            0 => Ok(None),
            FORMAT => Ok(Some(store)),
            _ => store.migrate().map(Some),
        }
    }

    /// Opens the store, and makes it first if there is none.
    pub fn create(location: &Location) -> Result<Store, StoreError> {
        Self::connect(location)?.migrate()
    }

    fn connect(location: &Location) -> Result<Store, StoreError> {
        Ok(Store {
            location: location.clone(),
            database: location.connect(Access::Write)?,
            is_frozen: false,
            file: location.file().and_then(file_identity),
        })
    }

    /// Returns whether the store's file was removed or replaced since it was opened. What this connection
    /// writes would then be lost.
    pub fn is_replaced(&self) -> bool {
        self.location.file().and_then(file_identity) != self.file
    }

    fn migrate(mut self) -> Result<Store, StoreError> {
        self.transaction(Access::Write, migrations::migrate)?;
        Ok(self)
    }

    /// Runs `work` without opening a transaction, and adds the store's name to any fault.
    pub(crate) fn with_database<T>(
        &mut self,
        work: impl FnOnce(&mut dyn Backend) -> Result<T, Fault>,
    ) -> Result<T, StoreError> {
        work(self.database.as_mut()).map_err(|fault| self.location.error(fault))
    }

    /// Runs `work` in a transaction, which is rolled back if it fails.
    pub(crate) fn transaction<T>(
        &mut self,
        access: Access,
        work: impl FnOnce(&mut dyn Backend) -> Result<T, Fault>,
    ) -> Result<T, StoreError> {
        if self.is_frozen && access == Access::Read {
            return self.with_database(work);
        }
        self.with_database(|database| {
            database.begin(access)?;
            let outcome = work(database).and_then(|value| {
                database.script("COMMIT")?;
                Ok(value)
            });
            if outcome.is_err() {
                // The first fault is the one to report, and may have ended the transaction itself.
                let _ = database.script("ROLLBACK");
            }
            outcome
        })
    }

    /// Makes all reads see one moment of the store, even if another run commits, until
    /// [`previous_versions`](Self::previous_versions) has run. This serves a reader that does not hold the lock.
    pub fn freeze(&mut self) -> Result<(), StoreError> {
        self.with_database(|database| database.begin(Access::Read))?;
        self.is_frozen = true;
        Ok(())
    }

    /// Ends the transaction that [`Store::freeze`] opened, if there is one.
    pub(crate) fn thaw(&mut self) -> Result<(), StoreError> {
        if !self.is_frozen {
            return Ok(());
        }
        self.is_frozen = false;
        self.with_database(|database| database.script("COMMIT"))
    }
}
