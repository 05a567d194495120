//! A decision does what the page asked, and the preview is what the next run makes of it.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use idemlink::{Proposal, Verdict};
use proptest::prelude::*;
use tempfile::TempDir;

use crate::updates::{Place, person, rules};
use crate::{Row, seeded};

/// By ID, the names of a cluster's records.
type Clusters = BTreeMap<String, BTreeSet<String>>;

struct Steward {
    random: Rng,
    place: Place,
    rows: Vec<Row>,
}

impl Steward {
    fn new(seed: u64, by_model: bool) -> Self {
        let mut random = Rng::with_seed(seed);
        let folder = TempDir::new().unwrap();
        let text = rules(std::array::from_fn(|_| random.bool()), by_model);
        std::fs::write(folder.path().join("rules.toml"), text).unwrap();
        let mut steward = Self {
            random,
            place: Place(folder),
            rows: Vec::new(),
        };
        steward.add_records(130);
        steward
    }

    fn add_records(&mut self, count: usize) {
        for _ in 0..count {
            let source = ["clinic", "signups"][self.random.usize(..2)];
            let id = self.rows.len().to_string();
            self.rows
                .push((source.into(), id, person(&mut self.random)));
        }
        self.place.run(&self.rows);
    }

    fn clusters(&self, entity: &str) -> Clusters {
        let sql = format!(
            "SELECT {entity}_id, source || ':' || record_id FROM idemlink_members_{entity}"
        );
        let mut clusters = Clusters::new();
        for row in self.place.sql(&sql) {
            clusters
                .entry(row[0].clone())
                .or_default()
                .insert(row[1].clone());
        }
        clusters
    }

    /// Two clusters, which are mostly those of a queued pair, each as its ID or as one of its records.
    fn two_clusters(&mut self) -> ([BTreeSet<String>; 2], [String; 2]) {
        let clusters = self.clusters("home");
        let queued = self.place.sql("SELECT a_id, b_id FROM idemlink_review WHERE entity = 'home' AND a_id <> b_id ORDER BY 1, 2");
        let ids = match self.random.choice(queued) {
            Some(pair) if self.random.u8(..4) > 0 => pair,
            _ => self.random.choose_multiple(clusters.keys().cloned(), 2),
        };
        let members = [0, 1].map(|side| clusters[&ids[side]].clone());
        let names = if self.random.bool() {
            [0, 1].map(|side| ids[side].clone())
        } else {
            [0, 1].map(|side| self.random.choice(&members[side]).unwrap().clone())
        };
        (members, names)
    }

    fn decide(&self, verdict: Verdict, records: [String; 2]) -> bool {
        let proposal = Proposal {
            verdict,
            entity: String::from("home"),
            records,
            note: None,
            place: None,
        };
        self.place.job().decide(&[proposal], "test").is_ok()
    }

    /// Runs the job, and checks that it does just what the preview said.
    fn run_as_previewed(&mut self) {
        if self.random.bool() {
            self.place.drop_caches();
        }
        let job = self.place.job();
        let effects = job.inspect(|inspector| inspector.pending(0, 1000)).unwrap();
        let before = ["home", "child"].map(|entity| (entity, self.clusters(entity)));
        self.place.run(&self.rows);
        for (entity, mut expected) in before {
            let actual = self.clusters(entity);
            let effects = effects.iter().filter(|effect| effect.entity == entity);
            for cluster in effects.clone().flat_map(|effect| &effect.before) {
                expected.remove(cluster.id.as_ref().unwrap());
            }
            for cluster in effects.flat_map(|effect| &effect.after) {
                let records = BTreeSet::from_iter(cluster.records.iter().cloned());
                let new_id = actual.iter().find(|(_, members)| **members == records);
                let id = cluster.id.as_ref().or(new_id.map(|(id, _)| id));
                expected.insert(id.cloned().unwrap_or_default(), records);
            }
            let unlike = |one: &Clusters, other: &Clusters| {
                let clusters = one.clone().into_iter();
                Clusters::from_iter(clusters.filter(|(id, members)| other.get(id) != Some(members)))
            };
            assert_eq!(
                unlike(&actual, &expected),
                unlike(&expected, &actual),
                "{entity}"
            );
        }
    }

    fn same_joins_whole_clusters(&mut self) {
        let ([first, second], names) = self.two_clusters();
        let all = &first | &second;
        let sql = "SELECT a, b FROM idemlink_decisions WHERE verdict = 'apart'";
        let has_apart = self
            .place
            .sql(sql)
            .iter()
            .any(|pair| pair.iter().all(|name| all.contains(name)));
        if has_apart || !self.decide(Verdict::Same, names.clone()) {
            return;
        }
        self.run_as_previewed();
        let clusters = self.clusters("home");
        assert!(
            clusters.values().any(|members| members.is_superset(&all)),
            "{names:?} {first:?} {second:?}"
        );
    }

    fn apart_on_two_clusters_moves_nothing(&mut self) {
        let before = ["home", "child"].map(|entity| self.clusters(entity));
        let (_, names) = self.two_clusters();
        assert!(self.decide(Verdict::Apart, names));
        self.run_as_previewed();
        assert_eq!(
            ["home", "child"].map(|entity| self.clusters(entity)),
            before
        );
    }

    /// Takes a random record out, and returns it with its ID.
    fn take_out(&mut self) -> Option<(String, String)> {
        let mut clusters = self.clusters("home");
        clusters.retain(|_, members| members.len() > 1);
        let (id, members) = self.random.choice(clusters)?;
        let record = self.random.choice(members)?;
        self.place
            .job()
            .take_out("home", &record, None, "test")
            .ok()?;
        Some((id, record))
    }

    fn a_record_that_is_taken_out_leaves_its_id(&mut self) {
        if let Some((id, record)) = self.take_out() {
            self.run_as_previewed();
            let job = self.place.job();
            let kept = job
                .inspect(|inspector| inspector.cluster("home", &id))
                .unwrap();
            assert!(kept.members.iter().all(|member| member.name != record));
        }
    }

    fn several_decisions_and_undos(&mut self) {
        for _ in 0..4 {
            let (_, names) = self.two_clusters();
            let count = self.place.job().decisions().unwrap().len();
            match self.random.u8(..4) {
                0 => drop(self.decide(Verdict::Same, names)),
                1 => drop(self.decide(Verdict::Apart, names)),
                2 => drop(self.take_out()),
                _ => drop(self.place.job().undo(self.random.usize(0..=count), "test")),
            }
        }
        self.run_as_previewed();
    }
}

fn check(seed: u64, by_model: bool) {
    let mut steward = Steward::new(seed, by_model);
    for _ in 0..14 {
        match steward.random.u8(..10) {
            0..=2 => steward.same_joins_whole_clusters(),
            3..=5 => steward.apart_on_two_clusters_moves_nothing(),
            6 => steward.a_record_that_is_taken_out_leaves_its_id(),
            7 | 8 => steward.several_decisions_and_undos(),
            _ => steward.add_records(5),
        }
    }
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { max_shrink_iters: 0, ..seeded(20) })]

    #[test]
    fn decisions_by_rules_do_what_was_asked(seed in any::<u64>()) {
        check(seed, false);
    }

    #[test]
    fn decisions_by_a_model_do_what_was_asked(seed in any::<u64>()) {
        check(seed, true);
    }
}
