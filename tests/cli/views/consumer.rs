//! A consumer that reads only `changed_run` and the changes keeps an exact copy of a golden table.

use std::collections::BTreeMap;

use crate::support::{Job, TWO_KEYS};

const RULES: &str = r#"
sources.s = { path = "s.csv", id = "id" }
fields = { a = "code", b = "code", note = "text" }
entities.home.match = { by_a = "same(a)", by_b = "same(b)" }
entities.child = { within = "home", match.by_note = "same(note)" }
"#;

/// A copy of one entity's golden table, by ID.
struct Consumer {
    entity: &'static str,
    last_run: String,
    rows: BTreeMap<String, String>,
}

fn rows_of(job: &Job, sql: &str) -> Vec<String> {
    let rows = job.sql(sql);
    let rows = rows.split(" / ").filter(|row| !row.is_empty());
    rows.map(str::to_owned).collect()
}

/// A row without the cell at this position, and without empty cells at its end.
fn without_cell(row: &str, position: usize) -> String {
    let mut cells: Vec<&str> = row.split(',').collect();
    cells.remove(position);
    cells.join(",").trim_end_matches(',').to_owned()
}

impl Consumer {
    fn new(entity: &'static str) -> Self {
        Self {
            entity,
            last_run: String::from("0"),
            rows: BTreeMap::new(),
        }
    }

    /// Makes the two queries of docs/store.md, checks the copy against the output folder, and
    /// returns the IDs of the rows that it read.
    #[track_caller]
    fn catch_up(&mut self, job: &Job) -> String {
        let Self {
            entity, last_run, ..
        } = self;
        let gone = format!(
            "SELECT id FROM idemlink_changes \
             WHERE run > {last_run} AND entity = '{entity}' AND change IN ('merged', 'retired')"
        );
        for id in rows_of(job, &gone) {
            self.rows.remove(&id);
        }

        let file = job.read(&format!("out/{entity}.csv"));
        let (header, file_rows) = file.split_once('\n').unwrap();
        let rank = header.split(',').position(|name| name == "rank").unwrap();
        let columns = header.replace("rank", "changed_run");
        let changed = format!(
            "SELECT {columns} FROM idemlink_current_{entity} \
             WHERE changed_run > {last_run} ORDER BY 1"
        );
        let mut read = Vec::new();
        for row in rows_of(job, &changed) {
            let (id, _) = row.split_once(',').unwrap();
            read.push(id.replace("000000", ""));
            self.rows.insert(id.to_owned(), without_cell(&row, rank));
        }
        *last_run = job.sql("SELECT max(run) FROM idemlink_runs");

        let file_rows = file_rows.lines().map(|row| without_cell(row, rank));
        let mut expected: Vec<String> = file_rows.collect();
        expected.sort();
        assert_eq!(Vec::from_iter(self.rows.values().cloned()), expected);
        self.check_members(job);
        read.join(" ")
    }

    #[track_caller]
    fn check_members(&self, job: &Job) {
        let entity = self.entity;
        let order = "ORDER BY source, record_id";
        assert_eq!(
            job.sql(&format!("SELECT * FROM idemlink_members_{entity} {order}")),
            job.sql(&format!(
                "SELECT {entity}_id, source, record_id FROM idemlink_contributing \
                 WHERE {entity}_id IS NOT NULL {order}"
            ))
        );
    }
}

#[test]
fn a_copy_follows_every_kind_of_change_and_reads_only_those() {
    let job = Job::new(RULES);
    let mut homes = Consumer::new("home");
    let mut children = Consumer::new("child");
    // This one misses most runs, so it sees IDs that were merged and restored in between.
    let mut seldom = Consumer::new("home");
    let mut run_count = 0;
    // With many other records, most runs write to the recent tables.
    let others: String = (100..160).map(|id| format!(" / x{id},a{id},,")).collect();
    let mut step = |rows: &str, command: &str| {
        job.source(&format!("id,a,b,note / {rows}{others}"));
        job.ok(&format!("{command} --force"));
        run_count += 1;
        if run_count % 3 == 1 {
            seldom.catch_up(&job);
        }
        children.catch_up(&job);
        homes.catch_up(&job)
    };

    let apart = "1,x,,p / 2,,q,p / 3,z,,r";
    assert_eq!(step(apart, "run").split(' ').count(), 63);
    assert_eq!(step(&format!("{apart} / 4,x,q,"), "run"), "H1");
    assert_eq!(step(apart, "run"), "H1 H2");
    assert_eq!(step(apart, "run"), "");
    assert_eq!(step("1,x,,p / 2,,q,p / 3,z,,edited", "run"), "H3");
    assert_eq!(step("1,x,,p / 2,,q,p", "run"), "");
    assert_eq!(step(apart, "run"), "H3");
    // A member that joins changes the ranks of other rows, which does not count.
    assert_eq!(step(&format!("{apart} / 5,z,,s"), "run"), "H3");
    let split = format!("{apart} / 5,w,,s / 6,w,,t");
    assert_eq!(step(&split, "run"), "H3 H0000064");
    assert_eq!(step(&split, "forget s:5"), "H0000064");
    assert_eq!(step(&split, "forget s:6"), "");

    let by_note = RULES.replace("by_b = \"same(b)\"", "by_note = \"same(note)\"");
    job.write("rules.toml", &by_note);
    assert_eq!(step(apart, "run"), "H1");
    job.write("rules.toml", RULES);
    assert_eq!(step(apart, "run"), "H1 H2");
    let reordered = RULES.replace("a = \"code\", b = \"code\"", "b = \"code\", a = \"code\"");
    job.write("rules.toml", reordered);
    assert_eq!(step(apart, "run").split(' ').count(), 63);
    job.write(
        "rules.toml",
        RULES.replace(
            "home.match",
            "home.where = \"a != 'z'\"\nentities.home.match",
        ),
    );
    step(apart, "run");
    assert_eq!(
        job.sql("SELECT count(*) FROM idemlink_current_home WHERE home_id = 'H0000003'"),
        "0"
    );
}

#[test]
fn a_field_may_be_called_changed_run() {
    let job = Job::new(&TWO_KEYS.replace("[fields]", "[fields]\nchanged_run = 'text'"));
    job.night("id,changed_run,a,b / 1,never,x,");
    assert_eq!(
        job.sql("SELECT changed_run, \"changed_run value\" FROM idemlink_current_thing"),
        "1,never"
    );
}
