//! `upsert`, `delete` and `apply`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use idemlink::{Query, Updates};
use serde_json::Value;

use crate::support::{Job, says};

const RULES: &str = r#"
sources.s = { path = "s.csv", id = "id", mode = "upsert" }
sources.t = { path = "t.csv", id = "id" }
fields = { a = "code", b = "code", note = "text" }
entities.thing.match = { by_a = "same(a)", by_b = "same(b)" }
"#;

fn job_after_a_night() -> Job {
    let job = Job::new(RULES);
    job.write("t.csv", "id,a,note\n9,z,from t\n");
    job.night("id,a,b / 1,x, / 2,,q");
    job
}

/// Upserts some rows, and returns each answer as "s:1 T1", with a star after a new ID.
fn upsert(job: &Job, rows: &str) -> String {
    job.write("new.csv", rows.replace(" / ", "\n") + "\n");
    let answers = job.ok("upsert s new.csv");
    Vec::from_iter(answers.lines().map(in_short)).join(" / ")
}

fn in_short(answer: &str) -> String {
    let answer: Value = serde_json::from_str(answer).unwrap();
    let Some(record) = answer["record"].as_str() else {
        return format!(
            "line {}: {}",
            answer["line"],
            answer["error"].as_str().unwrap()
        );
    };
    let placement = &answer["entities"][0];
    let id = placement["id"]
        .as_str()
        .unwrap_or("none")
        .replace("000000", "");
    let star = if placement["is_new"] == true { "*" } else { "" };
    format!("{record} {id}{star}")
}

fn stored(job: &Job) -> String {
    let sql = "SELECT record_id, thing_id, a, b, note FROM idemlink_contributing WHERE source = 's' ORDER BY 1";
    job.sql(sql).replace("000000", "")
}

#[test]
fn an_upsert_answers_with_ids_that_the_next_run_keeps_and_lists() {
    let job = job_after_a_night();
    let before = job.outputs("out");
    assert_eq!(upsert(&job, "id,a,b / 4,new, / 3,z,"), "s:4 T4* / s:3 T3");
    assert_eq!(upsert(&job, "id,a,b / 5,x,q"), "s:5 T1");
    assert_eq!(job.outputs("out"), before);

    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 2 5 | T3: 3 t:9 | T4: 4");
    assert_eq!(job.changes(), "created T4 / merged T2 T1 / moved T2 T1 s 2");
    assert_eq!(job.summary()["run"], 4);
    job.ok("run");
    assert_eq!(job.changes(), "");
}

#[test]
fn an_update_links_only_the_records_that_it_touches() {
    let job = job_after_a_night();
    upsert(&job, "id,a,b / 3,x,");
    let summary = job.sql("SELECT summary FROM idemlink_runs WHERE run = 2");
    says(&summary, &[r#""records":4"#, r#""linked":2"#]);
}

#[test]
fn sending_an_update_twice_changes_nothing_more() {
    let job = job_after_a_night();
    assert_eq!(upsert(&job, "id,a,b / 3,new,"), "s:3 T4*");
    assert_eq!(upsert(&job, "id,a,b / 3,new,"), "s:3 T4");
    says(&job.ok("delete s 3 3"), &["deleted 1 record."]);
    says(
        &job.ok("delete s 3"),
        &["deleted 0 records", "did not have s:3"],
    );
    assert_eq!(
        job.sql("SELECT run, change FROM idemlink_changes WHERE run > 1 ORDER BY run"),
        "2,created / 4,retired"
    );
    assert_eq!(upsert(&job, "id,a,b / 3,new,"), "s:3 T4");
}

#[test]
fn the_later_version_wins_and_a_column_that_the_file_lacks_stays() {
    let job = job_after_a_night();
    assert_eq!(upsert(&job, "id,b / 1,first / 1,second"), "s:1 T1 / s:1 T1");
    assert_eq!(stored(&job), "1,T1,x,second / 2,T2,,q");
}

#[test]
fn a_column_that_only_updates_have_is_not_missed_in_the_file() {
    let job = job_after_a_night();
    upsert(&job, "id,a,b,note / 3,y,,by phone");
    job.night("id,a,b / 4,y,");
    assert_eq!(stored(&job), "1,T1,x / 2,T2,,q / 3,T4,y,,by phone / 4,T4,y");
}

#[test]
fn an_old_file_undoes_no_update_even_after_a_renaming_or_a_recovery() {
    let job = job_after_a_night();
    upsert(&job, "id,a,b / 1,y,");
    job.ok("delete s 2");
    let renamed = RULES.replace(
        "fields = { a = \"code\"",
        "fields = { c = { type = \"code\", renamed_from = \"a\" }",
    );
    let renamed = renamed
        .replace("same(a)", "same(c)")
        .replace("id = \"id\"", "id = \"id\", columns.c = \"a\"");
    job.write("rules.toml", renamed).ok("run");
    assert_eq!(job.columns("contributing", "record_id,c"), "1,y / 9,z");

    job.ok("run --store lost.db --prior out/contributing.csv");
    assert_eq!(job.columns("contributing", "record_id,c"), "1,y / 9,z");
}

#[test]
fn lines_are_answered_as_they_come_and_a_bad_one_spoils_no_other() {
    let job = job_after_a_night();
    let mut command = job.command("upsert s -");
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut process = command.spawn().unwrap();
    let mut input = process.stdin.take().unwrap();
    let mut answers = BufReader::new(process.stdout.take().unwrap()).lines();
    let mut next_answer = || in_short(&answers.next().unwrap().unwrap());

    writeln!(input, r#"{{"id": 3, "a": "x"}}"#).unwrap();
    assert_eq!(next_answer(), "s:3 T1");
    // A run in between needs no wait for the end of the input.
    job.ok("run");
    let lines = [
        r#"{"id": 4, "b": "q"}"#,
        r#"{"a": "x"}"#,
        r#"{"id": 5, "record_id": 6}"#,
        r#"{"id": 5, "colour": "red"}"#,
        r#"{"id": 5, "a": "\u0000"}"#,
        r#"{"id": 5, "a": "x", "source": "t"}"#,
        "[1]",
        r#"{"id": 1, "b": "r"}"#,
    ];
    writeln!(input, "{}", lines.join("\n")).unwrap();
    drop(input);
    assert_eq!(next_answer(), "s:4 T2");
    for words in [
        "line 3: this record has no id",
        "two ids",
        "`colour`",
        "NUL",
        "its source is `t`",
        "line 8",
    ] {
        says(&next_answer(), &[words]);
    }
    assert_eq!(next_answer(), "s:1 T4*");
    assert_eq!(process.wait().unwrap().code(), Some(2));
    // A line is the whole record, so it has no value in a field that it does not name.
    assert_eq!(stored(&job), "1,T4,,r / 2,T2,,q / 3,T1,x / 4,T2,,q");
}

#[test]
fn only_an_upsert_source_takes_updates_and_a_bad_file_changes_nothing() {
    let job = job_after_a_night();
    job.write("new.csv", "id,a\n3,x\n,y\n");
    job.fails(2, "upsert t new.csv", &["snapshot", "mode = \"upsert\""]);
    job.fails(2, "delete t 9", &["snapshot"]);
    job.fails(2, "upsert u new.csv", &["no source `u`"]);
    job.fails(2, "upsert s new.csv", &["new.csv:3", "no id"]);
    job.fails(2, "upsert s none.csv", &["none.csv"]);
    assert_eq!(job.sql("SELECT max(run) FROM idemlink_runs"), "1");
}

#[test]
fn the_guards_judge_an_update_by_the_whole_table() {
    let job = Job::new(RULES);
    job.write("t.csv", "id,note\n");
    let rows = Vec::from_iter((0..200).map(|id| format!("{id},a{id},")));
    job.night(&format!("id,a,b / {}", rows.join(" / ")));
    let ids = |count: usize| Vec::from_iter((0..count).map(|id| id.to_string())).join(" ");
    job.ok(&format!("delete s {}", ids(10)));
    job.fails(
        3,
        &format!("delete s {}", ids(150)),
        &["of the 190 records of source `s`, 140 left", "--force"],
    );
    job.ok(&format!("delete s {} --force", ids(150)));
}

#[test]
fn apply_takes_the_pending_decisions_and_reads_no_source() {
    let job = job_after_a_night();
    says(&job.ok("apply"), &["No decision is pending"]);
    job.ok("decide same thing s:1 t:9");
    std::fs::remove_file(job.path("t.csv")).unwrap();
    says(&job.ok("apply"), &["Run 2: applied 1 decision"]);
    assert_eq!(
        job.sql("SELECT thing_id FROM idemlink_members_thing WHERE source = 't'"),
        "T0000001"
    );
}

#[test]
fn a_source_without_a_file_is_fed_by_updates_alone() {
    let job = Job::new(
        "sources.s = { id = 'id', mode = 'upsert' }\nfields.a = 'code'\nentities.thing.match.by_a = 'same(a)'",
    );
    assert_eq!(upsert(&job, "id,a / 1,x / 2,x"), "s:1 T1* / s:2 T1*");
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 2");
    assert_eq!(job.changes(), "created T1");
}

#[test]
fn a_store_that_is_behind_its_folder_takes_no_update() {
    let job = job_after_a_night();
    job.write("new.csv", "id,a\n3,y\n");
    job.fails(
        2,
        "upsert s new.csv --store lost.db --force",
        &["is missing or empty", "--prior"],
    );
}

#[test]
fn an_id_that_only_the_lost_store_knew_is_not_given_again() {
    for has_backup in [false, true] {
        let job = Job::new(RULES).on_sqlite();
        job.write("t.csv", "id,a,note\n").night("id,a,b / 1,x,");
        if has_backup {
            job.ok("backup restored.db");
        }
        assert_eq!(upsert(&job, "id,a / 2,lost"), "s:2 T2*");
        job.source("id,a,b / 1,x, / 3,stranger,");
        job.ok("run --store restored.db --prior out/contributing.csv");
        assert_eq!(
            job.columns("contributing", "thing_id"),
            "T0000001 / T1000000"
        );
    }
}

#[test]
fn an_updater_does_not_write_to_a_store_that_was_removed() {
    let job = Job::new(RULES).on_sqlite();
    job.write("t.csv", "id,a,note\n").night("id,a,b / 1,x,");
    let updater = job.library().updater();
    let add = |id: &str| {
        let mut updates = Updates::default();
        updates.upsert("s", Query::new([("id", id), ("a", id)]));
        updater.update(updates)
    };
    add("2").unwrap();
    for suffix in ["", "-wal", "-shm"] {
        std::fs::remove_file(job.path(&format!("rules.db{suffix}"))).unwrap();
    }
    says(&add("3").unwrap_err().to_string(), &["is missing or empty"]);
}

#[test]
fn a_resolver_sees_each_update_at_once() {
    let job = job_after_a_night();
    let resolver = job.library().resolver().unwrap();
    let look_up = || resolver.lookup(&Query::new([("a", "y")])).unwrap();
    assert_eq!(look_up().id("thing"), None);
    upsert(&job, "id,a,b / 3,y,");
    assert_eq!(
        (look_up().run, look_up().id("thing")),
        (2, Some("T0000004"))
    );

    job.sql("DELETE FROM idemlink_index");
    assert_eq!(look_up().id("thing"), Some("T0000004"));
}

#[test]
fn forget_leaves_nothing_of_an_updated_record_and_later_updates_skip_it() {
    let job = job_after_a_night();
    upsert(&job, "id,a,b / quarshie-7,QUARSHIE,");
    upsert(&job, "id,a,b / quarshie-7,QUARSHIE,q");
    job.ok("forget s:quarshie-7");
    assert_eq!(job.sql("SELECT count(*) FROM idemlink_file_rows"), "0");
    assert_eq!(
        upsert(&job, "id,a,b / quarshie-7,QUARSHIE,q"),
        "s:quarshie-7 none"
    );

    let pages = job.sql(if job.is_on_postgres() {
        "SELECT encode(bytes, 'escape') FROM idemlink_index"
    } else {
        "SELECT bytes FROM idemlink_index"
    });
    let in_hex: String = "quarshie"
        .bytes()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    assert!(
        !pages.is_empty() && !pages.contains("quarshie") && !pages.to_lowercase().contains(&in_hex)
    );
    if !job.is_on_postgres() {
        let file =
            String::from_utf8_lossy(&std::fs::read(job.path("rules.db")).unwrap()).to_lowercase();
        assert!(!file.contains("quarshie"));
    }
}

const PEOPLE: &str = r#"
sources.s = { path = "s.csv", id = "id", mode = "upsert", where = "name != 'test'" }
fields = { name = "surname", born = "date" }
entities.thing.match.both = "same(name, born)"
"#;

fn people(job: &Job) -> String {
    job.sql("SELECT record_id, name FROM idemlink_contributing ORDER BY 1")
}

#[test]
fn a_file_that_a_spreadsheet_has_saved_again_undoes_no_update() {
    let job = Job::new(PEOPLE);
    job.night("id,name,born / 1,Varga,25/03/1980 / 2,Okafor,04/05/1981 / 3,Ito,01/02/1970");
    upsert(&job, "id,name / 1,Vargas");
    job.ok("delete s s:2");
    for rows in [
        "id,name,born / 1,Varga,25/3/1980 / 2,Okafor,4/5/1981 / 3,Ito,1/2/1970",
        "id,name,born / 1,VARGA,1980-03-25 / 2,Okafor,1981-05-04 / 3,Ito,1970-02-01",
    ] {
        assert_eq!(people(job.night(rows)), "1,Vargas / 3,Ito");
    }
}

#[test]
fn a_row_that_fails_the_where_removes_an_updated_record_only_if_it_is_new() {
    let job = Job::new(PEOPLE);
    let rows = "id,name,born / 1,Varga,1980-03-25 / 4,test,";
    job.night(rows);
    upsert(&job, "id,name / 4,Rossi / 5,Ito");
    for _ in 0..2 {
        assert_eq!(people(job.night(rows)), "1,Varga / 4,Rossi / 5,Ito");
    }
    job.night(&format!("{rows} / 5,test,"));
    assert_eq!(people(&job), "1,Varga / 4,Rossi");
}

#[test]
fn new_rows_whose_dates_have_another_order_than_the_stored_ones_are_refused() {
    let job = Job::new(PEOPLE);
    let days = (13..28).map(|day| format!(" / {day},Varga,{day}/03/1980"));
    job.night(&format!("id,name,born{}", String::from_iter(days)));
    let rows = "id,name,born / 4,Varga,03/25/1980 / 5,Okafor,05/04/1981";
    let words = ["`born` is mdy", "stored ones it is dmy", "05/04/1981"];
    job.source(rows).fails(2, "upsert s s.csv", &words);
    job.fails(2, "run", &words);
}

#[test]
fn an_update_lists_the_columns_that_it_does_not_read_and_must_name_a_field() {
    let job = job_after_a_night();
    job.write("new.csv", "id,a,remark\n1,y,moved\n");
    assert_eq!(job.json("upsert s new.csv")["unused"][0], "remark");
    job.write("new.csv", "id,notes\n1,moved\n");
    job.fails(2, "upsert s new.csv", &["`notes`", "`note`"]);

    let mut updates = Updates::default();
    updates.upsert("s", Query::new([("id", "1")]));
    let error = job.library().update(&updates).unwrap_err();
    says(&error.to_string(), &["names no field"]);
    assert_eq!(stored(&job), "1,T1,y / 2,T2,,q");
}

#[test]
fn an_opt_out_under_a_wrong_heading_is_refused() {
    let attached = r#"
sources.calls = { path = "calls.csv", id = "id", mode = "upsert", attach = { thing = "thing_id" } }
sources.seen = { path = "seen.csv", id = "id", mode = "upsert", attach = { thing = "thing_id" } }"#;
    let job = Job::new(&format!("{attached}{RULES}"));
    job.write("t.csv", "id,a\n");
    job.write("calls.csv", "id,thing_id,note\n");
    job.write("seen.csv", "id,thing_id\n");
    job.night("id,a,b / 1,x,");
    job.write("new.csv", "id,thing_id,result\n1,T0000001,stop\n");
    job.fails(2, "upsert calls new.csv", &["`result`"]);
    job.write("new.csv", "id,thing_id,note\n1,T0000001,stop\n");
    job.ok("upsert calls new.csv");

    job.write("new.csv", "id,thing_id\n1,T0000001\n");
    job.fails(2, "upsert calls new.csv", &["names no field"]);
    job.ok("upsert seen new.csv");
}

#[test]
fn a_field_that_no_file_has_needs_no_column_once_an_update_has_filled_it() {
    let job = Job::new(PEOPLE);
    job.night("id,name,born / 1,Varga,1980-03-25");
    job.write(
        "rules.toml",
        PEOPLE.replace("born =", "email = 'email', born ="),
    );
    job.fails(2, "run", &["no source has a column for `email`"]);
    upsert(&job, "id,email / 1,v@varga.org");
    job.ok("run");
    assert_eq!(job.columns("thing", "email"), "v@varga.org");
}

#[test]
fn a_backup_that_is_as_new_as_the_folder_gives_no_id_of_a_later_update_again() {
    let job = Job::new(RULES).on_sqlite();
    job.write("t.csv", "id,a,note\n9,z,\n");
    job.night("id,a,b / 1,x, / 2,,q");
    job.ok("backup copy.db");
    assert_eq!(upsert(&job, "id,a,b / 4,lost,"), "s:4 T4*");
    std::fs::copy(job.path("copy.db"), job.store("rules.db")).unwrap();

    job.write("new.csv", "id,a,b\n5,new,\n");
    job.fails(2, "upsert s new.csv", &["lacks the update", "--force"]);
    job.fails(3, "run", &["lacks the update"]);
    job.ok("run --force");
    let answer = job.json("upsert s new.csv");
    assert_eq!(answer["entities"][0]["id"], "T1000000");
}

#[test]
fn a_resolver_without_an_index_sees_each_update_at_once_too() {
    let job = job_after_a_night();
    job.write("rules.toml", RULES.replace("by_b", "by_other"));
    let resolver = job.library().resolver().unwrap();
    upsert(&job, "id,a,b / 3,new,");
    let answer = resolver.lookup(&Query::new([("a", "new")])).unwrap();
    assert_eq!(answer.id("thing"), Some("T0000004"));
}
