//! Deliveries and `reshape` to a PostgreSQL table.

use super::servers::{export, postgres, psql, unique_name};
use crate::support::{Job, says};

fn deliver_to(job: &Job, keys: &str) {
    let table = format!("table = '{}.crm'", unique_name(job));
    export(
        job,
        &format!("test_to = {{ url = '{}', {table}{keys} }}", postgres()),
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_replaced_table_keeps_its_grants_and_views() {
    let job = Job::without_rules();
    deliver_to(&job, "");
    job.night("id,a,b / 1,007,x / 2,8,");
    psql(
        &job,
        "CREATE VIEW calls AS SELECT * FROM crm; GRANT SELECT ON crm TO PUBLIC",
    );
    let said = job.source("id,a,b / 1,007,it's \\N; -- / 3,9,").ok("run");
    assert!(!said.contains("only-for-tests"), "{said}");
    let rows = "SELECT a, lower(coalesce(b, 'null')) FROM calls ORDER BY a";
    assert_eq!(psql(&job, rows), "007,it's \\n; --\n9,null\n");
    assert_eq!(
        psql(
            &job,
            "SELECT has_table_privilege('public', 'crm', 'SELECT')"
        ),
        "t\n"
    );

    psql(&job, "DROP VIEW calls; ALTER TABLE crm DROP b");
    says(&job.exits(1, "run"), &["ALTER TABLE", "ADD \"b\" text"]);
    assert_eq!(psql(&job, "SELECT count(*) FROM crm"), "2\n");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_key_updates_rows_in_place() {
    let job = Job::without_rules();
    deliver_to(&job, ", key = 'a'");
    job.night("id,a,b / 1,1,X / 2,2,Y");
    let crm_work = "ALTER TABLE crm ADD note text; UPDATE crm SET note = 'called'; \
                    CREATE TABLE gifts (a text REFERENCES crm ON DELETE CASCADE)";
    psql(&job, crm_work);
    job.night("id,a,b / 1,1,Z / 3,3,W");
    let rows = || psql(&job, "SELECT * FROM crm ORDER BY a");
    assert_eq!(rows(), "1,Z,called\n2,Y,called\n3,W,\n");

    deliver_to(&job, "");
    says(&job.exits(1, "run"), &["gifts refers to its rows", "`key`"]);
    deliver_to(&job, ", key = 'a', delete_missing = true");
    job.ok("deliver");
    assert_eq!(rows(), "1,Z,called\n3,W,\n");

    job.source("id,a,b / 1,1,Z / 4,,V");
    says(&job.exits(1, "run"), &["is empty in a row"]);
    assert_eq!(rows(), "1,Z,called\n3,W,\n");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn reshape_writes_a_table_in_one_transaction() {
    let job = Job::without_rules();
    let to = format!(
        "reshape wide.csv --keep id --to {}?schema={}",
        postgres(),
        unique_name(&job)
    );
    job.write("wide.csv", "id,Q1,Q2\n007,=1,\n")
        .fails(2, &to, &["--table"]);
    let reshape = format!("{to} --table long");
    for _ in 0..2 {
        says(&job.ok(&reshape), &["2 rows, from 1 row"]);
    }
    // The bad line comes after some rows have reached the server.
    let rows = format!("1,{},b\n", "a".repeat(1000)).repeat(6000);
    job.write("wide.csv", format!("id,Q1,Q2\n{rows}2,\"a,b\n"));
    job.fails(2, &reshape, &["wide.csv:6002"]);
    job.write("wide.csv", "id,Q1,Q2\n")
        .fails(2, &reshape, &["has no rows"]);
    assert_eq!(
        psql(&job, "SELECT * FROM long ORDER BY 2"),
        "007,Q1,=1\n007,Q2,\n"
    );
}
