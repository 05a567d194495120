//! Runs and updates change a store one at a time. Unlike the lock of a run, a turn is waited for.

use crate::{Fault, Location, StoreError};

/// A back end's lock that can be waited for, and taken again and again. It ends with its process.
pub(crate) trait WaitingLock: Send {
    fn take(&mut self) -> Result<(), Fault>;
    /// Takes the lock if it is free, and says whether it was.
    fn try_take(&mut self) -> Result<bool, Fault>;
    fn release(&mut self);
}

/// A writer's place among those of a store.
pub struct Turns {
    pub(crate) location: Location,
    pub(crate) lock: Box<dyn WaitingLock>,
}

/// The right to change a store. It ends when it is dropped.
pub struct Turn<'a>(&'a mut dyn WaitingLock);

impl Turns {
    /// Waits until no run or update is at work, and keeps the others waiting.
    pub fn wait(&mut self) -> Result<Turn<'_>, StoreError> {
        self.lock
            .take()
            .map_err(|fault| self.location.error(fault))?;
        Ok(Turn(self.lock.as_mut()))
    }

    /// Keeps the others waiting, unless a run or an update is at work.
    pub fn take_if_free(&mut self) -> Result<Option<Turn<'_>>, StoreError> {
        let was_free = self.lock.try_take();
        let was_free = was_free.map_err(|fault| self.location.error(fault))?;
        Ok(was_free.then(|| Turn(self.lock.as_mut())))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.release();
    }
}
