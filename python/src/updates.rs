//! The updater that a job keeps, so that many small updates share a connection and an index.

use std::process;
use std::sync::{Mutex, MutexGuard, PoisonError};

use idemlink::{Job, Updater};

/// An updater that is made when it is first needed. It holds no lock of the store between updates.
#[derive(Default)]
pub struct KeptUpdater(Mutex<Option<Started>>);

struct Started {
    updater: Updater,
    /// The process that has the updater's thread. A fork copies all but that thread.
    process: u32,
}

impl KeptUpdater {
    /// Locks the slot, which then has no updater of another process.
    fn slot(&self) -> MutexGuard<'_, Option<Started>> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // Dropping it would wait for a thread that is not there.
        std::mem::forget(slot.take_if(|started| started.process != process::id()));
        slot
    }

    pub fn get(&self, job: &Job) -> Updater {
        let mut slot = self.slot();
        let started = slot.get_or_insert_with(|| Started {
            updater: job.updater(),
            process: process::id(),
        });
        started.updater.clone()
    }

    /// Closes the store, once the updates that are at work have ended.
    pub fn close(&self) {
        let started = self.slot().take();
        drop(started);
    }
}

impl Drop for KeptUpdater {
    fn drop(&mut self) {
        self.close();
    }
}
