//! Tells the runs that read the sources from the updates between them, of which there may be
//! thousands.

use std::ops::RangeInclusive;

use super::{Inspector, RunView};
use crate::Result;

impl RunView {
    /// Whether it is an update. Its summary then has only `run`, `is_update`, `records`, and what
    /// changed under `sources` and `entities`.
    pub fn is_update(&self) -> bool {
        self.summary["is_update"] == true
    }
}

impl Inspector<'_, '_> {
    /// The numbers of all runs that are not updates, newest first.
    pub fn whole_runs(&mut self) -> Result<Vec<u32>> {
        Ok(self.store.whole_runs(1..=u32::MAX, u32::MAX)?)
    }

    /// The number of the last run up to this one that is not an update.
    pub fn last_whole_run(&mut self, up_to: u32) -> Result<Option<u32>> {
        Ok(self.store.whole_runs(1..=up_to, 1)?.pop())
    }

    /// Whether this is the last run, or is followed by updates alone.
    pub fn has_only_updates_after(&mut self, run: u32) -> Result<bool> {
        let last = self.store.metadata().run;
        if run >= last {
            return Ok(run == last);
        }
        Ok(self.store.whole_runs(run + 1..=last, 1)?.is_empty())
    }

    /// How many runs, updates included, have a number in this range.
    pub fn run_count(&mut self, range: RangeInclusive<u32>) -> Result<usize> {
        Ok(self.store.run_count(range)?)
    }
}
