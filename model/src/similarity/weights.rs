//! The weights of the evidence, as natural logarithms of Bayes factors.

use idemlink_rules::Level;
use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::priors::PRIORS;
use crate::labels::{Correction, PairKind};

/// The prior inside a source that the rule file says has no duplicates. No evidence outweighs it.
pub(super) const RULED_OUT: f64 = -100.0;
/// Terms are far from independent, so only this share of their information is believed.
const INFORMATION_BELIEVED: f64 = 0.5;

/// The weight of each measure of the text in [`Evidence`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TextWeights {
    pub title: f64,
    pub record: f64,
    pub numbers_found: f64,
    pub numbers_differ: f64,
    pub words_differ: f64,
}

impl TextWeights {
    pub const COUNT: usize = 5;

    /// Whether each weight speaks for a match or against one.
    pub const SIGNS: [f64; Self::COUNT] = [1.0, 1.0, 1.0, -1.0, -1.0];

    pub fn to_array(self) -> [f64; Self::COUNT] {
        [
            self.title,
            self.record,
            self.numbers_found,
            self.numbers_differ,
            self.words_differ,
        ]
    }

    pub fn from_array(
        [title, record, numbers_found, numbers_differ, words_differ]: [f64; Self::COUNT],
    ) -> Self {
        Self {
            title,
            record,
            numbers_found,
            numbers_differ,
            words_differ,
        }
    }

    pub fn plus(self, other: Self) -> Self {
        let [these, those] = [self, other].map(Self::to_array);
        Self::from_array(std::array::from_fn(|part| these[part] + those[part]))
    }

    /// What the text adds to a pair's odds.
    pub(super) fn total(self, evidence: &Evidence) -> f64 {
        let weighted = self.to_array().into_iter().zip(evidence.text_measures());
        weighted.map(|(weight, measure)| weight * measure).sum()
    }
}

impl Evidence {
    /// The measures that [`TextWeights::to_array`] weighs, in its order.
    pub fn text_measures(&self) -> [f64; TextWeights::COUNT] {
        [
            self.title,
            self.record,
            self.numbers_found,
            self.numbers_differ,
            self.words_differ,
        ]
    }

    /// The sum of the weights of its levels, given those of each field.
    fn total_of_levels(&self, weights: &[LevelWeights]) -> f64 {
        let fields = weights.iter().zip(&self.levels);
        fields
            .filter_map(|(weights, &level)| Some(weights[level? as usize]))
            .sum()
    }

    /// The highest odds that the text can give, since among this many records some agree by
    /// chance. It is low only for rows of a few short codes.
    pub fn ceiling_by_chance(&self, records: usize) -> f64 {
        INFORMATION_BELIEVED * self.information - libm::log(records.max(1) as f64)
    }

    /// The highest odds that the text can give, since two things may have one title. They rise from
    /// `title_alone` as the records share more.
    pub fn ceiling_by_namesakes(&self, title_alone: f64) -> f64 {
        title_alone + (PRIORS.ceiling.all_text - title_alone) * self.record * self.record
    }
}

/// A weight for each level of one field.
pub(super) type LevelWeights = [f64; Level::COUNT];

/// The weights of all the evidence.
#[derive(Debug, Clone)]
pub(crate) struct Weights {
    pub text: TextWeights,
    pub levels: Vec<LevelWeights>,
}

impl Weights {
    /// The weights before training, in which only the text counts.
    pub fn prior(fields: usize) -> Self {
        Self {
            text: PRIORS.text,
            levels: vec![[0.0; Level::COUNT]; fields],
        }
    }

    /// What the fields' comparison levels add to a pair's odds.
    pub(super) fn of_levels(&self, evidence: &Evidence) -> f64 {
        evidence.total_of_levels(&self.levels)
    }
}

/// All that turns a pair's evidence into odds.
#[derive(Debug, Clone)]
pub(super) struct Parameters {
    /// How many records the model was trained on.
    pub records: usize,
    /// Whether they were of several sources.
    pub has_several_sources: bool,
    /// Whether each source lists a thing only once, or nearly so.
    pub is_duplicate_free: Vec<bool>,
    /// The prior for each two sources, at the position that [`Self::source_pair`] gives.
    pub priors: Vec<f64>,
    /// The highest odds of a pair without rivals that shares only its title.
    pub title_alone: f64,
    /// The weights of the pairs that [have rivals](Self::has_rivals).
    pub with_rivals: Weights,
    /// The weights of all other pairs.
    pub without_rivals: Weights,
    /// What labels add to those, beyond any ceiling.
    pub correction: Option<Correction>,
}

impl Parameters {
    /// The parameters before training.
    pub fn prior(records: usize, sources: usize, fields: usize) -> Self {
        Self {
            records,
            has_several_sources: sources > 1,
            is_duplicate_free: vec![false; sources],
            priors: vec![PRIORS.start; sources * sources],
            title_alone: PRIORS.ceiling.title_alone,
            with_rivals: Weights::prior(fields),
            without_rivals: Weights::prior(fields),
            correction: None,
        }
    }

    /// Numbers two sources, whichever is given first.
    pub fn source_pair(&self, [source, other]: [usize; 2]) -> usize {
        source.min(other) * self.is_duplicate_free.len() + source.max(other)
    }

    /// Whether a pair from these sources competes with other pairs. It does if it is from two
    /// sources, and one of them lists each thing only once.
    pub fn has_rivals(&self, [source, other]: [usize; 2]) -> bool {
        source != other && (self.is_duplicate_free[source] || self.is_duplicate_free[other])
    }

    pub fn weights(&self, sources: [usize; 2]) -> &Weights {
        if self.has_rivals(sources) {
            &self.with_rivals
        } else {
            &self.without_rivals
        }
    }

    /// The logarithm of the odds that the prior and the text give, before any ceiling.
    pub fn of_text(&self, sources: [usize; 2], evidence: &Evidence) -> f64 {
        self.priors[self.source_pair(sources)] + self.weights(sources).text.total(evidence)
    }

    /// The same, under the ceilings of a pair that has no rivals.
    pub fn of_text_under_ceilings(&self, sources: [usize; 2], evidence: &Evidence) -> f64 {
        let log_odds = self.of_text(sources, evidence);
        if self.has_rivals(sources) {
            return log_odds;
        }
        log_odds
            .min(evidence.ceiling_by_chance(self.records))
            .min(evidence.ceiling_by_namesakes(self.title_alone))
    }

    /// Whether these are one source, whose records compete for those of another. Two of them that
    /// are alike are then variants, unless one is a copy of the other.
    pub fn has_only_variants(&self, [source, other]: [usize; 2]) -> bool {
        source == other && self.is_duplicate_free[source] && self.has_several_sources
    }

    /// Which shift of a correction a pair from these sources gets.
    pub fn pair_kind(&self, sources: [usize; 2]) -> PairKind {
        if self.has_only_variants(sources) {
            PairKind::Variants
        } else {
            PairKind::of_sources(sources)
        }
    }

    /// The logarithm of a pair's odds, before its rivals have their say.
    pub fn log_odds(&self, sources: [usize; 2], evidence: &Evidence) -> f64 {
        self.without_labels(sources, evidence) + self.of_labels(sources, evidence)
    }

    /// What labels add to that.
    pub fn of_labels(&self, sources: [usize; 2], evidence: &Evidence) -> f64 {
        let Some(correction) = &self.correction else {
            return 0.0;
        };
        match self.pair_kind(sources) {
            PairKind::Variants => correction.shift(PairKind::Variants),
            kind @ (PairKind::AcrossSources | PairKind::InsideSource) => {
                let of_levels = evidence.total_of_levels(&correction.levels);
                correction.shift(kind) + correction.text.total(evidence) + of_levels
            }
        }
    }

    /// The most that labels can favour a pair for the lack of what
    /// [`compare_at_best`](super::evidence::Comparer::compare_at_best) takes for granted.
    pub fn most_beyond_best(&self) -> f64 {
        self.correction.as_ref().map_or(0.0, |correction| {
            let text = correction.text;
            let gains = [-text.numbers_found, text.numbers_differ, text.words_differ];
            gains.into_iter().map(|gain| gain.max(0.0)).sum()
        })
    }

    fn without_labels(&self, sources: [usize; 2], evidence: &Evidence) -> f64 {
        let of_levels = self.weights(sources).of_levels(evidence);
        let log_odds = self.of_text_under_ceilings(sources, evidence) + of_levels;
        if !self.has_only_variants(sources) || self.priors[self.source_pair(sources)] == RULED_OUT {
            log_odds
        } else if evidence.are_copies {
            log_odds
                .max(PRIORS.copy)
                .min(evidence.ceiling_by_chance(self.records))
        } else {
            log_odds.min(PRIORS.ceiling.without_duplicates)
        }
    }
}
