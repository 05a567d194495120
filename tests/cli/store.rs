use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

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
    let outcome = job
        .library()
        .run(RunOptions {
            progress: Some(&meanwhile),
            ..RunOptions::default()
        })
        .unwrap();
    assert_eq!(outcome.id("thing", "s", "2"), Some("T0000002"));
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 2");
}

#[cfg(unix)]
#[test]
fn of_two_runs_at_once_one_exits_while_the_other_still_works() {
    let job = Job::new(TWO_KEYS);
    // A run that has the lock waits for its source.
    assert!(
        Command::new("mkfifo")
            .arg(job.path("s.csv"))
            .status()
            .unwrap()
            .success()
    );
    let mut runs = [(); 2].map(|()| {
        job.command("run")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    });
    let first = (0..2).cycle().find(|&at| {
        std::thread::sleep(Duration::from_millis(10));
        runs[at].try_wait().unwrap().is_some()
    });
    job.source("id,a,b / 1,x,");
    runs.rotate_left(first.unwrap());
    assert_eq!(
        runs.map(|mut run| run.wait().unwrap().code()),
        [Some(3), Some(0)]
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_session_outlasts_idling_and_ends_with_its_machine() {
    let job = Job::new(TWO_KEYS).on_postgres();
    let url = format!(
        "{}&options=-c%20idle_session_timeout=9s%20-c%20synchronous_commit=off",
        job.store("rules.db")
    );
    let settings = "SELECT setting FROM pg_settings \
                    WHERE name IN ('idle_session_timeout', 'synchronous_commit', 'tcp_keepalives_idle') ORDER BY name";
    let rows = idemlink::internal::transaction(&job.library().with_store(url), |database| {
        database.query(settings)
    })
    .unwrap();
    assert_eq!(
        rows.rows().map(|row| row.cell(0)).collect::<Vec<_>>(),
        ["0", "on", "30"]
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_wrong_password_or_option_is_named_and_not_tried_again() {
    let job = Job::new(TWO_KEYS).on_postgres();
    let url = job.source("id,a,b / 1,x,").store("rules.db");
    job.fails(
        2,
        &format!("run --store {url}&ssl_mode=verify-full"),
        &["an option other than", "sslmode"],
    );
    let said = job.exits(1, &format!("run --store {url}&password=wrong"));
    assert!(
        said.contains("Check the user, the password") && !said.contains("Trying again"),
        "{said}"
    );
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
        text.lines()
            .skip(1)
            .map(|line| line.trim_end_matches(','))
            .collect::<Vec<_>>()
            .join(" / ")
    };
    for (table, sql) in [
        (
            "contributing",
            "* FROM idemlink_contributing ORDER BY source, record_id",
        ),
        ("order", "* FROM idemlink_golden_order ORDER BY rank"),
        ("part", "* FROM idemlink_golden_part ORDER BY rank"),
        ("old_ids", "* FROM idemlink_old_ids ORDER BY entity, id"),
        (
            "review",
            "entity, a, b, reason, score FROM idemlink_review ORDER BY position",
        ),
        (
            "changes",
            "entity, change, id, to_id, source, record_id FROM idemlink_changes WHERE run = 2 ORDER BY position",
        ),
    ] {
        assert_eq!(
            job.sql(&format!("SELECT {sql}")),
            in_folder(table),
            "{table}"
        );
        assert_ne!(in_folder(table), "");
    }
    assert_eq!(
        job.sql("SELECT count(*) FROM idemlink_changes WHERE run = 1 AND change = 'created'"),
        "7"
    );
    assert_eq!(
        job.sql("SELECT \"select\" FROM idemlink_contributing WHERE record_id = '10'"),
        "p; q"
    );
}

#[test]
fn no_password_is_printed() {
    let job = Job::new(TWO_KEYS).on_sqlite();
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    job.source("id,a,b / 1,x,");
    for url in [
        format!("postgres://etl:s3cret@{closed_port}/city"),
        format!("postgres://{closed_port}/city?password=s3cret"),
        format!("mysql://etl:s3cret@{closed_port}/city"),
        format!("postgres://etl:a/s3cret@{closed_port}/city"),
        format!("postgres:etl:s3cret@{closed_port}"),
    ] {
        let mut said = vec![
            job.write("rules.toml", TWO_KEYS)
                .command(&format!("run --json --store {url}"))
                .output()
                .unwrap(),
        ];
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

#[cfg(unix)]
#[test]
fn files_are_their_owners_alone() {
    use std::os::unix::fs::PermissionsExt;

    let job = Job::new(TWO_KEYS).on_sqlite();
    job.night("id,a,b / 1,x,").ok("backup copy.db");
    for name in [
        "rules.db",
        "copy.db",
        "out/contributing.csv",
        "out/summary.json",
    ] {
        assert_eq!(
            fs::metadata(job.path(name)).unwrap().permissions().mode() & 0o777,
            0o600
        );
    }
}

#[test]
fn shuffled_rows_and_any_number_of_threads_give_the_same_bytes() {
    let mut job = Job::new(&format!(
        "{TWO_KEYS}never.far = 'differ(prefix(b, 2))'\nreview.near = 'same(prefix(a, 4))'"
    ));
    let row = |id: usize| format!("{id},k{},p{}", id * 7919 % 6000, id * 104_729 % 9000);
    for (threads, step) in [(1, 1), (4, 7)] {
        job.env = vec![("RAYON_NUM_THREADS", threads.to_string())];
        let rows: Vec<String> = (0..10_000).map(|at| row(at * step % 10_000)).collect();
        job.source(&format!("id,a,b / {}", rows.join(" / ")))
            .ok(&format!("run --store {threads}.db --out {threads}"));
    }
    assert_eq!(job.outputs("1").len(), 6);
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
    job.night("id,a,b / 1,x,y")
        .write("rules.toml", rules("family"))
        .ok("run --force");
    assert_eq!(
        job.sql("SELECT family_id FROM idemlink_golden_child"),
        "F0000001"
    );
}

#[test]
fn a_golden_value_that_only_changes_its_origins_is_stored_anew() {
    let job = Job::on_one_source(
        "fields = { a = 'code', b = 'email' }\nentities.thing = { match.a = 'same(a)', golden.b = 'all' }",
    );
    job.night("id,a,b / 1,x,p@example.org; q@example.org / 2,x,")
        .night("id,a,b / 1,x,p@example.org / 2,x,q@example.org");
    assert_eq!(
        job.json("show s:1")["clusters"][0]["golden"][1]["origins"],
        serde_json::json!(["s:1", "s:2"])
    );
}

#[test]
fn a_dry_run_reads_one_night_though_another_commits_meanwhile() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,y,")
        .source("id,a,b / 1,x, / 2,x,");
    let overtake = |progress: Progress| drop((progress.stage == "clean").then(|| job.ok("run")));
    let options = RunOptions {
        dry_run: true,
        progress: Some(&overtake),
        ..Default::default()
    };
    let outcome = job.library().run(options).unwrap();
    assert_eq!(
        (outcome.summary().run, outcome.summary().sources[0].edited),
        (2, 1)
    );
    assert_eq!(job.summary()["run"], 2);
}
