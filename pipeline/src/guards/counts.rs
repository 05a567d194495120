//! How many records, attached rows and IDs a state holds.

use std::collections::BTreeMap;

use idemlink_records::{Renames, State};
use serde::{Deserialize, Serialize};

/// The size of a state. The guards compare a run with these, so they need not load the state.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Counts {
    /// The number of records of each source.
    pub records: BTreeMap<String, usize>,
    /// The number of rows of each attached source.
    pub attached: BTreeMap<String, usize>,
    /// The counts of each entity, by its name.
    pub entities: BTreeMap<String, EntityCounts>,
}

/// What the guards need to know of one entity's state.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct EntityCounts {
    /// How many IDs the entity ever had, with the merged and the retired ones.
    pub ids: usize,
    /// Whether the rule file no longer had the entity when the state was made.
    pub dormant: bool,
    /// The [`fingerprint`](crate::fingerprint::fingerprint) of the rules that linked it.
    pub fingerprint: Option<u64>,
}

impl Counts {
    /// Counts what a state holds.
    pub fn of(state: &State) -> Self {
        let mut counts = Self::default();
        for source in state.table.sources() {
            counts.records.insert(source.name.clone(), source.len());
        }
        for source in state.attached.names().sources() {
            counts.attached.insert(source.name.clone(), source.len());
        }
        for entity in &state.entities {
            let of_entity = EntityCounts {
                ids: entity.ledger.len(),
                dormant: entity.dormant,
                fingerprint: entity.fingerprint,
            };
            counts.entities.insert(entity.name.clone(), of_entity);
        }
        counts
    }

    /// Gives the sources and the entities their new names.
    pub fn rename(&mut self, renames: &Renames) {
        for counts in [&mut self.records, &mut self.attached] {
            *counts = counts
                .iter()
                .map(|(source, &count)| (renames.source(source), count))
                .collect();
        }
        self.entities = self
            .entities
            .iter()
            .map(|(name, &entity)| (renames.entity(name), entity))
            .collect();
    }

    /// Puts the new counts of some partitions in place of their old ones.
    pub fn replace(&mut self, old: &Self, new: Self) {
        self.add(new);
        for (counts, old) in [
            (&mut self.records, &old.records),
            (&mut self.attached, &old.attached),
        ] {
            for (name, count) in counts {
                *count -= old.get(name).unwrap_or(&0);
            }
        }
        self.attached.retain(|_, rows| *rows > 0);
        for (name, entity) in &mut self.entities {
            entity.ids -= old.entities.get(name).map_or(0, |old| old.ids);
        }
    }

    /// Adds the counts of other partitions of the same state.
    pub fn add(&mut self, other: Self) {
        for (name, count) in other.records {
            *self.records.entry(name).or_default() += count;
        }
        for (name, count) in other.attached {
            *self.attached.entry(name).or_default() += count;
        }
        for (name, entity) in other.entities {
            self.entities
                .entry(name)
                .and_modify(|sum| sum.ids += entity.ids)
                .or_insert(entity);
        }
    }
}
