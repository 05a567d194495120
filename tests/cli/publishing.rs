//! Totals, conversions, exports of records, counts, pivots and the data dictionary.

use std::fmt::Write;
use std::fs::File;

use idemlink::{ColumnKind, Linker, Prior, Records, RunOptions};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::{Value, json};

use crate::support::{Job, says};

const DONORS: &str = "fields = { name = 'text', year = 'number', amount = 'number' }
                      [entities.donor]
                      match.name = 'same(name)'\n";
const GIFTS: &str = "id,name,year,amount / 1,Ida,2023,0.10 / 2,Ida,2024,0.20 / 3,Ida,2024,$0.20 / \
                     4,Omar,2023,9 / 5,Omar,,N/A / 6,Pia,2024, / 7,Rui,2024,(4)";

/// A table of the output folder, with " / " between its lines.
fn lines(job: &Job, table: &str) -> String {
    let text = job.read(&format!("out/{table}.csv"));
    text.trim_end().replace('\n', " / ")
}

fn package(job: &Job) -> Value {
    serde_json::from_str(&job.read("out/datapackage.json")).unwrap()
}

#[test]
fn the_recipes_in_the_manual_give_the_tables_that_it_shows() {
    let mut tables = 0;
    for recipe in include_str!("../../docs/publishing.md")
        .split("## Recipe")
        .skip(1)
    {
        let job = Job::without_rules();
        let blocks = recipe.split(" title=\"").skip(1).map(|block| {
            let (name, rest) = block.split_once("\"\n").unwrap();
            (name, rest.split_once("```").unwrap().0)
        });
        let (outputs, inputs): (Vec<_>, Vec<_>) =
            blocks.partition(|(name, _)| name.starts_with("out/"));
        for (name, text) in inputs {
            job.write(name, text);
        }
        job.ok("run");
        for (name, text) in outputs {
            assert_eq!(job.read(name), text);
            tables += 1;
        }
    }
    assert_eq!(tables, 3);
}

#[test]
fn totals_are_exact_and_serve_in_ranks_filters_and_views() {
    let job = Job::on_one_source(&format!(
        "{DONORS}golden = {{ name = 'top(2)', total = 'sum(amount)', usual = 'mean(amount)' }}
         rank_by = ['total asc']
         [exports]
         large = {{ where = \"sum(amount) >= '$0.50'\", columns = ['name_1', 'total'] }}
         unknown = {{ where = 'missing(usual)', columns = ['name_1'] }}"
    ));
    job.night(GIFTS);
    let totals = "Rui,-4,-4 / Ida,0.5,0.166666666667 / Omar,9,9 / Pia,,";
    assert_eq!(job.columns("donor", "name_1,total,usual"), totals);
    assert_eq!(lines(&job, "large"), "name_1,total / Ida,0.5 / Omar,9");
    assert_eq!(lines(&job, "unknown"), "name_1 / Pia");
    assert_eq!(
        job.sql("SELECT * FROM idemlink_export_large"),
        "Ida,0.5 / Omar,9"
    );
}

#[test]
fn a_total_that_leaves_out_an_amount_says_so() {
    let job = Job::on_one_source(&format!("{DONORS}golden.total = 'sum(amount)'"));
    job.write(
        "s.csv",
        "id,name,year,amount\n1,Ida,2024,$20\n2,Ida,2025,50¢\n3,Ida,2025,1.5k\n",
    );
    job.ok("run");
    says(
        &job.summary()["warnings"].to_string(),
        &["The totals of amount leave out what is no number, in 1 of"],
    );
    assert_eq!(job.columns("donor", "total"), "20.5");
}

#[test]
fn a_total_may_stand_for_its_field_and_follows_updates_and_overrides() {
    let job = Job::new(&format!(
        "sources.s = {{ path = 's.csv', id = 'id', mode = 'upsert' }}
         {DONORS}golden.amount = 'sum(amount)'
         rank_by = ['amount']
         [exports]
         large = {{ where = 'amount > 0.4', columns = ['name', 'amount'] }}
         by_year.pivot = {{ columns = 'year', values = 'amount' }}"
    ));
    job.night(GIFTS);
    let large = || job.sql("SELECT * FROM idemlink_export_large");
    assert_eq!(large(), "Omar,9 / Ida,0.5");

    job.write("new.csv", "id,name,year,amount\n8,Ida,2025,10\n");
    job.ok("upsert s new.csv");
    assert_eq!(large(), "Ida,10.5 / Omar,9");

    job.ok("override D0000002 amount $1,200.50");
    job.ok("run");
    assert_eq!(large(), "Omar,1200.5 / Ida,10.5");
    assert_eq!(job.columns("by_year", "2025"), " / 10 /  / ");
}

#[test]
fn a_conversion_keeps_the_order_of_its_rows_and_needs_no_store() {
    let job = Job::new(
        "sources.z = { path = 'z.csv', where = \"kind != 'test'\", columns.phone = ['home', 'cell'] }
         sources.a = { path = 'a.csv', id = 'id' }
         fields = { kind = 'text', phone = 'phone', born = 'date' }",
    );
    job.write("z.csv", "kind,home,cell,born\nb,2125550199,212-555-0100,13/02/2001\ntest,,,\nb,2125550199,212-555-0100,13/02/2001\n=1+1,n/a,,01/02/2001\n");
    job.write(
        "a.csv",
        "id,kind,born\n9,x,May 1990\n10,y,soon\n9,x,May 1990\n",
    );
    says(
        &job.ok("run"),
        &[
            "records: 5 rows",
            "a born: 1, such as \"soon\"",
            "1 left out by `where`",
        ],
    );
    assert_eq!(
        lines(&job, "records"),
        "source,record_id,kind,phone,born / z,1,b,2125550199; 212-555-0100,2001-02-13 / \
         z,3,b,2125550199; 212-555-0100,2001-02-13 / z,4,'=1+1,,2001-02-01 / a,9,x,,1990-05-?? / a,10,y,,"
    );
    assert_eq!(
        Vec::from_iter(job.outputs("out").into_keys()),
        ["datapackage.json", "records.csv"]
    );
    assert_eq!(
        package(&job)["resources"][0]["schema"]["fields"][4]["type"],
        "string"
    );
    assert!(!job.path("rules.db").exists());

    job.ok("run");
    assert_eq!(job.summary()["run"], 2);
    job.ok("check");
    for command in [
        "show a:9",
        "forget a:9",
        "lookup",
        "backup copy.db",
        "run --prior a.csv",
    ] {
        job.fails(2, command, &["has no entity"]);
    }
    job.write("a.csv", "id,kind,born\n9,x,\n9,y,\n");
    job.fails(2, "run", &["a.csv:3", "the id `9` is also at", "`kind`"]);
}

#[test]
fn a_conversion_of_several_blocks_is_read_as_one_table() {
    const ROWS: usize = 70_000;
    let job = Job::on_one_source(
        "fields = { day = 'date', group = 'text', weight = 'number' }
         [exports]
         all.format = 'parquet'
         early = { where = 'day < 2001-03-01 and weight > 69997', columns = ['record_id', 'day'] }
         counts = { count_by = 'group', weight = 'weight' }",
    );
    let mut rows = String::from("id,day,group,weight\n");
    for row in 0..ROWS {
        let group = if row < 66_000 { "ny" } else { "NY" };
        writeln!(rows, "{row},01/02/2001,{group},{row}.1").unwrap();
    }
    job.write("s.csv", &rows);
    job.fails(2, "run", &["nothing tells day from month"]);

    // Only the last block shows that the day comes first, and it repeats a row of the first.
    rows.push_str("5,01/02/2001,ny,5.1\nlast,25/12/2001,,\n");
    job.write("s.csv", &rows).ok("run");
    assert_eq!(
        lines(&job, "early"),
        "record_id,day / 69997,2001-02-01 / 69998,2001-02-01 / 69999,2001-02-01"
    );
    let total = ROWS * (ROWS - 1) / 2 + ROWS / 10;
    assert_eq!(
        lines(&job, "counts"),
        format!("group,count / ny,{total} / ,0")
    );
    says(
        &job.summary()["warnings"].to_string(),
        &["1 of the 70001", "no weight"],
    );

    let file = File::open(job.path("out/all.parquet")).unwrap();
    let parquet = ParquetRecordBatchReaderBuilder::try_new(file).unwrap();
    assert_eq!(
        parquet.metadata().file_metadata().num_rows() as usize,
        ROWS + 1
    );
    let types = parquet
        .schema()
        .fields()
        .iter()
        .map(|field| field.data_type().to_string());
    assert_eq!(
        Vec::from_iter(types),
        ["Utf8", "Utf8", "Date32", "Utf8", "Float64"]
    );

    job.write("s.csv", rows + ",01/02/2001,ny,1\n");
    job.fails(2, "run", &["s.csv:70004", "has no id"]);
}

#[test]
fn a_conversion_sets_bad_rows_aside() {
    let job = Job::new(
        "sources.s = { path = 's.csv', id = 'id', bad_rows = 'set_aside' }
         fields.a = 'text'",
    );
    job.night(
        "id,a,unread / 9.0,x,k / ,y,l / 2.0,p,m / 3.0,q,r,s / 2.0,other,n / 1.0,z,o / 9.0,x,k",
    );
    assert_eq!(job.columns("records", "record_id,a"), "9,x / 1,z");
    assert_eq!(
        job.columns("bad_rows", "line,text"),
        "3,,y,l / 4,2.0,p / 5,3.0,q,r,s / 6,2.0,other"
    );
    says(
        &job.summary()["warnings"].to_string(),
        &["set aside 4 of its 7 rows"],
    );
    job.source(&format!("id,a / 1,x{}", " / ,y".repeat(11)));
    job.fails(3, "run", &["11 rows that cannot be read"]);
}

#[test]
fn a_conversion_is_refused_if_it_looks_like_an_accident() {
    let fields = "sources.s = { path = 's.csv', id = 'id' }\nfields.a = 'code'\n";
    let rows = |count: usize| String::from_iter((0..count).map(|row| format!(" / {row},k{row}")));
    let job = Job::new(fields);
    job.night(&format!("id,a{}", rows(30)));
    job.source(&format!("id,a{}", rows(10)));
    job.fails(3, "run", &["has 10 records, and had 30"]);
    says(&job.read("out/report.html"), &["was refused"]);
    job.ok("run --force");

    // An entity can be added, but removing it would remove the tables that hold its IDs.
    job.write(
        "rules.toml",
        format!("{fields}entities.thing.match.a = 'same(a)'"),
    )
    .ok("run");
    assert!(!job.path("out/records.csv").exists());
    job.write("rules.toml", fields);
    job.fails(3, "run", &["holds the IDs"]);
}

#[test]
fn counts_group_spellings_and_keep_recoded_names_apart() {
    let job = Job::new(
        "sources.s = { path = 's.csv', columns.tag = { column = 'tags', split = '|' } }
         fields = { age = { type = 'text', recode = { 10 = '18+', 9 = '<18' } }, tag = 'text' }
         [exports]
         ages.count_by = 'age'
         tags = { count_by = ['tag', 'source'], columns = { n = 'count', Tag = 'tag', From = 'source' } }
         none = { count_by = 'tag', where = \"tag = 'z'\" }",
    );
    job.night("age,tags / 10,a 10|A 9 / 9,a 9 / 10,a 9 / ,B / 9,");
    assert_eq!(lines(&job, "ages"), "age,count / <18,2 / 18+,2 / ,1");
    assert_eq!(
        lines(&job, "tags"),
        "n,Tag,From / 3,a 9,s / 1,a 10,s / 1,B,s / 1,,s"
    );
    assert_eq!(lines(&job, "none"), "tag,count");
}

#[test]
fn a_job_with_an_entity_shapes_clusters_and_records_and_forgets_in_them() {
    let job = Job::on_one_source(&format!(
        "{DONORS}golden = {{ year = 'all', total = 'sum(amount)' }}
         [exports]
         sizes = {{ count_by = 'records', weight = 'total', where = \"name != 'Pia'\" }}
         years.count_by = 'year'
         gifts = {{ of = 'records', where = 'year = 2023' }}
         wide = {{ columns = {{ 2024 = 'name' }}, pivot = {{ columns = 'year', values = 'amount' }} }}
         names.pivot = {{ columns = 'name', values = 'year' }}"
    ));
    job.night(GIFTS);
    assert_eq!(lines(&job, "sizes"), "records,count / 1,-4 / 2,9 / 3,0.5");
    assert_eq!(lines(&job, "years"), "year,count / 2023,2 / 2024,3");
    assert_eq!(
        lines(&job, "gifts"),
        "source,record_id,donor_id,name,year,amount / s,1,D0000001,Ida,2023,0.1 / s,4,D0000002,Omar,2023,9"
    );
    assert_eq!(
        lines(&job, "wide"),
        "2024,2023,2024 (2) / Ida,0.1,0.2 / Omar,9, / Rui,,-4 / Pia,,"
    );
    assert_eq!(job.columns("names", "Ida"), "2023; 2024 /  /  / ");
    says(
        &job.summary()["warnings"].to_string(),
        &["wide has no column for the 1 of its records"],
    );

    job.ok("forget s:7");
    for (name, bytes) in job.outputs("out") {
        assert!(!String::from_utf8(bytes).unwrap().contains("Rui"), "{name}");
    }
}

#[test]
fn a_pivot_that_is_too_wide_stops_the_run_before_it_stores() {
    let job = Job::on_one_source(&format!(
        "{DONORS}[exports.wide]\npivot = {{ columns = 'year', values = 'name' }}"
    ));
    let rows = String::from_iter((0..1500).map(|row| format!(" / {row},Ida,{row},1")));
    job.source(&format!("id,name,year,amount{rows}"));
    job.fails(
        2,
        "run",
        &["`year` has 1500 values", "limit of 1500 columns"],
    );
    job.fails(2, "show s:1", &["has not run yet"]);
}

#[test]
fn the_data_package_has_each_column_with_its_type_and_description() {
    let job = Job::on_one_source(
        "fields.zip = { type = 'postcode', description = 'Where it is.' }
         fields.size = { type = 'number', description = '' }
         entities.Home = { match.zip = 'same(zip)', golden.total = 'sum(size)', description = 'Homes.' }
         exports.list = { of = 'records', description = 'A list.', format = 'jsonl', columns = { ZIP = 'zip', size = 'size' } }",
    );
    job.night("id,zip,size / 1,07030,2");
    let package = package(&job);
    let resources = package["resources"].as_array().unwrap();
    let names = resources
        .iter()
        .map(|resource| resource["name"].as_str().unwrap());
    assert_eq!(
        Vec::from_iter(names),
        [
            "contributing",
            "home",
            "changes",
            "old_ids",
            "review",
            "list"
        ]
    );
    assert_eq!(resources[1]["description"], "Homes.");
    assert_eq!(resources[1]["schema"]["fields"][6]["type"], "number");
    assert_eq!(resources[5]["path"], "list.jsonl");
    assert_eq!(
        resources[5]["schema"]["fields"],
        json!([{ "name": "ZIP", "type": "string", "description": "Where it is." }, { "name": "size", "type": "number" }])
    );
    assert_eq!(
        job.read("out/list.jsonl"),
        "{\"ZIP\":\"07030\",\"size\":2}\n"
    );

    let outcome = job.library().run(RunOptions::default()).unwrap();
    let list = outcome.describe("list").unwrap();
    assert_eq!(list.description.as_deref(), Some("A list."));
    assert_eq!(list.columns[1].kind, ColumnKind::Real);
}

#[test]
fn the_library_converts_records_in_memory() {
    let linker = Linker::new("fields.a = 'number'\nexports.counts.count_by = 'a'").unwrap();
    let mut records = Records::default();
    for (id, value) in [("1", "10"), ("2", "9.0"), ("3", "9")] {
        records.add("s", id, [("a", value)]);
    }
    let outcome = linker.link(records, &Prior::default()).unwrap();
    assert_eq!(Vec::from_iter(outcome.table_names()), ["counts"]);
    assert_eq!(
        Vec::from_iter(outcome.table("counts").unwrap().iter()),
        [["9", "2"], ["10", "1"]]
    );
}

#[test]
fn a_wrong_setting_is_named() {
    let fields = "fields = { name = 'text', amount = 'number', count = 'number' }";
    let entity = "entities.e.match.m = 'same(name)'";
    for (has_entity, line, message) in [
        (
            true,
            "entities.e.golden.t = 'sum(name)'",
            "cannot be added up",
        ),
        (
            true,
            "entities.e.golden.name = 'sum(amount)'",
            "already have a column called `name`",
        ),
        (
            true,
            "entities.e.rank_by = 'sum(amount)'",
            "no golden column is `sum(amount)`",
        ),
        (
            true,
            "entities.e.golden.t = 'sum(amount)'\nexports.x.where = \"t > 'x'\"",
            "is a number",
        ),
        (
            true,
            "exports.x = { of = 'records', entity = 'e' }",
            "remove `entity`",
        ),
        (
            true,
            "exports.x = { of = 'records', where = 'any(amount = 1)' }",
            "about one record",
        ),
        (
            true,
            "exports.x = { of = 'records', pivot = { columns = 'name', values = 'name' } }",
            "a row for each cluster",
        ),
        (
            true,
            "exports.x = { count_by = 'name', pivot = { columns = 'name', values = 'name' } }",
            "not both",
        ),
        (
            true,
            "exports.x.pivot.columns = 'name'",
            "`values` is missing",
        ),
        (false, "exports.x.weight = 'amount'", "needs `count_by`"),
        (
            false,
            "exports.x = { count_by = 'name', weight = 'name' }",
            "cannot be added up",
        ),
        (false, "exports.x.count_by = 'nme'", "`name`"),
        (false, "exports.x.count_by = []", "a list of columns"),
        (
            false,
            "exports.x.count_by = 'count'",
            "two columns called `count`",
        ),
        (
            false,
            "exports.x = { count_by = 'name', columns = ['count'] }",
            "without `name`",
        ),
        (false, "exports.x.of = 'clusters'", "needs an entity"),
        (false, "sources.s.mode = 'upsert'", "needs an entity"),
        (false, "sources.s.reference = true", "needs an entity"),
        (false, "job.links = true", "needs an entity"),
        (false, "[[examples]]", "needs an entity"),
    ] {
        let entity = if has_entity { entity } else { "" };
        let error = Linker::new(&format!("{fields}\n{entity}\n{line}")).unwrap_err();
        says(&error.to_string(), &[message]);
    }
}

#[test]
fn profile_writes_a_dictionary_and_never_replaces_one() {
    let job = Job::without_rules();
    job.source("Last Name,=born / Ito,2001-02-03 / Ito,N/A / Varga,");
    job.ok("profile s.csv --to out/dictionary.csv");
    assert_eq!(
        job.columns("dictionary", "column,type,description,filled,distinct"),
        "Last Name,surname,,3,2 / '=born,date,,2,2"
    );
    job.fails(
        2,
        "profile s.csv --to out/dictionary.csv",
        &["exists already"],
    );
    job.fails(
        2,
        "profile s.csv --to dictionary.doc",
        &["End its name in .csv"],
    );
    job.ok("profile s.csv --to dictionary.xlsx");
    says(&job.ok("profile dictionary.xlsx"), &["2 rows, 7 columns"]);
}
