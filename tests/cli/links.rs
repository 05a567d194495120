//! The tables `links` and `matches`, and the scores and near misses of a lookup.

use serde_json::{Value, json};

use crate::lookup::ask;
use crate::support::{Job, TWO_KEYS};

const LINK: &str = "entity,a,b,rule,score";
const MATCH: &str = "record_id,match,score,runner_up,runner_up_score";

const FIRMS: &str = "
    [sources]
    register = { path = 'register.csv', id = 'id', reference = true }
    s = { path = 's.csv', id = 'id' }
    [fields]
    name = 'exact'
    zip = 'exact'
    phone = 'exact'
    [entities.firm]
    where = 'not missing(name)'
    match.exact = 'same(name, zip)'
    match.near = 'same(zip) and levenshtein(name) <= 2'
    review.namesakes = 'same(name)'
";
const REGISTER: &str = "id,name,zip,phone\n1,alder,1,\n2,alden,1,\n3,millers,2,\n";

fn with_links(rules: &str) -> Job {
    Job::new(&format!("job.links = true\n{rules}"))
}

fn firms(rules: &str) -> Job {
    let job = Job::new(rules);
    job.write("register.csv", REGISTER);
    job
}

/// A lookup's answer for the first entity.
fn look_up(job: &Job, record: Value) -> Value {
    let (_, answers, said) = ask(job, "--source s", record.to_string());
    assert_eq!(said, "");
    answers[0]["entities"][0].clone()
}

#[test]
fn links_go_by_decisions_then_by_rules_as_listed_and_then_by_strength() {
    let job = with_links(
        "sources.s = { path = 's.csv', id = 'id' }
         fields = { name = 'exact', key = 'exact' }
         entities.thing.match = { near = 'levenshtein(name) <= 2', by_key = 'same(key)' }",
    );
    job.night("id,name,key / 1,abcde,k / 2,abcxy,k / 3,abcdy, / 4,zzzzz,k / 5,qqqqq,");
    job.ok("decide same thing 5 2");
    job.ok("run");
    assert_eq!(
        job.columns("links", LINK),
        "thing,s:2,s:5,decision,1 / thing,s:1,s:3,near,0.8333 / thing,s:2,s:3,near,0.8333 / \
         thing,s:1,s:4,by_key,1"
    );
}

#[test]
fn prior_links_and_assumptions_are_named() {
    let job = with_links(
        "sources.s = { path = 's.csv', id = 'id' }
         fields = { a = 'code', b = 'code', child = 'exact' }
         entities.home = { keep_prior_links = true, match = { by_a = 'same(a)', by_b = 'same(b)' } }
         entities.kid = { within = 'home', assume_one = true, match.named = 'same(child)' }",
    );
    job.night("id,a,b,child / 1,x,, / 2,x,y, / 3,,y,ann");
    job.night("id,a,b,child / 1,x,, / 3,,y,ann");
    assert_eq!(
        job.columns("links", LINK),
        "home,s:1,s:3,prior,0 / kid,s:1,s:3,assumed,0"
    );
}

#[test]
fn the_links_follow_the_format_an_erasure_and_the_key() {
    let job = with_links(TWO_KEYS);
    job.night("id,a,b / 1,x, / 2,x, / secret,x,");
    job.ok("forget s:secret");
    assert_eq!(job.columns("links", "a,b"), "s:1,s:2");

    let rules = format!("job = {{ links = true, format = 'jsonl' }}\n{TWO_KEYS}");
    job.write("rules.toml", rules).ok("run");
    let link: Value = serde_json::from_str(&job.read("out/links.jsonl")).unwrap();
    assert_eq!(link["score"].as_f64(), Some(1.0));
    assert!(!job.path("out/links.csv").exists());

    job.write("rules.toml", TWO_KEYS).ok("run");
    let files = job.outputs("out");
    assert!(!files.keys().any(|name| name.starts_with("links")));
    assert!(!files.contains_key("matches.csv"));
}

#[test]
fn the_names_are_taken_only_in_a_job_that_has_those_tables() {
    let exports = "[exports.links]\n[exports.Matches]";
    let job = Job::new(&format!("{TWO_KEYS}{exports}"));
    job.night("id,a,b / 1,x,");
    assert_eq!(job.columns("links", "thing_id"), "T0000001");

    let job = with_links(&format!("{TWO_KEYS}{exports}"));
    job.fails(2, "check", &["already have a table called `links`"]);
    let job = firms(&format!("{FIRMS}{exports}"));
    job.fails(2, "check", &["already have a table called `Matches`"]);
    let job = with_links(&TWO_KEYS.replace("thing", "links"));
    job.fails(2, "check", &["already have a table called `links`"]);
}

#[test]
fn the_links_replace_no_source() {
    let job = with_links(&TWO_KEYS.replace("s.csv", "out/links.csv"));
    job.write("out/links.csv", "id,a,b\n1,x,\n");
    job.fails(2, "run", &["links.csv"]);
    assert_eq!(job.read("out/links.csv"), "id,a,b\n1,x,\n");
}

#[test]
fn each_other_record_has_its_match_and_its_runner_up_on_one_scale() {
    let job = firms(FIRMS);
    let rows = [
        ("exact,alder,1,", "exact,register:1,1,register:2,0.7361"),
        ("far,millers,9,", "far,,,register:3,0.5"),
        ("indirect,millxyzw,2,", "indirect,register:3,0,,"),
        ("left_out,,1,", "left_out,,,,"),
        ("near,millxys,2,", "near,register:3,0.7222,,"),
        ("new,orchard,3,", "new,,,,"),
    ];
    let records = rows.map(|(record, _)| record).join(" / ");
    job.night(&format!("id,name,zip,phone / {records}"));
    let expected = rows.map(|(_, row)| row).join(" / ");
    assert_eq!(job.columns("matches", MATCH), expected);
}

#[test]
fn a_tie_has_no_match_until_an_analyst_decides() {
    let job = firms(FIRMS);
    job.night("id,name,zip,phone / 1,aldex,1,");
    assert_eq!(job.columns("matches", MATCH), "1,,,register:1,0.7361");
    job.ok("decide same firm s:1 register:2");
    job.ok("run");
    assert_eq!(
        job.columns("matches", MATCH),
        "1,register:2,1,register:1,0.7361"
    );
    job.ok("decide apart firm s:1 register:1");
    job.ok("run");
    assert_eq!(job.columns("matches", MATCH), "1,register:2,1,,");
}

#[test]
fn the_closest_of_several_registers_is_the_match_in_each_entity() {
    let second = "[sources]\nolder = { path = 'older.csv', id = 'id', reference = true }";
    let line = "[entities.line]\nmatch.by_phone = 'same(phone)'";
    let job = firms(&(FIRMS.replace("[sources]", second) + line));
    job.write("older.csv", "id,name,zip,phone\n7,miller,2,555\n");
    job.night("id,name,zip,phone / 1,millers,2,555");
    assert_eq!(
        job.columns("matches", "entity,source,record_id,match,score"),
        "firm,s,1,register:3,1 / line,s,1,older:7,1"
    );
}

#[test]
fn a_lookup_gives_its_score_and_says_why_it_misses() {
    let rules = FIRMS.replace(", reference = true", "") + "never.phones = 'differ(phone)'";
    let job = firms(&rules);
    job.write("register.csv", "id,name,zip,phone\n1,alder,1,11\n");
    job.night("id,name,zip,phone / 1,aldexx,1,22 / 2,aldex,7, / 3,orchard,1,");

    let answer = look_up(&job, json!({ "name": "aldex", "zip": "1", "phone": "22" }));
    let joins = json!([{ "id": "F0000002", "rule": "near", "record": "s:1", "score": 0.9444 }]);
    assert_eq!(
        (&answer["score"], &answer["joins"]),
        (&json!(0.9444), &joins)
    );
    let misses = json!([
        { "id": "F0000001", "record": "register:1", "rule": "near", "score": 0.9444,
          "why_not": "stopped by phones" },
        { "id": "F0000003", "record": "s:2", "rule": "namesakes", "score": 1.0,
          "why_not": "meets only a review rule" },
    ]);
    assert_eq!(answer["misses"], misses);

    let tied = look_up(&job, json!({ "name": "aldex", "zip": "1" }));
    assert_eq!(tied["score"], Value::Null);
    assert_eq!(tied["misses"][1]["why_not"], "tied with another cluster");
}

#[test]
fn a_lookup_finds_the_nearest_among_many_misses() {
    let job = Job::on_one_source(
        "fields = { key = 'exact', town = 'exact', size = 'number' }
         entities.thing.match.by_key = 'same(key)'
         entities.thing.review.alike = 'same(town) and difference(size) <= 99'",
    );
    let rows = Vec::from_iter((10..70).map(|size| format!("{size},k{size},leeds,{size}")));
    job.night(&format!("id,key,town,size / {}", rows.join(" / ")));
    let answer = look_up(&job, json!({ "key": "k50", "town": "leeds", "size": 50.4 }));
    let misses = answer["misses"].as_array().unwrap().iter();
    let records = Vec::from_iter(misses.map(|miss| miss["record"].as_str().unwrap()));
    assert_eq!(records, ["s:51", "s:49", "s:52"]);
}
