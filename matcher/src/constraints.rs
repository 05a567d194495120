//! What keeps two clusters apart. Constraints test the clusters' distinct values, not their pairs.

use foldhash::HashMap;
use idemlink_blocking::{Predicate, classes, share_a_value};
use idemlink_records::{Cells, RecordIx, Table};
use idemlink_rules::OnePer;

use crate::Matching;
use crate::decisions::Decided;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Conflict {
    Apart,
    OnePer,
    /// The `never` rule at this position.
    Never(usize),
}

/// All that the constraints need to know of a cluster. Each list is sorted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Profile {
    /// Twice the number of an "apart" decision, plus the side of it that the cluster is on.
    sides: Vec<u32>,
    /// The values of `one_per`.
    taken: Vec<u32>,
    /// A record for each combination of the values that the `never` rules read.
    samples: Vec<RecordIx>,
}

impl Profile {
    pub fn absorb(&mut self, other: Profile) {
        fn merge<T: Ord>(own: &mut Vec<T>, other: Vec<T>) {
            own.extend(other);
            own.sort();
            own.dedup();
        }
        merge(&mut self.sides, other.sides);
        merge(&mut self.taken, other.taken);
        merge(&mut self.samples, other.samples);
    }
}

enum Unique<'a> {
    Source(&'a Table),
    Field(&'a Cells),
}

pub(crate) struct Constraints<'a> {
    nevers: Vec<Predicate<'a>>,
    read_by_nevers: Vec<&'a Cells>,
    one_per: Option<Unique<'a>>,
    sides: HashMap<RecordIx, Vec<u32>>,
}

impl<'a> Constraints<'a> {
    pub fn new(matching: &Matching<'a>, decided: &Decided) -> Self {
        let rules = matching.entity.nevers.iter();
        let nevers: Vec<_> = rules.map(|rule| Predicate::new(&rule.condition, matching.values)).collect();
        let mut sides: HashMap<RecordIx, Vec<u32>> = HashMap::default();
        for (&set, side) in decided.aparts.iter().flatten().zip(0..) {
            decided.sets[set].iter().for_each(|&record| sides.entry(record).or_default().push(side));
        }
        let one_per = matching.entity.one_per.map(|one_per| match one_per {
            OnePer::Source => Unique::Source(matching.table),
            OnePer::Field(field) => Unique::Field(&matching.matchable[field].cells),
        });
        Self { read_by_nevers: nevers.iter().flat_map(Predicate::cells).collect(), nevers, one_per, sides }
    }

    pub fn is_empty(&self) -> bool {
        self.nevers.is_empty() && self.one_per.is_none() && self.sides.is_empty()
    }

    fn taken(&self, record: RecordIx) -> impl Iterator<Item = u32> {
        let (source, values) = match self.one_per {
            Some(Unique::Source(table)) => (Some(table.source_of(record) as u32), &[][..]),
            Some(Unique::Field(cells)) => (None, cells.of(record)),
            None => (None, &[][..]),
        };
        source.into_iter().chain(values.iter().map(|value| value.0))
    }

    /// The values of `one_per` and the sides of these records, sorted, with the repeats of the values.
    fn gather(&self, records: &[RecordIx]) -> Profile {
        let mut taken: Vec<u32> = records.iter().flat_map(|&record| self.taken(record)).collect();
        let mut sides: Vec<u32> =
            records.iter().filter_map(|record| self.sides.get(record)).flatten().copied().collect();
        taken.sort_unstable();
        sides.sort_unstable();
        sides.dedup();
        Profile { sides, taken, samples: Vec::new() }
    }

    /// The profile of a cluster of these records.
    pub fn profile(&self, records: &[RecordIx]) -> Profile {
        let mut profile = self.gather(records);
        profile.taken.dedup();
        if !self.nevers.is_empty() {
            profile.samples = classes(records, &self.read_by_nevers).iter().map(|class| class[0]).collect();
            profile.samples.sort_unstable();
        }
        profile
    }

    /// The profile of each of these sorted records alone. Records that are alike to the constraints get equal ones.
    pub fn profiles(&self, records: &[RecordIx]) -> Vec<Profile> {
        let mut profiles: Vec<Profile> = records.iter().map(|&record| self.gather(&[record])).collect();
        if !self.nevers.is_empty() {
            for class in classes(records, &self.read_by_nevers).iter() {
                for record in class {
                    profiles[records.partition_point(|other| other < record)].samples.push(class[0]);
                }
            }
        }
        profiles
    }

    /// Whether a cluster plainly breaks a constraint. Of `never`, only the pairs with its first record are tried.
    pub fn is_plainly_broken(&self, members: &[RecordIx]) -> bool {
        let Profile { sides, taken, .. } = self.gather(members);
        taken.windows(2).any(|pair| pair[0] == pair[1])
            || sides.windows(2).any(|pair| pair[0] ^ 1 == pair[1])
            || self.nevers.iter().any(|never| members[1..].iter().any(|&other| never.holds(members[0], other)))
    }

    /// Why two different clusters may not be joined.
    pub fn conflict(&self, a: &Profile, b: &Profile) -> Option<Conflict> {
        if a.sides.iter().any(|side| b.sides.binary_search(&(side ^ 1)).is_ok()) {
            return Some(Conflict::Apart);
        }
        if share_a_value(&a.taken, &b.taken) {
            return Some(Conflict::OnePer);
        }
        let is_met = |never: &Predicate| a.samples.iter().any(|&x| b.samples.iter().any(|&y| never.holds(x, y)));
        self.nevers.iter().position(is_met).map(Conflict::Never)
    }
}
