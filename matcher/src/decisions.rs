//! The analysts' decisions that are in force.

use std::collections::BTreeMap;

use idemlink_records::{Decision, RecordIx, RecordName, Registers, Table, UnionFind, Verdict};

/// The latest verdict on each pair of records for one entity, unless it was undone.
///
/// "Same" is transitive, even through a record that has left its source. The records that it joins
/// form a *set*, and an "apart" decision holds between two whole sets.
#[derive(Debug, Clone, Default)]
pub struct StandingDecisions<'d> {
    verdicts: BTreeMap<(&'d RecordName, &'d RecordName), Verdict>,
}

/// The standing decisions, applied to the records of this run.
#[derive(Debug, Default)]
pub(crate) struct DecidedSets {
    /// The records of each set that are in the table. A set may have one such record, or none.
    pub sets: Vec<Vec<RecordIx>>,
    /// The pairs of sets that were decided apart, as positions in `sets`.
    pub aparts: Vec<[usize; 2]>,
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

    /// Applies a later decision, which replaces or undoes any verdict on its pair.
    pub fn add(&mut self, decision: &'d Decision) {
        match decision.verdict {
            Verdict::Undo => self.verdicts.remove(&decision.pair()),
            verdict @ (Verdict::Same | Verdict::Apart) => {
                self.verdicts.insert(decision.pair(), verdict)
            }
        };
    }

    /// The verdict that stands on the pair which this decision is about.
    pub fn verdict(&self, decision: &'d Decision) -> Option<Verdict> {
        self.verdicts.get(&decision.pair()).copied()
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
            .filter(move |&(_, &verdict)| verdict == wanted)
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
        let aparts = self
            .pairs(Verdict::Apart)
            .map(|(a, b)| [set_of[a], set_of[b]])
            .collect();
        DecidedSets {
            sets,
            aparts,
            rows_of_one_register,
        }
    }
}
