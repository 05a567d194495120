//! Places probes among the partitions that they touch.
//!
//! A lookup has no matching logic of its own. It runs the pipeline's stages on those partitions and the
//! probe. Probes that cannot affect each other share such a run.

use idemlink_pipeline::counter::IdCounter;
use idemlink_pipeline::fitted::Fitted;
use idemlink_pipeline::history::History;
use idemlink_pipeline::ids::assign_ids;
use idemlink_pipeline::link::{Details, LookedUp, link_in_detail};
use idemlink_pipeline::run::Run;
use idemlink_records::{Decision, RecordIx, State};

use super::answer::{Answer, Placer};
use super::probe::{Probe, ProbeTable};
use crate::error::Result;

/// The state and the decisions of all that some probes touch.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub fitted: &'a Fitted,
    pub state: &'a State,
    pub decisions: &'a [Decision],
}

impl Surroundings<'_> {
    /// Says where a probe goes.
    pub fn place_one(&self, probe: &Probe) -> Result<Answer> {
        let all = Vec::from_iter(RecordIx::all(self.state.table.len()));
        let answers = self.place(&[probe], vec![all])?;
        Ok(answers
            .and_then(|mut answers| answers.pop())
            .expect("no other probe can disturb it"))
    }

    /// Says where each probe goes. `touched` has each one's records of the state, in order. No two
    /// probes may share a partition, a name or a blocking key.
    ///
    /// Returns `None` if one of several turns out to be another record or a forgotten one, since
    /// that is judged by all the changed rows of its source.
    pub fn place(
        &self,
        probes: &[&Probe],
        touched: Vec<Vec<RecordIx>>,
    ) -> Result<Option<Vec<Answer>>> {
        let Self { fitted, state, .. } = *self;
        let run_number = state.metadata.run;
        let mixed = ProbeTable::named(&fitted.rules, probes)?.among(&state.table);
        let input = fitted.receive(History::new(state, self.decisions), mixed.table)?;
        let is_forgotten = !input.followed.renumbering.skipped.is_empty();
        if probes.len() > 1 && (is_forgotten || !input.history.renames.is_empty()) {
            return Ok(None);
        }
        if is_forgotten {
            return Ok(Some(vec![probes[0].skipped(&fitted.rules, run_number)]));
        }

        let looked_up = mixed
            .probes
            .iter()
            .zip(touched)
            .map(|(&record, touched)| LookedUp {
                record,
                others: touched
                    .into_iter()
                    .map(|other| mixed.stored[other])
                    .collect(),
            });
        let run = Run::new(&input);
        let mut linked = link_in_detail(&run, fitted, Details::OfRecords(looked_up.collect()))?;
        let clusterings = linked.clusterings.iter_mut();
        let near_misses = Vec::from_iter(
            clusterings.map(|clustering| std::mem::take(&mut clustering.near_misses)),
        );
        let counter = IdCounter::after(&fitted.rules, run.prior);
        let numbering = |entity, earlier| counter.number(entity, earlier);
        let identified = assign_ids(&run, &mut linked, &numbering)?;

        let placer = Placer::new(&run, &linked, &identified, state);
        let mut answers = Vec::from_iter(
            probes
                .iter()
                .map(|probe| probe.answer(run_number, Vec::new())),
        );
        for (entity, near_misses) in near_misses.into_iter().enumerate() {
            let placements = placer.of_probes(entity, &mixed.probes).zip(near_misses);
            for (answer, (mut placement, misses)) in answers.iter_mut().zip(placements) {
                placement.add_misses(&run, misses, state);
                answer.entities.push(placement);
            }
        }
        Ok(Some(answers))
    }
}
