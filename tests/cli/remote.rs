use crate::servers::{Bucket, serve};
use crate::support::{Job, TWO_KEYS};

const ROWS: &[u8] = b"id,a,b\n1,x,\n2,x,\n";

fn reading(origin: &str) -> Job {
    Job::new(&TWO_KEYS.replace("path = \"s.csv\"", origin))
}

#[test]
fn a_source_on_the_web_keeps_its_query_and_hides_its_secrets() {
    let address = serve("/lists/s.csv?token=s3cret", ROWS.to_vec());
    let job = reading(&format!("path = 'http://{address}/lists/s.csv?token=s3cret'"));
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 2");
    let said = reading(&format!("path = 'http://etl:s3cret@{address}/gone.csv?token=s3cret'")).exits(2, "run");
    assert!(said.contains("gone.csv") && said.contains("no such file") && !said.contains("s3cret"), "{said}");
}

#[test]
fn a_source_in_a_google_bucket() {
    let address = serve("/lists/s%2Ecsv", ROWS.to_vec());
    let mut job = reading("path = 'gs://lists/s.csv'");
    let account = format!(
        r#"{{"gcs_base_url": "http://{address}", "disable_oauth": true, "client_email": "", "private_key": "", "private_key_id": ""}}"#
    );
    job.env = vec![("GOOGLE_SERVICE_ACCOUNT_KEY", account)];
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 2");
}

#[test]
#[ignore = "needs an S3 server"]
fn sources_in_an_s3_bucket_take_wildcards() {
    let mut job = reading("path = 's3://${BUCKET}/lists/{b}/s_*.csv'");
    let bucket = Bucket::for_job(&mut job);
    job.env.push(("BUCKET", bucket.name.clone()));
    job.fails(2, "run", &["there is no file s3://"]);
    for (key, rows) in [
        ("lists/p/s_1.csv", "1,x"),
        ("lists/p/s_2.csv", "2,y"),
        ("lists/q/s_1.csv", "3,z"),
        ("lists/q/old/s_1.csv", "4,w"),
    ] {
        bucket.put(key, format!("id,a\n{rows}\n").as_bytes());
    }
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 2 | T2: 3");
}

#[test]
fn a_query_reads_the_jobs_own_store_and_can_change_nothing() {
    let job = reading("query = 'select n as id, a, b from people'");
    job.sql("CREATE TABLE people (n integer, a text, b double precision)");
    job.ok("run");
    job.sql("INSERT INTO people VALUES (1, '007', 10001.0), (2, NULL, 10001), (3, 'x', 0.5)");
    job.ok("run");
    assert_eq!(
        job.columns("contributing", "record_id,thing_id,a,b"),
        "1,T0000001,007,10001 / 2,T0000001,,10001 / 3,T0000002,x,0.5"
    );
    let rules = job.read("rules.toml");
    job.write("rules.toml", rules.replace("from people", "from peeple")).fails(2, "run", &["rules.toml:3", "peeple"]);
    job.write(
        "rules.toml",
        rules.replace("select n as id, a, b from people", "delete from people returning n as id, a, b"),
    )
    .fails(2, "run", &["read"]);
    assert_eq!(job.sql("SELECT count(*) FROM people"), "3");
}

#[test]
fn a_query_on_a_sqlite_file_that_is_not_there_makes_none() {
    let job = reading("url = 'sqlite:crm.db'\nquery = 'select 1'");
    job.fails(2, "run", &["rules.toml:3", "crm.db"]);
    assert!(!job.path("crm.db").exists());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgresql_types_read_as_a_file_has_them_and_its_password_is_not_stored() {
    let cells = "10001.00::numeric(9,2), 2.50::numeric, 0.1::float8 + 0.2, 1.1::float4, 7::bigint, true, date '2022-03-07', \
                 timestamp '2022-03-07 00:00', timestamp '2022-03-07 09:30', '00731'::char(7), 'NaN'::float8";
    let rows: Vec<String> =
        cells.split(", ").zip('a'..).map(|(cell, id)| format!("select '{id}' as id, ({cell}) as v")).collect();
    let url = std::env::var("IDEMLINK_TEST_POSTGRES").unwrap();
    let sources = rows
        .iter()
        .zip('a'..)
        .map(|(query, name)| format!("sources.{name} = {{ url = '{url}', id = 'id', query = \"{query}\" }}\n"));
    let job =
        Job::new(&format!("{}fields.v = 'exact'\nentities.thing.match.v = 'same(v)'", sources.collect::<String>()))
            .on_sqlite();
    job.ok("run");
    assert_eq!(
        job.columns("contributing", "v"),
        "10001 / 2.5 / 0.3 / 1.1 / 7 / true / 2022-03-07 / 2022-03-07 / 2022-03-07 09:30:00 / 00731 / "
    );
    let stored = [std::fs::read(job.path("rules.db")).unwrap(), job.read("out/summary.json").into_bytes()].concat();
    assert!(!String::from_utf8_lossy(&stored).contains("postgres://"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn both_stores_give_the_same_tables() {
    let [sqlite, postgres] = [Job::on_sqlite, Job::on_postgres].map(|on| {
        let job = on(Job::new(TWO_KEYS));
        let nights = ["a,x, / B,,q / é,z, / 10,w,", "a,x, / B,,q / 9,x,q", "a,x, / B,,q / é,z,"];
        nights.map(|rows| job.night(&format!("id,a,b / {rows}")).outputs("out"))
    });
    assert_eq!(sqlite, postgres);
}
