//! Legacy extracts: fixed width, a query over a file, and rows that are set aside.

mod bad_rows;
mod fixed_width;
mod manual;
mod query;

use crate::support::Job;

/// A job whose source `s` has these keys, with an `exact` field for each of the names.
fn job_with(source: &str, fields: &[&str]) -> Job {
    let types: String = fields
        .iter()
        .map(|name| format!("{name} = 'exact'\n"))
        .collect();
    let first = fields[0];
    Job::new(&format!(
        "[sources.s]\n{source}\n[fields]\n{types}[entities.thing.match]\nall = 'same({first})'\n"
    ))
}

/// Runs the job, and gives these columns of its records.
#[track_caller]
fn records(job: &Job, columns: &str) -> String {
    job.ok("run");
    job.columns("contributing", columns)
}
