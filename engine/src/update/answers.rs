//! What the callers that share a commit are told of their records.

use idemlink_pipeline::ids::Identified;
use idemlink_pipeline::link::Linked;
use idemlink_pipeline::run::Run;

use super::Committed;
use super::request::ReadUpdates;
use crate::lookup::{Answer, Placer};

/// The answers of one commit, in the order in which their records came.
#[derive(Default)]
pub(super) struct Answers {
    pub run: u32,
    /// Each with whether its record was to be deleted, and was not there.
    answers: Vec<(Answer, bool)>,
}

impl Answers {
    pub fn of(updates: &ReadUpdates, run: &Run, linked: &Linked, identified: &Identified) -> Self {
        let number = run.prior.metadata.run + 1;
        let placer = Placer::new(run, linked, identified, run.prior);
        let answers = updates.answered.iter().map(|(name, unused)| {
            let answer = Answer {
                run: number,
                record: Some(name.to_string()),
                entities: placer.of_stored(name),
                unused: unused.clone(),
            };
            let was_there =
                || run.prior.table.find(name).is_some() || run.prior.attached.contains(name);
            (
                answer,
                updates.records.deleted.contains(name) && !was_there(),
            )
        });
        Self {
            run: number,
            answers: answers.collect(),
        }
    }

    /// Gives each caller so many of the answers.
    pub fn split(self, sizes: &[usize]) -> Vec<Committed> {
        let mut rest = self.answers.into_iter();
        let mut all = Vec::new();
        for &size in sizes {
            let mut committed = Committed {
                run: self.run,
                answers: Vec::new(),
                unknown: Vec::new(),
            };
            for (answer, is_unknown) in rest.by_ref().take(size) {
                committed
                    .unknown
                    .extend(answer.record.clone().filter(|_| is_unknown));
                committed.answers.push(answer);
            }
            all.push(committed);
        }
        all
    }
}
