//! The recipe in `docs/extracts.md`.

use super::records;
use crate::support::Job;

/// The manual's first block of code in this language.
fn block(language: &str) -> &'static str {
    let manual = include_str!("../../../docs/extracts.md");
    let (_, rest) = manual.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

#[test]
fn the_recipe_gives_the_table_that_it_shows() {
    let job = Job::new(block("toml"));
    job.write("census.dat", block("text"));
    let (columns, rows) = block("csv").trim_end().split_once('\n').unwrap();
    assert_eq!(records(&job, columns), rows.replace('\n', " / "));
}
