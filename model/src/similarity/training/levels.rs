//! The first stage of training, which needs no rivals. It keeps the weights of the text at their
//! priors, so that alike always means likelier, and learns two things by expectation-maximisation:
//!
//! - for each two sources, the share of records that have a match, which sets their prior;
//! - for each field, what a disagreement costs, from its m and u probabilities.

use idemlink_fields::FieldType;
use idemlink_rules::Level;

use super::namesakes;
use super::sample::{ONE_TITLE, Sample, SampledPair};
use crate::regression::logistic;
use crate::similarity::evidence::Evidence;
use crate::similarity::priors::PRIORS;
use crate::similarity::weights::{LevelWeights, Parameters};

const ITERATIONS: usize = 5;
const SHARE_ITERATIONS: usize = 30;
/// The m probabilities start as if from this many pairs, of which half agree exactly.
const PRIOR_PAIRS: f64 = 10.0;
/// No disagreement costs more than this, as any one value may be wrong.
const MOST_COST: f64 = 6.0;
/// What a query's pairs count for together, where none of them has its title.
const WEIGHT_OF_OTHER_TITLES: f64 = 0.1;

/// A probability for each level of one field.
pub(super) type LevelShares = [f64; Level::COUNT];

pub(super) struct LevelFitter<'a> {
    pub sample: &'a Sample,
    pub field_types: &'a [FieldType],
    pub title_field: Option<usize>,
}

impl LevelFitter<'_> {
    /// Fits the priors and the weights without rivals. It returns, for each source pair, the share
    /// of records that have a match.
    pub fn fit(&self, parameters: &mut Parameters) -> Vec<f64> {
        let random = self.sample.random.iter();
        let u = self.level_shares(random.map(|evidence| (evidence, 1.0)), false);
        parameters.title_alone = namesakes::title_alone(self.sample, self.title_field, &u);
        let witnesses = self.witnesses();
        for _ in 0..ITERATIONS {
            self.fit_priors(parameters);
            let m = self.m(witnesses.iter().map(|&(pair, weight)| {
                let log_odds = parameters.log_odds(pair.sources, &pair.evidence);
                (&pair.evidence, weight * logistic(log_odds))
            }));
            for (field, weights) in parameters.without_rivals.levels.iter_mut().enumerate() {
                if self.title_field != Some(field) {
                    *weights = level_weights(self.field_types[field], &m[field], &u[field]);
                }
            }
        }
        self.fit_priors(parameters)
    }

    /// The pairs that the m probabilities are measured on, each with its weight.
    ///
    /// The surest matches are the records that share a title which few others have. So those count
    /// most, and no crowd of namesakes or of near misses can pass for the matches.
    fn witnesses(&self) -> Vec<(&SampledPair, f64)> {
        let mut witnesses = Vec::new();
        for query in &self.sample.queries {
            let mut pairs = self.sample.of_one_title(query);
            let mut total = 1.0 / pairs.len() as f64;
            if pairs.is_empty() {
                pairs = self.sample.found_by_title(query).collect();
                total = WEIGHT_OF_OTHER_TITLES;
            }
            let weight = total / pairs.len() as f64;
            witnesses.extend(pairs.into_iter().map(|pair| (pair, weight)));
        }
        witnesses
    }

    /// The m probabilities of each field, from pairs and how likely each is a match.
    pub fn m<'e>(&self, pairs: impl Iterator<Item = (&'e Evidence, f64)>) -> Vec<LevelShares> {
        self.level_shares(pairs, true)
    }

    fn level_shares<'e>(
        &self,
        pairs: impl Iterator<Item = (&'e Evidence, f64)>,
        are_matches: bool,
    ) -> Vec<LevelShares> {
        let mut counts = vec![[0.0; Level::COUNT]; self.field_types.len()];
        for (counts, &field_type) in counts.iter_mut().zip(self.field_types) {
            let levels = Level::of(field_type);
            for &level in levels {
                counts[level as usize] = PRIOR_PAIRS / 2.0 / levels.len() as f64;
            }
            let usual = if are_matches {
                Level::Same
            } else {
                Level::Different
            };
            counts[usual as usize] += PRIOR_PAIRS / 2.0;
        }
        for (evidence, count) in pairs {
            for (counts, level) in counts.iter_mut().zip(&evidence.levels) {
                if let Some(level) = *level {
                    counts[level as usize] += count;
                }
            }
        }
        let shares = |counts: LevelShares| counts.map(|count| count / counts.iter().sum::<f64>());
        counts.into_iter().map(shares).collect()
    }

    fn fit_priors(&self, parameters: &mut Parameters) -> Vec<f64> {
        // No prior may link titles that are hardly nearer than chance makes them.
        let least_cosine = (self.sample.cosine_by_chance + PRIORS.beyond_chance).min(ONE_TITLE);
        let highest = -(PRIORS.text.title + PRIORS.text.record) * least_cosine;
        let start = PRIORS.start.min(highest);
        let mut best_by_sources = vec![Vec::new(); parameters.priors.len()];
        for query in &self.sample.queries {
            let mut best = vec![0.0_f64; parameters.is_duplicate_free.len()];
            for &(pair, source) in &query.pairs {
                let factor = bayes_factor(parameters, start, &self.sample.pairs[pair].evidence);
                best[source] = best[source].max(factor);
            }
            for (source, factor) in best.into_iter().enumerate() {
                if !self.sample.looks_from_a_register(query, source) {
                    best_by_sources[parameters.source_pair([query.source, source])].push(factor);
                }
            }
        }
        let shares: Vec<f64> = best_by_sources
            .iter()
            .map(|factors| share_with_a_match(factors))
            .collect();
        for (prior, share) in parameters.priors.iter_mut().zip(&shares) {
            let shift = libm::log(share / (1.0 - share));
            *prior = PRIORS.start + shift.clamp(-PRIORS.most_shift, PRIORS.most_shift);
            *prior = prior.min(highest);
        }
        shares
    }
}

/// A pair's odds where half the records have a match. The usual ceiling on namesakes is left out,
/// as it would hide how common matches are. One that training has lowered holds.
fn bayes_factor(parameters: &Parameters, start: f64, evidence: &Evidence) -> f64 {
    let weights = &parameters.without_rivals;
    let of_text = start + weights.text.total(evidence);
    let mut believed = of_text.min(evidence.ceiling_by_chance(parameters.records));
    if parameters.title_alone < PRIORS.ceiling.title_alone {
        believed = believed.min(evidence.ceiling_by_namesakes(parameters.title_alone));
    }
    libm::exp(believed + weights.of_levels(evidence))
}

/// The likeliest share of records with a match, given the Bayes factor of each one's best pair.
fn share_with_a_match(factors: &[f64]) -> f64 {
    let mut share = 0.5;
    for _ in 0..SHARE_ITERATIONS {
        let posteriors = factors
            .iter()
            .map(|factor| share * factor / (share * factor + 1.0 - share));
        share = (posteriors.sum::<f64>() + 1.0) / (factors.len() as f64 + 2.0);
    }
    share
}

/// The weight `ln(m / u)` of each level where that is negative. Agreement earns nothing more, as
/// the cosine of the records has counted it. The weights are then raised so that they add nothing
/// to the average match, however many fields there are.
fn level_weights(field_type: FieldType, m: &LevelShares, u: &LevelShares) -> LevelWeights {
    let levels = Level::of(field_type).iter().map(|&level| level as usize);
    let mut weights = [0.0; Level::COUNT];
    let mut mean = 0.0;
    // Agreement must never cost more than disagreement does.
    let least = libm::log(m[Level::Different as usize] / u[Level::Different as usize]);
    let least = least.clamp(-MOST_COST, 0.0);
    for level in levels.clone() {
        weights[level] = libm::log(m[level] / u[level]).clamp(least, 0.0);
        mean += m[level] * weights[level];
    }
    for level in levels {
        weights[level] -= mean;
    }
    weights
}
