//! The job behind the API, and the threads on which its calls block.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError};

use axum::response::Response;
use idemlink::{Committed, Resolver, Result, Updater, Updates};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Semaphore;

use super::problem::Problem;
use crate::app::JobFiles;

/// Each of these threads only waits for the updater, which lets as many callers share a commit.
const WRITE_THREADS: usize = 256;
/// Each of these threads holds a connection to the store.
const READ_THREADS: usize = 8;
const LOOKUP_THREADS: usize = 8;
/// So many batches are in memory at most. The bodies of others wait unread.
const MOST_BATCHES: usize = 16;

/// A kind of work. Each has its own threads, apart from the app's too. So neither the writes that
/// wait for a nightly run nor the lookups that wait for a resolver hold up anything else.
#[derive(Clone, Copy)]
pub enum Lane {
    Write,
    Read,
    Lookup,
}

/// What the API's requests share. It must not be dropped within an async task.
pub struct Backend {
    pub(super) files: JobFiles,
    pub(super) batch_slots: Semaphore,
    updater: Mutex<Option<Updater>>,
    resolver: Mutex<Option<Resolver>>,
    write_threads: Runtime,
    read_threads: Runtime,
    lookup_threads: Runtime,
}

/// A runtime that serves only as a pool of blocking threads, which it starts as they are needed.
fn thread_pool(size: usize) -> io::Result<Runtime> {
    Builder::new_current_thread()
        .max_blocking_threads(size)
        .build()
}

impl Backend {
    /// It opens nothing, so the job need not have run.
    pub fn new(files: JobFiles) -> io::Result<Self> {
        Ok(Self {
            files,
            batch_slots: Semaphore::new(MOST_BATCHES),
            updater: Mutex::default(),
            resolver: Mutex::default(),
            write_threads: thread_pool(WRITE_THREADS)?,
            read_threads: thread_pool(READ_THREADS)?,
            lookup_threads: thread_pool(LOOKUP_THREADS)?,
        })
    }

    /// Does `work` on a thread of this lane, once one is free. It goes on if the client leaves.
    pub(super) async fn run(
        self: &Arc<Self>,
        lane: Lane,
        work: impl FnOnce(&Self) -> Result<Response, Problem> + Send + 'static,
    ) -> Result<Response, Problem> {
        let threads = match lane {
            Lane::Write => &self.write_threads,
            Lane::Read => &self.read_threads,
            Lane::Lookup => &self.lookup_threads,
        };
        let backend = self.clone();
        let finished = threads.spawn_blocking(move || work(&backend)).await;
        finished.unwrap_or_else(|_| Err(Problem::internal()))
    }

    /// Waits its turn, and returns once the updates are durable.
    pub(super) fn commit(&self, updates: Updates) -> Result<Committed> {
        let updater = get_or_make(&self.updater, || Ok(self.files.open()?.updater()))?;
        catch_unwind(AssertUnwindSafe(|| updater.update(updates))).unwrap_or_else(|panic| {
            // Its thread has died, and would fail every later write too.
            *self.updater.lock().unwrap_or_else(PoisonError::into_inner) = None;
            resume_unwind(panic)
        })
    }

    /// The first lookup makes the resolver. If that fails, as before any run, the next tries again.
    pub(super) fn resolver(&self) -> Result<Resolver> {
        get_or_make(&self.resolver, || self.files.open()?.resolver())
    }
}

fn get_or_make<T: Clone>(slot: &Mutex<Option<T>>, make: impl FnOnce() -> Result<T>) -> Result<T> {
    let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
    match &*slot {
        Some(made) => Ok(made.clone()),
        None => Ok(slot.insert(make()?).clone()),
    }
}
