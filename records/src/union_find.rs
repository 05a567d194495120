//! Disjoint sets, which give the connected components of the links.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::{Lists, RecordIx};

/// Disjoint sets that several threads can join at once. A set's root is its lowest member, whatever
/// the order of the joins.
pub struct UnionFind {
    parents: Vec<AtomicU32>,
}

impl UnionFind {
    /// Creates `count` sets, each with one of the items `0..count`.
    pub fn new(count: usize) -> Self {
        Self {
            parents: (0..count as u32).map(AtomicU32::new).collect(),
        }
    }

    /// Returns the lowest member of the item's set.
    #[inline]
    pub fn root(&self, mut item: usize) -> usize {
        loop {
            let parent = self.parents[item].load(Relaxed);
            let grandparent = self.parents[parent as usize].load(Relaxed);
            if parent == grandparent {
                return parent as usize;
            }
            // Any ancestor is a valid parent, so a race here only costs a step.
            self.parents[item].store(grandparent, Relaxed);
            item = grandparent as usize;
        }
    }

    /// Joins the records of each group into one set. No group may be empty.
    pub fn join_groups(&self, groups: &Lists<RecordIx>) {
        self.warm(groups.items());
        for group in groups.iter() {
            for record in &group[1..] {
                self.join(group[0].index(), record.index());
            }
        }
    }

    /// Brings the parents and grandparents of these records into the cache.
    fn warm(&self, records: &[RecordIx]) {
        let mut sum = 0;
        for record in records {
            let parent = self.parents[record.index()].load(Relaxed);
            sum ^= self.parents[parent as usize].load(Relaxed);
        }
        std::hint::black_box(sum);
    }

    /// Joins the sets of two items, and returns whether they were two. Meanwhile, no other thread
    /// may change either set.
    #[inline]
    pub fn join_if_apart(&self, a: usize, b: usize) -> bool {
        let are_apart = self.root(a) != self.root(b);
        if are_apart {
            self.join(a, b);
        }
        are_apart
    }

    /// Joins the sets of two items.
    #[inline]
    pub fn join(&self, a: usize, b: usize) {
        loop {
            let root_a = self.root(a);
            let root_b = self.root(b);
            let low = root_a.min(root_b) as u32;
            let high = root_a.max(root_b) as u32;
            // The exchange fails if another thread has just given `high` a parent. Then try again.

            if low == high
                || self.parents[high as usize]
                    .compare_exchange(high, low, Relaxed, Relaxed)
                    .is_ok()
            {
                return;
            }
        }
    }
}
