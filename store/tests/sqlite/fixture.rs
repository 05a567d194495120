//! A store in a temporary folder, and a stand-in for the pipeline: each test record says which ID
//! it is to get.

use std::collections::BTreeMap;
use std::path::PathBuf;

use idemlink_records::{
    Change, ChangeKind, Clusters, ColumnBuilder, Decision, EntityResult, EntityState, FieldIx,
    GoldenBatch, GoldenTable, IdIx, Ledger, Reason, RecordIx, RecordName, Renames, SourceTable,
    State, Status, Table, ValueIx, Verdict,
};
use idemlink_store::{Commit, Location, Store, StoreError, StoredState};
use tempfile::TempDir;

pub const TIME: &str = "2026-01-01T00:00:00Z";

#[derive(Clone)]
pub struct Person {
    pub record: RecordName,
    pub name: String,
    pub phones: Vec<String>,
    pub id: String,
}

/// Record `number` of the source `clinic`. It shares its ID with one neighbour.
pub fn person(number: usize) -> Person {
    Person {
        record: clinic(number),
        name: format!("Name {number:03}"),
        phones: (0..number % 3)
            .map(|phone| format!("555-{number:03}{phone}"))
            .collect(),
        id: format!("P{:03}", number / 2),
    }
}

pub fn people(count: usize) -> Vec<Person> {
    (0..count).map(person).collect()
}

pub fn clinic(number: usize) -> RecordName {
    RecordName::new("clinic", &format!("r{number:03}"))
}

pub fn same(a: RecordName, b: RecordName) -> Decision {
    Decision {
        verdict: Verdict::Same,
        entity: String::from("person"),
        a,
        b,
        author: String::from("ann"),
        time: String::from(TIME),
        note: Some(String::from("spoke to both")),
        circumstances: Default::default(),
        seen: Default::default(),
    }
}

pub fn table_of(people: &[Person]) -> Table {
    let mut sorted: Vec<&Person> = people.iter().collect();
    sorted.sort_by_key(|person| &person.record);
    let mut sources = Vec::new();
    for people in sorted.chunk_by(|a, b| a.record.source == b.record.source) {
        let mut names = ColumnBuilder::default();
        let mut phones = ColumnBuilder::default();
        for person in people {
            names.push_row([person.name.as_str()]);
            phones.push_row(person.phones.iter().map(String::as_str));
        }
        sources.push(SourceTable {
            name: people[0].record.source.clone(),
            ids: people.iter().map(|person| &person.record.id).collect(),
            columns: vec![Some(names.finish()), Some(phones.finish())],
        });
    }
    Table::new(vec![String::from("name"), String::from("phone")], sources)
}

/// A run that has loaded the store, and has not committed yet.
pub struct Run {
    stored: StoredState,
    stored_decisions: Vec<Decision>,
    renames: Vec<Renames>,
    pub state: State,
    pub result: EntityResult,
    pub summary: String,
}

impl Run {
    pub fn try_commit(&self, store: &mut Store, is_ready: bool) -> Result<(), StoreError> {
        let mut decisions = self.stored_decisions.clone();
        for renames in &self.renames {
            for decision in &mut decisions {
                *decision = renames.decision(decision, false);
            }
        }
        let commit = Commit {
            stored: &self.stored,
            stored_decisions: &self.stored_decisions,
            renames: &self.renames,
            state: &self.state,
            decisions: &decisions,
            results: std::slice::from_ref(&self.result),
            time: TIME,
            summary: &self.summary,
        };
        store.commit(commit, || is_ready)
    }
}

pub struct Fixture {
    pub store: Store,
    pub location: Location,
    folder: TempDir,
}

impl Fixture {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let location = Location::new("store.db", folder.path(), false);
        Self {
            store: Store::create(&location).unwrap(),
            location,
            folder,
        }
    }

    /// A store after its first run.
    pub fn with(people: &[Person]) -> Self {
        let mut fixture = Self::new();
        fixture.run(people);
        fixture
    }

    pub fn start(&mut self, people: &[Person], renames: Option<Renames>) -> Run {
        let stored = self.store.load(|_| false).unwrap();
        let mut state = match &renames {
            Some(renames) => renames.state(&stored.state),
            None => stored.state.clone(),
        };
        let result = advance(&mut state, people);
        Run {
            stored,
            stored_decisions: self.store.decisions().unwrap(),
            renames: Vec::from_iter(renames),
            state,
            result,
            summary: String::from("{}"),
        }
    }

    /// Commits the run, and checks that loading gives its state back.
    #[track_caller]
    pub fn commit(&mut self, run: &Run) {
        run.try_commit(&mut self.store, true).unwrap();
        assert_eq!(self.loaded(), describe(&run.state));
    }

    #[track_caller]
    pub fn run(&mut self, people: &[Person]) {
        let run = self.start(people, None);
        self.commit(&run);
    }

    pub fn decide(&mut self, decision: Decision) {
        let append = |store: &mut idemlink_store::StoreReader| store.append_decisions(&[decision]);
        self.store.read_to_write(append).unwrap();
    }

    /// The whole state, as a new connection loads it.
    pub fn loaded(&self) -> Vec<String> {
        let mut store = Store::open(&self.location).unwrap().unwrap();
        describe(&store.load(|_| true).unwrap().state)
    }

    /// Runs a statement, and returns the first cell of each row.
    pub fn sql(&mut self, sql: &str) -> Vec<String> {
        let grid = self.store.write(|store| store.query(sql)).unwrap();
        (0..grid.len())
            .map(|row| grid.row(row).cell(0).to_owned())
            .collect()
    }

    pub fn count(&mut self, table: &str) -> usize {
        self.sql(&format!("SELECT 1 FROM {table}")).len()
    }

    /// Whether any file of the store has this text, in a part that is in use or not.
    pub fn files_hold(&self, text: &str) -> bool {
        let entries = std::fs::read_dir(self.folder.path()).unwrap();
        let paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.iter().any(|path| {
            let bytes = std::fs::read(path).unwrap();
            String::from_utf8_lossy(&bytes).contains(text)
        })
    }
}

/// Turns the prior state into that of a run on these people.
fn advance(state: &mut State, people: &[Person]) -> EntityResult {
    let prior_table = std::mem::replace(&mut state.table, table_of(people));
    state.metadata.run += 1;
    if state.entities.is_empty() {
        state.entities.push(EntityState {
            name: String::from("person"),
            rule_names: vec![String::from("same phone")],
            fingerprint: Some(7),
            ..EntityState::default()
        });
    }
    let entity = &mut state.entities[0];
    entity.ledger.statuses.fill(Status::Retired);

    let mut changes = Vec::new();
    let mut held = vec![None; people.len()];
    let mut first_members = BTreeMap::new();
    let mut labels = vec![None; people.len()];
    for person in people {
        let record = state.table.find(&person.record).unwrap();
        let id = make_live(&mut entity.ledger, &person.id, &mut changes);
        held[record] = Some(id);
        labels[record] = Some(*first_members.entry(id).or_insert(record));
        let prior_record = prior_table.find(&person.record);
        let prior_id = prior_record.and_then(|record| entity.assigned_ids[record]);
        if let Some(prior_id) = prior_id.filter(|&prior_id| prior_id != id) {
            changes.push(Change {
                kind: ChangeKind::Moved,
                id: prior_id,
                to: Some(id),
                record: Some(record),
            });
        }
    }

    let clusters = Clusters::from_labels(labels.into_iter());
    entity.reasons = vec![Reason::Alone; people.len()];
    let mut ids = Vec::new();
    for (_, members) in clusters.iter() {
        ids.extend(held[members[0]]);
        for &member in members.iter().filter(|_| members.len() > 1) {
            entity.reasons[member] = Reason::Rule(0);
        }
    }
    entity.assigned_ids = held;
    EntityResult {
        golden: golden_names(&state.table, &clusters),
        clusters,
        ids,
        changes,
        ..EntityResult::default()
    }
}

fn make_live(ledger: &mut Ledger, text: &str, changes: &mut Vec<Change>) -> IdIx {
    if let Some(id) = IdIx::all(ledger.len()).find(|&id| ledger.text(id) == text) {
        ledger.statuses[id] = Status::Live;
        return id;
    }
    let id = ledger.push(text, Status::Live);
    changes.push(Change {
        kind: ChangeKind::Created,
        id,
        to: None,
        record: None,
    });
    id
}

/// Each cluster takes the name of its first member.
fn golden_names(table: &Table, clusters: &Clusters) -> GoldenTable {
    let mut part = GoldenBatch {
        origins: vec![Default::default()],
        ..GoldenBatch::default()
    };
    for (_, members) in clusters.iter() {
        part.cells.extend(table.texts(members[0], FieldIx(0)));
        part.origins[0].push(&[ValueIx(0)]);
        part.sources.push(1);
        part.completeness.push(1);
    }
    GoldenTable {
        totals: Vec::new(),
        columns: vec![String::from("name")],
        counts: 0,
        parts: vec![part],
    }
}

/// One line for each record, with its values.
pub fn describe_table(table: &Table) -> Vec<String> {
    let mut lines = Vec::new();
    for record in RecordIx::all(table.len()) {
        let values: Vec<Vec<&str>> = FieldIx::all(table.fields().len())
            .map(|field| table.texts(record, field).collect())
            .collect();
        lines.push(format!("{} {values:?}", table.name(record)));
    }
    lines
}

/// All of a state, in a form that can be compared.
pub fn describe(state: &State) -> Vec<String> {
    let mut lines = describe_table(&state.table);
    lines.extend([
        format!("{:?}", state.table.fields()),
        format!("{:?}", state.entities),
        format!("{:?}", state.metadata),
        format!("{:?}", state.models),
        format!("{:?}", state.attached),
        format!("{:?}", state.departed),
        format!("{:?}", state.erasures),
    ]);
    lines
}
