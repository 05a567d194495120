//! What the rule file says about the evidence: which relations are matches, and which match
//! weights are pinned.

use idemlink_rules::{Level, ModelSettings};

use crate::labels::{Correction, PairKind};
use crate::mixture::{ACROSS_SOURCES, FieldRates, LARGE_LIKELIHOOD, Mixture};
use crate::relations::{PerRelation, Relation};

/// The probability of a pair that only one contradiction keeps apart, as with twins. Such a pair may
/// always be one person with a wrong value, so it is left to an analyst: this is under every cut,
/// and over the threshold for review that `init` writes.
const IN_DOUBT: f64 = 0.3;

/// Turns a mixture's rates into Bayes factors and odds, as the rule file directs.
#[derive(Debug, Clone)]
pub(crate) struct MatchPolicy {
    is_match: [bool; Relation::COUNT],
    /// For each field and level, the Bayes factor that the rule file pins, if it pins one.
    pinned_factors: Vec<[Option<f64>; Level::COUNT]>,
    /// For each field and level, what labels multiply the Bayes factor of a match by. It is empty
    /// where there are no labels.
    corrections: Vec<[f64; Level::COUNT]>,
}

/// Each pin's field, by its position in the model, with its level and its match weight.
pub(crate) fn pins(settings: &ModelSettings) -> impl Iterator<Item = (usize, Level, f64)> {
    settings.pins.iter().filter_map(|pin| {
        let field = settings.fields.iter().position(|&used| used == pin.field)?;
        Some((field, pin.level, pin.weight))
    })
}

impl MatchPolicy {
    pub fn new(settings: &ModelSettings) -> Self {
        let mut pinned_factors = vec![[None; Level::COUNT]; settings.fields.len()];
        for (field, level, weight) in pins(settings) {
            pinned_factors[field][level as usize] = Some(libm::exp2(weight));
        }
        // Dates a generation apart are different dates too.
        for factors in &mut pinned_factors {
            let of_different = factors[Level::Different as usize];
            let of_generation = &mut factors[Level::Generation as usize];
            *of_generation = of_generation.or(of_different);
        }
        Self {
            is_match: Relation::ALL.map(|relation| relation.is_match(settings.relatives_together)),
            pinned_factors,
            corrections: Vec::new(),
        }
    }

    /// A policy with what labels have taught, if anything. That also shifts the mixture's
    /// proportions of matches.
    pub fn corrected(
        settings: &ModelSettings,
        correction: Option<&Correction>,
        mixture: &mut Mixture,
    ) -> Self {
        let mut policy = Self::new(settings);
        let Some(correction) = correction else {
            return policy;
        };
        let levels = correction.levels.iter();
        policy.corrections = levels.map(|weights| weights.map(libm::exp)).collect();
        for (source_pair, proportions) in mixture.proportions.iter_mut().enumerate() {
            let kind = if source_pair == ACROSS_SOURCES {
                PairKind::AcrossSources
            } else {
                PairKind::InsideSource
            };
            policy.favour_matches(proportions, libm::exp(correction.shift(kind)));
        }
        policy
    }

    fn favour_matches(&self, figures: &mut PerRelation, factor: f64) {
        for relation in self.matching_relations() {
            figures[relation] *= factor;
        }
    }

    /// Whether the relation at this position of [`Relation::ALL`] makes two records one thing.
    pub fn is_match(&self, relation: usize) -> bool {
        self.is_match[relation]
    }

    /// The positions of the relations that make two records one thing.
    pub fn matching_relations(&self) -> impl Iterator<Item = usize> {
        (0..Relation::COUNT).filter(|&relation| self.is_match(relation))
    }

    pub fn is_pinned(&self, field: usize, level: Level) -> bool {
        self.pinned_factors[field][level as usize].is_some()
    }

    /// Each relation's Bayes factor for a level, `m / u = b + a / u`.
    ///
    /// `rates` gives `a`. The independence rates `b` come separately, as they are lower for
    /// clusters than for single records.
    #[inline(always)]
    pub fn bayes_factors(
        &self,
        field: usize,
        independence: &PerRelation,
        rates: &FieldRates,
        level: Level,
        inverse_u: f64,
    ) -> PerRelation {
        if let Some(factor) = self.pinned_factors[field][level as usize] {
            return self
                .is_match
                .map(|is_match| if is_match { factor } else { 1.0 });
        }
        let mut factors = std::array::from_fn(|relation| {
            independence[relation] + rates[level as usize][relation] * inverse_u
        });
        if let Some(corrections) = self.corrections.get(field) {
            self.favour_matches(&mut factors, corrections[level as usize]);
        }
        factors
    }

    /// The odds that a pair is a match, from the likelihood of each relation. A pair is never put
    /// below its probability of being lookalikes, up to [`IN_DOUBT`].
    #[inline]
    pub fn odds(&self, likelihoods: &PerRelation) -> f64 {
        let of_matches = self.total(likelihoods, true);
        let of_non_matches = self.total(likelihoods, false);
        let lookalikes = Relation::ALL
            .into_iter()
            .filter(|relation| relation.is_lookalike());
        let of_lookalikes: f64 = lookalikes
            .map(|relation| likelihoods[relation as usize])
            .sum();
        let total = of_matches + of_non_matches;
        let in_doubt = of_lookalikes.min(IN_DOUBT * total);
        if in_doubt > of_matches {
            return in_doubt / (total - in_doubt);
        }
        ratio(of_matches, of_non_matches)
    }

    /// The same, without that floor.
    pub fn odds_without_doubt(&self, likelihoods: &PerRelation) -> f64 {
        ratio(
            self.total(likelihoods, true),
            self.total(likelihoods, false),
        )
    }

    /// The sum over the relations that are matches, or else over those that are not.
    #[inline(always)]
    fn total(&self, likelihoods: &PerRelation, of_matches: bool) -> f64 {
        likelihoods
            .iter()
            .zip(self.is_match)
            .map(|(&likelihood, is_match)| {
                if is_match == of_matches {
                    likelihood
                } else {
                    0.0
                }
            })
            .sum()
    }
}

#[inline]
fn ratio(of_matches: f64, of_non_matches: f64) -> f64 {
    of_matches / of_non_matches.max(LARGE_LIKELIHOOD.recip())
}
