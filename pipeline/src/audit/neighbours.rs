//! Finds the *neighbours*: the pairs of clusters between which true pairs may have been missed.
//!
//! Each one that is left out may hide a miss from the estimate of recall. But each one that is taken
//! spreads the labels thinner, and so widens the interval. The likeliest are taken, until the model
//! expects next to nothing of the rest, within bounds that do not trust the model.

use idemlink_blocking::{PairModel, ScoredPair, odds, probability};
use idemlink_records::{Clusters, Registers, ReviewPair};
use rayon::prelude::*;

use super::blocks::Block;

/// A candidate pair makes neighbours down to this score, far below what a run keeps.
pub(super) const LEAST_CANDIDATE: f64 = 1e-6;
/// Neighbours that score this much are always taken. Those with a pair for review score at least this.
const LIKELY_ENOUGH: f64 = 0.1;
/// The neighbours that are left out may be expected to have this share of the true pairs.
const NEGLIGIBLE_SHARE: f64 = 1e-3;
/// For each true pair that is expected, the fewest and the most unlinked pairs that are taken.
const FEWEST_PER_TRUE_PAIR: f64 = 1.0;
const MOST_PER_TRUE_PAIR: f64 = 4.0;
/// Only this many times the most are weighed as whole clusters, which is costly.
const SHORTLIST: f64 = 3.0;
/// A table that seems to have no true pair may have some, so at least this many are expected.
const FEWEST_TRUE_PAIRS: f64 = 100.0;
/// Two clusters keep this part of their likeliest pair's score, whatever their other records say. One
/// of the two records may be in the wrong cluster.
const STRAY_RECORD: f64 = 1e-3;

/// One entity's clusters, with what connects them.
pub(super) struct NeighbourSearch<'a> {
    pub clusters: &'a Clusters,
    pub parents: Option<&'a Clusters>,
    pub registers: &'a Registers,
    /// How many pairs are inside the clusters.
    pub linked_pairs: u64,
    /// The model, with its candidates down to [`LEAST_CANDIDATE`].
    pub model: Option<&'a dyn PairModel>,
    /// The pairs that meet a review rule, or whose link was refused.
    pub for_review: &'a [ReviewPair],
}

impl NeighbourSearch<'_> {
    /// A block for each two neighbours that are taken, the likeliest first.
    pub fn find(&self) -> Vec<Block> {
        let reviewed = self.for_review.iter().filter_map(|pair| {
            self.block_of(&ScoredPair {
                records: [pair.a, pair.b],
                odds: odds(LIKELY_ENOUGH),
            })
        });
        let mut blocks = Vec::from_iter(reviewed);
        if let Some(model) = self.model {
            blocks.extend(self.weighed_candidates(model));
        }
        likeliest_first(&mut blocks);

        let true_pairs = self.true_pairs(&blocks);
        let most = self.count_within(&blocks, true_pairs * MOST_PER_TRUE_PAIR);
        let fewest = self.count_within(&blocks, true_pairs * FEWEST_PER_TRUE_PAIR);
        let mut left_out = 0.0;
        let last_that_matters = blocks.iter().rposition(|block| {
            left_out += self.expected_true_pairs(block);
            left_out > true_pairs * NEGLIGIBLE_SHARE
        });
        blocks.truncate(
            last_that_matters
                .map_or(0, |last| last + 1)
                .clamp(fewest, most),
        );
        blocks
    }

    /// The clusters that the likeliest candidates connect, with their odds as wholes. Those tell far
    /// better where the misses are than the odds of one pair do.
    fn weighed_candidates(&self, model: &dyn PairModel) -> Vec<Block> {
        let candidates = model.candidates().par_iter();
        let mut blocks: Vec<Block> = candidates.filter_map(|pair| self.block_of(pair)).collect();
        likeliest_first(&mut blocks);
        let most_pairs = self.true_pairs(&blocks) * MOST_PER_TRUE_PAIR * SHORTLIST;
        blocks.truncate(self.count_within(&blocks, most_pairs));
        blocks.par_iter_mut().for_each(|block| {
            let [a, b] = block.clusters.map(|cluster| self.clusters.members(cluster));
            let least_odds = probability(block.odds) * STRAY_RECORD;
            block.odds = model.odds(a, b).max(least_odds).min(f64::MAX);
        });
        blocks
    }

    fn block_of(&self, pair: &ScoredPair) -> Option<Block> {
        let [a, b] = pair.records;
        let of_a = self.clusters.of(a)?;
        let of_b = self.clusters.of(b)?;
        // `decide` takes no "same" for the children of two parents.
        let can_be_joined = of_a != of_b
            && self
                .parents
                .is_none_or(|parents| parents.of(a) == parents.of(b))
            && !self.registers.is_own_pair(a, b);
        can_be_joined.then(|| Block {
            clusters: [of_a.min(of_b), of_a.max(of_b)],
            odds: pair.odds,
        })
    }

    fn expected_true_pairs(&self, block: &Block) -> f64 {
        block.pair_count(self.clusters) as f64 * probability(block.odds)
    }

    /// How many true pairs the table is expected to have, linked or in these blocks.
    fn true_pairs(&self, blocks: &[Block]) -> f64 {
        let missed: f64 = blocks
            .iter()
            .map(|block| self.expected_true_pairs(block))
            .sum();
        (self.linked_pairs as f64 + missed).max(FEWEST_TRUE_PAIRS)
    }

    /// How many of the first blocks it takes to reach this many pairs, or to have all the likely ones.
    fn count_within(&self, blocks: &[Block], most_pairs: f64) -> usize {
        let mut pairs = 0.0;
        let within = blocks.iter().take_while(|block| {
            let is_needed = pairs < most_pairs || block.odds >= odds(LIKELY_ENOUGH);
            pairs += block.pair_count(self.clusters) as f64;
            is_needed
        });
        within.count()
    }
}

/// Keeps the likeliest block of each two clusters, and sorts them.
fn likeliest_first(blocks: &mut Vec<Block>) {
    blocks.par_sort_unstable_by(|x, y| x.clusters.cmp(&y.clusters).then(y.odds.total_cmp(&x.odds)));
    blocks.dedup_by_key(|block| block.clusters);
    blocks.par_sort_by(|x, y| y.odds.total_cmp(&x.odds));
}
