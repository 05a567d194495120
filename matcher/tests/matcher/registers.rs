//! The source `r` is a register, and in some tests `q` is one too.

use idemlink_records::Verdict;

use crate::support::Case;

const R: &str = "[sources]\nr.reference = true";

fn case(rules: &str, rows: &[impl AsRef<str>]) -> Case {
    Case::new(&format!("{rules}\n{R}"), rows)
}

#[test]
fn any_number_of_records_join_a_row_and_equal_rows_stay_apart() {
    let rows = [
        "a1 phone=1",
        "a2 phone=1",
        "r1 phone=1",
        "r2 phone=2",
        "r3 phone=2",
        "z1 phone=1",
    ];
    let case = case("match.phone = 'same(phone)'", &rows);
    assert_eq!(case.clusters(), "a1 a2 r1 z1 | r2 | r3");
    assert!(case.review().is_empty());
}

#[test]
fn a_record_that_fits_two_rows_equally_takes_neither_until_a_later_rule_decides() {
    let rows = ["a1 phone=1 name=x", "r1 phone=1", "r2 phone=1 name=x"];
    let rules = "match.phone = 'same(phone)'";
    let tied = case(rules, &rows);
    assert_eq!(tied.clusters(), "a1 | r1 | r2");
    assert_eq!(
        tied.review(),
        [
            "a1 r1 1 phone: tied with another cluster",
            "a1 r2 1 phone: tied with another cluster"
        ]
    );
    let decided = case(&format!("{rules}\nmatch.name = 'same(name)'"), &rows);
    assert_eq!(decided.clusters(), "a1 r2 | r1");
}

#[test]
fn a_neighbour_draws_no_record_away_from_its_own_row() {
    let rows = [
        "a1 phone=1 email=x",
        "a2 phone=2 email=x",
        "r1 phone=1",
        "r2 phone=2",
    ];
    let case = case("match.either = 'same(phone) or same(email)'", &rows);
    assert_eq!(case.clusters(), "a1 r1 | a2 r2");
    assert_eq!(
        case.review(),
        ["a1 a2 0.6667 either: would join two rows of the register"]
    );
}

#[test]
fn a_cluster_may_have_one_row_of_each_register() {
    let rows = [
        "a1 phone=1",
        "q1 phone=1",
        "q2 phone=2",
        "r1 phone=1",
        "r2 phone=2",
        "r3 phone=2",
    ];
    let rules = format!("match.phone = 'same(phone)'\n{R}\nq.reference = true");
    assert_eq!(
        Case::new(&rules, &rows).clusters(),
        "a1 q1 r1 | q2 | r2 | r3"
    );
}

#[test]
fn decisions_do_not_outrank_a_register() {
    let mut case = case("match.phone = 'same(phone)'", &["a1", "a2", "r1", "r2"]);
    case.decide(Verdict::Same, "a1", "r1");
    case.decide(Verdict::Same, "a1", "a2");
    assert_eq!(case.clusters(), "a1 a2 r1 | r2");
    case.decide(Verdict::Same, "a2", "r2");
    assert_eq!(case.clusters(), "a1 a2 | r1 | r2");
    assert_eq!(
        case.review(),
        ["r1 r2 1 decision: the same, but both are rows of the register"]
    );
}

#[test]
fn prior_links_hold_no_two_rows_together() {
    let rules = "keep_prior_links = true\nmatch.phone = 'same(phone)'";
    let mut case = case(rules, &["a1 phone=1", "a2", "r1 phone=1", "r2", "r3"]);
    case.prior_links = String::from("a1 r1 r2 | a2 r3");
    assert_eq!(case.clusters(), "a1 r1 | a2 r3 | r2");
}

#[test]
fn assume_one_places_no_second_row() {
    let rules = "within = 'home'\nassume_one = true\nmatch.name = 'same(name)'";
    let mut case = case(rules, &["a1", "r1 name=x", "r2"]);
    case.parents = Some("a1 r1 r2");
    assert_eq!(case.clusters(), "a1 r1");
}

#[test]
fn a_registers_own_pairs_count_against_no_budget() {
    let mut rows = vec![String::from("a1 phone=1 name=row250x")];
    rows.extend((100..400).map(|row| format!("r{row} phone=1 name=row{row}")));
    let rules =
        "match.near = 'jaro_winkler(name) >= 0.5'\nreview.phone = 'same(phone) and differ(name)'";
    let mut case = case(rules, &rows);
    case.guards.max_pairs = 1_000;
    case.guards.max_weighed_links = 1_000;
    assert!(case.clusters().starts_with("a1 r250 | r100 | "));
}
