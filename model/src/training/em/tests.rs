use idemlink_fields::FieldType;
use idemlink_records::FieldIx;
use idemlink_rules::{FieldRole, ModelSettings};

use super::*;
use crate::training::patterns::Outcome;

const FIELDS: usize = 4;
const U: [f64; FIELDS] = [0.001, 0.01, 0.002, 0.05];
const AGREEMENT_RATES: [f64; FIELDS] = [0.9, 0.7, 0.8, 0.95];
const MATCH_PROPORTION: f64 = 0.002;
const PAIRS: f64 = 1e7;

/// The exact counts that these parameters give, for fields that are either `same` or `different`.
/// The bits of a pattern's position say which fields agree.
fn known_patterns() -> Patterns {
    let mut all = Patterns {
        pairs_by_sources: vec![0.0, PAIRS],
        ..Patterns::default()
    };
    for (field, u) in U.into_iter().enumerate() {
        for (level, inverse_u) in [(Level::Different, 0.0), (Level::Same, u.recip())] {
            all.outcomes.push(Outcome {
                field,
                level,
                inverse_u,
            });
        }
    }
    for bits in 0..1_u32 << FIELDS {
        let mut matches = PAIRS * MATCH_PROPORTION;
        let mut non_matches = PAIRS - matches;
        let mut outcomes = Vec::new();
        for (field, (u, rate)) in U.into_iter().zip(AGREEMENT_RATES).enumerate() {
            let agrees = bits >> field & 1 == 1;
            let m = rate + (1.0 - rate) * u;
            matches *= if agrees { m } else { 1.0 - m };
            non_matches *= if agrees { u } else { 1.0 - u };
            outcomes.push(2 * field as u32 + u32::from(agrees));
        }
        all.outcomes_of_pattern.push(outcomes);
        all.patterns.push(Pattern {
            source_pair: 1,
            pairs: matches + non_matches,
            draws: matches + non_matches,
        });
    }
    all
}

/// Fields that are all traits can tell only two relations apart, as in plain Fellegi-Sunter.
fn fit(patterns: &Patterns, one_per_source: bool) -> (Mixture, Vec<f64>) {
    let settings = ModelSettings {
        kind: None,
        roles: Vec::new(),
        fields: FieldIx::all(FIELDS).collect(),
        relatives_together: false,
        within: false,
        one_per_source,
        registers: Vec::new(),
        pairs_per_record: 50,
        pins: Vec::new(),
    };
    let em = Em {
        priors: &Priors::new(
            vec![(FieldRole::Trait, FieldType::Code); FIELDS],
            false,
            false,
        ),
        patterns,
        policy: &MatchPolicy::new(&settings),
        records: 4500,
        most_iterations: 200,
        one_per_source,
    };
    em.fit()
}

#[test]
fn em_recovers_known_proportions_and_rates() {
    let (mixture, match_probabilities) = fit(&known_patterns(), false);
    let proportion = mixture.overall[SAME];
    assert!(
        (proportion / MATCH_PROPORTION - 1.0).abs() < 0.01,
        "{proportion}"
    );
    assert!((proportion + mixture.overall[STRANGERS] - 1.0).abs() < 1e-12);
    for (rates, expected) in mixture.rates.iter().zip(AGREEMENT_RATES) {
        let rate = rates[Level::Same as usize][SAME];
        assert!((rate - expected).abs() < 0.01, "{rate} is not {expected}");
        let total: f64 = rates.iter().map(|of_level| of_level[SAME]).sum();
        assert!((total - 1.0).abs() < 1e-12);
        assert_eq!(rates[INDEPENDENCE][STRANGERS], 1.0);
    }
    assert!(match_probabilities[0b0000] < 1e-5);
    assert!(match_probabilities[0b1111] > 0.9999);
}

#[test]
fn one_per_source_leaves_no_match_inside_a_source() {
    let (_, match_probabilities) = fit(&known_patterns(), true);
    assert!(
        match_probabilities
            .iter()
            .all(|&probability| probability == 0.0)
    );
}
