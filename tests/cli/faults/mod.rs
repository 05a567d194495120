//! Commands that are killed, run out of disk or lose their connection, each at a chosen system
//! call.

mod nights;
mod once;
mod writers;

use std::ops::RangeInclusive;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use fastrand::Rng;

use crate::support::Job;

const NEVER: usize = usize::MAX;

static SABOTEUR: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    // Another process of tests may be using the library, so it is built elsewhere and moved in.
    let (build_folder, library) = (
        tempfile::tempdir_in(folder).unwrap(),
        folder.join("libsaboteur.so"),
    );
    let mut rustc = Command::new("rustc");
    rustc
        .args([
            "--edition=2024",
            "--crate-type=cdylib",
            "tests/saboteur/saboteur.rs",
            "--out-dir",
        ])
        .arg(build_folder.path());
    assert!(
        rustc
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .status()
            .unwrap()
            .success()
    );
    std::fs::rename(build_folder.path().join("libsaboteur.so"), &library).unwrap();
    library
});

/// How many faults each test makes.
fn points() -> usize {
    std::env::var("IDEMLINK_TEST_FAULTS").map_or(20, |count| count.parse().unwrap())
}

fn random() -> Rng {
    Rng::with_seed(std::env::var("IDEMLINK_TEST_SEED").map_or(1, |seed| seed.parse().unwrap()))
}

struct Ended {
    /// None if it was killed.
    code: Option<i32>,
    said: String,
    /// The calls that this kind of fault could have spoilt.
    calls: RangeInclusive<usize>,
    is_spoilt: bool,
}

fn spoil(job: &Job, line: &str, kind: &str, call: usize) -> Ended {
    let mut command = job.command(line);
    let output = command
        .env("LD_PRELOAD", &*SABOTEUR)
        .env("FAULT", format!("{kind} {call}"))
        .output()
        .unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(
        matches!(output.status.signal(), None | Some(9)) && !said.contains("panicked"),
        "{kind} {call}: {said}"
    );
    let calls = said
        .rsplit_once("calls: ")
        .map_or(call, |(_, count)| count.trim().parse().unwrap());
    Ended {
        code: output.status.code(),
        said,
        calls: 1..=calls,
        is_spoilt: calls >= call,
    }
}
