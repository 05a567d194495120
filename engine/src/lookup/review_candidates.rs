//! Ranks the stored records that meet a review rule with a lookup's record, so that only the
//! closest few need to be linked with it.

use std::cmp::Reverse;

use idemlink_blocking::{Predicate, Values};
use idemlink_records::RecordIx;
use idemlink_rules::{Condition, Entity};

use crate::incremental::partners::reads_clusters;

/// An entity's review rules, as far as they can be tested before linking. The others are taken to hold.
pub(super) struct ReviewRanker<'a> {
    block: Option<Predicate<'a>>,
    rules: Vec<Option<Predicate<'a>>>,
}

impl<'a> ReviewRanker<'a> {
    pub fn new(entity: &'a Entity, values: &'a Values) -> Self {
        let if_testable = |condition: &'a Condition| {
            let is_testable = !reads_clusters(condition) && !condition.reads_model();
            is_testable.then(|| Predicate::new(condition, values))
        };
        Self {
            block: entity.block.as_ref().and_then(if_testable),
            rules: entity
                .reviews
                .iter()
                .map(|rule| if_testable(&rule.condition))
                .collect(),
        }
    }

    /// The positions of the candidates that may meet a rule with the probe: rule by rule, each with
    /// its strongest first.
    pub fn ranked(&self, probe: RecordIx, candidates: &[RecordIx]) -> Vec<usize> {
        let mut ranked = Vec::new();
        for (number, rule) in self.rules.iter().enumerate() {
            for (position, &other) in candidates.iter().enumerate() {
                if rule
                    .iter()
                    .chain(&self.block)
                    .all(|test| test.holds(probe, other))
                {
                    let strength = rule.as_ref().map(|rule| rule.strength(probe, other));
                    ranked.push((number, Reverse(strength), position));
                }
            }
        }
        ranked.sort_unstable();
        ranked
            .into_iter()
            .map(|(_, _, position)| position)
            .collect()
    }
}
