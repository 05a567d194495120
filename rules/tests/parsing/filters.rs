//! `where`, on a record and on a cluster.

use idemlink_rules::{Field, Filter, Operand};

use crate::{PERSON, error, parse};

const SOURCES: &str = "[sources.clinic]\n[sources.school]\n";

/// A rule file with this `where` on the records of an entity.
fn on_record(filter: &str) -> String {
    format!("{SOURCES}{PERSON}where = '''{filter} '''")
}

/// A rule file with this `where` on the clusters of an export.
fn on_cluster(filter: &str) -> String {
    format!(
        "{SOURCES}{PERSON}golden.pets = 'count(pet)'
        [entities.pet]
        within = 'person'
        match.rule = 'same(b)'
        [sources.'call log']
        attach.person = 'id'
        [exports.list]
        entity = 'person'
        where = '''{filter} '''"
    )
}

/// Spells out a filter's tree, with all its structure.
fn show(filter: &Filter, fields: &[Field]) -> String {
    match filter {
        Filter::Compare(operand, comparison, literals) => {
            let operand = match operand {
                Operand::Value(value) => value.describe(fields),
                Operand::Source => String::from("Source"),
                Operand::Total(cell) => format!("Total({cell})"),
                Operand::Count(count) => format!("{count:?}"),
            };
            let literals: Vec<&str> = literals.iter().map(|literal| &*literal.name).collect();
            format!("{operand} {comparison:?} {}", literals.join("|"))
        }
        Filter::Missing(value) => format!("Missing({})", value.describe(fields)),
        Filter::Any(inner) => format!("Any({})", show(inner, fields)),
        Filter::Not(inner) => format!("Not({})", show(inner, fields)),
        Filter::AtLeast(least, parts) => {
            let parts: Vec<String> = parts.iter().map(|part| show(part, fields)).collect();
            format!("{least} of [{}]", parts.join(", "))
        }
    }
}

/// Spells out the tree of the only `where` in a rule file.
#[track_caller]
fn tree(file: &str) -> String {
    let rules = parse(file);
    show(&rules.filters().next().unwrap().filter, &rules.fields)
}

#[test]
fn each_sign_has_its_comparison() {
    for (filter, expected) in [
        ("age = 1", "age Equal 1"),
        ("age==1", "age Equal 1"),
        ("age != 1", "Not(age Equal 1)"),
        ("age <> 1", "Not(age Equal 1)"),
        ("age < 1", "age Less 1"),
        ("age <= 1", "age AtMost 1"),
        ("age > 1", "age Greater 1"),
        ("age >= 1", "age AtLeast 1"),
        ("age in (1, 2)", "age Equal 1|2"),
        ("age NOT IN (1, 2)", "Not(age Equal 1|2)"),
    ] {
        assert_eq!(tree(&on_record(filter)), expected);
    }
}

#[test]
fn and_needs_all_parts_and_binds_tighter_than_or() {
    assert_eq!(
        tree(&on_record("a = 1 or not b = 2 and c = 3 and missing(age)")),
        "1 of [a Equal 1, 3 of [Not(b Equal 2), c Equal 3, Missing(age)]]"
    );
    assert_eq!(
        tree(&on_record(
            "at_least(2, a in (1, 2), b = 3, year(born) > 1990)"
        )),
        "2 of [a Equal 1|2, b Equal 3, year(born) Greater 1990]"
    );
}

#[test]
fn literals_are_quoted_text_or_bare_numbers_and_dates() {
    for (filter, expected) in [
        ("a = 'O''Brien'", "a Equal O'Brien"),
        (r#"a = "it's ""so""""#, r#"a Equal it's "so""#),
        ("a in ('x, y)', '', 'or')", "a Equal x, y)||or"),
        ("age > -1.5", "age Greater -1.5"),
        (
            "born in (2020-01-31,1/2/2020)",
            "born Equal 2020-01-31|1/2/2020",
        ),
    ] {
        assert_eq!(tree(&on_record(filter)), expected);
    }
}

#[test]
fn a_literal_knows_its_place_in_the_file() {
    let file = on_record("a in ('x', 'O''Brien')");
    let rules = parse(&file);
    let (_, literals) = rules.filters().next().unwrap().filter.values()[0];
    assert_eq!(&file[literals[1].span.clone()], "'O''Brien'");
}

#[test]
fn a_bad_literal_is_marked() {
    error(&on_record("a = 'O''Brien")).assert("this quote is never closed", "'");
    error(&on_record("a = NY")).assert(
        "expected a number, or text in straight quotes, not `NY`",
        "NY",
    );
}

#[test]
fn the_text_is_kept_on_one_line() {
    let rules = parse(&on_record("a = 1\n    and  b = 2"));
    assert_eq!(rules.filters().next().unwrap().text, "a = 1 and b = 2");
}

#[test]
fn a_source_is_compared_with_listed_names_for_equality() {
    assert_eq!(
        tree(&on_record("source != 'school'")),
        "Not(Source Equal school)"
    );
    error(&on_record("source = 'clinik'")).assert("unknown source `clinik`", "'clinik'");
    error(&on_record("source < 'school'")).assert("sources have no order", "<");
}

#[test]
fn a_file_without_sources_may_name_any() {
    assert_eq!(
        tree(&format!("{PERSON}where = \"source = 'crm'\"")),
        "Source Equal crm"
    );
}

#[test]
fn a_cluster_has_counts() {
    for (filter, expected) in [
        ("records > 1", "Records Greater 1"),
        ("sources = 2", "Sources Equal 2"),
        ("completeness >= 3", "Completeness AtLeast 3"),
        ("count(pet) = 0", "Inside(1) Equal 0"),
        ("pets = 0", "Inside(1) Equal 0"),
        ("count( call log ) < 3", "Attached(0) Less 3"),
    ] {
        assert_eq!(tree(&on_cluster(filter)), expected);
    }
    error(&on_cluster("records > 1.5")).assert("a count is a whole number", "1.5");
    error(&on_cluster("count(cat) = 0")).assert("unknown count `count(cat)`", "count");
    error(&on_record("records > 1")).assert("unknown field `records`", "records");
}

#[test]
fn any_turns_from_a_cluster_to_its_records() {
    assert_eq!(
        tree(&on_cluster("any(source = 'clinic' and age > 5)")),
        "Any(2 of [Source Equal clinic, age Greater 5])"
    );
    error(&on_cluster("source = 'clinic'")).assert("a cluster has no one source", "source");
    error(&on_cluster("any(records > 1)")).assert("unknown field `records`", "records");
    let message = "`any` asks the records of a cluster, and this is about one record";
    error(&on_record("any(a = 1)")).assert(message, "any");
    error(&on_cluster("any(any(a = 1))")).assert(message, "any");
}

#[test]
fn a_test_of_pairs_is_refused() {
    let message = "this test compares two records, and a `where` looks at one";
    error(&on_record("a = 1 and differ(b)")).assert(message, "differ");
}
