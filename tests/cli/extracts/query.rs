use std::fmt::Write;

use super::{job_with, records};
use crate::support::Job;

fn querying(path: &str, query: &str) -> Job {
    job_with(
        &format!("path = '{path}'\nid = 'id'\nquery = '''\n{query}\n'''"),
        &["a"],
    )
}

#[test]
fn a_query_reads_several_files_of_any_format_as_one_table() {
    let query =
        "select year || '-' || line as id, zip_code || note || \"Home Town\" as a from rows";
    let job = querying("in/{year}.*", query);
    job.write("in/2021.csv", "Title\nZIP Code,Home Town\n 07030 ,x\n");
    job.write(
        "in/2022.jsonl",
        "{\"zip_code\": 1, \"note\": \"n\"}\n{\"note\": \"m\"}\n",
    );
    assert_eq!(
        records(&job, "record_id,a"),
        "2021-3,07030x / 2022-1,1n / 2022-2,m"
    );
}

#[test]
fn a_column_of_the_file_may_be_called_line() {
    let job = querying("s.csv", "select * from (select id, line as a from rows)");
    job.source("id,line / 1,07");
    assert_eq!(records(&job, "a"), "07");
}

/// Trying every pair of these rows would take many minutes.
#[test]
fn joins_and_subqueries_on_a_household_use_an_index() {
    let mut file = String::from("kind,serial,town\n");
    for serial in 0..30_000 {
        writeln!(file, "H,{serial},t{serial}\nP,{serial},").unwrap();
    }
    for town in [
        "select p.line as id, h.town as a from rows p join rows h using (serial) where h.kind = 'H' and",
        "select line as id, (select town from rows h where h.serial = p.serial and h.kind = 'H') as a \
         from rows p where",
        "select line as id, (select town from rows h where kind = 'H' and h.line < p.line \
         order by h.line desc limit 1) as a from rows p where",
    ] {
        let job = querying(
            "s.csv",
            &format!("select max(id) as id, count(distinct a) as a from ({town} p.kind = 'P')"),
        );
        job.write("s.csv", &file);
        assert_eq!(records(&job, "a"), "30000");
    }
}

#[test]
fn a_query_can_only_read() {
    for query in [
        "attach 'made.db' as other",
        "vacuum into 'made.db'",
        "delete from rows returning *",
        "pragma temp_store_directory = '.'",
        "select * from rows; drop table rows",
    ] {
        let job = querying("s.csv", query);
        job.source("id,a / 1,x");
        job.fails(2, "run", &["rules.toml:", "one `select`"]);
        assert!(!job.path("made.db").exists());
    }
}

#[test]
fn an_error_points_at_its_place_in_the_rule_file() {
    let job = querying("s.csv", "select id,\n  nmae as a\nfrom rows");
    job.source("id,name / 1,x");
    job.fails(
        2,
        "run",
        &["rules.toml:6", "no such column: nmae", "id, line, name"],
    );

    // This one fails only at its last row, which must not pass for the end of the table.
    let job = querying("s.csv", "select id, json(name) as a from rows");
    job.source("id,name / 1,2 / 2,{");
    job.fails(2, "run", &["rules.toml:4", "malformed JSON"]);
}

#[test]
fn a_path_beside_a_query_may_be_a_database() {
    let job = querying("crm.db", "select 1 as id, name as a from people");
    let database = rusqlite::Connection::open(job.path("crm.db")).unwrap();
    database
        .execute_batch("create table people as select 'Ida' as name")
        .unwrap();
    assert_eq!(records(&job, "a"), "Ida");
}

#[test]
fn a_query_reads_a_sheet_below_the_skipped_rows() {
    let job = job_with(
        "path = 's.xlsx'\nid = 'id'\nskip_rows = 2\nquery = 'select id, a || line as a from rows'",
        &["a"],
    );
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    for (row, cells) in (0..).zip([["id", "a"], ["0", "old"], ["id", "a"], ["1", "new"]]) {
        sheet.write_row(row, 0, cells).unwrap();
    }
    workbook.save(job.path("s.xlsx")).unwrap();
    assert_eq!(records(&job, "a"), "new4");
}
