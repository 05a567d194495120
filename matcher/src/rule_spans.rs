//! The first and the last match rule that links each record, noted by many threads at once.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use idemlink_records::RecordIx;

const NO_RULE: u16 = u16::MAX;

pub(crate) struct RuleSpans(Vec<[AtomicU16; 2]>);

fn empty() -> [AtomicU16; 2] {
    [NO_RULE, 0].map(AtomicU16::new)
}

impl RuleSpans {
    pub fn new(records: usize) -> Self {
        Self((0..records).map(|_| empty()).collect())
    }

    pub fn clear(&mut self, record: RecordIx) {
        self.0[record] = empty();
    }

    #[inline]
    pub fn add(&self, record: RecordIx, rule: u16) {
        let [first, last] = &self.0[record];
        // Threads that note one record at once are on one rule, so no update can be lost.
        first.store(first.load(Relaxed).min(rule), Relaxed);
        last.store(last.load(Relaxed).max(rule), Relaxed);
    }

    pub fn first(&self, record: RecordIx) -> Option<u16> {
        Some(self.0[record][0].load(Relaxed)).filter(|&rule| rule != NO_RULE)
    }

    /// Per rule, how many records no other links.
    pub fn alone(&self, rules: usize) -> Vec<usize> {
        let mut counts = vec![0; rules];
        let spans = self.0.iter().map(|[first, last]| (first.load(Relaxed), last.load(Relaxed)));
        spans.filter(|(first, last)| first == last).for_each(|(rule, _)| counts[usize::from(rule)] += 1);
        counts
    }
}
