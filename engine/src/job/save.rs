//! The last step of a run: stage the outputs, commit to the store, and put the outputs in place.
//! In that order, nobody can read an ID before it is stored.

use std::thread;

use idemlink_pipeline::summary::Summary;
use idemlink_records::{Decision, RecordName, Renames};
use idemlink_store::{Commit, Store, StoredState};

use super::folder::Folder;
use super::recovery::Recovery;
use super::stopwatch::Stopwatch;
use crate::clock::now;
use crate::error::{Error, Result};
use crate::outcome::{ChangeRow, Outcome};
use crate::stop::Stop;
use crate::threads::{self, with_workers};

/// What it takes to save one outcome.
pub(super) struct Saver<'a, 'p> {
    pub store: Store,
    /// What the run loaded from the store.
    pub stored: &'a StoredState,
    pub stored_decisions: &'a [Decision],
    pub stopwatch: &'a Stopwatch<'p>,
    pub stop: &'a Stop,
}

impl Saver<'_, '_> {
    /// Saves an outcome to the store and the output folder.
    pub fn commit_and_publish(&mut self, folder: &Folder, outcome: &mut Outcome) -> Result<()> {
        // The changes of runs that were committed but never published are written again.
        let last_published = folder.last_run().last_finished_run();
        let mut earlier_changes = self.store.changes_unseen_since(last_published)?;
        for renames in &outcome.resolution.renames {
            for change in &mut earlier_changes {
                rename_change(change, renames);
            }
        }
        outcome.resolution.summary.time = Some(now());

        // A second thread stages the files while this one writes to the store. The transaction
        // commits only if they were staged.
        let staged = thread::scope(|scope| {
            let stage = || folder.stage(outcome, &earlier_changes, Recovery::of(outcome));
            let staging = scope.spawn(move || with_workers(stage));
            let mut staged = None;
            let committed = self.commit(outcome, || staged.insert(threads::join(staging)).is_ok());
            let staged = staged.transpose()?;
            committed?;
            Ok::<_, Error>(staged.expect("a commit asks whether the outputs are ready"))
        })?;

        let summary = &mut outcome.resolution.summary;
        summary.seconds = self.stopwatch.seconds();
        staged.publish(summary)?;
        self.store.wipe_forgotten()?;
        // The run is done, so a failure here is ignored. Without this mark the next run repeats
        // these changes, whereas an error would invite a retry that could drop them.
        let _ = self.store.mark_published(summary.run, &as_json(summary));
        Ok(())
    }

    /// Saves an outcome to the store alone. The run stays unpublished, so that a folder which is
    /// written later has its changes.
    pub fn commit_only(&mut self, outcome: &mut Outcome) -> Result<()> {
        outcome.resolution.summary.time = Some(now());
        self.commit(outcome, || true)?;
        outcome.resolution.summary.seconds = self.stopwatch.seconds();
        Ok(self.store.wipe_forgotten()?)
    }

    /// Commits an outcome whose summary has its time, if `is_ready` agrees once all rows are written
    /// and the run has not been called off.
    fn commit(&mut self, outcome: &Outcome, is_ready: impl FnOnce() -> bool) -> Result<()> {
        let resolution = &outcome.resolution;
        let commit = Commit {
            stored: self.stored,
            stored_decisions: self.stored_decisions,
            renames: &resolution.renames,
            state: &resolution.state,
            decisions: &resolution.decisions,
            results: &resolution.results,
            time: resolution.summary.time.as_deref().unwrap_or_default(),
            summary: &as_json(&resolution.summary),
        };
        let stop = self.stop;
        let committed = self
            .store
            .commit(commit, || is_ready() && stop.may_commit());
        stop.check()?;
        Ok(committed?)
    }
}

/// Gives an earlier run's row of `changes.csv` the current names, as the store does.
fn rename_change(change: &mut ChangeRow, renames: &Renames) {
    let [entity, _, _, _, source, record_id] = change;
    *entity = renames.entity(entity);
    let record = renames.record(&RecordName::new(source, record_id));
    *source = record.source;
    *record_id = record.id;
}

fn as_json(summary: &Summary) -> String {
    serde_json::to_string_pretty(summary).expect("a summary is plain data")
}
