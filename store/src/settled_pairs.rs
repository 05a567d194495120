//! `idemlink_settled`: the pairs of the review queue that pending decisions have settled. With it, a page of
//! the queue costs the same however many decisions wait.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::{Decision, RecordName, Verdict};

use crate::backend::{Backend, TableShape};
use crate::{Cell, Fault, StoreReader};

const SETTLED: TableShape = TableShape {
    name: "idemlink_settled",
    columns: &["entity", "position", "decision"],
    key: 2,
};

/// What a queued pair and a decision are about: two clusters, or else two records. Each is sorted.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Clusters([String; 2]),
    Records([RecordName; 2]),
}

impl Subject {
    /// An empty ID stands for none.
    fn new(mut records: [RecordName; 2], mut ids: [String; 2]) -> Self {
        records.sort();
        ids.sort();
        if ids[0].is_empty() || ids[0] == ids[1] {
            Self::Records(records)
        } else {
            Self::Clusters(ids)
        }
    }
}

pub(crate) fn clear(database: &mut dyn Backend) -> Result<(), Fault> {
    database.script("DELETE FROM idemlink_settled")
}

impl StoreReader<'_> {
    /// Returns how many of an entity's queued pairs are settled.
    pub fn settled_count(&mut self, entity: &str) -> Result<usize, Fault> {
        let sql = "SELECT count(*) FROM idemlink_settled WHERE entity = $1";
        let mut rows = self
            .database
            .collect(sql, &[entity.into()], |row| row.number_u32(0))?;
        Ok(rows.pop().flatten().unwrap_or(0) as usize)
    }

    /// Takes in the decisions that were just appended to the log, from this position on.
    pub(crate) fn settle_queue(
        &mut self,
        position: usize,
        decisions: &[Decision],
    ) -> Result<(), Fault> {
        let names = decisions
            .iter()
            .flat_map(|decision| [&decision.a, &decision.b]);
        let records = self.records(names)?;
        let ids = BTreeMap::from_iter(
            records
                .iter()
                .map(|record| (&record.name, &record.ids_and_reasons)),
        );
        for entity in BTreeSet::from_iter(decisions.iter().map(|decision| &decision.entity)) {
            let id_of = |name| Some(ids.get(name)?.get(entity)?.0.clone());
            let mut latest = BTreeMap::new();
            for (decision, number) in decisions.iter().zip(position + 1..) {
                let records = [&decision.a, &decision.b];
                if decision.entity == *entity {
                    let ids = records.map(|name| id_of(name).unwrap_or_default());
                    let settled_by = (decision.verdict != Verdict::Undo).then_some(number);
                    latest.insert(
                        Subject::new(records.map(RecordName::clone), ids),
                        settled_by,
                    );
                }
            }
            let ids = Vec::from_iter(ids.keys().map(|&name| id_of(name)));
            self.settle_pairs(entity, &ids, &latest)?;
        }
        Ok(())
    }

    /// Settles or reopens the queued pairs of these IDs. `latest` has the number of the decision that
    /// settles a subject, or `None` after an undo.
    fn settle_pairs(
        &mut self,
        entity: &str,
        ids: &[Option<String>],
        latest: &BTreeMap<Subject, Option<usize>>,
    ) -> Result<(), Fault> {
        let mut settled: Vec<[Cell; 3]> = Vec::new();
        let mut reopened: Vec<Cell> = Vec::new();
        for pair in self.queued_from(entity, ids)? {
            match latest.get(&Subject::new(pair.records, pair.ids)) {
                Some(&Some(number)) => {
                    settled.push([entity.into(), pair.position.into(), number.into()])
                }
                Some(None) => reopened.extend([entity.into(), pair.position.into()]),
                None => {}
            }
        }
        self.database.delete(&SETTLED, reopened)?;
        self.database.upsert_rows(&SETTLED, settled.into_iter())
    }
}
