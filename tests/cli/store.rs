use std::fs::{self, File};

use crate::support::{Job, TWO_KEYS};

#[test]
fn a_second_run_is_turned_away_but_a_decision_is_not() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,y,");
    let lock = File::open(job.path("rules.db.lock")).unwrap();
    lock.lock().unwrap();
    job.fails(3, "run", &["another run"]);
    job.ok("decide same thing 1 2");
    lock.unlock().unwrap();
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 2");
}

#[test]
fn a_file_that_is_no_store_is_left_alone() {
    let job = Job::new(TWO_KEYS);
    let letter = "Dear all,\n".repeat(200);
    job.source("id,a,b / 1,x,").write("rules.db", &letter).fails(2, "run", &["rules.db", "not an Idemlink store"]);
    assert_eq!(job.read("rules.db"), letter);
}

#[test]
fn a_store_that_is_missing_or_behind_the_outputs_is_refused() {
    let job = Job::new(TWO_KEYS);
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

    let job = Job::new(TWO_KEYS);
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
