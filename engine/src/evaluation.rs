//! Scores an outcome against true labels, with no job.

use std::path::Path;

use idemlink_pipeline::history::History;
use idemlink_pipeline::intake::stored_sources;
use idemlink_pipeline::truth::Truth;

use crate::files::read_truth;
use crate::whole_run::WholeRun;
use crate::{Evaluation, Linker, Outcome, Result};

impl Linker {
    /// Scores the clusters of an outcome of these rules against a file of true labels, as
    /// [`Job::evaluate`](crate::Job::evaluate) scores a run.
    pub fn evaluate(&self, outcome: &Outcome, truth: impl AsRef<Path>) -> Result<Vec<Evaluation>> {
        self.score(outcome, &read_truth(&self.rules, &truth.as_ref().into())?)
    }

    /// Does the same for labels in one or more batches, with the columns of such a file.
    #[cfg(feature = "arrow")]
    pub fn evaluate_batches(
        &self,
        outcome: &Outcome,
        truth: &[arrow_array::RecordBatch],
    ) -> Result<Vec<Evaluation>> {
        const LABEL: &str = "the labels";
        if truth.is_empty() {
            return Ok(Vec::new());
        }
        let reader = idemlink_tables::Reader::of_batches(LABEL, truth)?;
        self.score(
            outcome,
            &crate::files::truth_of(&self.rules, reader, LABEL)?,
        )
    }

    /// An outcome keeps no evidence of its links, so its records are linked again. With its own models
    /// and decisions, that gives the same clusters.
    fn score(&self, outcome: &Outcome, truth: &Truth) -> Result<Vec<Evaluation>> {
        let state = &outcome.resolution.state;
        let history = History::new(state, &outcome.resolution.decisions);
        let run = WholeRun {
            truth: Some(truth),
            is_forced: true,
            golden_entities: Vec::new(),
            ..WholeRun::new(&self.rules, &history)
        };
        Ok(run
            .resolve(&history, stored_sources(&self.rules, state))?
            .evaluations)
    }
}
