//! A night in stages gives the tables of one machine, however the records are spread.

mod cluster;
mod continuity;
mod forgetting;

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::sync::Arc;

use idemlink::arrow_array::{ArrayRef, RecordBatch, StringArray};
use idemlink::{Decision, Linker, Outcome, Prior, Proposal, Records, Verdict};
use idemlink_distributed::RunRequest;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::clusters::{constrained, large};
use crate::conditions::condition;
use crate::links::one_wide_cluster;
use crate::lookup::{BY_SIMILARITY, features, person, product};
use crate::nights::nights;
use crate::{Row, seeded};
use cluster::Cluster;

/// The same nights on one machine and on many.
#[derive(Default)]
struct Twins {
    prior: Prior,
    cluster: Cluster,
    shards: usize,
}

/// A field's first value is in the column of its name, and any second in `NAME2`.
fn batches(sources: &[&str], columns: &[&str], rows: &[Row]) -> Vec<(String, RecordBatch)> {
    let batch = |&source: &&str| {
        let of_source = || rows.iter().filter(move |row| row.0 == source);
        let column = |&name: &&str| {
            let cell = |row: &'_ Row| {
                let mut values = row
                    .2
                    .iter()
                    .filter(|(field, _)| *field == name.trim_end_matches('2'));
                if name == "id" {
                    Some(row.1.clone())
                } else {
                    values
                        .nth(usize::from(name.ends_with('2')))
                        .map(|value| value.1.clone())
                }
            };
            (
                name.to_owned(),
                Arc::new(of_source().map(cell).collect::<StringArray>()) as ArrayRef,
            )
        };
        (
            source.to_owned(),
            RecordBatch::try_from_iter(columns.iter().map(column)).unwrap(),
        )
    };
    sources.iter().map(batch).collect()
}

impl Twins {
    fn new(shards: usize) -> Self {
        Self {
            shards,
            ..Self::default()
        }
    }

    /// Nothing where both refuse the input.
    fn night(
        &mut self,
        linker: &Linker,
        sources: &[(String, RecordBatch)],
        decisions: Vec<Decision>,
    ) -> Option<Outcome> {
        let (mut records, mut prior) = (Records::default(), self.prior.clone());
        sources
            .iter()
            .for_each(|(name, batch)| records.add_batch(name, batch.clone()));
        decisions
            .iter()
            .for_each(|decision| prior.decide(decision.clone()));
        let one = linker.link(records, &prior);
        let models = one
            .as_ref()
            .map(|outcome| outcome.saved_models().clone())
            .unwrap_or_default();
        let orders = RunRequest {
            models,
            decisions,
            force: true,
            records_per_shard: usize::MAX,
            fewest_shards: self.shards,
            ..RunRequest::default()
        };
        let (one, (tables, finished)) = match (one, self.cluster.night(linker, sources, orders)) {
            (Ok(one), Ok(many)) => (one, many),
            (Err(one), Err(many)) if discriminant(&one) == discriminant(&many) => return None,
            (one, many) => panic!(
                "{:?} on one machine, and {:?} on many",
                one.err(),
                many.err()
            ),
        };
        assert_eq!(tables.len(), one.table_names().count());
        for (name, rows) in tables {
            let table = one.table(&name).unwrap();
            let mut expected: Vec<_> = table.iter().collect();
            expected.sort();
            expected.insert(0, table.header().to_vec());
            assert_eq!(rows, expected, "{name}");
        }
        let mut objections = [
            one.summary().objections.clone(),
            serde_json::from_value(finished.summary["objections"].clone()).unwrap(),
        ];
        objections[0].retain(|objection| !objection.starts_with("forcing it would lose"));
        objections.iter_mut().for_each(|list| list.sort());
        assert_eq!(objections[0], objections[1]);
        self.prior = one.to_prior();
        Some(one)
    }
}

const COLUMNS: [&str; 15] = [
    "id", "a", "a2", "b", "b2", "c", "c2", "name", "name2", "words", "words2", "size", "size2",
    "place", "place2",
];

fn with_sources(rules: &str, options: [&str; 3], registers: [bool; 3]) -> Linker {
    let columns = COLUMNS[1..]
        .chunks(2)
        .map(|pair| format!("{} = {pair:?}", pair[0]))
        .collect::<Vec<_>>()
        .join(", ");
    let source = |((name, options), is_register)| {
        format!(
            "[sources.{name}]\nid = 'id'\nreference = {is_register}\ncolumns = {{ {columns} }}\n{options}\n"
        )
    };
    let sources: String = ["p", "q", "r"]
        .into_iter()
        .zip(options)
        .zip(registers)
        .map(source)
        .collect();
    Linker::new(&format!(
        "{rules}\n{sources}[job]\nlinks = true\n[job.guards]\nmin_source_records = 3\nmin_field_loss = 2\nfree_id_changes = 1"
    ))
    .unwrap()
}

fn decision(linker: &Linker, records: [String; 2], verdict: Verdict) -> Decision {
    linker
        .decision(
            &Proposal {
                verdict,
                entity: "thing".into(),
                records,
                note: None,
                place: None,
            },
            "test",
        )
        .unwrap()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn random_rules_give_the_tables_of_one_machine(
        case in constrained(),
        (inner, chosen) in (condition(), vec(vec(proptest::bool::weighted(0.4), 4), 2)),
        (options, shards) in (vec(any::<bool>(), 3), 1..6_usize),
        edits in vec(vec((0..22_usize, proptest::option::of(0..22_usize)), 0..5), 4),
    ) {
        let crowded = "a = { type = 'exact', crowded = { per = 'name', above = 2 } }";
        let rules = case.fields_and_entity().replacen(r#"a = "exact""#, if options[0] { crowded } else { "a = 'exact'" }, 1);
        let linker = |chosen: &Vec<bool>| {
            let lines = features(&inner).into_iter().zip(chosen).filter_map(|(line, &is_chosen)| is_chosen.then_some(line));
            let option = |at: usize, line| if options[at] { line } else { "" };
            let sources = ["", option(1, "where = 'not missing(name)'"), option(2, "mode = 'upsert'")];
            with_sources(&lines.fold(rules.clone(), |rules, line| rules + "\n" + &line), sources, case.registers)
        };
        let (linkers, rows, mut twins) = (Vec::from_iter(chosen.iter().map(linker)), case.rows(), Twins::new(shards));
        for (night, edits) in edits.iter().enumerate() {
            // A record leaves, or takes another's values.
            let edited = |(at, row): (usize, &Row)| match edits.iter().find(|edit| edit.0 == at) {
                Some((_, other)) => Some((row.0.clone(), row.1.clone(), rows[(*other)? % rows.len()].2.clone())),
                None => Some(row.clone()),
            };
            let (tonight, linker) = (Vec::from_iter(rows.iter().enumerate().filter_map(edited)), &linkers[usize::from(night == 2)]);
            let decisions = case.standing().into_iter().skip(night).step_by(3).map(|(a, b, is_same)| {
                let verdict = if night == 3 { Verdict::Undo } else if is_same { Verdict::Same } else { Verdict::Apart };
                decision(linker, [a, b].map(|at| case.name(at).to_string()), verdict)
            });
            let undone = case.standing().into_iter().take(usize::from(night == 3));
            let undone = undone.map(|(a, b, _)| decision(linker, [a, b].map(|at| case.name(at).to_string()), Verdict::Undo));
            let outcome = twins.night(linker, &batches(&["p", "q", "r"], &COLUMNS, &tonight), decisions.chain(undone).collect());
            prop_assert!(outcome.is_some());
        }
    }

    #[test]
    fn no_index_loses_a_link_between_shards(case in large()) {
        let linker = with_sources(&case.fields_and_entity(), [""; 3], case.registers);
        prop_assert!(Twins::new(23).night(&linker, &batches(&["p", "q", "r"], &COLUMNS, &case.rows()), Vec::new()).is_some());
    }
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn a_wide_cluster_has_the_links_of_one_machine(case in one_wide_cluster()) {
        let linker = with_sources(&case.fields_and_entity(), [""; 3], case.registers);
        prop_assert!(Twins::new(3).night(&linker, &batches(&["p", "q", "r"], &COLUMNS, &case.rows()), Vec::new()).is_some());
    }
}

proptest! {
    #![proptest_config(seeded(120))]

    /// Merges that are undone, records that return, and rows that follow their IDs.
    #[test]
    fn ids_and_attached_rows_last_as_on_one_machine(nights in nights(), keep in any::<bool>(), callers in vec(0..20_u8, 8)) {
        let linker = Linker::new(&format!(
            "sources = {{ s = {{ id = 'id', columns.size = 'id' }}, calls = {{ attach.thing = 'thing', rejects.b = 'wrong' }} }}
             fields = {{ a = 'exact', b = 'exact', c = 'exact', size = 'number' }}
             exports.list = {{ entity = 'thing', where = 'calls = 0', columns = ['rank', 'thing_id', 'b'] }}
             [entities.thing]
             keep_prior_links = {keep}
             match = {{ by_a = 'same(a)', by_b = 'same(b)' }}
             golden = {{ calls = 'count(calls)', size = 'sum(size)', usual = 'mean(size)' }}
             rank_by = ['calls asc', 'b desc', 'usual']
             [entities.part]
             within = 'thing'
             assume_one = true
             match.by_c = 'same(c)'"
        ))
        .unwrap();
        let (mut twins, mut calls) = (Twins::new(4), Vec::new());
        for (night, caller) in nights.iter().zip(callers) {
            let row = |(record, keys): (&u8, &[u8; 3])| -> Row {
                let values = ["a", "b", "c"].into_iter().zip(keys).filter(|(_, key)| **key > 0);
                ("s".into(), format!("{record}.0"), values.map(|(field, key)| (field, key.to_string())).collect())
            };
            let records = batches(&["s"], &["id", "a", "b", "c"], &Vec::from_iter(night.iter().map(row)));
            let sources = [records, batches(&["calls"], &["thing", "wrong"], &calls)].concat();
            let outcome = twins.night(&linker, &sources, Vec::new()).unwrap();
            let called = outcome.id("thing", "s", &caller.to_string()).map(|id| vec![("thing", id.to_owned()), ("wrong", "1".into())]);
            calls.extend(called.map(|values| (String::from("calls"), String::new(), values)));
        }
    }
}

#[test]
fn a_model_links_as_on_one_machine_though_a_key_is_shared_by_thousands() {
    let linker = Linker::new(
        "fields = { first = 'given_name', last = 'surname', born = 'date', phone = { type = 'phone', crowded = false } }
         entities.person.match.likely = 'probability >= cut'",
    )
    .unwrap();
    let (mut twins, columns) = (Twins::new(5), ["id", "first", "last", "born", "phone"]);
    let first = twins.night(
        &linker,
        &batches(&["s"], &columns, &Vec::from_iter((0..1500).map(person))),
        Vec::new(),
    );
    assert!(first.unwrap().summary().entities[0].clusters < 400);

    let namesake = |at: usize| {
        let (mut row, alike) = (person(at), BTreeMap::from_iter(person(30).2));
        row.2
            .iter_mut()
            .filter(|(field, _)| at >= 1500 && *field != "first")
            .for_each(|(field, value)| {
                *value = alike.get(field).unwrap_or(value).clone();
            });
        row
    };
    assert!(
        twins
            .night(
                &linker,
                &batches(&["s"], &columns, &Vec::from_iter((20..3000).map(namesake))),
                Vec::new()
            )
            .is_some()
    );
}

#[test]
fn a_model_that_one_machine_would_renew_is_refused() {
    let linker = Linker::new(
        "fields = { first = 'given_name', last = 'surname', born = 'date' }
         entities.person.match.likely = 'probability >= cut'",
    )
    .unwrap();
    let sources = |rows: Vec<Row>| batches(&["s"], &["id", "first", "last", "born"], &rows);
    let people = |count| Vec::from_iter((0..count).map(person));
    let mut twins = Twins::new(5);
    let sample = twins.night(&linker, &sources(people(500)), Vec::new());
    let models = sample.unwrap().saved_models().clone();
    let night = |rows| {
        let request = RunRequest {
            models: models.clone(),
            decisions: Vec::new(),
            force: false,
            records_per_shard: usize::MAX,
            fewest_shards: 5,
            ..RunRequest::default()
        };
        let finished = Cluster::default().night(&linker, &sources(rows), request);
        finished.map(drop).map_err(|error| error.to_string())
    };
    let walk_in = |number: usize| {
        let values = [("first", "Walk"), ("last", "Inn"), ("born", "1980-01-01")];
        let values = values.map(|(field, value)| (field, value.to_owned()));
        (String::from("s"), format!("w{number}"), values.to_vec())
    };

    // Given the renewed model, many machines agree with one again.
    let grown = twins.night(&linker, &sources(people(1100).split_off(20)), Vec::new());
    assert_ne!(grown.unwrap().saved_models(), &models);

    assert_eq!(night(people(600)), Ok(()));
    assert!(
        night(people(1100))
            .unwrap_err()
            .contains("more than doubled")
    );
    let with_walk_ins = people(500).into_iter().chain((0..60).map(walk_in));
    let refusal = night(with_walk_ins.collect()).unwrap_err();
    assert!(
        refusal.contains("60 records have one name and date"),
        "{refusal}"
    );
}

#[test]
fn the_order_of_dates_is_that_of_the_whole_column() {
    let linker =
        Linker::new("fields.born = 'date'\nentities.person.match.born = 'same(born)'").unwrap();
    let night = |twins: &mut Twins, dates: &[&str]| {
        let row = |(at, &date): (usize, &&str)| {
            (
                String::from("s"),
                at.to_string(),
                vec![("born", date.to_owned())],
            )
        };
        let rows = Vec::from_iter(dates.iter().enumerate().map(row));
        twins
            .night(
                &linker,
                &batches(&["s"], &["id", "born"], &rows),
                Vec::new(),
            )
            .map(|outcome| outcome.summary().entities[0].clusters)
    };
    let twins = &mut Twins::new(7);
    assert_eq!(night(twins, &["03/04/2020", "2020-04-03"]), None);
    assert_eq!(
        night(twins, &["03/04/2020", "2020-04-03", "25/12/2020"]),
        Some(2)
    );
    assert_eq!(night(twins, &["03/04/2020", "2020-04-03"]), Some(1));
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn kept_and_filtered_rows_settle_dates_as_on_one_machine(
        nights in vec(vec(vec((0..6_u8, 0..5_usize), 0..4), 2), 1..5),
        options in vec(proptest::sample::select(vec!["", ", mode = 'upsert'"]), 2),
        filter in proptest::sample::select(vec!["", ", where = 'day(seen) < 20'"]),
    ) {
        let linker = Linker::new(&format!(
            "sources.s = {{ id = 'id'{}{filter} }}
             sources.calls = {{ id = 'id', attach.thing = 'thing'{}{filter} }}
             fields.seen = 'date'
             entities.thing.match.seen = 'same(seen)'
             exports.list.where = 'not any(seen = 2020-04-03)'",
            options[0], options[1]
        ))
        .unwrap();
        let night = |twins: &mut Twins, rows: &[Vec<(u8, usize)>]| {
            let dates = ["2020-01-01", "25/12/2020", "12/26/2021", "03/04/2020", "2020-04-03"];
            let of_source = |(source, dated_ids): (&str, &Vec<(u8, usize)>)| {
                let row = |(id, date): (u8, usize)| (source.to_owned(), id.to_string(), vec![("seen", dates[date].into()), ("thing", "T0000001".into())]);
                Vec::from_iter(BTreeMap::from_iter(dated_ids.iter().copied()).into_iter().map(row))
            };
            let rows: Vec<Row> = ["s", "calls"].into_iter().zip(rows).flat_map(of_source).collect();
            twins.night(&linker, &batches(&["s", "calls"], &["id", "seen", "thing"], &rows), Vec::new()).is_some()
        };
        let twins = &mut Twins::new(3);
        prop_assert!(night(twins, &[vec![(0, 0)]]));
        for rows in &nights {
            night(twins, rows);
        }
    }
}

#[test]
fn two_columns_of_one_field_must_agree_in_their_order_of_dates() {
    let linker = Linker::new(
        "sources.s = { id = 'id', columns.born = ['born', 'born2'] }
         fields.born = 'date'
         entities.person.match.born = 'same(born)'",
    )
    .unwrap();
    let row = |day: usize, second: &str| {
        (
            String::from("s"),
            day.to_string(),
            vec![
                ("born", format!("5/{day}/2020")),
                ("born", second.to_owned()),
            ],
        )
    };
    let rows: Vec<Row> = (13..23)
        .map(|day| row(day, "25/4/2020"))
        .chain([row(23, "3/4/2020")])
        .collect();
    let sources = batches(&["s"], &["id", "born", "born2"], &rows);
    assert!(Twins::new(3).night(&linker, &sources, Vec::new()).is_none());
}

#[test]
fn a_mixed_cluster_is_accepted_until_it_doubles_as_on_one_machine() {
    let linker = Linker::new(
        "fields = { key = 'code', mail = 'email' }\nentities.person.match.key = 'same(key)'",
    )
    .unwrap();
    let twins = &mut Twins::new(4);
    let objections = [60, 90, 119, 120].map(|count| {
        let row = |id: usize| {
            (
                String::from("s"),
                id.to_string(),
                vec![
                    ("key", "TBD".into()),
                    ("mail", format!("m{id}@example.org")),
                ],
            )
        };
        let sources = batches(
            &["s"],
            &["id", "key", "mail"],
            &Vec::from_iter((0..count).map(row)),
        );
        twins
            .night(&linker, &sources, Vec::new())
            .unwrap()
            .summary()
            .objections
            .len()
    });
    assert_eq!(objections, [1, 0, 0, 1]);
}

#[test]
fn rivals_are_weighed_as_on_one_machine() {
    let linker = Linker::new(BY_SIMILARITY).unwrap();
    let mut twins = Twins::new(5);
    for products in [0..400, 30..450] {
        let rows = products.flat_map(|at| [product("p", at), product("qq", at)]);
        let sources = batches(
            &["p", "qq"],
            &["id", "name", "price"],
            &Vec::from_iter(rows),
        );
        let outcome = twins.night(&linker, &sources, Vec::new()).unwrap();
        assert!(outcome.summary().entities[0].clusters < 600);
    }
}

/// The model either links the records, or only finds the runners-up.
#[test]
fn a_model_gives_the_links_and_the_matches_of_one_machine() {
    let job = "job.links = true\nsources = { p = { id = 'id', reference = true }, qq.id = 'id' }";
    let rows = Vec::from_iter((0..300).flat_map(|at| [product("p", at), product("qq", at)]));
    let sources = batches(&["p", "qq"], &["id", "name", "price"], &rows);
    for rule in ["probability >= cut", "same(name)"] {
        let rules = BY_SIMILARITY.replace("probability >= cut", rule);
        let linker = Linker::new(&format!("{job}\n{rules}")).unwrap();
        let outcome = Twins::new(5).night(&linker, &sources, Vec::new()).unwrap();
        let matches = outcome.matches().unwrap();
        for column in [3, 5] {
            assert!(matches.iter().any(|row| !row[column].is_empty()), "{rule}");
        }
    }
}
