//! What the other crates of Idemlink's workspace need of this one. It is no part of the library's
//! API, and may change with any release.

use std::path::Path;

use idemlink_pipeline::history::History;
use idemlink_pipeline::resolution::Resolution;
use idemlink_rules::Rules;
use idemlink_store::{Fault, Store, Transaction};
use idemlink_tables::WriteError;

pub use crate::clock::this_year;
use crate::error::{Error, Result};
pub use crate::input::{
    BadRow, ColumnEvidence, SourceBuilder, SourcePortion, check_columns, check_fields,
    column_names, copy_id, read_portion,
};
use crate::job::Job;
use crate::linker::Linker;
use crate::outcome::Outcome;
pub use crate::record_names::record_names;
pub use crate::threads::with_workers;

/// A linker's checked rules.
pub fn rules(linker: &Linker) -> &Rules {
    &linker.rules
}

/// The text of a linker's rules without paths and URLs, which may hold secrets.
pub fn portable_rules(linker: &Linker) -> &str {
    &linker.portable
}

/// The output tables of what the stages found.
pub fn outcome(rules: &Rules, resolution: Resolution) -> Outcome {
    Outcome::new(rules, resolution)
}

/// What an outcome's tables are made from.
pub fn resolution(outcome: &Outcome) -> &Resolution {
    &outcome.resolution
}

/// The error for a table that could not be written to this path.
pub fn write_error(path: &Path, error: WriteError) -> Error {
    Error::writing(path)(error)
}

/// The state and the decisions in a job's store.
pub fn last_run(job: &Job) -> Result<History<'static>> {
    let (_, history) = job.last_run()?;
    Ok(history)
}

/// Works on other tables in the database of a job's store, in one transaction. The store is made if
/// there is none.
pub fn transaction<T>(
    job: &Job,
    work: impl FnOnce(&mut Transaction) -> Result<T, Fault>,
) -> Result<T> {
    Ok(Store::create(&job.location()?)?.write(work)?)
}
