//! Reads the log of decisions, in which a later entry on a pair replaces an earlier one.

use std::collections::BTreeMap;

use idemlink_records::{Decision, RecordName};

/// By entity and pair, the position in the log of the latest decision.
pub type LatestDecisions<'a> = BTreeMap<(&'a str, (&'a RecordName, &'a RecordName)), usize>;

/// Finds the latest decision on each pair.
pub fn latest(log: &[Decision]) -> LatestDecisions<'_> {
    let mut latest = LatestDecisions::new();
    for (position, decision) in log.iter().enumerate() {
        latest.insert((&decision.entity, decision.pair()), position);
    }
    latest
}
