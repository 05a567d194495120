use std::fs;

use idemlink::{Progress, RunOptions};

use crate::support::{Job, TWO_KEYS};

#[test]
fn a_second_run_is_turned_away_but_a_decision_is_not() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,y,");
    let meanwhile = |progress: Progress| {
        if progress.stage == "clean" {
            job.fails(3, "run", &["another run"]);
            job.ok("decide same thing 1 2");
        }
    };
    let outcome = job.library().run(RunOptions { progress: Some(&meanwhile), ..RunOptions::default() }).unwrap();
    assert_eq!(outcome.id("thing", "s", "2"), Some("T0000002"));
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 2");
}

#[test]
fn sql_clients_read_the_tables_of_the_output_folder() {
    let job = Job::new(
        r#"sources.s = { path = "s.csv", id = "id", columns.select = ["b", "c"] }
           fields = { a = "code", select = "exact" }
           entities.order = { match = { by_a = "same(a)", by_b = "same(select)" }, review.near = "levenshtein(a) <= 1" }
           entities.part = { within = "order", match.by_b = "same(select)" }"#,
    );
    job.night("id,a,b,c / B,xx,, / a,yy,it's\t\\N,é / 10,zz,p,q / 9,zy,, / 8,ww,,");
    job.night("id,a,b,c / B,xx,q, / a,yy,it's\t\\N,é / 10,zz,p,q / 9,zy,,");
    let in_folder = |table: &str| {
        let text = job.read(&format!("out/{table}.csv"));
        text.lines().skip(1).map(|line| line.trim_end_matches(',')).collect::<Vec<_>>().join(" / ")
    };
    for (table, sql) in [
        ("contributing", "* FROM idemlink_contributing ORDER BY source, record_id"),
        ("order", "* FROM idemlink_golden_order ORDER BY rank"),
        ("part", "* FROM idemlink_golden_part ORDER BY rank"),
        ("old_ids", "* FROM idemlink_old_ids ORDER BY entity, id"),
        ("review", "entity, a, b, reason, score FROM idemlink_review ORDER BY position"),
        (
            "changes",
            "entity, change, id, to_id, source, record_id FROM idemlink_changes WHERE run = 2 ORDER BY position",
        ),
    ] {
        assert_eq!(job.sql(&format!("SELECT {sql}")), in_folder(table), "{table}");
        assert_ne!(in_folder(table), "");
    }
    assert_eq!(job.sql("SELECT count(*) FROM idemlink_changes WHERE run = 1 AND change = 'created'"), "7");
    assert_eq!(job.sql("SELECT \"select\" FROM idemlink_contributing WHERE record_id = '10'"), "p; q");
}

#[test]
fn a_store_of_a_newer_format_is_refused() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x,").sql("UPDATE idemlink_meta SET value = '999' WHERE key = 'format'");
    job.fails(2, "run", &["format 999", "Upgrade"]);
}

#[test]
fn no_password_is_printed() {
    let job = Job::new(TWO_KEYS).on_sqlite();
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    job.source("id,a,b / 1,x,");
    for url in [
        format!("postgres://etl:s3cret@{closed_port}/city"),
        format!("postgres://{closed_port}/city?password=s3cret"),
        format!("mysql://etl:s3cret@{closed_port}/city"),
        format!("postgres://etl:a/s3cret@{closed_port}/city"),
        format!("postgres:etl:s3cret@{closed_port}"),
    ] {
        let mut said =
            vec![job.write("rules.toml", TWO_KEYS).command(&format!("run --json --store {url}")).output().unwrap()];
        if url.contains("://") {
            said.push(job.command(&format!("run {url}")).output().unwrap());
            for source in [
                format!("url = '{url}'"),
                format!("url = '{url}'\nquery = 'select 1'"),
                format!("url = {url}"),
                format!("path = '{url}'"),
            ] {
                said.push(
                    job.write("rules.toml", TWO_KEYS.replace("path = \"s.csv\"", &source))
                        .command("run")
                        .output()
                        .unwrap(),
                );
            }
        }
        assert!(
            said.iter().all(|output| !output.status.success() && !format!("{output:?}").contains("s3cret")),
            "{said:?}"
        );
    }
}

#[test]
fn a_file_that_is_no_store_is_left_alone() {
    let job = Job::new(TWO_KEYS).on_sqlite();
    let letter = "Dear all,\n".repeat(200);
    job.source("id,a,b / 1,x,").write("rules.db", &letter).fails(2, "run", &["rules.db", "not an Idemlink store"]);
    assert_eq!(job.read("rules.db"), letter);
}

#[test]
fn a_store_that_is_missing_or_behind_the_outputs_is_refused() {
    let job = Job::new(TWO_KEYS).on_sqlite();
    fs::copy(job.night("id,a,b / 2,x,").path("rules.db"), job.path("backup.db")).unwrap();
    job.night("id,a,b / 2,x, / 3,y,").source("id,a,b / 1,z, / 2,x, / 3,y,");
    job.fails(3, "run --store backup.db", &["ends at run 1", "--prior"]);
    job.fails(3, "run --store lost.db", &["missing", "--prior"]);
    job.ok("run --store backup.db --prior out/contributing.csv");
    assert_eq!(job.ids("thing"), "T1: 2 | T2: 3 | T3: 1");
}

#[test]
fn a_run_whose_outputs_cannot_be_written_stores_nothing() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x,").source("id,a,b / 1,x, / 2,y,").write("blocked", "").fails(
        1,
        "run --out blocked/out",
        &["blocked"],
    );
    assert_eq!(job.night("id,a,b / 1,x, / 3,z,").changes(), "created T2");
    assert_eq!(job.summary()["run"], 2);
}

#[test]
fn changes_cover_every_run_since_the_last_whole_folder() {
    let job = Job::new(TWO_KEYS);
    fs::remove_file(job.night("id,a,b / 1,x, / 2,y,").path("out/summary.json")).unwrap();
    // A folder in its place stops the run after its commit.
    job.write("out/summary.json/obstacle", "").source("id,a,b / 1,x, / 3,z,").exits(1, "run");
    fs::remove_dir_all(job.path("out/summary.json")).unwrap();
    assert_eq!(job.night("id,a,b / 1,x, / 3,z, / 4,w,").changes(), "created T3 / retired T2 / created T4");
    assert_eq!(job.night("id,a,b / 1,x, / 3,z, / 4,w,").changes(), "");
}

#[cfg(unix)]
#[test]
fn files_are_their_owners_alone() {
    use std::os::unix::fs::PermissionsExt;

    let job = Job::new(TWO_KEYS).on_sqlite();
    job.night("id,a,b / 1,x,");
    for name in ["rules.db", "out/contributing.csv", "out/summary.json"] {
        assert_eq!(fs::metadata(job.path(name)).unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn shuffled_rows_and_any_number_of_threads_give_the_same_bytes() {
    let mut job =
        Job::new(&format!("{TWO_KEYS}never.far = 'differ(prefix(b, 2))'\nreview.near = 'same(prefix(a, 4))'"));
    let row = |id: usize| format!("{id},k{},p{}", id * 7919 % 6000, id * 104_729 % 9000);
    for (threads, step) in [(1, 1), (4, 7)] {
        job.env = vec![("RAYON_NUM_THREADS", threads.to_string())];
        let rows: Vec<String> = (0..10_000).map(|at| row(at * step % 10_000)).collect();
        job.source(&format!("id,a,b / {}", rows.join(" / "))).ok(&format!("run --store {threads}.db --out {threads}"));
    }
    assert_eq!(job.outputs("1").len(), 5);
    assert!(job.outputs("1") == job.outputs("4"));
}

#[test]
fn a_renamed_parent_gives_its_children_its_new_ids() {
    let rules = |parent: &str| {
        format!(
            "sources.s = {{ path = 's.csv', id = 'id' }}\nfields = {{ a = 'code', b = 'code' }}\n\
             entities.{parent}.match.a = 'same(a)'\nentities.child = {{ within = '{parent}', match.b = 'same(b)' }}"
        )
    };
    let job = Job::new(&rules("home"));
    job.night("id,a,b / 1,x,y").write("rules.toml", rules("family")).ok("run --force");
    assert_eq!(job.sql("SELECT family_id FROM idemlink_golden_child"), "F0000001");
}

#[test]
fn a_golden_value_that_only_changes_its_origins_is_stored_anew() {
    let job = Job::on_one_source(
        "fields = { a = 'code', b = 'email' }\nentities.thing = { match.a = 'same(a)', golden.b = 'all' }",
    );
    job.night("id,a,b / 1,x,p@example.org; q@example.org / 2,x,")
        .night("id,a,b / 1,x,p@example.org / 2,x,q@example.org");
    assert_eq!(job.json("show s:1")["clusters"][0]["golden"][1]["origins"], serde_json::json!(["s:1", "s:2"]));
}

#[test]
fn a_dry_run_reads_one_night_though_another_commits_meanwhile() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,y,").source("id,a,b / 1,x, / 2,x,");
    let overtake = |progress: Progress| drop((progress.stage == "clean").then(|| job.ok("run")));
    let options = RunOptions { dry_run: true, progress: Some(&overtake), ..Default::default() };
    let outcome = job.library().run(options).unwrap();
    assert_eq!((outcome.summary().run, outcome.summary().sources[0].edited), (2, 1));
    assert_eq!(job.summary()["run"], 2);
}
