//! Something that is kept between calls, but must not cross a `fork`: that copies no thread, and a
//! child would take the locks of an open store for its own.

use std::process;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A value with the process that made it. It is made when it is first needed.
pub struct PerProcess<T>(Mutex<Option<(u32, T)>>);

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Locks the slot, which then has no value of another process.
    fn slot(&self) -> MutexGuard<'_, Option<(u32, T)>> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // Dropping it would wait for a thread that is not there.
        std::mem::forget(slot.take_if(|(owner, _)| *owner != process::id()));
        slot
    }

    /// Returns the value, and makes it if there is none. The slot is not locked meanwhile, as a
    /// `fork` at that moment would leave it so.
    pub fn get_or_make(&self, make: impl FnOnce() -> idemlink::Result<T>) -> idemlink::Result<T>
    where
        T: Clone,
    {
        if let Some((_, value)) = &*self.slot() {
            return Ok(value.clone());
        }
        let made = make()?;
        let mut slot = self.slot();
        let (_, value) = slot.get_or_insert((process::id(), made));
        Ok(value.clone())
    }

    pub fn put(&self, value: T) {
        *self.slot() = Some((process::id(), value));
    }

    pub fn take(&self) -> Option<T> {
        self.slot().take().map(|(_, value)| value)
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        drop(self.take());
    }
}
