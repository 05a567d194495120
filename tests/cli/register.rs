//! `reference`: matching lists to a register, over several runs.

use serde_json::{Value, json};

use crate::lookup::ask;
use crate::model::people::{BY_MODEL, FIELDS, Person, Town};
use crate::support::{Job, says};

const SOURCES: &str = "
sources.r = { path = 'r.csv', id = 'id', reference = true }
sources.s = { path = 's.csv', id = 'id' }";
const FIRMS: &str = "
fields = { name = 'organization', zip = 'postcode' }
[entities.firm]
keep_prior_links = true
match = { exact = 'same(name, zip)', near = 'same(zip) and levenshtein(name) <= 2' }";
const REGISTER: &str =
    "id,name,zip\n1,Alder Roofing,10031\n2,Alden Roofing,10031\n3,Mill Bakery,10301\n";
/// The first fits one row best, and the second fits two rows equally.
const LIST: &str =
    "id,name,zip / 1,Alder Roofing,10031 / 2,Aldex Roofing,10031 / 3,Mill Bakry,10301";

fn firms() -> Job {
    let job = Job::new(&format!("{SOURCES}{FIRMS}"));
    job.write("r.csv", REGISTER).source(LIST);
    job
}

fn why(job: &Job, records: &str) -> String {
    let explanation = job.json(&format!("explain {records}"));
    let entity = &explanation["entities"][0];
    format!("{} {}", entity["cause"], entity["why"])
}

#[test]
fn explain_and_the_review_queue_name_the_register() {
    let job = firms();
    job.night("id,name,zip / 1,Alder Roofing,10031");
    assert_eq!(job.ids("firm"), "F1: r:1 1 | F2: r:2 | F3: r:3");
    assert_eq!(
        job.columns("review", "a,b,reason"),
        "r:2,s:1,near: would join two rows of the register"
    );
    says(
        &why(&job, "r:1 r:2"),
        &["\"register\"", "both are rows of the register `r`"],
    );
    says(
        &why(&job, "s:1 r:2"),
        &["near links them, but that would join r:1 and r:2, two rows of the register"],
    );
}

#[test]
fn a_same_that_would_join_two_rows_is_refused_unless_one_has_left() {
    let job = firms();
    job.ok("run");
    let refusal = ["r:1 and r:2 would be one firm", "rows of the register `r`"];
    job.fails(2, "decide same firm r:1 r:2", &refusal);
    job.ok("decide same firm s:2 r:1");
    job.fails(2, "decide same firm s:2 r:2", &refusal);

    job.write("r.csv", REGISTER.replace("1,Alder Roofing,10031\n", ""));
    job.ok("run --force");
    job.ok("decide same firm s:2 r:2");
}

#[test]
fn a_source_that_becomes_a_register_is_parted_and_a_renamed_one_is_not() {
    let job = firms();
    job.write(
        "rules.toml",
        format!("{SOURCES}{FIRMS}").replace(", reference = true", ""),
    );
    job.night("id,name,zip / 1,Alden Roofing,10031 / 3,Mill Bakry,10301");
    assert_eq!(job.ids("firm"), "F1: r:1 r:2 1 | F2: r:3 3");
    job.write("rules.toml", format!("{SOURCES}{FIRMS}"))
        .ok("run");
    assert_eq!(job.ids("firm"), "F1: r:2 1 | F2: r:3 3 | F3: r:1");

    let renamed = SOURCES.replace("sources.r = {", "sources.q = { renamed_from = 'r',");
    job.write("rules.toml", format!("{renamed}{FIRMS}"))
        .ok("run");
    assert_eq!(job.ids("firm"), "F1: q:2 1 | F2: q:3 3 | F3: q:1");
}

#[test]
fn a_row_that_leaves_passes_its_id_only_to_a_new_row() {
    let job = firms();
    job.night("id,name,zip / 9,Orchard Taxis,11215");
    job.write(
        "r.csv",
        "id,name,zip\n2,Alden Roofing,10031\n4,Mill Bakers,10301\n",
    );
    job.ok("run --force");
    assert_eq!(job.ids("firm"), "F2: r:2 | F3: r:4 | F4: 9");
    says(&job.changes(), &["retired F1"]);
}

#[test]
fn the_people_of_a_register_share_households_unless_it_lists_those() {
    let entities = "
        fields = { name = 'given_name', phone = 'phone' }
        entities.home.match.phone = 'same(phone)'
        entities.person = { within = 'home', match.name = 'same(name)' }";
    let job = Job::new(&format!("{SOURCES}{entities}"));
    job.write(
        "r.csv",
        "id,name,phone\n1,Ann,212-555-0101\n2,Bo,212-555-0101\n3,Bo,212-555-0101\n",
    );
    job.night("id,name,phone / 1,Ann,212-555-0101");
    assert_eq!(job.ids("home"), "H1: r:1 r:2 r:3 1");
    assert_eq!(job.ids("person"), "P1: r:1 1 | P2: r:2 | P3: r:3");

    let of_homes = SOURCES.replace("true", "'home'");
    job.write("rules.toml", format!("{of_homes}{entities}"))
        .ok("run --force");
    assert_eq!(job.table("home").len(), 4);
    job.write(
        "rules.toml",
        format!("{of_homes}{entities}").replace("'home' }", "'hom' }"),
    );
    job.fails(2, "check", &["`hom`", "`home`?"]);
}

#[test]
fn the_rows_of_a_register_make_no_value_crowded() {
    let job = Job::new(&format!(
        "{SOURCES}\nfields = {{ last = 'surname', home = 'address' }}
         entities.person.match.at_home = 'same(last, home)'"
    ));
    let names = "Abe Bell Cruz Diaz Egan Fox Gray Hill Ito Jones Kim Lee".split(' ');
    let rows: String = names
        .map(|name| format!("{name},{name},1 Mill St\n"))
        .collect();
    job.write("r.csv", format!("id,last,home\n{rows}"));
    job.night("id,last,home / 1,Fox,1 Mill Street");
    says(&job.ids("person"), &["r:Fox 1 |"]);
}

fn table(people: &[Person]) -> String {
    let rows = people.iter().enumerate();
    let rows: String = rows
        .map(|(id, person)| format!("{id},{}\n", person.join(",")))
        .collect();
    format!("id,first,last,born,home\n{rows}")
}

/// A register of 3,000 people, of whom the last two are alike in every field. The list has two
/// records of each of the first 100, and then one of those two.
fn people() -> (Job, Vec<Person>) {
    let mut town = Town::new();
    let mut register: Vec<Person> = (0..2_999).map(|_| town.stranger()).collect();
    register.push(register[2_998].clone());
    let mut list = Vec::new();
    for person in &register[..100] {
        let mut garbled = person.clone();
        garbled[1] = town.typo(&person[1]);
        garbled[3].clear();
        let mut undated = person.clone();
        undated[2].clear();
        list.extend([garbled, undated]);
    }
    list.push(register[2_999].clone());
    let job = Job::new(&format!(
        "{SOURCES}\n{FIELDS}\n{BY_MODEL}\nreview.unsure = 'probability >= 0.2'"
    ));
    job.write("r.csv", table(&register))
        .write("s.csv", table(&list));
    (job, list)
}

fn model_of_last_run(job: &Job) -> Value {
    job.summary()["entities"][0]["model"].take()
}

#[test]
fn a_model_gives_a_row_many_records_and_shares_a_record_between_equal_rows() {
    let (job, _) = people();
    job.ok("run");
    let ids = job.ids("person");
    for row in 0..100 {
        let mut records = [2 * row, 2 * row + 1].map(|id| id.to_string());
        records.sort();
        says(&ids, &[&format!(": r:{row} {} |", records.join(" "))]);
    }
    assert_eq!(
        job.columns("review", "a,b,score"),
        "r:2998,s:200,0.5 / r:2999,s:200,0.5"
    );
    says(
        &job.ok("explain s:200 r:2998"),
        &["other rows of the register"],
    );
}

#[test]
fn a_model_is_trained_again_for_a_longer_list_and_for_another_register() {
    let (job, list) = people();
    job.write("s.csv", table(&list[..50])).ok("run");
    job.write("s.csv", table(&list[..100])).ok("run");
    assert_eq!(model_of_last_run(&job)["is_new"], false);
    job.write("s.csv", table(&list)).ok("run");
    says(
        &model_of_last_run(&job)["drift"].to_string(),
        &["outside the register"],
    );

    job.write(
        "rules.toml",
        job.read("rules.toml").replace("true", "false"),
    );
    job.ok("run --force");
    assert_eq!(model_of_last_run(&job)["is_new"], true);
}

#[test]
fn a_register_alone_links_nothing_and_answers_lookups() {
    let (job, list) = people();
    let rules = job.read("rules.toml");
    let without_list = rules.lines().filter(|line| !line.starts_with("sources.s"));
    job.write("rules.toml", Vec::from_iter(without_list).join("\n"))
        .ok("run");
    assert_eq!(job.table("person").len(), 3_000);

    let [first, last, born, _] = &list[0];
    let query = json!({ "first": first, "last": last, "born": born });
    let (_, answers, _) = ask(&job, "", query.to_string());
    let placement = &answers[0]["entities"][0];
    assert_eq!([&placement["id"], &placement["match"]], ["P0000001", "r:0"]);
}

#[test]
fn init_puts_the_register_first_and_names_it_once() {
    let job = Job::without_rules();
    job.write("r.csv", REGISTER).source(LIST);
    says(
        &job.ok("init r.csv s.csv --reference r.csv"),
        &["Register r: 3 rows", "Source s:"],
    );
    let rules = job.read("rules.toml");
    says(&rules, &["path = \"r.csv\"\nreference = true"]);
    assert_eq!(rules.matches("reference = true").count(), 1);
    assert!(rules.find("[sources.r]") < rules.find("[sources.s]"));
    job.ok("run");
}

#[test]
fn the_recipe_in_the_manual_matches_a_list_to_a_register() {
    let mut town = Town::new();
    let register: Vec<Person> = (0..500).map(|_| town.stranger()).collect();
    // Each of these is the register's row of the same id. The last ten have no row.
    let mut list = register[..110].to_vec();
    for (number, person) in list.iter_mut().enumerate() {
        person[number % 2] = town.typo(&person[number % 2]);
        person[2 + number % 4 / 2].clear();
    }
    let job = Job::without_rules();
    let rows = table(&register);
    let has_left = |line: &&str| (100..110).any(|id| line.starts_with(&format!("{id},")));
    let rows = Vec::from_iter(rows.lines().filter(|line| !has_left(line)));
    job.write("register.csv", rows.join("\n"))
        .write("list.csv", table(&list));
    let truth: String = (0..500).map(|id| format!("{id},{id}\n")).collect();
    job.write("truth.csv", truth);

    job.follow_recipe(include_str!("../../docs/register.md"));
    let matches = job.table("matches");
    assert_eq!(matches.len(), list.len());
    for row in matches {
        let id: usize = row["record_id"].parse().unwrap();
        let wanted = (id < 100).then(|| format!("register:{id}"));
        assert_eq!(row["match"], wanted.unwrap_or_default(), "{row:?}");
    }
}

#[test]
fn a_row_keeps_its_id_when_more_records_join_or_leave_it() {
    let job = firms();
    job.write(
        "rules.toml",
        job.read("rules.toml")
            .replace("keep_prior_links = true", ""),
    );
    job.night(
        "id,name,zip / 1,Mill Bakery,10301 / 2,Mill Bakery,10301 / 3,Taxis,10301 / 4,Taxis,10301",
    );
    assert_eq!(job.ids("firm"), "F1: r:1 | F2: r:2 | F3: r:3 1 2 | F4: 3 4");
    job.write("r.csv", REGISTER.replace("Mill Bakery", "Taxis"))
        .ok("run --force");
    assert_eq!(job.ids("firm"), "F1: r:1 | F2: r:2 | F3: r:3 3 4 | F5: 1 2");
}

#[test]
fn a_run_says_how_many_it_matched_and_what_cost_matches() {
    let job = firms();
    job.source("id,name,zip / 1,Alder Roofing,10031 / 2,Orchard Taxis,11215 / 3,Mill Bakry,10301");
    says(
        &job.ok("run"),
        &["matched    2 of 3 records to the register"],
    );
    assert_eq!(
        job.summary()["entities"][0]["register"]["near_repeated_rows"],
        0
    );
    says(&job.read("out/report.html"), &["register: 2 of 3 records"]);

    job.write("r.csv", format!("{REGISTER}4,MILL BAKERY,10301\n"));
    says(
        &job.ok("run --dry-run --store other.db --out other"),
        &[
            "1 of 3 records",
            "1 of the unmatched come closest to a row that the register repeats",
        ],
    );
    job.write("r.csv", REGISTER.replace("name", "instnm"));
    says(
        &job.ok("run --dry-run --store other.db --out other"),
        &["0 of 3 records", "the register has no column for `name`"],
    );
    job.fails(
        2,
        "evaluate --truth out/matches.csv",
        &["every label is `firm`"],
    );
}

#[test]
fn a_sample_for_training_has_no_two_rows_of_the_register() {
    let (job, _) = people();
    job.ok("run");
    job.ok("sample --for training --size 500 --to pairs.csv");
    let pairs = job.pairs("pairs.csv");
    assert!(pairs.contains("r:2998 s:200"), "{pairs:?}");
    assert!(pairs.iter().all(|pair| pair.contains("s:")), "{pairs:?}");
}
