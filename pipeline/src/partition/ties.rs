//! The ties that the history makes. With the links, they define the partitions.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use idemlink_matcher::StandingDecisions;
use idemlink_records::{AttachedId, Decision, IdIx, RecordName, State, Status, Verdict};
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

/// Visits the ties that a state has gained since the prior one, and perhaps some others. It leaves out
/// those by a link, by a decision, or between a record and the ID that it has now.
pub fn for_each_new_tie(prior: &State, state: &State, mut visit: impl FnMut([&Node; 2])) {
    for [a, b] in history_ties(state).difference(&history_ties(prior)) {
        visit([a, b]);
    }
    // A row is tied only to its first ID, and that to all else, which many rows may share.
    let attached = &state.attached;
    let mut first_ids = HashMap::default();
    for row in attached.newly_tied(&prior.attached) {
        let first_id = first_ids
            .entry(attached.ties().number(row))
            .or_insert_with(|| {
                let carried_ids = attached.ties().of_row(row).carried_ids;
                let mut nodes = ties_of_carried(&carried_ids).map(Node::from);
                let first_id = nodes.next()?;
                for other in nodes.filter(|other| *other != first_id) {
                    visit([&first_id, &other]);
                }
                Some(first_id)
            });
        if let Some(first_id) = first_id {
            visit([&Node::Record(attached.name(row)), first_id]);
        }
    }
}

/// The IDs that a row carries, and the IDs and records that they have come to stand for.
fn ties_of_carried(carried_ids: &BTreeMap<String, AttachedId>) -> impl Iterator<Item = Tie<'_>> {
    carried_ids.iter().flat_map(|(entity, carried)| {
        let ids = [&carried.id].into_iter().chain(carried.reached.keys());
        let ids = ids.map(|id| Tie::Id { entity, id });
        ids.chain(carried.records.iter().map(Tie::Record))
    })
}

/// The ties of a state's merges and departures.
fn history_ties(state: &State) -> BTreeSet<[Node; 2]> {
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
        if let Some(row) = &self.attached {
            ties.extend(ties_of_carried(&row.carried_ids));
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
