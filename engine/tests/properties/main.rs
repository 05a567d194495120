//! Seeded property tests: the engine against models that are too simple to be wrong.

mod clusters;
mod conditions;
mod continuity;
mod explain;
mod links;
mod lookup;
mod matches;
mod nights;
mod opt_outs;
mod oracle;
mod stages;
mod stewardship;
mod stored;
mod updates;

use idemlink::{Outcome, Records};
use proptest::test_runner::Config;

/// A plain `cargo test` tries one in this many of each test's cases, so that it is quick enough to
/// run often.
const QUICK_SHARE: u32 = 10;

/// `IDEMLINK_TEST_THOROUGH` asks for all the cases, and `PROPTEST_CASES` and `PROPTEST_RNG_SEED`
/// for more or others.
fn seeded(thorough_cases: u32) -> Config {
    let is_set = |variable: &str| std::env::var_os(variable).is_some();
    let asked = Config::default();
    let cases = if is_set("PROPTEST_CASES") {
        asked.cases
    } else if is_set("IDEMLINK_TEST_THOROUGH") {
        thorough_cases
    } else {
        thorough_cases.div_ceil(QUICK_SHARE)
    };
    Config {
        cases,
        failure_persistence: None,
        ..asked
    }
}

/// A record: its source, its id, and its values by field.
type Row = (String, String, Vec<(&'static str, String)>);

fn records<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Records {
    let mut records = Records::default();
    rows.into_iter()
        .for_each(|(source, id, values)| records.add(source, id, values.iter().cloned()));
    records
}

fn tables(outcome: &Outcome, entity: &str) -> Vec<Vec<Vec<String>>> {
    let all = [
        outcome.contributing(),
        outcome.golden(entity).unwrap(),
        outcome.old_ids(),
        outcome.review(),
    ];
    all.iter().map(|rows| rows.iter().collect()).collect()
}
