//! An inverted index over one large block, which finds the pairs that could pass a test.

use std::ops::Range;

use idemlink_records::RecordIx;
use rayon::prelude::*;

use crate::check::Check;
use crate::signatures::{IndexSide, add_signatures};

/// Some records under their signatures for one test. A record is known by its position among them.
pub(crate) struct SignatureIndex<'a> {
    check: &'a Check<'a>,
    records: Vec<RecordIx>,
    /// Sorted entries, each with a signature in its high half and a position in its low half.
    entries: Vec<u64>,
    /// For each bucket, where its entries start. An entry's top bits are its bucket.
    bucket_starts: Vec<usize>,
    /// The shift that leaves those top bits.
    bucket_shift: u32,
}

fn entry(signature: u32, position: usize) -> u64 {
    u64::from(signature) << 32 | position as u64
}

fn distinct_signatures(check: &Check, record: RecordIx, side: IndexSide) -> Vec<u32> {
    let mut signatures = Vec::new();
    add_signatures(check, record, side, &mut signatures);
    signatures.sort_unstable();
    signatures.dedup();
    signatures
}

impl<'a> SignatureIndex<'a> {
    /// The records before the position `first_indexed` can look others up, but cannot be found.
    pub fn new(check: &'a Check<'a>, records: Vec<RecordIx>, first_indexed: usize) -> Self {
        let mut entries: Vec<u64> = records
            .par_iter()
            .enumerate()
            .skip(first_indexed)
            .flat_map_iter(|(position, &record)| {
                distinct_signatures(check, record, IndexSide::Indexed)
                    .into_iter()
                    .map(move |signature| entry(signature, position))
            })
            .collect();
        entries.par_sort_unstable();

        let bucket_bits = (entries.len() / 4).max(2).ilog2().min(32);
        let bucket_shift = 64 - bucket_bits;
        let mut bucket_starts = vec![0; (1 << bucket_bits) + 1];
        for entry in &entries {
            bucket_starts[(entry >> bucket_shift) as usize + 1] += 1;
        }
        for bucket in 1..bucket_starts.len() {
            bucket_starts[bucket] += bucket_starts[bucket - 1];
        }
        Self {
            check,
            records,
            entries,
            bucket_starts,
            bucket_shift,
        }
    }

    /// The range of entries in which those of this signature lie.
    fn bucket(&self, signature: u32) -> Range<usize> {
        let bucket = (entry(signature, 0) >> self.bucket_shift) as usize;
        self.bucket_starts[bucket]..self.bucket_starts[bucket + 1]
    }

    /// For each signature that the record at this position looks up, the entries of the records
    /// from the position `first` on.
    fn postings(&self, position: usize, first: usize) -> impl Iterator<Item = &[u64]> {
        let signatures = distinct_signatures(self.check, self.records[position], IndexSide::Query);
        // These two loops do nothing but load, so that their cache misses overlap.
        let buckets: Vec<_> = signatures
            .iter()
            .map(|&signature| self.bucket(signature))
            .collect();
        std::hint::black_box(buckets.iter().fold(0, |sum, bucket| {
            sum ^ self.entries.get(bucket.start).unwrap_or(&0)
        }));
        signatures
            .into_iter()
            .zip(buckets)
            .map(move |(signature, bucket)| {
                let entries = &self.entries[bucket];
                let first_possible = entry(signature, first);
                let last_possible = entry(signature, u32::MAX as usize);
                let start = entries.partition_point(|&entry| entry < first_possible);
                let end = entries.partition_point(|&entry| entry <= last_possible);
                &entries[start..end]
            })
    }

    /// The positions from `first` on whose records could pass the test with the record at this one.
    pub fn candidates(&self, position: usize, first: usize) -> Vec<u32> {
        let mut positions: Vec<u32> = self
            .postings(position, first)
            .flatten()
            .map(|&entry| entry as u32)
            .collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    /// An upper bound on the number of candidate pairs, found without listing them.
    /// `first_partner` gives the first position that a position is compared with.
    pub fn pair_bound(&self, first_partner: impl Fn(usize) -> usize + Sync) -> u64 {
        (0..self.records.len())
            .into_par_iter()
            .map(|position| {
                let first = first_partner(position);
                let postings: usize = self.postings(position, first).map(<[u64]>::len).sum();
                let later_records = self.records.len() - first;
                postings.min(later_records) as u64
            })
            .sum()
    }
}
