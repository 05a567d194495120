//! Rules mean what they say, and the same input gives the same tables.

use std::collections::BTreeSet;

use idemlink::{Outcome, Prior};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::conditions::{Condition, condition, record, same, test};
use crate::oracle::{Case, OnePer};
use crate::{records, seeded, tables};

/// About half of the cases have a register, and some have several.
fn registers() -> impl Strategy<Value = [bool; 3]> {
    proptest::array::uniform3(proptest::bool::weighted(0.2))
}

pub fn constrained() -> impl Strategy<Value = Case> {
    let nevers = vec(
        prop_oneof![(0..3_usize).prop_map(Condition::Differ), condition()],
        0..2,
    );
    let one_per = select(vec![OnePer::Nothing, OnePer::Source, OnePer::FieldC]);
    let decisions = vec((0..30_usize, 0..30_usize, any::<bool>()), 0..4);
    (
        vec(record(4), 1..22),
        vec(condition(), 1..4),
        nevers,
        proptest::option::weighted(0.2, condition()),
        one_per,
        registers(),
        decisions,
    )
        .prop_map(
            |(records, matches, nevers, block, one_per, registers, decisions)| Case {
                records,
                matches,
                nevers,
                block,
                one_per,
                registers,
                decisions,
            },
        )
}

/// Enough distinct values for the indexes to be used.
pub fn large() -> impl Strategy<Value = Case> {
    let many = (vec(same(), 9..13), 3..7_usize)
        .prop_map(|(parts, least)| Condition::AtLeast(least, parts));
    let rule = prop_oneof![3 => test(), 3 => vec(test(), 2).prop_map(|parts| Condition::AtLeast(2, parts)), 1 => many];
    (vec(record(90), 130..160), rule, registers()).prop_map(|(records, rule, registers)| Case {
        records,
        matches: vec![rule],
        nevers: Vec::new(),
        block: None,
        one_per: OnePer::Nothing,
        registers,
        decisions: Vec::new(),
    })
}

fn link(case: &Case) -> Outcome {
    case.linker()
        .link(records(&case.rows()), &case.prior())
        .unwrap()
}

fn clusters(outcome: &Outcome) -> Vec<(usize, String)> {
    let rows: Vec<Vec<String>> = outcome.contributing().iter().collect();
    rows.iter()
        .map(|row| {
            (
                rows.iter().position(|first| first[2] == row[2]).unwrap(),
                row[3].clone(),
            )
        })
        .collect()
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn clusters_are_those_of_the_all_pairs_oracle(case in constrained()) {
        prop_assert_eq!(clusters(&link(&case)), case.expected());
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn indexes_lose_no_pair(case in large()) {
        prop_assert_eq!(clusters(&link(&case)), case.expected());
    }

    #[test]
    fn row_order_and_threads_leave_no_trace(case in prop_oneof![constrained(), large()], seed in any::<u64>()) {
        let mut rows: Vec<_> = case.rows().into_iter().zip(1_u64..).collect();
        rows.sort_by_key(|(_, at)| at.wrapping_mul(seed | 1).rotate_left(17));
        let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let plain = on(1).install(|| link(&case));
        let shuffled = on(4).install(|| case.linker().link(records(rows.iter().map(|(row, _)| row)), &case.prior()).unwrap());
        prop_assert_eq!(tables(&plain, "thing"), tables(&shuffled, "thing"));
    }

    #[test]
    fn a_link_that_was_not_made_is_queued(case in constrained()) {
        let outcome = case.linker().link(records(&case.rows()), &Prior::default()).unwrap();
        let labels: Vec<usize> = clusters(&outcome).into_iter().map(|(label, _)| label).collect();
        let label_of = |name: &String| labels[name[2..].parse::<usize>().unwrap()];
        let queued: BTreeSet<_> = outcome.review().iter().flat_map(|row| {
            let (a, b) = (label_of(&row[1]), label_of(&row[2]));
            [(a, b), (b, a)]
        }).collect();
        let pairs = (0..labels.len()).flat_map(|a| (0..labels.len()).map(move |b| (a, b)));
        let unmade = pairs.filter(|&(a, b)| labels[a] != labels[b] && case.matches.iter().any(|rule| case.links(rule, a, b)));
        let unmade: BTreeSet<_> = unmade.map(|(a, b)| (labels[a], labels[b])).collect();
        prop_assert!(queued.is_subset(&unmade));
        for &label in &labels {
            let count = |pairs: &BTreeSet<(usize, usize)>| pairs.iter().filter(|pair| pair.0 == label).count();
            prop_assert!(count(&queued) >= count(&unmade).min(5));
        }
    }
}
