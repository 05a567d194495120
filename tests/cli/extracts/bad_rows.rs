use super::{job_with, records};
use crate::support::{Job, says};

fn setting_aside(keys: &str) -> Job {
    job_with(
        &format!("path = 's.csv'\nbad_rows = 'set_aside'\n{keys}"),
        &["name", "town"],
    )
}

#[test]
fn each_kind_of_bad_row_is_listed_and_the_rest_is_read() {
    let job = setting_aside("id = 'id'");
    let rows: [&[u8]; 9] = [
        b"id,name,town",
        b"1,Ashby, Ida,Oslo",
        b"2,\"Omar,Lima",
        "3,Zoë,\"Bern\"".as_bytes(),
        b"4,Ren\xE9,Nice",
        b",Al,Rome",
        b"6,Eve,York",
        b"6,Eva,York",
        "7,Chloé,Metz\n".as_bytes(),
    ];
    job.write("s.csv", rows.join(&b'\n'));
    says(&job.ok("run"), &["6 set aside"]);
    assert_eq!(job.columns("contributing", "name"), "Zoë / Chloé");
    assert_eq!(
        job.columns("bad_rows", "line,text"),
        "2,1,Ashby, Ida,Oslo / 3,2,\"Omar,Lima / 5,4,Ren\u{FFFD},Nice / 6,,Al,Rome / \
         7,6,Eve,York / 8,6,Eva,York"
    );
    says(
        &job.columns("bad_rows", "cause"),
        &[
            "s.csv:2: cell 4",
            "a quote",
            "UTF-8",
            "no id",
            "also at s.csv:8",
        ],
    );
    let counts = &job.summary()["sources"][0]["bad_rows"];
    assert_eq!([&counts["rows"], &counts["of_rows"]], [6, 8]);
    says(&job.read("out/report.html"), &["unreadable, and set aside"]);

    job.night("id,name,town / 3,Zoë,Bern / 7,Chloé,Metz");
    assert_eq!(
        job.read("out/bad_rows.csv").trim(),
        "source,line,cause,text"
    );
}

#[test]
fn the_record_of_a_bad_row_stays_as_stored_while_others_leave() {
    for (keys, bad_row) in [
        ("id = 'id'", "Ida,Ann,Oslo,1"),
        ("id = 'id'", "\"Ida,Oslo,1"),
        ("id = 'id'", "Ida,Oslo,"),
        ("id = 'name'", "Ida,Os,lo,1"),
        ("", "Ida,Ann,Oslo,1"),
    ] {
        let job = setting_aside(keys);
        let others = "Al,Rome,3 / Eve,York,4 / Zoe,Bern,5";
        job.night(&format!(
            "name,town,id / Ida,Oslo,1 / Omar,Lima,2 / {others}"
        ));
        for _ in 0..2 {
            job.night(&format!("name,town,id / {bad_row} / {others}"));
            let names = job.columns("contributing", "name,town");
            assert!(
                names.contains("Ida,Oslo") && !names.contains("Omar"),
                "{bad_row}: {names}"
            );
        }
    }
}

#[test]
fn under_a_query_any_record_may_be_the_bad_rows() {
    let job = setting_aside("id = 'id'\nquery = 'select id * 10 as id, name, town from rows'");
    job.night("id,name,town / 1,Ida,Oslo / 2,Al,Rome");
    job.night("id,name,town / 1,I,da,Oslo / 2,Al,Pisa");
    assert_eq!(
        job.columns("contributing", "record_id,town"),
        "10,Oslo / 20,Pisa"
    );
    assert_eq!(job.columns("bad_rows", "source,line"), "s,2");
}

#[test]
fn lines_of_json_and_of_fixed_width_are_set_aside_too() {
    let job = setting_aside("id = 'id'");
    job.write("s.csv", "{\"id\": 1, \"name\": \"Ida\", \"town\": \"\"}\n{\"id\": 2, \n{\"id\": 3, \"name\": \"Al\"}\n");
    assert_eq!(records(&job, "name"), "Ida / Al");
    assert_eq!(job.columns("bad_rows", "line"), "2");

    let job = setting_aside("id = 'id'\nlayout = { id = [1, 1], name = [2, 4], town = [5, 8] }");
    job.night("1IdaOslo / 2Al Rome")
        .night("1I\0aPisa / 2Al Rome");
    assert_eq!(job.columns("contributing", "town"), "Oslo / Rome");
    assert_eq!(job.columns("bad_rows", "line"), "1");
}

#[test]
fn a_run_is_refused_past_both_limits() {
    for (bad, all, code) in [(10, 20, 0), (11, 220, 0), (11, 219, 3)] {
        let job = setting_aside("id = 'id'");
        let row = |id| format!("{id},n{id},t{}\n", if id < bad { ",x" } else { "" });
        job.write(
            "s.csv",
            format!("id,name,town\n{}", String::from_iter((0..all).map(row))),
        );
        let said = job.exits(code, "run");
        if code == 3 {
            says(&said, &["11 rows that cannot be read", "s.csv:2"]);
            job.ok("run --force");
        }
        assert_eq!(job.table("bad_rows").len(), bad);
    }
}

#[test]
fn a_forgotten_record_is_in_no_bad_row() {
    let job = setting_aside("id = 'id'");
    job.night("id,name,town / 1,Ida,Oslo / 2,Al,Rome");
    job.night("id,name,town / 1,Ida,Ann,Oslo / 2,Al,Rome");
    for command in ["forget s:1", "run"] {
        job.ok(command);
        for file in [
            "bad_rows.csv",
            "contributing.csv",
            "summary.json",
            "report.html",
        ] {
            assert!(
                !job.read(&format!("out/{file}")).contains("Oslo"),
                "{file} after {command}"
            );
        }
    }
    assert_eq!(job.columns("bad_rows", "line"), "2");
}

#[test]
fn attached_rows_and_files_that_are_cut_off_are_still_refused() {
    setting_aside("attach = { thing = 'thing_id' }").fails(2, "check", &["cannot be set aside"]);
    let job = setting_aside("id = 'id'");
    job.write("s.csv", "id,name,town\n1,Ida,Oslo\n2,A");
    job.fails(2, "run", &["cut off"]);
}
