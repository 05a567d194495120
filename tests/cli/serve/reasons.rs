//! The pages say why: rivals, weights, what is decided, and what left a cluster out of an export.

use super::browser::App;
use crate::model::people::{BY_MODEL, Town, person};
use crate::support::{Job, TWO_KEYS, says};

/// A town with a father and a son of one name and home, and a record that could be either. Returns
/// the job, and the names of a record of the father, of one of the son, and of the doubtful one.
fn town_with_namesakes() -> (Job, [String; 3]) {
    let mut town = Town::new().with_families(600, 0.5);
    let first = town.next_id();
    let born = |date| person("ambrose", "quillfeather", date, "4 Tern St");
    town.add([born("1950-03-04"), born("1950-03-04")]);
    town.add([born("1984-11-23"), born("1984-11-23")]);
    town.add([born("")]);
    let job = town.job(BY_MODEL);
    job.ok("run");
    (job, [0, 2, 4].map(|offset| format!("s:{}", first + offset)))
}

fn id_of(job: &Job, record: &str) -> String {
    let shown = job.json(&format!("show {record}"));
    shown["clusters"][0]["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_tie_under_a_model_shows_the_rival_with_its_values_and_weight() {
    let (job, [father, son, doubtful]) = town_with_namesakes();
    let home_id = id_of(&job, &doubtful);
    let (compared, rival) = if id_of(&job, &father) == home_id {
        (son, father)
    } else {
        (father, son)
    };
    let explained = job.json(&format!("explain {compared} {doubtful}"))["entities"][0].take();
    assert_eq!(explained["cause"], "tie");
    assert_eq!(explained["rival"]["record"], doubtful);
    let rival_id = id_of(&job, &rival);
    assert_eq!(explained["rival"]["id"], rival_id);
    let fit = &explained["rival"]["fit"];
    assert!(fit["rival"].as_f64() >= fit["compared"].as_f64(), "{fit}");

    let app = App::start(&job, "");
    let page = app
        .browser()
        .read(&format!("/compare?a={compared}&b={doubtful}"));
    says(
        &page,
        &[
            &format!("The rival, {rival_id}"),
            "1950-03-04",
            "1984-11-23",
        ],
    );
}

#[test]
fn a_tie_by_rules_names_the_other_cluster() {
    let job = Job::on_one_source(
        "fields = { year = 'exact', text = 'text' }\n\
         entities.item = { one_per = 'year', match.text = 'same(text) and differ(year)' }",
    );
    job.night("id,year,text / 1,9,rent / 2,10,rent / 3,10,rent");
    says(&job.ok("explain s:1 s:2"), &["s:1 also fits I0000003"]);
    let app = App::start(&job, "");
    says(
        &app.browser().read("/compare?a=s:1&b=s:2"),
        &[
            "s:1 fits I0000003 as well as I0000002",
            "The rival, I0000003",
        ],
    );
}

#[test]
fn each_weight_stands_beside_the_values_that_it_compared() {
    let mut town = Town::new().with_families(600, 0.5);
    let first = town.next_id();
    let full = person("ambrose", "quillfeather", "1950-03-04", "4 Tern St");
    town.add([person("ambrose", "quillfeather", "", "4 Tern St"), full]);
    town.add([person("zelda", "quilfeather", "1950-03-04", "9 Auk St")]);
    let job = town.job(BY_MODEL);
    job.ok("run");
    assert!(job.joins(first, first + 1));
    let other = first + 2;
    let model = job.json(&format!("explain s:{first} s:{other}"))["entities"][0]["model"].take();
    let weight_of_last = model["fields"][1]["weight"].as_f64().unwrap();

    let app = App::start(&job, "");
    let page = app
        .browser()
        .read(&format!("/compare?a=s:{first}&b=s:{other}"));
    says(
        &page,
        &[
            &format!("last quillfeather ≈ quilfeather {weight_of_last:+.1} typo"),
            // The clusters share a date, which the model could not compare in these two records.
            "born others: 1950-03-04 1950-03-04 0 not compared",
            "Probability that these two records are one:",
            "Probability that all 3 records are one person:",
        ],
    );
}

#[test]
fn candidates_say_what_is_decided() {
    let job = Job::new(&format!("{TWO_KEYS}review.alike = 'levenshtein(a) <= 1'"));
    job.night("id,a,b / 1,kkk1, / 2,kkk2, / 3,kkk3, / 4,kkk4, / 5,zzzz,");
    job.ok("decide apart thing s:1 s:2");
    job.ok("decide same thing s:5 s:1");
    let app = App::start(&job, "");
    let page = app.browser().read("/candidates?entity=thing&id=T0000001");
    let in_order = [
        "T0000005",
        "decided same",
        "T0000003",
        "queued",
        "T0000002",
        "decided apart",
    ];
    let places = in_order.map(|words| page.find(words).expect(words));
    assert!(places.is_sorted(), "{page}");
    says(
        &app.browser().read("/compare?a=s:1&b=s:3"),
        &["T0000005 decided same"],
    );
}

#[test]
fn lists_show_words_in_place_of_digests() {
    let job = Job::on_one_source(
        "fields = { key = 'exact', text = 'text' }\n\
         [entities.item]\n\
         match.both = 'same(key, text)'\n\
         review.alike = 'same(text)'",
    );
    let [a, b, c] = ["a1", "b2", "c3"].map(|digits| digits.repeat(20));
    job.night(&format!(
        "id,key,text / {a},{a},rent / {b},{b},rent / {c},{c},rent"
    ));
    let app = App::start(&job, "");
    for target in ["/queue", "/candidates?entity=item&id=I0000001"] {
        let page = app.browser().read(target);
        says(&page, &["rent"]);
        assert!(
            [&a, &b, &c].iter().all(|digest| !page.contains(*digest)),
            "{page}"
        );
    }
}

const CALLS: &str = r#"
[sources.s]
path = "s.csv"
id = "id"
[sources.calls]
path = "calls.csv"
id = "call"
attach = { home = "home_id" }
[fields]
a = "code"
name = "given_name"
outcome = "text"
day = "date"
[entities.home]
match.by_a = "same(a)"
[entities.child]
within = "home"
match.by_name = "same(name)"
[exports.list]
entity = "home"
where = "(records > 1 or a = 'x and y') and not any(outcome = 'stop')"
"#;

/// A job whose first home has two children, and whose second has one record.
fn job_with_calls() -> Job {
    let job = Job::new(CALLS);
    job.write("calls.csv", "call,home_id,outcome,day\n");
    job.night("id,a,name / 1,k,Ana / 2,k,Ana / 3,k,Leo / 4,l,Kim");
    job
}

fn failed_parts(job: &Job, id: &str) -> serde_json::Value {
    job.json(&format!("show {id}"))["clusters"][0]["outreach"]["exports"][0]["failed_parts"].take()
}

#[test]
fn a_cluster_says_which_part_of_the_last_runs_where_left_it_out() {
    let job = job_with_calls();
    let by_size = "(records > 1 or a = 'x and y')";
    let by_call = "not any(outcome = 'stop')";
    assert_eq!(failed_parts(&job, "H0000001"), serde_json::json!([]));
    assert_eq!(failed_parts(&job, "H0000002"), serde_json::json!([by_size]));

    // The second home stays out, but for more reasons.
    job.write(
        "calls.csv",
        "call,home_id,outcome,day\n1,H0000001,stop,\n2,H0000002,stop,\n",
    );
    job.ok("run");
    assert_eq!(
        failed_parts(&job, "H0000002"),
        serde_json::json!([by_size, by_call])
    );

    job.write("rules.toml", CALLS.replace("'stop'", "'busy'"));
    let app = App::start(&job, "");
    let page = app.browser().read("/cluster?entity=home&id=H0000001");
    says(
        &page,
        &[&format!("left out It fails {by_call} where (records")],
    );
    assert!(!page.contains("busy"), "{page}");
}

#[test]
fn a_cluster_lists_its_calls_in_order_and_its_children() {
    let job = job_with_calls();
    let mut calls = String::from("call,home_id,outcome,day\n");
    calls += "7,H0000001,second,13 Jan 2026\n8,H0000001,first,30 Dec 2025\n";
    job.write("calls.csv", &calls).ok("run");
    calls += "10,H0000001,fourth,\n9,H0000001,third,\n";
    job.write("calls.csv", &calls).ok("run");

    let app = App::start(&job, "");
    let page = app.browser().read("/cluster?entity=home&id=H0000001");
    let (_, rows) = page.split_once("Rejects").unwrap();
    let in_order = [
        "Run 2",
        "outcome first",
        "outcome second",
        "Run 3",
        "outcome third",
        "outcome fourth",
    ];
    let places = in_order.map(|words| rows.find(words).expect(words));
    assert!(places.is_sorted(), "{rows}");
    says(
        &page,
        &[
            "Each child within it 2",
            "C0000001 Ana s:1 , s:2",
            "C0000002 Leo s:3",
        ],
    );
}
