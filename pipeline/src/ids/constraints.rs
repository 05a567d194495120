//! Whether a departed record may be in one cluster with another record.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_blocking::{Predicate, Values, share_a_value};
use idemlink_matcher::StandingDecisions;
use idemlink_records::{RecordIx, Verdict};
use idemlink_rules::{Entity, OnePer};

use super::linker::{AnyRecord, ComparisonTable, DepartureLinker};
use crate::error::Result;
use crate::versions::Versions;

/// What keeps records of one entity apart: decisions, `never`, `one_per` and registers.
pub(super) struct Constraints<'l, 'n, 'a> {
    linker: &'l DepartureLinker<'n, 'a>,
    entity: &'l Entity,
    /// For each record that a decision names, its set of records that are decided the same.
    same_sets: BTreeMap<AnyRecord, usize>,
    /// The pairs of those sets that are decided apart, both ways round.
    apart_sets: BTreeSet<[usize; 2]>,
    /// Set if the entity has a `never`, a `one_per` or a register, which read values or sources.
    values: Option<ConstraintValues<'n>>,
}

/// The values that `never` and `one_per` read.
struct ConstraintValues<'n> {
    table: ComparisonTable<'n>,
    /// Each record's place in `table`.
    versions: BTreeMap<AnyRecord, RecordIx>,
    values: Values,
}

impl<'l, 'n, 'a> Constraints<'l, 'n, 'a> {
    /// Prepares for questions about these records, and no others.
    pub fn new(
        linker: &'l DepartureLinker<'n, 'a>,
        entity_position: usize,
        records: BTreeSet<AnyRecord>,
    ) -> Result<Self> {
        let entity = &linker.run.rules.entities[entity_position];
        let mut constraints = Self {
            linker,
            entity,
            same_sets: BTreeMap::new(),
            apart_sets: BTreeSet::new(),
            values: None,
        };
        if records.is_empty() {
            return Ok(constraints);
        }
        let standing = StandingDecisions::of(&entity.name, linker.run.decisions);
        let same_sets = standing.sets();
        for (a, b) in standing.pairs(Verdict::Apart) {
            constraints
                .apart_sets
                .extend([[same_sets[a], same_sets[b]], [same_sets[b], same_sets[a]]]);
        }
        if !constraints.apart_sets.is_empty() {
            constraints.same_sets = records
                .iter()
                .filter_map(|&record| Some((record, *same_sets.get(&linker.name(record))?)))
                .collect();
        }
        if !entity.nevers.is_empty() || entity.one_per.is_some() || !entity.registers.is_empty() {
            let table = linker.comparison_table(records.into_iter());
            let versions = table
                .records
                .iter()
                .copied()
                .zip(RecordIx::all(table.records.len()))
                .collect();
            constraints.values = Some(ConstraintValues {
                values: linker.values(entity_position, &table)?,
                table,
                versions,
            });
        }
        Ok(constraints)
    }

    /// Whether any of these departed records may not share a cluster with one of the others.
    pub fn keep_apart(
        &self,
        departed: &[AnyRecord],
        others: impl Iterator<Item = AnyRecord> + Clone,
    ) -> bool {
        self.are_decided_apart(departed, others.clone()) || self.values_conflict(departed, others)
    }

    fn are_decided_apart(
        &self,
        departed: &[AnyRecord],
        others: impl Iterator<Item = AnyRecord>,
    ) -> bool {
        let other_sets = self.sets_of(others);
        let departed_sets = self.sets_of(departed.iter().copied());
        departed_sets.into_iter().any(|set| {
            other_sets
                .iter()
                .any(|&other| self.apart_sets.contains(&[set, other]))
        })
    }

    fn sets_of(&self, records: impl Iterator<Item = AnyRecord>) -> BTreeSet<usize> {
        records
            .filter_map(|record| self.same_sets.get(&record).copied())
            .collect()
    }

    /// Whether a `never`, the `one_per` or a register forbids a pair of these records.
    fn values_conflict(
        &self,
        departed: &[AnyRecord],
        mut others: impl Iterator<Item = AnyRecord>,
    ) -> bool {
        let Some(ConstraintValues {
            table,
            versions,
            values,
        }) = &self.values
        else {
            return false;
        };
        let nevers: Vec<Predicate> = self
            .entity
            .nevers
            .iter()
            .map(|rule| Predicate::new(&rule.condition, values))
            .collect();
        others.any(|other| {
            // A new record may well take a departed one's place as the one of its source or year.
            let takes_its_place = match other {
                AnyRecord::Current(record) => self.linker.is_new_or_edited(record),
                AnyRecord::Departed(_) => false,
            };
            departed.iter().any(|record| {
                let a = versions[record];
                let b = versions[&other];
                nevers.iter().any(|never| never.holds(a, b))
                    || (!takes_its_place && self.violate_one_per(table, [a, b]))
            })
        })
    }

    /// Whether a cluster may have only one of these records, by a register or by `one_per`.
    fn violate_one_per(&self, compared: &ComparisonTable, [a, b]: [RecordIx; 2]) -> bool {
        let Versions { table, cleaned, .. } = &compared.versions;
        let (source, _) = table.key(a);
        if table.source_of(a) == table.source_of(b) && self.entity.has_register(source) {
            return true;
        }
        match self.entity.one_per {
            Some(OnePer::Source) => table.source_of(a) == table.source_of(b),
            Some(OnePer::Field(field)) => share_a_value(
                cleaned.columns[field].cells.of(a),
                cleaned.columns[field].cells.of(b),
            ),
            None => false,
        }
    }
}
