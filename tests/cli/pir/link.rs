use super::ingest;
use super::workbooks::Book;
use crate::support::{Job, says};

const YEARS: [(u32, &[&str]); 2] = [
    (
        2022,
        &[
            "A.1|Funded|Number|Places funded",
            "A.2|Enrolled|Number|Children enrolled",
            "A.3|Other|Text|Specify",
            "B.1|Staff|Number|Staff employed",
            "B.2|Left|Number|Staff who left in the year",
        ],
    ),
    (
        2023,
        &[
            "A.1|Funded|Text|Reworded",
            "A.4|Enrolled|Number|Children enrolled",
            "A.5|Other|Text|Specify",
            "A.6|Other|Text|Specify",
            "B.7|Staff|Text|Staff employed",
            "B.8|Departures|Number|All staff who left in the year",
        ],
    ),
];

fn loaded(years: impl IntoIterator<Item = (u32, &'static [&'static str])>) -> Job {
    let job = Job::without_rules();
    years
        .into_iter()
        .for_each(|(year, questions)| drop(ingest(&job, year, &Book::with(questions))));
    job
}

/// The questions of each `uqid`, as "2022 A.1 + 2023 A.1", by `uqid`.
fn uqids(job: &Job) -> Vec<(String, String)> {
    let rows = job.sql("SELECT uqid, year, question_number FROM question WHERE uqid IS NOT NULL ORDER BY uqid, year");
    let rows: Vec<(&str, &str)> = rows
        .split(" / ")
        .filter_map(|row| row.split_once(','))
        .collect();
    let group = |rows: &[(&str, &str)]| {
        (
            rows[0].0.to_owned(),
            rows.iter()
                .map(|row| row.1.replace(',', " "))
                .collect::<Vec<_>>()
                .join(" + "),
        )
    };
    rows.chunk_by(|a, b| a.0 == b.0).map(group).collect()
}

fn groups(job: &Job) -> Vec<String> {
    let mut groups: Vec<String> = uqids(job).into_iter().map(|(_, group)| group).collect();
    groups.sort();
    groups
}

fn record(job: &Job, year: u32, number: &str) -> String {
    format!(
        "questions:{}|{year}",
        job.sql(&format!(
            "SELECT question_id FROM question WHERE year = {year} AND question_number = '{number}'"
        ))
    )
}

#[test]
fn the_rules_link_and_ties_and_near_misses_go_to_review() {
    let job = loaded(YEARS);
    says(&job.ok("pir link"), &["4 of 11 questions have a uqid"]);
    assert_eq!(groups(&job), ["2022 A.1 + 2023 A.1", "2022 A.2 + 2023 A.4"]);
    let queued = job.table("review");
    for (old, new, reason) in [
        ("A.3", "A.5", "tied"),
        ("A.3", "A.6", "tied"),
        ("B.2", "B.8", "reworded"),
    ] {
        let pair = [record(&job, 2022, old), record(&job, 2023, new)];
        assert!(
            queued.iter().any(|row| pair.contains(&row["a"])
                && pair.contains(&row["b"])
                && row["reason"].contains(reason)),
            "{old} {new}"
        );
    }
    says(&job.ok("pir link"), &["0 changed"]);
}

#[test]
fn the_order_of_the_years_makes_no_difference() {
    let [forwards, backwards] = [[0, 1], [1, 0]].map(|order| {
        let job = Job::without_rules();
        for (year, questions) in order.map(|at| YEARS[at]) {
            ingest(&job, year, &Book::with(questions));
            job.ok("pir link");
        }
        groups(&job)
    });
    assert_eq!((forwards.len(), &forwards), (2, &backwards));
}

#[test]
fn a_new_year_never_parts_linked_questions() {
    let job = loaded([
        (2022, &["A.1|Old|Number|Same"][..]),
        (2023, &["A.1|New|Number|Same", "A.2|Old|Number|Other"][..]),
    ]);
    job.ok("pir link");
    let (uqid, _) = uqids(&job).remove(0);
    // By the rules alone, this one would take 2022's A.1 away to 2023's A.2.
    ingest(&job, 2021, &Book::with(&["A.2|Old|Number|Same"]));
    job.ok("pir link");
    assert_eq!(
        uqids(&job)
            .into_iter()
            .find(|group| group.0 == uqid)
            .unwrap()
            .1,
        "2022 A.1 + 2023 A.1"
    );
}

#[test]
fn another_systems_uqids_and_its_links_are_kept() {
    let job = loaded([YEARS[1]]);
    job.ok("pir link");
    ingest(&job, 2022, &Book::with(YEARS[0].1));
    job.sql("UPDATE question SET uqid = 'by-hand' WHERE question_number IN ('B.2', 'B.8')");
    job.sql(
        "UPDATE question SET uqid = 'old-' || question_number WHERE year = 2022 AND question_number IN ('A.2', 'B.1')",
    );
    job.ok("pir link");
    let kept = [
        ("by-hand", "2022 B.2 + 2023 B.8"),
        ("old-A.2", "2022 A.2 + 2023 A.4"),
        ("old-B.1", "2022 B.1"),
    ];
    let is_kept = || {
        kept.iter()
            .all(|&(uqid, group)| uqids(&job).contains(&(uqid.into(), group.into())))
    };
    assert!(is_kept(), "{:?}", uqids(&job));
    job.write(
        "rules.toml",
        job.read("rules.toml")
            .replace("at_least(2,", "differ(question_key) and at_least(2,"),
    )
    .ok("pir link");
    assert!(is_kept(), "{:?}", uqids(&job));
}

#[test]
fn decisions_and_plain_runs_reach_the_table_at_the_next_link() {
    let job = loaded(YEARS);
    job.ok("pir link");
    job.ok(&format!(
        "decide same question {} {}",
        record(&job, 2022, "A.3"),
        record(&job, 2023, "A.6")
    ));
    job.ok(&format!(
        "decide apart question {} {}",
        record(&job, 2022, "A.2"),
        record(&job, 2023, "A.4")
    ));
    says(&job.ok("run --dry-run"), &["would merge", "would split"]);
    job.ok("run");
    job.ok("pir link");
    assert_eq!(
        groups(&job),
        [
            "2022 A.1 + 2023 A.1",
            "2022 A.2",
            "2022 A.3 + 2023 A.6",
            "2023 A.4"
        ]
    );
}

#[test]
fn linking_before_loading_says_what_to_do() {
    Job::without_rules().fails(2, "pir link", &["pir ingest"]);
}

#[test]
fn link_writes_the_crosswalk_of_questions_by_year() {
    let job = loaded(YEARS);
    job.ok("pir link");
    let crosswalk = job.columns("crosswalk", "question_name,2022,2023");
    says(
        &crosswalk,
        &["Enrolled,A.2,A.4", "Left,B.2,", "Departures,,B.8"],
    );
    let enrolled = job.sql("SELECT uqid FROM question WHERE question_number = 'A.4'");
    says(
        &job.columns("crosswalk", "question_id,2023"),
        &[&format!("{enrolled},A.4")],
    );
}
