//! The sample of pairs that a model is trained on.
//!
//! Nearly all random pairs are strangers, so most pairs are drawn from *strata*: the pairs that
//! share some keys. Each is weighted by the inverse of its chance of being drawn, so that no key
//! biases what is learnt. A register's own pairs are never drawn.

use fastrand::Rng;
use idemlink_blocking::for_each_batch_across;
use idemlink_records::{Cells, Lists, RecordIx};
use rayon::prelude::*;

use crate::ModelInput;
use crate::comparators::{Comparators, Comparison};
use crate::mixture::{ACROSS_SOURCES, source_pair};
use crate::sampling::random_pair_across;

/// How many pairs are drawn from all pairs.
const RANDOM_PAIRS: u64 = 60_000;
/// How many pairs are drawn from all the strata with keys together.
const KEYED_PAIRS: u64 = 120_000;
/// How many pairs are drawn from inside the clusters that a round found.
const CLUSTERED_PAIRS: u64 = 20_000;
const PAIRS_PER_TASK: usize = 128;

pub(super) struct SampledPair {
    pub records: [RecordIx; 2],
    /// The [`source_pair`] of the records.
    pub source_pair: usize,
    /// How many of the table's pairs it stands for.
    pub weight: f64,
}

/// Weighted pairs, each with the comparison of every field.
pub(super) struct Sample {
    pub pairs: Vec<SampledPair>,
    /// The weight of one draw of a pair that shares no key, which is the highest.
    pub random_pair_weight: f64,
    /// A row for each pair, with an entry for each field.
    comparisons: Vec<Option<Comparison>>,
    fields: usize,
}

/// The pairs that share some keys, and the share of them that was drawn.
struct Stratum<'a> {
    keys: Vec<&'a Cells>,
    sampling_rate: f64,
}

impl Stratum<'_> {
    fn contains(&self, [a, b]: [RecordIx; 2]) -> bool {
        self.keys
            .iter()
            .all(|key| !key.of(a).is_empty() && key.of(a) == key.of(b))
    }
}

impl Sample {
    /// Pairs from all over the table, whatever their parents.
    pub fn random(input: &ModelInput, comparators: &Comparators) -> Self {
        let (drawn, _) = draw(input, &[], RANDOM_PAIRS, usize::MAX);
        let pairs = drawn.into_iter().map(|records| SampledPair {
            records,
            source_pair: ACROSS_SOURCES,
            weight: 1.0,
        });
        Self::compared(pairs.collect(), 1.0, comparators)
    }

    /// Pairs from each stratum and from all pairs.
    ///
    /// Each of `strata` lists positions in `keys`, which have one value per record at most.
    pub fn stratified(
        input: &ModelInput,
        comparators: &Comparators,
        keys: &[Cells],
        strata: &[Vec<usize>],
    ) -> Self {
        // One further stratum has no keys, and so holds all pairs.
        let keyless = strata.len();
        let (drawn, strata): (Vec<_>, Vec<_>) = (0..=keyless)
            .into_par_iter()
            .map(|stratum| {
                let (positions, wanted) = match strata.get(stratum) {
                    Some(positions) => (positions.as_slice(), KEYED_PAIRS / strata.len() as u64),
                    None => (&[][..], RANDOM_PAIRS),
                };
                let stratum_keys = positions.iter().map(|&key| &keys[key]);
                let keys: Vec<&Cells> = input.parents.iter().chain(stratum_keys).collect();
                let (drawn, sampling_rate) = draw(input, &keys, wanted, stratum);
                (
                    drawn,
                    Stratum {
                        keys,
                        sampling_rate,
                    },
                )
            })
            .unzip();
        let mut drawn = drawn.concat();
        drawn.par_sort_unstable();

        let pairs: Vec<SampledPair> = drawn
            .par_chunk_by(|a, b| a == b)
            .map(|draws| {
                let weight = draws.len() as f64 / expected_draws(&strata, draws[0]);
                SampledPair::new(input, draws[0], weight)
            })
            .collect();
        Self::compared(pairs, strata[keyless].sampling_rate.recip(), comparators)
    }

    /// Draws the pairs that share one of these `labels` anew, in place of those that the sample has.
    ///
    /// In a large table, few draws are matches, and nearly all of those agree exactly in some key.
    /// Once a round has found clusters, their pairs show every kind of error.
    pub fn redraw_inside(&mut self, input: &ModelInput, comparators: &Comparators, labels: &Cells) {
        let keys = vec![labels];
        let (mut drawn, sampling_rate) = draw(input, &keys, CLUSTERED_PAIRS, usize::MAX);
        let stratum = Stratum {
            keys,
            sampling_rate,
        };
        self.retain(|pair| !stratum.contains(pair.records));

        drawn.sort_unstable();
        let pairs = drawn
            .chunk_by(|a, b| a == b)
            .map(|draws| SampledPair::new(input, draws[0], draws.len() as f64 / sampling_rate));
        let added = Self::compared(pairs.collect(), self.random_pair_weight, comparators);
        self.pairs.extend(added.pairs);
        self.comparisons.extend(added.comparisons);
    }

    fn retain(&mut self, is_kept: impl Fn(&SampledPair) -> bool) {
        let mut kept = 0;
        for pair in 0..self.pairs.len() {
            if is_kept(&self.pairs[pair]) {
                self.pairs.swap(kept, pair);
                let row = pair * self.fields..(pair + 1) * self.fields;
                self.comparisons.copy_within(row, kept * self.fields);
                kept += 1;
            }
        }
        self.pairs.truncate(kept);
        self.comparisons.truncate(kept * self.fields);
    }

    fn compared(
        pairs: Vec<SampledPair>,
        random_pair_weight: f64,
        comparators: &Comparators,
    ) -> Self {
        let fields = comparators.fields.len();
        let mut comparisons = vec![None; pairs.len() * fields];
        comparisons
            .par_chunks_mut(fields.max(1) * PAIRS_PER_TASK)
            .zip(pairs.par_chunks(PAIRS_PER_TASK))
            .for_each(|(rows, pairs)| compare_pairs(comparators, pairs, rows));
        Self {
            pairs,
            random_pair_weight,
            comparisons,
            fields,
        }
    }

    /// The comparison of each field, for the pair at this position.
    pub fn comparisons(&self, pair: usize) -> &[Option<Comparison>] {
        &self.comparisons[pair * self.fields..][..self.fields]
    }
}

impl SampledPair {
    fn new(input: &ModelInput, records: [RecordIx; 2], weight: f64) -> Self {
        let [a, b] = records;
        Self {
            records,
            source_pair: source_pair(input.source_of(a), input.source_of(b)),
            weight,
        }
    }
}

/// How many times a pair is expected to be drawn, over all the strata that contain it.
fn expected_draws(strata: &[Stratum], pair: [RecordIx; 2]) -> f64 {
    strata
        .iter()
        .filter(|stratum| stratum.contains(pair))
        .map(|stratum| stratum.sampling_rate)
        .sum()
}

/// Fills a row of `rows` for each pair.
fn compare_pairs(
    comparators: &Comparators,
    pairs: &[SampledPair],
    rows: &mut [Option<Comparison>],
) {
    let records: Vec<RecordIx> = pairs.iter().flat_map(|pair| pair.records).collect();
    for comparator in &comparators.fields {
        comparator.warm(&records);
    }
    for (pair, row) in pairs.iter().zip(rows.chunks_mut(comparators.fields.len())) {
        let [a, b] = pair.records;
        for (field, comparison) in row.iter_mut().enumerate() {
            *comparison = comparators.compare(field, a, b);
        }
    }
}

/// Draws evenly, with replacement, from the pairs that share all of `keys`. If there are no more
/// than `wanted`, it takes each once. It also returns the sampling rate.
fn draw(
    input: &ModelInput,
    keys: &[&Cells],
    wanted: u64,
    seed: usize,
) -> (Vec<[RecordIx; 2]>, f64) {
    let registers = &input.registers;
    let mut blocks = Lists::default();
    for blocks_of_task in for_each_batch_across(&input.records, keys, registers, Lists::append) {
        blocks.append(&blocks_of_task);
    }
    let mut all_pairs = 0;
    let mut cumulative_pairs = Vec::with_capacity(blocks.len());
    for block in blocks.iter() {
        all_pairs += registers.count_pairs(block) as u64;
        cumulative_pairs.push(all_pairs);
    }
    if all_pairs <= wanted {
        let every_pair = blocks.iter().flat_map(|block| registers.pairs(block));
        return (every_pair.collect(), 1.0);
    }
    let mut random = Rng::with_seed(seed as u64);
    let mut pairs = Vec::with_capacity(wanted as usize);
    for _ in 0..wanted {
        let chosen = random.u64(..all_pairs);
        let block = blocks.get(cumulative_pairs.partition_point(|&end| end <= chosen));
        pairs.push(random_pair_across(block, registers, &mut random));
    }
    (pairs, wanted as f64 / all_pairs as f64)
}
