//! The extra columns of a contributing table that is fed back as the next prior, without a store.
//! They carry from run to run what a store would remember.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use idemlink_records::{AttachedRows, EntityState, State};

/// The suffix of the column with the highest ID that an entity may have given out.
pub const LAST_ID: &str = "last_id";
/// The suffix of the column with the other IDs whose attached rows apply to a record's cluster.
pub const ATTACHED_IDS: &str = "attached_ids";
/// The column that has a value for each record of a source whose ids pass from one record to
/// another.
pub const RENUMBERS: &str = "source_renumbers";
/// Separates the IDs in a cell of attached IDs.
const SEPARATOR: &str = "; ";

/// By entity and an ID that attached rows carry, the other IDs that those rows apply to.
pub(super) type AppliedIds = BTreeMap<String, BTreeMap<String, BTreeSet<String>>>;

/// The cells of an entity's column of attached IDs, by the ID in use. An ID whose cell would be
/// empty is left out.
pub fn attached_ids(state: &State, entity: &EntityState) -> HashMap<String, String> {
    let mut others: HashMap<String, BTreeSet<String>> = HashMap::default();
    for ties in state.attached.ties().distinct() {
        let Some(carried) = ties.carried_ids.get(&entity.name) else {
            continue;
        };
        let applies_to = ties.applies.get(&entity.name).into_iter().flatten();
        for id in applies_to.filter(|&id| *id != carried.id) {
            others
                .entry(id.clone())
                .or_default()
                .insert(carried.id.clone());
        }
    }
    others
        .into_iter()
        .map(|(id, others)| (id, Vec::from_iter(others).join(SEPARATOR)))
        .collect()
}

/// The IDs in a cell of attached IDs.
pub(super) fn ids_in(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(SEPARATOR)
}

/// Makes the rows that no run has seen apply also to the IDs that a prior table lists for them.
pub(super) fn extend_carried_ids(rows: &mut AttachedRows, applied_ids: &AppliedIds, run: u32) {
    if applied_ids.is_empty() {
        return;
    }
    let ties = rows.ties().edited(|ties| {
        for (entity, carried) in &mut ties.carried_ids {
            if carried.reached.is_empty()
                && let Some(by_id) = applied_ids.get(entity)
                && let Some(others) = by_id.get(&carried.id)
            {
                carried
                    .reached
                    .extend(others.iter().map(|id| (id.clone(), run)));
            }
        }
    });
    *rows = rows.with_ties(ties);
}
