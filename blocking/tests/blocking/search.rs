//! A search finds exactly the pairs that meet its condition.

use std::collections::BTreeSet;

use fastrand::Rng;
use idemlink_records::{Cells, RecordIx};

use crate::generate;
use crate::support::{Case, LETTERS, NamedColumn, Pairs, at_least, pairs_where};

/// Also checks that an index did the work, since comparing all pairs would prove nothing about it.
fn assert_index_finds(condition: &str, column: &NamedColumn, expected: &Pairs) {
    let case = Case::new(condition, std::slice::from_ref(column));
    let (found, compared) = case.search(None, u64::MAX).unwrap();
    assert!(!expected.is_empty(), "{condition}");
    assert_eq!(&found, expected, "{condition}");
    let distinct = BTreeSet::from_iter(&column.1).len() as u64;
    assert!(
        compared < distinct * (distinct - 1) / 2,
        "{condition} compared {compared}"
    );
}

fn assert_finds_true_pairs(condition: &str, columns: &[NamedColumn]) {
    let case = Case::new(condition, columns);
    let expected = case.true_pairs();
    assert!(!expected.is_empty(), "{condition}");
    assert_eq!(
        case.search(None, u64::MAX).unwrap().0,
        expected,
        "{condition}"
    );
}

fn assert_edit_index_is_lossless(name: &str, distance: fn(&str, &str) -> usize) {
    let column = ("a", generate::misspellings(&mut Rng::with_seed(1)));
    let texts = &column.1;
    let lengths = Vec::from_iter(texts.iter().map(|text| text.chars().count()));
    let mut expected = pairs_where(texts.len(), |a, b| lengths[a].abs_diff(lengths[b]) <= 4);
    for most in (0..=4).rev() {
        expected.retain(|&(a, b)| distance(&texts[a], &texts[b]) <= most);
        assert_index_finds(&format!("{name}(a) <= {most}"), &column, &expected);
    }
}

#[test]
fn levenshtein_signatures_lose_no_pair() {
    assert_edit_index_is_lossless("levenshtein", strsim::levenshtein);
}

#[test]
fn damerau_signatures_lose_no_pair() {
    assert_edit_index_is_lossless("damerau", strsim::damerau_levenshtein);
}

#[test]
fn the_rarest_words_lose_no_pair() {
    let column = ("a", generate::phrases(&mut Rng::with_seed(2), 100));
    let words = Vec::from_iter(
        column
            .1
            .iter()
            .map(|text| BTreeSet::from_iter(text.split(' '))),
    );
    for percent in [20, 50, 60, 80, 100] {
        let expected = pairs_where(words.len(), |a, b| {
            let shared = words[a].intersection(&words[b]).count();
            100 * shared >= percent * (words[a].len() + words[b].len() - shared)
        });
        let condition = format!("token_overlap(a) >= {}", percent as f64 / 100.0);
        assert_index_finds(&condition, &column, &expected);
    }
}

#[test]
fn windows_lose_no_pair_of_numbers() {
    let column = ("number", generate::numbers(&mut Rng::with_seed(3), 120));
    let numbers = Vec::from_iter(column.1.iter().map(|text| text.parse::<f64>().unwrap()));
    for gap in [0.0, 0.5, 2.0, 7.25] {
        let expected = pairs_where(numbers.len(), |a, b| (numbers[a] - numbers[b]).abs() <= gap);
        assert_index_finds(&format!("difference(number) <= {gap}"), &column, &expected);
    }
}

#[test]
fn windows_lose_no_pair_of_dates() {
    let (dates, days) = generate::dates(&mut Rng::with_seed(4), 120);
    let column = ("date", dates);
    for gap in [0, 1, 10] {
        let expected = pairs_where(days.len(), |a, b| days[a].abs_diff(days[b]) <= gap);
        assert_index_finds(&format!("days_apart(date) <= {gap}"), &column, &expected);
    }
}

#[test]
fn blank_and_crossed_values_lose_no_pair() {
    let columns = generate::codes(&mut Rng::with_seed(5), 130, 14);
    for condition in [
        "swapped(a, b)",
        "missing(a) and differ(b)",
        "not differ(a) and not same(b)",
        "same(a) and (same(b) or not differ(c))",
    ] {
        assert_finds_true_pairs(condition, &columns);
    }
}

#[test]
fn at_least_past_64_choices_loses_no_pair() {
    // With few codes the groups are large, and are split. With more, they are compared whole.
    for (variety, least) in [(2, 7), (3, 5), (9, 3)] {
        let columns = generate::codes(&mut Rng::with_seed(6), 70, variety);
        assert_finds_true_pairs(&at_least(least, &LETTERS, &[]), &columns);
    }
}

#[test]
fn at_least_with_other_tests_loses_no_pair() {
    let columns = generate::codes(&mut Rng::with_seed(7), 60, 4);
    for condition in [
        at_least(5, &LETTERS[..9], &["differ(j)"]),
        at_least(4, &LETTERS[..8], &["differ(i)", "differ(j)"]),
        at_least(4, &LETTERS[..9], &[]) + " and differ(j)",
        at_least(4, &LETTERS[..9], &[]) + " and same(j)",
    ] {
        assert_finds_true_pairs(&condition, &columns);
    }
}

#[test]
fn a_scope_keeps_pairs_within_one_label() {
    let case = Case::new("same(a)", &[("a", vec![String::from("x"); 6])]);
    let scope = Cells::from_iter([Some(0), Some(1), Some(0), None, None, Some(1)]);
    let (found, _) = case.search(Some(&scope), u64::MAX).unwrap();
    assert_eq!(found, Pairs::from([(0, 2), (1, 5)]));
}

#[test]
fn more_tests_outrank_closer_values() {
    let names = ["smith", "smyth", "smith", "smyth"].map(String::from);
    let towns = ["york", "york", "hull", "hull"].map(String::from);
    let columns = [("a", names.to_vec()), ("b", towns.to_vec())];
    let case = Case::new("levenshtein(a) <= 1 or same(b)", &columns);
    let strengths = [1, 2, 3].map(|other| case.predicate().strength(RecordIx(0), RecordIx(other)));
    assert!(strengths[0] > strengths[1] && strengths[1] > strengths[2]);
    // A score is (tests met + their mean similarity) / (tests + 1).
    assert_eq!(
        strengths.map(|strength| strength.score()),
        [0.9167, 0.6667, 0.5]
    );
}

#[test]
fn nearest_pairs_each_text_with_the_most_similar() {
    let titles = [
        "red fox runs",
        "blue whale swims",
        "red fox sleeps",
        "blue whale runs",
        "owl",
    ];
    let case = Case::new("nearest(a, 1)", &[("a", titles.map(String::from).to_vec())]);
    let (found, _) = case.search(None, u64::MAX).unwrap();
    assert_eq!(found, Pairs::from([(0, 2), (1, 3)]));
}
