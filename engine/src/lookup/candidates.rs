//! The blocking indexes, which give the stored records that a new one may be linked to.

use std::sync::Arc;

use idemlink_blocking::{BlockingIndex, IndexKeys, PairModel, Plan, Values};
use idemlink_pipeline::fitted::Fitted;
use idemlink_pipeline::models::least_probability;
use idemlink_pipeline::pairs::PairTester;
use idemlink_pipeline::prepare::Prepared;
use idemlink_records::RecordIx;
use idemlink_rules::{Condition, Entity, Rule};

/// Gives the blocking keys of each of some passes, in an order that is the same for every table.
type Passes = fn(&Fitted, &Prepared, &Values, &mut dyn FnMut(IndexKeys));

/// One blocking index for each of some passes.
pub(super) struct CandidateFinder {
    passes: Passes,
    indexes: Vec<BlockingIndex>,
}

impl CandidateFinder {
    /// Indexes a table for the match rules and the models. `values` are its [`Prepared::values`].
    pub fn new(fitted: &Fitted, prepared: &Prepared, values: &Values) -> Self {
        Self::of_passes(linking_passes, fitted, prepared, values)
    }

    /// Indexes a table for the review rules.
    pub fn for_review(fitted: &Fitted, prepared: &Prepared, values: &Values) -> Self {
        Self::of_passes(review_passes, fitted, prepared, values)
    }

    fn of_passes(passes: Passes, fitted: &Fitted, prepared: &Prepared, values: &Values) -> Self {
        let mut indexes = Vec::new();
        passes(fitted, prepared, values, &mut |keys| {
            indexes.push(keys.build_index(prepared.table.len()));
        });
        Self { passes, indexes }
    }

    /// The indexed records that the passes pair with the only record of `probe`, and perhaps more.
    /// They are in order.
    pub fn candidates(&self, fitted: &Fitted, probe: &Prepared, values: &Values) -> Vec<RecordIx> {
        let mut indexes = self.indexes.iter();
        let mut found = Vec::new();
        (self.passes)(fitted, probe, values, &mut |keys| {
            let index = indexes.next().expect("every table has the same passes");
            keys.find_candidates(RecordIx(0), index, &mut found);
        });
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// The passes of the match rules and the models.
fn linking_passes(
    fitted: &Fitted,
    prepared: &Prepared,
    values: &Values,
    visit: &mut dyn FnMut(IndexKeys),
) {
    for entity in fitted.outermost() {
        rule_passes(entity, &entity.matches, values, visit);
        if let Some(model) = fitted.model(entity)
            && let Some(input) = prepared.model_input(entity, None, u64::MAX)
        {
            let (keys, passes) = model.blocking_keys(&input);
            for pass in passes.iter() {
                visit(IndexKeys::of_keys(
                    pass.iter().map(|&key| &keys[key]).collect(),
                ));
            }
        }
    }
}

/// The passes of the review rules.
fn review_passes(fitted: &Fitted, _: &Prepared, values: &Values, visit: &mut dyn FnMut(IndexKeys)) {
    for entity in fitted.outermost() {
        rule_passes(entity, &entity.reviews, values, visit);
    }
}

fn rule_passes(entity: &Entity, rules: &[Rule], values: &Values, visit: &mut dyn FnMut(IndexKeys)) {
    for rule in rules {
        let plan = Plan::new(&rule.condition, entity.block.as_ref());
        for keys in IndexKeys::of_plan(plan, values) {
            visit(keys);
        }
    }
}

/// Whether a condition reads the clusters of an earlier entity, which only linking shows.
pub(super) fn reads_clusters(condition: &Condition) -> bool {
    condition.values().any(|value| value.entity().is_some())
}

/// For each record of a table, whether a run would weigh a link between it and this one.
pub(super) fn partners(fitted: &Fitted, prepared: &Prepared, record: RecordIx) -> Vec<bool> {
    let record_count = prepared.table.len();
    let mut partners = vec![false; record_count];
    let keys = prepared.values();
    for entity in fitted.outermost() {
        let conditions = entity.matches.iter().map(|rule| &rule.condition);
        if conditions.chain(&entity.block).any(reads_clusters) {
            return vec![true; record_count];
        }
        let mut values = keys.clone();
        let mut scorer = None;
        if let Some(model) = fitted.model(entity)
            && let Some(input) = prepared.model_input(entity, None, u64::MAX)
        {
            let applied = Arc::new(model.prepare(&input));
            values = values.with_model(applied.clone());
            scorer = Some(applied);
        }
        let tests = PairTester::new(entity, &values);
        // A pair below the cut may be lifted by its clusters, so unlikely pairs count too.
        let min_probability = least_probability(entity) / 2.0;
        for (other, is_partner) in RecordIx::all(record_count).zip(&mut partners) {
            let pair @ [a, b] = [record.min(other), record.max(other)];
            *is_partner = *is_partner
                || scorer
                    .iter()
                    .any(|scorer| scorer.probability(a, b) >= min_probability)
                || tests.rules_met(pair).next().is_some();
        }
    }
    partners
}
