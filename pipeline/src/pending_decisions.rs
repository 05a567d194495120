//! The decisions that a run is the first to apply, and the records that those take out of their clusters.

use idemlink_records::{Decision, Reason, RecordIx, RecordName};
use idemlink_rules::Entity;

use crate::decisions::latest;
use crate::run::Run;

impl<'a> Run<'a> {
    /// The decisions that no run has applied yet.
    pub(crate) fn pending_decisions(&self) -> &'a [Decision] {
        let applied = self.prior.metadata.decisions_seen;
        self.decisions.get(applied..).unwrap_or_default()
    }

    /// The records that pending decisions take out of their clusters of an entity, sorted.
    pub(crate) fn taken_out(&self, entity: &str) -> Vec<RecordIx> {
        let Some(prior) = self.prior.entity(entity) else {
            return Vec::new();
        };
        let id_of = |name: &RecordName| prior.assigned_ids[self.prior.table.find(name)?];
        let pending = self.pending_decisions();
        let mut records = Vec::new();
        for position in latest(pending).into_values() {
            let decision = &pending[position];
            if decision.circumstances.takes_out
                && decision.entity == entity
                && id_of(&decision.a) == id_of(&decision.b)
            {
                records.extend(self.table.find(&decision.a));
            }
        }
        records.sort_unstable();
        records.dedup();
        records
    }

    /// The records that leave their IDs of an entity to the others, sorted: those that are taken out of it,
    /// and those that are taken out of its parent while another record stays to identify the child.
    pub(crate) fn giving_up_ids(&self, entity: &Entity) -> Vec<RecordIx> {
        let mut records = self.taken_out(&entity.name);
        let (Some(parent), Some(prior)) = (entity.within, self.prior.entity(&entity.name)) else {
            return records;
        };
        let leaving_parent = self.giving_up_ids(&self.rules.entities[parent]);
        if leaving_parent.is_empty() {
            return records;
        }
        let mut is_kept = vec![false; prior.ledger.len()];
        for record in RecordIx::all(self.table.len()) {
            if let Some(before) = self.edits.prior_places[record]
                && let Some(id) = prior.assigned_ids[before]
                && leaving_parent.binary_search(&record).is_err()
                && records.binary_search(&record).is_err()
            {
                is_kept[id] |= prior.reasons[before] != Reason::Assumed;
            }
        }
        let leaves_others =
            |&record: &RecordIx| self.prior_id(prior, record).is_some_and(|id| is_kept[id]);
        records.extend(leaving_parent.into_iter().filter(leaves_others));
        records.sort_unstable();
        records.dedup();
        records
    }
}
