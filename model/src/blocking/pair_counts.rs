//! Estimates how many candidate pairs a blocking pass would give, from a sample of the records.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use fastrand::Rng;
use foldhash::HashMap;
use idemlink_blocking::for_each_batch_across;
use idemlink_records::{Cells, Lists, RecordIx, Registers, ValueIx};
use rayon::prelude::*;

use crate::ModelInput;

/// About this many records are sampled, and as many of the largest register's rows.
const RECORDS_SAMPLED: u64 = 12_000;

/// Counts the pairs that share any given keys.
pub(crate) struct PairCounter {
    /// The sampled records, numbered from zero among themselves.
    records: Vec<RecordIx>,
    keys: Vec<SampledKey>,
    /// The records' parent clusters, which act as one more key of every pass.
    parents: Option<SampledKey>,
    /// The registers among the sampled records.
    registers: Registers,
    /// The sampled rows of the largest register.
    rows: Range<usize>,
    /// How many of that register's rows each of those stands for.
    row_weight: f64,
    /// How many of the other records each other sampled record stands for.
    record_weight: f64,
    /// The counts so far, by their keys. Both rounds of training ask for much the same ones.
    cache: Mutex<HashMap<Vec<usize>, f64>>,
}

/// How many of the sample's pairs share some keys.
#[derive(Default)]
struct SampledPairs {
    all: usize,
    /// Those that have a row of the largest register.
    with_a_row: usize,
}

/// The sampled records' values of one key. The values too are numbered among themselves.
struct SampledKey {
    cells: Cells,
    distinct_values: usize,
}

impl SampledKey {
    fn new(key: &Cells, sampled: &[RecordIx]) -> Self {
        let gathered = key.gather(sampled);
        let mut renumbered = HashMap::default();
        let mut cells = Cells::with_capacity(sampled.len());
        let mut cell = Vec::new();
        for row in 0..sampled.len() {
            for &value in gathered.get(row) {
                let next = ValueIx::new(renumbered.len());
                cell.push(*renumbered.entry(value).or_insert(next));
            }
            cells.push_set(&mut cell);
        }
        Self {
            cells,
            distinct_values: renumbered.len(),
        }
    }
}

impl PairCounter {
    pub fn new(input: &ModelInput, keys: &[Cells]) -> Self {
        let all = &input.records;
        let mut random = Rng::with_seed(0);
        let register = input.registers.largest(all);
        let listed = all.len() - register.len();
        let mut sampled = Vec::new();
        let mut rows = 0..0;
        for (position, &record) in all.iter().enumerate() {
            let is_row = register.contains(&position);
            let drawn_from = if is_row { register.len() } else { listed };
            if random.u64(..drawn_from as u64) < RECORDS_SAMPLED {
                sampled.push(record);
                if is_row {
                    rows = sampled.len() - rows.len() - 1..sampled.len();
                }
            }
        }
        let parents = input.parents.as_ref();
        Self {
            records: RecordIx::all(sampled.len()).collect(),
            keys: keys
                .par_iter()
                .map(|key| SampledKey::new(key, &sampled))
                .collect(),
            parents: parents.map(|parents| SampledKey::new(parents, &sampled)),
            registers: input.registers.among(&sampled),
            row_weight: register.len() as f64 / rows.len().max(1) as f64,
            record_weight: listed as f64 / (sampled.len() - rows.len()).max(1) as f64,
            rows,
            cache: Mutex::default(),
        }
    }

    /// About how many of the table's pairs share all the keys at these positions.
    pub fn pairs(&self, keys: &[usize]) -> f64 {
        if let Some(&pairs) = self.lock_cache().get(keys) {
            return pairs;
        }
        let sampled = self.sampled_pairs(keys);
        let pairs = (sampled.all - sampled.with_a_row) as f64 * self.record_weight.powi(2)
            + sampled.with_a_row as f64 * self.record_weight * self.row_weight;
        self.lock_cache().insert(keys.to_vec(), pairs);
        pairs
    }

    fn sampled_pairs(&self, keys: &[usize]) -> SampledPairs {
        let mut keys: Vec<&SampledKey> = keys
            .iter()
            .map(|&key| &self.keys[key])
            .chain(&self.parents)
            .collect();
        // The most selective key goes first, which leaves the least to split by the others.
        keys.sort_by_key(|key| Reverse(key.distinct_values));
        let cells: Vec<&Cells> = keys.into_iter().map(|key| &key.cells).collect();
        let count = |pairs: &mut SampledPairs, blocks: &Lists<RecordIx>| {
            for block in blocks.iter() {
                let [start, end] = [self.rows.start, self.rows.end]
                    .map(|bound| block.partition_point(|record| record.index() < bound));
                pairs.all += self.registers.count_pairs(block);
                pairs.with_a_row += (end - start) * (block.len() - (end - start));
            }
        };
        let counts = for_each_batch_across(&self.records, &cells, &self.registers, count);
        SampledPairs {
            all: counts.iter().map(|pairs| pairs.all).sum(),
            with_a_row: counts.iter().map(|pairs| pairs.with_a_row).sum(),
        }
    }

    fn lock_cache(&self) -> MutexGuard<'_, HashMap<Vec<usize>, f64>> {
        self.cache.lock().expect("no holder of the lock panics")
    }
}
