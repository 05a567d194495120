//! Reads the review queue.

use idemlink_records::RecordName;

use super::StoreReader;
use crate::backend::Row;
use crate::{Fault, review_queue};

const SELECT_PAIRS: &str =
    "SELECT a, b, a_id, b_id, reason, CAST(score AS TEXT), position FROM idemlink_review";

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
    /// Returns up to `count` pairs of the entity's queue from position `from` on, the most valuable
    /// first.
    pub fn queue(
        &mut self,
        entity: &str,
        from: usize,
        count: usize,
    ) -> Result<Vec<StoredPair>, Fault> {
        let sql = format!(
            "{SELECT_PAIRS} WHERE entity = $1 AND position >= $2 ORDER BY position LIMIT $3"
        );
        let binds = [entity.into(), from.into(), count.into()];
        self.database.collect(&sql, &binds, StoredPair::read)
    }

    /// Returns how many pairs the last run queued for the entity, decided since or not.
    pub fn queue_length(&mut self, entity: &str) -> Result<usize, Fault> {
        review_queue::length(self.database, entity)
    }

    /// Returns the queued pairs that have this ID on either side, in the order of the queue.
    pub fn queued_with(&mut self, entity: &str, id: &str) -> Result<Vec<StoredPair>, Fault> {
        let sql = format!(
            "{SELECT_PAIRS} WHERE entity = $1 AND a_id = $2 \
             UNION {SELECT_PAIRS} WHERE entity = $1 AND b_id = $2 ORDER BY position"
        );
        let binds = [entity.into(), id.into()];
        self.database.collect(&sql, &binds, StoredPair::read)
    }

    /// Returns the queued pairs that have one of these IDs on their first side, in no order.
    pub fn queued_from(&mut self, entity: &str, ids: &[&str]) -> Result<Vec<StoredPair>, Fault> {
        let select = format!("{SELECT_PAIRS} WHERE entity = $1 AND a_id");
        self.database
            .collect_by_keys(&select, entity, ids, StoredPair::read)
    }
}
