//! A run that reads and writes only what changed gives what a run on everything gives, whatever is
//! edited between.

use std::collections::BTreeMap;
use std::path::Path;

use idemlink::{Job, Outcome, Prior, Rows, RunOptions};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{Row, records, seeded};

const FIELDS: [&str; 4] = ["a", "b", "c", "d"];
const SETTINGS: usize = 10;

/// Each is one edit of the rule file.
type Settings = [bool; SETTINGS];
/// Each field's value, where 0 is blank.
type Values = [u8; FIELDS.len()];

#[derive(Debug, Clone)]
struct Night {
    /// Sets a record's values, or removes it.
    edits: Vec<(u8, Option<Values>)>,
    toggled: Option<usize>,
    loses_cache: bool,
}

fn values() -> impl Strategy<Value = Values> {
    [0..40_u8, 0..90, 0..4, 0..6]
}

fn night() -> impl Strategy<Value = Night> {
    let edits = vec((0..66_u8, proptest::option::weighted(0.7, values())), 0..3);
    (
        edits,
        proptest::option::weighted(0.2, 0..SETTINGS),
        proptest::bool::weighted(0.05),
    )
        .prop_map(|(edits, toggled, loses_cache)| Night {
            edits,
            toggled,
            loses_cache,
        })
}

fn rules(settings: Settings) -> String {
    let lines: [[&str; 2]; SETTINGS] = [
        ["sources.p.mode = 'snapshot'", "sources.p.mode = 'upsert'"],
        [
            "sources.q.mode = 'snapshot'",
            "sources.q.where = \"c != 'v1'\"",
        ],
        ["fields.a = 'exact'", "fields.a = 'code'"],
        [
            "fields.b = 'code'",
            "fields.b = { type = 'code', recode = { v1 = 'v2', v3 = 'v2' } }",
        ],
        ["", "fields.d = 'code'"],
        [
            "entities.thing.match.by_b = 'same(b)'",
            "entities.thing.match.both = 'same(b, c)'",
        ],
        [
            "entities.thing.keep_prior_links = true",
            "entities.thing.golden.b = 'all'",
        ],
        ["", "entities.thing.rank_by = ['a asc']"],
        [
            "entities.part = { within = 'thing', assume_one = true, match.by_c = 'same(c)' }",
            "",
        ],
        [
            "",
            "exports.list = { entity = 'thing', where = \"any(c = 'v2')\" }",
        ],
    ];
    let chosen = lines
        .iter()
        .zip(settings)
        .map(|(lines, is_set)| lines[usize::from(is_set)]);
    let fixed = ["fields.c = 'code'", "entities.thing.match.by_a = 'same(a)'"];
    fixed
        .into_iter()
        .chain(chosen)
        .collect::<Vec<_>>()
        .join("\n")
}

fn rows(table: &BTreeMap<u8, Values>, settings: Settings) -> Vec<Row> {
    let row = |(&record, values): (&u8, &Values)| {
        let text = |value: u8| format!("{}{}", ["v", "V"][usize::from(value % 2)], value / 2);
        let filled = FIELDS
            .into_iter()
            .zip(*values)
            .take(if settings[4] { 4 } else { 3 });
        let cells = filled.map(|(field, value)| {
            (
                field,
                if value == 0 {
                    String::new()
                } else {
                    text(value)
                },
            )
        });
        (
            ["p", "q"][usize::from(record % 2)].to_owned(),
            record.to_string(),
            cells.collect(),
        )
    };
    table.iter().map(row).collect()
}

pub fn query(job: &Job, sql: &str) -> Vec<Vec<String>> {
    let grid = idemlink::internal::transaction(job, |database| database.query(sql)).unwrap();
    grid.rows()
        .map(|row| row.cells().map(str::to_owned).collect())
        .collect()
}

/// Each table, with the query that should give it.
fn tables(outcome: &Outcome) -> Vec<(Vec<Vec<String>>, String)> {
    let all: [(Option<Rows>, &str); 5] = [
        (
            Some(outcome.contributing()),
            "idemlink_contributing ORDER BY source, record_id",
        ),
        (
            outcome.golden("thing"),
            "idemlink_golden_thing ORDER BY rank",
        ),
        (outcome.golden("part"), "idemlink_golden_part ORDER BY rank"),
        (outcome.export("list"), "idemlink_export_list"),
        (
            Some(outcome.old_ids()).filter(|_| outcome.golden("part").is_some()),
            "idemlink_old_ids ORDER BY entity DESC, id",
        ),
    ];
    all.into_iter()
        .filter_map(|(rows, view)| Some((rows?.iter().collect(), format!("SELECT * FROM {view}"))))
        .collect()
}

fn open(folder: &Path, settings: Settings) -> Job {
    std::fs::write(folder.join("rules.toml"), rules(settings)).unwrap();
    Job::open(folder.join("rules.toml")).unwrap()
}

/// Runs a night on the store and in memory, and returns the second.
fn check_night(job: &Job, rows: &[Row], prior: &Prior) -> Outcome {
    let stored = job
        .run(RunOptions {
            records: records(rows),
            force: true,
            ..RunOptions::default()
        })
        .unwrap();
    let full = job.linker().link(records(rows), prior).unwrap();
    assert_eq!(tables(&stored), tables(&full));
    assert!(
        stored.changes().iter().eq(full.changes().iter())
            && stored.review().iter().eq(full.review().iter())
    );
    let counts = |outcome: &Outcome| {
        serde_json::json!([outcome.summary().sources, outcome.summary().entities])
    };
    assert_eq!(counts(&stored), counts(&full));
    tables(&full)
        .into_iter()
        .for_each(|(rows, sql)| assert_eq!(query(job, &sql), rows, "{sql}"));
    full
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_night_on_the_store_equals_a_full_run(first in vec(values(), 60), nights in vec(night(), 4..12)) {
        let (folder, mut settings) = (tempfile::tempdir().unwrap(), Settings::default());
        let mut table: BTreeMap<u8, Values> = (0..).zip(first).collect();
        let mut prior = check_night(&open(folder.path(), settings), &rows(&table, settings), &Prior::default()).into_prior();
        for night in nights {
            night.toggled.into_iter().for_each(|at| settings[at] ^= true);
            for (record, values) in night.edits {
                table.remove(&record);
                table.extend(values.map(|values| (record, values)));
            }
            let job = open(folder.path(), settings);
            if night.loses_cache {
                query(&job, "DELETE FROM idemlink_outline");
            }
            prior = check_night(&job, &rows(&table, settings), &prior).into_prior();
        }
    }
}

#[test]
fn a_night_writes_only_its_changes_until_they_are_worth_a_fold() {
    let (folder, settings) = (tempfile::tempdir().unwrap(), Settings::default());
    let (job, mut prior) = (open(folder.path(), settings), Prior::default());
    let mut table: BTreeMap<u8, Values> = (1..=60)
        .map(|record| (record, [2 * record, 0, 2, 0]))
        .collect();
    let mut recent = Vec::new();
    for night in 1..=4 {
        table.retain(|&record, _| !(night > 1 && record / 5 == night));
        prior = check_night(&job, &rows(&table, settings), &prior).into_prior();
        recent.push(
            query(&job, "SELECT count(*) FROM idemlink_record_recent")
                .concat()
                .concat(),
        );
    }
    assert_eq!(recent, ["0", "5", "0", "5"]);

    query(&job, "UPDATE idemlink_outline SET bytes = substr(bytes, 2)");
    check_night(&job, &rows(&table, settings), &prior);
}
