//! What keeps two clusters apart: "apart" decisions, registers, `one_per` and the `never` rules.
//!
//! Constraints test the clusters' distinct values, which a [`ConstraintProfile`] holds, and not
//! their pairs of records.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use idemlink_blocking::{Plan, Predicate, Search, Values, classes};
use idemlink_records::{Cells, Lists, RecordIx, Registers, Table};
use idemlink_rules::{Condition, OnePer, Rule};

use crate::MatchInput;
use crate::apart_sides::{ApartSides, apart_sides, opposite};
use crate::constraint_profile::ConstraintProfile;
use crate::decisions::DecidedSets;
use crate::links::list_pairs;

/// A search among the samples for the `never` rules is given up past this many pairs per sample.
const MOST_PAIRS_PER_SAMPLE: u64 = 64;
/// A table of compatible profiles is given up past this many entries per profile.
const MOST_COMPATIBLE_PER_PROFILE: u64 = 4 * MOST_PAIRS_PER_SAMPLE;
/// With more samples than this, it pays to drop those that meet no `never` rule.
const FEW_SAMPLES: usize = 6;
/// The quick check of a large cluster tries so many records of unlike values against all others.
const PROBES: usize = 4;

/// The constraint that keeps two clusters apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Conflict {
    Apart,
    /// Each has a row of one register.
    Register,
    OnePer,
    /// The `never` rule at this position.
    Never(usize),
}

/// Where the values of `one_per` come from.
enum OnePerColumn<'a> {
    Source(&'a Table),
    Field(&'a Cells),
}

/// One entity's constraints, bound to the records.
pub(crate) struct Constraints<'a> {
    values: &'a Values,
    never_rules: &'a [Rule],
    /// The conditions of those rules, in the same order.
    nevers: Vec<Predicate<'a>>,
    /// The columns that they read.
    never_columns: Vec<&'a Cells>,
    pub registers: Registers,
    one_per: Option<OnePerColumn<'a>>,
    apart_sides: ApartSides,
}

impl<'a> Constraints<'a> {
    pub fn new(input: &MatchInput<'a>, decided: &DecidedSets) -> Self {
        let never_rules = &input.entity.nevers;
        let nevers: Vec<_> = never_rules
            .iter()
            .map(|rule| Predicate::new(&rule.condition, input.values))
            .collect();
        let one_per = input.entity.one_per.map(|one_per| match one_per {
            OnePer::Source => OnePerColumn::Source(input.table),
            OnePer::Field(field) => OnePerColumn::Field(&input.matchable[field].cells),
        });
        Self {
            values: input.values,
            never_rules,
            never_columns: nevers.iter().flat_map(Predicate::cells).collect(),
            nevers,
            registers: input.registers(),
            one_per,
            apart_sides: apart_sides(&decided.sets, &decided.aparts),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.nevers.is_empty()
            && self.registers.is_empty()
            && self.one_per.is_none()
            && self.apart_sides.is_empty()
    }

    /// Why two different clusters may not be joined, if that is so.
    pub fn conflict(&self, a: &ConstraintProfile, b: &ConstraintProfile) -> Option<Conflict> {
        if a.is_apart_from(b) {
            return Some(Conflict::Apart);
        }
        if !a.registers.is_disjoint(&b.registers) {
            return Some(Conflict::Register);
        }
        if !a.one_per_values.is_disjoint(&b.one_per_values) {
            return Some(Conflict::OnePer);
        }
        if b.never_samples.is_empty() {
            return None;
        }
        let rule = self.nevers.iter().position(|never| {
            a.never_samples
                .iter()
                .any(|&x| b.never_samples.iter().any(|&y| never.holds(x, y)))
        })?;
        Some(Conflict::Never(rule))
    }

    /// Whether two different clusters may be joined.
    pub fn allow(&self, a: &ConstraintProfile, b: &ConstraintProfile) -> bool {
        self.conflict(a, b).is_none()
    }

    /// A quick check of whether a cluster breaks a constraint. It is exact but for the `never`
    /// rules, of which only the pairs with a few of the records are tried.
    pub fn is_plainly_broken(&self, members: &[RecordIx]) -> bool {
        let sides = self.sides_of(members);
        if !self.repeated_registers(members).is_empty()
            || !self.repeated_one_per_values(members).is_empty()
            || sides.iter().any(|&side| sides.contains(&opposite(side)))
            || self.meets_a_never(members[0], members)
        {
            return true;
        }
        if members.len() <= PROBES * PROBES {
            return false;
        }
        // The first class is skipped, as blanks sort first and are the least likely to conflict.
        let classes = self.never_classes(members);
        let mut probes = classes.iter().skip(1).take(PROBES);
        probes.any(|class| self.meets_a_never(class[0], members))
    }

    fn meets_a_never(&self, record: RecordIx, others: &[RecordIx]) -> bool {
        self.nevers.iter().any(|never| {
            others
                .iter()
                .any(|&other| other != record && never.holds(record, other))
        })
    }

    /// The profile of a cluster of these records.
    pub fn cluster_profile(&self, records: &[RecordIx]) -> ConstraintProfile {
        let one_per_values = records
            .iter()
            .flat_map(|&record| self.one_per_values(record));
        let classes = self.never_classes(records);
        ConstraintProfile {
            apart_sides: self.sides_of(records),
            registers: self.registers_of(records).collect(),
            one_per_values: one_per_values.collect(),
            never_samples: classes.iter().map(|class| class[0]).collect(),
        }
    }

    /// The profile of each of these sorted records as a cluster of its own.
    ///
    /// A value is left out if it conflicts with no other of these records, nor with any of
    /// `others`. Records that are alike to the constraints get equal profiles.
    pub fn record_profiles(
        &self,
        records: &[RecordIx],
        others: &[RecordIx],
    ) -> Vec<ConstraintProfile> {
        if self.is_empty() {
            return vec![ConstraintProfile::default(); records.len()];
        }
        let all = [records, others].concat();
        let repeated = self.repeated_one_per_values(&all);
        let repeated_registers = self.repeated_registers(&all);
        let mut profiles: Vec<ConstraintProfile> = records
            .iter()
            .map(|&record| ConstraintProfile {
                apart_sides: self.sides_of(&[record]),
                registers: self
                    .registers_of(&[record])
                    .filter(|register| repeated_registers.contains(register))
                    .collect(),
                one_per_values: self
                    .one_per_values(record)
                    .filter(|value| repeated.binary_search(value).is_ok())
                    .collect(),
                never_samples: BTreeSet::new(),
            })
            .collect();

        let classes = self.never_classes(&all);
        let conflicting = self.conflicting_samples(&classes);
        for class in classes.iter() {
            let sample = class[0];
            let may_conflict = conflicting
                .as_ref()
                .is_none_or(|known| known.contains(&sample))
                || class.len() > 1 && self.meets_a_never(sample, &class[1..2]);
            if !may_conflict {
                continue;
            }
            for record in class {
                if let Ok(position) = records.binary_search(record) {
                    profiles[position].never_samples.insert(sample);
                }
            }
        }
        profiles
    }

    /// For each profile, the sorted positions of the profiles that it could be joined with, and
    /// perhaps of some more. It is `None` unless some `never` rule leaves few of them.
    pub fn compatible_profiles(&self, profiles: &[&ConstraintProfile]) -> Option<Lists<u32>> {
        let mut by_sample: BTreeMap<RecordIx, Vec<u32>> = BTreeMap::new();
        let mut without_sample = Vec::new();
        for (profile, position) in profiles.iter().zip(0..) {
            match profile.never_samples.first() {
                Some(&sample) => by_sample.entry(sample).or_default().push(position),
                None => without_sample.push(position),
            }
        }
        let samples: Vec<RecordIx> = by_sample.keys().copied().collect();
        let allowed_pairs = self.never_rules.iter().find_map(|rule| {
            let negation = Condition::Not(Box::new(rule.condition.clone()));
            self.pairs_if_few(&negation, &samples)
        })?;

        // In each of these, every profile on the left could be joined with every one on the right.
        let all = Vec::from_iter(0..profiles.len() as u32);
        let products = allowed_pairs
            .iter()
            .flat_map(|&[a, b]| [[a, b], [b, a]])
            .chain(samples.iter().map(|&sample| [sample; 2]))
            .map(|[a, b]| [&by_sample[&a], &by_sample[&b]])
            .chain([[&without_sample, &all], [&all, &without_sample]]);
        let count: usize = products
            .clone()
            .map(|[left, right]| left.len() * right.len())
            .sum();
        if count as u64 > MOST_COMPATIBLE_PER_PROFILE * profiles.len() as u64 {
            return None;
        }
        let mut entries: Vec<(usize, u32)> = Vec::with_capacity(count);
        for [left, right] in products {
            for &a in left {
                entries.extend(right.iter().map(|&b| (a as usize, b)));
            }
        }
        entries.sort_unstable();
        entries.dedup();
        Some(Lists::grouped(profiles.len(), entries.iter().copied()))
    }

    fn one_per_values(&self, record: RecordIx) -> impl Iterator<Item = u32> {
        let (source, values) = match self.one_per {
            Some(OnePerColumn::Source(table)) => (Some(table.source_of(record) as u32), &[][..]),
            Some(OnePerColumn::Field(cells)) => (None, cells.of(record)),
            None => (None, &[][..]),
        };
        source.into_iter().chain(values.iter().map(|value| value.0))
    }

    /// The values of `one_per` that more than one of these records has, sorted.
    fn repeated_one_per_values(&self, records: &[RecordIx]) -> Vec<u32> {
        let values = records
            .iter()
            .flat_map(|&record| self.one_per_values(record));
        repeated(values.collect())
    }

    /// The number of the register of each of these records that is a row of one.
    fn registers_of(&self, records: &[RecordIx]) -> impl Iterator<Item = u32> {
        let registers = records
            .iter()
            .filter_map(|&record| self.registers.of(record));
        registers.map(|register| register as u32)
    }

    /// The registers that more than one of these records is a row of.
    fn repeated_registers(&self, records: &[RecordIx]) -> Vec<u32> {
        repeated(self.registers_of(records).collect())
    }

    fn sides_of(&self, records: &[RecordIx]) -> BTreeSet<u32> {
        records
            .iter()
            .filter_map(|record| self.apart_sides.get(record))
            .flatten()
            .copied()
            .collect()
    }

    /// The classes of records that the `never` rules cannot tell apart. A class's first record is
    /// its sample. Without such rules, there are no classes.
    fn never_classes(&self, records: &[RecordIx]) -> Lists<RecordIx> {
        if self.nevers.is_empty() {
            Lists::default()
        } else {
            classes(records, &self.never_columns)
        }
    }

    /// The samples of the classes that meet a `never` rule with another class. It is `None` where
    /// the classes are too few for the search to pay, or such pairs too many.
    fn conflicting_samples(&self, classes: &Lists<RecordIx>) -> Option<HashSet<RecordIx>> {
        if classes.len() <= FEW_SAMPLES {
            return None;
        }
        let mut samples: Vec<RecordIx> = classes.iter().map(|class| class[0]).collect();
        samples.sort_unstable();
        let mut conflicting = HashSet::default();
        for rule in self.never_rules {
            let pairs = self.pairs_if_few(&rule.condition, &samples)?;
            conflicting.extend(pairs.into_iter().flatten());
        }
        Some(conflicting)
    }

    /// The pairs of these sorted samples that meet a condition, if they are few and cheap to find.
    fn pairs_if_few(
        &self,
        condition: &Condition,
        samples: &[RecordIx],
    ) -> Option<Vec<[RecordIx; 2]>> {
        // A model's blocking finds only some of the pairs that meet its test.
        if condition.reads_model() {
            return None;
        }
        let max_pairs = MOST_PAIRS_PER_SAMPLE * samples.len() as u64;
        let search = Search {
            values: self.values,
            records: samples,
            scope: None,
            registers: Registers::NONE,
            max_pairs,
        };
        list_pairs(search, &Plan::new(condition, None), max_pairs).ok()
    }
}

/// The values that are listed more than once, sorted.
fn repeated(mut values: Vec<u32>) -> Vec<u32> {
    values.sort_unstable();
    values
        .chunk_by(|a, b| a == b)
        .filter(|equal| equal.len() > 1)
        .map(|equal| equal[0])
        .collect()
}
