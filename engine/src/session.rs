//! A connection to a job's store, with a context that follows what others commit to it.

use idemlink_store::{Fault, Store, StoreError, StoreReader};

use crate::error::Result;
use crate::incremental::{Context, Halt};
use crate::job::Job;

/// A job, with what it keeps from one piece of work on a slice to the next.
pub(crate) struct Session {
    pub job: Job,
    /// There is none before the first use, or while the job has no store.
    pub store: Option<Store>,
    context: Option<Context>,
}

impl Session {
    pub fn new(job: Job) -> Self {
        Self {
            job,
            store: None,
            context: None,
        }
    }

    /// Drops the connection and all that was read by it.
    pub fn reset(&mut self) {
        self.context = None;
        self.store = None;
    }

    /// Connects, unless it is connected to the file that is the store now.
    pub fn connect(&mut self) -> Result<()> {
        if self.store.as_ref().is_none_or(Store::is_replaced) {
            self.reset();
            self.store = Store::open(&self.job.location()?)?;
        }
        Ok(())
    }

    /// Whether the store had an index for the job's rules, when it was last used.
    pub fn has_context(&self) -> bool {
        self.context.is_some()
    }

    /// Whether nobody else has committed since this session's last work.
    pub fn is_current(&mut self) -> Result<bool> {
        let (Some(store), Some(context)) = (&mut self.store, &self.context) else {
            return Ok(false);
        };
        Ok(store
            .version()?
            .is_some_and(|version| context.is_of(&version)))
    }

    /// Does some work on one moment of the store. Returns `None` if it needs the whole table.
    pub fn read<T>(
        &mut self,
        work: impl FnOnce(&mut Context, &mut StoreReader) -> Result<T, Halt>,
    ) -> Result<Option<T>> {
        let Some(store) = &mut self.store else {
            return Ok(None);
        };
        let result =
            store.read(|store| with_context(&mut self.job, &mut self.context, store, work));
        self.settle(result)
    }

    /// Does what [`read`](Self::read) does, in a transaction that may write.
    pub fn write<T>(
        &mut self,
        work: impl FnOnce(&mut Context, &mut StoreReader) -> Result<T, Halt>,
    ) -> Result<Option<T>> {
        let Some(store) = &mut self.store else {
            return Ok(None);
        };
        let result = store
            .read_to_write(|store| with_context(&mut self.job, &mut self.context, store, work));
        self.settle(result)
    }

    fn settle<T>(&mut self, result: Result<Result<T, Halt>, StoreError>) -> Result<Option<T>> {
        // The connection may be lost, and the context may be ahead of the store.
        match result.inspect_err(|_| self.reset())? {
            Ok(value) => Ok(Some(value)),
            Err(Halt::NeedsWholeRun(reason)) => {
                tracing::info!(reason, "this needs the whole table");
                Ok(None)
            }
            Err(Halt::Store(fault)) => Err(fault.into()),
            Err(Halt::Rejected(error)) => Err(error),
        }
    }
}

/// Brings the context up to the store, and does the work. A fault of the store is the outer error, where
/// it ends the transaction.
fn with_context<T>(
    job: &mut Job,
    context: &mut Option<Context>,
    store: &mut StoreReader,
    work: impl FnOnce(&mut Context, &mut StoreReader) -> Result<T, Halt>,
) -> Result<Result<T, Halt>, Fault> {
    let current = caught_up(job, context.take(), store);
    match current.and_then(|current| work(context.insert(current), store)) {
        Err(Halt::Store(fault)) => Err(fault),
        other => Ok(other),
    }
}

fn caught_up(
    job: &mut Job,
    earlier: Option<Context>,
    store: &mut StoreReader,
) -> Result<Context, Halt> {
    match Context::load(job.linker(), store, earlier) {
        // The store may not fit the rules in hand because a run has used newer ones.
        Err(Halt::NeedsWholeRun(_)) => {
            *job = job.reopened()?;
            Context::load(job.linker(), store, None)
        }
        other => other,
    }
}
