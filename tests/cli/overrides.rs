//! Golden values that analysts set.

use crate::support::{Job, says};

const RULES: &str = r#"
fields = { a = "code", phone = "phone", size = "number", born = "date" }
entities.thing = { match.by_a = "same(a)", golden.phone = "top(2)", rank_by = ["size"] }
exports.large.where = "size > 5"
"#;
const ROWS: &str =
    "id,a,phone,size,born / 1,x,212-555-0101,3, / 2,x,212-555-0102,3, / 3,y,212-555-0103,4,";

fn job_after_a_night() -> Job {
    let job = Job::on_one_source(RULES);
    job.night(ROWS);
    job
}

#[test]
fn ranks_exports_and_the_views_follow_an_override() {
    let job = job_after_a_night();
    job.ok("override T0000001 size 12 --author ida --note counted");
    says(&job.ok("apply"), &["applied 1 decision"]);
    let sql = "SELECT thing_id, size FROM idemlink_current_thing WHERE changed_run = 2";
    assert_eq!(job.sql(sql), "T0000001,12");
    job.ok("run");
    assert_eq!(job.columns("thing", "size"), "12 / 4");
    assert_eq!(job.columns("large", "thing_id"), "T0000001");
    says(
        &job.ok("show T0000001"),
        &["Set by analysts", "by ida", "counted"],
    );
}

#[test]
fn under_top_it_comes_first_and_an_empty_one_empties_the_field() {
    let job = job_after_a_night();
    for (value, expected) in [
        ("212-555-0199", "212-555-0199,212-555-0101"),
        ("2125550101", "2125550101,212-555-0102"),
        ("", ","),
    ] {
        let output = job
            .command("override T0000001 phone")
            .arg(value)
            .output()
            .unwrap();
        assert!(output.status.success());
        job.ok("run");
        assert_eq!(
            job.columns("thing", "phone_1,phone_2"),
            format!("212-555-0103, / {expected}")
        );
    }
}

#[test]
fn a_wrong_one_is_refused() {
    let job = job_after_a_night();
    job.fails(2, "override T0000009 size 1", &["no cluster has the ID"]);
    job.fails(2, "override T0000001 szie 1", &["`size`"]);
    job.fails(2, "override T0000001 phone 212-555", &["cannot be read"]);
    job.fails(2, "override T0000001 born 04/05/1981", &["reads two ways"]);
    job.fails(2, "override T0000001 size --clear", &["nothing to clear"]);
}

#[test]
fn it_outlasts_a_renaming_and_the_loss_of_the_store() {
    let job = Job::on_one_source(RULES).on_sqlite();
    job.night(ROWS).ok("override T0000001 born 1981-05-04");
    let renamed = r#"birth = { type = "date", renamed_from = "born" }"#;
    job.write(
        "rules.toml",
        job.read("rules.toml").replace(r#"born = "date""#, renamed),
    );
    job.night(&ROWS.replace("born", "birth"));
    std::fs::remove_file(job.path("rules.db")).unwrap();
    job.ok("run --prior out/contributing.csv");
    job.ok("run");
    assert_eq!(job.columns("thing", "birth"), " / 1981-05-04");
}

#[test]
fn forgetting_a_record_erases_the_values_that_may_be_its_own() {
    let job = job_after_a_night();
    job.ok("override T0000001 phone 2125550102 --note secret");
    job.ok("override T0000001 size 7");
    job.ok("override T0000002 size 9");
    job.ok("forget s:2 s:3 --force");
    assert_eq!(
        job.sql("SELECT value, note FROM idemlink_overrides ORDER BY number"),
        " / 7 / "
    );
    assert_eq!(job.columns("thing", "phone_1,size"), "212-555-0101,7");
}
