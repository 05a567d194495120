//! The servers that `IDEMLINK_TEST_TRANSFERS` and `IDEMLINK_TEST_POSTGRES` name.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::support::Job;

/// The path of one of the servers' files.
pub fn server_file(name: &str) -> PathBuf {
    let folder = std::env::var("IDEMLINK_TEST_TRANSFERS");
    PathBuf::from(folder.expect("IDEMLINK_TEST_TRANSFERS names the servers' folder")).join(name)
}

fn setting(name: &str) -> Value {
    let settings = fs::read(server_file("servers.json")).unwrap();
    serde_json::from_slice::<Value>(&settings).unwrap()[name].take()
}

pub fn port(server: &str) -> u16 {
    setting(server).as_u64().unwrap() as u16
}

pub fn token() -> String {
    setting("token").as_str().unwrap().to_owned()
}

/// A name that no other test has, for a folder, a schema or a dataset.
pub fn unique_name(job: &Job) -> String {
    let folder = job.path("");
    folder
        .file_name()
        .unwrap()
        .to_string_lossy()
        .to_lowercase()
        .replace('.', "")
}

/// A line of known_hosts, with the public key of this name.
pub fn known_host(port: u16, key: &str) -> String {
    let key = fs::read_to_string(server_file(&format!("{key}.pub"))).unwrap();
    format!("[127.0.0.1]:{port} {key}")
}

/// Gives the job a home with a key and a known_hosts, and returns the URL of its own folder.
pub fn use_sftp(job: &mut Job, port: u16) -> String {
    job.write(".ssh/known_hosts", known_host(port, "host_ed25519"));
    job.write(
        ".ssh/id_ed25519",
        fs::read(server_file("id_ed25519")).unwrap(),
    );
    job.env.push(("HOME", job.path("").display().to_string()));
    job.env
        .push(("SSH_AUTH_SOCK", job.path("no-agent").display().to_string()));
    let user = setting("user");
    format!(
        "sftp://{}@127.0.0.1:{port}{}",
        user.as_str().unwrap(),
        job.path("").display()
    )
}

pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

pub fn curl(url: &str) -> Command {
    let mut command = Command::new("curl");
    command.args([
        "--silent",
        "--show-error",
        "--fail-with-body",
        "--noproxy",
        "*",
        url,
    ]);
    command
}

/// Fetches from CKAN, as the user of the token.
pub fn from_ckan(url: &str) -> String {
    output_of(curl(url).args(["--header", &format!("Authorization: {}", token())]))
}

/// The result of a CKAN action, given with its query.
pub fn ckan(action: &str) -> Value {
    let answer = from_ckan(&format!(
        "http://127.0.0.1:{}/api/3/action/{action}",
        port("ckan")
    ));
    serde_json::from_str::<Value>(&answer).unwrap()["result"].take()
}

/// The one resource of a dataset.
pub fn only_resource(dataset: &str) -> Value {
    let mut dataset = ckan(&format!("package_show?id={dataset}"));
    assert_eq!(dataset["num_resources"], 1);
    dataset["resources"][0].take()
}

/// The fields and records of a dataset's one resource.
pub fn datastore(dataset: &str) -> Value {
    let id = only_resource(dataset)["id"].take();
    ckan(&format!(
        "datastore_search?limit=32000&sort=_id&resource_id={}",
        id.as_str().unwrap()
    ))
}

pub fn postgres() -> String {
    std::env::var("IDEMLINK_TEST_POSTGRES").expect("IDEMLINK_TEST_POSTGRES names a database")
}

/// Runs statements in the job's own schema, and returns their rows as CSV.
pub fn psql(job: &Job, sql: &str) -> String {
    let mut command = Command::new("psql");
    command.env("PGOPTIONS", format!("-c search_path={}", unique_name(job)));
    output_of(command.args([
        "--csv",
        "--quiet",
        "--tuples-only",
        &postgres(),
        "--command",
        sql,
    ]))
}

/// A job with the export `list` of the columns `a` and `b`, and these further keys of it.
pub fn exporting(keys: &str) -> Job {
    let job = Job::without_rules();
    export(&job, keys);
    job
}

pub fn export(job: &Job, keys: &str) {
    let rules = format!(
        "sources.s = {{ path = 's.csv', id = 'id' }}
         fields = {{ a = 'code', b = 'text' }}
         entities.thing.match.by_a = 'same(a)'
         [exports.list]
         columns = ['a', 'b']
         {keys}"
    );
    job.write("rules.toml", rules);
}

/// Gives the job a dataset of its own, which is named after it, on the portal at this port.
pub fn use_ckan(job: &mut Job, port: u16, keys: &str) {
    job.env.push(("TOKEN", token()));
    let portal = format!("ckan = 'http://127.0.0.1:{port}', token = '${{TOKEN}}'");
    export(
        job,
        &format!(
            "to = {{ {portal}, dataset = '{}', {keys} }}",
            unique_name(job)
        ),
    );
}
