//! Drops the rows of a register that share a pass's keys with no other record.
//!
//! A Bloom filter holds the key combinations of the other records. Checking the rows against it
//! reads each key in order, which is far quicker than sorting by them.

use std::borrow::Cow;

use idemlink_records::{Cells, RecordIx, Registers, ValueIx};

/// With one hash function, this lets through about one in so many rows that match nothing.
const BITS_PER_COMBINATION: usize = 64;
const ODD_MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// The sorted records, without most of those rows of the largest register that share a value of
/// every key with no record outside it.
pub(crate) fn without_unmatched_rows<'a>(
    records: &'a [RecordIx],
    keys: &[&Cells],
    registers: &Registers,
) -> Cow<'a, [RecordIx]> {
    let register = registers.largest(records);
    if register.is_empty() || keys.is_empty() {
        return Cow::Borrowed(records);
    }
    let before = &records[..register.start];
    let after = &records[register.end..];
    let mut wanted = Vec::new();
    for &other in before.iter().chain(after) {
        any_combination(keys, other, 0, &mut |hash| {
            wanted.push(hash);
            false
        });
    }
    let filter = BloomFilter::of(&wanted);

    let mut kept = before.to_vec();
    for &row in &records[register] {
        let may_match = match only_combination(keys, row) {
            Some(hash) => filter.may_have(hash),
            None => any_combination(keys, row, 0, &mut |hash| filter.may_have(hash)),
        };
        if may_match {
            kept.push(row);
        }
    }
    kept.extend(after);
    Cow::Owned(kept)
}

#[inline(always)]
fn mix(hash: u64, value: ValueIx) -> u64 {
    (hash.rotate_left(32) ^ u64::from(value.0)).wrapping_mul(ODD_MULTIPLIER)
}

/// The hash of a record's values, if it has exactly one in every key. Nearly all have.
#[inline(always)]
fn only_combination(keys: &[&Cells], record: RecordIx) -> Option<u64> {
    let mut values = keys.iter().map(|key| key.only(record.index()));
    values.try_fold(0, |hash, value| Some(mix(hash, value?)))
}

/// Whether `test` accepts the hash of some choice of one value from each key.
fn any_combination(
    keys: &[&Cells],
    record: RecordIx,
    hash: u64,
    test: &mut impl FnMut(u64) -> bool,
) -> bool {
    let Some((key, later_keys)) = keys.split_first() else {
        return test(hash);
    };
    let mut values = key.of(record).iter();
    values.any(|&value| any_combination(later_keys, record, mix(hash, value), test))
}

struct BloomFilter {
    words: Vec<u64>,
    /// A hash's bit is given by what is left of it after this shift to the right.
    shift: u32,
}

impl BloomFilter {
    fn of(hashes: &[u64]) -> Self {
        let bits = (hashes.len().max(1) * BITS_PER_COMBINATION).next_power_of_two();
        let mut filter = Self {
            words: vec![0; bits / 64],
            shift: u64::BITS - bits.ilog2(),
        };
        for hash in hashes {
            let bit = (hash >> filter.shift) as usize;
            filter.words[bit / 64] |= 1 << (bit % 64);
        }
        filter
    }

    #[inline(always)]
    fn may_have(&self, hash: u64) -> bool {
        let bit = (hash >> self.shift) as usize;
        self.words[bit / 64] >> (bit % 64) & 1 == 1
    }
}
