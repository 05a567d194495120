//! Lays a prior table over a state, so that its records hold the table's IDs.
//!
//! The table may come from another system, or be an earlier output of the same job. `checks`
//! refuses one that does not fit, `merge` adds its records to the stored ones, and `ids` gives them
//! its IDs. `numbering` keeps new IDs above all that its writer gave out, and `overruled` reports
//! the stored IDs that it changed.

mod checks;
mod ids;
mod merge;
mod numbering;
mod overruled;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use idemlink_identity::new_id;
use idemlink_records::{Change, EntityState, FieldIx, Reason, RecordIx, Renames, State, Table};
use idemlink_rules::Rules;

use super::attached::Attached;
use super::feedback_columns::{AppliedIds, RENUMBERS, extend_carried_ids};
use crate::continuity::erasure::covered_records;
use crate::counter::raise_floor;
use crate::error::Result;
use crate::history::History;
use crate::prepare::Preparer;
use crate::versions::VersionReader;
use overruled::Overruled;

/// A prior table to adopt IDs from. It is laid out as a contributing table: `ENTITY_id` columns,
/// and perhaps `ENTITY_rule` columns and fields.
#[derive(Debug, Clone)]
pub struct Import {
    /// How messages name it.
    pub label: String,
    /// Its records. Each of its columns is a field here, those of IDs too.
    pub table: Table,
    /// The table `old_ids`, if one came with it.
    pub old_ids: Option<Vec<OldId>>,
    /// Whether the table wins where it contradicts the store. If not, that is an objection.
    pub overrules: bool,
    /// Whether it is the job's own last output, and later than the store. Its readers have then
    /// seen what it changes in the store, so the run does not list that.
    pub is_recovery: bool,
    /// The entities whose counter of IDs the store or the output folder vouches for.
    pub counted: BTreeSet<String>,
}

/// What came of laying a prior table over a state.
#[derive(Default)]
pub struct Adopted {
    /// Where the table contradicts the state.
    pub objections: Vec<String>,
    /// By entity, the stored IDs that the table replaced.
    overruled: BTreeMap<String, Overruled>,
    /// The IDs that attached rows apply to, according to the table.
    applied_ids: AppliedIds,
}

impl Adopted {
    /// Gives this run's record ids to the records whose IDs the table replaced.
    pub fn rename(&mut self, renames: &Renames) {
        for overruled in self.overruled.values_mut() {
            overruled.rename(renames);
        }
    }

    /// Makes the attached rows that no run has seen apply to the IDs that the table lists for them.
    pub fn apply_attached_ids(&self, attached: &mut Attached, run: u32) {
        extend_carried_ids(&mut attached.rows, &self.applied_ids, run);
    }

    /// Makes an entity's changes those since the store's last run, and not those since the table.
    pub fn list_changes(&self, table: &Table, state: &EntityState, changes: &mut Vec<Change>) {
        if let Some(overruled) = self.overruled.get(&state.name) {
            overruled.list_changes(table, state, changes);
        }
    }
}

/// An ID that is no longer in use, from the table `old_ids` beside a prior table.
#[derive(Debug, Clone)]
pub struct OldId {
    /// The name of its entity.
    pub entity: String,
    /// The ID itself.
    pub id: String,
    /// The ID that it forwards to. It is empty for a retired one.
    pub current: String,
}

impl Import {
    /// An import that neither overrules the store nor recovers it.
    pub fn new(label: String, table: Table, old_ids: Option<Vec<OldId>>) -> Self {
        Self {
            label,
            table,
            old_ids,
            overrules: false,
            is_recovery: false,
            counted: BTreeSet::new(),
        }
    }

    /// Lays the table over a history, so that its records hold its IDs.
    pub fn adopt_into(
        &self,
        history: &mut History,
        prior: &Preparer,
        rules: &Rules,
    ) -> Result<Adopted> {
        let reader = VersionReader::new(rules, prior, &history.state.metadata);
        self.check(rules)?;
        let import = self.without_forgotten(&history.state, reader);
        let (state, adopted) = import.lay_over(&history.state, rules);
        history.state = Cow::Owned(state);
        Ok(adopted)
    }

    /// A copy without the records that were forgotten, if it has any. A table from before an
    /// erasure must not bring the record back.
    fn without_forgotten(&self, stored: &State, reader: VersionReader) -> Cow<'_, Self> {
        let forgotten = covered_records(reader, &stored.erasures, &self.table, |_| false);
        if forgotten.is_empty() {
            return Cow::Borrowed(self);
        }
        Cow::Owned(Self {
            table: self.table.clone().without(&forgotten),
            ..self.clone()
        })
    }

    /// The state in which the table's records hold its IDs.
    fn lay_over(&self, stored: &State, rules: &Rules) -> (State, Adopted) {
        let table = merge::merged_table(&self.table, &stored.table, rules);
        let stored_places = places_in(&table, &stored.table);
        let imported_places = places_in(&table, &self.table);
        let mut entities: Vec<EntityState> = stored
            .entities
            .iter()
            .map(|entity| carried_over(entity, &stored_places))
            .collect();
        let mut metadata = stored.metadata.clone();
        let mut adopted = Adopted::default();
        adopted
            .objections
            .extend(self.replaces_upserted_values(stored, rules));

        for entity in &rules.entities {
            if self.column(&entity.name, "id").is_none() {
                continue;
            }
            let state = find_or_add(&mut entities, &entity.name, table.len());
            let before = state.clone();
            let objection = self.adopt_ids(state, &table, &imported_places);
            adopted.objections.extend(objection);
            let applied_ids = self.adopt_attached_ids(state);
            adopted.applied_ids.insert(entity.name.clone(), applied_ids);
            if !self.is_recovery {
                let overruled = Overruled::new(&table, before, state);
                adopted.overruled.insert(entity.name.clone(), overruled);
            }
            if let Some(number) = self.hidden_number(entity) {
                raise_floor(&mut metadata, entity, &new_id(&entity.id_prefix, number));
                metadata.carries_counter = true;
            }
        }
        metadata.renumbering.extend(self.renumbering_sources());
        adopted
            .objections
            .extend(self.lacks_upserted_rows(stored, rules));
        if self.overrules {
            adopted.objections.clear();
        }

        let state = State {
            table,
            entities,
            metadata,
            models: stored.models.clone(),
            attached: stored.attached.clone(),
            departed: stored.departed.clone(),
            erasures: stored.erasures.clone(),
            file_rows: stored.file_rows.clone(),
            filtered_rows: stored.filtered_rows.clone(),
            overrides: stored.overrides.clone(),
        };
        (state, adopted)
    }

    /// The sources that the table marks as reusing their ids.
    fn renumbering_sources(&self) -> Vec<String> {
        let Some(flag) = self.table.positions_of(&[String::from(RENUMBERS)])[0] else {
            return Vec::new();
        };
        let mut names = Vec::new();
        for source in self.table.sources() {
            if let Some(column) = &source.columns[flag]
                && !column.values.is_empty()
            {
                names.push(source.name.clone());
            }
        }
        names
    }

    /// The table's column `ENTITY_SUFFIX`, if it has one.
    fn column(&self, entity: &str, suffix: &str) -> Option<FieldIx> {
        self.table.positions_of(&[format!("{entity}_{suffix}")])[0]
    }
}

/// For each record of `table`, its place in `other`.
fn places_in(table: &Table, other: &Table) -> Vec<Option<RecordIx>> {
    table.outer_join(other).map(|(_, place)| place).collect()
}

/// The state of the entity with this name. A new one has so many records, all without IDs.
fn find_or_add<'e>(
    entities: &'e mut Vec<EntityState>,
    name: &str,
    records: usize,
) -> &'e mut EntityState {
    let known = entities.iter().position(|entity| entity.name == name);
    let position = known.unwrap_or(entities.len());
    if known.is_none() {
        let empty = EntityState {
            name: name.to_owned(),
            ..EntityState::default()
        };
        entities.push(carried_over(&empty, &vec![None; records]));
    }
    &mut entities[position]
}

/// Moves an entity's state to another table. `prior_places` has, for each record of that table, its
/// place in the table that the state is on now.
pub(crate) fn carried_over(entity: &EntityState, prior_places: &[Option<RecordIx>]) -> EntityState {
    EntityState {
        assigned_ids: prior_places
            .iter()
            .map(|place| entity.assigned_ids[(*place)?])
            .collect(),
        reasons: prior_places
            .iter()
            .map(|place| place.map_or(Reason::Alone, |place| entity.reasons[place]))
            .collect(),
        ..entity.clone()
    }
}
