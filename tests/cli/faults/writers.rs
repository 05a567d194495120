//! Many writers that are killed again and again, while runs go on beside them.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{points, random};
use crate::support::Job;

const WRITERS: usize = 16;
const RULES: &str = r#"
sources.s = { path = "s.csv", id = "id", mode = "upsert" }
fields.family = "code"
entities.thing.match.by_family = "same(family)"
"#;

/// A record's id, its family, and the ID that it was answered.
type Answered = (String, String, String);

/// Starts a writer, lets it answer a few records, and kills it while it has some more in hand.
fn write_until_killed(job: &Job, name: &str, random: &mut Rng) -> Vec<Answered> {
    let mut command = job.command("upsert s -");
    let mut process = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = process.stdin.take().unwrap();
    let mut output = BufReader::new(process.stdout.take().unwrap());
    let families = [(); 6].map(|()| format!("F{}", random.usize(..300)));
    let mut answers = Vec::new();
    let awaited = random.usize(1..4);
    for (number, family) in families.iter().enumerate() {
        writeln!(
            input,
            "{}",
            json!({ "id": format!("{name}-{number}"), "family": family })
        )
        .unwrap();
        if number < awaited {
            let mut line = String::new();
            output.read_line(&mut line).unwrap();
            answers.push(serde_json::from_str::<Value>(&line).unwrap());
        }
    }
    thread::sleep(Duration::from_micros(random.u64(..20_000)));
    process.kill().unwrap();
    assert_eq!(process.wait().unwrap().code(), None);

    // The last line may be cut short.
    let late = output
        .lines()
        .map(|line| serde_json::from_str(&line.unwrap()));
    answers.extend(late.flatten());
    let answered = answers.iter().zip(families).map(|(answer, family)| {
        let record = answer["record"].as_str().unwrap().trim_start_matches("s:");
        let id = answer["entities"][0]["id"].as_str().unwrap();
        (record.to_owned(), family, id.to_owned())
    });
    answered.collect()
}

#[test]
fn no_id_that_was_answered_is_lost_or_given_again() {
    let job = &Job::new(RULES);
    job.night("id,family / first,F0");
    let kills_each = points().div_ceil(WRITERS);
    let mut seeds = random();
    let is_done = AtomicBool::new(false);
    let answered: Vec<Answered> = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                job.ok("run");
            }
        });
        let writers = Vec::from_iter((0..WRITERS).map(|writer| {
            let mut random = seeds.fork();
            scope.spawn(move || {
                let names = (0..kills_each).map(|life| format!("{writer}-{life}"));
                Vec::from_iter(names.flat_map(|name| write_until_killed(job, &name, &mut random)))
            })
        }));
        let results = Vec::from_iter(writers.into_iter().map(|writer| writer.join()));
        is_done.store(true, Ordering::Relaxed);
        results.into_iter().flat_map(Result::unwrap).collect()
    });

    job.ok("run");
    let rows = job.table("contributing");
    let stored = BTreeMap::from_iter(rows.iter().map(|row| (&row["record_id"], row)));
    assert!(answered.len() >= WRITERS * kills_each);
    for (record, family, id) in &answered {
        assert_eq!(
            (&stored[record]["family"], &stored[record]["thing_id"]),
            (family, id)
        );
    }
    let families = BTreeMap::from_iter(rows.iter().map(|row| (&row["thing_id"], &row["family"])));
    let ids = BTreeMap::from_iter(rows.iter().map(|row| (&row["family"], &row["thing_id"])));
    assert!(
        rows.iter()
            .all(|row| families[&row["thing_id"]] == &row["family"]
                && ids[&row["family"]] == &row["thing_id"])
    );
    assert_eq!(
        job.sql("SELECT count(*) FROM idemlink_changes WHERE change <> 'created'"),
        "0"
    );
}
