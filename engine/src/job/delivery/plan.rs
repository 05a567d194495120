//! Chooses the targets of a run. This is the only place that can choose an export's `to`.

use idemlink_rules::{Export, Problem, Rules};

use super::target::Target;
use crate::error::Result;

/// The exports that a run delivers, each with its target.
pub(in crate::job) struct DeliveryPlan<'a> {
    pub(super) is_production: bool,
    pub(super) targets: Vec<(&'a Export, Target)>,
}

impl<'a> DeliveryPlan<'a> {
    /// Checks the targets without sending anything. Returns `None` if the rules have none at all.
    pub fn new(rules: &'a Rules, is_production: bool) -> Result<Option<Self>> {
        if rules
            .exports
            .iter()
            .all(|export| export.targets.iter().next().is_none())
        {
            return Ok(None);
        }
        let mut targets: Vec<(&Export, Target)> = Vec::new();
        for export in &rules.exports {
            let chosen = if is_production {
                &export.targets.production
            } else {
                &export.targets.trial
            };
            let Some(typed) = chosen else {
                continue;
            };
            let target = Target::resolve(rules, export, typed)?;
            let clash = if !is_production && is_for_production(rules, &target) {
                "this `test_to` is also a `to`, so a trial run would reach production"
            } else if targets
                .iter()
                .any(|(_, other)| other.is_same_place(&target))
            {
                "another export is delivered here too, and would be replaced"
            } else {
                targets.push((export, target));
                continue;
            };
            let problem = Problem::new(&typed.url().span, clash).help("give it a place of its own");
            return Err(rules.error(&problem).into());
        }
        Ok(Some(Self {
            is_production,
            targets,
        }))
    }
}

/// Whether this is any export's `to`. A trial run need not have the variables of those, and one that
/// lacks them is passed over.
fn is_for_production(rules: &Rules, target: &Target) -> bool {
    rules.exports.iter().any(|export| {
        let typed = export.targets.production.as_ref();
        let production = typed.and_then(|typed| Target::resolve(rules, export, typed).ok());
        production.is_some_and(|production| production.is_same_place(target))
    })
}
