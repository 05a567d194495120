//! Updates on a slice of the store end as whole runs with no cache do, whatever comes between them.

use std::collections::BTreeMap;

use fastrand::Rng;
use idemlink::{
    Committed, GoldenEdit, Job, Outcome, Proposal, Query, RunOptions, Updates, Verdict,
};
use proptest::prelude::*;
use tempfile::TempDir;

use crate::stored::query;
use crate::{Row, records, seeded};

const FAMILIES: usize = 60;
const SURNAMES: [&str; 16] = [
    "Adeyemi",
    "Brandt",
    "Castro",
    "Dubois",
    "Eze",
    "Fox",
    "Gupta",
    "Haddad",
    "Ito",
    "Jensen",
    "Kowalczyk",
    "Lindgren",
    "Moreau",
    "Nunez",
    "Osei",
    "Varga",
];
const GIVEN_NAMES: [&str; 6] = ["Ana", "Anna", "Chidi", "Mateo", "Matteo", "Yusuf"];
const EDITS: usize = 6;

/// Whether each edit of the rule file is made.
type Edits = [bool; EDITS];

pub fn rules(edits: Edits, by_model: bool) -> String {
    let choices: [[&str; 2]; EDITS] = [
        ["", "entities.home.keep_prior_links = true"],
        [
            "",
            "entities.home.never.two_births = 'differ(born) and same(child)'",
        ],
        [
            "entities.home.review.near = 'same(address, child)'",
            "entities.home.rank_by = ['last asc']",
        ],
        ["", "sources.signups.where = \"child != 'Yusuf'\""],
        [
            "entities.home.golden.phone = 'all'",
            "entities.home.one_per = 'source'",
        ],
        [
            "entities.child.assume_one = true",
            "entities.child.where = 'not missing(born)'",
        ],
    ];
    let chosen = choices
        .iter()
        .zip(edits)
        .map(|(lines, is_made)| lines[usize::from(is_made)]);
    let matches = if by_model {
        "entities.home.match.likely = 'probability >= cut'"
    } else {
        "entities.home.match = { by_phone = 'same(phone)', by_address = 'same(address) and levenshtein(last) <= 1' }"
    };
    let fixed = "
        job.output = false
        sources.clinic = {}
        sources.signups.mode = 'upsert'
        sources.calls = { mode = 'upsert', attach.home = 'home_id', rejects.phone = 'wrong_number' }
        fields.last = 'surname'
        fields.phone = { type = 'phone', crowded = { per = 'last', above = 3 } }
        fields.address = 'address'
        fields.child = 'given_name'
        fields.born = 'date'
        fields.outcome = 'code'
        exports.call_list = { entity = 'home', where = \"not any(outcome = 'stop')\" }
        entities.child.within = 'home'
        entities.child.match.by_name = 'levenshtein(child) <= 1'";
    Vec::from_iter([fixed, matches].into_iter().chain(chosen)).join("\n")
}

/// A member of some family. A few have another family's phone, or an agency's that may be crowded.
pub fn person(random: &mut Rng) -> Vec<(&'static str, String)> {
    let family = random.usize(..FAMILIES);
    let phone = match random.u8(..12) {
        0 => random.usize(..FAMILIES),
        1 => FAMILIES + random.usize(..3),
        _ => family,
    };
    let child = random.usize(..GIVEN_NAMES.len());
    let mut values = vec![
        ("last", SURNAMES[family % SURNAMES.len()].to_owned()),
        ("phone", format!("212-555-01{phone:02}")),
        (
            "address",
            format!(
                "{} {} St",
                3 + 7 * family,
                ["Ash", "Elm", "Mill"][family % 3]
            ),
        ),
        ("child", GIVEN_NAMES[child].to_owned()),
        (
            "born",
            format!("202{}-03-{}", random.u8(..2), 10 + family % 18),
        ),
        ("outcome", String::new()),
    ];
    for (_, value) in &mut values {
        if random.u8(..6) == 0 {
            value.clear();
        }
    }
    values
}

/// A job in a folder of its own.
pub struct Place(pub TempDir);

impl Place {
    pub fn job(&self) -> Job {
        Job::open(self.0.path().join("rules.toml")).unwrap()
    }

    pub fn sql(&self, sql: &str) -> Vec<Vec<String>> {
        query(&self.job(), sql)
    }

    pub fn drop_caches(&self) {
        self.sql("DELETE FROM idemlink_index");
        self.sql("DELETE FROM idemlink_outline");
    }

    pub fn run(&self, rows: &[Row]) -> Outcome {
        let mut records = records(rows);
        for source in ["clinic", "signups", "calls"] {
            records.add_source(source);
        }
        let options = RunOptions {
            records,
            force: true,
            ..RunOptions::default()
        };
        self.job().run(options).unwrap()
    }

    /// All that a user can read of the store, and the history that later runs start from.
    fn tables(&self) -> BTreeMap<&'static str, Vec<Vec<String>>> {
        let queries = [
            "SELECT * FROM idemlink_contributing",
            "SELECT * FROM idemlink_golden_home",
            "SELECT * FROM idemlink_golden_child",
            "SELECT * FROM idemlink_current_home",
            "SELECT * FROM idemlink_members_child",
            "SELECT * FROM idemlink_export_call_list",
            "SELECT * FROM idemlink_old_ids",
            "SELECT * FROM idemlink_changes",
            "SELECT entity, a, b, reason, score, a_id, b_id FROM idemlink_review",
            "SELECT entity, position FROM idemlink_review",
            "SELECT * FROM idemlink_id",
            "SELECT * FROM idemlink_past",
            "SELECT * FROM idemlink_attached",
            "SELECT * FROM idemlink_attachment",
            "SELECT source, record_id, json_remove(value, '$.since') FROM idemlink_departed, json_each(versions)",
            "SELECT * FROM idemlink_reassignment",
            "SELECT value -> '$.facts.crowded', value -> '$.facts.sources.signups', value -> '$.facts.decisions_seen' \
             FROM idemlink_meta WHERE key = 'layout'",
        ];
        let tables = idemlink::internal::transaction(&self.job(), |database| {
            let mut tables = BTreeMap::new();
            for sql in queries {
                let grid = database.query(sql)?;
                let rows = grid
                    .rows()
                    .map(|row| row.cells().map(str::to_owned).collect());
                let mut rows: Vec<Vec<String>> = rows.collect();
                rows.sort();
                tables.insert(sql, rows);
            }
            Ok(tables)
        });
        tables.unwrap()
    }
}

/// A job that takes updates as users' do, beside a twin that links everything each time.
struct Twins {
    random: Rng,
    by_model: bool,
    edits: Edits,
    job: Place,
    /// It stays from one update to the next, as a server's does.
    updater: idemlink::Updater,
    twin: Place,
    clinic: BTreeMap<String, Row>,
    /// A consumer's copy of the golden table, and the last run that it has read.
    copy: (BTreeMap<String, Vec<String>>, String),
}

impl Twins {
    fn new(seed: u64, by_model: bool) -> Self {
        let mut random = Rng::with_seed(seed);
        let edits = [(); EDITS].map(|()| random.u8(..3) == 0);
        let [job, twin] = [(); 2].map(|()| {
            let folder = TempDir::new().unwrap();
            std::fs::write(folder.path().join("rules.toml"), rules(edits, by_model)).unwrap();
            Place(folder)
        });
        let mut twins = Self {
            random,
            by_model,
            edits,
            updater: job.job().updater(),
            job,
            twin,
            clinic: BTreeMap::new(),
            copy: (BTreeMap::new(), String::from("0")),
        };
        for _ in 0..90 {
            let row = twins.row("clinic", 200);
            twins.clinic.insert(row.1.clone(), row);
        }
        let signups = Vec::from_iter((0..20).map(|id| {
            (
                String::from("signups"),
                id.to_string(),
                person(&mut twins.random),
            )
        }));
        twins.night(&signups);
        twins
    }

    fn row(&mut self, source: &str, ids: usize) -> Row {
        (
            source.to_owned(),
            self.random.usize(..ids).to_string(),
            person(&mut self.random),
        )
    }

    /// One cell of a random row of a query, if it has any.
    fn pick(&mut self, sql: &str) -> Option<String> {
        self.random
            .choice(self.job.sql(sql))
            .map(|row| row.concat())
    }

    fn step(&mut self) {
        match self.random.u8(..22) {
            0..=8 => self.upsert(),
            9..=11 => self.delete(),
            12 | 13 => self.report_call(),
            14 | 15 => self.decide(),
            16 | 17 => self.change_clinic(),
            18 => self.edit_rules(),
            19 => self.override_value(),
            20 => self.take_out(),
            _ => self.damage_index(),
        }
        let [tables, expected] = [&self.job, &self.twin].map(Place::tables);
        for (sql, rows) in tables {
            assert_eq!(rows, expected[sql], "{sql}");
        }
        self.follow_changes();
    }

    fn night(&mut self, upserted: &[Row]) {
        let rows = Vec::from_iter(self.clinic.values().chain(upserted).cloned());
        self.job.run(&rows);
        self.twin.run(&rows);
    }

    fn change_clinic(&mut self) {
        for _ in 0..3 {
            let row = self.row("clinic", 200);
            if self.clinic.remove(&row.1).is_none() || self.random.bool() {
                self.clinic.insert(row.1.clone(), row);
            }
        }
        self.twin.drop_caches();
        self.night(&[]);
    }

    fn update(&mut self, mut updates: Updates) -> (Updates, Committed) {
        updates.force = true;
        let committed = if self.random.bool() {
            self.updater.update(updates.clone())
        } else {
            self.job.job().update(&updates)
        };
        self.twin.drop_caches();
        (updates, committed.unwrap())
    }

    fn update_both(&mut self, updates: Updates) {
        let (updates, committed) = self.update(updates);
        assert_eq!(committed, self.twin.job().update(&updates).unwrap());
    }

    fn upsert(&mut self) {
        let count = self.random.usize(1..4);
        let rows = Vec::from_iter((0..count).map(|_| self.row("signups", 45)));
        let mut updates = Updates::default();
        for (source, id, values) in &rows {
            updates.upsert(source, Query::new(values.clone()).with_id(id));
        }
        // Unlike an update, a run may renew a model.
        if self.by_model || self.random.bool() {
            return self.update_both(updates);
        }
        let (_, committed) = self.update(updates);
        let latest = BTreeMap::from_iter(rows.iter().map(|row| (&row.1, row)));
        let outcome = self.twin.run(&Vec::from_iter(
            self.clinic.values().chain(latest.into_values()).cloned(),
        ));
        for ((source, id, _), answer) in rows.iter().zip(committed.answers) {
            for entity in ["home", "child"] {
                assert_eq!(answer.id(entity), outcome.id(entity, source, id));
            }
        }
    }

    fn delete(&mut self) {
        let mut updates = Updates::default();
        updates.delete("signups", &self.random.usize(..45).to_string());
        match self.random.u8(..4) {
            0 => drop(updates.delete("calls", &self.random.usize(..6).to_string())),
            1 => {
                let (source, id, values) = self.row("signups", 45);
                updates.upsert(&source, Query::new(values).with_id(&id));
            }
            _ => {}
        }
        self.update_both(updates);
    }

    fn report_call(&mut self) {
        let home = self
            .pick("SELECT id FROM idemlink_id WHERE entity = 'home' ORDER BY id")
            .unwrap();
        let outcome = ["stop", "no answer"][self.random.usize(..2)].to_owned();
        let phone = person(&mut self.random).swap_remove(1).1;
        let row = Query::new([
            ("home_id", home),
            ("outcome", outcome),
            ("wrong_number", phone),
        ]);
        let mut updates = Updates::default();
        updates.upsert("calls", row.with_id(&self.random.usize(..6).to_string()));
        self.update_both(updates);
    }

    fn decide(&mut self) {
        const NAMES: &str = "SELECT source, ':', record_id FROM idemlink_contributing";
        let verdict = [Verdict::Same, Verdict::Apart, Verdict::Undo][self.random.usize(..3)];
        let pair = match verdict {
            Verdict::Same => self.pick(&format!("{NAMES} ORDER BY 1, 3")).zip(self.pick(&format!("{NAMES} ORDER BY 1, 3"))).map(|(a, b)| format!("{a} {b}")),
            Verdict::Apart => self.pick(
                "SELECT a.source, ':', a.record_id, ' ', b.source, ':', b.record_id \
                 FROM idemlink_members_home a JOIN idemlink_members_home b USING (home_id) ORDER BY 1, 3, 5, 7",
            ),
            Verdict::Undo => self.pick("SELECT a, ' ', b FROM idemlink_decisions ORDER BY number"),
        };
        let Some((a, b)) = pair.as_deref().and_then(|pair| pair.split_once(' ')) else {
            return;
        };
        let proposal = Proposal {
            verdict,
            entity: String::from("home"),
            records: [a, b].map(String::from),
            note: None,
            place: None,
        };
        let [is_taken, is_taken_by_twin] = [&self.job, &self.twin].map(|place| {
            place
                .job()
                .decide(std::slice::from_ref(&proposal), "test")
                .is_ok()
        });
        assert_eq!(is_taken, is_taken_by_twin);
        if self.random.bool() {
            self.update_both(Updates::default());
        }
    }

    fn override_value(&mut self) {
        let (field, value) = person(&mut self.random).swap_remove(self.random.usize(..2));
        let edit = GoldenEdit {
            id: self
                .pick("SELECT id FROM idemlink_id WHERE entity = 'home' ORDER BY id")
                .unwrap(),
            field: field.to_owned(),
            value: Some(value),
            ..GoldenEdit::default()
        };
        let [is_taken, is_taken_by_twin] =
            [&self.job, &self.twin].map(|place| place.job().override_value(&edit, "test").is_ok());
        assert_eq!(is_taken, is_taken_by_twin);
    }

    fn take_out(&mut self) {
        let sql = "SELECT source, ':', record_id FROM idemlink_contributing ORDER BY 1, 3";
        let record = self.pick(sql).unwrap();
        let [is_taken, is_taken_by_twin] = [&self.job, &self.twin]
            .map(|place| place.job().take_out("home", &record, None, "test").is_ok());
        assert_eq!(is_taken, is_taken_by_twin);
    }

    fn edit_rules(&mut self) {
        self.edits[self.random.usize(..EDITS)] ^= true;
        for Place(folder) in [&self.job, &self.twin] {
            std::fs::write(
                folder.path().join("rules.toml"),
                rules(self.edits, self.by_model),
            )
            .unwrap();
        }
        // The updater has the old rules in hand, and must see that they are no longer the store's.
        if self.random.bool() {
            return self.change_clinic();
        }
        let mut updates = Updates::default();
        updates.force = true;
        for place in [&self.job, &self.twin] {
            place.job().update(&updates).unwrap();
        }
    }

    fn damage_index(&mut self) {
        let page = self
            .pick("SELECT page FROM idemlink_index ORDER BY page")
            .unwrap_or(String::from("0"));
        self.job.sql(&match self.random.u8(..3) {
            0 => format!("DELETE FROM idemlink_index WHERE page = {page}"),
            1 => format!("UPDATE idemlink_index SET bytes = substr(bytes, 9) WHERE page = {page}"),
            _ => String::from("DELETE FROM idemlink_outline"),
        });
    }

    /// Brings the copy up to date by only the changes and `changed_run`, and checks it.
    fn follow_changes(&mut self) {
        let (rows, last_run) = &mut self.copy;
        let gone = format!(
            "SELECT id FROM idemlink_changes WHERE run > {last_run} AND entity = 'home' AND change IN ('merged', 'retired')"
        );
        for id in self.job.sql(&gone) {
            rows.remove(&id.concat());
        }
        let changed = self.job.sql(&format!(
            "SELECT * FROM idemlink_current_home WHERE changed_run > {last_run}"
        ));
        rows.extend(changed.into_iter().map(|row| (row[0].clone(), row)));
        *last_run = self
            .job
            .sql("SELECT max(run) FROM idemlink_runs")
            .concat()
            .concat();
        let golden = self
            .twin
            .sql("SELECT * FROM idemlink_current_home ORDER BY 1");
        assert_eq!(Vec::from_iter(rows.values().cloned()), golden);
    }
}

fn check(seed: u64, by_model: bool) {
    let mut twins = Twins::new(seed, by_model);
    for _ in 0..30 {
        twins.step();
    }
    let on_slices =
        "SELECT run FROM idemlink_runs WHERE summary ->> '$.linked' < summary ->> '$.records'";
    assert!(!twins.job.sql(on_slices).is_empty());
    assert!(twins.twin.sql(on_slices).is_empty());
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { max_shrink_iters: 0, ..seeded(20) })]

    #[test]
    fn updates_by_rules_equal_whole_runs(seed in any::<u64>()) {
        check(seed, false);
    }

    #[test]
    fn updates_by_a_model_equal_whole_runs(seed in any::<u64>()) {
        check(seed, true);
    }
}
