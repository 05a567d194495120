//! Past runs and their changes.

use serde::Serialize;

use super::{IdChange, Inspector};
use crate::Result;

/// A committed run.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RunView {
    /// Its number.
    pub run: u32,
    /// When it was made, as RFC 3339 in UTC.
    pub time: String,
    /// Its `summary.json`, or the few figures of an [update](Self::is_update).
    pub summary: serde_json::Value,
}

impl Inspector<'_, '_> {
    /// Up to `count` runs, from number `last` down.
    pub fn runs(&mut self, last: u32, count: usize) -> Result<Vec<RunView>> {
        let mut views = Vec::new();
        for stored in self.store.runs(last, count)? {
            let summary =
                serde_json::from_str(&stored.summary).map_err(idemlink_store::Fault::from)?;
            views.push(RunView {
                run: stored.run,
                time: stored.time,
                summary,
            });
        }
        Ok(views)
    }

    /// Up to `count` of a run's changes, after the first `skipped`. New IDs are not among them.
    pub fn changes(&mut self, run: u32, skipped: usize, count: usize) -> Result<Vec<IdChange>> {
        let changes = self.store.changes(run, skipped, count)?;
        self.with_times(changes)
    }
}
