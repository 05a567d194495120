//! Holds a population of pairs as blocks, so that a cluster of any size costs the same, and draws from
//! it without listing it.

use std::collections::BTreeSet;

use fastrand::Rng;
use idemlink_records::{ClusterIx, Clusters};

use crate::pairs::{Pair, pairs_in};

/// Of more pairs than this, a simple random sample of this many is listed.
const MOST_LISTED: u64 = 20_000;

/// All the pairs inside one cluster, or between two.
pub(super) struct Block {
    pub clusters: [ClusterIx; 2],
    /// About the odds that two clusters are one thing.
    pub odds: f64,
}

impl Block {
    pub fn pair_count(&self, clusters: &Clusters) -> u64 {
        let [a, b] = self.clusters.map(|cluster| clusters.members(cluster).len());
        if self.clusters[0] == self.clusters[1] {
            pairs_in(a)
        } else {
            a as u64 * b as u64
        }
    }

    /// The pair that has this number, counted from 0.
    fn pair(&self, clusters: &Clusters, number: u64) -> Pair {
        let [of_a, of_b] = self.clusters.map(|cluster| clusters.members(cluster));
        let [a, b] = if self.clusters[0] == self.clusters[1] {
            let later = (8 * number + 1).isqrt().div_ceil(2) as usize;
            [of_a[(number - pairs_in(later)) as usize], of_a[later]]
        } else {
            let width = of_b.len() as u64;
            [
                of_a[(number / width) as usize],
                of_b[(number % width) as usize],
            ]
        };
        [a.min(b), a.max(b)]
    }
}

/// How many pairs these blocks have.
pub(super) fn pair_count(blocks: &[Block], clusters: &Clusters) -> u64 {
    blocks.iter().map(|block| block.pair_count(clusters)).sum()
}

/// Lists all the pairs of some blocks, or a large random part of them, each with its block.
pub(super) fn list_pairs<'b>(
    blocks: &'b [Block],
    clusters: &Clusters,
    seed: u64,
) -> Vec<(Pair, &'b Block)> {
    let numbers = distinct_numbers(pair_count(blocks, clusters), seed);
    let mut numbers = numbers.into_iter().peekable();
    let mut pairs = Vec::new();
    let mut start = 0;
    for block in blocks {
        let end = start + block.pair_count(clusters);
        while let Some(number) = numbers.next_if(|&number| number < end) {
            pairs.push((block.pair(clusters, number - start), block));
        }
        start = end;
    }
    pairs
}

/// All the numbers below `total` if there are few, or else a simple random sample of them, by Floyd's
/// method.
fn distinct_numbers(total: u64, seed: u64) -> BTreeSet<u64> {
    let mut random = Rng::with_seed(seed);
    let mut numbers = BTreeSet::new();
    for highest in total.saturating_sub(MOST_LISTED)..total {
        if !numbers.insert(random.u64(..=highest)) {
            numbers.insert(highest);
        }
    }
    numbers
}

#[cfg(test)]
mod tests {
    use idemlink_records::RecordIx;

    use super::*;

    #[test]
    fn a_block_numbers_each_of_its_pairs_once() {
        let labels = (0..12).map(|record| Some(RecordIx(record % 3 / 2)));
        let clusters = Clusters::from_labels(labels);
        for (ends, count) in [([0, 0], 28), ([0, 1], 32), ([1, 1], 6)] {
            let block = Block {
                clusters: ends.map(ClusterIx),
                odds: 1.0,
            };
            let numbers = 0..block.pair_count(&clusters);
            let pairs = BTreeSet::from_iter(numbers.map(|number| block.pair(&clusters, number)));
            assert_eq!(pairs.len(), count);
            assert!(pairs.iter().all(|[a, b]| a < b));
        }
    }
}
