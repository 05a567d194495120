use serde_json::json;

use crate::support::{Job, TWO_KEYS, says};

const RECORDS: &str = "id,a,b / 1,x, / 2,x,p / 3,,p / 4,y,q / 5,y,q / 6,z, / 7,z,";

#[test]
fn scores_the_final_clusters_and_each_rule() {
    let job = Job::new(TWO_KEYS);
    job.source(RECORDS).write(
        "truth.csv",
        "source,record_id,entity\ns,1,A\ns,2,A\ns,3,B\ns,4,C\ns,5,C\ns,6,C\ns,7,\ns,9,C\n",
    );
    let score = job.json("evaluate --truth truth.csv")["entities"][0].take();
    let figures = |of: &serde_json::Value| {
        json!(["pairs", "right", "precision", "recall", "f1"].map(|key| &of[key]))
    };
    assert_eq!(
        json!([
            score["records"],
            score["unknown_records"],
            score["true_pairs"]
        ]),
        json!([6, 1, 4])
    );
    assert_eq!(figures(&score), json!([4, 2, 0.5, 0.5, 0.5]));
    assert_eq!(figures(&score["rules"][0]), json!([2, 2, 1.0, 0.5, 0.6667]));
    assert_eq!(
        json!([
            score["rules"][1]["only_right"],
            score["rules"][1]["only_wrong"]
        ]),
        json!([0, 1])
    );
    says(
        &job.ok("evaluate --truth truth.csv"),
        &[
            "T0000001: 2 wrong pairs, such as s:2 and s:3: linked by by_b",
            "C: 2 missed pairs, such as s:4 and s:6: no rule links them",
            "Blocking lost no true pair",
        ],
    );
    assert!(!job.path("out").exists() && !job.path("rules.db").exists());
}

#[test]
fn counts_the_true_pairs_that_blocking_lost() {
    let job = Job::new(&format!("{TWO_KEYS}block = ['same(b)']"));
    job.source(RECORDS)
        .write("truth.csv", "record_id,thing\n1,A\n2,A\n4,C\n5,C\n");
    let score = job.json("evaluate --truth truth.csv")["entities"][0].take();
    assert_eq!(
        score["blocking"],
        json!({ "lost": 1, "share": 0.5, "recovered": 0 })
    );
    assert_eq!(score["missed"][0]["cause"], "`block` leaves them out");
}

#[test]
fn a_truth_that_does_not_fit_is_explained() {
    let job = Job::new(TWO_KEYS);
    job.source(RECORDS);
    for (truth, words) in [
        (
            "record_id,label\n1,A\n",
            ["truth.csv", "Name it after the entity: thing"],
        ),
        (
            "source,record_id,thing\nother,1,A\n",
            ["such as other:1", "is in the sources"],
        ),
        (
            "record_id,thing\n1,A\n1,B\n",
            ["truth.csv:3", "another label"],
        ),
    ] {
        job.write("truth.csv", truth)
            .fails(2, "evaluate --truth truth.csv", &words);
    }
}

#[test]
fn leaving_a_table_without_duplicates_alone_is_perfect() {
    let job = Job::new(TWO_KEYS);
    job.source("id,a,b / 1,x, / 2,y,")
        .write("truth.csv", "record_id,thing\n1,A\n2,B\n");
    let score = job.json("evaluate --truth truth.csv")["entities"][0].take();
    assert_eq!(
        json!(["precision", "recall", "f1"].map(|key| &score[key])),
        json!([1.0, 1.0, 1.0])
    );
    assert_eq!(score["blocking"]["share"], 0.0);
}
