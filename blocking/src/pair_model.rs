//! What conditions and clusters need of the model behind `probability`.

use idemlink_records::{Cells, RecordIx};

/// Two records, the earlier first, and the odds that they are one thing.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ScoredPair {
    pub records: [RecordIx; 2],
    /// Not a probability, which could not tell the surest pairs apart.
    pub odds: f64,
}

pub fn probability(odds: f64) -> f64 {
    odds / (1.0 + odds)
}

pub trait PairModel: Send + Sync {
    /// The odds that two sets of records, each one thing and in order, are the same thing.
    fn odds(&self, a: &[RecordIx], b: &[RecordIx]) -> f64;

    fn probability(&self, a: RecordIx, b: RecordIx) -> f64 {
        probability(self.odds(&[a], &[b]))
    }

    /// Brings these records into the cache, to be asked about next.
    fn warm(&self, records: &[RecordIx]);

    fn cut(&self) -> f64;

    /// Records that are equal in all of these are alike to the model.
    fn cells(&self) -> Vec<&Cells>;

    /// The pairs that its own blocking found, in order, but for those too unlikely for any rule.
    fn candidates(&self) -> &[ScoredPair];

    /// Whether its own blocking finds this pair.
    fn compares(&self, a: RecordIx, b: RecordIx) -> bool;
}
