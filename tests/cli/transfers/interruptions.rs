//! Each kind of target, with a kill and a dropped connection in the middle of a delivery.

use std::process::Stdio;
use std::time::Duration;

use super::relay::Relay;
use super::servers::*;
use crate::servers::Bucket;
use crate::support::{Job, says};

const ROWS: usize = 1200;
/// Over half of what a delivery sends.
const MIDWAY: usize = 700_000;

/// Writes the source, with the night's name in each row.
fn write_night(job: &Job, night: &str) {
    let filler = "x".repeat(1000);
    let rows = (0..ROWS).map(|row| format!("{row},K{row},{night} {filler}\n"));
    job.write("s.csv", String::from("id,a,b\n") + &String::from_iter(rows));
}

/// `read` gives what the target holds, as text. `after_break` checks the target after a delivery
/// broke off, given the night before.
fn interrupt(job: &Job, relay: &Relay, read: impl Fn() -> String, after_break: impl Fn(&str)) {
    write_night(job, "monday");
    job.ok("run --production");
    assert_holds(&read(), "monday");

    write_night(job, "tuesday");
    let stalled = relay.stall_after(MIDWAY);
    let mut run = job.command("run --production --force");
    let mut run = run.stdout(Stdio::null()).spawn().unwrap();
    let reached_midway = stalled.recv_timeout(Duration::from_secs(120));
    run.kill().unwrap();
    run.wait().unwrap();
    reached_midway.unwrap();
    relay.mend();
    after_break("monday");
    says(
        &job.ok("deliver --production"),
        &["Delivered `list`, 1,200 rows"],
    );
    assert_holds(&read(), "tuesday");

    write_night(job, "wednesday");
    relay.drop_after(MIDWAY);
    says(
        &job.exits(1, "run --production --force"),
        &["run 3 is stored", "--production"],
    );
    relay.mend();
    after_break("tuesday");
    job.ok("run --production");
    assert_holds(&read(), "wednesday");
}

/// For a target that takes all of a delivery or nothing.
fn interrupt_atomic(job: &Job, relay: &Relay, read: impl Fn() -> String) {
    interrupt(job, relay, &read, |night_before| {
        assert_holds(&read(), night_before)
    });
}

#[track_caller]
fn assert_holds(content: &str, night: &str) {
    let counts = [night, "day"].map(|word| content.to_lowercase().matches(word).count());
    assert_eq!(counts, [ROWS; 2], "{night}");
}

/// A relay to the server of a URL, and that URL by way of it.
fn relayed(url: &str) -> (Relay, String) {
    let (_, after_host) = url
        .split_once("127.0.0.1:")
        .expect("the server is on loopback");
    let port = after_host.split('/').next().unwrap();
    let relay = Relay::to(port.parse().unwrap());
    let url = url.replace(&format!(":{port}"), &format!(":{}", relay.port));
    (relay, url)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_table() {
    let (relay, url) = relayed(&postgres());
    let job = Job::without_rules();
    export(&job, &format!("to = '{url}?schema={}'", unique_name(&job)));
    interrupt_atomic(&job, &relay, || psql(&job, "SELECT * FROM list"));
}

#[test]
#[ignore = "needs an S3 server"]
fn a_bucket() {
    let mut job = Job::without_rules();
    let bucket = Bucket::for_job(&mut job);
    let endpoint = std::env::var("IDEMLINK_TEST_S3").unwrap();
    let (relay, url) = relayed(&endpoint);
    job.env.push(("AWS_ENDPOINT_URL", url));
    export(&job, &format!("to = 's3://{}/lists'", bucket.name));
    let file = format!("{endpoint}/{}/lists/list.csv", bucket.name);
    let signing = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", "test:test"];
    interrupt_atomic(&job, &relay, || output_of(curl(&file).args(signing)));
    assert_eq!(bucket.keys(), ["lists/list.csv"]);
}

#[test]
#[ignore = "needs an SFTP server"]
fn an_sftp_folder() {
    let relay = Relay::to(port("sftp"));
    let mut job = Job::without_rules();
    let url = use_sftp(&mut job, relay.port);
    std::fs::create_dir(job.path("drop")).unwrap();
    export(&job, &format!("to = '{url}drop/'"));
    interrupt_atomic(&job, &relay, || job.read("drop/list.csv"));
    assert_eq!(
        Vec::from_iter(job.outputs("drop").into_keys()),
        ["list.csv"]
    );
    assert_eq!(job.read("drop/list.csv"), job.read("out/list.csv"));
}

#[test]
#[ignore = "needs CKAN"]
fn a_ckan_file() {
    let relay = Relay::to(port("ckan"));
    let mut job = Job::without_rules();
    use_ckan(&mut job, relay.port, "organization = 'city'");
    let read = || from_ckan(only_resource(&unique_name(&job))["url"].as_str().unwrap());
    interrupt_atomic(&job, &relay, read);
}

#[test]
#[ignore = "needs CKAN"]
fn ckan_rows() {
    let relay = Relay::to(port("ckan"));
    let mut job = Job::without_rules();
    use_ckan(
        &mut job,
        relay.port,
        "organization = 'city', datastore = true",
    );
    let dataset = unique_name(&job);
    let state = || only_resource(&dataset)["idemlink_state"].take();
    let read = || datastore(&dataset)["records"].to_string();
    interrupt(&job, &relay, read, |_| assert_eq!(state(), "loading"));
    assert_eq!(state(), "complete");
}
