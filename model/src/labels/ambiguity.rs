//! How many other doubtful pairs surround a pair.
//!
//! A tangle of lookalikes, such as the people who were all given one date of birth, raises many
//! questions, and most of their answers are "apart". Those say little of a lone pair with the same
//! evidence, and clustering already weighs a record's choices against each other. So ambiguity is a
//! covariate of the regression, whose weight is fitted and then dropped.

use idemlink_blocking::{PairModel, ScoredPair, probability};
use idemlink_records::RecordIx;

use crate::applied::AppliedModel;

/// The standard deviation of the prior of its weight.
pub(super) const DEVIATION: f64 = 2.0;

pub(super) struct Ambiguity<'a> {
    model: &'a AppliedModel,
    /// For each record, the sum of the [`doubt`] of its candidate pairs.
    of_record: Vec<f64>,
    /// That of a usual doubtful pair, for which the corrections hold.
    usual: f64,
}

/// This is 1 at even odds, and near 0 for a pair that is sure either way.
fn doubt(odds: f64) -> f64 {
    let probability = probability(odds);
    4.0 * probability * (1.0 - probability)
}

impl<'a> Ambiguity<'a> {
    /// `sample` has some of the model's candidates.
    pub fn new(model: &'a AppliedModel, records: usize, sample: &[ScoredPair]) -> Self {
        let mut of_record = vec![0.0; records];
        for pair in model.candidates() {
            for record in pair.records {
                of_record[record] += doubt(pair.odds);
            }
        }
        let mut ambiguity = Self {
            model,
            of_record,
            usual: 0.0,
        };
        ambiguity.usual = ambiguity.median(sample);
        ambiguity
    }

    /// The logarithm of the doubt around a pair, less that around a usual one.
    pub fn of(&self, [a, b]: [RecordIx; 2]) -> f64 {
        let own = doubt(self.model.odds(&[a], &[b]));
        let around = self.of_record[a] + self.of_record[b] - 2.0 * own;
        libm::log1p(around.max(0.0)) - self.usual
    }

    /// The median ambiguity of these pairs. Each counts by its doubt, and a tangle's pairs count
    /// less, as only a few of them can be matches.
    fn median(&self, pairs: &[ScoredPair]) -> f64 {
        let weigh = |pair: &ScoredPair| {
            let ambiguity = self.of(pair.records);
            (ambiguity, doubt(pair.odds) / libm::exp(ambiguity / 2.0))
        };
        let mut weighted = Vec::from_iter(pairs.iter().map(weigh));
        weighted.sort_by(|x, y| x.0.total_cmp(&y.0));
        let mut left = weighted.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0;
        for (ambiguity, weight) in weighted {
            left -= weight;
            if left <= 0.0 {
                return ambiguity;
            }
        }
        0.0
    }
}
