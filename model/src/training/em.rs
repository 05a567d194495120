//! Fits a mixture to a sample's patterns, by expectation-maximisation (EM).
//!
//! The E-step shares each pattern's pairs out among the relations, by their likelihoods. The M-step
//! turns those expected counts into new proportions and rates, within the priors.

use idemlink_rules::Level;
use rayon::prelude::*;

use super::contradictions::{RateLimit, TellingName};
use super::m_estimation::estimate_rates;
use super::patterns::{Pattern, Patterns};
use super::priors::Priors;
use crate::match_policy::MatchPolicy;
use crate::mixture::{ACROSS_SOURCES, FieldRates, INDEPENDENCE, Mixture, apply_bayes_factors};
use crate::relations::{PerRelation, Relation, ZEROS};

const PATTERNS_PER_TASK: usize = 4096;
/// EM has converged when an iteration moves fewer pairs than this, per match, into or out of the
/// matches.
const TOLERANCE: f64 = 5e-5;
/// Each relation's count of pairs is smoothed by adding this.
const PRIOR_PAIRS_PER_RELATION: f64 = 0.5;
/// How many pairs the overall proportions count as, when those of one source pair are estimated.
const PRIOR_PAIRS_PER_SOURCE: f64 = 100.0;
/// The most matches that moved, per match that did not. Namesakes could otherwise pass for people
/// who all moved.
const MOST_MOVED: f64 = 3.0;
/// A relation must rest on this many pairs of the sample, unless each stands for no more than
/// [`LOWEST_WEIGHT_CAP`] pairs.
const FEWEST_DRAWS: f64 = 50.0;
const LOWEST_WEIGHT_CAP: f64 = 3.0;
/// How many times likelier a match across sources starts than one inside a source.
const HEAD_START: f64 = 1000.0;
/// How many times commoner namesakes may be across sources than inside them.
const MOST_NAMESAKES_ACROSS: f64 = 1.5;

const SAME: usize = Relation::Same as usize;
const MOVED: usize = Relation::Moved as usize;
const NAMESAKES: usize = Relation::Namesakes as usize;
const STRANGERS: usize = Relation::Strangers as usize;

/// The least and the highest proportion of each relation.
type ProportionBounds = [[f64; 2]; Relation::COUNT];

/// What EM fits a mixture to.
pub(super) struct Em<'a> {
    pub priors: &'a Priors,
    pub patterns: &'a Patterns,
    pub policy: &'a MatchPolicy,
    /// How many records the pairs are among, without the rows of the largest register.
    pub records: usize,
    /// Whether no source lists a thing twice.
    pub one_per_source: bool,
    /// EM stops after this many iterations, if it has not converged by then.
    pub most_iterations: usize,
}

/// The expected number of pairs behind each parameter of a [`Mixture`].
struct ExpectedCounts {
    /// For each source pair, the pairs in each relation.
    by_sources: Vec<PerRelation>,
    /// For each field, the pairs in which each relation caused each level or none.
    by_field: Vec<FieldRates>,
}

impl ExpectedCounts {
    /// The pairs in one relation, whatever their sources.
    fn pairs_in(&self, relation: usize) -> f64 {
        self.by_sources.iter().map(|pairs| pairs[relation]).sum()
    }
}

/// What the E-step adds up over some of the patterns.
struct Totals {
    /// For each source pair, the pairs in each relation.
    by_sources: Vec<PerRelation>,
    /// For each outcome, the pairs in each relation that have it.
    by_outcome: Vec<PerRelation>,
    /// The pairs that went into or out of the matches since the last iteration.
    changed: f64,
    matches: f64,
}

impl Totals {
    fn new(patterns: &Patterns) -> Self {
        Self {
            by_sources: vec![ZEROS; patterns.pairs_by_sources.len()],
            by_outcome: vec![ZEROS; patterns.outcomes.len()],
            changed: 0.0,
            matches: 0.0,
        }
    }

    fn merge(&mut self, other: &Self) {
        for (sums, more) in self.by_sources.iter_mut().zip(&other.by_sources) {
            add(sums, more);
        }
        for (sums, more) in self.by_outcome.iter_mut().zip(&other.by_outcome) {
            add(sums, more);
        }
        self.changed += other.changed;
        self.matches += other.matches;
    }

    fn has_converged(&self) -> bool {
        self.changed < TOLERANCE * (self.matches + 10.0)
    }
}

#[inline(always)]
fn add(sums: &mut PerRelation, more: &PerRelation) {
    for (sum, more) in sums.iter_mut().zip(more) {
        *sum += more;
    }
}

impl Em<'_> {
    /// Gives the fitted mixture, and the probability that a pair of each pattern is a match.
    pub fn fit(&self) -> (Mixture, Vec<f64>) {
        let telling_name = TellingName::find(self.priors, self.patterns);
        let mut mixture = self.m_step(&self.initial_counts(), telling_name.as_ref());
        let mut match_probabilities = vec![0.0; self.patterns.patterns.len()];
        for _ in 0..self.most_iterations {
            let totals = self.e_step(&mixture, &mut match_probabilities);
            if totals.has_converged() {
                break;
            }
            mixture = self.m_step(
                &self.expected_counts(&mixture, totals),
                telling_name.as_ref(),
            );
        }
        (mixture, match_probabilities)
    }

    /// How many of each relation's pairs one pair of the sample may stand for. A random pair stands
    /// for thousands, so a coincidence or two could otherwise outweigh all the true matches.
    pub fn weight_caps(&self, mixture: &Mixture) -> PerRelation {
        let all_pairs = self.patterns.all_pairs();
        mixture
            .overall
            .map(|proportion| (proportion * all_pairs / FEWEST_DRAWS).max(LOWEST_WEIGHT_CAP))
    }

    /// Starts with about one match to five records, and as many pairs in each relation that could
    /// be taken for a match. The fields have no counts, so their rates start at their priors.
    fn initial_counts(&self) -> ExpectedCounts {
        let of_matches = (0.2 * self.records as f64 / self.patterns.all_pairs().max(1.0)).min(0.1);
        let proportions = Relation::ALL.map(|relation| match relation {
            Relation::Strangers => 1.0,
            Relation::Similar | Relation::Contemporaries => 1e-3_f64.max(of_matches),
            Relation::Moved => of_matches / 10.0,
            Relation::Twins | Relation::Juniors => of_matches / 100.0,
            Relation::Same
            | Relation::Relatives
            | Relation::Namesakes
            | Relation::Tenants
            | Relation::Neighbours => of_matches,
        });
        let mut by_sources = Vec::new();
        for (source_pair, pairs) in self.patterns.pairs_by_sources.iter().enumerate() {
            let mut counts = proportions.map(|proportion| proportion * pairs);
            // Matches across sources come first. Inside one, things of a kind are written alike,
            // and would pass for matches.
            if source_pair != ACROSS_SOURCES && self.patterns.has_several_sources() {
                for relation in self.policy.matching_relations() {
                    counts[relation] /= HEAD_START;
                }
            }
            by_sources.push(counts);
        }
        ExpectedCounts {
            by_sources,
            by_field: self.empty_field_counts(),
        }
    }

    fn empty_field_counts(&self) -> Vec<FieldRates> {
        vec![[ZEROS; Level::COUNT]; self.priors.fields.len()]
    }

    /// Shares the pairs out among the relations, and updates each pattern's match probability.
    fn e_step(&self, mixture: &Mixture, match_probabilities: &mut [f64]) -> Totals {
        let factors = self.bayes_factors_by_outcome(mixture);
        let totals_by_task: Vec<Totals> = match_probabilities
            .par_chunks_mut(PATTERNS_PER_TASK)
            .enumerate()
            .map(|(task, probabilities)| {
                self.total_patterns(mixture, &factors, task * PATTERNS_PER_TASK, probabilities)
            })
            .collect();
        // The totals are added in their order, so that the number of threads changes no bit.
        let mut totals = Totals::new(self.patterns);
        for task_totals in &totals_by_task {
            totals.merge(task_totals);
        }
        totals
    }

    fn bayes_factors_by_outcome(&self, mixture: &Mixture) -> Vec<PerRelation> {
        let outcomes = self.patterns.outcomes.iter();
        outcomes
            .map(|outcome| {
                let rates = &mixture.rates[outcome.field];
                self.policy.bayes_factors(
                    outcome.field,
                    &rates[INDEPENDENCE],
                    rates,
                    outcome.level,
                    outcome.inverse_u,
                )
            })
            .collect()
    }

    /// Does the E-step for the patterns from `first_pattern` on, one for each of the probabilities.
    fn total_patterns(
        &self,
        mixture: &Mixture,
        factors_by_outcome: &[PerRelation],
        first_pattern: usize,
        match_probabilities: &mut [f64],
    ) -> Totals {
        let weight_caps = self.weight_caps(mixture);
        let mut totals = Totals::new(self.patterns);
        for (position, last_probability) in (first_pattern..).zip(match_probabilities) {
            let pattern = &self.patterns.patterns[position];
            let outcomes = self.patterns.outcomes_of_pattern.get(position);
            let mut likelihoods = mixture.proportions[pattern.source_pair];
            for &outcome in outcomes {
                apply_bayes_factors(&mut likelihoods, &factors_by_outcome[outcome as usize]);
            }

            let probability = 1.0 / (1.0 + self.policy.odds(&likelihoods).recip());
            let capped_pairs = pattern.pairs.min(weight_caps[SAME] * pattern.draws);
            totals.changed += (probability - *last_probability).abs() * capped_pairs;
            totals.matches += probability * capped_pairs;
            *last_probability = probability;

            let pairs = self.pairs_by_relation(pattern, likelihoods, &weight_caps);
            add(&mut totals.by_sources[pattern.source_pair], &pairs);
            for &outcome in outcomes {
                add(&mut totals.by_outcome[outcome as usize], &pairs);
            }
        }
        totals
    }

    /// Shares a pattern's pairs out by the relations' posterior probabilities. What a weight cap
    /// cuts off goes to strangers.
    #[inline(always)]
    fn pairs_by_relation(
        &self,
        pattern: &Pattern,
        likelihoods: PerRelation,
        weight_caps: &PerRelation,
    ) -> PerRelation {
        let scale = pattern.pairs / likelihoods.iter().sum::<f64>();
        let mut pairs: PerRelation = std::array::from_fn(|relation| {
            let expected = likelihoods[relation] * scale;
            let cap = weight_caps[relation] * pattern.draws;
            // This is one instruction, where `f64::min` takes several.
            if expected < cap { expected } else { cap }
        });
        pairs[STRANGERS] += (pattern.pairs - pairs.iter().sum::<f64>()).max(0.0);
        pairs
    }

    /// Splits each outcome's pairs into those where the relation caused the level, and those where
    /// independent values reached it by chance. The two are in the ratio `a / u` to `b`.
    fn expected_counts(&self, mixture: &Mixture, totals: Totals) -> ExpectedCounts {
        let mut by_field = self.empty_field_counts();
        for (outcome, pairs) in self.patterns.outcomes.iter().zip(totals.by_outcome) {
            let rates = &mixture.rates[outcome.field];
            let counts = &mut by_field[outcome.field];
            let level = outcome.level as usize;
            for (relation, pairs) in pairs.into_iter().enumerate() {
                let agreement = rates[level][relation] * outcome.inverse_u;
                let caused = pairs * agreement / (agreement + rates[INDEPENDENCE][relation]);
                counts[level][relation] += caused;
                counts[INDEPENDENCE][relation] += pairs - caused;
            }
        }
        ExpectedCounts {
            by_sources: totals.by_sources,
            by_field,
        }
    }

    /// Estimates the mixture from the expected counts.
    fn m_step(&self, counts: &ExpectedCounts, telling_name: Option<&TellingName>) -> Mixture {
        // If each thing had one partner like itself, there would be this many pairs of their
        // records: the sum of the squares of the things' sizes.
        let partner_pairs = self.records as f64 + 2.0 * counts.pairs_in(SAME);
        let limit = telling_name.map(|name| {
            let twins = self.priors.pairs_per_thing(Relation::Twins);
            let most_twins = twins.map_or(f64::INFINITY, |[_, most]| most * partner_pairs);
            name.limit(self.priors, &counts.by_field, most_twins)
        });
        let bounds = self.proportion_bounds(partner_pairs, limit);

        let pairs = std::array::from_fn(|relation| counts.pairs_in(relation));
        let overall = Self::proportions_of(pairs, &bounds);
        let proportions = (0..counts.by_sources.len())
            .map(|source_pair| self.proportions_for_sources(source_pair, counts, &overall, &bounds))
            .collect();
        let rates = counts
            .by_field
            .iter()
            .enumerate()
            .map(|(field, counts)| {
                let limit = limit.filter(|limit| limit.field == field);
                estimate_rates(self.priors, field, counts, limit)
            })
            .collect();
        Mixture {
            proportions,
            overall,
            rates,
        }
    }

    /// The bounds that the priors set. A relation that the fields cannot identify has no pairs.
    fn proportion_bounds(&self, partner_pairs: f64, limit: Option<RateLimit>) -> ProportionBounds {
        let all_pairs = self.patterns.all_pairs().max(1.0);
        let scale = partner_pairs / all_pairs;
        // Where values get replaced, twins and juniors must show in the data to be believed.
        let cleanness = limit.map_or(0.0, RateLimit::cleanness);
        let mut bounds =
            Relation::ALL.map(|relation| match self.priors.pairs_per_thing(relation) {
                _ if !self.priors.is_identifiable(relation) => [0.0; 2],
                Some([least, most]) => [least * scale * cleanness, most * scale],
                None => [0.0, f64::INFINITY],
            });
        // Twins fit any pair that errors do, so beyond the usual few they get only the surplus.
        if let Some((limit, [usual, _])) = limit.zip(self.priors.pairs_per_thing(Relation::Twins)) {
            let surplus = (limit.surplus_pairs + PRIOR_PAIRS_PER_RELATION) / all_pairs;
            let [_, most] = &mut bounds[Relation::Twins as usize];
            *most = most.min(usual * scale + surplus);
        }
        bounds
    }

    /// Smooths counts of pairs, keeps them within bounds, and scales them to add up to 1.
    fn proportions_of(pairs: PerRelation, bounds: &ProportionBounds) -> PerRelation {
        let counted = pairs.iter().sum::<f64>().max(1.0);
        let mut pairs: PerRelation = std::array::from_fn(|relation| {
            let [least, most] = bounds[relation];
            (pairs[relation] + PRIOR_PAIRS_PER_RELATION).clamp(least * counted, most * counted)
        });
        pairs[MOVED] = pairs[MOVED].min(MOST_MOVED * pairs[SAME]);
        let all_pairs: f64 = pairs.iter().sum();
        pairs.map(|pairs| pairs / all_pairs)
    }

    fn proportions_for_sources(
        &self,
        source_pair: usize,
        counts: &ExpectedCounts,
        overall: &PerRelation,
        bounds: &ProportionBounds,
    ) -> PerRelation {
        let mut proportions = if self.patterns.pairs_by_sources[source_pair] == 0.0 {
            *overall
        } else {
            // A source of a few records says little about its own pairs.
            let pairs = &counts.by_sources[source_pair];
            let smoothed = std::array::from_fn(|relation| {
                pairs[relation] + PRIOR_PAIRS_PER_SOURCE * overall[relation]
            });
            Self::proportions_of(smoothed, bounds)
        };
        if source_pair == ACROSS_SOURCES {
            if self.patterns.has_several_sources() {
                proportions[NAMESAKES] =
                    proportions[NAMESAKES].min(self.most_namesakes_across(counts));
            }
            return proportions;
        }
        for relation in Relation::ALL {
            if self.priors.is_only_across_sources(relation) {
                proportions[relation as usize] = 0.0;
            }
        }
        if self.one_per_source {
            for relation in self.policy.matching_relations() {
                proportions[relation] = 0.0;
            }
        }
        proportions
    }

    /// The highest proportion of namesakes among the pairs across sources. Namesakes are as common
    /// inside a source as across two, and people who moved are not.
    fn most_namesakes_across(&self, counts: &ExpectedCounts) -> f64 {
        let namesakes_inside: f64 = counts.by_sources[1..]
            .iter()
            .map(|pairs| pairs[NAMESAKES])
            .sum();
        let pairs_inside: f64 = self.patterns.pairs_by_sources[1..].iter().sum();
        MOST_NAMESAKES_ACROSS * (namesakes_inside + 1.0) / (pairs_inside + 1.0)
    }
}

#[cfg(test)]
mod tests;
