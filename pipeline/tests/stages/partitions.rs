//! Taking a state apart, and resolving its partitions alone.

use std::collections::BTreeMap;

use idemlink_pipeline::budgets;
use idemlink_pipeline::fitted::{Fitted, ReviewRules};
use idemlink_pipeline::history::History;
use idemlink_pipeline::ids::assign_ids;
use idemlink_pipeline::link::link;
use idemlink_pipeline::models::StoredModels;
use idemlink_pipeline::partition::Partitions;
use idemlink_pipeline::partition::rows::StateRows;
use idemlink_pipeline::run::Run;
use idemlink_records::{
    Decision, EntityState, FieldIx, MergeMark, RecordIx, RecordName, State, Verdict,
};
use idemlink_rules::Rules;

use crate::support::{
    FIRST_ROWS, decision, ids_by_record, person_ids, preparer, receive, rules, state_with_history,
    table, whole_run,
};

/// Links a state's own table, and finds its partitions.
fn partitions_of(rules: &Rules, state: &State, log: &[Decision]) -> Partitions {
    // The decisions are kept from the links, so that only `Partitions` can join by them.
    let input = receive(rules, History::new(state, &[]), state.table.clone());
    let linked = link(&Run::new(&input), &StoredModels(&state.models)).unwrap();
    Partitions::new(rules, state, log, &linked)
}

/// The ids of the records of each partition, run together, as in `["ab", "c"]`.
fn groups(rules: &Rules, state: &State, log: &[Decision]) -> Vec<String> {
    let partitions = partitions_of(rules, state, log);
    let mut groups = BTreeMap::<_, String>::new();
    for record in RecordIx::all(state.table.len()) {
        let group = groups.entry(partitions.of_record(record)).or_default();
        group.push_str(&state.table.name(record).id);
    }
    let mut groups: Vec<String> = groups.into_values().collect();
    groups.sort_unstable();
    groups
}

#[test]
fn a_state_that_is_split_and_assembled_is_the_same() {
    let rules = rules();
    let state = state_with_history(&rules);
    let person = &state.entities[0];
    assert!(!person.histories.is_empty());

    let mut rows = StateRows::split(&state, |_, id| id.index());
    // The rows may come back in any order.
    rows.records.reverse();
    for ids in rows.ids.values_mut() {
        ids.reverse();
    }
    let without_rows = State {
        entities: vec![EntityState {
            name: person.name.clone(),
            ..EntityState::default()
        }],
        metadata: state.metadata.clone(),
        ..State::default()
    };
    let (assembled, ages) = rows.assemble(&rules, without_rows).unwrap();

    assert_eq!(person_ids(&assembled), person_ids(&state));
    assert_eq!(assembled.entities[0].histories, person.histories);
    assert_eq!(
        serde_json::json!(assembled.entities[0].ledger),
        serde_json::json!(person.ledger)
    );
    assert_eq!(typed_values(&assembled), typed_values(&state));
    assert_eq!(ages["person"], [0, 1, 2, 3]);
}

fn typed_values(state: &State) -> Vec<Vec<&str>> {
    let table = &state.table;
    let mut cells = Vec::new();
    for record in RecordIx::all(table.len()) {
        for field in FieldIx::all(table.fields().len()) {
            cells.push(table.texts(record, field).collect());
        }
    }
    cells
}

#[test]
fn a_link_joins_records_that_have_no_ids_yet() {
    let rules = rules();
    let state = State {
        table: table(&rules, &FIRST_ROWS),
        ..State::default()
    };

    assert_eq!(groups(&rules, &state, &[]), ["ab", "c", "d", "e"]);
}

#[test]
fn a_same_decision_joins_records_and_an_apart_decision_does_not() {
    let rules = rules();
    let state = whole_run(&rules, &State::default(), &[], &FIRST_ROWS);
    let log = [
        decision(Verdict::Same, "c", "d"),
        decision(Verdict::Apart, "a", "e"),
    ];

    assert_eq!(groups(&rules, &state, &log), ["ab", "cd", "e"]);
}

#[test]
fn a_merge_mark_joins_a_record_to_the_holders_of_its_former_id() {
    let rules = rules();
    let mut state = whole_run(&rules, &State::default(), &[], &FIRST_ROWS);
    assert_eq!(groups(&rules, &state, &[]), ["ab", "c", "d", "e"]);

    // `e` once brought to a merge the ID that `c` has now.
    let c = state.table.find(&RecordName::new("clinic", "c")).unwrap();
    let person = &mut state.entities[0];
    let mark = MergeMark {
        run: 1,
        id: person.assigned_ids[c].unwrap(),
    };
    let history = person.histories.entry(RecordName::new("clinic", "e"));
    history.or_default().marks.push(mark);

    assert_eq!(groups(&rules, &state, &[]), ["ab", "ce", "d"]);
}

#[test]
fn each_partition_alone_gets_the_ids_of_the_whole_run() {
    let rules = rules();
    let state = state_with_history(&rules);
    // This splits the merged cluster, so its IDs depend on the slice's history.
    let log = [decision(Verdict::Apart, "c", "d")];
    let [a, b, c, d, _] = FIRST_ROWS;
    let rows = [a, b, c, d, ["f", "cy@mail.org", "312-744-4321"]];
    let expected = person_ids(&whole_run(&rules, &state, &log, &rows));
    assert_ne!(expected["c"], expected["d"]);

    let preparer = preparer(&rules, &state);
    let budgets = budgets::of(&rules, false);
    let fitted = Fitted::new(
        &rules,
        ReviewRules::Dropped,
        preparer.clone(),
        preparer,
        vec![None],
        budgets,
    );
    let partitions = partitions_of(&rules, &state, &log);
    let mut ids = BTreeMap::new();
    for partition in partitions.all() {
        let slice = partitions.slice(&state, &log, [partition]);
        let history = History::new(&slice.state, &slice.decisions);
        let input = fitted.receive(history, slice.state.table.clone()).unwrap();
        let run = Run::new(&input);
        let mut linked = link(&run, &fitted).unwrap();
        let no_new_ids = |_, _| panic!("the split restores an ID, and needs no new one");
        let identified = assign_ids(&run, &mut linked, &no_new_ids).unwrap();
        ids.extend(ids_by_record(run.table, &identified.states[0]));
    }

    assert!(partitions.all().count() > 1);
    assert_eq!(ids, expected);
}
