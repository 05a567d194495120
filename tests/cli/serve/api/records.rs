//! Writes and lookups.

use std::collections::BTreeSet;

use serde_json::json;

use super::client::{Api, Pending, first_id};
use super::{UPSERTS, job_with_file};
use crate::support::{Job, says};

const MEMBERS: &str = "SELECT record_id, thing_id FROM idemlink_members_thing ORDER BY record_id";

#[test]
fn a_job_that_has_not_run_starts_with_its_first_record() {
    let mut job = Job::new(UPSERTS);
    let api = Api::start(&mut job);
    assert_eq!(api.get("/api/health"), json!({ "status": "ok", "run": 0 }));
    assert_eq!(
        api.get("/api/changes"),
        json!({ "run": 0, "changes": [], "next": null })
    );
    api.send("GET", "/api/clusters/T0000001", "")
        .fails(404, "not_found", "no cluster yet");
    api.send("POST", "/api/lookup", r#"{"a": "k"}"#)
        .fails(409, "needs_run", "not run");

    assert_eq!(api.put("1", r#"{"a": "k"}"#), "T1");
    assert_eq!(
        first_id(&api.send("POST", "/api/lookup", r#"{"a": "k"}"#).ok()),
        "T1"
    );
    let stranger = api.send("POST", "/api/lookup", r#"{"a": "m"}"#).ok();
    assert_eq!(first_id(&stranger), "");
    assert_eq!(stranger["entities"][0]["is_new"], true);
    assert_eq!(api.get("/api/health")["run"], 1);

    // A lookup sees every write that was answered before it.
    assert_eq!(api.put("2", r#"{"a": "m"}"#), "T2");
    let known = api.send("POST", "/api/lookup", r#"{"a": "m"}"#).ok();
    assert_eq!(first_id(&known), "T2");
}

#[test]
fn a_write_outlasts_a_kill_and_is_safe_to_send_twice() {
    let mut job = job_with_file();
    job.night("id,a,b / 1,k, / 2,m,x");
    for _ in 0..2 {
        let api = Api::start(&mut job);
        assert_eq!(api.put("3", r#"{"a": "n"}"#), "T3");
        assert_eq!(api.put("4", "{\n  \"a\": \"k\"\n}"), "T1");
        let deleted = api.send("DELETE", "/api/records/s/1", "").ok();
        assert_eq!(deleted["record"], "s:1");
        assert_eq!(first_id(&deleted), "");
        drop(api);
        assert_eq!(job.sql(MEMBERS), "2,T0000002 / 3,T0000003 / 4,T0000001");
    }
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 4 | T2: 2 | T3: 3");
}

#[test]
fn an_id_may_hold_any_text() {
    let mut job = Job::new(UPSERTS);
    let api = Api::start(&mut job);
    let encoded = "a%2Fb%20%25%3F%23'%22+%C3%A9:1";
    let answer = api
        .send("PUT", &format!("/api/records/s/{encoded}"), r#"{"a": "k"}"#)
        .ok();
    assert_eq!(answer["record"], "s:a/b %?#'\"+é:1");
    assert_eq!(
        api.get(&format!("/api/clusters/s:{encoded}"))["record"]["name"],
        answer["record"]
    );
    api.send("DELETE", &format!("/api/records/s/{encoded}"), "")
        .ok();
    assert_eq!(job.sql(MEMBERS), "");
}

#[test]
fn a_batch_is_one_commit_with_an_answer_for_each_line() {
    let mut job = Job::new(UPSERTS);
    let api = Api::start(&mut job);
    let lines = "\u{FEFF}{\"id\": 2, \"a\": \"m\"}\r\n\r\n{\"id\": 1, \"a\": \"k\"}\n{\"id\": 3, \"a\": \"k\"}";
    let answers = api.send("POST", "/api/records/s", lines).ok();
    let answers = answers.as_array().unwrap();
    let records = Vec::from_iter(
        answers
            .iter()
            .map(|answer| answer["record"].as_str().unwrap()),
    );
    assert_eq!(records, ["s:2", "s:1", "s:3"]);
    assert_eq!(first_id(&answers[1]), first_id(&answers[2]));
    assert_ne!(first_id(&answers[0]), first_id(&answers[1]));
    assert_eq!(job.sql("SELECT count(*) FROM idemlink_runs"), "1");
}

#[test]
fn a_bad_line_is_named_and_its_batch_stores_nothing() {
    let mut job = Job::new(UPSERTS);
    let api = Api::start(&mut job);
    for (bad, status, kind, words) in [
        (&br#"{"id": 2, "a": "#[..], 400, "malformed", "JSON"),
        (b"[1]", 400, "malformed", "JSON"),
        (b"{\"id\": 2, \"a\": \"\xE9\"}", 400, "malformed", "UTF-8"),
        (
            br#"{"a": "k"}"#,
            422,
            "record",
            "line 4: this record has no id",
        ),
        (br#"{"id": 2, "colour": "red"}"#, 422, "record", "colour"),
        (br#"{"id": 2, "a": "\u0000"}"#, 422, "record", "NUL"),
    ] {
        for before in [&b"\n{\"id\": 1, \"a\": \"k\"}\n\n"[..], b"\n\n\n"] {
            let reply = api.send("POST", "/api/records/s", [before, bad].concat());
            assert_eq!(reply.fails(status, kind, words)["line"], 4);
        }
    }
    assert_eq!(api.get("/api/health")["run"], 0);
}

#[test]
fn a_guard_refuses_a_write_until_it_is_forced() {
    let mut job = job_with_file();
    job.write(
        "rules.toml",
        job.read("rules.toml") + "job.guards.free_id_changes = 0",
    );
    job.night("id,a,b / 1,k, / 2,,x");
    let api = Api::start(&mut job);
    let bridge = r#"{"a": "k", "b": "x"}"#;
    let problem = api
        .send("PUT", "/api/records/s/3", bridge)
        .fails(409, "refused", "?force=true");
    says(problem["objections"][0].as_str().unwrap(), &["ID"]);
    assert_eq!(api.get("/api/health")["run"], 1);
    assert_eq!(api.put("3?force=true", bridge), "T1");
}

#[test]
fn writes_that_wait_for_a_run_all_succeed_and_hold_up_no_read() {
    let mut job = job_with_file();
    job.night("id,a,b / 0,k,");
    let api = Api::start(&mut job);
    let store = idemlink_store::Location::new(&job.store("rules.db"), "".as_ref(), false);
    let mut turns = store.turns().unwrap();
    let turn_of_run = turns.wait().unwrap();

    // These are more than the server has threads for.
    let write = |number: usize| {
        let record = format!(r#"{{"a": "k{}"}}"#, number % 100);
        api.begin("PUT", &format!("/api/records/s/{number}"), record)
    };
    let waiting: Vec<Pending> = (1..=300).map(write).collect();
    api.get("/api/clusters/T0000001");
    api.send("POST", "/api/lookup", r#"{"a": "k"}"#).ok();
    says(&api.app.browser().read("/runs"), &["Run 1"]);
    assert_eq!(api.get("/api/health")["run"], 1);

    drop(turn_of_run);
    let mut answered = BTreeSet::from([String::from("s:0,T0000001")]);
    for write in waiting {
        let answer = write.reply().ok();
        let id = answer["entities"][0]["id"].as_str().unwrap();
        answered.insert(format!("{},{id}", answer["record"].as_str().unwrap()));
    }
    let stored = job.sql(MEMBERS);
    let stored = stored.split(" / ").map(|row| format!("s:{row}"));
    assert_eq!(BTreeSet::from_iter(stored), answered);
    assert_eq!(
        job.sql("SELECT count(*) FROM idemlink_current_thing"),
        "101"
    );
}
