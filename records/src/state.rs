//! What one run leaves for the next. It is plain data: a store saves it, and a library user may
//! just keep it.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use idemlink_fields::Notation;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    AttachedRows, DepartedRecords, Erasure, FieldIx, FileRows, FilteredRows, IdIx, Override,
    Reason, RecordIx, RecordName, SourceTable, Table, Texts,
};

/// The records, IDs and histories as a run left them. The default is the state before the first
/// run.
#[derive(Debug, Clone, Default)]
pub struct State {
    /// The records of all sources.
    pub table: Table,
    /// The entities of the rule file in its order, then any that it no longer has.
    pub entities: Vec<EntityState>,
    /// The run's number, and what it learnt about the table as a whole.
    pub metadata: RunMetadata,
    /// Each trained model as JSON, by entity name.
    pub models: BTreeMap<String, String>,
    /// The rows of the attached sources.
    pub attached: AttachedRows,
    /// The records that have left. Only a job with an attached source keeps any.
    pub departed: DepartedRecords,
    /// One erasure for each record that was forgotten, oldest first. Runs skip these records.
    pub erasures: Vec<Erasure>,
    /// For each record that was updated or deleted between runs, what its file gave before that.
    pub file_rows: FileRows,
    /// The rows that the files of upsert sources last gave in vain.
    pub filtered_rows: FilteredRows,
    /// The log of golden values that analysts set, oldest first. It may go on past those that the run
    /// applied.
    pub overrides: Vec<Override>,
}

impl State {
    /// Returns the state of the entity with this name.
    pub fn entity(&self, name: &str) -> Option<&EntityState> {
        self.entities.iter().find(|entity| entity.name == name)
    }
}

/// The records of a state that have left or changed since, with their values then.
#[derive(Debug, Clone, Default)]
pub struct PreviousVersions {
    /// Their positions in the state's table, in ascending order.
    pub records: Vec<RecordIx>,
    /// A table of just these records, in the same order.
    pub table: Table,
}

impl PreviousVersions {
    /// Finds the records of `old` that `new` lacks or has with other values.
    ///
    /// `old` must have all its values loaded. `prior_records` gives the position in `old` of each
    /// record of `new`.
    pub fn between(old: &Table, new: &Table, prior_records: &[Option<RecordIx>]) -> Self {
        let new_fields = new.positions_of(old.fields());
        let unchanged: Vec<RecordIx> = prior_records
            .par_iter()
            .enumerate()
            .filter_map(|(record, &prior_record)| {
                let prior_record = prior_record?;
                let old_row = old.locate(prior_record);
                let new_row = new.locate(RecordIx::new(record));
                has_same_values(old_row, new_row, &new_fields).then_some(prior_record)
            })
            .collect();
        let mut is_unchanged = vec![false; old.len()];
        for prior_record in unchanged {
            is_unchanged[prior_record] = true;
        }
        let sources = old.sources().iter().enumerate().map(|(position, source)| {
            let start = old.span(position).start;
            source.select(|row| !is_unchanged[start + row])
        });
        let table = Table::new(old.fields().to_vec(), sources.collect());
        Self {
            records: RecordIx::all(old.len())
                .filter(|&record| !is_unchanged[record])
                .collect(),
            table,
        }
    }
}

/// Returns whether a row still has the values that it had, in each field of the old table.
/// `new_fields` gives the position of each of those fields in the new table.
#[inline]
fn has_same_values(
    (old_source, old_row): (&SourceTable, usize),
    (new_source, new_row): (&SourceTable, usize),
    new_fields: &[Option<FieldIx>],
) -> bool {
    FieldIx::all(new_fields.len())
        .zip(new_fields)
        .all(|(old_field, new_field)| {
            let new_texts = new_field
                .iter()
                .flat_map(|&field| new_source.texts(new_row, field));
            old_source.texts(old_row, old_field).eq(new_texts)
        })
}

/// What a run learnt about the table as a whole.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RunMetadata {
    /// The number of the run, counted from 1.
    pub run: u32,
    /// How many of the runs read no source, as a `forget` does.
    #[serde(default)]
    pub partial_runs: u32,
    /// The year of the run. Two-digit years fall in the hundred years up to it.
    #[serde(alias = "first_year")]
    pub year: Option<i16>,
    /// How many entries the log of decisions had.
    pub decisions_seen: usize,
    /// How many entries the log of overrides had.
    #[serde(default)]
    pub overrides_seen: usize,
    /// The statistics of each source, by name.
    pub sources: BTreeMap<String, SourceStatistics>,
    /// The crowded values, by field name. Each comes with a postcode within which it is crowded, or
    /// with `None` if it is crowded among the records that have no postcode.
    pub crowded: BTreeMap<String, BTreeSet<(String, Option<String>)>>,
    /// The mixed clusters that a forced run accepted, by entity name. Each cluster's ID maps to its
    /// size at that time.
    #[serde(default)]
    pub accepted_mixed: BTreeMap<String, BTreeMap<String, usize>>,
    /// The names of the upsert sources. The state may hold the only copy of their earlier rows.
    #[serde(default)]
    pub upserts: BTreeSet<String>,
    /// The sources that were seen to give one record's id to another, as a row counter does.
    #[serde(default)]
    pub renumbering: BTreeSet<String>,
    /// An ID that every new one must be above, by entity name. It is set where the ledger may lack
    /// some IDs that were given out.
    #[serde(default)]
    pub id_floors: BTreeMap<String, String>,
    /// Set once the job has adopted IDs from a contributing table alone. From then on, that table
    /// carries the counter of IDs.
    #[serde(default)]
    pub carries_counter: bool,
    /// The original name of each renamed field, by its current name. The digests of a [`Departure`]
    /// are made with the original name.
    #[serde(default)]
    pub first_names: BTreeMap<String, String>,
    /// By source, the fields that only updates have given it values for. Its file may lack those.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub updated_columns: BTreeMap<String, BTreeSet<String>>,
}

impl RunMetadata {
    /// Returns whether a source had a column for a field.
    pub fn had_column(&self, source: &str, field: &str) -> bool {
        let source = self.sources.get(source);
        source.is_some_and(|source| source.filled.contains_key(field))
    }

    /// Returns how many runs have read the sources.
    pub fn whole_runs(&self) -> u32 {
        self.run.saturating_sub(self.partial_runs)
    }
}

/// What a run learnt about the columns of one source.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceStatistics {
    /// How each column writes dates or numbers, by field name.
    pub notations: BTreeMap<String, Notation>,
    /// How many records had a value, by field name.
    pub filled: BTreeMap<String, usize>,
}

/// The IDs of one entity, as a run left them.
#[derive(Debug, Clone, Default)]
pub struct EntityState {
    /// The entity's name in the rule file.
    pub name: String,
    /// Every ID that the entity ever had.
    pub ledger: Ledger,
    /// The ID that each record holds. A record that is in no cluster has none.
    pub assigned_ids: Vec<Option<IdIx>>,
    /// Why each record is in its cluster.
    pub reasons: Vec<Reason>,
    /// The names of the match rules, which [`Reason::Rule`] refers to by position.
    pub rule_names: Vec<String>,
    /// A hash that changes when the entity's rules do. IDs that were imported have none.
    pub fingerprint: Option<u64>,
    /// Set when the rule file no longer has this entity. Its IDs are kept in case it comes back.
    pub dormant: bool,
    /// The ID history of each record that took part in a merge, or that left. Others have none.
    pub histories: BTreeMap<RecordName, IdHistory>,
}

impl EntityState {
    /// Returns the text of the ID that a record holds.
    #[inline]
    pub fn id_of(&self, record: usize) -> Option<&str> {
        self.assigned_ids[record].map(|id| self.ledger.text(id))
    }

    /// Brings the next records' IDs into the cache. Call it for each record in turn: it does its
    /// work only once in a stride.
    #[inline]
    pub fn warm_ids(&self, record: usize) {
        const STRIDE: usize = 256;
        if record.is_multiple_of(STRIDE) {
            self.ledger.ids.warm(
                self.assigned_ids[record..]
                    .iter()
                    .take(STRIDE)
                    .map(|id| id.map_or(0, IdIx::index)),
            );
        }
    }

    /// Returns the name of the reason why a record is in its cluster.
    #[inline]
    pub fn reason_of(&self, record: usize) -> &str {
        self.reasons[record].name(&self.rule_names)
    }
}

/// Every ID that an entity ever had, oldest first. IDs are only ever added.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Ledger {
    /// The text of each ID, by [`IdIx`].
    pub ids: Texts,
    /// The status of each ID, by [`IdIx`].
    pub statuses: Vec<Status>,
}

/// What has become of an ID.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    /// A cluster has the ID.
    Live,
    /// Forwards to another ID, which may forward in its turn. Forwards never form a cycle.
    Merged {
        /// The ID that it forwards to.
        into: IdIx,
        /// The run that made the merge.
        run: u32,
    },
    /// All its records have left, and it forwards to no other ID.
    Retired,
}

impl Ledger {
    /// Returns the number of IDs, whatever their status.
    pub fn len(&self) -> usize {
        self.statuses.len()
    }

    /// Returns whether no ID was ever given out.
    pub fn is_empty(&self) -> bool {
        self.statuses.is_empty()
    }

    /// Adds an ID as the newest, and returns its position.
    pub fn push(&mut self, id: &str, status: Status) -> IdIx {
        self.ids.push(id);
        self.statuses.push(status);
        IdIx::new(self.len() - 1)
    }

    /// Returns an ID as users see it.
    #[inline]
    pub fn text(&self, id: IdIx) -> &str {
        self.ids.get(id.index())
    }

    /// Looks up the positions of the `wanted` IDs in one pass. Unknown IDs are left out.
    pub fn places(&self, wanted: &HashSet<&str>) -> HashMap<&str, IdIx> {
        if wanted.is_empty() {
            return HashMap::default();
        }
        self.ids
            .iter()
            .zip(IdIx::all(self.len()))
            .filter(|(id, _)| wanted.contains(id))
            .collect()
    }

    /// Iterates over this ID, and each that it forwards to in turn.
    pub fn forwards(&self, id: IdIx) -> impl Iterator<Item = IdIx> {
        std::iter::successors(Some(id), |&id| match self.statuses[id] {
            Status::Merged { into, .. } => Some(into),
            Status::Live | Status::Retired => None,
        })
    }

    /// Returns the ID at which this one's forwards end. That ID is live or retired.
    pub fn last_forward(&self, id: IdIx) -> IdIx {
        self.forwards(id).last().unwrap_or(id)
    }

    /// Returns the live ID that this one is or forwards to, or `None` if it ends in a retired ID.
    pub fn current(&self, id: IdIx) -> Option<IdIx> {
        Some(self.last_forward(id)).filter(|&last| self.statuses[last] == Status::Live)
    }
}

/// What is remembered of one record's IDs, to undo a merge or to recognise it when it returns.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdHistory {
    /// The ID that the record brought to each merge that still stands.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<MergeMark>,
    /// Set while the record is absent, or has no ID.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub departure: Option<Departure>,
}

impl IdHistory {
    /// Iterates over every ID that the history mentions.
    pub fn ids(&self) -> impl Iterator<Item = IdIx> {
        self.marks
            .iter()
            .map(|mark| mark.id)
            .chain(self.departure.iter().map(|departure| departure.id))
    }

    /// Returns this history for another ledger, in which `renumber` gives each ID's position.
    pub fn renumbered(&self, renumber: impl Fn(IdIx) -> IdIx) -> Self {
        Self {
            marks: self
                .marks
                .iter()
                .map(|mark| MergeMark {
                    id: renumber(mark.id),
                    ..*mark
                })
                .collect(),
            departure: self.departure.clone().map(|departure| Departure {
                id: renumber(departure.id),
                ..departure
            }),
        }
    }
}

/// One side of a merge: an ID, and the run in which it won or lost the merge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MergeMark {
    /// The run that made the merge.
    pub run: u32,
    /// The ID that the records of this side held before it.
    pub id: IdIx,
}

/// The last that was known of a record before it left, or lost its ID.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Departure {
    /// The ID that it last held.
    pub id: IdIx,
    /// Digests of the cleaned values that the rules read, to tell a return from a reused record id.
    /// It is `None` for a record of a prior table that had no field columns.
    pub values: Option<Vec<u64>>,
}
