//! Turns known clusters into labelled pairs.

use idemlink_blocking::{ScoredPair, probability};

use super::learning::Example;
use crate::applied::AppliedModel;
use crate::sampling::evenly_spaced;

/// More pairs than this would change no weight.
const MOST_EXAMPLES: usize = 20_000;

/// The candidate pairs of which both records have a known cluster. They are chosen by their
/// evidence and not by their label, so the regression's probabilities hold for all candidates.
pub(super) fn examples(applied: &AppliedModel, clusters: &[Option<u32>]) -> Vec<Example> {
    let known_ends = |pair: &ScoredPair| {
        let ends = pair.records.iter();
        ends.filter(|&&record| clusters[record].is_some()).count()
    };
    let mut labelled = Vec::new();
    let mut half_labelled = Vec::new();
    for &pair in &applied.candidates {
        match known_ends(&pair) {
            2 => labelled.push(pair),
            1 => half_labelled.push(pair),
            _ => {}
        }
    }
    let selection_bias = selection_bias(&labelled, &half_labelled);
    evenly_spaced(&labelled, MOST_EXAMPLES)
        .map(|ScoredPair { records, .. }| Example {
            records,
            is_match: clusters[records[0]] == clusters[records[1]],
            count: 1.0,
            selection_bias,
        })
        .collect()
}

/// How much likelier a match is to have both records in the truth than a non-match is, as a
/// logarithm. A truth of some whole clusters has all their matches, but few of their non-matches.
/// It is the correction that a case-control study makes, with the model's estimate of which
/// pairs are matches.
fn selection_bias(labelled: &[ScoredPair], half_labelled: &[ScoredPair]) -> f64 {
    let share_labelled = |share_of: fn(f64) -> f64| {
        let count = |pairs: &[ScoredPair]| -> f64 {
            let probabilities = pairs.iter().map(|pair| probability(pair.odds));
            probabilities.map(share_of).sum()
        };
        let both = count(labelled) + 1.0;
        // A pair with one labelled record could have been reached from only one of its ends.
        both / (both + count(half_labelled) / 2.0)
    };
    libm::log(share_labelled(|of_match| of_match) / share_labelled(|of_match| 1.0 - of_match))
}
