//! A decision in the app does what its page asked.

use super::browser::{App, log};
use super::deciding::{WITH_REVIEW, on_pair};
use crate::support::{Job, TWO_KEYS, says};

fn two_clusters() -> Job {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,x, / 3,y, / 4,y,");
    job
}

#[test]
fn the_opposite_on_other_records_comes_back_with_its_note_and_its_pair() {
    let job = two_clusters();
    let [ida, noor] = ["ida", "noor"].map(|name| App::start(&job, &format!("--author {name}")));
    ida.browser().act("/decide", &on_pair("same", 1, 3));
    let form = format!("{}&note=two+flats", on_pair("apart", 2, 4));
    let refusal = noor.browser().post("/decide", &form);
    refusal.is(
        409,
        &[
            "same s:1 and s:3 , by ida",
            "Withdraw that, and decide apart",
        ],
    );
    let kept = [
        r#"value="two flats""#,
        "/compare?entity=thing&amp;a=s%3A2&amp;b=s%3A4",
        r#"name="overrules" value="1""#,
    ];
    says(&refusal.html, &kept);
    says(
        &noor.browser().read("/compare?a=s:2&b=s:4"),
        &["Decided same s:1 and s:3"],
    );

    noor.browser()
        .act("/decide", &format!("{form}&overrules=1"));
    assert_eq!(log(&job), "ida same 1 3 / noor undo 1 3 / noor apart 2 4");
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 2 | T2: 3 4");
}

#[test]
fn a_refusal_through_a_chain_of_clusters_gives_no_command() {
    let job = Job::new(TWO_KEYS);
    let app = App::start(
        job.night("id,a,b / 1,x, / 2,x, / 3,y, / 4,y, / 5,z, / 6,z,"),
        "",
    );
    let browser = app.browser();
    browser.act("/decide", &on_pair("same", 1, 3));
    browser.act("/decide", &on_pair("same", 4, 5));
    let refusal = browser.post("/decide", &on_pair("apart", 2, 6));
    refusal.is(409, &["would tear a cluster", "Back to this pair"]);
    assert!(!refusal.text().contains("idemlink decide"));
}

#[test]
fn taking_back_a_repeated_verdict_leaves_the_earlier_one() {
    for action in ["/undo", "/withdraw"] {
        let job = two_clusters();
        job.ok("decide same thing s:1 s:3 --author noor");
        job.ok("run");
        let app = App::start(&job, "--author ida");
        let browser = app.browser();
        browser.act("/decide", &on_pair("same", 1, 3));
        says(&browser.read("/decisions"), &["repeated later"]);
        browser.act(action, "number=2");
        says(
            &browser.read("/decisions"),
            &[
                "Withdrawn: the decision on s:1 and s:3",
                "An earlier same stands",
            ],
        );
        job.ok("run");
        assert_eq!(job.ids("thing"), "T1: 1 2 3 4");
    }
}

#[test]
fn a_note_does_not_make_a_decision_an_undo_or_part_of_a_batch() {
    let job = two_clusters();
    let app = App::start(&job, "--author ida");
    let browser = app.browser();
    for (a, b) in [(1, 3), (1, 4)] {
        browser.act(
            "/decide",
            &format!("{}&note=Undoes+entry+7", on_pair("apart", a, b)),
        );
    }
    says(
        &browser.read("/"),
        &["Your last decision apart s:1 and s:4"],
    );
    browser.act("/undo", "number=2");
    assert_eq!(log(&job), "ida apart 1 3 / ida apart 1 4 / ida undo 1 4");
}

#[test]
fn withdrawing_is_confirmed_and_pending_then_shows_no_merge() {
    let job = Job::on_one_source(WITH_REVIEW);
    let app = App::start(job.night("id,a,b / 1,k,x / 2,l,x"), "");
    let browser = app.browser();
    browser.act("/decide", &on_pair("same", 1, 2));
    says(
        &browser.read("/compare?a=s:1&b=s:2"),
        &["Withdraw this decision"],
    );
    browser.act("/withdraw", "number=1");
    says(
        &browser.read("/"),
        &["Withdrawn: the decision on s:1 and s:2", "Pair 1 of 1"],
    );
    says(&browser.read("/pending"), &["no change thing"]);
    browser
        .post("/withdraw", "number=1")
        .is(400, &["no longer stands"]);
}

#[test]
fn a_second_same_that_breaks_one_per_needs_a_second_thought() {
    let job = Job::new(
        &format!("{TWO_KEYS}one_per = 'b'")
            .replace("by_b", "by_both")
            .replace("same(b)", "same(a, b)"),
    );
    let app = App::start(
        job.night("id,a,b / 1,k,2023 / 2,l,2024 / 3,m,2024 / 4,m,2025"),
        "",
    );
    let browser = app.browser();
    browser.act("/decide", &on_pair("same", 1, 2));
    let second = on_pair("same", 1, 4);
    browser
        .post("/decide", &second)
        .is(409, &["s:2 and s:3 , by one_per", "Same anyway"]);
    browser.act("/decide", &format!("{second}&anyway=true"));
    job.ok("run");
    assert_eq!(job.ids("thing").split_once(':').unwrap().1, " 1 2 3 4");
}

#[test]
fn taking_out_is_shown_beforehand_and_applied_at_once() {
    let job = Job::new(TWO_KEYS);
    let app = App::start(job.night("id,a,b / 1,x,q / 2,x, / 3,,q / 4,x,"), "");
    let browser = app.browser();
    let preview = browser.read("/take-out?entity=thing&record=s:1");
    says(
        &preview,
        &["Afterwards T0000001 s:2 , s:4 2 records Another ID s:1 1 record Another ID s:3"],
    );
    assert_eq!(log(&job), "");

    browser.act("/take-out", "entity=thing&record=s:1");
    says(&browser.read("/pending"), &["split thing", "Apply now"]);
    let applied = browser.post("/apply", "");
    says(
        &browser.read(applied.header("location")),
        &["Run 2 has applied", "No decision waits"],
    );
    let sql = "SELECT record_id FROM idemlink_members_thing WHERE thing_id = 'T0000001' ORDER BY 1";
    assert_eq!(job.sql(sql), "2 / 4");
}

#[test]
fn applying_lets_no_edit_of_the_rules_slip_in() {
    let job = two_clusters();
    job.ok("decide same thing s:1 s:3");
    job.write(
        "rules.toml",
        job.read("rules.toml").replace("same(a)", "same(a, b)"),
    );
    let app = App::start(&job, "");
    app.browser()
        .post("/apply", "")
        .is(400, &["Nothing was applied"]);
    assert_eq!(job.sql("SELECT max(run) FROM idemlink_runs"), "1");
}

#[test]
fn a_decision_whose_record_has_left_is_not_called_applied() {
    let job = two_clusters();
    job.ok("decide same thing s:1 s:3");
    let app = App::start(job.night("id,a,b / 1,x, / 2,x, / 4,y,"), "");
    let page = app.browser().read("/decisions");
    assert!(
        page.contains("idle, as s:3 left") && !page.contains("applied"),
        "{page}"
    );
}

#[test]
fn a_golden_value_is_set_and_cleared_on_its_clusters_page() {
    let job = two_clusters();
    let app = App::start(&job, "--author ida");
    let browser = app.browser();
    let page = || browser.read("/cluster?entity=thing&id=T0000001");
    let target = "entity=thing&id=T0000001&field=b";
    browser.act(
        "/override",
        &format!("{target}&value=%3Cb%3Eq7&note=by+phone"),
    );
    says(
        &browser.read("/pending"),
        &["T0000001 : b is set to &lt;b&gt;q7 , by ida", "Apply now"],
    );
    browser.act("/apply", "");
    says(&page(), &["b &lt;b&gt;q7", "by phone", "Clear"]);
    says(&browser.read("/search?q=q7"), &["T0000001"]);
    browser.act("/override", target);
    says(&page(), &["b comes from the records again"]);
    job.ok("run");
    assert_eq!(job.columns("thing", "a,b"), "x, / y,");
}

#[test]
fn a_large_job_gets_an_index_by_which_pending_is_the_same() {
    let job = Job::new(TWO_KEYS);
    let rows = String::from_iter((0..1200).map(|id| format!(" / {id},k{},", id / 2)));
    job.night(&format!("id,a,b{rows}"))
        .ok("decide same thing s:1 s:2");
    let library = job.library();
    let pending = || {
        serde_json::json!(
            library
                .inspect(|inspector| inspector.pending(0, 9))
                .unwrap()
        )
    };
    let without_index = pending();
    library.build_index().unwrap();
    assert_ne!(job.sql("SELECT count(*) FROM idemlink_index"), "0");
    assert_eq!(pending(), without_index);
    assert_eq!(
        without_index[0]["after"][0]["records"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
}
