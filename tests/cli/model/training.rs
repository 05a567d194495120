use super::people::{BY_MODEL, FIELDS, Town, person};
use crate::support::{Job, says};

#[track_caller]
fn is_near(found: &serde_json::Value, wanted: f64, slack: f64) {
    assert!(
        (found.as_f64().unwrap() - wanted).abs() <= slack,
        "{found} is not within {slack} of {wanted}"
    );
}

fn level<'a>(model: &'a serde_json::Value, field: &str, level: &str) -> &'a serde_json::Value {
    let named = |list: &'a serde_json::Value, name: &str| {
        list.as_array()
            .unwrap()
            .iter()
            .find(|item| item["name"] == name)
            .unwrap()
    };
    named(&named(&model["fields"], field)["levels"], level)
}

#[test]
fn training_recovers_the_rates_that_made_the_data() {
    let (mut town, (singles, doubles)) = (Town::new(), (1500, 1500));
    // Per field, how often a second record has a typo, and how often a stranger's value.
    let rates = [(0.20, 0.05), (0.08, 0.10), (0.0, 0.03), (0.0, 0.25)];
    for number in 0..singles + doubles {
        let (person, other) = (town.stranger(), town.stranger());
        let mut again = person.clone();
        for (field, (typo, replaced)) in rates.into_iter().enumerate() {
            match town.random.f64() {
                draw if draw < typo => again[field] = town.typo(&person[field]),
                draw if draw < typo + replaced => again[field].clone_from(&other[field]),
                _ => {}
            }
        }
        town.add(
            [person]
                .into_iter()
                .chain((number < doubles).then_some(again)),
        );
    }
    let model = town.job(BY_MODEL).model();
    for (field, (typo, replaced)) in ["first", "last", "born", "home"].into_iter().zip(rates) {
        is_near(
            &level(&model, field, "same")["share"],
            1.0 - typo - replaced,
            0.03,
        );
        is_near(&level(&model, field, "typo")["share"], typo, 0.025);
        is_near(&level(&model, field, "different")["share"], replaced, 0.025);
    }
    let matches = model["relations"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|relation| relation["is_match"] == true);
    let (share, records) = (
        matches
            .map(|relation| relation["share"].as_f64().unwrap())
            .sum::<f64>(),
        4500.0,
    );
    is_near(
        &(share * records * (records - 1.0) / 2.0).into(),
        doubles as f64,
        60.0,
    );
}

#[test]
fn relatives_stay_apart_unless_the_entity_is_a_household() {
    let town = Town::new().with_families(150, 0.5);
    let score = town.job(BY_MODEL).score();
    is_near(&score["precision"], 1.0, 0.01);
    is_near(&score["recall"], 1.0, 0.01);

    for household in [
        "model.relatives = 'together'",
        "[entities.member]\nwithin = 'person'\nmatch.name = 'same(first)'",
    ] {
        let job = town.job(&format!("{BY_MODEL}\n{household}"));
        job.ok("run");
        is_near(&job.summary()["entities"][0]["clusters"], 150.0, 3.0);
    }
}

#[test]
fn a_file_without_duplicates_gets_no_links_until_one_comes() {
    let mut town = Town::new().with_families(400, 0.0);
    let job = town.job(BY_MODEL);
    job.ok("run");
    assert_eq!(job.score()["pairs"], 0);

    let (id, newcomer) = (town.next_id(), town.stranger());
    town.add([newcomer.clone(), newcomer]);
    town.write(&job);
    job.ok("run");
    assert!(job.joins(id, id + 1));
    assert_eq!(job.score()["pairs"], 1);
}

#[test]
fn twenty_rows_are_enough() {
    let job = Town::new().with_families(6, 0.4).job(BY_MODEL);
    let score = job.score();
    assert!(
        (15..30).contains(&score["records"].as_u64().unwrap())
            && score["true_pairs"].as_u64() > Some(2),
        "{score}"
    );
    assert!(
        score["precision"] == 1.0 && score["recall"].as_f64() > Some(0.8),
        "{score}"
    );
}

#[test]
fn a_nearly_empty_column_and_no_records_at_all_do_no_harm() {
    let mut town = Town::new();
    for number in 0..60 {
        let [first, last, born, _] = town.stranger();
        let home = if number < 2 { "1 Ash St" } else { "" };
        town.add(vec![
            person(&first, &last, &born, home);
            1 + usize::from(number % 3 == 2)
        ]);
    }
    let job = town.job(BY_MODEL);
    assert_eq!(job.score()["f1"], 1.0);
    assert!(
        !job.model().to_string().contains("null"),
        "a weight is not finite"
    );

    let empty = Town::new().job(BY_MODEL);
    empty.ok("run");
    town.write(&empty);
    says(&empty.ok("run"), &["model      trained on 80 records"]);
}

#[test]
fn swapped_names_nicknames_and_rare_values_count() {
    let mut town = Town::new().with_families(120, 0.5);
    for _ in 0..40 {
        let [_, _, born, home] = town.stranger();
        town.add([person("Maria", "Garcia", &born, &home)]);
    }
    let id = town.next_id();
    town.add([
        person("Tomasz", "Witek", "1971-03-04", "8 Fir St"),
        person("Witek", "Tomasz", "1971-03-04", ""),
    ]);
    town.add([
        person("William", "Oduya", "1980-05-06", "9 Fir St"),
        person("Bill", "Oduya", "1980-05-06", ""),
    ]);
    town.add([
        person("Ines", "Quarshie", "1966-07-08", "7 Fir St"),
        person("Ines", "Quarshie", "", ""),
    ]);
    town.add([person("Maria", "Garcia", "", "")]);
    let job = town.job(BY_MODEL);
    job.ok("run");
    assert!(
        [0, 2, 4]
            .iter()
            .all(|offset| job.joins(id + offset, id + offset + 1))
    );
    assert_eq!(job.score()["precision"], 1.0);
}

#[test]
fn a_pinned_weight_holds_at_once() {
    let town = Town::new().with_families(80, 0.6);
    let job = town.job(BY_MODEL);
    job.ok("run");
    let found = job.score()["pairs"].as_u64().unwrap();
    job.write(
        "rules.toml",
        job.read("rules.toml") + "model.weights.home = { different = -50 }\n",
    );
    assert_eq!(level(&job.model(), "home", "different")["weight"], -50.0);
    says(
        &job.ok("check"),
        &["(as stored)", "different -50.0 (pinned)"],
    );
    assert!(
        job.score()["pairs"].as_u64().unwrap() < found - 10,
        "those who moved are still linked"
    );

    job.write(
        "rules.toml",
        job.read("rules.toml").replace("different", "diferent"),
    );
    job.fails(2, "check", &["rules.toml:5", "`different`"]);
}

#[test]
fn a_pin_on_different_dates_covers_those_a_generation_apart() {
    let town = Town::new().with_families(80, 0.6);
    for (pins, weight) in [
        ("different = -9", -9.0),
        ("different = -9, generation = -20", -20.0),
    ] {
        let job = town.job(&format!("{BY_MODEL}\nmodel.weights.born = {{ {pins} }}"));
        assert_eq!(level(&job.model(), "born", "generation")["weight"], weight);
    }
}

#[test]
fn row_order_and_threads_change_nothing() {
    let town = Town::new().with_families(300, 0.5);
    let run = |threads: &str, is_reversed: bool| {
        let mut job = town.job(&format!(
            "{BY_MODEL}\nreview.unsure = 'probability >= 0.02'"
        ));
        job.env.push(("RAYON_NUM_THREADS", threads.to_owned()));
        let text = job.read("s.csv");
        let mut lines: Vec<&str> = text.lines().collect();
        if is_reversed {
            lines[1..].reverse();
        }
        job.write("s.csv", lines.join("\n")).ok("run");
        (
            job.sql("SELECT model FROM idemlink_models"),
            job.outputs("out"),
        )
    };
    assert!(run("1", false) == run("4", true));
}

#[test]
fn nearest_finds_the_most_similar_texts() {
    let job = Job::on_one_source(
        "fields.title = 'text'\n[entities.paper]\nblock = ['nearest(title, 1)']\nmatch.any = 'not missing(title)'",
    );
    job.night(
        "id,title / 1,a survey of record linkage / 2,record linkage: a short survey / 3,query plans for spatial joins / \
         4,spatial joins and their query plans / 5,a theory of gardening / 6,hedgehogs / 7,theory of gardening",
    );
    assert_eq!(job.ids("paper"), "P1: 1 2 | P2: 3 4 | P3: 5 7 | P4: 6");
}

/// Two lists of one town, each with one record per person. `extra` gives a further cell from a
/// list, a home and a person.
fn two_lists(kind: &str, extra: impl Fn(usize, usize, usize) -> String) -> Job {
    let mut town = Town::new();
    let (mut lists, mut truth, mut count) = (
        [String::new(), String::new()],
        String::from("source,record_id,person\n"),
        0,
    );
    for home in 0..200 {
        let [_, last, _, address] = town.stranger();
        for _ in 0..town.random.usize(2..6) {
            let first = town.stranger()[0].clone();
            count += 1;
            for (at, list) in lists.iter_mut().enumerate() {
                let first = if town.random.f64() < 0.1 {
                    town.typo(&first)
                } else {
                    first.clone()
                };
                *list += &format!(
                    "{count},{first},{last},{address},{}\n",
                    extra(at, home, count)
                );
                truth += &format!("{},{count},{count}\n", ["s", "t"][at]);
            }
        }
    }
    let job = Job::new(&format!(
        "sources = {{ s = {{ path = 's.csv', id = 'id' }}, t = {{ path = 't.csv', id = 'id' }} }}\n\
         fields = {{ first = 'given_name', last = 'surname', home = 'address', extra = '{kind}' }}\n{BY_MODEL}"
    ));
    for (name, list) in ["s.csv", "t.csv"].into_iter().zip(lists) {
        job.write(name, format!("id,first,last,home,extra\n{list}"));
    }
    job.write("truth.csv", truth);
    job
}

#[test]
fn what_a_home_shares_does_not_make_it_one_person() {
    let jobs = [
        two_lists("number", |_, home, _| (home * 7919 % 5000).to_string()),
        two_lists("code", |list, home, _| {
            (10_000 + (home + 200 * list) * 7919 % 80_000).to_string()
        }),
        two_lists("date", |list, home, _| {
            format!(
                "{}-{:02}-{:02}",
                2010 + list,
                1 + home % 12,
                1 + home * 11 % 28
            )
        }),
    ];
    jobs.iter()
        .for_each(|job| is_near(&job.score()["f1"], 1.0, 0.03));
}

#[test]
fn ages_ten_years_apart_are_one_age() {
    let job = two_lists("number", |list, _, person| {
        (person * 37 % 80 + 10 * list).to_string()
    });
    is_near(&level(&job.model(), "extra", "shifted")["share"], 1.0, 0.05);
}

#[test]
fn the_tenants_of_a_building_are_not_one_household() {
    let (mut town, mut rows, mut truth) = (Town::new(), String::new(), String::new());
    let streets: Vec<String> = (0..20)
        .map(|_| town.stranger()[3].split_once(' ').unwrap().1.to_owned())
        .collect();
    for building in 0..400 {
        let (street, zip) = (&streets[building % 20], 10_000 + building % 20 * 137);
        for flat in 0..if building % 4 == 0 { 12 } else { 1 } {
            let last = town.stranger()[1].clone();
            for member in 0..town.random.usize(1..4) {
                let ([first, _, born, _], id) =
                    (town.stranger(), format!("{building}-{flat}-{member}"));
                let unit = if town.random.usize(..10) == 0 {
                    String::new()
                } else {
                    format!("Apt {}", flat + 1)
                };
                rows += &format!(
                    "{id},{first},{last},{born},{} {street} {unit},{zip},B{}\n",
                    building + 1,
                    building * 7919
                );
                truth += &format!("{id},{building}-{flat}\n");
            }
        }
    }
    let fields = FIELDS.replace(" }", ", zip = 'postcode', building = 'code' }");
    let job = Job::on_one_source(&format!(
        "{fields}\n{BY_MODEL}\nmodel.relatives = 'together'"
    ));
    job.write(
        "s.csv",
        format!("id,first,last,born,home,zip,building\n{rows}"),
    );
    let score = job
        .write("truth.csv", format!("record_id,person\n{truth}"))
        .score();
    assert!(score["f1"].as_f64().unwrap() > 0.95, "{score}");
}
