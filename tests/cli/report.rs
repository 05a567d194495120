//! The top of `report.html`: the verdict on a run, and the mark of one that was refused or failed.

use crate::forget::all_bytes;
use crate::support::{Job, TWO_KEYS, says};

/// The rows of `s.csv`, of which the first `with_b` have a value there.
fn rows(count: usize, with_b: usize) -> String {
    let row = |id| match id < with_b {
        true => format!(" / {id},a{id},b{id}"),
        false => format!(" / {id},a{id},"),
    };
    String::from("id,a,b") + &String::from_iter((0..count).map(row))
}

fn report(job: &Job) -> String {
    job.read("out/report.html")
}

fn reasons(job: &Job) -> Vec<String> {
    let failures = job.library().inspect(|inspector| inspector.failed_runs());
    let failures = failures.unwrap().into_iter();
    failures.map(|failure| failure.reasons.concat()).collect()
}

#[test]
fn it_opens_with_the_time_a_verdict_and_the_change() {
    let job = Job::new(TWO_KEYS);
    job.night(&rows(40, 40));
    let time = format!("datetime={}", job.summary()["time"]);
    says(&report(&job), &[&time, "Healthy"]);

    job.night(&rows(30, 30));
    let warning = "Source s lost 10 of its 40 records (25%).";
    says(&report(&job), &["Needs a look", warning, "−25%"]);
    assert_eq!(job.summary()["warnings"], serde_json::json!([warning]));

    job.night(&rows(30, 24));
    says(
        &report(&job),
        &["b has a value in 80% of the records, and had one in 100%"],
    );
    job.night(&rows(31, 24));
    says(&report(&job), &["Healthy", "+3.3%"]);
    job.source(&rows(5, 5)).ok("run --force");
    says(
        &report(&job),
        &["Forced past a guard", "Accepted by --force"],
    );
}

#[test]
fn a_bad_night_marks_the_report_and_changes_no_other_output() {
    let job = Job::new(TWO_KEYS);
    job.night(&rows(40, 0));
    let whole = report(&job);
    let summary = job.summary();

    job.source(&rows(10, 0)).fails(3, "run", &[]);
    says(
        &report(&job),
        &[
            "<title>Refused after",
            "The latest run was refused",
            "source `s`",
        ],
    );
    job.source("id,a,b / <h1>,x, / <h1>,y,")
        .fails(2, "run", &[]);
    job.fails(2, "run", &[]);
    let marked = report(&job);
    says(
        &marked,
        &["<title>Failed after Idemlink run 1<", "&lt;h1&gt;"],
    );
    assert_eq!(marked.matches("The latest run").count(), 1);
    assert_eq!(
        marked.split_once("<h1>").unwrap().1,
        whole.split_once("<h1>").unwrap().1
    );
    assert_eq!(job.summary(), summary);

    job.night(&rows(40, 0));
    assert!(!report(&job).contains("The latest run"));
    assert_eq!(reasons(&job).len(), 3);
}

#[test]
fn a_broken_rule_file_marks_the_report_of_its_own_folder() {
    let rules = format!("job.output = 'lists'\n{TWO_KEYS}");
    let job = Job::new(&rules);
    job.night(&rows(3, 0)).ok("run --out out");
    for (broken, words) in [
        (rules.replace("same(b)", "same(c)"), "unknown field `c`"),
        (format!("{rules}\nnot TOML"), "not TOML"),
    ] {
        job.write("rules.toml", broken).exits(2, "run");
        says(
            &job.read("lists/report.html"),
            &["The latest run failed", words],
        );
    }
    job.exits(2, "run --dry-run");
    job.write("rules.toml", rules.replace("'lists'", ""))
        .exits(2, "run");
    assert!(!report(&job).contains("The latest run"));
    job.write("rules.toml", rules);
    assert_eq!(reasons(&job).len(), 2);
}

#[test]
fn a_failed_first_run_leaves_neither_a_store_nor_a_folder() {
    let job = Job::new(TWO_KEYS).on_sqlite();
    job.source("id,a,b / 1,x, / 1,y,").exits(2, "run");
    assert!(!job.path("rules.db").exists() && !job.path("out").exists());
}

#[test]
fn forget_clears_what_a_failure_quoted_and_no_later_one_brings_it_back() {
    let job = Job::new(TWO_KEYS);
    let repeated = "id,a,b / quarshie,x, / quarshie,y, / 2,z,";
    job.night("id,a,b / quarshie,x, / 2,z,");
    job.source(repeated).exits(2, "run");
    says(&report(&job), &["quarshie"]);
    says(&reasons(&job)[0], &["quarshie"]);

    job.ok("forget s:quarshie");
    assert_eq!(reasons(&job), [""]);
    says(&job.exits(2, "run"), &["quarshie"]);
    says(&reasons(&job)[0], &["Only the run's log has the message"]);
    assert!(!all_bytes(&job).contains("QUARSHIE"));

    std::fs::remove_file(job.path("s.csv")).unwrap();
    job.exits(2, "run");
    says(&reasons(&job)[0], &["rules.toml:3", "s.csv"]);
}

#[test]
fn it_tells_of_the_changes_that_were_applied_between_two_runs() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,y,")
        .ok("decide same thing s:1 s:2");
    job.ok("apply");
    job.ok("run");
    says(&report(&job), &["Their rows come first in changes.csv: 2."]);
    job.ok("run");
    assert!(!report(&job).contains("Their rows come first"));
}
