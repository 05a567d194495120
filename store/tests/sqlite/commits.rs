//! What a commit stores, and when it stores nothing.

use std::collections::BTreeMap;

use idemlink_records::{
    AttachedRow, Departed, IdHistory, IdIx, MergeMark, RecordIx, RecordName, Status,
};
use idemlink_store::{Fault, Store};

use crate::fixture::{Fixture, clinic, describe_table, people, person, table_of};

#[test]
fn every_part_of_a_state_is_loaded_as_it_was_committed_and_can_be_removed() {
    let mut people = people(6);
    people[0].name = String::from("Zoë \"Z\" O'Neil\\\t$1");
    people[5].record = RecordName::new("school", "a:b");
    let mut fixture = Fixture::with(&people);

    people[2].id = people[0].id.clone();
    people[3].id = people[0].id.clone();
    let mut run = fixture.start(&people, None);
    let entity = &mut run.state.entities[0];
    entity.ledger.statuses[1] = Status::Merged {
        into: IdIx(0),
        run: 2,
    };
    let history = IdHistory {
        marks: vec![MergeMark {
            run: 2,
            id: IdIx(1),
        }],
        departure: None,
    };
    entity.histories.insert(clinic(2), history);
    let call = AttachedRow {
        applies: BTreeMap::from([("person".into(), vec!["P000".into()])]),
        ..AttachedRow::default()
    };
    let departed = Departed {
        since: 2,
        values: BTreeMap::from([("name".into(), vec!["Gone".into()])]),
        crowded: Default::default(),
        ids: BTreeMap::from([("person".into(), "P000".into())]),
    };
    let calls = BTreeMap::from([(RecordName::new("calls", "1"), call)]);
    run.state.attached = calls.clone().into_iter().collect();
    run.state.departed.insert(clinic(9), vec![departed]);
    run.state.models.insert("person".into(), "{}".into());
    fixture.commit(&run);

    let forwards = fixture.sql("SELECT id || '>' || current_id FROM idemlink_old_ids");
    assert_eq!(forwards, ["P001>P000"]);
    let attached = fixture.store.read(|store| store.attached("person", "P000"));
    assert_eq!(attached.unwrap(), calls);
    let departed = fixture.store.read(|store| store.departed("person", "P000"));
    assert_eq!(departed.unwrap(), [clinic(9)]);

    let mut run = fixture.start(&people, None);
    run.state.entities[0].histories.clear();
    run.state.attached = Default::default();
    run.state.departed.clear();
    fixture.commit(&run);
    assert_eq!(fixture.count("idemlink_attachment"), 0);
}

#[test]
fn a_table_of_several_batches_is_loaded_as_it_was_committed() {
    let mut fixture = Fixture::with(&people(700));
    assert_eq!(fixture.count("idemlink_contributing"), 700);
    assert_eq!(fixture.count("idemlink_golden_person"), 350);

    let stored = fixture.store.load(|_| false).unwrap();
    let previous = fixture
        .store
        .previous_versions(&stored, &table_of(&people(1)));
    let expected = describe_table(&table_of(&people(700)[1..]));
    assert_eq!(describe_table(&previous.unwrap().table), expected);
}

#[test]
fn a_second_commit_writes_only_what_changed() {
    let mut people = people(40);
    let mut fixture = Fixture::with(&people);
    fixture.run(&people);
    assert_eq!(fixture.count("idemlink_record_recent"), 0);
    assert_eq!(fixture.count("idemlink_id_recent"), 0);

    // The name reaches a golden record, and the phone does not.
    people[4].name = String::from("Edited");
    people[7].phones.clear();
    people.push(person(40));
    fixture.run(&people);
    let records = fixture.sql("SELECT record_id FROM idemlink_record_recent ORDER BY 1");
    assert_eq!(records, ["r004", "r007", "r040"]);
    let ids = fixture.sql("SELECT id FROM idemlink_id_recent ORDER BY 1");
    assert_eq!(ids, ["P002", "P020"]);
    assert_eq!(fixture.count("idemlink_record_base"), 40);
    let golden = fixture.sql("SELECT name FROM idemlink_golden_person WHERE person_id = 'P002'");
    assert_eq!(golden, ["Edited"]);
}

#[test]
fn previous_versions_are_those_of_the_records_that_changed_or_left() {
    let mut people = people(40);
    let mut fixture = Fixture::with(&people);
    // This version is in the recent layer, over an older one in the base.
    people[2].name = String::from("Second");
    fixture.run(&people);
    let expected = describe_table(&table_of(&[people[2].clone(), person(5), person(8)]));

    people[2].name = String::from("Third");
    people[5].phones.pop();
    people[6].id = String::from("P999");
    people.remove(8);
    people.push(person(40));
    let stored = fixture.store.load(|_| false).unwrap();
    let previous = fixture
        .store
        .previous_versions(&stored, &table_of(&people))
        .unwrap();
    assert_eq!(previous.records, [2, 5, 8].map(RecordIx));
    assert_eq!(describe_table(&previous.table), expected);
}

#[test]
fn a_frozen_store_gives_previous_versions_of_its_own_moment() {
    let mut people = people(4);
    let mut fixture = Fixture::with(&people);
    let mut frozen = Store::open(&fixture.location).unwrap().unwrap();
    frozen.freeze().unwrap();
    let stored = frozen.load(|_| false).unwrap();

    people[0].name = String::from("Edited");
    fixture.run(&people);
    let previous = frozen
        .previous_versions(&stored, &table_of(&people))
        .unwrap();
    let expected = describe_table(&table_of(&[person(0)]));
    assert_eq!(describe_table(&previous.table), expected);
    assert_eq!(frozen.load(|_| false).unwrap().state.metadata.run, 2);
}

#[test]
fn a_commit_on_a_stale_run_is_refused() {
    let mut fixture = Fixture::with(&people(4));
    let stale = fixture.start(&people(2), None);
    fixture.run(&people(6));
    let before = fixture.loaded();

    let error = stale.try_commit(&mut fixture.store, true).unwrap_err();
    assert!(matches!(error.fault, Fault::Busy), "{error}");
    assert_eq!(fixture.loaded(), before);
    assert_eq!(fixture.count("idemlink_runs"), 2);
}

#[test]
fn a_commit_that_is_called_off_stores_nothing_and_can_be_repeated() {
    let mut fixture = Fixture::with(&people(4));
    let before = fixture.loaded();
    let run = fixture.start(&people(6), None);

    let error = run.try_commit(&mut fixture.store, false).unwrap_err();
    assert!(matches!(error.fault, Fault::CalledOff), "{error}");
    assert_eq!(fixture.loaded(), before);
    fixture.commit(&run);
}
