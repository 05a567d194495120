//! Files that could be misread without a word.

use idemlink_tables::{Format, Rows, write_table};
use serde_json::json;

use crate::support::{Job, says};

const PEOPLE: &str = "fields = { last_name = 'surname', dob = 'date' }\nentities.thing.match.both = 'same(last_name, dob)'";

fn with_source(keys: &str, rest: &str) -> Job {
    Job::new(&format!("sources.s = {{ {keys} }}\n{rest}"))
}

fn encoded(format: Format, header: &[&str], rows: &[&[&str]]) -> Vec<u8> {
    let header = header.iter().map(|name| name.to_string()).collect();
    let table = Rows::new(header, rows.len(), |row, cell| {
        rows[row].iter().for_each(|text| cell(text))
    });
    let mut bytes = Vec::new();
    write_table(&table, format, &mut bytes).unwrap();
    bytes
}

/// Drafts rules for these files, and runs them.
fn drafted(files: &[(&str, &str)]) -> Job {
    let job = Job::without_rules();
    for (name, rows) in files {
        job.write(name, rows.replace(" / ", "\n") + "\n");
    }
    job.ok(&format!(
        "init {}",
        files
            .iter()
            .map(|(name, _)| *name)
            .collect::<Vec<_>>()
            .join(" ")
    ));
    job.ok("run");
    job
}

#[test]
fn labels_and_totals_get_no_id_in_any_format() {
    let rows: [&[&str]; 4] = [
        &["ID", "Family name", "Date of birth"],
        &["1", "Lee", "1990-03-14"],
        &["2", "Total", "1970-01-22"],
        &["Total", "2", ""],
    ];
    for format in Format::ALL {
        let job = Job::on_one_source(PEOPLE);
        job.write("s.csv", encoded(format, &["id", "last_name", "dob"], &rows))
            .ok("run");
        assert_eq!(job.ids("thing"), "T1: 1 | T2: 2", "{format:?}");
        assert_eq!(job.summary()["sources"][0]["skipped_rows"], 2);
    }
}

#[test]
fn skipped_and_short_rows_are_in_the_summary() {
    let job = Job::on_one_source(PEOPLE);
    let said = job
        .source("Members / id,last_name,dob / 1,Lee / 2,Poe,1970-01-22 / Total,2")
        .ok("run");
    says(
        &said,
        &[
            "2 new, 2 skipped, 1 short",
            "s total: 1 row, at ",
            "s.csv:5",
        ],
    );
    let source = &job.summary()["sources"][0];
    assert_eq!(
        json!([
            source["short_rows"],
            source["skipped_rows"],
            source["skipped"]["title"]["rows"]
        ]),
        json!([1, 2, 1])
    );
    says(
        source["skipped"]["total"]["places"][0].as_str().unwrap(),
        &["s.csv:5"],
    );
    says(
        &job.read("out/report.html"),
        &["skipped: total", "short, and read"],
    );
}

#[test]
fn a_source_may_have_no_header() {
    let numbered =
        "header = false, id = 'column_1', columns = { last_name = 'column_2', dob = 'column_3' }";
    for keys in [numbered, "header = ['id', 'last_name', 'dob'], id = 'id'"] {
        let job = with_source(&format!("path = 's.csv', {keys}"), PEOPLE);
        assert_eq!(
            job.night("1,Lee,1990-03-14 / 2,Lee,1990-03-14 / 3,Poe,")
                .ids("thing"),
            "T1: 1 2 | T2: 3"
        );
    }
    with_source("path = 's.csv', header = false, header_row = 2", PEOPLE).fails(
        2,
        "check",
        &["remove `header_row`"],
    );
    with_source("path = 's.csv', header = 'no'", PEOPLE).fails(
        2,
        "check",
        &["false, or a list of names"],
    );
}

#[test]
fn init_keeps_the_first_record_of_a_file_without_a_header() {
    for rows in [
        "1,Ida Varga,12 Alder St,10031 / 2,Omar Stanby,5 Mill Ln,10301 / 3,Petra Oakley,61 Orchard Pl,11215",
        "Mary,Smith,Troy / John,Garcia,Utica / Peter,Brown,Albany",
    ] {
        let job = drafted(&[("s.csv", rows)]);
        says(&job.read("rules.toml"), &["header = false"]);
        assert_eq!(job.table("contributing").len(), 3);
    }
}

#[test]
fn init_reads_columns_of_one_name_under_group_headings() {
    let rows = ",Mother,,Father, / id,name,Phone,name,phone / 1,Ida Varga,212-555-0101,Bo Varga,212-555-0102 / \
                2,Mary Ito,212-555-0103,Al Ito,212-555-0104";
    let job = drafted(&[("s.csv", rows)]);
    assert_eq!(
        job.columns("contributing", "record_id,name_1,name_2"),
        "1,Ida Varga,Bo Varga / 2,Mary Ito,Al Ito"
    );
    says(
        &job.read("out/contributing.csv"),
        &["212-555-0101", "212-555-0102"],
    );
}

#[test]
fn init_makes_a_date_of_years_where_another_file_has_dates() {
    for (dates, years) in [("date", "date"), ("visit_date", "visit_year")] {
        let a = format!("id,name,{dates} / 1,Ida Varga,3/25/18 / 2,Bo Rossi,1/17/19");
        let b = format!("id,name,{years} / 3,Al Ito,2010 / 4,Cy Poe,1994 / 5,Di Fox,2003");
        let job = drafted(&[("a.csv", &a), ("b.csv", &b)]);
        says(&job.read("rules.toml"), &[&format!("{dates} = \"date\"")]);
        for source in job.summary()["sources"].as_array().unwrap() {
            assert_eq!(source["fields"][1]["filled"], source["records"]);
        }
    }
}

#[test]
fn a_folder_of_partitions_is_one_table() {
    let parts = [
        "city=New%20York",
        "city=A%2FB",
        "city=__HIVE_DEFAULT_PARTITION__",
        "_temporary/0/city=X",
        ".stage",
    ];
    let write_parts = |job: &Job| {
        for (folder, id) in parts.iter().zip(["1", "2", "3", "4", "5"]) {
            job.write(
                &format!("hive/{folder}/part-0.parquet"),
                encoded(Format::Parquet, &["id"], &[&[id]]),
            );
        }
        job.write("hive/_SUCCESS", "")
            .write("hive/city=A%2FB/_metadata.parquet", "");
    };
    for path in [
        "hive",
        "hive/**/*.parquet",
        "hive/*/*",
        "hive/city={city}/*.parquet",
    ] {
        let rest = "fields.city = 'text'\nentities.thing.match.city = 'same(city)'";
        let job = with_source(&format!("path = '{path}', id = 'id'"), rest);
        write_parts(&job);
        job.ok("run");
        assert_eq!(
            job.columns("contributing", "record_id,city"),
            "1,New York / 2,A/B / 3,",
            "{path}"
        );
    }
    let job = Job::without_rules();
    write_parts(&job);
    says(&job.ok("init hive"), &["Source hive: 3 rows", "city"]);
    job.ok("run");
}

#[test]
fn a_wildcard_in_one_folder_matches_names_with_an_underscore() {
    let job = with_source("path = 'in/*.csv', id = 'id'", PEOPLE);
    job.write("in/a.csv", "id,last_name,dob\n1,Lee,\n")
        .write("in/_late.csv", "id,last_name,dob\n2,Poe,\n")
        .ok("run");
    assert_eq!(job.table("contributing").len(), 2);
}

#[test]
fn dashes_under_the_header_and_a_subtotal_without_an_id_are_no_records() {
    let job = Job::on_one_source(
        "fields = { name = 'full_name', amount = 'number' }\nentities.donor.match.name = 'same(name)'",
    );
    job.night("id,name,amount / --,----,------ / 1,Ana Abara,10 / 2,Ben Brandt,20 / ,Bronx Subtotal,30 / 3,Cai Cruz,5");
    assert_eq!(job.ids("donor"), "D1: 1 | D2: 2 | D3: 3");
}
