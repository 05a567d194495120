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

/// A run that was refused or failed, and so has no number.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FailedRun {
    /// When it ended, as RFC 3339 in UTC.
    pub time: String,
    /// The last run that was stored before it.
    pub after_run: u32,
    /// Whether the guards refused it. Otherwise it met an error.
    pub is_refusal: bool,
    /// Each objection, or the error. There are none if a record was forgotten since.
    pub reasons: Vec<String>,
}

impl Inspector<'_, '_> {
    /// The last hundred runs that were refused or failed, newest first.
    pub fn failed_runs(&mut self) -> Result<Vec<FailedRun>> {
        let failures = self.store.failures()?.into_iter();
        let views = failures.map(|stored| FailedRun {
            time: stored.time,
            after_run: stored.after_run,
            is_refusal: stored.is_refusal,
            reasons: stored.reasons,
        });
        Ok(views.collect())
    }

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
