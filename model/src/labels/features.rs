//! The features of a pair, and the prior of each one's correction.
//!
//! A few labels cannot fit a weight for every level. So the features come in two layers, and the
//! broad ones may move more: a shift for all pairs beside one for each kind, and for each field a
//! slope from `different` to `same` beside a weight for each level.

use idemlink_records::RecordIx;
use idemlink_rules::Level;
use smallvec::SmallVec;

use super::correction::{Correction, PairKind};
use crate::ModelInput;
use crate::applied::{AnyScorer, AppliedModel};
use crate::match_policy::pins;
use crate::regression::Feature;
use crate::similarity::{TextWeights, typical_cosine};

/// The positions of the weights. Those of the fields follow.
const SHIFT: usize = 0;
const FIRST_KIND: usize = 1;
const FIRST_OF_TEXT: usize = FIRST_KIND + PairKind::ALL.len();

/// The standard deviations of the priors, in natural logarithms of odds.
const SHIFT_DEVIATION: f64 = 1.5;
/// Variants get no other correction, so theirs may be larger.
const KIND_DEVIATIONS: [f64; PairKind::ALL.len()] = [0.7, 0.7, 2.0];
/// The two cosines vary least among doubtful pairs, so their weights may move most.
const TEXT_DEVIATIONS: [f64; TextWeights::COUNT] = [3.0, 3.0, 1.5, 1.5, 1.5];
const SLOPE_DEVIATION: f64 = 1.5;
const LEVEL_DEVIATION: f64 = 0.7;

/// Each measure of the text is taken from about what a doubtful pair has, so that its weight turns
/// the boundary and does not shift it.
const TEXT_CENTRES: [f64; TextWeights::COUNT] = [0.6, 0.6, 0.0, 0.0, 0.0];

/// What a correction reads of one pair.
pub(crate) struct PairEvidence {
    /// The logarithm of the odds, as the model has them so far.
    pub log_odds: f64,
    pub kind: PairKind,
    /// The measures of the text, for the kind `thing`.
    pub text: Option<[f64; TextWeights::COUNT]>,
    /// Each field's comparison level, unless either record lacks the field.
    pub levels: SmallVec<[Option<Level>; 16]>,
}

impl AppliedModel {
    pub(super) fn evidence(&self, records: [RecordIx; 2]) -> PairEvidence {
        match &self.scorer {
            AnyScorer::Relations(scorer) => {
                let [a, b] = records;
                let comparators = &scorer.comparators;
                let fields = 0..comparators.fields.len();
                PairEvidence {
                    log_odds: libm::log(scorer.odds_without_doubt(a, b).max(1e-30)),
                    kind: PairKind::of_sources(records.map(|record| scorer.sources.of(record)[0])),
                    text: None,
                    levels: fields
                        .map(|field| Some(comparators.compare(field, a, b)?.level))
                        .collect(),
                }
            }
            AnyScorer::Similarity(scorer) => scorer.evidence_for_labels(records, &self.candidates),
        }
    }
}

/// Where one field's weights are. Its slope comes first, and then a weight for each level.
struct FieldLayout {
    slope: usize,
    /// Each level that the rule file does not pin.
    levels: Vec<Level>,
}

/// Lays a [`Correction`] out as the vector that a regression fits.
pub(super) struct Layout {
    fields: Vec<FieldLayout>,
    /// The standard deviation of each weight's prior, whose mean is 0.
    pub deviations: Vec<f64>,
}

/// How far a level agrees, from -0.5 to 0.5.
fn agreement(level: Level) -> f64 {
    let alike = match level {
        Level::Nickname | Level::Swapped | Level::Shifted => 0.8,
        Level::Initial => 0.6,
        _ => typical_cosine(level),
    };
    alike - 0.5
}

impl Layout {
    pub fn new(input: &ModelInput) -> Self {
        let mut deviations = vec![SHIFT_DEVIATION];
        deviations.extend(KIND_DEVIATIONS);
        deviations.extend(TEXT_DEVIATIONS);
        let mut fields = Vec::new();
        for (field, &(_, field_type)) in input.fields.iter().enumerate() {
            let mut levels = Level::of(field_type).to_vec();
            levels
                .retain(|&level| !pins(input.settings).any(|pin| (pin.0, pin.1) == (field, level)));
            let slope = deviations.len();
            deviations.push(SLOPE_DEVIATION);
            deviations.extend(levels.iter().map(|_| LEVEL_DEVIATION));
            fields.push(FieldLayout { slope, levels });
        }
        Self { fields, deviations }
    }

    /// The features of a pair, in order of position.
    pub fn features(&self, evidence: &PairEvidence) -> Vec<Feature> {
        let of_kind = (FIRST_KIND + evidence.kind as usize, 1.0);
        if evidence.kind == PairKind::Variants {
            return vec![of_kind];
        }
        let mut features = vec![(SHIFT, 1.0), of_kind];
        for (part, measure) in evidence.text.into_iter().flatten().enumerate() {
            features.push((FIRST_OF_TEXT + part, measure - TEXT_CENTRES[part]));
        }
        for (field, &level) in self.fields.iter().zip(&evidence.levels) {
            let rank = field.levels.iter().position(|&known| Some(known) == level);
            if let Some(rank) = rank {
                features.push((field.slope, agreement(field.levels[rank])));
                features.push((field.slope + 1 + rank, 1.0));
            }
        }
        features
    }

    /// The correction that gives every pair what these weights give its features.
    pub fn correction(&self, weights: &[f64]) -> Correction {
        let mut correction = Correction::none(self.fields.len());
        let text: [f64; TextWeights::COUNT] =
            std::array::from_fn(|part| weights[FIRST_OF_TEXT + part]);
        correction.text = TextWeights::from_array(text);
        let at_centres: f64 = text.iter().zip(TEXT_CENTRES).map(|(x, y)| x * y).sum();
        for kind in PairKind::ALL {
            let shift = &mut correction.shifts[kind as usize];
            *shift = weights[FIRST_KIND + kind as usize];
            if kind != PairKind::Variants {
                *shift += weights[SHIFT] - at_centres;
            }
        }
        for (field, of_field) in self.fields.iter().zip(&mut correction.levels) {
            for (&level, own) in field.levels.iter().zip(&weights[field.slope + 1..]) {
                of_field[level as usize] = weights[field.slope] * agreement(level) + own;
            }
        }
        correction
    }
}
