//! The second stage of training, which fits weights by regression.
//!
//! Where a source lists each thing once, at most one of a record's neighbours there is its match.
//! So its runners-up are known non-matches that look much like matches, and that is the label which
//! a regression needs. Each iteration shares every record out among its rivals, and fits the
//! weights to those shares.

use idemlink_blocking::{ScoredPair, probability};
use idemlink_records::Lists;
use idemlink_rules::Level;

use super::sample::{Sample, SampledPair};
use crate::regression::{Feature, Regression, Target, dot, logistic};
use crate::rivals::Rivalry;
use crate::similarity::evidence::Evidence;
use crate::similarity::priors::PRIORS;
use crate::similarity::scorer::odds_of;
use crate::similarity::weights::{Parameters, TextWeights, Weights};

/// Iterating on would slowly give up the matches that have close rivals, as their shares are low.
const ITERATIONS: usize = 6;
/// The odds that an iteration learns from are raised to this power. Otherwise a record with many
/// equal rivals would teach that being alike is no sign of a match.
const SHARPNESS: f64 = 1.5;
/// Sharpening moves odds away from these. They are about those of the cut that is best for F1.
const PIVOT_ODDS: f64 = 0.5;
/// One over the variance of each weight's prior.
const PRECISION: f64 = 0.3;
/// At least this share of a source's records is taken to have no match in another source, so that a
/// record which comes later may have none.
const LEAST_UNMATCHED: f64 = 0.1;
/// The precision of a weight that may not move.
const HELD: f64 = 1e9;
/// The positions of the weights: the intercept, those of the text, and then those of the levels.
const INTERCEPT: usize = 0;
const FIRST_LEVEL: usize = 1 + TextWeights::COUNT;

/// Lays [`Weights`] out as the vector that a regression fits.
pub(super) struct Layout {
    /// For each field, its levels and the position of the first one's weight.
    fields: Vec<(&'static [Level], usize)>,
}

impl Layout {
    pub fn new(levels: impl Iterator<Item = &'static [Level]>) -> Self {
        let mut next = FIRST_LEVEL;
        let mut fields = Vec::new();
        for levels in levels {
            fields.push((levels, next));
            next += levels.len();
        }
        Self { fields }
    }

    fn vector(&self, intercept: f64, weights: &Weights) -> Vec<f64> {
        let mut vector = vec![intercept];
        vector.extend(weights.text.to_array());
        for (&(levels, _), weights) in self.fields.iter().zip(&weights.levels) {
            vector.extend(levels.iter().map(|&level| weights[level as usize]));
        }
        vector
    }

    fn weights(&self, vector: &[f64]) -> Weights {
        let mut weights = Weights::prior(self.fields.len());
        weights.text = TextWeights::from_array(std::array::from_fn(|part| vector[1 + part]));
        for (&(levels, first), weights) in self.fields.iter().zip(&mut weights.levels) {
            for (&level, &weight) in levels.iter().zip(&vector[first..]) {
                weights[level as usize] = weight;
            }
        }
        weights
    }

    fn level_features(&self, evidence: &Evidence) -> impl Iterator<Item = Feature> {
        let fields = self.fields.iter().zip(&evidence.levels);
        fields.filter_map(|(&(levels, first), &level)| {
            let rank = levels.iter().position(|&known| Some(known) == level)?;
            Some((first + rank, 1.0))
        })
    }

    fn features(&self, evidence: &Evidence) -> impl Iterator<Item = Feature> {
        let of_text = (1..).zip(evidence.text_measures());
        [(INTERCEPT, 1.0)]
            .into_iter()
            .chain(of_text)
            .chain(self.level_features(evidence))
    }
}

pub(super) struct Refitter<'a> {
    pub sample: &'a Sample,
    pub layout: Layout,
    /// The position of each record's source.
    pub sources: &'a [usize],
}

impl Refitter<'_> {
    /// The probability that each sampled pair is a match, given its rivals.
    pub fn probabilities(&self, parameters: &Parameters) -> Vec<f64> {
        let mut scored: Vec<ScoredPair> = Vec::new();
        for pair in &self.sample.pairs {
            let log_odds = parameters.log_odds(pair.sources, &pair.evidence);
            scored.push(ScoredPair {
                records: pair.records,
                odds: odds_of(log_odds),
            });
        }
        let rivalry = Rivalry {
            sources: self.sources,
            is_duplicate_free: &parameters.is_duplicate_free,
            registers: &self.sample.registers,
        };
        rivalry.apply(&mut scored);
        scored.iter().map(|pair| probability(pair.odds)).collect()
    }

    /// Fits the weights and the priors of the pairs that have rivals.
    pub fn fit_with_rivals(&self, parameters: &mut Parameters) {
        parameters.with_rivals = parameters.without_rivals.clone();
        let examples: Vec<(usize, &SampledPair)> = (0..)
            .zip(&self.sample.pairs)
            .filter(|(_, pair)| parameters.has_rivals(pair.sources))
            .filter(|(_, pair)| pair.is_of_query)
            .collect();
        if examples.is_empty() {
            return;
        }
        let features: Lists<Feature> = examples
            .iter()
            .map(|(_, pair)| self.layout.features(&pair.evidence))
            .collect();
        let mut means = self.layout.vector(PRIORS.start, &parameters.with_rivals);
        let mut precisions = vec![PRECISION; means.len()];
        precisions[INTERCEPT] /= 30.0;

        let mut vector = means.clone();
        let mut intercepts = vec![PRIORS.start; parameters.priors.len()];
        let mut matched = vec![0.5; parameters.priors.len()];
        for _ in 0..ITERATIONS {
            set_priors(parameters, &intercepts, &matched);
            let probabilities = self.probabilities(parameters);
            let probabilities: Vec<f64> = probabilities.into_iter().map(sharpened).collect();
            matched = self.shares_matched(parameters, &probabilities);
            let targets: Vec<Target> = examples
                .iter()
                .map(|&(position, _)| target(probabilities[position]))
                .collect();
            loop {
                let regression = Regression {
                    features: &features,
                    targets: &targets,
                    means: &means,
                    precisions: &precisions,
                };
                regression.fit(&mut vector);
                // No fit may take unlike records for the matches, so such a weight is held at zero.
                let Some(position) = wrong_sign(&vector, &precisions) else {
                    break;
                };
                means[position] = 0.0;
                precisions[position] = HELD;
            }
            parameters.with_rivals = self.layout.weights(&vector);

            // Two sources that overlap more than the others do get a higher intercept.
            let mut observed = vec![1.0; intercepts.len()];
            let mut expected = vec![1.0; intercepts.len()];
            for (&(position, pair), features) in examples.iter().zip(features.iter()) {
                let sources = parameters.source_pair(pair.sources);
                observed[sources] += probabilities[position];
                expected[sources] += logistic(dot(features, &vector));
            }
            for (sources, intercept) in intercepts.iter_mut().enumerate() {
                *intercept = vector[INTERCEPT] + libm::log(observed[sources] / expected[sources]);
            }
        }
        set_priors(parameters, &intercepts, &matched);
    }

    /// For each source and each other, the share of its records that have a match in the other.
    /// The rows are the first source's.
    fn shares_matched(&self, parameters: &Parameters, probabilities: &[f64]) -> Vec<f64> {
        let count = parameters.is_duplicate_free.len();
        let mut matched = vec![0.5; count * count];
        let mut queries = vec![1.0; count];
        for query in &self.sample.queries {
            queries[query.source] += 1.0;
            for &(pair, source) in &query.pairs {
                matched[query.source * count + source] += probabilities[pair];
            }
        }
        for (row, queries) in matched.chunks_mut(count).zip(queries) {
            row.iter_mut().for_each(|share| *share /= queries);
        }
        matched
    }
}

fn sharpened(probability: f64) -> f64 {
    let for_match = PIVOT_ODDS * libm::pow(probability / PIVOT_ODDS, SHARPNESS);
    for_match / (for_match + libm::pow(1.0 - probability, SHARPNESS))
}

fn target(probability: f64) -> Target {
    Target {
        probability,
        count: 1.0,
        offset: 0.0,
    }
}

/// The position of a weight of the text that speaks for a match where it should speak against one,
/// or the other way round, and is not held yet.
fn wrong_sign(vector: &[f64], precisions: &[f64]) -> Option<usize> {
    (1..)
        .zip(TextWeights::SIGNS)
        .find(|&(position, sign)| vector[position] * sign < 0.0 && precisions[position] < HELD)
        .map(|(position, _)| position)
}

/// Sets the prior of each two sources whose pairs have rivals.
///
/// The regression gives the odds that a pair is a match, with no regard to its rivals. Rivalry
/// needs the odds against its records' having no match at all, so they are divided by the chance of
/// that.
fn set_priors(parameters: &mut Parameters, intercepts: &[f64], matched: &[f64]) {
    let count = parameters.is_duplicate_free.len();
    for source in 0..count {
        for other in source + 1..count {
            if !parameters.has_rivals([source, other]) {
                continue;
            }
            let position = parameters.source_pair([source, other]);
            let mut prior = intercepts[position];
            for [chooser, among] in [[source, other], [other, source]] {
                if parameters.is_duplicate_free[among] {
                    let unmatched = 1.0 - matched[chooser * count + among];
                    prior -= libm::log(unmatched.max(LEAST_UNMATCHED));
                }
            }
            parameters.priors[position] = prior;
        }
    }
}
