//! `show --run` and `run --prior-run`.

use std::collections::BTreeMap;

use crate::support::{Job, TWO_KEYS, says};

fn keeping_links() -> String {
    format!("{TWO_KEYS}keep_prior_links = true\n")
}

/// The members that `show` gives for an ID or a record after a run, as "s:1 s:2".
#[track_caller]
fn members(job: &Job, what: &str, run: u32) -> String {
    let found = job
        .library()
        .inspect(|inspector| inspector.show_after_run(what, run));
    let members = found.unwrap().clusters.remove(0).members;
    Vec::from_iter(members.into_iter().map(|member| member.name)).join(" ")
}

#[test]
fn every_id_has_the_members_that_each_earlier_run_wrote_out() {
    let job = Job::new(TWO_KEYS);
    let mut random = fastrand::Rng::with_seed(7);
    let mut written: Vec<BTreeMap<String, Vec<String>>> = Vec::new();
    let mut rows: BTreeMap<u32, String> = BTreeMap::new();
    for night in 0..12 {
        for _ in 0..if night == 0 { 20 } else { 4 } {
            let id = random.u32(10..30);
            rows.insert(
                id,
                format!("{id},a{},b{}", random.u32(..25), random.u32(..25)),
            );
        }
        rows.remove(&random.u32(10..30));
        let lines = Vec::from_iter(rows.values().cloned()).join(" / ");
        job.source(&format!("id,a,b / {lines}")).ok("run --force");
        let mut clusters: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for row in job.table("contributing") {
            let members = clusters.entry(row["thing_id"].clone()).or_default();
            members.push(format!("s:{}", row["record_id"]));
        }
        written.push(clusters);
    }
    for (clusters, run) in written.iter().zip(1..) {
        for (id, expected) in clusters {
            assert_eq!(members(&job, id, run), expected.join(" "), "{id} {run}");
            assert_eq!(members(&job, &expected[0], run), expected.join(" "));
        }
    }
    let first_run = "SELECT min(run) FROM idemlink_reassignment";
    assert_eq!(job.sql(first_run), "2");
}

#[test]
fn show_follows_the_merges_of_that_time_and_says_where_members_are_now() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,,q")
        .night("id,a,b / 1,x, / 2,,q / 3,x,q")
        .night("id,a,b / 1,x, / 2,,q / 4,new,");
    says(
        &job.ok("show T0000002 --run 2"),
        &[
            "thing T0000001, after run 2",
            "T0000002 had been merged",
            "s:1\n  s:2, now in T0000002\n  s:3, now gone",
        ],
    );
    says(&job.ok("show T0000003 --run 2"), &["0 records"]);
    job.fails(2, "show s:4 --run 2", &["had one after run 2"]);
    for run in [0, 4] {
        job.fails(2, &format!("show T0000001 --run {run}"), &["last is run 3"]);
        job.fails(2, &format!("run --prior-run {run}"), &["last is run 3"]);
    }
    let both = "run --prior-run 1 --prior out/contributing.csv";
    job.fails(2, both, &["--prior-run", "Leave one out"]);
    job.fails(2, "run --prior-run 1 --store none.db", &["has not run"]);
}

#[test]
fn the_history_follows_new_ids_new_names_and_erasures() {
    let job = Job::new(&keeping_links());
    job.night("id,a,b / 1,x, / 2,,q / quarshie,x,p")
        .night("id,a,b / 1,x, / 2,,q / 3,x,q")
        .night("id,a,b / 1,x, / two,,q")
        .ok("forget quarshie");
    assert_eq!(members(&job, "T0000001", 1), "s:(forgotten 1) s:1");
    assert_eq!(members(&job, "T0000002", 1), "s:two");
    let named = "SELECT count(*) FROM idemlink_reassignment WHERE record_id = 'quarshie'";
    assert_eq!(job.sql(named), "0");

    let renamed = keeping_links()
        .replace("[sources.s]", "[sources.t]\nrenamed_from = 's'")
        .replace(
            "[entities.thing]",
            "[entities.item]\nrenamed_from = 'thing'",
        );
    job.write("rules.toml", renamed).ok("run --prior-run 1");
    assert_eq!(job.ids("item"), "T1: t:1 | T2: t:two");
    assert_eq!(members(&job, "T0000001", 2), "t:1 t:3 t:two");
}

#[test]
fn a_bad_merge_is_undone_as_a_new_run_with_its_changes() {
    let job = Job::new(&keeping_links());
    job.night("id,a,b / 1,x, / 2,,q")
        .night("id,a,b / 1,x, / 2,,q / 3,x,q / 4,x,r / 5,,r / 6,new,")
        .night("id,a,b / 1,x, / 2,,q / 5,,r / 6,new,");
    assert_eq!(job.ids("thing"), "T1: 1 2 5 | T3: 6");
    says(&job.ok("run --prior-run 1 --dry-run"), &["1 restored"]);

    // Of the records that came later, 5 was held only by a prior link, and 6 keeps its own ID.
    job.ok("run --prior-run 1");
    assert_eq!(job.ids("thing"), "T1: 1 | T2: 2 | T3: 6 | T4: 5");
    says(
        &job.changes(),
        &["restored T2", "moved T1 T2 s 2", "moved T1 T4 s 5"],
    );
    assert_eq!(job.summary()["run"], 4);
    job.ok("run");
    assert_eq!(job.changes(), "");

    // The undo can be undone too.
    job.ok("run --prior-run 3");
    assert_eq!(job.ids("thing"), "T1: 1 2 5 | T3: 6");
    says(&job.changes(), &["merged T2 T1", "merged T4 T1"]);
}

#[test]
fn the_prior_links_that_an_edit_of_the_rules_broke_come_back() {
    let job = Job::new(&keeping_links());
    job.night("id,a,b / 1,x, / 2,,q / 3,x,q")
        .night("id,a,b / 1,x, / 2,,q");
    job.write(
        "rules.toml",
        keeping_links().replace("same(b)", "same(a, b)"),
    );
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 | T2: 2");
    job.write("rules.toml", keeping_links())
        .ok("run --prior-run 2");
    assert_eq!(job.ids("thing"), "T1: 1 2");
    assert_eq!(job.changes(), "merged T2 T1 / moved T2 T1 s 2");
}

#[test]
fn a_record_that_moved_and_then_left_returns_to_its_earlier_id() {
    let job = Job::new(&keeping_links());
    job.night("id,a,b / 1,x, / 2,,q")
        .night("id,a,b / 1,x, / 2,,q / 3,x,q")
        .night("id,a,b / 1,x,");
    job.source("id,a,b / 1,x, / 2,,q").ok("run --prior-run 1");
    assert_eq!(job.ids("thing"), "T1: 1 | T2: 2");
    assert_eq!(job.changes(), "restored T2");
}

#[test]
fn the_stored_records_of_an_upsert_source_keep_their_values() {
    let job = Job::new(&keeping_links().replace("id = \"id\"", "id = 'id'\nmode = 'upsert'"));
    job.night("id,a,b / 1,x, / 2,,q").night("id,a,b / 3,x,q");
    job.source("id,a,b / 3,z,").ok("run --prior-run 1");
    assert_eq!(job.ids("thing"), "T1: 1 | T2: 2 | T3: 3");
    assert_eq!(job.columns("contributing", "a,b"), "x, / ,q / z,");
}
