//! Runs a model's blocking passes, and scores each candidate pair once.

use idemlink_blocking::{OverBudget, ScoredPair, for_each_batch_across};
use idemlink_records::{Cells, Gathered, Lists, RecordIx, UnionFind};
use rayon::prelude::*;

use super::block_pairs::BlockPairs;
use crate::ModelInput;
use crate::comparators::Comparators;

/// The records of about this many pairs fit in the processor's cache.
const PAIRS_PER_WARMING: usize = 256;

/// What a search needs of a model.
pub(crate) trait PairScorer: Sync {
    /// Whether a score costs so much that the pairs are best listed first, to score each only once.
    const IS_COSTLY: bool;

    fn comparators(&self) -> &Comparators;

    /// The odds of a pair, if they reach `least_odds`. They depend on no other record.
    fn odds_reaching(&self, records: [RecordIx; 2], least_odds: f64) -> Option<f64>;

    /// Brings these records into the processor's cache, as they are about to be scored.
    fn warm(&self, records: &[RecordIx]);
}

/// A model's blocking passes, ready to run on the records of an input.
pub(crate) struct CandidateSearch<'a, S> {
    pub input: &'a ModelInput<'a>,
    pub scorer: &'a S,
    /// Each record's values of each blocking key.
    pub keys: &'a [Cells],
    /// For each pass, the positions of its keys in `keys`.
    pub passes: &'a [Vec<usize>],
}

/// Some blocks that one task searches. A block is the records that share all the keys of a pass.
type Batch = Lists<RecordIx>;

impl<S: PairScorer> CandidateSearch<'_, S> {
    /// The pairs that share every key of some pass and reach `least_odds`, in order.
    pub fn pairs_reaching(&self, least_odds: f64) -> Result<Vec<ScoredPair>, OverBudget> {
        let score = |records| {
            let odds = self.scorer.odds_reaching(records, least_odds)?;
            Some(ScoredPair { records, odds })
        };
        if S::IS_COSTLY {
            let mut pairs = self.filter_map_pairs(Some)?;
            pairs.par_sort_unstable_by_key(|&records| sort_key(records));
            pairs.dedup();
            return Ok(pairs.into_par_iter().filter_map(score).collect());
        }
        let mut found = self.filter_map_pairs(score)?;
        found.par_sort_unstable_by_key(|pair| sort_key(pair.records));
        found.dedup_by_key(|pair| pair.records);
        found.shrink_to_fit();
        Ok(found)
    }

    /// The connected components of the pairs that reach `least_odds`. A pair that is connected
    /// already needs no score.
    pub fn components(&self, least_odds: f64) -> Result<UnionFind, OverBudget> {
        let components = UnionFind::new(self.input.table.len());
        self.filter_map_pairs(|[a, b]| {
            let are_apart = components.root(a.index()) != components.root(b.index());
            if are_apart && self.scorer.odds_reaching([a, b], least_odds).is_some() {
                components.join(a.index(), b.index());
            }
            None::<()>
        })?;
        Ok(components)
    }

    /// Calls `visit` on each candidate pair, and collects what it returns.
    fn filter_map_pairs<T: Send>(
        &self,
        visit: impl Fn([RecordIx; 2]) -> Option<T> + Sync,
    ) -> Result<Vec<T>, OverBudget> {
        let (batches_by_pass, oversized_by_pass): (Vec<_>, Vec<_>) = self
            .passes
            .par_iter()
            .with_max_len(1)
            .map(|pass| {
                let batches = self.batches_of(pass);
                let oversized = self.records_in_oversized_blocks(&batches);
                (batches, oversized)
            })
            .unzip();
        let pairs: u64 = batches_by_pass
            .iter()
            .flatten()
            .flat_map(Lists::iter)
            .map(|block| self.pairs_of(block).count() as u64)
            .sum();
        if pairs > self.input.max_pairs {
            return Err(OverBudget { pairs });
        }
        let mut found = Vec::new();
        for (pass, batches) in batches_by_pass.into_iter().enumerate() {
            let found_by_batch: Vec<Vec<T>> = batches
                .into_par_iter()
                .with_max_len(1)
                .map(|batch| self.search_batch(batch, &oversized_by_pass[..pass], &visit))
                .collect();
            for found_in_batch in found_by_batch {
                found.extend(found_in_batch);
            }
        }
        Ok(found)
    }

    fn batches_of(&self, pass: &[usize]) -> Vec<Batch> {
        let keys: Vec<&Cells> = pass
            .iter()
            .map(|&key| &self.keys[key])
            .chain(&self.input.parents)
            .collect();
        let by_task = for_each_batch_across(
            &self.input.records,
            &keys,
            &self.input.registers,
            |kept: &mut Vec<Batch>, batch| {
                kept.push(batch.clone());
            },
        );
        by_task.into_iter().flatten().collect()
    }

    /// Visits the pairs of these blocks that no earlier pass had. `earlier_oversized` has, for each
    /// earlier pass, the sorted records of its oversized blocks.
    fn search_batch<T>(
        &self,
        blocks: Batch,
        earlier_oversized: &[Vec<RecordIx>],
        visit: impl Fn([RecordIx; 2]) -> Option<T>,
    ) -> Vec<T> {
        let blocks = self.sort_oversized(blocks);
        let records = blocks.items();
        let earlier = EarlierPasses::new(self, earlier_oversized, records);
        let mut queue = PairQueue::new(self.scorer, records);
        let mut found = Vec::new();
        let order = |a, b| self.scorer.comparators().order(a, b);
        for block in 0..blocks.len() {
            let start = blocks.span(block).start;
            self.pairs_of(blocks.get(block))
                .for_each(order, |position, partners| {
                    let a = start + position;
                    for b in start + partners.start..start + partners.end {
                        if !earlier.had_pair(a, b) {
                            queue.push(a, b);
                        }
                    }
                    if queue.is_full() {
                        found.extend(queue.warm_and_drain().filter_map(&visit));
                    }
                });
        }
        found.extend(queue.warm_and_drain().filter_map(&visit));
        found
    }

    fn pairs_of<'b>(&'b self, block: &'b [RecordIx]) -> BlockPairs<'b> {
        let registers = &self.input.registers;
        BlockPairs { registers, block }
    }

    fn sort_oversized(&self, blocks: Batch) -> Batch {
        if !blocks
            .iter()
            .any(|block| self.pairs_of(block).is_oversized())
        {
            return blocks;
        }
        let mut sorted = Batch::default();
        for block in blocks.iter() {
            let pairs = self.pairs_of(block);
            if pairs.is_oversized() {
                sorted.push(pairs.sort(|a, b| self.scorer.comparators().order(a, b)));
            } else {
                sorted.push(block.iter().copied());
            }
        }
        sorted
    }

    /// The result is sorted.
    fn records_in_oversized_blocks(&self, batches: &[Batch]) -> Vec<RecordIx> {
        let mut records: Vec<RecordIx> = batches
            .iter()
            .flat_map(Lists::iter)
            .filter(|block| self.pairs_of(block).is_oversized())
            .flatten()
            .copied()
            .collect();
        records.sort_unstable();
        records
    }
}

fn sort_key([a, b]: [RecordIx; 2]) -> u64 {
    u64::from(a.0) << 32 | u64::from(b.0)
}

/// Tells which pairs of a batch an earlier pass has visited already.
struct EarlierPasses<'a> {
    passes: &'a [Vec<usize>],
    /// For each of those passes, the sorted records of its oversized blocks.
    oversized: &'a [Vec<RecordIx>],
    /// The batch's records.
    records: &'a [RecordIx],
    /// Those records' values of each key. A key that none of the passes reads is left empty.
    keys: Vec<Gathered<'a>>,
}

impl<'a> EarlierPasses<'a> {
    fn new<S>(
        search: &CandidateSearch<'a, S>,
        oversized: &'a [Vec<RecordIx>],
        records: &'a [RecordIx],
    ) -> Self {
        let passes = &search.passes[..oversized.len()];
        let mut keys = Vec::with_capacity(search.keys.len());
        for (key, cells) in search.keys.iter().enumerate() {
            let is_read = passes.iter().any(|pass| pass.contains(&key));
            keys.push(cells.gather(if is_read { records } else { &[] }));
        }
        Self {
            passes,
            oversized,
            records,
            keys,
        }
    }

    /// `a` and `b` are positions in the batch. A pass may have skipped a pair of an oversized
    /// block, so such a pair does not count.
    #[inline]
    fn had_pair(&self, a: usize, b: usize) -> bool {
        self.passes
            .iter()
            .zip(self.oversized)
            .any(|(pass, oversized)| {
                pass.iter().all(|&key| self.keys[key].share_a_value(a, b))
                    && oversized.binary_search(&self.records[a]).is_err()
            })
    }
}

/// Holds pairs back, so that their records can be loaded into the processor's cache together.
struct PairQueue<'a, S> {
    scorer: &'a S,
    /// The batch's records.
    records: &'a [RecordIx],
    pairs: Vec<[RecordIx; 2]>,
    /// The records of `pairs` that have not been loaded yet.
    cold: Vec<RecordIx>,
    /// Whether each of the batch's records has been put in `cold`, now or before.
    is_seen: Vec<bool>,
}

impl<'a, S: PairScorer> PairQueue<'a, S> {
    fn new(scorer: &'a S, records: &'a [RecordIx]) -> Self {
        Self {
            scorer,
            records,
            pairs: Vec::new(),
            cold: Vec::new(),
            is_seen: vec![false; records.len()],
        }
    }

    /// `a` and `b` are positions in the batch.
    #[inline]
    fn push(&mut self, a: usize, b: usize) {
        let record_a = self.records[a];
        let record_b = self.records[b];
        self.pairs
            .push([record_a.min(record_b), record_a.max(record_b)]);
        for position in [a, b] {
            if !self.is_seen[position] {
                self.is_seen[position] = true;
                self.cold.push(self.records[position]);
            }
        }
    }

    #[inline]
    fn is_full(&self) -> bool {
        self.pairs.len() >= PAIRS_PER_WARMING
    }

    fn warm_and_drain(&mut self) -> impl Iterator<Item = [RecordIx; 2]> {
        self.scorer.warm(&self.cold);
        self.cold.clear();
        self.pairs.drain(..)
    }
}
