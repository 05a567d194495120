//! A lookup says what the next run does with that record, where that is the only change.

use std::collections::{BTreeMap, BTreeSet};

use idemlink::{Job, Outcome, Proposal, Query, Resolver, RunOptions, Updates, Verdict};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::clusters::{constrained, large};
use crate::conditions::{Condition, condition, record};
use crate::{Row, records, seeded};

struct Stored {
    job: Job,
    rows: Vec<Row>,
    last: Option<Outcome>,
    folder: tempfile::TempDir,
}

impl Stored {
    fn new(rules: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let rules = format!("job.links = true\n{rules}");
        std::fs::write(folder.path().join("rules.toml"), rules).unwrap();
        // For a source of which no record is handed over.
        std::fs::write(folder.path().join("none.csv"), "a,b\n").unwrap();
        Self {
            job: Job::open(folder.path().join("rules.toml")).unwrap(),
            rows: Vec::new(),
            last: None,
            folder,
        }
    }

    fn run(&mut self, rows: Vec<Row>) {
        self.last = Some(
            self.job
                .run(RunOptions {
                    records: records(&rows),
                    force: true,
                    ..RunOptions::default()
                })
                .unwrap(),
        );
        self.rows = rows;
    }

    /// One that is refused, as a contradiction, is left out.
    fn decide(&self, entity: &str, records: [String; 2], verdict: Verdict) {
        let _ = self.job.decide(
            &[Proposal {
                verdict,
                entity: entity.into(),
                records,
                note: None,
                place: None,
            }],
            "test",
        );
    }

    /// Checks the probes on the run in memory, and then through the store's index.
    fn check(&mut self, probes: &[Row]) {
        self.check_once(probes);
        let mut nothing = Updates::default();
        nothing.force = true;
        // A job has an index from its first update on.
        self.job.update(&nothing).unwrap();
        self.run(self.rows.clone());
        self.check_once(probes);
    }

    fn check_once(&self, probes: &[Row]) {
        let (resolver, last) = (self.job.resolver().unwrap(), self.last.as_ref().unwrap());
        let old_ids: BTreeSet<_> = last
            .old_ids()
            .iter()
            .map(|row| (row[0].clone(), row[1].clone()))
            .collect();
        for probe @ (source, id, _) in probes {
            let others = || {
                self.rows
                    .iter()
                    .filter(|row| (&row.0, &row.1) != (source, id))
            };
            let options = RunOptions {
                records: records(others().chain([probe])),
                dry_run: true,
                ..RunOptions::default()
            };
            let next = self.job.run(options).unwrap();
            for placement in resolver.lookup(&query(probe)).unwrap().entities {
                let (entity, context) = (
                    placement.entity.as_str(),
                    format!("{probe:?}: {placement:?}"),
                );
                let given = next.id(entity, source, id);
                let is_known = |&id: &&str| {
                    old_ids.contains(&(entity.to_owned(), id.to_owned()))
                        || self
                            .rows
                            .iter()
                            .any(|row| last.id(entity, &row.0, &row.1) == Some(id))
                };
                assert_eq!(placement.id.as_deref(), given.filter(is_known), "{context}");
                assert_eq!(
                    placement.is_new,
                    given.is_some_and(|id| !is_known(&id)),
                    "{context}"
                );

                let fellows = others()
                    .filter(|row| given.is_some() && next.id(entity, &row.0, &row.1) == given);
                let joined: BTreeSet<&str> = fellows
                    .filter_map(|row| last.id(entity, &row.0, &row.1))
                    .collect();
                assert!(
                    placement
                        .joins
                        .iter()
                        .map(|join| join.id.as_str())
                        .eq(joined),
                    "{context}"
                );

                let name = format!("{source}:{id}");
                let is_of_probe =
                    |link: &Vec<String>| link[0] == entity && link[1..3].contains(&name);
                let best_link = next.links().unwrap().iter().find(is_of_probe);
                let best_score = best_link.map(|link| link[4].parse().unwrap());
                assert_eq!(placement.score, best_score, "{context}");

                for miss in &placement.misses {
                    let (source, id) = miss.record.split_once(':').unwrap();
                    assert_eq!(last.id(entity, source, id), Some(&*miss.id), "{context}");
                    assert_ne!(next.id(entity, source, id), given, "{context}");
                }

                let table = next.contributing();
                let column = table
                    .header()
                    .iter()
                    .position(|name| *name == format!("{entity}_rule"))
                    .unwrap();
                let row = table.iter().find(|row| (&row[0], &row[1]) == (source, id));
                assert_eq!(
                    placement.rule.unwrap_or_default(),
                    row.map_or(String::new(), |row| row[column].clone()),
                    "{context}"
                );
            }
        }
        check_together(&resolver, probes);
    }
}

fn query((source, id, values): &Row) -> Query {
    let names = [("source", source.clone()), ("record_id", id.clone())];
    Query::new(values.iter().cloned().chain(names))
}

/// Looked up together, the probes get the answers that each gets alone. Each is there twice, and
/// once without its id, so that some would match each other.
fn check_together(resolver: &Resolver, probes: &[Row]) {
    let unnamed = |(source, _, values): &Row| Query::new(values.iter().cloned()).or_source(source);
    let twice = probes.iter().chain(probes).map(query);
    let queries = Vec::from_iter(twice.chain(probes.iter().map(unnamed)));
    let alone = Vec::from_iter(queries.iter().map(|query| resolver.lookup(query)));
    let together = resolver.lookup_many(&queries).unwrap();
    assert_eq!(together.len(), alone.len());
    for ((query, alone), together) in queries.iter().zip(alone).zip(together) {
        assert_eq!(format!("{together:?}"), format!("{alone:?}"), "{query:?}");
    }
}

/// Each is one more line of the rule file.
pub fn features(inner: &Condition) -> [String; 6] {
    [
        format!("keep_prior_links = true\nreview.unsure = '{inner:?}'"),
        String::from("where = \"not missing(a) or missing(b)\""),
        format!("[entities.part]\nwithin = 'thing'\nassume_one = true\nmatch.inner = '{inner:?}'"),
        String::from(
            "[entities.group]\nmatch = { both = 'same(thing) or same(c, b)', far = 'same(a) and differ(thing)' }",
        ),
        String::from("[entities.near]\nmatch.words = 'nearest(words, 1) and same(a)'"),
        String::from(
            "[sources]\np.path = 'none.csv'\nq = { path = 'none.csv', where = 'not missing(name)' }\nr.path = 'none.csv'",
        ),
    ]
}

proptest! {
    #![proptest_config(seeded(40))]

    /// The probes are new records, edits, and records that return.
    #[test]
    fn a_lookup_agrees_with_the_next_run(
        case in constrained(),
        (inner, chosen) in (condition(), vec(proptest::bool::weighted(0.3), 6)),
        absent in vec(vec(1..22_usize, 0..4), 3),
        (others, undone) in (vec((0..30_usize, record(4)), 6), 0..8_usize),
    ) {
        let mut chosen = chosen;
        // With a register, the rule file lists the sources already.
        chosen[5] &= !case.registers.contains(&true);
        let features = features(&inner).into_iter().zip(chosen).filter_map(|(line, is_chosen)| is_chosen.then_some(line));
        let (mut stored, rows) = (Stored::new(&features.fold(case.rules(), |rules, line| rules + "\n" + &line)), case.rows());
        let pair = |&(a, b, _): &(usize, usize, bool)| [a, b].map(|at| case.name(at).to_string());
        for (night, absent) in absent.iter().enumerate() {
            stored.run(rows.iter().enumerate().filter(|(at, _)| !absent.contains(at)).map(|(_, row)| row.clone()).collect());
            for decision in case.standing().iter().skip(night).step_by(3) {
                stored.decide("thing", pair(decision), if decision.2 { Verdict::Same } else { Verdict::Apart });
            }
        }
        case.standing().get(undone).into_iter().for_each(|decision| stored.decide("thing", pair(decision), Verdict::Undo));
        let other = |(at, record): &(usize, crate::conditions::Record)| match rows.get(*at) {
            Some((source, id, _)) => (source.clone(), id.clone(), record.values()),
            None => (String::from(["p", "q", "r"][at % 3]), format!("{:03}+", at - rows.len()), record.values()),
        };
        let returning = absent[2].iter().filter_map(|&at| rows.get(at).cloned());
        stored.check(&others.iter().map(other).chain(returning).collect::<Vec<_>>());
    }
}

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn no_index_of_a_lookup_loses_a_link(case in large()) {
        let (mut stored, mut rows) = (Stored::new(&case.rules()), case.rows());
        let probes = rows.split_off(rows.len() - 5);
        stored.run(rows);
        stored.check(&probes);
    }
}

/// One of 300 people, perhaps with a slip.
pub fn person(at: usize) -> Row {
    let mix = |number: usize, salt: usize| {
        ((number * 7 + salt) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 20
    };
    let word = |number: u64| {
        (0..7)
            .map(|at| char::from(b'a' + (mix(number as usize, at) % 26) as u8))
            .collect::<String>()
    };
    let (person, slip) = (mix(at, 0) as usize % 300, mix(at, 1) % 8);
    let mut values = BTreeMap::from([
        ("first", word(mix(person, 2) % 60)),
        ("last", word(100 + mix(person / 2, 3) % 200)),
        (
            "born",
            format!(
                "{}-03-{}",
                1940 + mix(person, 4) % 70,
                10 + mix(person, 5) % 19
            ),
        ),
        ("phone", format!("212555{:04}", person / 2)),
    ]);
    match slip {
        0 | 1 => drop(
            values
                .get_mut(["first", "last"][slip as usize])
                .unwrap()
                .remove(3),
        ),
        2..5 => drop(values.remove(["born", "phone", "phone"][slip as usize - 2])),
        _ => {}
    }
    (String::from("s"), at.to_string(), Vec::from_iter(values))
}

#[test]
fn a_lookup_by_a_model_agrees_with_the_next_run() {
    let mut stored = Stored::new(
        "fields = { first = 'given_name', last = 'surname', born = 'date', phone = 'phone' }
         entities.person.match = { by_phone = 'same(phone, first)', likely = 'probability >= cut' }",
    );
    stored.run((0..500).map(person).collect());
    assert!(
        stored.last.as_ref().unwrap().summary().entities[0]
            .rules
            .iter()
            .all(|(_, records)| *records > 50)
    );
    stored.check(&Vec::from_iter((500..540).map(person)));
}

proptest! {
    #![proptest_config(seeded(25))]

    /// The probes succeed records that have left, return under other ids, and take the ids of
    /// others.
    #[test]
    fn a_lookup_knows_the_records_that_have_left(
        nights in crate::nights::nights(),
        is_counter in any::<bool>(),
        probes in vec((0..14_u8, [0..6_u8, 0..5, 0..3]), 4),
    ) {
        let mut stored = Stored::new(
            "sources = { s = { path = 'none.csv', id = 'a' }, calls = { path = 'calls.csv', attach.thing = 'thing' } }
             fields = { a = 'exact', b = 'exact', c = 'exact' }
             entities.thing.match = { by_a = 'same(a)', by_b = 'same(b)' }
             entities.part = { within = 'thing', assume_one = true, match.by_c = 'same(c)' }",
        );
        let row = |id: u8, keys: &[u8; 3]| -> Row {
            let values = ["a", "b", "c"].into_iter().zip(keys).filter(|(_, key)| **key > 0);
            (String::from("s"), id.to_string(), values.map(|(field, key)| (field, key.to_string())).collect())
        };
        for (number, night) in nights.iter().enumerate() {
            let calls = if number == 0 { "thing\n" } else { "thing\nT0000001\n" };
            std::fs::write(stored.folder.path().join("calls.csv"), calls).unwrap();
            let rows = night.iter().zip(0..).map(|((&id, keys), place)| row(if is_counter { place } else { id }, keys));
            stored.run(rows.collect());
        }
        let returning = nights[0].values().take(5).map(|keys| row(40, keys));
        stored.check(&Vec::from_iter(probes.iter().map(|(id, keys)| row(*id, keys)).chain(returning)));
    }
}

pub const BY_SIMILARITY: &str = "fields = { name = 'text', price = 'number' }
    entities.product.match.likely = 'probability >= cut'
    entities.product.review.unsure = 'probability >= 0.2'";

/// A product as one of two shops lists it. One in ten is a variant of the one before, and so
/// its rival.
pub fn product(shop: &str, at: usize) -> Row {
    let family = if at % 10 == 7 { at - 1 } else { at };
    let mut of_family = fastrand::Rng::with_seed(family as u64);
    let mut of_listing = fastrand::Rng::with_seed(at as u64 + 1000 * shop.len() as u64);
    let mut words: Vec<String> = (0..4)
        .map(|_| (0..6).map(|_| of_family.lowercase()).collect())
        .collect();
    words.remove(of_listing.usize(..4));
    if of_listing.usize(..10) > 0 {
        words.push(["anthracite", "vermilion", "turquoise"][at % 3].to_owned());
    }
    let price = (10 + of_family.u32(..300) + of_listing.u32(..3)).to_string();
    let values = vec![("name", words.join(" ")), ("price", price)];
    (shop.to_owned(), at.to_string(), values)
}

#[test]
fn a_lookup_weighs_rivals_as_the_next_run_does() {
    for threshold in ["cut", "0.8"] {
        let mut stored = Stored::new(&BY_SIMILARITY.replace("cut", threshold));
        let rows = (0..150).flat_map(|at| [product("p", at), product("qq", at)]);
        let (probes, rows): (Vec<_>, Vec<_>) =
            rows.partition(|row| row.0 == "p" && row.1.ends_with('7'));
        stored.run(rows);
        let summary = stored.last.as_ref().unwrap().summary();
        let model = &summary.entities[0].model.as_ref().unwrap().model;
        assert_eq!(model.duplicate_free, ["p", "qq"]);
        stored.check(&probes);
    }
}
