use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::browser::{App, log};
use crate::support::{Job, TWO_KEYS, says};

pub const WITH_REVIEW: &str = r#"
fields = { a = "code", b = "code" }
[entities.thing]
keep_prior_links = true
match.by_a = "same(a)"
review.near = "same(b)"
"#;

pub fn on_pair(verdict: &str, a: usize, b: usize) -> String {
    format!("verdict={verdict}&entity=thing&a=s:{a}&b=s:{b}")
}

#[test]
fn the_queue_moves_on_and_an_undo_brings_its_pair_back() {
    let job = Job::on_one_source(WITH_REVIEW);
    job.night("id,a,b / 1,k,x / 2,l,x / 3,m,y / 4,m, / 5,n,y");
    let app = App::start(&job, "--author ida");
    let browser = app.browser();
    says(
        &browser.read("/"),
        &[
            "Pair 1 of 2",
            "thing pairs 2",
            "s:3 and 1 other",
            "Queued for near",
            "fails on same(a)",
        ],
    );
    says(
        &browser.read("/queue?run=1&from=1"),
        &["Pair 2 of 2", "s:1", "Back to the skipped"],
    );
    says(&browser.read("/queue?run=7&from=1"), &["Pair 1 of 2"]);

    browser.act(
        "/decide",
        &format!("{}&note=by+phone", on_pair("same", 4, 5)),
    );
    says(
        &browser.read("/"),
        &[
            "Pair 2 of 2",
            "thing pairs 1",
            "Your last decision same s:4 and s:5",
        ],
    );
    browser.act("/decide", &on_pair("apart", 1, 2));
    says(&browser.read("/"), &["Every pair is decided"]);
    says(
        &browser.read("/pending"),
        &["merge thing", "no change thing", "by phone"],
    );

    browser.act("/undo", "number=2");
    says(
        &browser.read("/queue?entity=thing&run=1&from=2&undone=2"),
        &["Pair 2 of 2", "Your last decision same"],
    );
    browser
        .post("/undo", "number=2")
        .is(400, &["nothing to undo"]);
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 | T2: 2 | T3: 3 4 5");
}

#[test]
fn a_page_from_before_a_renumbering_decides_nothing() {
    let job = Job::new(TWO_KEYS);
    let app = App::start(job.night("id,a,b / 1,k, / 2,l, / 3,m, / 4,n,"), "");
    job.night("id,a,b / 1,l, / 2,m, / 3,n,");
    app.browser()
        .post("/decide", &format!("{}&run=1", on_pair("same", 2, 3)))
        .is(400, &["other numbers"]);
    assert_eq!(log(&job), "");
    app.browser()
        .act("/decide", &format!("{}&run=2", on_pair("same", 1, 2)));
    assert_eq!(job.sql("SELECT a, b FROM idemlink_decisions"), "s:1,s:2");
}

#[test]
fn a_form_past_the_limit_is_refused() {
    let job = Job::new(TWO_KEYS);
    let app = App::start(job.night("id,a,b / 1,k, / 2,l,"), "");
    let with_note = |bytes: usize| format!("{}&note={}", on_pair("same", 1, 2), "x".repeat(bytes));
    app.browser()
        .post("/decide", &with_note(64 << 10))
        .is(413, &["limit of 64 KB"]);
    assert_eq!(log(&job), "");
}

#[test]
fn one_undo_takes_back_the_whole_of_taking_out() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,k, / 2,k, / 3,l,")
        .ok("decide same thing s:2 s:3 --author noor");
    job.ok("run");
    let app = App::start(&job, "--author ida");
    let browser = app.browser();
    let outdated = browser.post("/take-out", "entity=thing&record=s:3&version=T0000001+3+0");
    says(&outdated.html, &["have changed since this page was shown"]);
    browser.act(
        "/take-out",
        "entity=thing&record=s:3&note=a+lodger&version=T0000001+3+1",
    );
    says(
        &browser.read("/cluster?entity=thing&id=T0000001"),
        &["will leave", "takes s:3 out", "a lodger"],
    );
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 2 | T2: 3");

    browser.act("/undo", "number=3");
    assert!(
        log(&job).ends_with("ida apart 3 2 / ida undo 3 1 / ida undo 3 2 / ida same 2 3"),
        "{}",
        log(&job)
    );
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 2 3");
}

#[test]
fn nothing_is_taken_out_of_a_huge_cluster() {
    let job = Job::new(TWO_KEYS);
    job.night(&(0..201).fold(String::from("id,a,b"), |rows, id| {
        format!("{rows} / {id},k,")
    }));
    let app = App::start(&job, "");
    let page = app.browser().read("/cluster?entity=thing&id=T0000001");
    assert!(
        page.contains("1 to 200 of 201") && !page.contains("Take out"),
        "{page}"
    );
    app.browser()
        .post("/take-out", "entity=thing&record=s:1")
        .is(400, &["201 records are too many"]);
    assert_eq!(log(&job), "");
}

#[test]
fn an_edited_decision_is_confirmed_or_replaced() {
    let job = Job::on_one_source(WITH_REVIEW);
    job.night("id,a,b / 1,k, / 2,l,")
        .ok("decide same thing s:1 s:2 --author noor");
    job.night("id,a,b / 1,k, / 2,m,");
    let app = App::start(&job, "--author ida");
    let browser = app.browser();
    says(
        &browser.read("/"),
        &["edited since", "The a of s:2 was l , and is now m"],
    );
    browser.act("/decide", &format!("{}&seen=1", on_pair("same", 1, 2)));
    job.ok("run");
    says(&browser.read("/"), &["Nothing to review"]);

    job.night("id,a,b / 1,k, / 2,n,");
    assert!(browser.get("/").html.contains(r#"name="seen" value="2""#));
    browser.act("/decide", &format!("{}&seen=2", on_pair("apart", 1, 2)));
    assert_eq!(
        log(&job),
        "noor same 1 2 / ida same 1 2 / ida undo 1 2 / ida apart 1 2"
    );
    job.ok("run");
    assert_eq!(job.ids("thing").matches('|').count(), 1);
}

#[test]
fn a_pair_that_only_prior_links_hold_can_be_parted() {
    let job = Job::on_one_source(WITH_REVIEW);
    job.write(
        "rules.toml",
        job.read("rules.toml").replace("review.near", "match.by_b"),
    );
    job.night("id,a,b / 1,k, / 2,k,x / 3,,x")
        .night("id,a,b / 1,k, / 3,,x");
    let app = App::start(&job, "");
    says(
        &app.browser().read("/"),
        &["prior: no rule links these now", "Together"],
    );
    app.browser().act("/decide", &on_pair("apart", 1, 3));
    says(&app.browser().read("/pending"), &["split thing"]);
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 | T2: 3");
}

#[test]
fn a_decision_that_the_analyst_has_not_seen_is_not_overruled() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,k, / 2,l,");
    let app = App::start(&job, "--author ida");
    job.ok("decide same thing s:2 s:1 --author noor");
    app.browser()
        .post("/decide", &on_pair("apart", 1, 2))
        .is(409, &["same s:2 and s:1 , by noor", "not stored"]);
    assert_eq!(log(&job), "noor same 2 1");
}

/// Each has an app of their own, so only the store keeps them in order.
#[test]
fn two_analysts_lose_nothing_while_runs_commit() {
    const RECORDS: usize = 4000;
    let job = Job::new(TWO_KEYS);
    let rows: String = (0..RECORDS).map(|id| format!(" / {id},k{id},")).collect();
    job.night(&format!("id,a,b{rows}"));
    let apps = ["ida", "noor"].map(|name| App::start(&job, &format!("--author {name}")));
    let (runs, next) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let analyst = |app: &App| {
        let (browser, mut sent) = (app.browser(), Vec::new());
        while sent.len() < 10 || runs.load(Ordering::SeqCst) < 4 {
            let first = next.fetch_add(2, Ordering::SeqCst);
            if first >= RECORDS {
                break;
            }
            browser.act("/decide", &on_pair("same", first, first + 1));
            says(
                &browser.read(&format!("/compare?a=s:{first}&b=s:{}", first + 1)),
                &["Decided same"],
            );
            sent.push(first);
        }
        sent
    };
    let sent = thread::scope(|scope| {
        let analysts = apps.each_ref().map(|app| scope.spawn(|| analyst(app)));
        while !analysts.iter().all(|analyst| analyst.is_finished()) {
            job.ok("run --force");
            runs.fetch_add(1, Ordering::SeqCst);
        }
        analysts.map(|analyst| analyst.join().unwrap())
    });
    job.ok("run --force");

    let (log, records) = (log(&job) + " /", job.table("contributing"));
    let id = |record: usize| {
        &records
            .iter()
            .find(|row| row["record_id"] == record.to_string())
            .unwrap()["thing_id"]
    };
    for (name, firsts) in ["ida", "noor"].iter().zip(&sent) {
        for &first in firsts {
            says(&log, &[&format!("{name} same {first} {} /", first + 1)]);
            assert_eq!(id(first), id(first + 1));
        }
    }
    let count = sent.concat().len();
    assert_eq!(
        (log.matches('/').count(), job.table("thing").len()),
        (count, RECORDS - count)
    );
}
