use std::fs::{self, File};
use std::io::Write;

use flate2::write::GzEncoder;
use idemlink::internal::transaction;
use idemlink_store::{Cell, TableShape, Transaction};
use idemlink_tables::{Format, Rows, write_table};
use idemlink_tables::{ReadOptions, Reader};

use crate::support::{Job, TWO_KEYS};

fn read(path: &std::path::Path) -> Vec<Vec<String>> {
    let mut reader = Reader::open(&path.into(), &ReadOptions::default()).unwrap();
    let mut table = vec![reader.header().to_vec()];
    while let Some(row) = reader.next_row().unwrap() {
        table.push(
            (0..table[0].len())
                .map(|at| row.cell(at).to_owned())
                .collect(),
        );
    }
    table
}

/// Runs both nights of the household fixture, with each source turned by `convert` into what it
/// returns.
fn households(convert: impl Fn(&Job, &str, Vec<Vec<String>>) -> String) -> Vec<Vec<u8>> {
    let fixture = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/households");
    let job = Job::new(TWO_KEYS);
    let night = |night: &str| {
        let mut rules = fs::read_to_string(fixture.join("rules.toml")).unwrap();
        // Not every format can hold the first night's calls, a table without rows.
        job.write(
            "night1/calls.csv",
            fs::read(fixture.join("night1/calls.csv")).unwrap(),
        );
        for source in ["births", "benefits", "clinic", "signups"]
            .into_iter()
            .chain((night != "night1").then_some("calls"))
        {
            let origin = convert(
                &job,
                &format!("{source}_{night}"),
                read(&fixture.join(format!("{night}/{source}.csv"))),
            );
            rules = rules.replace(&format!("path = \"night${{NIGHT}}/{source}.csv\""), &origin);
        }
        job.write("rules.toml", rules.replace("night${NIGHT}", night))
            .ok("run");
        job.outputs("out").into_values()
    };
    ["night1", "night2"].into_iter().flat_map(night).collect()
}

fn as_file(format: Format, gzip: bool) -> impl Fn(&Job, &str, Vec<Vec<String>>) -> String {
    move |job, name, table| {
        let rows = Rows::new(table[0].clone(), table.len() - 1, |at, cell| {
            table[at + 1].iter().for_each(|text| cell(text))
        });
        let (name, mut bytes) = (format!("{name}.{}", format.extension()), Vec::new());
        write_table(&rows, format, &mut bytes).unwrap();
        let mut file = File::create(job.path(&name)).unwrap();
        if gzip {
            GzEncoder::new(file, flate2::Compression::fast()).write_all(&bytes)
        } else {
            file.write_all(&bytes)
        }
        .unwrap();
        format!("path = '{name}'")
    }
}

fn as_database_table(job: &Job, name: &str, table: Vec<Vec<String>>) -> String {
    let key: Vec<&str> = table[0].iter().map(String::as_str).collect();
    let quoted = |cell: &String| {
        if cell.is_empty() {
            String::from("NULL")
        } else {
            format!("'{}'", cell.replace('\'', "''"))
        }
    };
    let rows: Vec<String> = table[1..]
        .iter()
        .map(|row| {
            format!(
                "({})",
                row.iter().map(quoted).collect::<Vec<_>>().join(", ")
            )
        })
        .collect();
    let load = |database: &mut Transaction| {
        database.create_table(
            &TableShape {
                name,
                columns: &key,
                key: 1,
            },
            &vec!["TEXT"; key.len()],
        )?;
        database.query(&format!("INSERT INTO {name} VALUES {}", rows.join(", ")))
    };
    transaction(&job.library().with_store(job.store("crm.db")), load).unwrap();
    format!(
        "url = '{}'\nquery = 'select * from {name}'",
        job.store("crm.db")
    )
}

#[test]
fn the_household_job_gives_the_same_tables_from_every_kind_of_source() {
    let from_csv = households(as_file(Format::Csv, false));
    for format in Format::ALL {
        assert!(households(as_file(format, false)) == from_csv, "{format:?}");
        assert!(
            households(as_file(format, true)) == from_csv,
            "{format:?}, gzipped"
        );
    }
    assert!(households(as_database_table) == from_csv);
}

#[test]
fn every_output_format_holds_the_exact_text_and_serves_as_a_prior() {
    for format in ["parquet", "xlsx", "jsonl"] {
        let job = Job::new(TWO_KEYS);
        job.night("id,a,b / 007,x, / '=2,,=1+1 / 3,z,");
        job.write("rules.toml", format!("job.format = '{format}'\n{TWO_KEYS}"))
            .night("id,a,b / 007,x,=1+1 / '=2,,=1+1");
        let table = |name: &str| read(&job.path(&format!("out/{name}.{format}")));
        assert_eq!(
            table("contributing")[1..],
            [
                ["s", "'=2", "T0000001", "by_b", "", "=1+1"],
                ["s", "007", "T0000001", "by_b", "x", "=1+1"]
            ]
        );
        assert_eq!(
            table("thing"),
            [
                ["thing_id", "rank", "records", "sources", "a", "b"],
                ["T0000001", "1", "2", "1", "x", "=1+1"]
            ]
        );
        assert!(
            job.outputs("out")
                .keys()
                .all(|name| name.ends_with(format) || name == "datapackage.json")
        );

        let before = job.outputs("out");
        job.fails(3, "run --store new.db", &["--prior"]);
        job.ok(&format!(
            "run --store new.db --prior out/contributing.{format}"
        ));
        for name in ["contributing", "thing", "old_ids"].map(|table| format!("{table}.{format}")) {
            assert!(job.outputs("out")[&name] == before[&name], "{name}");
        }
    }
}

#[test]
fn json_lines_have_numbers_and_nulls() {
    let job = Job::new(&format!("job.format = 'jsonl'\n{TWO_KEYS}"));
    let golden = job.night("id,a,b / 1,007,").read("out/thing.jsonl");
    assert_eq!(
        golden,
        "{\"thing_id\":\"T0000001\",\"rank\":1,\"records\":1,\"sources\":1,\"a\":\"007\",\"b\":null}\n"
    );
}

#[test]
fn a_table_that_excel_cannot_hold_is_refused_before_anything_is_stored() {
    let job = Job::new(&format!("job.format = 'xlsx'\n{TWO_KEYS}"));
    job.night("id,a,b / 1,x,")
        .source(&format!("id,a,b / 1,x, / 2,{},", "y".repeat(40_000)));
    job.fails(2, "run", &["contributing.xlsx", "32,767", "`a`", "row 3"]);
    assert_eq!(job.sql("SELECT max(run) FROM idemlink_runs"), "1");
}

#[test]
fn a_programs_own_tables_are_updated_whole_or_not_at_all() {
    let (job, shape) = (
        Job::new(TWO_KEYS),
        TableShape {
            name: "notes",
            columns: &["id", "note"],
            key: 1,
        },
    );
    let write = |note: &str, then: &str| {
        transaction(&job.library(), |database| {
            database.create_table(
                &TableShape {
                    columns: &["id", "note", "kept"],
                    ..shape
                },
                &["INTEGER", "TEXT", "TEXT DEFAULT 'kept'"],
            )?;
            database.upsert(&shape, [[Cell::Number(1), note.into()]].into_iter())?;
            database.query(then)
        })
    };
    assert!(
        write("first", "SELECT 1").is_ok()
            && write("second", "SELECT 1").is_ok()
            && write("third", "SELECT nonsense").is_err()
    );
    assert_eq!(job.sql("SELECT * FROM notes"), "1,second,kept");
}
