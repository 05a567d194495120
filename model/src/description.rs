//! A model in the figures that an analyst can read.

use idemlink_fields::FieldType;
use idemlink_rules::{Field, Level, ModelSettings};
use serde::Serialize;

use crate::Model;
use crate::input::named_fields;
use crate::match_policy::MatchPolicy;
use crate::match_weights::round_to_tenth;
use crate::mixture::{INDEPENDENCE, Mixture};
use crate::relations::{PerRelation, Relation};
use crate::saved::{SavedRelation, SavedWeights};

/// A summary of a trained model: its cut, relations, match weights and blocking.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Description {
    /// How many records it was trained on.
    pub trained_on: usize,
    /// How many decided pairs it has learnt from.
    pub decisions: usize,
    /// How many pairs of a truth it has learnt from.
    pub truth_pairs: usize,
    /// The name of the kind of thing, such as `person`.
    pub kind: String,
    /// The probability that `cut` stands for in a rule.
    pub cut: f64,
    /// The relations that it found among the pairs of those records, except strangers.
    pub relations: Vec<RelationShare>,
    /// The match weights of each field, in order of name.
    pub fields: Vec<FieldWeights>,
    /// For the kind `thing`, the match weights of the evidence that belongs to no one field.
    pub text: Vec<TextWeight>,
    /// For the kind `thing`, the sources that it found to list a thing only once, or nearly so.
    pub duplicate_free: Vec<String>,
    /// The passes that find its candidate pairs.
    pub blocking: Vec<BlockingPass>,
}

/// How common one relation was in training.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RelationShare {
    /// The relation's name, such as `relatives`.
    pub name: &'static str,
    /// Whether records in this relation are one thing.
    pub is_match: bool,
    /// The proportion of all pairs that are in this relation.
    pub share: f64,
}

/// The match weights of one field.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FieldWeights {
    /// The field's name.
    pub name: String,
    /// Each comparison level of the field's type, from `same` to `different`.
    pub levels: Vec<LevelWeight>,
}

/// The match weight of one comparison level.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LevelWeight {
    /// The level's name, such as `typo`.
    pub name: &'static str,
    /// The match weight `log2(m / u)`, for a value of typical frequency. Each unit doubles the
    /// odds.
    pub weight: f64,
    /// How often one thing's records are at this level other than by chance, which is most of the
    /// m probability. For `different`, it is how often their values are independent.
    pub share: f64,
    /// Whether the rule file fixes the weight.
    pub is_pinned: bool,
}

/// The match weight of some evidence in the text of whole records.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TextWeight {
    /// What the records show, in words.
    pub name: &'static str,
    /// The match weight. Each unit doubles the odds.
    pub weight: f64,
}

/// One pass of a model's blocking.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct BlockingPass {
    /// The keys that a pair must all share, in words such as `sound of surname`.
    pub keys: Vec<String>,
    /// About how many candidate pairs it gave in training.
    pub pairs: u64,
}

impl Model {
    /// Summarises the model, with the weights that `settings` pin. It must [`fit`](Self::fits) the
    /// settings.
    pub fn describe(&self, settings: &ModelSettings, fields: &[Field]) -> Description {
        let fields = named_fields(settings, fields);
        let blocking = self.blocking.iter().map(|pass| BlockingPass {
            keys: pass.keys.iter().map(ToString::to_string).collect(),
            pairs: pass.pairs,
        });
        let mut description = Description {
            trained_on: self.records,
            decisions: self.lessons.decisions(),
            truth_pairs: self.lessons.truth_pairs(),
            kind: self.kind.clone(),
            cut: self.cut,
            relations: Vec::new(),
            fields: Vec::new(),
            text: Vec::new(),
            duplicate_free: Vec::new(),
            blocking: blocking.collect(),
        };
        let correction = self.lessons.correction(settings, &fields);
        match &self.weights {
            SavedWeights::Relations(relations) => {
                let mut mixture = Mixture::load(relations, &[], &fields);
                let policy = MatchPolicy::corrected(settings, correction.as_ref(), &mut mixture);
                description.relations = relation_shares(relations, &policy);
                description.fields = self.field_weights(&mixture, &policy, &fields);
            }
            SavedWeights::Similarity(similarity) => {
                description.relations.push(RelationShare {
                    name: Relation::Same.name(),
                    is_match: true,
                    share: similarity.share_of_matches,
                });
                let weights = similarity.main_weights(settings, &fields, correction.as_ref());
                description.fields = similarity.field_weights(&weights, settings, &fields);
                description.text = similarity.text_weights(&weights);
                description.duplicate_free = similarity.duplicate_free.iter().cloned().collect();
            }
        }
        description
    }

    fn field_weights(
        &self,
        mixture: &Mixture,
        policy: &MatchPolicy,
        fields: &[(&str, FieldType)],
    ) -> Vec<FieldWeights> {
        let mut field_weights = Vec::new();
        for (field, &(name, field_type)) in fields.iter().enumerate() {
            let levels = Level::of(field_type)
                .iter()
                .map(|&level| self.level_weight(mixture, policy, field, level));
            field_weights.push(FieldWeights {
                name: name.to_owned(),
                levels: levels.collect(),
            });
        }
        field_weights
    }

    fn level_weight(
        &self,
        mixture: &Mixture,
        policy: &MatchPolicy,
        field: usize,
        level: Level,
    ) -> LevelWeight {
        let rates = &mixture.rates[field];
        let inverse_u = if level == Level::Different {
            0.0
        } else {
            self.fields[field].u.typical(level).recip()
        };
        let factors = policy.bayes_factors(field, &rates[INDEPENDENCE], rates, level, inverse_u);
        let factor = mean_among_matches(mixture, policy, &factors);
        let rate = mean_among_matches(mixture, policy, &rates[level as usize]);
        LevelWeight {
            name: level.name(),
            weight: round_to_tenth(libm::log2(factor)),
            share: (rate * 1e4).round() / 1e4,
            is_pinned: policy.is_pinned(field, level),
        }
    }
}

fn relation_shares(relations: &[SavedRelation], policy: &MatchPolicy) -> Vec<RelationShare> {
    relations
        .iter()
        .filter(|saved| saved.relation != Relation::Strangers)
        .map(|saved| RelationShare {
            name: saved.relation.name(),
            is_match: policy.is_match(saved.relation as usize),
            share: saved.overall,
        })
        .collect()
}

/// The mean of a figure over the relations that are matches, weighted by their proportions.
fn mean_among_matches(mixture: &Mixture, policy: &MatchPolicy, figures: &PerRelation) -> f64 {
    let mut weighted_sum = 0.0;
    let mut total_proportion = 0.0;
    for relation in policy.matching_relations() {
        weighted_sum += mixture.overall[relation] * figures[relation];
        total_proportion += mixture.overall[relation];
    }
    weighted_sum / total_proportion
}
