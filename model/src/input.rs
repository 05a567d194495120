//! The records that a model is trained on or applied to.

use std::sync::{Arc, Mutex, MutexGuard};

use idemlink_fields::FieldType;
use idemlink_records::{Cells, Clusters, Column, RecordIx, Registers, Table};
use idemlink_rules::{Field, FieldRole, ModelSettings};
use xxhash_rust::xxh3::xxh3_64;

use crate::comparators::{ColumnStatistics, Comparators};

/// For fewer records, copying a model's column statistics into the cache takes longer than making
/// its comparators again.
const FEWEST_RECORDS_CACHED: usize = 5_000;

/// The records that a model is trained on or applied to, with their values of the model's fields.
pub struct ModelInput<'a> {
    pub(crate) settings: &'a ModelSettings,
    pub(crate) table: &'a Table,
    /// The name and type of each of the model's fields.
    pub(crate) fields: Vec<(&'a str, FieldType)>,
    /// The [digest](words_digest) of each one's `drop_words` and `synonyms`.
    pub(crate) words: Vec<Option<String>>,
    /// The matchable values of each of the model's fields.
    pub(crate) columns: Vec<Arc<Column>>,
    /// The records that the model reads, in order. Each has a value in some field, and a parent
    /// cluster if the entity is `within` another.
    pub(crate) records: Vec<RecordIx>,
    /// Each record's parent cluster, if the entity is `within` another.
    pub(crate) parents: Option<Cells>,
    /// The rows whose own pairs are neither trained on nor scored.
    pub(crate) registers: Registers,
    /// The most candidate pairs that blocking may give.
    pub(crate) max_pairs: u64,
    /// A model is applied straight after its training, and can then reuse the comparators.
    cache: Mutex<Option<CachedComparators>>,
}

/// The comparators that were made last, and the statistics that they were made from.
struct CachedComparators {
    statistics: Vec<ColumnStatistics>,
    comparators: Arc<Comparators>,
}

/// The name and type of each field that the model reads, in the model's order.
pub(crate) fn named_fields<'a>(
    settings: &ModelSettings,
    all_fields: &'a [Field],
) -> Vec<(&'a str, FieldType)> {
    settings
        .fields
        .iter()
        .map(|&field| {
            (
                all_fields[field].name.as_str(),
                all_fields[field].field_type(),
            )
        })
        .collect()
}

/// A digest of a field's `drop_words` and `synonyms`, if it has any.
pub(crate) fn words_digest(field: &Field) -> Option<String> {
    let edits = field.cleaning.words.standard_form();
    if edits.is_empty() {
        return None;
    }
    let digest = xxh3_64(serde_json::json!(edits).to_string().as_bytes());
    Some(format!("{digest:016x}"))
}

impl<'a> ModelInput<'a> {
    /// Gathers the records of `table` that have a value in any of the model's fields.
    ///
    /// `matchable` holds the cleaned values of each of `fields`, without those that are missing for
    /// matching. With `parents`, only records of one parent cluster are compared. Blocking fails
    /// if it would give more than `max_pairs` candidate pairs.
    pub fn new(
        settings: &'a ModelSettings,
        fields: &'a [Field],
        table: &'a Table,
        matchable: &[Arc<Column>],
        parents: Option<&Clusters>,
        max_pairs: u64,
    ) -> Self {
        let columns: Vec<_> = settings
            .fields
            .iter()
            .map(|&field| Arc::clone(&matchable[field]))
            .collect();
        let records = RecordIx::all(table.len())
            .filter(|&record| has_any_value(&columns, record))
            .filter(|&record| parents.is_none_or(|parents| parents.of(record).is_some()))
            .collect();
        let parents = parents.map(|parents| {
            RecordIx::all(table.len())
                .map(|record| parents.of(record).map(|parent| parent.0))
                .collect()
        });
        Self {
            settings,
            table,
            fields: named_fields(settings, fields),
            words: settings
                .fields
                .iter()
                .map(|&field| words_digest(&fields[field]))
                .collect(),
            columns,
            records,
            parents,
            registers: Registers::new(table, &settings.registers),
            max_pairs,
            cache: Mutex::default(),
        }
    }

    /// Keeps only the records that are `eligible`, which has a flag for each record of the table.
    /// `None` keeps them all.
    pub fn restricted_to(mut self, eligible: Option<&[bool]>) -> Self {
        if let Some(eligible) = eligible {
            self.records.retain(|&record| eligible[record]);
        }
        self
    }

    /// Replaces the limit on the candidate pairs that blocking may give.
    pub fn within_budget(self, max_pairs: u64) -> Self {
        Self { max_pairs, ..self }
    }

    /// Replaces the rows whose own pairs are left out.
    pub fn with_registers(self, registers: &Registers) -> Self {
        let registers = registers.clone();
        Self { registers, ..self }
    }

    /// The same records with other values.
    pub(crate) fn with_columns(&self, columns: Vec<Arc<Column>>) -> Self {
        Self {
            columns,
            fields: self.fields.clone(),
            words: self.words.clone(),
            records: self.records.clone(),
            parents: self.parents.clone(),
            registers: self.registers.clone(),
            cache: Mutex::default(),
            ..*self
        }
    }

    /// The positions of the fields that have one of these types.
    pub(crate) fn fields_of_type(&self, types: &[FieldType]) -> Vec<usize> {
        (0..self.fields.len())
            .filter(|&field| types.contains(&self.fields[field].1))
            .collect()
    }

    /// How many records the model can say something about.
    pub fn record_count(&self) -> usize {
        self.records.len()
    }

    /// How many of those are not rows of the largest register. Every pair has one of them.
    pub(crate) fn listed_count(&self) -> usize {
        self.records.len() - self.registers.largest(&self.records).len()
    }

    /// Whether the rule file makes each source a register.
    pub(crate) fn register_flags(&self) -> Vec<bool> {
        let sources = self.table.sources().iter();
        sources
            .map(|source| self.settings.registers.contains(&source.name))
            .collect()
    }

    /// The role that the rule file states for the field at this position, if it states one.
    pub(crate) fn stated_role(&self, field: usize) -> Option<FieldRole> {
        self.settings.role_of(self.settings.fields[field])
    }

    pub(crate) fn source_of(&self, record: RecordIx) -> u32 {
        self.table.source_of(record) as u32
    }

    /// The position of each record's source.
    pub(crate) fn sources(&self) -> Cells {
        RecordIx::all(self.table.len())
            .map(|record| Some(self.source_of(record)))
            .collect()
    }

    pub(crate) fn source_names(&self) -> Vec<&str> {
        self.table
            .sources()
            .iter()
            .map(|source| source.name.as_str())
            .collect()
    }

    /// A comparator for each field, given the statistics of each field's column.
    pub(crate) fn comparators<'s>(
        &self,
        statistics: impl Iterator<Item = &'s ColumnStatistics>,
    ) -> Arc<Comparators> {
        let statistics = Vec::from_iter(statistics);
        if self.table.len() < FEWEST_RECORDS_CACHED {
            return self.make_comparators(&statistics);
        }
        let cached = self.lock_cache().take();
        let reusable =
            cached.filter(|cached| cached.statistics.iter().eq(statistics.iter().copied()));
        let comparators = match reusable {
            Some(cached) => cached.comparators,
            None => self.make_comparators(&statistics),
        };
        *self.lock_cache() = Some(CachedComparators {
            statistics: statistics.into_iter().cloned().collect(),
            comparators: Arc::clone(&comparators),
        });
        comparators
    }

    fn make_comparators(&self, statistics: &[&ColumnStatistics]) -> Arc<Comparators> {
        let mut fields = Vec::new();
        for ((&(_, field_type), column), &statistics) in
            self.fields.iter().zip(&self.columns).zip(statistics)
        {
            fields.push((field_type, Arc::clone(column), statistics));
        }
        Arc::new(Comparators::new(fields).with_suffixes(self.settings.relatives_together))
    }

    fn lock_cache(&self) -> MutexGuard<'_, Option<CachedComparators>> {
        self.cache.lock().expect("no holder of the lock panics")
    }
}

fn has_any_value(columns: &[Arc<Column>], record: RecordIx) -> bool {
    columns
        .iter()
        .any(|column| !column.cells.of(record).is_empty())
}
