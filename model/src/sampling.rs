//! Ways to take a few records, or a pair of them, from many.

use fastrand::Rng;
use idemlink_records::{RecordIx, Registers};

/// All the items if there are no more than `most`, or else that many at even steps.
#[inline]
pub(crate) fn evenly_spaced<T: Copy>(items: &[T], most: usize) -> impl ExactSizeIterator<Item = T> {
    let count = items.len().min(most);
    (0..count).map(move |step| items[step * items.len() / count])
}

/// Two different records of a block, with the earlier first.
pub(crate) fn random_pair(block: &[RecordIx], random: &mut Rng) -> [RecordIx; 2] {
    let size = block.len() as u64;
    let first = random.u64(..size);
    let second = (first + random.u64(1..size)) % size;
    let a = block[first as usize];
    let b = block[second as usize];
    [a.min(b), a.max(b)]
}

/// As [`random_pair`] for a sorted block, but never two rows of one register.
pub(crate) fn random_pair_across(
    block: &[RecordIx],
    registers: &Registers,
    random: &mut Rng,
) -> [RecordIx; 2] {
    if registers.is_empty() {
        return random_pair(block, random);
    }
    let mut chosen = random.u64(..registers.count_pairs(block) as u64) as usize;
    for segment in registers.segments(block) {
        let [inside, with_later] = segment.pair_counts(block.len());
        let later = &block[segment.positions.end..];
        let records = &block[segment.positions];
        if chosen < with_later {
            return [records[chosen / later.len()], later[chosen % later.len()]];
        }
        if chosen < with_later + inside {
            return random_pair(records, random);
        }
        chosen -= with_later + inside;
    }
    unreachable!("the block's pairs are those of its segments")
}
