//! Numbers new IDs, above all that were given out, also those that the state does not know.

use std::collections::BTreeMap;

use idemlink_identity::{new_id, next_number};
use idemlink_records::{EntityState, RunMetadata, State};
use idemlink_rules::{Entity, Rules};
use rayon::prelude::*;

/// Gives each entity's new IDs consecutive numbers.
pub struct IdCounter {
    /// For each entity of the rules, the number of its first new ID.
    pub first_numbers: Vec<u128>,
}

impl IdCounter {
    /// Starts above every ID that a state knows of.
    pub fn after(rules: &Rules, prior: &State) -> Self {
        let entities = rules.entities.par_iter().with_max_len(1);
        Self {
            first_numbers: entities
                .map(|entity| first_number(rules, entity, prior))
                .collect(),
        }
    }

    /// The number of an entity's new ID, if `earlier` new IDs come before it.
    pub fn number(&self, entity: usize, earlier: usize) -> u128 {
        self.first_numbers[entity] + earlier as u128
    }

    /// By entity, the highest ID that may have been given out, once each has this many new ones.
    pub fn last_ids(&self, rules: &Rules, new_counts: &[usize]) -> BTreeMap<String, String> {
        let mut last_ids = BTreeMap::new();
        for (position, entity) in rules.entities.iter().enumerate() {
            let number = self.number(position, new_counts[position]) - 1;
            last_ids.insert(entity.name.clone(), new_id(&entity.id_prefix, number));
        }
        last_ids
    }
}

/// For each of these entities, how many IDs it has that the prior state lacks.
pub fn count_new_ids(prior: &State, entities: &[EntityState]) -> Vec<usize> {
    let count_new = |entity: &EntityState| {
        let before = prior.entity(&entity.name);
        entity.ledger.len() - before.map_or(0, |before| before.ledger.len())
    };
    entities.iter().map(count_new).collect()
}

/// The least number for a new ID. It is above every ID of this entity, and above those of any
/// entity that the rules no longer have.
fn first_number(rules: &Rules, entity: &Entity, prior: &State) -> u128 {
    let must_avoid = |name: &str| name == entity.name || rules.entity(name).is_none();
    let ledgers = prior
        .entities
        .iter()
        .filter(|state| must_avoid(&state.name));
    let given_out = ledgers.flat_map(|state| state.ledger.ids.iter());
    let floors = prior
        .metadata
        .id_floors
        .iter()
        .filter(|(name, _)| must_avoid(name));
    next_number(
        &entity.id_prefix,
        given_out.chain(floors.map(|(_, id)| id.as_str())),
    )
}

/// A round number that a lost counter is very unlikely to have reached, where `next` is above every
/// known ID.
///
/// An unknown ID at or above `next` can only belong to a cluster that was created after the newest
/// surviving one, and was then merged or retired.
pub(crate) fn well_above(next: u128) -> u128 {
    const STEP: u128 = 1_000_000;
    (next.saturating_mul(2) / STEP + 1).saturating_mul(STEP)
}

/// An ID that the updates after a run are very unlikely to have reached, where `last_id` was its highest.
pub fn beyond_updates(entity: &Entity, last_id: &str) -> String {
    let next = next_number(&entity.id_prefix, [last_id].into_iter());
    new_id(&entity.id_prefix, well_above(next) - 1)
}

/// Makes every later ID of the entity higher than `last_id`.
pub fn raise_floor(metadata: &mut RunMetadata, entity: &Entity, last_id: &str) {
    let next_after = |id: &str| next_number(&entity.id_prefix, [id].into_iter());
    let floor = metadata
        .id_floors
        .entry(entity.name.clone())
        .or_insert_with(|| last_id.to_owned());
    if next_after(last_id) > next_after(floor) {
        last_id.clone_into(floor);
    }
}
