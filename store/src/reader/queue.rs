//! Reads the review queue.

use std::collections::BTreeSet;

use idemlink_records::RecordName;

use super::StoreReader;
use crate::backend::Row;
use crate::{Fault, review_queue};

const SELECT_PAIRS: &str =
    "SELECT a, b, a_id, b_id, reason, CAST(score AS TEXT), position FROM idemlink_review r";
const IS_OPEN: &str = "NOT EXISTS (SELECT 1 FROM idemlink_settled s WHERE s.entity = r.entity AND s.position = r.position)";

/// A pair in the review queue.
#[derive(Debug, Clone)]
pub struct StoredPair {
    /// The pair's position in its entity's queue, from 0 for the most valuable.
    pub position: usize,
    /// The two records.
    pub records: [RecordName; 2],
    /// The ID of each record, which is empty if it has none.
    pub ids: [String; 2],
    /// Why the pair needs review.
    pub reason: String,
    /// The strength of the link, from 0 to 1.
    pub score: f64,
}

impl StoredPair {
    fn read(row: &dyn Row) -> Result<Self, Fault> {
        Ok(Self {
            position: row.number_u32(6)?.unwrap_or(0) as usize,
            records: [
                RecordName::parse(row.required(0)?).ok_or_else(unreadable)?,
                RecordName::parse(row.required(1)?).ok_or_else(unreadable)?,
            ],
            ids: [
                row.string(2)?.unwrap_or_default(),
                row.string(3)?.unwrap_or_default(),
            ],
            reason: row.required_string(4)?,
            score: row.required(5)?.parse().map_err(|_| unreadable())?,
        })
    }
}

fn unreadable() -> Fault {
    Fault::Damaged("a pair to review cannot be read".into())
}

impl StoreReader<'_> {
    /// Returns up to `count` open pairs of the entity's queue from position `from` on, the most valuable
    /// first.
    pub fn queue(
        &mut self,
        entity: &str,
        from: usize,
        count: usize,
    ) -> Result<Vec<StoredPair>, Fault> {
        let sql = format!(
            "{SELECT_PAIRS} WHERE entity = $1 AND position >= $2 AND {IS_OPEN} ORDER BY position LIMIT $3"
        );
        let binds = [entity.into(), from.into(), count.into()];
        self.database.collect(&sql, &binds, StoredPair::read)
    }

    /// Returns how many pairs the last run queued for the entity, decided since or not.
    pub fn queue_length(&mut self, entity: &str) -> Result<usize, Fault> {
        review_queue::length(self.database, entity)
    }

    /// Returns the open pairs that have this ID on either side, in the order of the queue.
    pub fn queued_with(&mut self, entity: &str, id: &str) -> Result<Vec<StoredPair>, Fault> {
        let sql = format!(
            "{SELECT_PAIRS} WHERE entity = $1 AND a_id = $2 AND {IS_OPEN} \
             UNION {SELECT_PAIRS} WHERE entity = $1 AND b_id = $2 AND {IS_OPEN} ORDER BY position"
        );
        let binds = [entity.into(), id.into()];
        self.database.collect(&sql, &binds, StoredPair::read)
    }

    /// Returns the queued pairs, open or not, that have one of these IDs on their first side. `None` stands
    /// for a record without one.
    pub(crate) fn queued_from(
        &mut self,
        entity: &str,
        ids: &[Option<String>],
    ) -> Result<Vec<StoredPair>, Fault> {
        let select = format!("{SELECT_PAIRS} WHERE entity = $1 AND a_id");
        let keys = Vec::from_iter(BTreeSet::from_iter(
            ids.iter().flatten().map(String::as_str),
        ));
        let mut pairs = self
            .database
            .collect_by_keys(&select, entity, &keys, StoredPair::read)?;
        if ids.contains(&None) {
            let sql = format!("{select} IS NULL");
            pairs.extend(
                self.database
                    .collect(&sql, &[entity.into()], StoredPair::read)?,
            );
        }
        Ok(pairs)
    }
}
