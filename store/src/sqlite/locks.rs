//! The locks of a SQLite store. Each is on a file beside it, since closing a handle on the store itself
//! would release SQLite's own locks.

use std::fs::{self, File, TryLockError};
use std::path::Path;

use super::open_or_create;
use crate::turns::WaitingLock;
use crate::{Fault, RunLock};

/// The suffix of the file that one run at a time holds.
const OF_RUNS: &str = ".lock";
/// The suffix of the file that runs and updates hold in turn.
const OF_WRITERS: &str = ".turn";

pub(crate) fn lock(store: &Path, shared: bool) -> Result<RunLock, Fault> {
    let mut of_runs = FileLock::open(store, OF_RUNS, shared)?;
    if !of_runs.try_take()? {
        return Err(Fault::Busy);
    }
    let mut turn = FileLock::open(store, OF_WRITERS, shared)?;
    turn.take()?;
    Ok(RunLock::new((turn, of_runs)))
}

pub(crate) fn turn_lock(store: &Path, shared: bool) -> Result<Box<dyn WaitingLock>, Fault> {
    Ok(Box::new(FileLock::open(store, OF_WRITERS, shared)?))
}

struct FileLock(File);

impl FileLock {
    fn open(store: &Path, suffix: &str, shared: bool) -> Result<Self, Fault> {
        let mut path = fs::canonicalize(store)
            .unwrap_or_else(|_| store.to_owned())
            .into_os_string();
        path.push(suffix);
        open_or_create(Path::new(&path), shared).map(Self)
    }
}

impl WaitingLock for FileLock {
    fn take(&mut self) -> Result<(), Fault> {
        Ok(self.0.lock()?)
    }

    fn try_take(&mut self) -> Result<bool, Fault> {
        match self.0.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    fn release(&mut self) {
        let _ = self.0.unlock();
    }
}

impl Drop for FileLock {
    /// Closing the file is not enough: a child process that another thread is starting may have it
    /// open for a moment.
    fn drop(&mut self) {
        self.release();
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    /// Only Windows would refuse the lock, so this checks the access that it asks for.
    #[test]
    fn the_lock_file_is_open_for_reading_and_keeps_its_content() {
        let folder = tempfile::tempdir().unwrap();
        let store = folder.path().join("rules.db");
        fs::write(folder.path().join("rules.db.lock"), "kept").unwrap();
        let mut held = FileLock::open(&store, OF_RUNS, false).unwrap();
        held.take().unwrap();
        let mut content = String::new();
        held.0.read_to_string(&mut content).unwrap();
        assert_eq!(content, "kept");
        assert!(matches!(lock(&store, false), Err(Fault::Busy)));
    }
}
