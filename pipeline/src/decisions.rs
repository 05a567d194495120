//! Reads the log of decisions, in which a later entry on a pair replaces an earlier one.

use std::collections::BTreeMap;

use idemlink_records::{Decision, RecordIx, RecordName};

use crate::run::Run;

/// By entity and pair, the position in the log of the latest decision.
pub type LatestDecisions<'a> = BTreeMap<(&'a str, (&'a RecordName, &'a RecordName)), usize>;

/// Finds the latest decision on each pair.
pub fn latest(log: &[Decision]) -> LatestDecisions<'_> {
    let mut latest = LatestDecisions::new();
    for (position, decision) in log.iter().enumerate() {
        latest.insert((&decision.entity, decision.pair()), position);
    }
    latest
}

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
}
