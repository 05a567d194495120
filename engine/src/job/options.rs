//! What a run is asked to do.

use std::path::PathBuf;

use idemlink_pipeline::models::TruthToLearn;
use idemlink_pipeline::truth::Truth;
use idemlink_records::RecordName;

use super::stopwatch::Progress;
use crate::input::Records;
use crate::stop::Stop;

/// The options of [`Job::run`](crate::Job::run) and of the other calls that make a run.
///
/// By default a run reads every source that the rule file lists, obeys the guards, and saves its
/// results.
#[derive(Default)]
pub struct RunOptions<'a> {
    /// The path of a contributing table whose IDs the run should adopt.
    pub prior: Option<PathBuf>,
    /// IDs to adopt if `prior` is not set, as records with a value named `ENTITY_id`. They overrule
    /// the IDs in the store.
    pub adopt: Records,
    /// Starts from the IDs as they were after this run of the store, to undo those since. It goes
    /// with neither `prior` nor `adopt`.
    pub prior_run: Option<u32>,
    /// Goes ahead even if a guard objects.
    pub force: bool,
    /// Returns the outcome without saving it, so that no ID, store or output changes.
    pub dry_run: bool,
    /// Delivers each export to its `to`, and not to its `test_to`.
    pub production: bool,
    /// Makes a dry run skip the golden records, except those that an export needs. The golden
    /// tables of the other entities are then empty.
    pub skip_golden: bool,
    /// Records to use in place of a source's files or query. Other sources are read as usual.
    pub records: Records,
    /// Called as each stage begins.
    pub progress: Option<&'a dyn Fn(Progress)>,
    /// Lets another thread call the run off.
    pub stop: Option<&'a Stop>,
}

/// Why a run is made. Training, evaluating and forgetting are each a run with one difference.
#[derive(Clone, Copy)]
pub(super) enum RunPurpose<'a> {
    /// Links the sources.
    Link,
    /// Fits every model again.
    Train(TruthToLearn<'a>),
    /// Also scores the clusters against this truth.
    Evaluate(&'a Truth),
    /// Links the stored records without these, and reads no source.
    Forget(&'a [RecordName]),
}

impl<'a> RunPurpose<'a> {
    pub fn records_to_forget(self) -> &'a [RecordName] {
        match self {
            Self::Forget(records) => records,
            Self::Link | Self::Train(_) | Self::Evaluate(_) => &[],
        }
    }

    /// Whether the run's records come from the sources, and not from the store.
    pub fn reads_sources(self) -> bool {
        self.records_to_forget().is_empty()
    }
}
