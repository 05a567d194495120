//! A model as text for a terminal.

use idemlink::{EntityModel, FieldWeights, Outcome};

use crate::report;
use crate::text::{counted, longest, number, short_list};

/// Rarer levels are shown only in the JSON.
const MIN_SHOWN_SHARE: f64 = 0.005;

pub fn model(entity_model: &EntityModel) -> String {
    let model = &entity_model.model;
    let state = if entity_model.is_stored {
        "as stored"
    } else {
        "new"
    };
    let mut lines = vec![
        format!(
            "\nThe model of {} ({state}), trained on {}",
            entity_model.entity,
            counted(model.trained_on, "record")
        ),
        format!("  kind  {}", model.kind),
        format!("  cut  {}", model.cut),
    ];
    if model.decisions > 0 {
        lines.push(format!(
            "  learnt from  {}",
            counted(model.decisions, "decision")
        ));
    }
    if model.truth_pairs > 0 {
        let pairs = counted(model.truth_pairs, "pair");
        lines.push(format!(
            "  learnt from  {pairs} of a truth, until `train --no-truth`"
        ));
    }
    if !model.duplicate_free.is_empty() {
        let sources = model.duplicate_free.join(", ");
        lines.push(format!("  next to no duplicates in  {sources}"));
    }
    lines.push(String::from(
        "  weights of a typical value; each unit doubles the odds",
    ));
    let width = longest(model.fields.iter().map(|field| &field.name));
    for field in &model.fields {
        lines.push(format!("    {:width$}  {}", field.name, weights(field)));
    }
    for evidence in &model.text {
        lines.push(format!("    {}: {:+.1}", evidence.name, evidence.weight));
    }
    lines.push(String::from(
        "  blocking; a pair is scored if it shares all the keys of one line",
    ));
    for pass in &model.blocking {
        let keys = if pass.keys.is_empty() {
            String::from("the parent")
        } else {
            pass.keys.join(" + ")
        };
        let pairs = number(pass.pairs as usize).to_string();
        lines.push(format!("    {pairs:>12}  {keys}"));
    }
    let pairs: u64 = model.blocking.iter().map(|pass| pass.pairs).sum();
    lines.push(format!(
        "    {:>12}  pairs in all, about",
        number(pairs as usize).to_string()
    ));
    lines.join("\n")
}

/// Lists a field's match weights: those of its first, last and pinned levels, and of the common
/// ones. A level that far outweighs the first must be ten times as common to be shown.
fn weights(field: &FieldWeights) -> String {
    let last = field.levels.len() - 1;
    let mut weights = Vec::new();
    for (position, level) in field.levels.iter().enumerate() {
        let is_plausible = level.weight <= field.levels[0].weight + 2.0;
        let min_share = if is_plausible {
            MIN_SHOWN_SHARE
        } else {
            10.0 * MIN_SHOWN_SHARE
        };
        if position == 0 || position == last || level.is_pinned || level.share >= min_share {
            let pinned = if level.is_pinned { " (pinned)" } else { "" };
            weights.push(format!("{} {:+.1}{pinned}", level.name, level.weight));
        }
    }
    weights.join(", ")
}

pub fn training(outcome: &Outcome, dry_run: bool) -> String {
    let mut lines: Vec<String> = outcome.models().iter().map(model).collect();
    lines.push(String::from("\nA run with it would give:"));
    let summary = outcome.summary();
    for entity in &summary.entities {
        report::entity(outcome, entity, &mut lines);
    }
    let heading = "That run would be refused without --force:";
    short_list(heading, report::objections(summary), &mut lines);
    lines.push(String::from(if dry_run {
        "\nNothing was changed."
    } else {
        "\nStored. IDs and outputs change with the next run."
    }));
    lines.join("\n").trim_start().to_owned()
}
