//! Counts the sampled pairs by their comparison patterns, so that EM reads each pattern once.
//!
//! A *pattern* is a pair's sources and its outcome in every field. An *outcome* is a comparison
//! level together with its u probability, which is rounded so that many pairs share it.

use foldhash::HashMap;
use idemlink_records::Lists;
use idemlink_rules::Level;
use rayon::prelude::*;

use super::sample::Sample;
use crate::mixture::ACROSS_SOURCES;
use crate::u_probabilities::InverseU;

/// `1 / u` is rounded to half a doubling.
const STEPS_PER_DOUBLING: f64 = 2.0;
/// The step that stands for a `1 / u` of zero.
const ZERO_STEP: i16 = i16::MIN;

/// What a pair can show in one field.
pub(super) struct Outcome {
    pub field: usize,
    pub level: Level,
    pub inverse_u: f64,
}

/// The counts of one pattern.
pub(super) struct Pattern {
    pub source_pair: usize,
    /// How many pairs of the table it stands for.
    pub pairs: f64,
    /// How many pairs of the sample have it.
    pub draws: f64,
}

/// The distinct patterns of a sample.
#[derive(Default)]
pub(super) struct Patterns {
    /// The distinct outcomes of all fields.
    pub outcomes: Vec<Outcome>,
    pub patterns: Vec<Pattern>,
    /// For each pattern, its positions in `outcomes`. A missing field has none.
    pub outcomes_of_pattern: Lists<u32>,
    /// How many pairs the table has, by their source pair.
    pub pairs_by_sources: Vec<f64>,
    /// The pattern of each pair of the sample.
    pub of_sampled_pair: Vec<usize>,
}

impl Patterns {
    pub fn new(sample: &Sample, inverse_u: &[InverseU], source_pairs: usize) -> Self {
        let codes = outcome_codes(sample, inverse_u);
        let mut all = Self {
            pairs_by_sources: vec![0.0; source_pairs],
            ..Self::default()
        };
        let mut known_outcomes = HashMap::default();
        let mut known_patterns = HashMap::default();
        let rows = sample.pairs.iter().zip(codes.chunks(inverse_u.len()));
        for (position, (pair, codes)) in rows.enumerate() {
            let pattern = *known_patterns
                .entry((pair.source_pair, codes))
                .or_insert_with(|| {
                    all.push_outcomes(levels(sample, position), codes, &mut known_outcomes);
                    all.patterns.push(Pattern {
                        source_pair: pair.source_pair,
                        pairs: 0.0,
                        draws: 0.0,
                    });
                    all.patterns.len() - 1
                });
            all.patterns[pattern].pairs += pair.weight;
            all.patterns[pattern].draws += 1.0;
            all.pairs_by_sources[pair.source_pair] += pair.weight;
            all.of_sampled_pair.push(pattern);
        }
        all
    }

    /// Lists the outcomes of a new pattern. `known` has the position of each outcome so far.
    fn push_outcomes(
        &mut self,
        levels: impl Iterator<Item = Option<Level>>,
        codes: &[OutcomeCode],
        known: &mut HashMap<(usize, OutcomeCode), u32>,
    ) {
        let fields = levels.zip(codes).enumerate();
        self.outcomes_of_pattern
            .push(fields.filter_map(|(field, (level, &code))| {
                let level = level?;
                let position = known.entry((field, code)).or_insert_with(|| {
                    let inverse_u = decode_inverse_u(code);
                    self.outcomes.push(Outcome {
                        field,
                        level,
                        inverse_u,
                    });
                    self.outcomes.len() as u32 - 1
                });
                Some(*position)
            }));
    }

    /// How many pairs the table has.
    pub fn all_pairs(&self) -> f64 {
        self.pairs_by_sources.iter().sum()
    }

    pub fn has_several_sources(&self) -> bool {
        self.pairs_by_sources[ACROSS_SOURCES] > 0.0
    }
}

/// The level of each field, for the sample's pair at this position.
fn levels(sample: &Sample, pair: usize) -> impl Iterator<Item = Option<Level>> {
    let comparisons = sample.comparisons(pair).iter();
    comparisons.map(|comparison| comparison.map(|comparison| comparison.level))
}

/// An outcome as a number, which is quick to hash. It is 0 for a missing field. Otherwise the high
/// 16 bits are one more than the level, and the low 16 are `log2(1 / u)` in steps.
type OutcomeCode = u32;

fn encode(level: Level, inverse_u: f64) -> OutcomeCode {
    let step = if inverse_u > 0.0 {
        (libm::log2(inverse_u) * STEPS_PER_DOUBLING).round() as i16
    } else {
        ZERO_STEP
    };
    (level as u32 + 1) << 16 | u32::from(step as u16)
}

fn decode_inverse_u(code: OutcomeCode) -> f64 {
    match code as i16 {
        ZERO_STEP => 0.0,
        step => libm::exp2(f64::from(step) / STEPS_PER_DOUBLING),
    }
}

/// A row for each sampled pair, with a code for each field.
fn outcome_codes(sample: &Sample, inverse_u: &[InverseU]) -> Vec<OutcomeCode> {
    let mut codes = vec![0; sample.pairs.len() * inverse_u.len()];
    let rows = codes.par_chunks_mut(inverse_u.len());
    rows.enumerate().for_each(|(pair, row)| {
        for (field, comparison) in sample.comparisons(pair).iter().enumerate() {
            if let Some(comparison) = *comparison {
                row[field] = encode(comparison.level, inverse_u[field].of(comparison));
            }
        }
    });
    codes
}
