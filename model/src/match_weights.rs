//! How one pair's probability comes about, field by field.

use idemlink_blocking::PairModel;
use idemlink_records::RecordIx;
use serde::Serialize;

use crate::applied::{AnyScorer, AppliedModel};
use crate::mixture::{INDEPENDENCE, apply_bayes_factors};
use crate::relations::{PerRelation, Relation};
use crate::scorer::Scorer;

/// One pair's probability, broken down into match weights, as in a waterfall chart.
///
/// `start` and the fields' weights add up to the logarithm of the odds. Each unit doubles them.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct MatchWeights {
    /// The probability that the two records are one thing.
    pub probability: f64,
    /// The probability that `cut` stands for in a rule.
    pub cut: f64,
    /// Whether the model's blocking finds the pair.
    pub is_compared: bool,
    /// The name of the relation that explains the pair best.
    pub relation: &'static str,
    /// The prior match weight, before any field is read.
    pub start: f64,
    /// What each field adds, in the rule file's order. The evidence of no
    /// one field follows, such as that of the pair's rivals.
    pub fields: Vec<FieldWeight>,
}

/// What one field adds to a pair's match weight.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FieldWeight {
    /// The field's name.
    pub name: String,
    /// The name of the comparison level, or `None` if either record lacks the field.
    pub level: Option<&'static str>,
    /// The match weight that it adds to the fields before it. A town adds little once the street
    /// is known.
    pub weight: f64,
}

impl AppliedModel {
    /// Explains the probability that two records are one thing.
    pub fn weigh(&self, a: RecordIx, b: RecordIx) -> MatchWeights {
        let probability = self.probability(a, b);
        let (start, fields, relation) = match &self.scorer {
            AnyScorer::Relations(scorer) => self.weigh_relations(scorer, a, b),
            AnyScorer::Similarity(scorer) => {
                let (start, fields) =
                    scorer.match_weights([a, b], &self.listed_fields, &self.candidates);
                let relation = if probability >= 0.5 {
                    Relation::Same
                } else {
                    Relation::Strangers
                };
                (start, fields, relation)
            }
        };
        MatchWeights {
            probability,
            cut: self.cut(),
            is_compared: self.compares(a, b),
            relation: relation.name(),
            start,
            fields,
        }
    }

    /// The prior match weight, what each field adds to it, and the likeliest relation.
    fn weigh_relations(
        &self,
        scorer: &Scorer,
        a: RecordIx,
        b: RecordIx,
    ) -> (f64, Vec<FieldWeight>, Relation) {
        let mut likelihoods = scorer.proportions(a, b);
        let start = match_weight(scorer, &likelihoods);
        let mut fields = Vec::with_capacity(self.listed_fields.len());
        for &(field, ref name) in &self.listed_fields {
            let before = match_weight(scorer, &likelihoods);
            let independence = &scorer.mixture.rates[field][INDEPENDENCE];
            if let Some(factors) = scorer.bayes_factors(field, independence, a, b) {
                apply_bayes_factors(&mut likelihoods, &factors);
            }
            let comparison = scorer.comparators.compare(field, a, b);
            fields.push(FieldWeight {
                name: name.clone(),
                level: comparison.map(|comparison| comparison.level.name()),
                weight: round_to_tenth(match_weight(scorer, &likelihoods) - before),
            });
        }
        let by_rivals = round_to_tenth(libm::log2(self.odds(&[a], &[b]) / scorer.odds(a, b)));
        if by_rivals < 0.0 {
            fields.push(FieldWeight {
                name: String::from("other rows of the register"),
                level: Some("are rivals"),
                weight: by_rivals,
            });
        }
        (start, fields, likeliest_relation(&likelihoods))
    }
}

fn match_weight(scorer: &Scorer, likelihoods: &PerRelation) -> f64 {
    let odds = scorer.policy.odds(likelihoods);
    round_to_tenth(libm::log2(odds.max(1e-30)))
}

/// A tie goes to the relation that is listed first.
fn likeliest_relation(likelihoods: &PerRelation) -> Relation {
    Relation::ALL
        .into_iter()
        .rev()
        .max_by(|&x, &y| likelihoods[x as usize].total_cmp(&likelihoods[y as usize]))
        .unwrap_or(Relation::Strangers)
}

/// Analysts see match weights to one decimal place.
pub(crate) fn round_to_tenth(weight: f64) -> f64 {
    (weight * 10.0).round() / 10.0
}
