//! The analysts' decisions that are in force.

use std::collections::BTreeMap;

use idemlink_records::{Decision, RecordIx, RecordName, Registers, Table, UnionFind, Verdict};

/// The latest verdict on each pair of records for one entity, unless it was undone.
///
/// "Same" is transitive, even through a record that has left its source. The records that it joins
/// form a *set*, and an "apart" decision holds between two whole sets.
#[derive(Debug, Clone, Default)]
pub struct StandingDecisions<'d> {
    /// By pair, the decision that stands, after its position among those that were added.
    verdicts: BTreeMap<(&'d RecordName, &'d RecordName), (usize, &'d Decision)>,
    added: usize,
}

/// Two sets that were decided apart.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Apart {
    /// Their positions in [`DecidedSets::sets`].
    pub sets: [usize; 2],
    /// Whether they were in two clusters already.
    pub were_apart: bool,
}

/// The standing decisions, applied to the records of this run.
#[derive(Debug, Default)]
pub(crate) struct DecidedSets {
    /// The records of each set that are in the table. A set may have one such record, or none.
    pub sets: Vec<Vec<RecordIx>>,
    /// The pairs of sets that were decided apart, the earliest first.
    pub aparts: Vec<Apart>,
    /// The companions of "same" decisions, each after the position of its decision's set.
    pub companions: Vec<(usize, RecordIx)>,
    /// The rows of one register that "same" decisions would join. Nothing says which of them the
    /// rest of their set belongs to, so they are left out of it.
    pub rows_of_one_register: Vec<[RecordIx; 2]>,
}

impl<'d> StandingDecisions<'d> {
    /// Replays one entity's decisions from a log that has the oldest first.
    pub fn of(entity: &str, log: impl IntoIterator<Item = &'d Decision>) -> Self {
        let mut standing = Self::default();
        for decision in log {
            if decision.entity == entity {
                standing.add(decision);
            }
        }
        standing
    }

    /// Applies a later decision, which replaces or undoes any verdict on its pair. One that repeats the
    /// verdict takes its position, since the order of decisions can settle which links are made.
    pub fn add(&mut self, decision: &'d Decision) {
        let earlier = self.verdicts.remove(&decision.pair());
        if decision.verdict != Verdict::Undo {
            let repeated = earlier.filter(|(_, earlier)| earlier.verdict == decision.verdict);
            let position = repeated.map_or(self.added, |(position, _)| position);
            self.verdicts.insert(decision.pair(), (position, decision));
        }
        self.added += 1;
    }

    /// The verdict that stands on the pair which this decision is about.
    pub fn verdict(&self, decision: &'d Decision) -> Option<Verdict> {
        let (_, standing) = self.verdicts.get(&decision.pair())?;
        Some(standing.verdict)
    }

    /// A pair that is decided apart although "same" decisions join it, if there is one.
    pub fn contradiction(&self) -> Option<(&'d RecordName, &'d RecordName)> {
        let set_of = self.sets();
        self.pairs(Verdict::Apart)
            .find(|(a, b)| set_of[a] == set_of[b])
    }

    /// The pairs on which this verdict stands, sorted, each with the lower name first.
    pub fn pairs(&self, wanted: Verdict) -> impl Iterator<Item = (&'d RecordName, &'d RecordName)> {
        self.verdicts
            .iter()
            .filter(move |(_, (_, decision))| decision.verdict == wanted)
            .map(|(&pair, _)| pair)
    }

    /// Each record that a standing decision names, with the number of its set. That is the position
    /// of the set's first record in this map.
    pub fn sets(&self) -> BTreeMap<&'d RecordName, usize> {
        let mut numbers: BTreeMap<_, _> = self
            .verdicts
            .keys()
            .flat_map(|&(a, b)| [(a, 0), (b, 0)])
            .collect();
        for (position, number) in numbers.values_mut().enumerate() {
            *number = position;
        }
        let sets = UnionFind::new(numbers.len());
        for (a, b) in self.pairs(Verdict::Same) {
            sets.join(numbers[a], numbers[b]);
        }
        for number in numbers.values_mut() {
            *number = sets.root(*number);
        }
        numbers
    }

    pub(crate) fn on(&self, table: &Table, registers: &Registers) -> DecidedSets {
        let set_of = self.sets();
        let mut sets = vec![Vec::new(); set_of.len()];
        for (name, &set) in &set_of {
            sets[set].extend(table.find(name));
        }
        let mut rows_of_one_register = Vec::new();
        for set in &mut sets {
            // A set is sorted, so the rows of a register are next to each other.
            let neighbours = set.windows(2).map(|pair| [pair[0], pair[1]]);
            let own_pairs: Vec<_> = neighbours
                .filter(|&[a, b]| registers.is_own_pair(a, b))
                .collect();
            set.retain(|record| !own_pairs.as_flattened().contains(record));
            rows_of_one_register.extend(own_pairs);
        }
        let mut standing = Vec::from_iter(self.verdicts.values());
        standing.sort_unstable_by_key(|(position, _)| position);
        let mut aparts = Vec::new();
        let mut companions = Vec::new();
        for (_, decision) in standing {
            let circumstances = &decision.circumstances;
            if decision.verdict == Verdict::Apart {
                aparts.push(Apart {
                    sets: [set_of[&decision.a], set_of[&decision.b]],
                    were_apart: circumstances.were_apart,
                });
            }
            let present = circumstances
                .companions
                .iter()
                .filter_map(|name| table.find(name));
            companions.extend(present.map(|record| (set_of[&decision.a], record)));
        }
        DecidedSets {
            sets,
            aparts,
            companions,
            rows_of_one_register,
        }
    }
}
