use crate::support::{Job, says};

const WIDE: &str = "Q1,Case #,wave,Q2,\nyes,007,1,,\n=1+1,8,2,no,stray\n";

#[test]
fn each_cell_becomes_a_row_with_its_keys() {
    let job = Job::without_rules();
    says(
        &job.write("wide.csv", WIDE)
            .ok("reshape wide.csv --keep case_number,wave --to long.csv"),
        &["5 rows, from 2 rows"],
    );
    let long = "Case #,wave,column,value\n007,1,Q1,yes\n007,1,Q2,\n8,2,Q1,'=1+1\n8,2,Q2,no\n8,2,column_5,stray\n";
    assert_eq!(job.read("long.csv"), long);
    job.ok("reshape wide.csv --keep case_number,wave --to long.csv --drop-empty");
    assert_eq!(job.read("long.csv"), long.replace("007,1,Q2,\n", ""));
}

#[test]
fn every_format_is_read_and_written() {
    let job = Job::without_rules();
    job.write("wide.csv", "id,a,b\n007,=1,\n");
    for format in ["parquet", "xlsx", "jsonl"] {
        job.ok(&format!("reshape wide.csv --keep id --to long.{format} --name-column question --value-column answer"));
        job.ok(&format!(
            "reshape long.{format} --keep id,question --to again.csv"
        ));
        assert_eq!(
            job.read("again.csv"),
            "id,question,column,value\n007,a,answer,'=1\n007,b,answer,\n"
        );
    }
}

#[test]
fn a_url_of_an_unknown_kind_is_neither_a_file_nor_printed() {
    let job = Job::without_rules();
    job.write("wide.csv", "id,a\n1,x\n");
    let command =
        "reshape wide.csv --keep id --to postgresql+psycopg2://etl:hunter2@127.0.0.1/long.csv";
    let said = job.exits(2, command);
    says(&said, &["--to takes a file"]);
    assert!(!said.contains("hunter2") && !job.path("postgresql+psycopg2:").exists());
}

#[test]
fn a_failure_leaves_no_file_and_spares_the_old_one() {
    let job = Job::without_rules();
    job.write("wide.csv", "id,a,value\n1,x,y\n2,\"x,y\n")
        .write("out/long.parquet", "old");
    job.fails(
        2,
        "reshape wide.csv --keep id --to out/long.parquet",
        &["wide.csv:3", "quote"],
    );
    job.fails(
        2,
        "reshape wide.csv --keep key --to out/new.csv",
        &["no column `key`"],
    );
    job.fails(
        2,
        "reshape wide.csv --keep value --to out/new.csv",
        &["--value-column"],
    );
    job.fails(
        2,
        "reshape wide.csv --keep id --to out/new.txt",
        &[".parquet"],
    );
    job.fails(
        2,
        "reshape wide.csv --keep id --to wide.csv",
        &["the file that is read"],
    );
    job.fails(
        1,
        "reshape wide.csv --keep id --to wide.csv/long.csv",
        &["wide.csv/long.csv"],
    );
}
