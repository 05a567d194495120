//! The part of a rule that needs no model. Its links are made as they are, and never weighed.

use idemlink_blocking::{Plan, Predicate, Strength, Values};
use idemlink_records::{Cells, RecordIx};
use idemlink_rules::Condition;

/// A rule and the entity's `block`, without the pairs that only `probability` lets pass.
pub(crate) struct PlainRule<'a> {
    /// Finds the pairs that meet it.
    pub plan: Plan<'a>,
    rule: Predicate<'a>,
    block: Option<Predicate<'a>>,
    /// Whether the whole rule has pairs that come from a model.
    needs_model: bool,
}

impl<'a> PlainRule<'a> {
    /// Binds a rule to its values. It is `None` if every pair that meets it needs the model.
    pub fn new(
        condition: &'a Condition,
        block: Option<&'a Condition>,
        values: &'a Values,
    ) -> Option<Self> {
        let plan = Plan::new(condition, block);
        let needs_model = plan.needs_model();
        let plan = plan.without_model();
        (!plan.is_empty()).then(|| Self {
            plan,
            rule: Predicate::new(condition, values),
            block: block.map(|block| Predicate::new(block, values)),
            needs_model,
        })
    }

    /// The columns that it reads.
    pub fn cells(&self) -> Vec<&'a Cells> {
        let mut columns = self.rule.cells();
        columns.extend(self.block.iter().flat_map(Predicate::cells));
        columns
    }

    pub fn holds(&self, a: RecordIx, b: RecordIx) -> bool {
        let meets_rule = if self.needs_model {
            self.rule.holds_without_model(a, b)
        } else {
            self.rule.holds(a, b)
        };
        meets_rule && self.block.as_ref().is_none_or(|block| block.holds(a, b))
    }

    pub fn strength(&self, a: RecordIx, b: RecordIx) -> Strength {
        self.rule.strength(a, b)
    }
}
