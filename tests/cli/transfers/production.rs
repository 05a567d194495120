//! What may reach `to`, and what `deliver` sends. The target is a small stand-in for a bucket.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, channel};

use super::servers::exporting;
use crate::servers::{answer, reply};
use crate::support::{Job, says};

struct Setup {
    job: Job,
    /// The path and the length of each request that was accepted.
    requests: Receiver<String>,
    is_refusing: Arc<AtomicBool>,
}

impl Setup {
    fn new() -> Self {
        let (sender, requests) = channel();
        let is_refusing = Arc::new(AtomicBool::new(false));
        let refuses = Arc::clone(&is_refusing);
        let address = answer(move |head| {
            let path = head[0].split(' ').nth(1).unwrap();
            if path == "/hook" {
                sender.send(String::from("notice")).unwrap();
            } else if refuses.load(SeqCst) {
                return reply("403 Forbidden", b"");
            } else {
                let length = head
                    .iter()
                    .find_map(|line| line.strip_prefix("content-length: "));
                sender.send(format!("{path} {}", length.unwrap())).unwrap();
            }
            reply("200 OK", b"")
        });
        let keys = "to = 's3://real/'\ntest_to = 's3://trial/'\n[job]\nnotify = '${HOOK}'";
        let mut job = exporting(keys);
        job.source("id,a,b / 1,007,x / 2,8,y");
        job.env = vec![
            ("HOOK", format!("http://{address}/hook")),
            ("AWS_ENDPOINT_URL", format!("http://{address}")),
            ("AWS_ACCESS_KEY_ID", String::from("test")),
            ("AWS_SECRET_ACCESS_KEY", String::from("test")),
        ];
        Self {
            job,
            requests,
            is_refusing,
        }
    }

    fn received(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }

    fn fail_a_production_run(&self) {
        self.is_refusing.store(true, SeqCst);
        let said = self.job.exits(1, "run --production");
        says(
            &said,
            &[
                "run 1 is stored",
                "s3://real/list.csv",
                "403",
                "--production",
            ],
        );
        assert_eq!(self.received(), ["notice"]);
        self.is_refusing.store(false, SeqCst);
    }
}

#[test]
fn only_a_production_run_reaches_to() {
    let setup = Setup::new();
    let job = &setup.job;
    job.ok("run --dry-run --production");
    assert_eq!(job.json("run")["deliveries"][0]["rows"], 2);
    job.fails(2, "deliver --production", &["run 1 was a trial"]);
    says(&job.ok("deliver"), &["Nothing is left"]);
    job.ok("check");
    assert_eq!(setup.received(), ["/trial/list.csv 14"]);
    job.ok("run --production");
    assert_eq!(setup.received(), ["/real/list.csv 14"]);
}

#[test]
fn deliver_sends_what_the_run_made_once() {
    let setup = Setup::new();
    let job = &setup.job;
    setup.fail_a_production_run();
    job.write("out/list.csv", "edited").write("s.csv", "gone");
    job.fails(2, "deliver", &["run 1 was for production"]);
    job.ok("deliver --production");
    says(&job.ok("deliver --production"), &["Nothing is left"]);
    assert_eq!(setup.received(), ["/real/list.csv 14"]);
    assert!(!job.path("out/.idemlink-outbox/list.jsonl").exists());
}

#[test]
fn rows_that_are_out_of_date_are_not_delivered() {
    let setup = Setup::new();
    let job = &setup.job;
    setup.fail_a_production_run();
    let rules = job.read("rules.toml");
    job.write("rules.toml", rules.replace("['a', 'b']", "['a']"));
    job.fails(2, "deliver --production", &["the export `list` changed"]);
    job.write("rules.toml", rules)
        .write("out/.idemlink-outbox/list.jsonl", "[\"9\",\"z\"]\n");
    job.fails(
        2,
        "deliver --production",
        &["the kept copy of `list` changed"],
    );
    job.ok("forget s:1 --out elsewhere");
    job.fails(2, "deliver --production", &["the last run, 2"]);
    assert!(setup.received().is_empty());
}

#[test]
fn forget_empties_the_outbox_and_delivers_nothing() {
    let setup = Setup::new();
    setup.fail_a_production_run();
    says(&setup.job.ok("forget s:1"), &["all that was delivered"]);
    assert!(!setup.job.path("out/.idemlink-outbox").exists());
    assert!(setup.received().is_empty());
}

#[test]
fn a_job_without_an_entity_delivers_too() {
    let setup = Setup::new();
    let job = &setup.job;
    let rules = job.read("rules.toml");
    job.write(
        "rules.toml",
        rules.replace("entities.thing.match.by_a = 'same(a)'", ""),
    );
    setup.fail_a_production_run();
    job.ok("deliver --production");
    job.ok("run");
    assert_eq!(
        setup.received(),
        ["/real/list.csv 14", "/trial/list.csv 14"]
    );
}

#[test]
fn a_bad_target_stops_the_run_before_it_starts() {
    let setup = Setup::new();
    let job = &setup.job;
    let rules = job.read("rules.toml");
    let typed_token = "{ ckan = 'https://portal.invalid', token = 'a-typed-in-secret-token' }";
    for (old, new, words) in [
        ("columns = ['a', 'b']", "", "must list its `columns`"),
        ("s3://trial/", "s3://real/list.csv", "is also a `to`"),
        ("s3://trial/", "trial/", "nothing can be delivered here"),
        (
            "s3://trial/",
            "${UNSET_TARGET}",
            "`UNSET_TARGET` is not set",
        ),
        (
            "'s3://trial/'",
            "{ url = 's3://trial/', key = 'a' }",
            "no database",
        ),
        (
            "'s3://trial/'",
            "{ url = 's3://trial/', key = 'c' }",
            "unknown heading `c`",
        ),
        ("'s3://trial/'", typed_token, "`dataset` is missing"),
    ] {
        job.write("rules.toml", rules.replace(old, new));
        let said = job.exits(2, "run --mute");
        says(&said, &[words]);
        assert!(
            !said.contains("secret") && !job.path("out").exists(),
            "{said}"
        );
    }
    assert!(setup.received().is_empty());
}
