//! Measures how the columns of one source go together, such as a phone with a name.

use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::candidate::FieldCandidate;
use crate::table::share;

/// A larger source is measured on a sample of about this many rows.
const ROWS_SAMPLED: usize = 50_000;
/// One group counts for at most this many repeats, so that no single name decides.
const MOST_REPEATS_OF_A_GROUP: usize = 10;
/// Fewer repeats than this show nothing.
const FEWEST_REPEATS: usize = 20;
/// Where strangers agree more often than this, agreement within a group shows nothing.
const MOST_CHANCE: f64 = 0.9;

/// A digest of some rows' values, without case, spaces or punctuation. A blank has none.
pub(super) struct Digests(Vec<Option<u64>>);

/// The sets of two or more rows that share a value, as positions in a [`Digests`].
pub(super) struct Groups(Vec<Vec<usize>>);

/// How often two rows have the same value in a column.
#[derive(Clone, Copy)]
pub(super) struct Agreement {
    /// For two rows of one group.
    pub within_groups: f64,
    /// For any two rows.
    pub by_chance: f64,
}

impl Agreement {
    /// Cohen's kappa. It is 1 if a group always agrees, and 0 if no more often than any two rows.
    pub fn beyond_chance(self) -> f64 {
        (self.within_groups - self.by_chance) / (1.0 - self.by_chance)
    }
}

impl Digests {
    /// Digests what these candidates of one source hold together, in each of the rows.
    pub fn of(candidates: &[&FieldCandidate], rows: impl Iterator<Item = usize>) -> Self {
        let mut text = String::new();
        let digests = rows.map(|row| {
            text.clear();
            for candidate in candidates {
                push_letters(candidate.cell(row), &mut text);
            }
            (!text.is_empty()).then(|| xxh3_64(text.as_bytes()))
        });
        Self(digests.collect())
    }

    /// Chooses a sample of the positions that have a value. Equal values are taken or left together.
    pub fn sample(&self) -> Vec<usize> {
        let one_in = self.0.len().div_ceil(ROWS_SAMPLED) as u64;
        (0..self.0.len())
            .filter(|&position| self.0[position].is_some_and(|digest| digest % one_in == 0))
            .collect()
    }

    /// Pairs each value with the other's. A row that lacks either has no value.
    pub fn and(&self, other: &Self) -> Self {
        let pairs = self.0.iter().zip(&other.0);
        let paired = pairs.map(|(&one, &other)| Some(one?.rotate_left(1) ^ other?));
        Self(paired.collect())
    }

    pub fn filled(&self) -> usize {
        self.0.iter().flatten().count()
    }

    pub fn distinct(&self) -> usize {
        self.0.iter().flatten().collect::<HashSet<_>>().len()
    }

    /// Returns the share of the values that repeat an earlier one.
    pub fn repeated_share(&self) -> f64 {
        share(self.filled() - self.distinct(), self.filled())
    }

    /// Returns how many different names one value goes with, on average.
    pub fn names_per_value(&self, names: &Self) -> f64 {
        share(self.and(names).distinct(), self.distinct())
    }

    /// Groups the rows by value, in an order that does not depend on that of the rows.
    pub fn groups(&self) -> Groups {
        let mut filled: Vec<usize> = (0..self.0.len())
            .filter(|&position| self.0[position].is_some())
            .collect();
        filled.sort_by_key(|&position| self.0[position]);
        let groups = filled.chunk_by(|&one, &other| self.0[one] == self.0[other]);
        Groups(
            groups
                .filter(|group| group.len() > 1)
                .map(Vec::from)
                .collect(),
        )
    }

    /// Measures how well the rows of each group agree. It is `None` if they are too few to tell.
    pub fn agreement(&self, groups: &Groups) -> Option<Agreement> {
        let mut repeats = 0;
        let mut agreeing = 0.0;
        for group in &groups.0 {
            let values: Vec<u64> = group.iter().filter_map(|&row| self.0[row]).collect();
            let weight = values.len().saturating_sub(1).min(MOST_REPEATS_OF_A_GROUP);
            repeats += weight;
            agreeing += weight as f64 * share_of_equal_pairs(values);
        }
        let by_chance = share_of_equal_pairs(self.0.iter().flatten().copied().collect());
        (repeats >= FEWEST_REPEATS && by_chance <= MOST_CHANCE).then(|| Agreement {
            within_groups: agreeing / repeats as f64,
            by_chance,
        })
    }
}

/// Adds a cell's letters and digits, in lower case.
fn push_letters(cell: &str, text: &mut String) {
    for letter in cell.chars().filter(|letter| letter.is_alphanumeric()) {
        if letter.is_ascii() {
            text.push(letter.to_ascii_lowercase());
        } else {
            text.extend(letter.to_lowercase());
        }
    }
}

fn share_of_equal_pairs(mut values: Vec<u64>) -> f64 {
    let pairs_among = |count: usize| count * count.saturating_sub(1) / 2;
    values.sort_unstable();
    let runs = values.chunk_by(|one, other| one == other);
    let equal = runs.map(|run| pairs_among(run.len())).sum();
    share(equal, pairs_among(values.len()))
}
