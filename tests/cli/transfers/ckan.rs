//! Deliveries to CKAN.

use serde_json::json;

use super::servers::*;
use crate::support::{Job, says};

#[test]
#[ignore = "needs CKAN and an SFTP server"]
fn the_fixture_takes_files_from_sftp_to_the_datastore() {
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/portal");
    let mut job = Job::without_rules();
    let dataset = unique_name(&job);
    let rules = std::fs::read_to_string(format!("{fixture}/rules.toml")).unwrap();
    job.write("rules.toml", rules.replace("pantry-visits-trial", &dataset));
    let url = use_sftp(&mut job, port("sftp"));
    job.env.extend([
        ("DROP", url.replace(job.path("").to_str().unwrap(), fixture)),
        ("TEST_PORTAL", format!("http://127.0.0.1:{}", port("ckan"))),
        ("TEST_PORTAL_TOKEN", token()),
    ]);
    for _ in 0..2 {
        job.ok("run");
    }
    assert_eq!(ckan(&format!("package_show?id={dataset}"))["private"], true);
    says(
        only_resource(&dataset)["description"].as_str().unwrap(),
        &["A row for each visit"],
    );
    let table = datastore(&dataset);
    let fields = table["fields"].as_array().unwrap();
    let types = Vec::from_iter(fields[1..].iter().map(|field| &field["type"]));
    assert_eq!(json!(types), json!(["text", "text", "date", "numeric"]));
    assert_eq!(
        fields[2]["info"]["notes"],
        "The ZIP code of the household's home."
    );
    assert_eq!(table["total"], 5);
    let first = json!({
        "_id": table["records"][0]["_id"],
        "household_id": table["records"][3]["household_id"],
        "zip": "07030",
        "day": "2025-01-14",
        "pounds": 12.5,
    });
    assert_eq!(table["records"][0], first);
}

#[test]
#[ignore = "needs CKAN"]
fn refusals_name_the_cause_and_no_token() {
    let mut job = Job::without_rules();
    job.source("id,a,b / 1,007,x");
    use_ckan(&mut job, port("ckan"), "datastore = true");
    says(
        &job.exits(1, "run --production"),
        &["no such dataset", "`organization`"],
    );
    use_ckan(
        &mut job,
        port("ckan"),
        "organization = 'city', datastore = true",
    );
    job.env.push(("TOKEN", String::from("a-wrong-token")));
    let said = job.exits(1, "deliver --production");
    assert!(
        said.contains("Check the token") && !said.contains("a-wrong-token"),
        "{said}"
    );
    job.env.pop();
    job.ok("deliver --production");

    let rules = job.read("rules.toml");
    job.write(
        "rules.toml",
        rules.replace("['a', 'b']", "{ Code = 'a', n = 'records' }"),
    );
    job.ok("run --production");
    assert_eq!(
        datastore(&unique_name(&job))["records"],
        json!([{ "_id": 1, "Code": "007", "n": 1 }])
    );
    use_ckan(&mut job, port("ckan"), "datastore = false");
    says(
        &job.exits(1, "run --production"),
        &["the resource is rows in the datastore"],
    );
}
