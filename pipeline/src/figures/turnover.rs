//! Who had each changed ID, and who has it now. A few passes over the records answer that for all
//! changes, so that the cause of one costs only as much as its clusters.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::{Change, ClusterIx, EntityResult, EntityState, IdIx, RecordIx, Verdict};

use crate::pairs::Pair;
use crate::run::Run;

/// What became of the records of one entity's changed IDs.
#[derive(Default)]
pub(super) struct Turnover {
    /// The cluster of each changed ID that is live.
    clusters: BTreeMap<IdIx, ClusterIx>,
    /// The records of this run that had each changed ID in the prior run, in order.
    former_members: BTreeMap<IdIx, Vec<RecordIx>>,
    /// The changed IDs of which a record has left the sources.
    with_departures: BTreeSet<IdIx>,
    /// The decisions that this run is the first to apply, under the prior ID of either record.
    new_decisions: BTreeMap<IdIx, Vec<(Verdict, Pair)>>,
}

impl Turnover {
    /// `prior` and `state` are the entity's states before and after the run.
    pub fn new(
        run: &Run,
        prior: &EntityState,
        state: &EntityState,
        result: &EntityResult,
        changes: &[Change],
    ) -> Self {
        let mut is_changed = vec![false; state.ledger.len()];
        for change in changes {
            is_changed[change.id] = true;
            is_changed[change.to.unwrap_or(change.id)] = true;
        }

        let mut turnover = Self::default();
        for (cluster, &id) in ClusterIx::all(result.ids.len()).zip(&result.ids) {
            if is_changed[id] {
                turnover.clusters.insert(id, cluster);
            }
        }
        for record in RecordIx::all(run.table.len()) {
            if let Some(id) = run.prior_id(prior, record).filter(|&id| is_changed[id]) {
                turnover.former_members.entry(id).or_default().push(record);
            }
        }
        for (&id, &has_stayed) in prior.assigned_ids.iter().zip(&run.edits.has_stayed) {
            if !has_stayed {
                turnover.with_departures.extend(id);
            }
        }
        turnover.add_new_decisions(run, prior, &state.name);
        turnover
    }

    fn add_new_decisions(&mut self, run: &Run, prior: &EntityState, entity: &str) {
        let new = run.decisions.iter().skip(run.prior.metadata.decisions_seen);
        for decision in new.filter(|decision| decision.entity == entity) {
            let Some(a) = run.table.find(&decision.a) else {
                continue;
            };
            let Some(b) = run.table.find(&decision.b) else {
                continue;
            };
            for id in [a, b].into_iter().flat_map(|one| run.prior_id(prior, one)) {
                let decisions = self.new_decisions.entry(id).or_default();
                decisions.push((decision.verdict, [a, b]));
            }
        }
    }

    pub fn cluster(&self, id: IdIx) -> Option<ClusterIx> {
        self.clusters.get(&id).copied()
    }

    pub fn former_members(&self, id: IdIx) -> &[RecordIx] {
        self.former_members.get(&id).map_or(&[], Vec::as_slice)
    }

    pub fn has_lost_a_record(&self, id: IdIx) -> bool {
        self.with_departures.contains(&id)
    }

    /// The pairs with a record of this prior ID that have newly been given this verdict.
    pub fn newly_decided(&self, id: IdIx, verdict: Verdict) -> impl Iterator<Item = Pair> {
        let decisions = self.new_decisions.get(&id).into_iter().flatten();
        decisions.filter_map(move |&(given, pair)| (given == verdict).then_some(pair))
    }
}
