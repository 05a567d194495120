//! Notices when a saved model no longer describes the table.
//!
//! A model is kept from run to run so that IDs stay put, but its prior, its blocking and its counts
//! are those of the table that it was trained on. The check takes a few passes over the columns.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use idemlink_fields::FieldType;
use idemlink_records::{Cells, Column, RecordIx, Renames, ValueIx};
use idemlink_rules::Kind;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::comparators::{ColumnStatistics, Comparators};
use crate::defaults::{self, Identity};
use crate::kind::kind_of;
use crate::saved::{LEAST_COMMON, SavedField, rename_keys};
use crate::tallies::variety;
use crate::{Model, ModelInput};

/// A table has outgrown a model once it has more than this many times its records.
const MOST_GROWTH: usize = 2;
/// A value or a word that is seen less often than this has not become common.
const FEWEST_SIGHTINGS: u32 = 20;
/// A count is stale if the value is now this many times as frequent as it says.
const STALE: f64 = 4.0;
/// Words are counted in a sample of at most this many values.
const VALUES_SAMPLED: usize = 20_000;

/// What the table was like in training, beyond what scoring needs to know.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Baseline {
    /// The sources that had records.
    sources: BTreeSet<String>,
    /// By field, the most records that any value had for each thing that it is counted in. So a
    /// donor who already had hundreds of gifts is not taken for a change.
    records_per_thing: BTreeMap<String, u32>,
    /// Where there was a register, how many records were outside the largest one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    listed: Option<usize>,
    /// The default identities, which count as missing.
    defaults: Vec<Identity>,
}

/// A way in which a table differs from the one that a model was trained on.
#[derive(Debug, Clone, PartialEq)]
pub enum Drift {
    /// The table has far more records than the model was trained on.
    Outgrown {
        /// How many records the model was trained on.
        trained_on: usize,
    },
    /// Far more records are matched to a register than the model was trained on.
    ListOutgrown {
        /// How many records outside the register the model was trained on.
        trained_on: usize,
    },
    /// The source of this name had no records in training.
    NewSource(String),
    /// Many records have one name and date, and are not one person.
    NewDefault {
        /// How many records have them.
        records: usize,
    },
    /// Values or words have become far more common than the model counts them.
    StaleCounts(Vec<FreshCounts>),
}

/// The counts of one field that have gone stale, as they are now.
#[derive(Debug, Clone, PartialEq)]
pub struct FreshCounts {
    field: String,
    values: BTreeMap<String, u32>,
    words: BTreeMap<String, u32>,
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Outgrown { trained_on } => write!(
                f,
                "the table has more than doubled since the model was trained on {trained_on} records"
            ),
            Self::ListOutgrown { trained_on } => write!(
                f,
                "the records outside the register have more than doubled since the model was \
                 trained on {trained_on} of them"
            ),
            Self::NewSource(name) => write!(f, "the source `{name}` is new to the model"),
            Self::NewDefault { records } => write!(
                f,
                "{records} records have one name and date, which look like a default"
            ),
            Self::StaleCounts(counts) => {
                let fields: Vec<&str> = counts.iter().map(|each| each.field.as_str()).collect();
                let fields = fields.join("`, `");
                write!(f, "values or words of `{fields}` have become common")
            }
        }
    }
}

impl Baseline {
    /// Describes the records that these fields were measured on, which lack the `defaults`.
    pub fn measure(input: &ModelInput, fields: &[SavedField], defaults: Vec<Identity>) -> Self {
        let fields = fields.par_iter().zip(&input.columns);
        let records_per_thing = fields.map(|(field, column)| {
            let frequent = frequent_values(field, column, &input.records);
            let ratios = frequent
                .iter()
                .map(|value| value.records.div_ceil(value.things));
            (field.name.clone(), ratios.max().unwrap_or(1))
        });
        Self {
            sources: sources_with_records(input).map(str::to_owned).collect(),
            records_per_thing: records_per_thing.collect(),
            listed: (!input.registers.is_empty()).then(|| input.listed_count()),
            defaults,
        }
    }

    pub fn rename(&mut self, renames: &Renames) {
        self.sources = self
            .sources
            .iter()
            .map(|name| renames.source(name))
            .collect();
        rename_keys(&mut self.records_per_thing, |name| renames.field(name));
        for identity in &mut self.defaults {
            rename_keys(identity, |name| renames.field(name));
        }
    }

    /// Drops the default identities that no record has.
    pub fn forget_absent(&mut self, input: &ModelInput) {
        self.defaults
            .retain(|identity| !defaults::holders(input, identity).is_empty());
    }
}

impl Model {
    /// A comparator for each field. To them, the default identities are missing.
    pub(crate) fn comparators(&self, input: &ModelInput) -> Arc<Comparators> {
        let masked = defaults::without(input, &self.baseline.defaults);
        let statistics = self.fields.iter().map(|field| &field.statistics);
        masked.as_ref().unwrap_or(input).comparators(statistics)
    }

    /// The values of each default identity: a name and a date that count as missing together.
    pub fn default_identities(&self) -> impl Iterator<Item = Vec<&str>> {
        let identities = self.baseline.defaults.iter();
        identities.map(|identity| identity.values().map(String::as_str).collect())
    }

    /// How many records the model was trained on.
    pub fn trained_on(&self) -> usize {
        self.records
    }

    /// Finds whether a table of this many records is too large for the model's prior and blocking.
    pub fn outgrown_by(&self, records: usize) -> Option<Drift> {
        (records > MOST_GROWTH * self.records).then_some(Drift::Outgrown {
            trained_on: self.records,
        })
    }

    /// Finds whether a register's list has grown so much that it has far more to teach. Beside a
    /// large register, it can do that while the table hardly grows.
    pub fn outgrown_by_list(&self, input: &ModelInput) -> Option<Drift> {
        let trained_on = self.baseline.listed?;
        (input.listed_count() > MOST_GROWTH * trained_on)
            .then_some(Drift::ListOutgrown { trained_on })
    }

    /// Finds what the model does not know of these records. They may be a part of a table that has
    /// `records` in all.
    pub fn drift(&self, input: &ModelInput, records: usize) -> Option<Drift> {
        let baseline = &self.baseline;
        let mut sources = sources_with_records(input);
        if let Some(name) = sources.find(|&name| !baseline.sources.contains(name)) {
            return Some(Drift::NewSource(name.to_owned()));
        }
        let mut identities = defaults::find(input).into_iter();
        if let Some(new) = identities.find(|identity| !baseline.defaults.contains(identity)) {
            let records = defaults::holders(input, &new).len();
            return Some(Drift::NewDefault { records });
        }

        let masked = defaults::without(input, &baseline.defaults);
        let input = masked.as_ref().unwrap_or(input);
        let growth = (records as f64 / self.records.max(1) as f64).max(1.0);
        let stale: Vec<FreshCounts> = (0..self.fields.len())
            .into_par_iter()
            .filter_map(|field| self.fresh_counts(input, field, growth))
            .collect();
        (!stale.is_empty()).then_some(Drift::StaleCounts(stale))
    }

    /// Mends stale counts, which changes only the odds of the pairs that have those values or words.
    /// It is false if the drift takes a new training.
    pub fn refresh(&mut self, input: &ModelInput, drift: &Drift) -> bool {
        match drift {
            Drift::StaleCounts(stale) if !is_known_by_text(input) => {
                for fresh in stale {
                    let position = self.field_position(&fresh.field);
                    let field = &mut self.fields[position.expect("the drift is this model's")];
                    field.u.common.extend(fresh.values.clone());
                    field.statistics.words.extend(fresh.words.clone());
                }
                true
            }
            _ => false,
        }
    }

    /// Counts anew the values and words of one field that have become common, if any have.
    fn fresh_counts(&self, input: &ModelInput, field: usize, growth: f64) -> Option<FreshCounts> {
        let saved = &self.fields[field];
        let (_, field_type) = input.fields[field];
        // A model of things weighs only text by its frequency.
        let is_text = matches!(field_type, FieldType::Text | FieldType::Organization);
        if is_known_by_text(input) && !is_text {
            return None;
        }
        let records_per_thing = self.baseline.records_per_thing.get(&saved.name)?;
        let usual = f64::from(*records_per_thing) * growth;
        let fresh = FreshCounts {
            field: saved.name.clone(),
            values: fresh_values(saved, input, field, usual),
            words: fresh_words(&saved.statistics, field_type, &input.columns[field]),
        };
        (!fresh.values.is_empty() || !fresh.words.is_empty()).then_some(fresh)
    }
}

/// Whether the model's weights rest on counts of n-grams, which only training can change.
fn is_known_by_text(input: &ModelInput) -> bool {
    kind_of(input.settings, &input.fields) == Kind::Thing
}

fn sources_with_records<'a>(input: &'a ModelInput) -> impl Iterator<Item = &'a str> {
    // The records are in order of source, so a binary search finds each source's first.
    let has_records = move |source: u32| {
        let earlier = input
            .records
            .partition_point(|&record| input.source_of(record) < source);
        let first = input.records.get(earlier);
        first.is_some_and(|&record| input.source_of(record) == source)
    };
    let sources = input.source_names().into_iter().zip(0..);
    sources.filter_map(move |(name, source)| has_records(source).then_some(name))
}

/// A value that many records have.
struct FrequentValue {
    value: ValueIx,
    records: u32,
    /// The most things that may have had it in training.
    things: u32,
}

fn frequent_values(
    field: &SavedField,
    column: &Column,
    records: &[RecordIx],
) -> Vec<FrequentValue> {
    let mut counts = vec![0_u32; column.values.len()];
    for &value in records.iter().flat_map(|&record| column.cells.of(record)) {
        counts[value] += 1;
    }
    ValueIx::all(counts.len())
        .zip(counts)
        .filter(|&(_, records)| records >= FEWEST_SIGHTINGS)
        .map(|(value, records)| FrequentValue {
            value,
            records,
            things: saved_count(&field.u.common, column.text(value)),
        })
        .collect()
}

/// A saved count, or else the most that a value or word can have had without being saved.
fn saved_count(counts: &BTreeMap<String, u32>, text: &str) -> u32 {
    counts.get(text).copied().unwrap_or(0).max(LEAST_COMMON - 1)
}

/// Finds the values that far more things have than the model counts. `usual` is the most records
/// that a value would have for each counted thing, had the table only grown.
fn fresh_values(
    saved: &SavedField,
    input: &ModelInput,
    field: usize,
    usual: f64,
) -> BTreeMap<String, u32> {
    let column = &input.columns[field];
    let mut suspects = frequent_values(saved, column, &input.records);
    suspects.retain(|each| f64::from(each.records) > STALE * usual * f64::from(each.things));
    if suspects.is_empty() {
        return BTreeMap::new();
    }
    let holders = column.cells.holders(&input.records);
    let mut fresh = BTreeMap::new();
    for suspect in suspects {
        // Many records may be one thing's, unless they differ in something else.
        let others = input.columns.iter().enumerate();
        let is_of_many_things = others
            .filter(|&(other, _)| other != field)
            .any(|(_, other)| {
                variety(other, holders.get(suspect.value.index())) > STALE * f64::from(LEAST_COMMON)
            });
        // A count is out of the things of training, so that no u exceeds 1.
        let count = suspect.records.min(saved.u.things as u32);
        if is_of_many_things && count > suspect.things {
            fresh.insert(column.text(suspect.value).to_owned(), count);
        }
    }
    fresh
}

/// Finds the words that are in a far larger share of the values than they were.
fn fresh_words(
    saved: &ColumnStatistics,
    field_type: FieldType,
    column: &Column,
) -> BTreeMap<String, u32> {
    let step = column.values.len().div_ceil(VALUES_SAMPLED).max(1);
    let sample = Column::new(
        column.values.iter().step_by(step).collect(),
        Cells::default(),
    );
    let now = ColumnStatistics::measure(field_type, &sample);
    let mut fresh = BTreeMap::new();
    for (word, sightings) in now.words {
        let count = f64::from(sightings) * saved.values as f64 / now.values as f64;
        let is_stale = count > STALE * f64::from(saved_count(&saved.words, &word));
        if sightings >= FEWEST_SIGHTINGS && is_stale {
            fresh.insert(word, count as u32);
        }
    }
    fresh
}
