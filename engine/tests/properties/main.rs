//! Seeded property tests: the engine against models that are too simple to be wrong.

mod clusters;
mod conditions;
mod continuity;
mod explain;
mod lookup;
mod nights;
mod opt_outs;
mod oracle;
mod stages;
mod stored;

use idemlink::{Outcome, Records};
use proptest::test_runner::Config;

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` ask for a longer or another search.
fn seeded(cases: u32) -> Config {
    let asked = Config::default();
    Config {
        cases: if std::env::var_os("PROPTEST_CASES").is_some() { asked.cases } else { cases },
        failure_persistence: None,
        ..asked
    }
}

/// A record: its source, its id, and its values by field.
type Row = (String, String, Vec<(&'static str, String)>);

fn records<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Records {
    let mut records = Records::default();
    rows.into_iter().for_each(|(source, id, values)| records.add(source, id, values.iter().cloned()));
    records
}

fn tables(outcome: &Outcome, entity: &str) -> Vec<Vec<Vec<String>>> {
    let all = [outcome.contributing(), outcome.golden(entity).unwrap(), outcome.old_ids(), outcome.review()];
    all.iter().map(|rows| rows.iter().collect()).collect()
}
