//! A small rule file, and the calls that take a table through the stages.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use idemlink_pipeline::budgets;
use idemlink_pipeline::continuity::follow::{Differences, Follower};
use idemlink_pipeline::counter::IdCounter;
use idemlink_pipeline::guards::IdFindings;
use idemlink_pipeline::history::History;
use idemlink_pipeline::ids::assign_ids;
use idemlink_pipeline::link::link;
use idemlink_pipeline::models::StoredModels;
use idemlink_pipeline::prepare::{Preparer, prepare};
use idemlink_pipeline::resolution::next_metadata;
use idemlink_pipeline::run::{Run, RunInput};
use idemlink_pipeline::statistics::{TableStatistics, measure};
use idemlink_pipeline::versions::VersionReader;
use idemlink_records::{
    ColumnBuilder, Decision, EntityState, RecordIx, RecordName, SourceTable, State, Table, Verdict,
};
use idemlink_rules::Rules;

const RULES: &str = r#"
[sources.clinic]
path = "clinic.csv"
id = "id"

[fields]
email = "email"
phone = "phone"

[entities.person.match]
email = "same(email)"
phone = "same(phone)"
"#;

/// A record's id, email and phone.
pub type Row = [&'static str; 3];

pub fn rules() -> Rules {
    Rules::parse(RULES, "rules.toml", Path::new("rules.toml")).unwrap()
}

/// A table with one source. The rows must be in order of id.
pub fn table(rules: &Rules, rows: &[Row]) -> Table {
    let mut columns = Vec::new();
    for cell in [1, 2] {
        let mut column = ColumnBuilder::default();
        for row in rows {
            column.push_row([row[cell]].into_iter().filter(|text| !text.is_empty()));
        }
        columns.push(Some(column.finish()));
    }
    let source = SourceTable {
        name: String::from("clinic"),
        ids: rows.iter().map(|row| row[0]).collect(),
        columns,
    };
    Table::new(rules.field_names(), vec![source])
}

pub fn decision(verdict: Verdict, a: &str, b: &str) -> Decision {
    Decision {
        verdict,
        entity: String::from("person"),
        a: RecordName::new("clinic", a),
        b: RecordName::new("clinic", b),
        author: String::new(),
        time: String::new(),
        note: None,
        circumstances: Default::default(),
        seen: Default::default(),
    }
}

/// Prepares records by the statistics of the run that left this state.
pub fn preparer(rules: &Rules, state: &State) -> Preparer {
    let statistics = TableStatistics {
        year: 2026,
        ..TableStatistics::of_run(&state.metadata)
    };
    Preparer::new(rules, statistics)
}

/// Finds the records of a whole table in the history, then measures and prepares the table.
pub fn receive<'a>(rules: &'a Rules, mut history: History<'a>, table: Table) -> RunInput<'a> {
    let prior = preparer(rules, &history.state);
    let budgets = budgets::of(rules, false);
    let follower = Follower {
        reader: VersionReader::new(rules, &prior, &history.state.metadata),
        budgets,
        models: &StoredModels(&history.state.models),
        id_uses: None,
    };
    let differences = Differences::between(&history.state.table, &table);
    let mut followed = follower.follow(&history, &table, differences).unwrap();
    let table = followed.apply(&mut history, table);

    let measured = measure(rules, &prior.cleaners, &table, &prior.statistics).unwrap();
    RunInput {
        prepared: prepare(rules, Cow::Owned(table), measured),
        history,
        followed,
        prior_statistics: Arc::clone(&prior.statistics),
        budgets,
    }
}

/// Takes a whole table through the stages up to its IDs, and returns the next state.
pub fn whole_run(rules: &Rules, prior: &State, decisions: &[Decision], rows: &[Row]) -> State {
    let input = receive(rules, History::new(prior, decisions), table(rules, rows));
    let run = Run::new(&input);
    let mut linked = link(&run, &StoredModels(&prior.models)).unwrap();
    let counter = IdCounter::after(rules, prior);
    let numbering = |entity, earlier| counter.number(entity, earlier);
    let identified = assign_ids(&run, &mut linked, &numbering).unwrap();
    State {
        table: run.table.clone(),
        entities: identified.states,
        metadata: next_metadata(
            rules,
            &prior.metadata,
            &input.prepared.statistics,
            decisions.len(),
            &IdFindings::default(),
        ),
        ..State::default()
    }
}

/// The ID of each record, by the record's own id.
pub fn ids_by_record(table: &Table, entity: &EntityState) -> BTreeMap<String, String> {
    let mut ids = BTreeMap::new();
    for record in RecordIx::all(table.len()) {
        let id = entity.id_of(record.index()).unwrap();
        ids.insert(table.name(record).id, id.to_owned());
    }
    ids
}

/// The person ID of each record of a state.
pub fn person_ids(state: &State) -> BTreeMap<String, String> {
    ids_by_record(&state.table, &state.entities[0])
}

/// Four people, of whom the first has two records.
pub const FIRST_ROWS: [Row; 5] = [
    ["a", "ann@mail.org", ""],
    ["b", "ANN@mail.org", "(212) 736-5000"],
    ["c", "cy@mail.org", ""],
    ["d", "", "312-744-4321"],
    ["e", "eve@mail.org", ""],
];

/// The state after two runs. In the second, `f` has joined `c` and `d`, and `e` has left.
pub fn state_with_history(rules: &Rules) -> State {
    let first = whole_run(rules, &State::default(), &[], &FIRST_ROWS);
    let [a, b, c, d, _] = FIRST_ROWS;
    let f = ["f", "cy@mail.org", "312-744-4321"];
    whole_run(rules, &first, &[], &[a, b, c, d, f])
}
