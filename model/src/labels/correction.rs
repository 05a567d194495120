//! What labels add to the log odds of a pair.

use std::collections::BTreeMap;

use idemlink_fields::FieldType;
use idemlink_records::Renames;
use idemlink_rules::{Level, ModelSettings};
use serde::{Deserialize, Serialize};

use crate::match_policy::pins;
use crate::saved::{ByLevel, figure, rename_keys, rounded, save_levels};
use crate::similarity::TextWeights;

/// The pairs that share a shift.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PairKind {
    AcrossSources,
    InsideSource,
    /// Two things in a source that is free of duplicates. They are more alike than the matches with
    /// other sources, so only their own labels may speak for them.
    Variants,
}

impl PairKind {
    pub const ALL: [Self; 3] = [Self::AcrossSources, Self::InsideSource, Self::Variants];

    pub fn of_sources<T: PartialEq>([source, other]: [T; 2]) -> Self {
        if source == other {
            Self::InsideSource
        } else {
            Self::AcrossSources
        }
    }
}

/// The corrections to a model's weights, as natural logarithms of Bayes factors.
#[derive(Debug, Clone)]
pub(crate) struct Correction {
    /// What each [`PairKind`] gets, whatever its evidence.
    pub shifts: [f64; PairKind::ALL.len()],
    pub text: TextWeights,
    /// For each field, what each level gets.
    pub levels: Vec<[f64; Level::COUNT]>,
}

impl Correction {
    /// One that changes nothing.
    pub fn none(fields: usize) -> Self {
        Self {
            shifts: Default::default(),
            text: TextWeights::default(),
            levels: vec![[0.0; Level::COUNT]; fields],
        }
    }

    pub fn shift(&self, kind: PairKind) -> f64 {
        self.shifts[kind as usize]
    }
}

/// What some labels taught, as a model saves it. It names no record and holds no value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lesson {
    /// How many pairs were labelled.
    pairs: usize,
    shifts: BTreeMap<PairKind, f64>,
    text: TextWeights,
    levels: ByLevel,
}

impl Lesson {
    pub fn new(pairs: usize, correction: &Correction, fields: &[(&str, FieldType)]) -> Self {
        let shifts = PairKind::ALL.map(|kind| (kind, rounded(correction.shift(kind))));
        Self {
            pairs,
            shifts: shifts.into(),
            text: TextWeights::from_array(correction.text.to_array().map(rounded)),
            levels: save_levels(fields, &correction.levels),
        }
    }

    fn add_to(&self, correction: &mut Correction, fields: &[(&str, FieldType)]) {
        for (&kind, shift) in &self.shifts {
            correction.shifts[kind as usize] += shift;
        }
        correction.text = correction.text.plus(self.text);
        for (&(name, field_type), of_field) in fields.iter().zip(&mut correction.levels) {
            for &level in Level::of(field_type) {
                of_field[level as usize] += figure(&self.levels, name, level);
            }
        }
    }
}

/// All that a model has learnt from labels.
///
/// A truth is read once, while the decisions are at hand whenever a model is trained. So their
/// lessons are kept apart, and that of the truth can be handed on to the next model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lessons {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of_truth: Option<Lesson>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of_decisions: Option<Lesson>,
}

impl Lessons {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// How many pairs of a truth were learnt from.
    pub fn truth_pairs(&self) -> usize {
        self.of_truth.as_ref().map_or(0, |lesson| lesson.pairs)
    }

    /// How many decided pairs were learnt from.
    pub fn decisions(&self) -> usize {
        self.of_decisions.as_ref().map_or(0, |lesson| lesson.pairs)
    }

    /// The sum of the lessons, if there are any. A level that the rule file pins gets none.
    pub fn correction(
        &self,
        settings: &ModelSettings,
        fields: &[(&str, FieldType)],
    ) -> Option<Correction> {
        if self.is_empty() {
            return None;
        }
        let mut correction = Correction::none(fields.len());
        for lesson in self.of_truth.iter().chain(&self.of_decisions) {
            lesson.add_to(&mut correction, fields);
        }
        for (field, level, _) in pins(settings) {
            correction.levels[field][level as usize] = 0.0;
        }
        Some(correction)
    }

    pub fn rename(&mut self, renames: &Renames) {
        for lesson in self.of_truth.iter_mut().chain(&mut self.of_decisions) {
            rename_keys(&mut lesson.levels, |name| renames.field(name));
        }
    }
}
