//! The review queue, without the pairs that were decided since the last run.

use idemlink_store::StoredPair;
use serde::Serialize;

use super::Inspector;
use crate::Result;

/// A page of an entity's review queue.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Queue {
    /// The pairs that no pending decision has settled.
    pub pairs: Vec<QueuedPair>,
    /// How many pairs the last run queued, whether decided since or not.
    pub length: usize,
}

/// A pair of records that waits for an analyst's decision.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct QueuedPair {
    /// Its place in the last run's queue, from 0.
    pub position: usize,
    /// The two records, each as `source:record_id`.
    pub records: [String; 2],
    /// Their IDs, which are equal if it is a link within one cluster that needs a look. A record
    /// without an ID has an empty one.
    pub ids: [String; 2],
    /// Why the pair was queued.
    pub reason: String,
    /// How strongly the pair looks like a match.
    pub score: f64,
}

impl From<StoredPair> for QueuedPair {
    fn from(pair: StoredPair) -> Self {
        Self {
            position: pair.position,
            records: pair.records.map(|record| record.to_string()),
            ids: pair.ids,
            reason: pair.reason,
            score: pair.score,
        }
    }
}

impl Inspector<'_, '_> {
    /// Up to `count` open pairs from position `from` on. The most valuable come first: those that
    /// are likeliest to be one thing, and would join the most records.
    pub fn queue(&mut self, entity: &str, from: usize, count: usize) -> Result<Queue> {
        let entity = &self.entity(entity)?.name;
        let pairs = self
            .store
            .queue(entity, from, count.min(u32::MAX as usize))?;
        Ok(Queue {
            pairs: pairs.into_iter().map(QueuedPair::from).collect(),
            length: self.store.queue_length(entity)?,
        })
    }

    /// How many of the queue's pairs no pending decision has settled.
    pub fn open_pairs(&mut self, entity: &str) -> Result<usize> {
        let length = self.store.queue_length(entity)?;
        Ok(length.saturating_sub(self.store.settled_count(entity)?))
    }

    /// The open pairs that have this ID on a side, the strongest first.
    pub fn queued_with(&mut self, entity: &str, id: &str) -> Result<Vec<QueuedPair>> {
        let pairs = self.store.queued_with(entity, id)?.into_iter();
        let mut pairs = Vec::from_iter(pairs.map(QueuedPair::from));
        pairs.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(pairs)
    }
}
