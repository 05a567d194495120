//! The table `matches` has what trying every pair gives.

use idemlink::Linker;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::clusters::constrained;
use crate::conditions::{Condition, condition};
use crate::links::score;
use crate::oracle::Case;
use crate::{records, seeded};

/// A pair's place on the manual's one scale.
fn closeness(case: &Case, reviews: &[Condition], a: usize, b: usize) -> f64 {
    for (rules, top) in [(&case.matches[..], 1.0), (reviews, 0.5)] {
        if let Some(first) = rules.iter().position(|rule| case.links(rule, a, b)) {
            let width = 0.5 / rules.len() as f64;
            let strength = score(&rules[first], &case.records[a], &case.records[b]);
            return top - width * (first + 1) as f64 + width * strength;
        }
    }
    0.0
}

/// The cells for the closest of some records, or for the first of the closest.
fn closest(case: &Case, scored: impl Iterator<Item = (usize, f64)>) -> [String; 2] {
    let best = scored.reduce(|best, next| if next.1 > best.1 { next } else { best });
    best.map_or_else(Default::default, |(record, score)| {
        let rounded = (score * 1e4).round() / 1e4;
        [case.name(record).to_string(), rounded.to_string()]
    })
}

fn expected(case: &Case, reviews: &[Condition]) -> Vec<Vec<String>> {
    let clusters = case.expected();
    let decided = case.decided_labels();
    let mut aparts = Vec::new();
    for (a, b, _) in case.standing().into_iter().filter(|decision| !decision.2) {
        aparts.extend([[decided[a], decided[b]], [decided[b], decided[a]]]);
    }
    let (rows, others): (Vec<usize>, Vec<usize>) =
        (0..case.records.len()).partition(|&record| case.is_in_register(record));

    let mut table = Vec::new();
    for record in others {
        let mut members = Vec::new();
        let mut candidates = Vec::new();
        for &row in &rows {
            let score = closeness(case, reviews, record, row);
            if decided[row] == decided[record] {
                members.push((row, 1.0));
            } else if clusters[row].0 == clusters[record].0 {
                members.push((row, score));
            } else if score > 0.0 && !aparts.contains(&[decided[record], decided[row]]) {
                candidates.push((row, score));
            }
        }
        let name = case.name(record);
        let mut cells = vec![String::from("thing"), name.source, name.id];
        cells.extend(closest(case, members.into_iter()));
        cells.extend(closest(case, candidates.into_iter()));
        table.push(cells);
    }
    table
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn matches_and_runners_up_are_those_of_the_all_pairs_oracle(
        mut case in constrained(),
        register in 0..3_usize,
        reviews in vec(condition(), 0..3),
    ) {
        case.registers[register] = true;
        let mut rules = case.rules();
        for (number, rule) in reviews.iter().enumerate() {
            rules += &format!("\nreview.r{number} = '{rule:?}'");
        }
        let outcome = Linker::new(&rules).unwrap().link(records(&case.rows()), &case.prior()).unwrap();
        prop_assert_eq!(Vec::from_iter(outcome.matches().unwrap().iter()), expected(&case, &reviews));
    }
}
