//! The pages of runs: the cause of each change, and the runs that were refused or failed.

use super::browser::App;
use crate::support::{Job, TWO_KEYS, says};

/// The changes of a run, each as "kind: cause".
fn causes(job: &Job, run: u32) -> Vec<String> {
    let changes = job
        .library()
        .inspect(|inspector| inspector.changes(run, 0, 1000));
    let changes = changes.unwrap().into_iter();
    changes
        .map(|change| format!("{}: {}", change.change.name(), change.cause.unwrap()))
        .collect()
}

/// The distinct causes of the changes from one night to another.
fn causes_between(rules: &str, first: &str, second: &str) -> Vec<String> {
    let job = Job::new(rules);
    job.night(first).night(second);
    let mut causes = causes(&job, 2);
    causes.dedup();
    causes
}

#[test]
fn every_change_has_a_cause_however_many_there_are() {
    let job = Job::new(TWO_KEYS);
    let alone = String::from_iter((0..40).map(|id| format!(" / {id},a{id},b{id}")));
    let bridges = String::from_iter((0..20).map(|id| format!(" / n{id},a{id},b{}", id + 20)));
    job.night(&format!("id,a,b{alone}"))
        .night(&format!("id,a,b{alone}{bridges}"));
    let page = App::start(&job, "").browser().read("/run?number=2");
    assert_eq!(page.matches("merged into").count(), 20);
    assert_eq!(page.matches(": a record is new").count(), 40);
}

#[test]
fn a_cause_says_what_holds_and_what_is_different() {
    let first = "id,a,b / 1,x, / 2,x,y / 3,,y / 4,z,";
    for (second, expected) in [
        (
            "id,a,b / 1,x, / 2,x,y / 3,,y / 4,x,",
            [
                "merged: linked by by_a: a record was edited in a",
                "moved: linked by by_a: a record was edited in a",
            ],
        ),
        (
            "id,a,b / 1,x, / 2,x,y / 3,,w / 4,z,",
            [
                "split: no longer linked by by_b: a record was edited in b",
                "moved: no longer linked by by_b: a record was edited in b",
            ],
        ),
        (
            "id,a,b / 1,x, / 3,,y / 4,z,",
            [
                "split: no longer linked by by_b: a record of theirs has left",
                "moved: no longer linked by by_b: a record of theirs has left",
            ],
        ),
    ] {
        assert_eq!(causes_between(TWO_KEYS, first, second), expected);
    }
    assert_eq!(
        causes_between(TWO_KEYS, first, "id,a,b / 1,x, / 2,x,y / 3,,y"),
        ["retired: all its records have left"]
    );
    let with_never = format!("{TWO_KEYS}never.other_b = 'differ(b)'");
    assert_eq!(
        causes_between(
            &with_never,
            "id,a,b / 1,x,p / 2,x,",
            "id,a,b / 1,x,p / 2,x,q"
        )[0],
        "split: by_a holds, but never.other_b parts them: a record was edited in b"
    );
}

#[test]
fn decisions_updates_and_adopted_ids_give_causes_too() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,x, / 3,y, / 4,z,");
    job.ok("decide apart thing 1 2");
    job.ok("decide same thing 3 4");
    job.ok("apply");
    says(
        &causes(&job, 2).join("\n"),
        &[
            "merged: joined by a decision",
            "split: parted by a decision",
        ],
    );
    job.ok("decide undo thing 1 2");
    job.ok("run");
    assert_eq!(
        causes(&job, 3)[0],
        "merged: linked by by_a: a decision was undone"
    );

    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,y,")
        .write(
            "swapped.csv",
            "source,record_id,thing_id\ns,1,T0000002\ns,2,T0000001\n",
        )
        .ok("run --prior swapped.csv --force");
    assert_eq!(causes(&job, 2), ["moved: the adopted IDs have it so"; 2]);
}

#[test]
fn refused_and_failed_runs_are_listed_where_they_fell() {
    let job = Job::new(TWO_KEYS);
    let rows = |count| String::from_iter((0..count).map(|id| format!(" / {id},a{id},")));
    job.night(&format!("id,a,b{}", rows(40)));
    job.source(&format!("id,a,b{}", rows(10))).exits(3, "run");
    job.exits(0, "run --dry-run");
    let app = App::start(&job, "");
    let browser = app.browser();
    says(
        &browser.read("/runs"),
        &["The latest run was refused", "results of run 1"],
    );

    job.night(&format!("id,a,b{}", rows(30)));
    assert!(!browser.read("/runs").contains("The latest run"));
    job.source("id,a,b / <i>,x, / <i>,y,").exits(2, "run");
    let page = browser.get("/runs");
    let text = page.is(200, &["The latest run failed", "&lt;i&gt;"]).text();
    let (_, table) = text.split_once("To review").unwrap();
    let order = [
        "Failed",
        "Run 2",
        "lost 10 of its 40 records",
        "Refused",
        "Run 1",
    ];
    assert!(
        order.map(|words| table.find(words).unwrap()).is_sorted(),
        "{table}"
    );
    assert_eq!(table.matches("Refused").count(), 1);
}
