mod access;
mod changes;
mod client;
mod description;
mod errors;
mod manual;
mod records;

use crate::support::Job;

/// An upsert source `s` without a file, whose records are one thing if they share `a` or `b`.
const UPSERTS: &str = r#"
sources.s = { id = "id", mode = "upsert" }
fields = { a = "code", b = "code" }
entities.thing.match = { by_a = "same(a)", by_b = "same(b)" }
"#;

/// The same, with the file `s.csv`.
fn job_with_file() -> Job {
    Job::new(&UPSERTS.replace("id = \"id\"", "path = 's.csv', id = 'id'"))
}
