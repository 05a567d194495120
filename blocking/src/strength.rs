//! How strongly a pair meets a rule.

/// Similarities are summed in whole steps, so that equal links tie whatever the order of their
/// tests. A similarity of 1 has this many.
const STEPS: f64 = 1e9;

/// Rounds a score to the four decimals that the outputs show.
pub fn rounded_score(score: f64) -> f64 {
    (score * 1e4).round() / 1e4
}

/// Orders the links of one rule. The stronger link has the higher probability, or else more tests
/// that hold, or else more similar values.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Strength {
    // The derived order compares these fields from first to last.
    /// The model's probability in [`STEPS`], if the rule reads it.
    probability: Option<u32>,
    tests_met: u32,
    /// The sum of the similarities in the tests that are met, in [`STEPS`].
    similarity: u64,
    tests: u32,
}

impl Strength {
    /// The strength as a number from 0 to 1, in four decimals. Scores order as strengths do.
    pub fn score(self) -> f64 {
        let score = match self.probability {
            Some(steps) => f64::from(steps) / STEPS,
            None => {
                let mean_similarity =
                    self.similarity as f64 / STEPS / f64::from(self.tests_met.max(1));
                (f64::from(self.tests_met) + mean_similarity) / f64::from(self.tests + 1)
            }
        };
        rounded_score(score)
    }

    pub(crate) fn set_probability(&mut self, probability: f64) {
        self.probability = Some((probability * STEPS).round() as u32);
    }

    pub(crate) fn add_met_test(&mut self, similarity: f64) {
        self.tests += 1;
        self.tests_met += 1;
        self.similarity += (similarity * STEPS).round() as u64;
    }

    pub(crate) fn add_unmet_test(&mut self) {
        self.tests += 1;
    }
}
