//! `[job] output = false`.

use crate::support::{Job, TWO_KEYS, says};

fn without_output() -> String {
    format!("job.output = false\n{TWO_KEYS}")
}

#[test]
fn a_run_writes_only_the_store_and_a_later_folder_has_all_its_changes() {
    let job = Job::new(&without_output());
    let said = job.source("id,a,b / 1,x, / 2,y,").ok("run");
    says(&said, &["Stored in", "no output folder"]);
    let summary = job.source("id,a,b / 1,x, / 2,x,").json("run");
    assert_eq!(summary["files"], serde_json::json!([]));
    assert!(!job.path("out").exists());
    assert_eq!(
        job.sql("SELECT * FROM idemlink_members_thing ORDER BY record_id"),
        "T0000001,s,1 / T0000001,s,2"
    );

    job.ok("run --out out");
    assert_eq!(
        job.changes(),
        "created T1 / created T2 / merged T2 T1 / moved T2 T1 s 2"
    );
}

#[test]
fn forget_erases_from_the_store_and_says_that_an_earlier_folder_is_as_it_was() {
    let job = Job::new(TWO_KEYS).on_sqlite();
    job.night("id,a,b / 1,x, / 2,quarshie,");
    let folder = job.outputs("out");
    job.write("rules.toml", without_output());
    says(
        &job.ok("forget 2"),
        &["any output folder of an earlier run"],
    );
    assert_eq!(job.outputs("out"), folder);
    let store = std::fs::read(job.path("rules.db")).unwrap();
    assert!(!String::from_utf8_lossy(&store).contains("quarshie"));

    job.ok("forget 2 --out out");
    assert_eq!(job.ids("thing"), "T1: 1");
}

#[test]
fn the_folder_of_another_job_is_no_sign_of_a_lost_store_but_can_be_adopted() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 2,y,").night("id,a,b / 1,x, / 2,y,");
    job.write("rules.toml", without_output());
    let id_of_first = |store: &str| {
        let found = job.json(&format!("show 1 --store {store}"));
        found["clusters"][0]["id"].clone()
    };
    job.ok("run --store new.db");
    assert_eq!(id_of_first("new.db"), "T0000001");
    job.ok("run --store adopted.db --prior out/contributing.csv");
    assert_eq!(id_of_first("adopted.db"), "T0000002");
}

#[test]
fn true_names_no_folder() {
    let job = Job::new(&without_output().replace("false", "true"));
    job.fails(2, "check", &["a folder, or `false`", "remove it"]);
}
