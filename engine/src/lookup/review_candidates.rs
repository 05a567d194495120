//! Ranks the stored records that meet a review rule with a lookup's record, so that only the
//! closest few need to be linked with it.

use std::cmp::Reverse;

use idemlink_blocking::{Predicate, Values};
use idemlink_records::RecordIx;
use idemlink_rules::{Condition, Entity};

use super::query::WithProbe;
use crate::incremental::partners::reads_clusters;

/// The stored records that may meet one of the entity's review rules with the probe: rule by rule,
/// each with its strongest first. `values` are those of the table with the probe.
pub(super) fn ranked_by_review_rules(
    entity: &Entity,
    values: &Values,
    with_probe: &WithProbe,
) -> Vec<RecordIx> {
    // A condition that cannot be tested before linking is taken to hold.
    let if_testable = |condition: &Condition| {
        let is_testable = !reads_clusters(condition) && !condition.reads_model();
        is_testable.then(|| Predicate::new(condition, values))
    };
    let block = entity.block.as_ref().and_then(if_testable);
    let probe = with_probe.probe;
    let mut ranked = Vec::new();
    for (position, rule) in entity.reviews.iter().enumerate() {
        let rule = if_testable(&rule.condition);
        for (other, &stored) in RecordIx::all(with_probe.stored.len()).zip(&with_probe.stored) {
            if let Some(stored) = stored
                && rule
                    .iter()
                    .chain(&block)
                    .all(|test| test.holds(probe, other))
            {
                let strength = rule.as_ref().map(|rule| rule.strength(probe, other));
                ranked.push((position, Reverse(strength), stored));
            }
        }
    }
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, _, record)| record).collect()
}
