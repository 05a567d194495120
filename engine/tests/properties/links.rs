//! The table `links` connects each cluster by true links, and by the best ones.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use idemlink::{Linker, Outcome, Prior};
use proptest::prelude::*;

use crate::clusters::{constrained, large};
use crate::conditions::{Condition, Record, record};
use crate::lookup::{BY_SIMILARITY, person, product};
use crate::oracle::{Case, join};
use crate::{Row, records, seeded};

/// Orders links with the best first: by the position of the rule, which a decision lacks, and then
/// by strength.
type Preference = Option<(usize, Reverse<(u32, u64)>)>;

/// The position of a record of a [`Case`], from its `source:record_id`.
pub fn position(name: &str) -> usize {
    name[2..].parse().unwrap()
}

/// A rule's score of a pair, as the manual gives it.
pub fn score(rule: &Condition, x: &Record, y: &Record) -> f64 {
    let (met, similarity) = rule.strength(x, y, true);
    let mean_similarity = similarity as f64 / 1e9 / f64::from(met.max(1));
    let score = (f64::from(met) + mean_similarity) / f64::from(test_count(rule) + 1);
    (score * 1e4).round() / 1e4
}

fn test_count(condition: &Condition) -> u32 {
    match condition {
        Condition::Not(part) => test_count(part),
        Condition::AtLeast(_, parts) => parts.iter().map(test_count).sum(),
        _ => 1,
    }
}

fn linker(rules: &str) -> Linker {
    Linker::new(&format!("job.links = true\n{rules}")).unwrap()
}

/// Checks that each cluster of the first entity has one link fewer than records, and that those
/// connect it. Returns the links.
fn spanning_links(outcome: &Outcome) -> Vec<Vec<String>> {
    let members: Vec<Vec<String>> = outcome.contributing().iter().collect();
    let names = members.iter().map(|row| format!("{}:{}", row[0], row[1]));
    let positions: BTreeMap<String, usize> = names.zip(0..).collect();
    let links: Vec<Vec<String>> = outcome.links().unwrap().iter().collect();
    let mut labels: Vec<usize> = (0..members.len()).collect();
    for link in &links {
        let [a, b] = [positions[&link[1]], positions[&link[2]]];
        assert!(a < b && labels[a] != labels[b], "{link:?} adds nothing");
        join(&mut labels, a, b);
    }
    for (member, label) in members.iter().zip(labels) {
        let first = members.iter().position(|other| other[2] == member[2]);
        assert_eq!(Some(label), first, "{member:?}");
    }
    links
}

/// The best that links a pair, if anything does.
fn preference(case: &Case, decided: &[usize], a: usize, b: usize) -> Option<Preference> {
    if decided[a] == decided[b] {
        return Some(None);
    }
    let rule = case
        .matches
        .iter()
        .position(|rule| case.links(rule, a, b))?;
    let strength = case.matches[rule].strength(&case.records[a], &case.records[b], true);
    Some(Some((rule, Reverse(strength))))
}

/// Checks a case's links against the oracle, and returns the preferences of the links and those of
/// a minimum spanning forest. All such forests have the same ones.
fn check(case: &Case) -> [Vec<Preference>; 2] {
    let count = case.records.len();
    let outcome = linker(&case.rules()).link(records(&case.rows()), &case.prior());
    let decided = case.decided_labels();

    let mut found = Vec::new();
    for link in spanning_links(&outcome.unwrap()) {
        let [a, b] = [position(&link[1]), position(&link[2])];
        let best = preference(case, &decided, a, b).expect("the link is true");
        let expected = match best {
            None => (String::from("decision"), 1.0),
            Some((rule, _)) => {
                let score = score(&case.matches[rule], &case.records[a], &case.records[b]);
                (format!("m{rule}"), score)
            }
        };
        assert_eq!((link[3].clone(), link[4].parse().unwrap()), expected);
        found.push(best);
    }
    found.sort();

    let clusters = case.expected();
    let mut pairs = Vec::new();
    for b in 0..count {
        for a in (0..b).filter(|&a| clusters[a].0 == clusters[b].0) {
            pairs.extend(preference(case, &decided, a, b).map(|best| (best, a, b)));
        }
    }
    pairs.sort();
    let mut labels: Vec<usize> = (0..count).collect();
    let mut best_forest = Vec::new();
    for (best, a, b) in pairs {
        if labels[a] != labels[b] {
            join(&mut labels, a, b);
            best_forest.push(best);
        }
    }
    [found, best_forest]
}

/// A cluster with too many distinct records for their links to be ranked.
pub fn one_wide_cluster() -> impl Strategy<Value = Case> {
    (large(), proptest::collection::vec(record(90), 330)).prop_map(|(case, records)| {
        let mut tests = vec![Condition::Not(Box::new(Condition::Differ(0)))];
        tests.extend((1..3).map(Condition::Differ));
        Case {
            records,
            matches: vec![Condition::AtLeast(2, [tests, case.matches].concat())],
            registers: [false; 3],
            ..case
        }
    })
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn the_links_are_true_and_the_best_that_connect_each_cluster(case in constrained()) {
        let [found, best] = check(&case);
        prop_assert_eq!(found, best);
    }
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn the_links_of_a_wide_cluster_are_true_and_the_same_on_any_threads(case in one_wide_cluster()) {
        check(&case);
        let rows = case.rows();
        let [one, four] = [(1, records(&rows)), (4, records(rows.iter().rev()))].map(|(threads, records)| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            spanning_links(&pool.install(|| linker(&case.rules()).link(records, &Prior::default()).unwrap()))
        });
        prop_assert_eq!(one, four);
    }
}

#[test]
fn a_models_links_connect_each_cluster_and_have_probabilities() {
    let of_people =
        "fields = { first = 'given_name', last = 'surname', born = 'date', phone = 'phone' }
         entities.person.match = { by_phone = 'same(phone, first)', likely = 'probability >= cut' }";
    let people: Vec<Row> = (0..500).map(person).collect();
    let products = (0..150).flat_map(|at| [product("p", at), product("qq", at)]);
    for (rules, rows) in [(of_people, people), (BY_SIMILARITY, products.collect())] {
        let outcome = linker(rules).link(records(&rows), &Prior::default());
        let links = spanning_links(&outcome.unwrap());
        let by_model = links.iter().filter(|link| link[3] == "likely");
        let scores: Vec<f64> = by_model.map(|link| link[4].parse().unwrap()).collect();
        assert!(scores.iter().all(|score| (0.01..=1.0).contains(score)));
        assert!(scores.iter().any(|&score| score < 1.0));
        assert!(scores.iter().filter(|&&score| score > 0.5).count() > 40);
    }
}

/// Listing the pairs of either cluster would pass the budgets.
#[test]
fn a_large_cluster_needs_no_list_of_its_pairs() {
    let linker = linker(
        "job.guards = { max_pairs = 1000, max_weighed_links = 1000 }
         fields = { key = 'exact', other = 'exact' }
         entities.thing.match.either = 'same(key) or same(other)'",
    );
    let row = |at: usize| -> Row {
        let (key, other) = if at < 5_000 { (0, 0) } else { (1, at) };
        let values = vec![("key", format!("k{key}")), ("other", format!("o{other}"))];
        (String::from("s"), format!("{at:05}"), values)
    };
    let rows: Vec<Row> = (0..10_000).map(row).collect();
    let outcome = linker.link(records(&rows), &Prior::default()).unwrap();
    let links = outcome.links().unwrap();
    assert_eq!(links.len(), 9_998);
    let is_to_a_first = |link: Vec<String>| ["s:00000", "s:05000"].contains(&link[1].as_str());
    assert!(links.iter().all(is_to_a_first));
}
