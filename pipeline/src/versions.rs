//! Compares versions of records from different runs.
//!
//! A *version* is the values that a record had in one run. A [`VersionsBuilder`] gathers some into
//! a small table, and prepares it as the records of a run are prepared. Match rules and constraints
//! can then compare a record with its earlier self, or with one that has left.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use idemlink_blocking::{Link, PairModel, Plan, ScoredPair, Search, Values};
use idemlink_model::Model;
use idemlink_records::{
    Cells, ColumnBuilder, Departed, FieldIx, RecordIx, Registers, RunMetadata, SourceTable, Table,
};
use idemlink_rules::{Entity, Guards, Rules};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::budgets;
use crate::error::Result;
use crate::models::least_probability;
use crate::prepare::{Prepared, Preparer};

/// What is needed to clean a version and to make its digests.
#[derive(Clone, Copy)]
pub struct VersionReader<'a> {
    /// The rules whose fields the versions have.
    pub rules: &'a Rules,
    /// Cleans by a whole table's statistics, as a few versions are too few to show them.
    pub preparer: &'a Preparer,
    /// The prior run's metadata, which has the names under which digests are made.
    pub metadata: &'a RunMetadata,
}

impl<'a> VersionReader<'a> {
    /// Reads versions by the statistics of `preparer`.
    pub fn new(rules: &'a Rules, preparer: &'a Preparer, metadata: &'a RunMetadata) -> Self {
        Self {
            rules,
            preparer,
            metadata,
        }
    }
}

/// Gathers versions into a table. They must be added in order of their sources' names.
pub struct VersionsBuilder<'a> {
    reader: VersionReader<'a>,
    sources: Vec<SourceBuilder>,
    /// How many versions have been added, over all sources.
    count: usize,
}

/// The versions of one source so far.
struct SourceBuilder {
    name: String,
    rows: usize,
    columns: Vec<ColumnBuilder>,
}

impl SourceBuilder {
    fn new(name: &str, fields: usize) -> Self {
        Self {
            name: name.to_owned(),
            rows: 0,
            columns: (0..fields).map(|_| ColumnBuilder::default()).collect(),
        }
    }

    fn finish(self) -> SourceTable {
        let columns = self.columns.into_iter();
        SourceTable {
            name: self.name,
            ids: std::iter::repeat_n("", self.rows).collect(),
            columns: columns.map(|column| Some(column.finish())).collect(),
        }
    }
}

/// The versions, prepared, in the order in which they were added. They have no ids.
pub type Versions<'a> = Prepared<'a>;

impl<'a> VersionsBuilder<'a> {
    /// Starts with no versions.
    pub fn new(reader: VersionReader<'a>) -> Self {
        Self {
            reader,
            sources: Vec::new(),
            count: 0,
        }
    }

    /// Adds a version with these values as typed, and returns its place.
    fn add<'t, I: Iterator<Item = &'t str>>(
        &mut self,
        source: &str,
        values: impl Fn(FieldIx) -> I,
    ) -> RecordIx {
        if self.sources.last().is_none_or(|last| last.name != source) {
            let fields = self.reader.rules.fields.len();
            self.sources.push(SourceBuilder::new(source, fields));
        }
        let builder = self.sources.last_mut().expect("it was just added");
        for (field, column) in builder.columns.iter_mut().enumerate() {
            column.push_row(values(FieldIx::new(field)));
        }
        builder.rows += 1;
        self.count += 1;
        RecordIx::new(self.count - 1)
    }

    /// Adds a record of a table. `positions` has the place there of each field of the rules.
    pub fn add_record(
        &mut self,
        table: &Table,
        record: RecordIx,
        positions: &[Option<FieldIx>],
    ) -> RecordIx {
        let (source, row) = table.locate(record);
        self.add(&source.name, |field| {
            positions[field]
                .into_iter()
                .flat_map(move |place| source.texts(row, place))
        })
    }

    /// Adds a record that has left. Unless `keeps_crowded`, it lacks the values that were crowded
    /// when it left, so that those cannot link it.
    pub fn add_departed(
        &mut self,
        source: &str,
        departed: &Departed,
        keeps_crowded: bool,
    ) -> RecordIx {
        let fields = &self.reader.rules.fields;
        self.add(source, |field| {
            let name = &fields[field].name;
            let values = departed
                .values
                .get(name)
                .filter(|_| keeps_crowded || !departed.crowded.contains(name));
            values.into_iter().flatten().map(String::as_str)
        })
    }

    /// Cleans and prepares the versions.
    pub fn finish(self) -> Versions<'a> {
        let rules = self.reader.rules;
        debug_assert!(self.sources.is_sorted_by_key(|source| &source.name));
        let sources = self.sources.into_iter().map(SourceBuilder::finish);
        let table = Table::new(rules.field_names(), sources.collect());
        self.reader.preparer.prepare(rules, Cow::Owned(table))
    }
}

/// The digest of a cleaned value, as a [`Departure`](idemlink_records::Departure) stores it.
pub(crate) fn value_digest(metadata: &RunMetadata, field: &str, value: &str) -> u64 {
    let original_name = metadata
        .first_names
        .get(field)
        .map_or(field, String::as_str);
    xxh3_64_with_seed(value.as_bytes(), xxh3_64(original_name.as_bytes()))
}

/// The digests of a cell's cleaned values, and of each with what cleaning set aside. So two cells
/// that differ in a suffix have different digests, and a suffix alone gives none in common.
pub(crate) fn cell_digests<'a>(
    metadata: &'a RunMetadata,
    field: &'a str,
    values: impl Iterator<Item = &'a str> + Clone,
    set_aside: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = u64> {
    let digest = move |text: &str| value_digest(metadata, field, text);
    let of_values = values.clone().map(digest);
    let with_suffixes = set_aside.flat_map(move |suffix| {
        let texts = values.clone().map(move |value| format!("{value} {suffix}"));
        texts.map(move |text| digest(&text))
    });
    of_values.chain(with_suffixes)
}

/// Combines digests into one that does not depend on their order. It is 0 if there are none.
pub fn joint_digest(digests: impl IntoIterator<Item = u64>) -> u64 {
    digests.into_iter().fold(0, u64::wrapping_add)
}

impl Prepared<'_> {
    /// The joint digest of a record's cleaned values in these fields.
    pub fn digest(
        &self,
        metadata: &RunMetadata,
        record: RecordIx,
        fields: &BTreeSet<FieldIx>,
    ) -> u64 {
        joint_digest(fields.iter().flat_map(|&field| {
            let name = &self.rules.fields[field].name;
            let column = &self.cleaned.columns[field];
            let row = record.index();
            cell_digests(
                metadata,
                name,
                column.texts(row),
                column.texts_set_aside(row),
            )
        }))
    }

    /// What an entity's conditions read of some versions, with the scores of its model.
    /// `cluster_of` gives a version's cluster of an earlier entity. Two versions of a register's row
    /// must be compared, so only the own pairs of `registers` are left out.
    pub(crate) fn scored_values(
        &self,
        entity: &Entity,
        registers: &Registers,
        model: Option<&Model>,
        budgets: &Guards,
        cluster_of: impl Fn(usize, RecordIx) -> Option<u32>,
    ) -> Result<Values> {
        let values = self.entity_values(entity, cluster_of);
        if entity.model_decides()
            && let Some(model) = model
            && let Some(input) = self.model_input(entity, None, budgets.max_pairs)
        {
            let applied = model
                .apply(&input.with_registers(registers), least_probability(entity))
                .map_err(|over| budgets::model_too_costly(budgets, &entity.name, over))?;
            return Ok(values.with_model(Arc::new(applied)));
        }
        Ok(values.with_model(Arc::new(Untrained)))
    }
}

/// Runs the entity's match rules, and calls `found` with two lists in which every version of one is
/// linked to every version of the other. A link is reported both ways round, and may be reported
/// more than once.
pub(crate) fn find_links(
    entity: &Entity,
    search: Search,
    budgets: &Guards,
    found: impl FnMut(&[RecordIx], &[RecordIx]) + Send,
) -> Result<()> {
    let found = Mutex::new(found);
    let report = |link: Link| {
        let mut found = found.lock().expect("no holder of the lock panics");
        link.for_each_group(|one, other| match other {
            Some(other) => {
                found(one, other);
                found(other, one);
            }
            None => found(one, one),
        });
    };
    for rule in &entity.matches {
        search
            .run(&Plan::new(&rule.condition, entity.block.as_ref()), report)
            .map_err(|over| budgets::rule_too_costly(budgets, entity, rule, over))?;
    }
    Ok(())
}

/// Stands in for a model that is not trained yet. It is sure only that a version is the same thing
/// as itself.
struct Untrained;

impl PairModel for Untrained {
    fn odds(&self, a: &[RecordIx], b: &[RecordIx]) -> f64 {
        const CERTAIN: f64 = 1e30;
        if a == b { CERTAIN } else { 0.0 }
    }

    fn warm(&self, _: &[RecordIx]) {}

    fn cut(&self) -> f64 {
        0.5
    }

    fn cells(&self) -> Vec<&Cells> {
        Vec::new()
    }

    fn candidates(&self) -> &[ScoredPair] {
        &[]
    }

    fn compares(&self, a: RecordIx, b: RecordIx) -> bool {
        a == b
    }
}
