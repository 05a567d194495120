//! What conditions need of the model behind `probability`.

use idemlink_records::{Cells, RecordIx};

/// Two records, the earlier first, and the probability that they are one thing.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ScoredPair {
    pub records: [RecordIx; 2],
    pub probability: f64,
}

pub trait PairModel: Send + Sync {
    fn probability(&self, a: RecordIx, b: RecordIx) -> f64;

    fn cut(&self) -> f64;

    /// Records that are equal in all of these are alike to the model.
    fn cells(&self) -> Vec<&Cells>;

    /// The pairs that its own blocking found, but for those too unlikely for any rule.
    fn candidates(&self) -> &[ScoredPair];
}
