//! The ties that the history makes. With the links, they define the partitions.

use std::collections::BTreeSet;

use idemlink_matcher::StandingDecisions;
use idemlink_records::{Decision, IdIx, RecordName, State, Status, Verdict};
use idemlink_rules::Rules;

use super::rows::{IdRow, RecordRow, names_with_history};
use crate::versions::joint_digest;

/// Something that a row is tied to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tie<'a> {
    /// A record, which may have left.
    Record(&'a RecordName),
    /// An ID, which may be merged or retired.
    Id {
        /// The name of the ID's entity.
        entity: &'a str,
        /// The ID itself.
        id: &'a str,
    },
}

/// One end of a tie, as a search through a store meets it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Node {
    /// A record, which may have left, or an attached row.
    Record(RecordName),
    /// An ID, which may be merged or retired.
    Id {
        /// The name of the ID's entity.
        entity: String,
        /// The ID itself.
        id: String,
    },
    /// The digest of the values that an entity read of a record when it left. A new record with those
    /// values may be that one.
    Digest(u64),
}

impl Node {
    /// The node of an entity's ID.
    pub fn id(entity: &str, id: &str) -> Self {
        Self::Id {
            entity: entity.to_owned(),
            id: id.to_owned(),
        }
    }
}

impl From<Tie<'_>> for Node {
    fn from(tie: Tie) -> Self {
        match tie {
            Tie::Record(name) => Self::Record(name.clone()),
            Tie::Id { entity, id } => Self::id(entity, id),
        }
    }
}

/// Every tie of a state, but for those by a link, by a decision, or between a record and the ID that it
/// has now.
pub fn history_ties(state: &State) -> BTreeSet<[Node; 2]> {
    let mut ties = Vec::new();
    for name in names_with_history(state) {
        let row = RecordRow::without_values(state, name, None);
        let mut others = Vec::from_iter(row.ties().into_iter().map(Node::from));
        let departures = row.ids.values().filter_map(|ids| ids.departure.as_ref());
        let digests = departures.filter_map(|(_, digests)| digests.as_ref());
        let joint = digests.map(|digests| joint_digest(digests.iter().copied()));
        others.extend(joint.filter(|&digest| digest != 0).map(Node::Digest));
        ties.extend(
            others
                .into_iter()
                .map(|other| [Node::Record(name.clone()), other]),
        );
    }
    for entity in &state.entities {
        let ledger = &entity.ledger;
        for (id, status) in IdIx::all(ledger.len()).zip(&ledger.statuses) {
            if let Status::Merged { into, .. } = *status {
                ties.push([id, into].map(|id| Node::id(&entity.name, ledger.text(id))));
            }
        }
    }
    BTreeSet::from_iter(ties)
}

impl RecordRow {
    /// A record is tied to every ID that it has or once had, since it may keep, restore or pass on
    /// any of them. An attached row is tied to the IDs and records that it has come to stand for.
    pub fn ties(&self) -> Vec<Tie<'_>> {
        let mut ties = Vec::new();
        for (entity, ids) in &self.ids {
            let merged = ids.marks.iter().map(|(id, _)| id);
            let left_with = ids.departure.iter().map(|(id, _)| id);
            let all = ids.id.iter().chain(merged).chain(left_with);
            ties.extend(all.map(|id| Tie::Id { entity, id }));
        }
        for departed in &self.departed {
            ties.extend(
                departed
                    .ids
                    .iter()
                    .map(|(entity, id)| Tie::Id { entity, id }),
            );
        }
        for (entity, carried) in self.attached.iter().flat_map(|row| &row.carried_ids) {
            let ids = carried.reached.keys().chain([&carried.id]);
            ties.extend(ids.map(|id| Tie::Id { entity, id }));
            ties.extend(carried.records.iter().map(Tie::Record));
        }
        ties
    }
}

impl IdRow {
    /// A merged ID is tied to the one that it forwards to.
    pub fn tie<'a>(&'a self, entity: &'a str) -> Option<Tie<'a>> {
        let (id, _) = self.merged.as_ref()?;
        Some(Tie::Id { entity, id })
    }
}

/// The pairs of records that decisions tie. `seen` is how many decisions the prior run applied.
///
/// A standing "same" ties its records. So does a new "undo", as whether it makes prior links lapse
/// depends on both. An "apart" matters only where something else ties the two.
pub fn decided_ties<'a>(
    rules: &Rules,
    log: &'a [Decision],
    seen: usize,
) -> Vec<(&'a RecordName, &'a RecordName)> {
    let mut ties = Vec::new();
    for entity in &rules.entities {
        ties.extend(StandingDecisions::of(&entity.name, log).pairs(Verdict::Same));
    }
    let pending = log.iter().skip(seen);
    let undone = pending.filter(|decision| decision.verdict == Verdict::Undo);
    ties.extend(undone.map(Decision::pair));
    ties
}
