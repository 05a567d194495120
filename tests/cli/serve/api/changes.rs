//! The list of changed clusters.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::client::Api;
use super::job_with_file;
use crate::support::Job;

/// A page as "2 T1 live / 3 T2 merged".
fn listed(page: &Value) -> String {
    let changes = page["changes"].as_array().unwrap().iter();
    let lines = changes.map(|change| {
        format!(
            "{} {} {}",
            change["changed_run"], change["id"], change["status"]
        )
    });
    Vec::from_iter(lines)
        .join(" / ")
        .replace("000000", "")
        .replace('"', "")
}

#[test]
fn each_id_is_listed_under_the_last_run_that_changed_it() {
    let mut job = job_with_file();
    job.night("id,a,b / 1,k, / 2,,x / 3,m, / 4,n,");
    let api = Api::start(&mut job);
    api.put("5", r#"{"a": "k", "b": "x"}"#);
    api.send("DELETE", "/api/records/s/3", "").ok();

    let all = api.get("/api/changes?after=0");
    assert_eq!(
        listed(&all),
        "1 T4 live / 2 T1 live / 2 T2 merged / 3 T3 retired"
    );
    assert_eq!(all["changes"][1]["golden"], json!({ "a": "k", "b": "x" }));
    assert_eq!(all["changes"][1]["members"], json!(["s:1", "s:2", "s:5"]));
    assert_eq!(all["changes"][2]["current_id"], "T0000001");
    assert_eq!(listed(&api.get("/api/changes?after=2")), "3 T3 retired");
    assert_eq!(
        api.get("/api/changes?after=3"),
        json!({ "run": 3, "changes": [], "next": null })
    );
    assert_eq!(api.get("/api/changes?limit=4")["next"], Value::Null);
}

/// Each live ID with its value of `a` and its number of records.
type Copy = BTreeMap<String, String>;

fn apply(copy: &mut Copy, page: &Value) {
    for change in page["changes"].as_array().unwrap() {
        let id = change["id"].as_str().unwrap();
        let value = change["golden"]["a"].as_str().unwrap_or_default();
        let records = change["members"].as_array().unwrap().len();
        if change["status"] == "live" {
            copy.insert(id.to_owned(), format!("{id},{value},{records}"));
        } else {
            copy.remove(id);
        }
    }
}

fn golden_rows(job: &Job) -> String {
    job.sql(
        "SELECT part_id, a, records FROM idemlink_golden_part \
         UNION ALL SELECT thing_id, a, records FROM idemlink_golden_thing ORDER BY 1",
    )
}

#[test]
fn a_consumer_that_pages_while_others_write_keeps_an_exact_copy() {
    let mut job = job_with_file();
    job.write(
        "rules.toml",
        job.read("rules.toml") + "entities.part.match.by_b = 'same(b)'",
    );
    let rows = (0..60).map(|id| format!(" / {id},k{},x{id}", id % 40));
    job.night(&format!("id,a,b{}", String::from_iter(rows)));
    let api = Api::start(&mut job);
    let mut random = fastrand::Rng::with_seed(1);
    let mut write = || {
        let target = format!("/api/records/s/{}?force=true", random.usize(..70));
        let record = json!({ "a": format!("k{}", random.usize(..60)), "b": format!("x{}", random.usize(..90)) });
        match random.usize(..4) {
            0 => api.send("DELETE", &target, "").ok(),
            _ => api.send("PUT", &target, record.to_string()).ok(),
        }
    };

    let mut copy = Copy::new();
    let mut after = json!(0);
    for _ in 0..4 {
        let mut page = api.get(&format!("/api/changes?after={after}&limit=7"));
        apply(&mut copy, &page);
        while let Some(cursor) = page["next"].as_str() {
            write();
            page = api.get(&format!(
                "/api/changes?after={after}&limit=7&cursor={cursor}"
            ));
            apply(&mut copy, &page);
        }
        after = page["run"].clone();
        assert_eq!(
            Vec::from_iter(copy.values().cloned()).join(" / "),
            golden_rows(&job)
        );
        for _ in 0..8 {
            write();
        }
        job.ok("run --force");
    }
}
