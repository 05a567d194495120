//! Sources in a `data.json` catalog.

use serde_json::json;

use crate::servers::serve;
use crate::support::{Job, TWO_KEYS};

/// Runs a job whose source has these keys, and which must exit with `code` and say these words.
fn run(keys: &str, code: i32, words: &[&str]) -> Job {
    let [people, pets] = ["id,a,b\n1,x,\n2,x,\n", "id,a,b\n7,y,\n"].map(|table| {
        format!(
            "http://{}/rows?as=file",
            serve("/rows?as=file", table.into())
        )
    });
    let file =
        |title, kind, url: &str| json!({ "title": title, "mediaType": kind, "downloadURL": url });
    let catalog = json!({ "dataset": [
        { "title": "City  People", "modified": "2020-01-31", "distribution": [
            { "accessURL": "a page" },
            file("As JSON", "application/json", &pets),
            file("As CSV", "text/csv", &people),
        ] },
        { "title": "Pets", "identifier": "pets-1", "distribution": [
            file("2023", "text/csv", &people),
            file("2024", "text/csv", &pets),
        ] },
        { "title": "Pets", "identifier": "pets-2", "distribution": [file("", "text/csv", "s.csv")] },
    ] });
    let address = serve("/data.json", format!("\u{feff}{catalog}").into());
    let source = format!("catalog = 'http://{address}/data.json'\n{keys}");
    let job = Job::new(&TWO_KEYS.replace("path = \"s.csv\"", &source));
    crate::support::says(&job.exits(code, "run"), words);
    job
}

#[test]
fn a_dataset_is_found_by_its_title_or_identifier() {
    assert_eq!(
        run("dataset = 'city people'", 0, &[]).ids("thing"),
        "T1: 1 2"
    );
    assert_eq!(
        run("dataset = 'pets-1'\ndistribution = '2024'", 0, &[]).ids("thing"),
        "T1: 7"
    );
}

#[test]
fn an_unclear_choice_is_refused_with_the_choices() {
    run(
        "dataset = 'People'",
        2,
        &["The nearest are: \"City  People\""],
    );
    run("dataset = 'Pets'", 2, &["\"pets-1\", \"pets-2\""]);
    run(
        "dataset = 'pets-1'",
        2,
        &["`distribution`", "\"2023\", \"2024\""],
    );
    run("dataset = 'pets-2'", 2, &["no `downloadURL` on the web"]);
    run("", 2, &["`dataset` is missing"]);
}

#[test]
fn max_age_goes_by_the_catalog() {
    // The file's server would say 2024, which is 1,430 days later.
    let since_2024 = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 86_400 - 19_723;
    let keys = |days| {
        format!(
            "dataset = 'City People'\nmax_age = '{} days'",
            since_2024 + days
        )
    };
    run(&keys(1400), 3, &["max_age"]);
    run(&keys(1440), 0, &[]);
}
