//! The weights of a model of things, as analysts see them: match weights, to base 2.

use std::f64::consts::LN_2;

use idemlink_blocking::ScoredPair;
use idemlink_fields::FieldType;
use idemlink_records::RecordIx;
use idemlink_rules::{Level, ModelSettings};

use super::evidence::{level_of_cosine, typical_cosine};
use super::saved::{Names, SavedSimilarity};
use super::scorer::{SimilarityScorer, pin_weights};
use super::weights::Weights;
use crate::description::{FieldWeights, LevelWeight, TextWeight};
use crate::labels::Correction;
use crate::match_policy::pins;
use crate::match_weights::{FieldWeight, round_to_tenth};
use crate::saved::figure;

// These have a space, so that no field has such a name.
const ALL_TEXT: &str = "all the text";
const WORDS: &str = "a word of each title";
const NUMBERS: &str = "the title's numbers";

fn match_weight(log_factor: f64) -> f64 {
    // Adding zero turns a negative zero into a plain one.
    round_to_tenth(log_factor / LN_2) + 0.0
}

fn row(name: &str, level: Option<&'static str>, log_factor: f64) -> FieldWeight {
    FieldWeight {
        name: name.to_owned(),
        level,
        weight: match_weight(log_factor),
    }
}

impl SimilarityScorer {
    /// A pair's prior match weight, and all that adds to it. `listed_fields` has each field's
    /// position and name.
    pub fn match_weights(
        &self,
        [a, b]: [RecordIx; 2],
        listed_fields: &[(usize, String)],
        candidates: &[ScoredPair],
    ) -> (f64, Vec<FieldWeight>) {
        let parameters = &self.parameters;
        let sources = self.sources_of([a, b]);
        let evidence = self.compare([a, b]);
        let weights = parameters.weights(sources);
        let title_field = self.comparer.texts.title_field;
        let mut of_title = Some(weights.text.title * evidence.title);
        let mut rows = Vec::new();
        for &(field, ref name) in listed_fields {
            let level = evidence.levels[field];
            let mut weight = level.map_or(0.0, |level| weights.levels[field][level as usize]);
            if level.is_some() && title_field == Some(field) {
                weight += of_title.take().unwrap_or(0.0);
            }
            rows.push(row(name, level.map(Level::name), weight));
        }
        // Where a title is missing, the whole record stands in for it.
        let of_record = weights.text.record * evidence.record + of_title.unwrap_or(0.0);
        let level = level_of_cosine(evidence.record);
        rows.push(row(ALL_TEXT, Some(level.name()), of_record));

        if evidence.numbers_found + evidence.numbers_differ > 0.0 {
            let found = weights.text.numbers_found * evidence.numbers_found;
            let differ = weights.text.numbers_differ * evidence.numbers_differ;
            let level = if evidence.numbers_found > 0.5 {
                "found"
            } else {
                "different"
            };
            rows.push(row(NUMBERS, Some(level), found + differ));
        }
        if evidence.words_differ > 0.0 {
            let weight = weights.text.words_differ * evidence.words_differ;
            rows.push(row(WORDS, Some("different"), weight));
        }
        let unbounded = parameters.of_text(sources, &evidence) + weights.of_levels(&evidence);
        let of_labels = parameters.of_labels(sources, &evidence);
        let by_ceilings = parameters.log_odds(sources, &evidence) - of_labels - unbounded;
        if match_weight(by_ceilings) > 0.0 {
            rows.push(row("one record", Some("copies the other"), by_ceilings));
        } else if match_weight(by_ceilings) < 0.0 {
            rows.push(row("two things", Some("may be this alike"), by_ceilings));
        }
        if match_weight(of_labels) != 0.0 {
            rows.push(row("labelled pairs", Some("are like this one"), of_labels));
        }
        let by_rivals = libm::log(self.odds(a, b, candidates) / self.odds_alone([a, b]));
        if match_weight(by_rivals) < 0.0 {
            rows.push(row("other records", Some("are rivals"), by_rivals));
        }
        let prior = parameters.priors[parameters.source_pair(sources)];
        (match_weight(prior), rows)
    }
}

impl SavedSimilarity {
    /// The weights of the pairs that have rivals if there are such pairs, and else of all pairs.
    /// They include the correction.
    pub fn main_weights(
        &self,
        settings: &ModelSettings,
        fields: &[(&str, FieldType)],
        correction: Option<&Correction>,
    ) -> Weights {
        let sources = &[];
        let mut parameters = self.load(Names { sources, fields }, 0);
        pin_weights(&mut parameters, settings);
        let mut weights = if self.has_rivals() {
            parameters.with_rivals
        } else {
            parameters.without_rivals
        };
        if let Some(correction) = correction {
            weights.text = weights.text.plus(correction.text);
            let corrections = correction.levels.iter().flatten();
            for (weight, more) in weights.levels.iter_mut().flatten().zip(corrections) {
                *weight += more;
            }
        }
        weights
    }

    /// The match weight of each level of each field. The title's include what its cosine earns.
    pub fn field_weights(
        &self,
        weights: &Weights,
        settings: &ModelSettings,
        fields: &[(&str, FieldType)],
    ) -> Vec<FieldWeights> {
        let mut described = Vec::new();
        for (field, &(name, field_type)) in fields.iter().enumerate() {
            let is_title = self.text.title.as_deref() == Some(name);
            let mut levels = Vec::new();
            for &level in Level::of(field_type) {
                let is_pinned = pins(settings).any(|pin| (pin.0, pin.1) == (field, level));
                let mut weight = weights.levels[field][level as usize];
                if is_title && !is_pinned {
                    weight += weights.text.title * typical_cosine(level);
                }
                levels.push(LevelWeight {
                    name: level.name(),
                    weight: match_weight(weight),
                    share: figure(&self.m, name, level),
                    is_pinned,
                });
            }
            described.push(FieldWeights {
                name: name.to_owned(),
                levels,
            });
        }
        described
    }

    /// The match weights of the evidence that belongs to no one field.
    pub fn text_weights(&self, weights: &Weights) -> Vec<TextWeight> {
        let text = weights.text;
        let described = |name, log_factor| TextWeight {
            name,
            weight: match_weight(log_factor),
        };
        if self.text.title.is_none() {
            return vec![described(
                "all the text is the same",
                text.record + text.title,
            )];
        }
        vec![
            described("all the text is the same", text.record),
            described(
                "a title's numbers are in the other record",
                text.numbers_found,
            ),
            described("the titles' numbers differ", text.numbers_differ),
            described(
                "each title has a word that the other record lacks",
                text.words_differ,
            ),
        ]
    }
}
