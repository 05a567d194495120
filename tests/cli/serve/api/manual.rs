//! The example in `docs/api.md`.

use std::process::Command;

use super::client::Api;
use crate::support::Job;

/// The manual's first block of code in this language.
fn block(language: &str) -> &'static str {
    let manual = include_str!("../../../../docs/api.md");
    let (_, rest) = manual.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

#[test]
fn the_call_of_a_sign_up_form_works_as_written() {
    let mut job = Job::new(block("toml"));
    let api = Api::start(&mut job);
    let program = block("python");
    assert!(program.lines().count() <= 10);

    let output = Command::new("python3")
        .args(["-c", &program.replace("127.0.0.1:8484", &api.app.host)])
        .envs(job.env.clone())
        .env("no_proxy", "127.0.0.1")
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "H0000001");

    let answer: serde_json::Value = serde_json::from_str(block("json")).unwrap();
    let relative = r#"{"last_name": "McAllister", "phone": "(212) 555-0101"}"#;
    assert_eq!(
        api.send("PUT", "/api/records/signups/32", relative).ok(),
        answer
    );
}
