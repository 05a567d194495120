//! The budgets on a rule's work. They refuse a rule that would run for hours, before it does.

use idemlink_blocking::OverBudget;
use idemlink_matcher::{Excess, TooCostly};
use idemlink_rules::{Entity, Guards, Rule, Rules};

use crate::error::Error;

/// The rule file's guards, without the limits on pairs and links if the run is forced.
pub fn of(rules: &Rules, is_forced: bool) -> Guards {
    let mut guards = rules.job.guards;
    if is_forced {
        guards.max_pairs = u64::MAX;
        guards.max_weighed_links = u64::MAX;
    }
    guards
}

/// The refusal of one of the entity's match or review rules, whose search went over the budget.
pub fn rule_too_costly(guards: &Guards, entity: &Entity, rule: &Rule, over: OverBudget) -> Error {
    let is_review_rule = entity.reviews.iter().any(|other| std::ptr::eq(other, rule));
    let table = if is_review_rule { "review" } else { "match" };
    let cost = TooCostly {
        rule: format!("{table}.{}", rule.name),
        excess: over.into(),
    };
    too_costly(guards, &entity.name, cost)
}

/// The refusal of a model whose blocking went over the budget.
pub fn model_too_costly(guards: &Guards, entity: &str, OverBudget { pairs }: OverBudget) -> Error {
    Error::Refused(vec![format!(
        "the model of `{entity}` would compare {pairs} pairs or more, and the budget is {}. Run \
         `idemlink train` to fit its blocking to these records, lower `model.pairs_per_record`, \
         or raise `max_pairs` under [job.guards].",
        guards.max_pairs
    )])
}

/// The refusal of a rule that would compare too many pairs, or weigh too many links.
pub(crate) fn too_costly(guards: &Guards, entity: &str, cost: TooCostly) -> Error {
    let (work, budget, key) = match cost.excess {
        Excess::Pairs(pairs) => (
            format!("compare {pairs} pairs"),
            guards.max_pairs,
            "max_pairs",
        ),
        Excess::Links(links) => (
            format!("weigh {links} links"),
            guards.max_weighed_links,
            "max_weighed_links",
        ),
    };
    Error::Refused(vec![format!(
        "entities.{entity}.{} would {work} or more, and the budget is {budget}. \
         Narrow it with `and same(…)` or `block`, or raise `{key}` under [job.guards].",
        cost.rule
    )])
}
