//! Tells which pairs a run would weigh, whether or not it links them in the end.

use std::sync::Arc;

use idemlink_blocking::{Predicate, Values};
use idemlink_pipeline::fitted::Fitted;
use idemlink_pipeline::models::least_probability;
use idemlink_pipeline::pairs::Pair;
use idemlink_pipeline::prepare::Prepared;
use idemlink_rules::{Condition, Entity};

use super::signatures::Passes;

/// Whether a condition reads the clusters of an earlier entity, which only linking shows.
pub(crate) fn reads_clusters(condition: &Condition) -> bool {
    condition.values().any(|value| value.entity().is_some())
}

/// For each pair of a table's records, whether it meets a rule of these passes in an outermost entity,
/// or is among the candidates of a model of theirs. In doubt, it is.
pub(crate) fn are_partners(
    fitted: &Fitted,
    prepared: &Prepared,
    passes: Passes,
    pairs: &[Pair],
) -> Vec<bool> {
    let mut are_partners = vec![false; pairs.len()];
    let keys = prepared.values();
    for entity in fitted.outermost() {
        let conditions = || passes.rules(entity).iter().map(|rule| &rule.condition);
        if conditions().chain(&entity.block).any(reads_clusters) {
            return vec![true; pairs.len()];
        }
        let (values, least_likely) = with_model(fitted, prepared, entity, &keys);
        let least_likely = least_likely.filter(|_| passes == Passes::Linking);
        let block = entity
            .block
            .as_ref()
            .map(|block| Predicate::new(block, &values));
        let tests = Vec::from_iter(conditions().map(|test| Predicate::new(test, &values)));
        let holds = |[a, b]: Pair| {
            let is_likely = |least| values.model().probability(a, b) >= least;
            let is_in_block = block.as_ref().is_none_or(|block| block.holds(a, b));
            least_likely.is_some_and(is_likely)
                || (is_in_block && tests.iter().any(|test| test.holds(a, b)))
        };
        for (&pair, is_partner) in pairs.iter().zip(&mut are_partners) {
            let [source, other_source] = pair.map(|record| prepared.table.key(record).0);
            let is_own_pair = source == other_source && entity.has_register(source);
            *is_partner = *is_partner || (!is_own_pair && holds(pair));
        }
    }
    are_partners
}

/// The keys with the entity's model, if it has one, and the least probability of its candidates. A
/// pair far below the cut may be lifted by its clusters, or be another's rival.
fn with_model(
    fitted: &Fitted,
    prepared: &Prepared,
    entity: &Entity,
    keys: &Values,
) -> (Values, Option<f64>) {
    /// A run compares odds, which may round the other way.
    const MARGIN: f64 = 0.99;
    let input = prepared.model_input(entity, None, u64::MAX);
    match fitted.model(entity).zip(input) {
        Some((model, input)) => (
            keys.clone().with_model(Arc::new(model.prepare(&input))),
            Some(MARGIN * least_probability(entity)),
        ),
        None => (keys.clone(), None),
    }
}
