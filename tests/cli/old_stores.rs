//! A store of each format, as `tests/stores/make` wrote it, opens whole.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::Command;

use flate2::read::GzDecoder;

use crate::support::{Job, says};

fn copy_files(fixture: &Path, job: &Job, folder: &str) {
    for file in fs::read_dir(fixture.join(folder))
        .unwrap()
        .map(Result::unwrap)
        .filter(|file| file.path().is_file())
    {
        job.write(
            Path::new(folder).join(file.file_name()).to_str().unwrap(),
            fs::read(file.path()).unwrap(),
        );
    }
}

fn unpacked(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    GzDecoder::new(File::open(path).unwrap())
        .read_to_end(&mut bytes)
        .unwrap();
    bytes
}

fn restore(format: usize) -> Job {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stores/{format}"));
    let job = Job::without_rules();
    for folder in ["", "out"] {
        copy_files(&fixture, &job, folder);
    }
    if let Some((server, schema)) = job.store("rules.db").split_once("?schema=") {
        job.write(
            "dump.sql",
            String::from_utf8(unpacked(&fixture.join("store.sql.gz")))
                .unwrap()
                .replace("fixture", &format!("\"{schema}\"")),
        );
        let restored = Command::new("psql")
            .args(["--set=ON_ERROR_STOP=1", server, "--file"])
            .arg(job.path("dump.sql"))
            .output();
        assert!(restored.as_ref().unwrap().status.success(), "{restored:?}");
    } else {
        job.write("rules.db", unpacked(&fixture.join("store.db.gz")));
    }
    job
}

fn has_its_tables_and_history(job: &Job) {
    for (table, view) in [
        ("contributing", "contributing ORDER BY source, record_id"),
        ("home", "golden_home ORDER BY rank"),
        ("family", "golden_family ORDER BY rank"),
        ("call_list", "export_call_list"),
    ] {
        let text = job.read(&format!("out/{table}.csv"));
        let rows: Vec<&str> = text
            .lines()
            .skip(1)
            .map(|line| line.trim_end_matches(','))
            .collect();
        assert_eq!(
            job.sql(&format!("SELECT * FROM idemlink_{view}")),
            rows.join(" / ")
        );
    }
    assert_eq!(
        job.sql("SELECT count(*) FROM idemlink_current_home WHERE changed_run > 0"),
        job.table("home").len().to_string()
    );
    assert_eq!(
        job.sql("SELECT * FROM idemlink_members_home ORDER BY source, record_id"),
        job.columns("contributing", "home_id,source,record_id")
    );
    assert_eq!(
        job.sql("SELECT count(*) FROM idemlink_changes WHERE run <= 3"),
        "110"
    );
    assert_eq!(
        job.sql("SELECT a, b FROM idemlink_review"),
        "clinic:6,signups:1"
    );
    assert_eq!(
        job.sql("SELECT verdict, note FROM idemlink_decisions ORDER BY number"),
        "apart,two families / same / undo"
    );
    says(
        &job.ok("show H0000002"),
        &["H0000001", "Nuñez", "merged", "do not call"],
    );
    says(&job.ok("explain clinic:4 clinic:5"), &["apart", "ida"]);
    job.fails(2, "show clinic:9", &["was forgotten"]);
}

#[test]
fn it_has_all_its_tables_and_the_same_night_changes_nothing() {
    for format in 1..=idemlink_store::FORMAT {
        let job = restore(format);
        has_its_tables_and_history(&job);
        let summary = job.json("run");
        assert_eq!(
            (job.changes().as_str(), &summary["sources"][0]["edited"]),
            ("", &0.into())
        );
        // The model in a store of format 1 is of an older version, and is trained again.
        assert_eq!(
            (&summary["run"], &summary["entities"][0]["model"]["is_new"]),
            (&4.into(), &(format == 1).into())
        );
        has_its_tables_and_history(&job);
    }
}

#[test]
fn it_remembers_all_that_a_later_night_needs() {
    for (format, has_state_cache) in
        (1..=idemlink_store::FORMAT).flat_map(|format| [(format, true), (format, false)])
    {
        let job = restore(format);
        if !has_state_cache {
            job.sql("DELETE FROM idemlink_outline");
        }
        // The record that made a merge leaves, one returns, a forgotten one is sent again, and one
        // is new.
        let rows = job
            .read("clinic.csv")
            .replace("link,Nunez,2125550101,5 Ash St,", "3,Haddad,2125550103,,");
        job.write(
            "clinic.csv",
            rows.replace("\nx10,", "\n9,Quarshie,2125550109,,\nnew,Li,,,\nx10,"),
        )
        .ok("run");
        let homes = [
            "H1: clinic:1 | H2: clinic:2 | H3: clinic:3 | H4: clinic:4 ",
            "H49: signups:1 | H50: clinic:5 | H51: signups:2 | H52: clinic:new",
        ];
        says(&job.ids("home"), &homes);
        says(
            &job.ids("family"),
            &["F1: clinic:1 clinic:2 | F3: clinic:3 | F4: clinic:4 clinic:5 "],
        );
        assert!(!job.read("out/contributing.csv").contains("Quarshie"));
        assert_eq!(
            job.columns("call_list", "home_id")
                .matches("H0000001")
                .count(),
            1
        );
        assert!(!job.columns("call_list", "home_id").contains("H0000002"));
    }
}

#[test]
fn members_are_known_only_from_the_last_run_before_a_migration() {
    let job = restore(1);
    job.ok("run");
    for command in ["show H0000001 --run 2", "run --prior-run 2"] {
        job.fails(2, command, &["no history of members", "Name run 3"]);
    }
    says(
        &job.ok("show H0000002 --run 3"),
        &["H0000001", "clinic:link"],
    );
    says(
        &restore(2).ok("show H0000002 --run 2"),
        &["clinic:2, now in H0000001"],
    );
}

#[test]
fn a_migration_keeps_only_digests_of_a_forgotten_name() {
    let job = restore(1);
    job.ok("run");
    assert!(job.try_sql("SELECT * FROM idemlink_forgotten").is_err());
    let erasure = job.sql("SELECT digests FROM idemlink_erasure");
    assert!(
        erasure.contains("clinic") && !erasure.contains("\"9\""),
        "{erasure}"
    );
}

/// Format 1 made the id of such a row of all its columns, the unread ones too.
#[test]
fn rows_without_an_id_keep_their_ids_decisions_and_erasures_through_the_migration() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stores/1-without-id");
    let job = Job::without_rules().on_sqlite();
    copy_files(&fixture, &job, "");
    job.write("rules.db", unpacked(&fixture.join("store.db.gz")));
    assert!(
        String::from_utf8_lossy(&fs::read(job.path("rules.db")).unwrap()).contains("ida.wells")
    );
    for day in ["Monday", "Monday", "Tuesday"] {
        for file in ["forms.csv", "signups.csv"] {
            job.write(file, job.read(file).replace("Monday", day));
        }
        job.ok("run");
        let mut homes = Vec::from_iter(
            job.table("contributing")
                .iter()
                .map(|row| format!("{} {}", row["home_id"], row["name"])),
        );
        homes.sort();
        assert_eq!(
            homes.join(", ").replace("000000", ""),
            "H2 Ng, H3 Osei, H5 Fox, H5 Roe, H7 Li"
        );
    }
    assert!(
        !String::from_utf8_lossy(&fs::read(job.path("rules.db")).unwrap()).contains("ida.wells")
    );
}
