//! What a model learns from decisions and from a truth, and which pairs it asks about.

use std::collections::BTreeSet;

use super::people::{BY_MODEL, Town, person};
use crate::support::{Job, says};

/// A town with 30 pairs that differ in their first name alone, and the first id of each. Nothing in
/// the records tells whether they are twins, or one person whose name was replaced. The truth
/// has them as one person.
fn town_with_doubtful_pairs() -> (Town, Vec<usize>) {
    let mut town = Town::new().with_families(100, 0.6);
    let mut firsts = Vec::new();
    for _ in 0..30 {
        firsts.push(town.next_id());
        let [one, other] = [town.stranger(), town.stranger()];
        town.add([person(&other[0], &one[1], &one[2], &one[3]), one]);
    }
    (town, firsts)
}

fn count_joined(job: &Job, firsts: &[usize]) -> usize {
    firsts.iter().filter(|&&id| job.joins(id, id + 1)).count()
}

fn train_and_run(job: &Job, options: &str) {
    job.ok(&format!("train {options}"));
    job.ok("run --force");
}

#[test]
fn a_few_decisions_settle_the_pairs_that_are_like_them() {
    let (town, firsts) = town_with_doubtful_pairs();
    for (verdict, joined) in [("same", 25), ("apart", 0)] {
        let job = town.job(BY_MODEL);
        job.ok("run");
        for id in &firsts[..5] {
            job.ok(&format!("decide {verdict} person s:{id} s:{}", id + 1));
        }
        train_and_run(&job, "");
        assert_eq!(count_joined(&job, &firsts[5..]), joined, "{verdict}");
        says(&job.ok("check"), &["learnt from  5 decisions"]);
    }
}

#[test]
fn samples_for_training_ask_about_the_doubtful_pairs_and_never_twice() {
    let (town, firsts) = town_with_doubtful_pairs();
    let job = town.job(BY_MODEL);
    job.ok("run");
    assert_eq!(count_joined(&job, &firsts), 0);
    let mut asked = BTreeSet::new();
    for _ in 0..2 {
        job.ok("sample --for training --size 6 --to pairs.csv");
        asked.extend(job.pairs("pairs.csv"));
        job.label("pairs.csv", 6).ok("decide --from pairs.csv");
        job.ok("train");
    }
    assert_eq!(asked.len(), 12);
    job.ok("run --force");
    assert_eq!(count_joined(&job, &firsts), 30);
    assert_eq!(job.score()["precision"], 1.0);
}

#[test]
fn a_truth_teaches_without_deciding_and_outlasts_later_trainings() {
    let (town, firsts) = town_with_doubtful_pairs();
    let job = town.job(BY_MODEL);
    job.ok("run");
    let truth = job.read("truth.csv");
    let known = Vec::from_iter(truth.lines().take(1 + firsts[15]));
    job.write("known.csv", known.join("\n"));

    train_and_run(&job, "--truth known.csv");
    assert_eq!(count_joined(&job, &firsts[15..]), 15);
    assert_eq!(job.sql("SELECT count(*) FROM idemlink_decisions"), "0");

    std::fs::remove_file(job.path("known.csv")).unwrap();
    train_and_run(&job, "");
    assert_eq!(count_joined(&job, &firsts), 30);
    train_and_run(&job, "--no-truth");
    assert_eq!(count_joined(&job, &firsts), 0);
}

#[test]
fn a_pinned_weight_gets_no_correction() {
    let (town, firsts) = town_with_doubtful_pairs();
    let job = town.job(&format!(
        "{BY_MODEL}\nmodel.weights.first = {{ different = -40 }}"
    ));
    train_and_run(&job, "--truth truth.csv");
    assert_eq!(count_joined(&job, &firsts), 0);
}

#[test]
fn same_joins_the_whole_clusters_of_its_records() {
    let mut town = Town::new().with_families(100, 0.6);
    let id = town.next_id();
    for _ in 0..2 {
        let person = town.stranger();
        let mut vague = person.clone();
        vague[2].clear();
        town.add([person.clone(), person, vague]);
    }
    let job = town.job(BY_MODEL);
    job.ok("run");
    assert!(job.joins(id, id + 2) && !job.joins(id, id + 3));
    job.ok(&format!("decide same person s:{} s:{}", id + 2, id + 5));
    job.ok("run");
    assert!((id..id + 6).all(|other| job.joins(id, other)));
}
