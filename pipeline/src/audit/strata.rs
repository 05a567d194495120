//! Cuts a population into strata, and draws from each.
//!
//! The pairs are in order of how likely they are true. They are cut so that each stratum has an equal
//! part of the expected spread, and then the same number of labels for each is Neyman's allocation.
//! So a stratum of doubtful pairs is small, and one of sure pairs is large. The scores decide only
//! how narrow the intervals are: wrong scores bias nothing.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::population::{Listed, Population, Side};
use crate::pairs::Pair;

/// With about this many labels in each stratum, a file that is partly labelled leaves few without any.
const LABELS_PER_STRATUM: usize = 16;
const MOST_STRATA_PER_SIDE: usize = 12;
/// No pair is taken to be surer than this, as models are often too sure of themselves.
const LEAST_DOUBT: f64 = 0.02;

/// A stratum while it is drawn.
pub(super) struct Part<'a> {
    pub is_linked: bool,
    /// It has at least one.
    pub listed: &'a [Listed],
    /// How many pairs each listed one stands for.
    pub weight: f64,
    pub drawn: Vec<Pair>,
}

impl Part<'_> {
    pub fn is_decided(&self) -> bool {
        self.listed[0].is_decided
    }
}

/// Draws `size` pairs, or all if there are fewer. Half are linked ones, where there are enough of both.
pub(super) fn draw(population: &Population, size: usize, seed: u64) -> Vec<Part<'_>> {
    let Population {
        linked, unlinked, ..
    } = population;
    let of_unlinked = (size / 2).min(unlinked.open().len());
    let of_linked = (size - of_unlinked).min(linked.open().len());
    let mut parts = draw_side(linked, of_linked, seed);
    parts.extend(draw_side(unlinked, size - of_linked, seed));
    parts
}

fn draw_side(side: &Side, size: usize, seed: u64) -> Vec<Part<'_>> {
    let count = (size / LABELS_PER_STRATUM).clamp(1, MOST_STRATA_PER_SIDE);
    let strata = cut(side.open(), count);
    let mut sizes = allocate(&strata, size).into_iter();
    let decided = side.decided().chunk_by(|x, y| x.expected == y.expected);
    let mut parts = Vec::new();
    for listed in strata.into_iter().chain(decided) {
        parts.push(Part {
            is_linked: side.is_linked,
            listed,
            weight: side.weight,
            drawn: lowest_tickets(listed, sizes.next().unwrap_or(0), seed),
        });
    }
    parts
}

/// The standard deviation that a pair's label is expected to have.
fn spread(pair: &Listed) -> f64 {
    let doubt = pair.expected.min(1.0 - pair.expected).max(LEAST_DOUBT);
    (doubt * (1.0 - doubt)).sqrt()
}

fn total_spread(pairs: &[Listed]) -> f64 {
    pairs.iter().map(spread).sum()
}

/// Cuts pairs into at most `count` runs of about equal spread. None is empty.
fn cut(pairs: &[Listed], count: usize) -> Vec<&[Listed]> {
    let step = total_spread(pairs) / count as f64;
    let mut strata = Vec::new();
    let mut start = 0;
    let mut reached = 0.0;
    for (position, pair) in pairs.iter().enumerate() {
        reached += spread(pair);
        let number = strata.len() + 1;
        let is_full = number < count && reached >= step * number as f64;
        if is_full || position + 1 == pairs.len() {
            strata.push(&pairs[start..=position]);
            start = position + 1;
        }
    }
    strata
}

/// Deals labels to the strata in turn, for as long as they have pairs.
fn allocate(strata: &[&[Listed]], size: usize) -> Vec<usize> {
    let mut sizes = vec![0; strata.len()];
    let mut left = size.min(strata.iter().map(|pairs| pairs.len()).sum());
    while left > 0 {
        for (dealt, pairs) in sizes.iter_mut().zip(strata) {
            if left > 0 && *dealt < pairs.len() {
                *dealt += 1;
                left -= 1;
            }
        }
    }
    sizes
}

/// A simple random sample. Each pair holds a random ticket for good, so a larger sample with the same
/// seed has the pairs of a smaller one.
fn lowest_tickets(listed: &[Listed], count: usize, seed: u64) -> Vec<Pair> {
    let mut pairs = Vec::from_iter(listed.iter().map(|pair| pair.records));
    pairs.sort_by_cached_key(|&[a, b]| {
        let both = u64::from(a.0) << 32 | u64::from(b.0);
        xxh3_64_with_seed(&both.to_le_bytes(), seed)
    });
    pairs.truncate(count);
    pairs
}
