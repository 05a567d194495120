//! The indexed views read only the rows that are asked for, from both layers.

use rusqlite::{Connection, StatementStatus};

use crate::support::{Job, TWO_KEYS};

const RECORDS: usize = 20_000;
/// Each query, with its number of rows and a part of its plan on SQLite. `T0000001` is in the
/// recent tables, and `T0000002` in the base.
const QUERIES: [(&str, usize, &str); 9] = [
    ("current_thing WHERE thing_id = 'T0000001'", 1, BY_ID),
    ("current_thing WHERE thing_id = 'T0000002'", 1, BY_ID),
    ("current_thing WHERE changed_run > 1", 2, BY_CHANGE),
    ("members_thing WHERE thing_id = 'T0000001'", 3, BY_ID),
    ("members_thing WHERE thing_id = 'T0000002'", 2, BY_ID),
    (
        "members_thing WHERE source = 's' AND record_id = 'joins'",
        1,
        BY_RECORD,
    ),
    (
        "members_thing WHERE source = 's' AND record_id = '00002'",
        1,
        BY_RECORD,
    ),
    ("changes WHERE run > 1", 1, BY_CREATION),
    ("changes WHERE run > 1 AND entity = 'thing'", 1, BY_CREATION),
];
const BY_ID: &str = "USING PRIMARY KEY (entity=? AND id=?)";
const BY_RECORD: &str = "USING PRIMARY KEY (source=? AND record_id=?)";
const BY_CHANGE: &str = "idemlink_id_base_changed (entity=? AND changed_run>?)";
const BY_CREATION: &str = "idemlink_id_base_created (created_run>?)";

fn run_twice(job: &Job) {
    let rows: String = (0..RECORDS)
        .map(|id| format!(" / {id:05},k{},", id / 2))
        .collect();
    job.night(&format!("id,a,b{rows}"));
    job.night(&format!("id,a,b{rows} / joins,k0, / new,n,"));
    assert_eq!(job.sql("SELECT count(*) FROM idemlink_id_recent"), "2");
}

#[test]
fn sqlite_searches_by_index() {
    let job = Job::new(TWO_KEYS).on_sqlite();
    run_twice(&job);
    let connection = Connection::open(job.path("rules.db")).unwrap();
    for (query, row_count, index) in QUERIES {
        let plan = job.sql(&format!(
            "EXPLAIN QUERY PLAN SELECT * FROM idemlink_{query}"
        ));
        assert!(plan.contains(index), "{query}: {plan}");

        // A plan lists the branch of run 1 even where it is skipped, so the steps are counted too.
        for columns in ["*", "count(*)"] {
            let sql = format!("SELECT {columns} FROM idemlink_{query}");
            let mut statement = connection.prepare(&sql).unwrap();
            let found = statement.query_map([], |_| Ok(())).unwrap().count();
            assert_eq!(found, if columns == "*" { row_count } else { 1 }, "{sql}");
            let steps = statement.get_status(StatementStatus::VmStep);
            assert!(steps < 1000, "{sql} took {steps} steps");
        }
    }
}

/// Returns the most rows that any step of a plan gave or passed over.
fn most_rows_read(plan: &serde_json::Value) -> f64 {
    let count = |key: &str| plan[key].as_f64().unwrap_or(0.0);
    let rows = (count("Actual Rows") + count("Rows Removed by Filter")) * count("Actual Loops");
    let steps = plan["Plans"].as_array().into_iter().flatten();
    steps.map(most_rows_read).fold(rows, f64::max)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_searches_by_index_before_and_after_it_has_statistics() {
    let job = Job::new(TWO_KEYS).on_postgres();
    run_twice(&job);
    let join = "members_thing JOIN idemlink_current_thing USING (thing_id) \
                WHERE source = 's' AND record_id = '00002'";
    for has_statistics in [false, true] {
        if has_statistics {
            job.sql("ANALYZE idemlink_id_base, idemlink_id_recent, idemlink_record_base");
        }
        for (query, row_count, _) in QUERIES.into_iter().chain([(join, 1, "")]) {
            let sql = format!("EXPLAIN (ANALYZE, FORMAT JSON) SELECT * FROM idemlink_{query}");
            let explained: serde_json::Value = serde_json::from_str(&job.sql(&sql)).unwrap();
            let plan = &explained[0]["Plan"];
            assert_eq!(plan["Actual Rows"].as_f64(), Some(row_count as f64));
            assert!(most_rows_read(plan) < 20.0, "{query}: {plan}");
        }
    }
}
