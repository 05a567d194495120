//! Analysts' decisions.

use idemlink_matcher::StandingDecisions;
use idemlink_records::Reason;
use idemlink_records::Verdict::{Apart, Same, Undo};

use crate::support::{Case, decision};

const BY_PHONE: &str = "match.phone = 'same(phone)'\n";

#[test]
fn same_is_transitive_through_an_absent_record() {
    let mut case = Case::new(BY_PHONE, &["a1 phone=1", "a2 phone=2", "a3 phone=3"]);
    case.decide(Same, "a1", "z9");
    case.decide(Same, "z9", "a3");
    assert_eq!(case.clusters(), "a1 a3 | a2");
    let reasons = case.link().unwrap().reasons;
    assert_eq!(reasons, [Reason::Decision, Reason::Alone, Reason::Decision]);
}

#[test]
fn apart_reaches_through_an_absent_record() {
    let mut case = Case::new(BY_PHONE, &["a1 phone=1", "a2 phone=1"]);
    case.decide(Same, "a1", "z9");
    case.decide(Apart, "z9", "a2");
    assert_eq!(case.clusters(), "a1 | a2");
}

#[test]
fn same_outranks_never_and_one_per() {
    let rules = format!("{BY_PHONE}one_per = 'source'\nnever.birth = 'differ(born)'");
    let mut case = Case::new(&rules, &["a1 born=1980", "a2 born=1990"]);
    case.decide(Same, "a1", "a2");
    assert_eq!(case.clusters(), "a1 a2");
}

#[test]
fn apart_binds_only_its_own_pair() {
    let mut case = Case::new(
        BY_PHONE,
        &["a1 phone=1", "a2 phone=2", "a3 phone=2", "a4 phone=1"],
    );
    case.decide(Apart, "a1", "a2");
    case.decide(Apart, "a3", "a4");
    assert_eq!(case.clusters(), "a1 a4 | a2 a3");
}

#[test]
fn the_latest_verdict_stands_in_either_direction_until_it_is_undone() {
    let mut case = Case::new(BY_PHONE, &["a1 phone=1", "a2 phone=1"]);
    case.decide(Same, "a1", "a2");
    case.decide(Apart, "a2", "a1");
    assert_eq!(case.clusters(), "a1 | a2");
    case.decide(Undo, "a1", "a2");
    assert_eq!(case.clusters(), "a1 a2");
}

#[test]
fn apart_within_a_chain_of_same_is_a_contradiction() {
    let log = [
        decision(Same, "a1", "a2"),
        decision(Apart, "a3", "a1"),
        decision(Same, "a2", "a3"),
    ];
    assert_eq!(
        StandingDecisions::of("person", &log[..2]).contradiction(),
        None
    );
    assert_eq!(
        StandingDecisions::of("person", &log).contradiction(),
        Some(log[1].pair())
    );
    assert_eq!(StandingDecisions::of("home", &log).contradiction(), None);
}

#[test]
fn apart_on_records_that_were_apart_makes_no_tie() {
    let rules =
        "match.any = 'same(name) or same(phone) or same(email)'\nnever.birth = 'differ(born)'";
    let rows = [
        "a1 name=1 born=1",
        "a2 name=1 phone=2",
        "a3 phone=2 email=3",
        "a4 email=3 born=2",
    ];
    let mut case = Case::new(rules, &rows);
    assert_eq!(case.clusters(), "a1 a2 a3 | a4");
    case.decide(Apart, "a2", "a4");
    assert_eq!(case.clusters(), "a1 a2 | a3 | a4");
    case.decisions[0].circumstances.were_apart = true;
    assert_eq!(case.clusters(), "a1 a2 a3 | a4");
}
