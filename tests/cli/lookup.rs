use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

use idemlink::Query;
use serde_json::{Value, json};

use crate::support::{Job, TWO_KEYS, says};

/// The exit code, the answers and the complaints.
pub fn ask(job: &Job, options: &str, lines: impl AsRef<[u8]>) -> (Option<i32>, Vec<Value>, String) {
    let input = std::fs::File::open(job.write("lines", lines).path("lines")).unwrap();
    let output = job
        .command(&format!("lookup {options}"))
        .stdin(input)
        .output()
        .unwrap();
    let answers = output
        .stdout
        .lines()
        .map(|line| serde_json::from_str(&line.unwrap()).unwrap());
    (
        output.status.code(),
        answers.collect(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
fn each_line_gets_its_clusters_and_their_rules_and_nothing_is_stored() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,,7 / 3,,7");
    let before = (job.outputs("out"), job.sql("SELECT * FROM idemlink_runs"));
    let (code, answers, _) = ask(
        &job,
        "",
        "\u{FEFF}{\"A\": \" X \", \"b\": 7.0}\r\n\n{\"a\": \"z\", \"colour\": null}",
    );
    let joins = json!([
        { "id": "T0000001", "rule": "by_a", "record": "s:1", "score": 1.0 },
        { "id": "T0000002", "rule": "by_b", "record": "s:2", "score": 1.0 },
    ]);
    let expected = [
        json!({ "run": 1, "entities": [{ "entity": "thing", "id": "T0000002", "is_new": false, "rule": "by_a", "score": 1.0, "joins": joins, "misses": [] }] }),
        json!({ "run": 1, "entities": [{ "entity": "thing", "id": null, "is_new": true, "rule": null, "score": null, "joins": [], "misses": [] }], "unused": ["colour"] }),
    ];
    assert_eq!((code, answers), (Some(0), expected.into()));
    assert_eq!(
        (job.outputs("out"), job.sql("SELECT * FROM idemlink_runs")),
        before
    );
}

#[test]
fn a_bad_line_gets_an_error_and_the_others_their_answers() {
    let job = Job::on_one_source("fields.born = 'date'\nentities.thing.match.born = 'same(born)'");
    says(&ask(&job, "", "").2, &["has not run yet"]);
    job.night("id,born / 1,2022-03-07");
    let lines =
        b"[1]\n{\"bron\": 1}\n{\"source\": \"t\"}\n{\"born\": \"3/7/2022\"}\n\xE9\n{\"born\": \"7 Mar 2022\"}\n";
    let (code, answers, said) = ask(&job, "--json", lines);
    for (answer, words) in answers.iter().zip([
        "one JSON object",
        "did you mean `born`",
        "no source `t`",
        "date_order",
        "UTF-8",
    ]) {
        says(answer["error"].as_str().unwrap(), &[words]);
    }
    assert_eq!(
        (code, answers.len(), &answers[5]["entities"][0]["id"]),
        (Some(2), 6, &json!("T0000001"))
    );
    says(&said, &["standard input:1: ", "standard input:5: "]);
}

#[test]
fn a_record_may_come_with_its_sources_own_columns() {
    let mut job = Job::without_rules();
    let rules = format!(
        "-r {}/fixtures/households/rules.toml --store job.db",
        env!("CARGO_MANIFEST_DIR")
    );
    job.env = vec![("NIGHT", "1".into())];
    job.ok(&format!("run --out out {rules}"));
    let lines = r#"{"Guardian": "McAllister", "House No": 14, "Street": "Alder Street", "Apt": 3, "Child": "Will"}
        {"source": "clinic", "last_name": "Macallister", "TEL": "917-555-0111", "PT_DOB": "20220314"}
        {"Guardian": "Someone", "Home Phone": "212-555-0150"}"#;
    let (_, answers, said) = ask(&job, &format!("--source benefits {rules}"), lines);
    let ids: Vec<_> = answers
        .iter()
        .map(|answer| json!([answer["entities"][0]["id"], answer["entities"][1]["id"]]))
        .collect();
    assert_eq!(
        json!(ids),
        json!([
            ["H0000001", "C0000001"],
            ["H0000001", "C0000001"],
            [null, null]
        ]),
        "{said}"
    );
}

#[test]
fn it_answers_each_line_at_once_and_picks_up_a_newer_run() {
    let job = Job::new(TWO_KEYS);
    let mut lookup = job
        .night("id,a,b / 1,x,")
        .command("lookup")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut output) = (
        lookup.stdin.take().unwrap(),
        BufReader::new(lookup.stdout.take().unwrap()).lines(),
    );
    let mut answer = || {
        writeln!(input, r#"{{"a": "y"}}"#).unwrap();
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()
    };
    assert_eq!(answer()["entities"][0]["is_new"], true);
    job.night("id,a,b / 1,x, / 2,y,");
    let newer = (0..1200).map(|_| answer()).find(|answer| {
        std::thread::sleep(Duration::from_millis(100));
        answer["run"] == 2
    });
    assert_eq!(newer.unwrap()["entities"][0]["id"], "T0000002");
    drop(input);
    assert!(lookup.wait().unwrap().success());
}

#[test]
fn threads_share_a_resolver_which_follows_decisions_erasures_and_the_rule_file() {
    let job = Job::new(TWO_KEYS);
    let resolver = job
        .night("id,a,b / 1,x, / 2,y, / 3,zz,")
        .library()
        .resolver()
        .unwrap();
    let joins = |a: &str| {
        let answer = resolver.lookup(&Query::new([("a", a)])).unwrap();
        answer.entities[0]
            .joins
            .iter()
            .map(|joined| joined.record.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(resolver.refresh().ok(), Some(false));
    job.ok("decide same thing 1 2");
    std::thread::scope(|threads| {
        (0..4).for_each(|_| {
            drop(threads.spawn(|| (0..50).for_each(|_| assert_eq!(joins("zz"), "s:3"))))
        });
        resolver.refresh().unwrap();
    });
    assert_eq!(joins("x"), "s:1 s:2");

    job.write(
        "rules.toml",
        TWO_KEYS.replace("same(a)", "same(prefix(a, 1))"),
    )
    .ok("run");
    resolver.refresh().unwrap();
    assert_eq!((joins("z").as_str(), resolver.run()), ("s:3", 2));
    job.ok("forget 3");
    resolver.refresh().unwrap();
    assert_eq!(joins("z"), "");
}

#[test]
fn the_library_runs_and_looks_up_inside_a_tokio_runtime() {
    for mut builder in [
        tokio::runtime::Builder::new_current_thread(),
        tokio::runtime::Builder::new_multi_thread(),
    ] {
        let job = Job::new("fields.phone = 'phone'\nentities.home.match.by_phone = 'same(phone)'");
        let (library, runtime) = (job.library(), builder.enable_all().build().unwrap());
        let task = runtime.spawn(async move {
            let mut records = idemlink::Records::default();
            records.add("clinic", "7", [("phone", "(212) 555-0100")]);
            library.run(idemlink::RunOptions {
                records,
                ..Default::default()
            })?;
            library
                .resolver()?
                .lookup(&idemlink::Query::new([("phone", "212 555 0100")]))
        });
        assert_eq!(
            runtime.block_on(task).unwrap().unwrap().id("home"),
            Some("H0000001")
        );
    }
}
