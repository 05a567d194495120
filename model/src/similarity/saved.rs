//! The parameters of a model of things, as the model saves them.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_fields::FieldType;
use idemlink_records::Renames;
use idemlink_rules::Level;
use serde::{Deserialize, Serialize};

use super::texts::TextStatistics;
use super::weights::{Parameters, TextWeights, Weights};
use crate::saved::{ByLevel, figure, rename_keys, rounded, save_levels};

/// What training found. Every weight is a natural logarithm.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedSimilarity {
    /// The sources that list a thing only once, or nearly so.
    pub duplicate_free: BTreeSet<String>,
    /// The prior for each two sources.
    priors: BTreeMap<String, BTreeMap<String, f64>>,
    /// The highest odds of a pair without rivals that shares only its title.
    title_alone: f64,
    /// The weights of the pairs that have rivals.
    with_rivals: NamedWeights,
    /// The weights of all other pairs.
    without_rivals: NamedWeights,
    /// The proportion of all pairs that are matches.
    pub share_of_matches: f64,
    /// How often each level occurs among matches.
    pub m: ByLevel,
    pub text: TextStatistics,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct NamedWeights {
    text: TextWeights,
    levels: ByLevel,
}

/// The names by which a model knows its sources and fields.
#[derive(Clone, Copy)]
pub(super) struct Names<'a> {
    pub sources: &'a [&'a str],
    pub fields: &'a [(&'a str, FieldType)],
}

impl Names<'_> {
    fn save_weights(self, weights: &Weights) -> NamedWeights {
        NamedWeights {
            text: TextWeights::from_array(weights.text.to_array().map(rounded)),
            levels: save_levels(self.fields, &weights.levels),
        }
    }

    fn load_weights(self, saved: &NamedWeights) -> Weights {
        let mut weights = Weights::prior(self.fields.len());
        weights.text = saved.text;
        for (&(name, field_type), of_field) in self.fields.iter().zip(&mut weights.levels) {
            for &level in Level::of(field_type) {
                of_field[level as usize] = figure(&saved.levels, name, level);
            }
        }
        weights
    }
}

impl SavedSimilarity {
    pub(super) fn new(
        names: Names,
        parameters: &Parameters,
        text: TextStatistics,
        share_of_matches: f64,
        m: &[[f64; Level::COUNT]],
    ) -> Self {
        let mut duplicate_free = BTreeSet::new();
        let mut priors = BTreeMap::new();
        for (source, &name) in names.sources.iter().enumerate() {
            if parameters.is_duplicate_free[source] {
                duplicate_free.insert(name.to_owned());
            }
            let mut with_others = BTreeMap::new();
            for (other, &other_name) in names.sources.iter().enumerate() {
                let prior = parameters.priors[parameters.source_pair([source, other])];
                with_others.insert(other_name.to_owned(), rounded(prior));
            }
            priors.insert(name.to_owned(), with_others);
        }
        Self {
            duplicate_free,
            priors,
            title_alone: rounded(parameters.title_alone),
            with_rivals: names.save_weights(&parameters.with_rivals),
            without_rivals: names.save_weights(&parameters.without_rivals),
            share_of_matches: rounded(share_of_matches),
            m: save_levels(names.fields, m),
            text,
        }
    }

    /// The parameters for these sources. One that training did not see, such as that of a lookup,
    /// may have duplicates. Against each known source, it has that source's prior with the others.
    pub(super) fn load(&self, names: Names, records: usize) -> Parameters {
        let sources = names.sources;
        let mut parameters = Parameters::prior(records, sources.len(), names.fields.len());
        parameters.has_several_sources = self.priors.len() > 1;
        parameters.title_alone = self.title_alone;
        parameters.with_rivals = names.load_weights(&self.with_rivals);
        parameters.without_rivals = names.load_weights(&self.without_rivals);
        for (source, &name) in sources.iter().enumerate() {
            parameters.is_duplicate_free[source] = self.duplicate_free.contains(name);
            let Some(priors) = self.priors.get(name) else {
                continue;
            };
            for (other, &other_name) in sources.iter().enumerate() {
                let position = parameters.source_pair([source, other]);
                let prior = priors.get(other_name).copied();
                parameters.priors[position] = prior.unwrap_or_else(|| usual_prior(name, priors));
            }
        }
        parameters
    }

    /// Whether training saw any pairs that have rivals.
    pub fn has_rivals(&self) -> bool {
        self.priors.len() > 1 && !self.duplicate_free.is_empty()
    }

    /// All that tells these parameters from those of any other training, without the counts.
    pub fn signature(&self) -> serde_json::Value {
        serde_json::json!([
            self.priors,
            self.title_alone,
            self.with_rivals,
            self.without_rivals
        ])
    }

    pub fn rename(&mut self, renames: &Renames) {
        let source = |name: &str| renames.source(name);
        let field = |name: &str| renames.field(name);
        self.duplicate_free = self.duplicate_free.iter().map(|old| source(old)).collect();
        rename_keys(&mut self.priors, source);
        for priors in self.priors.values_mut() {
            rename_keys(priors, source);
        }
        rename_keys(&mut self.with_rivals.levels, field);
        rename_keys(&mut self.without_rivals.levels, field);
        rename_keys(&mut self.m, field);
        self.text.rename(renames);
    }
}

/// A source's lowest prior with another source, or else its prior with itself.
fn usual_prior(source: &str, priors: &BTreeMap<String, f64>) -> f64 {
    let with_others = priors.iter().filter(|(other, _)| *other != source);
    let lowest = with_others.map(|(_, &prior)| prior).reduce(f64::min);
    lowest.unwrap_or_else(|| priors.values().sum())
}
