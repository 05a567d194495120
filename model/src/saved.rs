//! A trained model as plain data, and its JSON.

use std::collections::BTreeMap;

use foldhash::HashSet;
use idemlink_fields::FieldType;
use idemlink_records::Renames;
use idemlink_rules::{Field, FieldRole, Level, ModelSettings};
use serde::{Deserialize, Serialize};

use crate::blocking::BlockingKey;
use crate::comparators::{ColumnStatistics, split_words};
use crate::drift::Baseline;
use crate::input::{ModelInput, named_fields, words_digest};
use crate::kind::kind_of;
use crate::labels::Lessons;
use crate::relations::Relation;
use crate::similarity::SavedSimilarity;
use crate::u_probabilities::UProbabilities;

/// Raise this when the same saved model would give other probabilities, or when its form changes.
pub(crate) const VERSION: u32 = 2;
/// A value or word is saved with its count if it was seen this often. Two sightings may be one
/// thing that was not recognised.
pub(crate) const LEAST_COMMON: u32 = 3;

/// A trained model. It holds all that a pair's probability depends on, except the two records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub(crate) version: u32,
    /// How many records it was trained on.
    pub(crate) records: usize,
    /// The name of the kind of thing that it was trained for.
    pub(crate) kind: String,
    /// Whether it was trained to take relatives for one thing, as in a household.
    pub(crate) relatives_together: bool,
    /// Whether it was trained on the pairs inside the clusters of another entity.
    pub(crate) within: bool,
    /// Whether it was told that no source lists a thing twice.
    pub(crate) one_per_source: bool,
    /// The names of the sources that it was told are registers, sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) registers: Vec<String>,
    /// The probability that `cut` stands for in a rule.
    pub(crate) cut: f64,
    /// A pair is scored if it agrees on every key of one pass.
    pub(crate) blocking: Vec<Pass>,
    pub(crate) weights: SavedWeights,
    /// How labels have corrected those weights.
    #[serde(default, skip_serializing_if = "Lessons::is_empty")]
    pub(crate) lessons: Lessons,
    /// The fields that it reads, in order of name.
    pub(crate) fields: Vec<SavedField>,
    pub(crate) baseline: Baseline,
}

/// How the evidence is weighed, which depends on the kind of thing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SavedWeights {
    /// People and organizations are told from their relatives and neighbours by a mixture.
    Relations(Vec<SavedRelation>),
    /// Other things are known by the similarity of their text.
    Similarity(Box<SavedSimilarity>),
}

/// A blocking pass.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pass {
    pub keys: Vec<BlockingKey>,
    /// About how many candidate pairs it gave in training.
    pub pairs: u64,
}

/// One relation's proportions and rates.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedRelation {
    pub relation: Relation,
    /// Its proportion of the pairs from two sources.
    pub across_sources: f64,
    /// Its proportion of the pairs inside each source, by the source's name.
    pub within_source: BTreeMap<String, f64>,
    /// Its proportion of all pairs, which serves for a source that came after training.
    pub overall: f64,
    /// Its agreement rates by field and level, with the independence rate under `chance`. A field
    /// that is not listed has an independence rate of 1.
    pub agreement: BTreeMap<String, BTreeMap<String, f64>>,
}

/// What training measured about one field.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedField {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    /// The role that the rule file stated for it, if it stated one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// A digest of its `drop_words` and `synonyms`, on which its counts of words depend.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub words: Option<String>,
    #[serde(rename = "chance")]
    pub u: UProbabilities,
    #[serde(rename = "scale")]
    pub statistics: ColumnStatistics,
}

/// Why a saved model cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    /// A later release saved it, in this version of the format.
    #[error("it is of version {0}, from a later release")]
    Newer(u64),
    /// An earlier release saved it, whose weights this one does not use.
    #[error("it is of version {0}, from an earlier release")]
    Older(u64),
    /// It is not a model's JSON, for this reason.
    #[error("it is damaged: {0}")]
    Damaged(String),
}

fn damaged(error: serde_json::Error) -> Unreadable {
    Unreadable::Damaged(error.to_string())
}

impl Model {
    /// The JSON in which a store keeps the model.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a model is plain data")
    }

    /// Reads what [`to_json`](Self::to_json) wrote.
    pub fn from_json(json: &str) -> Result<Self, Unreadable> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let Versioned { version } = serde_json::from_str(json).map_err(damaged)?;
        if version > VERSION.into() {
            return Err(Unreadable::Newer(version));
        }
        if version < VERSION.into() {
            return Err(Unreadable::Older(version));
        }
        let model: Self = serde_json::from_str(json).map_err(damaged)?;
        for key in model.blocking.iter().flat_map(|pass| &pass.keys) {
            if model.field_position(&key.field).is_none() {
                return Err(Unreadable::Damaged(format!(
                    "its blocking reads `{}`, which is none of its fields",
                    key.field
                )));
            }
        }
        Ok(model)
    }

    pub(crate) fn field_position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }

    /// A text that tells this model from the result of any other training.
    /// [`forget_absent`](Self::forget_absent) does not change it.
    pub fn signature(&self) -> String {
        let weights = match &self.weights {
            SavedWeights::Relations(relations) => serde_json::json!(relations),
            SavedWeights::Similarity(similarity) => similarity.signature(),
        };
        let parts =
            serde_json::json!([self.records, self.cut, self.blocking, weights, self.lessons]);
        parts.to_string()
    }

    /// Whether a pair's probability depends on its rivals, and so on other records.
    pub fn weighs_rivals(&self) -> bool {
        !self.registers.is_empty()
            || matches!(&self.weights, SavedWeights::Similarity(similarity) if similarity.has_rivals())
    }

    /// Drops the counts of the values and words that none of these records has. The probabilities
    /// of these records stay as they are.
    pub fn forget_absent(&mut self, input: &ModelInput) {
        if let SavedWeights::Similarity(similarity) = &mut self.weights {
            similarity.text.forget_absent(input);
        }
        for (field, column) in self.fields.iter_mut().zip(&input.columns) {
            let values: HashSet<&str> = column.values.iter().collect();
            let words: HashSet<&str> = values.iter().flat_map(|text| split_words(text)).collect();
            let value_counts = &mut field.u.common;
            value_counts.retain(|value, _| values.contains(value.as_str()));
            let word_counts = &mut field.statistics.words;
            word_counts.retain(|word, _| words.contains(word.as_str()));
        }
        self.baseline.forget_absent(input);
    }

    /// Gives the model's fields and sources their new names. No probability changes.
    pub fn rename(&mut self, renames: &Renames) {
        for register in &mut self.registers {
            *register = renames.source(register);
        }
        self.registers.sort_unstable();
        for field in &mut self.fields {
            field.name = renames.field(&field.name);
        }
        self.fields.sort_by(|a, b| a.name.cmp(&b.name));
        self.baseline.rename(renames);
        self.lessons.rename(renames);
        for key in self.blocking.iter_mut().flat_map(|pass| &mut pass.keys) {
            key.field = renames.field(&key.field);
        }
        match &mut self.weights {
            SavedWeights::Relations(relations) => {
                for relation in relations {
                    rename_keys(&mut relation.within_source, |name| renames.source(name));
                    rename_keys(&mut relation.agreement, |name| renames.field(name));
                }
            }
            SavedWeights::Similarity(similarity) => similarity.rename(renames),
        }
    }

    /// Whether the model was trained for these fields and settings.
    pub fn is_trained_for(&self, settings: &ModelSettings, fields: &[Field]) -> bool {
        let wanted_fields = named_fields(settings, fields)
            .into_iter()
            .map(|(name, field_type)| (name, field_type.name()));
        let trained_fields = self
            .fields
            .iter()
            .map(|field| (field.name.as_str(), field.type_name.as_str()));
        let wanted_words = settings
            .fields
            .iter()
            .map(|&field| words_digest(&fields[field]));
        let trained_words = self.fields.iter().map(|field| field.words.clone());
        let wanted_roles = settings.fields.iter().map(|&field| settings.role_of(field));
        let trained_roles = self.fields.iter().map(|field| field.role.as_deref());
        let kind = kind_of(settings, &named_fields(settings, fields));
        wanted_fields.eq(trained_fields)
            && wanted_roles
                .map(|role| role.map(FieldRole::name))
                .eq(trained_roles)
            && self.kind == kind.name()
            && wanted_words.eq(trained_words)
            && self.relatives_together == settings.relatives_together
            && self.within == settings.within
            && self.one_per_source == settings.one_per_source
            && self.registers == settings.registers
    }
}

/// A figure for each level of each field, by their names.
pub(crate) type ByLevel = BTreeMap<String, BTreeMap<String, f64>>;

pub(crate) fn save_levels(
    fields: &[(&str, FieldType)],
    figures: &[[f64; Level::COUNT]],
) -> ByLevel {
    let mut saved = ByLevel::new();
    for (&(name, field_type), figures) in fields.iter().zip(figures) {
        let levels = Level::of(field_type).iter();
        let named = levels.map(|&level| (level.name().into(), rounded(figures[level as usize])));
        saved.insert(name.to_owned(), named.collect());
    }
    saved
}

/// One level's figure, which is 0 if it is not listed.
pub(crate) fn figure(figures: &ByLevel, field: &str, level: Level) -> f64 {
    let of_field = figures.get(field);
    let figure = of_field.and_then(|figures| figures.get(level.name()));
    figure.copied().unwrap_or(0.0)
}

pub(crate) fn rename_keys<T>(by_name: &mut BTreeMap<String, T>, rename: impl Fn(&str) -> String) {
    *by_name = std::mem::take(by_name)
        .into_iter()
        .map(|(name, value)| (rename(&name), value))
        .collect();
}

/// Rounds to four significant figures, which is all that a sample can tell.
pub(crate) fn rounded(probability: f64) -> f64 {
    format!("{probability:.3e}")
        .parse()
        .expect("a float reads back")
}
