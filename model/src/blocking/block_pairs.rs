//! Which pairs of one block are scored.
//!
//! They are all but a register's own, unless the block is *oversized*, as a placeholder makes one.
//! That is searched by the sorted neighbourhood method: a record meets only the next [`WINDOW`] in
//! sorted order. A register's rows are sorted apart from the other records, so that neither crowds
//! the other out of a window.

use std::cmp::Ordering;
use std::ops::Range;

use idemlink_records::{RecordIx, Registers, Segment};
use rayon::prelude::*;

/// A block with more pairs than this many records have is oversized.
pub const LARGEST_BLOCK: usize = 1000;
const WINDOW: usize = 50;

/// The pairs of a block. Its records are known by their positions in it.
#[derive(Clone, Copy)]
pub(super) struct BlockPairs<'a> {
    pub registers: &'a Registers,
    /// The records in order, or as [`sort`](Self::sort) has left them.
    pub block: &'a [RecordIx],
}

impl<'a> BlockPairs<'a> {
    #[inline]
    pub fn is_oversized(self) -> bool {
        self.block.len() > LARGEST_BLOCK
            && self.registers.count_pairs(self.block) > LARGEST_BLOCK * (LARGEST_BLOCK - 1) / 2
    }

    /// How many pairs are scored, or a few more.
    pub fn count(self) -> usize {
        if !self.is_oversized() {
            return self.registers.count_pairs(self.block);
        }
        let inside = self
            .unregistered()
            .map(|positions| positions.len() * WINDOW);
        let across = self.segment_pairs().map(|[few, _]| few.len() * 2 * WINDOW);
        inside.chain(across).sum()
    }

    /// The records of an oversized block, with each segment in this order.
    pub fn sort(self, order: impl Fn(RecordIx, RecordIx) -> Ordering + Sync) -> Vec<RecordIx> {
        let mut sorted = self.block.to_vec();
        for segment in self.registers.segments(self.block) {
            sorted[segment.positions].par_sort_unstable_by(|&a, &b| order(a, b));
        }
        sorted
    }

    /// Calls `visit` with a position and some that it pairs with, until it has had every pair. An
    /// oversized block must have been sorted by `order`.
    #[inline]
    pub fn for_each(
        self,
        order: impl Fn(RecordIx, RecordIx) -> Ordering,
        mut visit: impl FnMut(usize, Range<usize>),
    ) {
        if !self.is_oversized() {
            for (position, partners) in self.registers.partners(self.block) {
                visit(position, partners);
            }
            return;
        }
        for positions in self.unregistered() {
            for position in positions.clone() {
                let next = position + 1;
                visit(position, next..positions.end.min(next + WINDOW));
            }
        }
        for [few, many] in self.segment_pairs() {
            for position in few {
                let is_earlier = |&other: &RecordIx| order(other, self.block[position]).is_lt();
                let place = many.start + self.block[many.clone()].partition_point(is_earlier);
                let start = place.saturating_sub(WINDOW).max(many.start);
                visit(position, start..many.end.min(place + WINDOW));
            }
        }
    }

    /// The positions of each segment that is not a register's.
    fn unregistered(self) -> impl Iterator<Item = Range<usize>> + 'a {
        let segments = self.registers.segments(self.block);
        segments.filter_map(|segment| (!segment.is_register).then_some(segment.positions))
    }

    /// The positions of every two segments, the smaller first.
    fn segment_pairs(self) -> impl Iterator<Item = [Range<usize>; 2]> {
        let mut segments: Vec<Segment> = self.registers.segments(self.block).collect();
        segments.sort_by_key(|segment| segment.positions.len());
        let mut pairs = Vec::new();
        for (number, smaller) in segments.iter().enumerate() {
            for larger in &segments[number + 1..] {
                pairs.push([smaller.positions.clone(), larger.positions.clone()]);
            }
        }
        pairs.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The pairs of a block of `listed` records, and then the `rows` of a register. Every tenth row
    /// sorts next to a listed record.
    fn pairs(listed: usize, rows: usize) -> Vec<[usize; 2]> {
        let registers = Registers::from_spans(std::iter::once(listed..listed + rows));
        let text = |record: RecordIx| match record.index().checked_sub(listed) {
            Some(row) => row,
            None => 10 * record.index(),
        };
        let order = |a, b| text(a).cmp(&text(b));
        let block = BlockPairs {
            registers: &registers,
            block: &Vec::from_iter(RecordIx::all(listed + rows)),
        };
        let mut pairs = Vec::new();
        block.for_each(order, |a, others| pairs.extend(others.map(|b| [a, b])));
        assert!(pairs.len() <= block.count());
        pairs
    }

    #[test]
    fn a_few_records_meet_every_row_of_a_large_block() {
        assert_eq!(pairs(3, 20_000).len(), 3 + 3 * 20_000);
    }

    #[test]
    fn in_an_oversized_block_each_record_meets_the_rows_that_sort_next_to_it() {
        let pairs = pairs(200, 20_000);
        assert!(pairs.len() < 200 * 3 * WINDOW);
        assert!(pairs.iter().all(|&[a, _]| a < 200));
        for listed in 0..200 {
            assert!(pairs.contains(&[listed, 200 + 10 * listed]));
        }
    }
}
