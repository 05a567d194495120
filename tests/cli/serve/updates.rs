//! The app's pages, and the commands that read the last run, when that run is an update.

use idemlink::{Query, Updates};

use super::App;
use crate::support::{Job, says};

const RULES: &str = r#"
sources.s = { path = "s.csv", id = "id", mode = "upsert" }
fields = { a = "code", b = "code" }
entities.thing = { match.by_a = "same(a)", review.near = "same(b)" }
"#;

fn upsert(job: &Job, id: usize, a: &str) {
    let mut updates = Updates::default();
    updates.upsert("s", Query::new([("a", a)]).with_id(&id.to_string()));
    job.library().update(&updates).unwrap();
}

#[test]
fn the_updates_between_two_runs_are_one_row() {
    let job = Job::new(RULES);
    job.night("id,a,b / 1,k, / 2,m,");
    for id in 3..28 {
        upsert(&job, id, &format!("n{id}"));
    }
    job.ok("run");
    upsert(&job, 2, "k");
    let app = App::start(&job, "");
    let browser = app.browser();

    let runs = browser.read("/runs");
    says(&runs, &["1 update Run 27", "25 updates Run 1 "]);
    assert!(!runs.contains("Run 26"));
    says(
        &browser.get("/runs").html,
        &["/updates?first=2&amp;last=26"],
    );
    let listed = browser.read("/updates?first=2&last=26");
    says(
        &listed,
        &["25 updates", "Run 26", "s: 1 added thing: 1 created"],
    );
    assert!(!listed.contains("Run 27") && !listed.contains("Run 1 "));
    says(
        &browser.read("/updates?first=9&last=2&skip=4294967295"),
        &["0 updates"],
    );

    let update = browser.read("/run?number=28");
    says(
        &update,
        &["This is an update", "run 27", "T0000002", "merged"],
    );
    assert!(!update.contains("Clusters"));
    says(&browser.read("/run"), &["Run 27", "Clusters", "thing 27"]);

    // An erasure writes every summary anew.
    job.ok("forget s:5");
    says(
        &browser.read("/runs"),
        &["1 update Run 27", "25 updates Run 1 "],
    );
}

#[test]
fn a_job_may_have_nothing_but_updates() {
    let job = Job::new(RULES);
    upsert(&job, 1, "k");
    let app = App::start(&job, "");
    says(&app.browser().read("/runs"), &["1 update"]);
    says(&app.browser().read("/run"), &["Run 1", "This is an update"]);
}

#[test]
fn an_update_shows_in_search_and_keeps_the_place_in_the_queue() {
    let job = Job::new(RULES);
    job.night("id,a,b / 1,k,x / 2,l,x / 3,m,y / 4,n,y");
    let app = App::start(&job, "");
    let browser = app.browser();
    says(&browser.read("/search?q=zebra"), &["No thing has"]);
    upsert(&job, 5, "zebra");
    says(&browser.read("/queue?run=1&from=1"), &["Pair 2 of 2"]);
    // On a busy machine, the earlier index may answer first.
    let is_found = || browser.read("/search?q=zebra").contains("T0000005");
    assert!((0..10_000).any(|_| is_found()));
    job.ok("run");
    says(&browser.read("/queue?run=1&from=1"), &["Pair 1 of 2"]);
}

#[test]
fn show_sample_and_evaluate_see_the_records_of_an_update() {
    let job = Job::new(RULES);
    job.night("id,a,b / 1,k, / 2,m,");
    upsert(&job, 3, "k");
    says(&job.ok("show T0000001"), &["s:3"]);
    assert!(!job.ok("show T0000001 --run 1").contains("s:3"));
    job.ok("sample --for audit --size 10 --to audit.csv");
    says(&job.read("audit.csv"), &["s:3"]);
    job.write("truth.csv", "source,record_id,thing\ns,1,x\ns,2,y\ns,3,y\n");
    says(&job.ok("evaluate --truth truth.csv"), &["s:1 and s:3"]);
}
