//! The columns that the contributing table has after its fields, once it has been fed back alone as
//! a prior table. They [carry](idemlink_pipeline::intake::feedback_columns) what a store would remember.

use foldhash::HashMap;
use idemlink_pipeline::intake::feedback_columns::{ATTACHED_IDS, LAST_ID, RENUMBERS, attached_ids};
use idemlink_records::{EntityState, RecordIx, State};

use super::Outcome;

/// Where the cells of a carried column come from.
pub(super) enum CarriedColumn<'a> {
    /// The highest ID that an entity may have given out. It is the same in every row.
    LastId(&'a str),
    /// Whether the record's source renumbers its records.
    Renumbers(&'a State),
    /// The other IDs whose attached rows apply, by the record's ID for this entity.
    AttachedIds(&'a EntityState, HashMap<String, String>),
}

impl CarriedColumn<'_> {
    pub fn cell(&self, record: usize) -> &str {
        match self {
            Self::LastId(id) => id,
            Self::Renumbers(state) => {
                let (source, _) = state.table.key(RecordIx::new(record));
                if state.metadata.renumbering.contains(source) {
                    "yes"
                } else {
                    ""
                }
            }
            Self::AttachedIds(entity, cells) => entity
                .id_of(record)
                .and_then(|id| cells.get(id))
                .map_or("", String::as_str),
        }
    }
}

impl Outcome {
    /// Returns the carried columns with their headings, except any that a field has the name of.
    pub(super) fn carried_columns(&self) -> Vec<(String, CarriedColumn<'_>)> {
        let state = &self.resolution.state;
        let mut columns = Vec::new();
        if !state.metadata.carries_counter {
            return columns;
        }
        for (entity, _) in self.entities() {
            let name = &entity.name;
            let column = CarriedColumn::LastId(&self.summary().last_ids[name]);
            columns.push((format!("{name}_{LAST_ID}"), column));
            if self.attached_entities.contains(name) {
                let column = CarriedColumn::AttachedIds(entity, attached_ids(state, entity));
                columns.push((format!("{name}_{ATTACHED_IDS}"), column));
            }
        }
        columns.push((String::from(RENUMBERS), CarriedColumn::Renumbers(state)));
        columns.retain(|(name, _)| !state.table.fields().contains(name));
        columns
    }
}
