//! The report's section on one entity.

use idemlink_records::ClusterIx;
use maud::{Markup, html};

use super::cells::{figure, number, shaded};
use super::{accuracy, chart, model};
use crate::{EntitySummary, Outcome, Summary};

const VALUES_PER_LABEL: usize = 3;
const MAX_VALUE_LENGTH: usize = 50;

/// The first few golden values of a cluster.
fn label(outcome: &Outcome, entity: &str, id: &str) -> String {
    let of_entity = outcome.entities().find(|(state, _)| state.name == entity);
    let row = of_entity.and_then(|(state, result)| {
        let position = result
            .ids
            .iter()
            .position(|&candidate| state.ledger.text(candidate) == id)?;
        Some(result.golden.row(ClusterIx::new(position)))
    });
    let values = row
        .into_iter()
        .flatten()
        .filter(|value| !value.is_empty())
        .take(VALUES_PER_LABEL);
    values
        .map(|value| value.chars().take(MAX_VALUE_LENGTH).collect::<String>())
        .collect::<Vec<_>>()
        .join(" · ")
}

pub(super) fn section(outcome: &Outcome, entity: &EntitySummary) -> Markup {
    html! {
        h2 { (entity.name) }
        p.note {
            (number(entity.clusters)) " clusters of " (number(entity.records)) " records. "
            "Pairs to review: " (number(entity.review)) "."
            @if entity.filtered > 0 {
                " Records left out by its where: " (number(entity.filtered)) "."
            }
            @if entity.rejected > 0 {
                " Values rejected by attached rows: " (number(entity.rejected)) "."
            }
            @if let Some(model) = &entity.model {
                " The model was trained on " (number(model.model.trained_on)) " records, "
                "and cuts at " (model.model.cut) "."
            }
        }
        @if let Some(register) = &entity.register {
            p { "Matched to the register: " (number(register.matched)) " of "
                (number(register.records)) " records." }
            @for warning in register.warnings() { p.note { "Note: " (warning) "." } }
        }
        div.halves {
            div {
                h3 { "Clusters by their number of records" }
                (chart::sizes(&entity.sizes))
            }
            div { (rules(entity)) }
        }
        div.halves {
            div { (accuracy::section(entity.estimate.as_ref())) }
            @if let (Some(summary), Some(scores)) = (&entity.model, &entity.scores) {
                div { (model::scores(scores, summary.model.cut)) }
            }
        }
        @if let Some(summary) = &entity.model { (model::weights(&summary.model)) }
        (changes(entity))
        div.halves {
            div { (largest(outcome, entity)) }
            div { (weakest(outcome, entity)) }
        }
        @if outcome.resolution.summary.sources.len() > 1 {
            (overlap(&outcome.resolution.summary, entity))
        }
    }
}

fn rules(entity: &EntitySummary) -> Markup {
    html! {
        h3 { "Records linked" }
        table {
            thead { tr {
                th { "rule" }
                th.figure { "first by this rule" }
                th.figure { "by this rule alone" }
            } }
            @for (position, (name, count)) in entity.rules.iter().enumerate() {
                @let alone = entity.alone.get(position).map_or(*count, |(_, alone)| *alone);
                tr { th { (name) } (figure(*count)) (figure(alone)) }
            }
        }
        p.note { "Without a rule, the records that it alone links would stand alone." }
    }
}

fn changes(entity: &EntitySummary) -> Markup {
    html! {
        @if !entity.examples.is_empty() { h3 { "Changes since the run before" } div.wide { table {
            thead { tr {
                th { "for example" } th { "ID" } th { "to" } th { "records" } th { "cause" }
            } }
            @for example in &entity.examples {
                tr {
                    th { (example.change.name()) }
                    th { (example.id) }
                    th { (example.to_id.as_deref().unwrap_or("")) }
                    td.words { (example.records.join(", ")) }
                    td.words { (example.cause) }
                }
            }
        } } }
    }
}

fn largest(outcome: &Outcome, entity: &EntitySummary) -> Markup {
    html! {
        h3 { "The largest clusters" }
        @if entity.largest.is_empty() {
            p.note { "None has more than one record." }
        } @else {
            table {
                thead { tr { th { "ID" } th { "golden values" } th.figure { "records" } } }
                @for cluster in &entity.largest {
                    tr {
                        th { (cluster.id) }
                        td { (label(outcome, &entity.name, &cluster.id)) }
                        (figure(cluster.records))
                    }
                }
            }
        }
    }
}

/// The clusters that would fall apart without one record.
fn weakest(outcome: &Outcome, entity: &EntitySummary) -> Markup {
    html! {
        h3 { "The most weakly held clusters" }
        @if entity.weakest.is_empty() {
            p.note { "None of the largest hangs on one record." }
        } @else {
            table {
                thead { tr {
                    th { "ID" } th { "golden values" } th { "without" } th.figure { "falls into" }
                } }
                @for cluster in &entity.weakest {
                    @let sizes = Vec::from_iter(cluster.parts.iter().map(usize::to_string));
                    tr {
                        th { (cluster.id) }
                        td { (label(outcome, &entity.name, &cluster.id)) }
                        td { (cluster.bridge) }
                        td.figure { (sizes.join(" + ")) }
                    }
                }
            }
        }
    }
}

/// How many clusters have a record from both of two sources.
fn shared_clusters(entity: &EntitySummary, a: &str, b: &str) -> usize {
    let sources = [a.min(b), a.max(b)];
    let overlap = entity
        .overlap
        .iter()
        .find(|overlap| overlap.sources == sources);
    overlap.map_or(0, |overlap| overlap.clusters)
}

fn overlap(summary: &Summary, entity: &EntitySummary) -> Markup {
    html! {
        h3 { "Overlap between sources" }
        p.note {
            "Of the clusters that have a record from the row's source, "
            "how many have one from the column's too."
        }
        div.wide { table {
            thead { tr {
                th { "source" }
                th.figure { "clusters" }
                @for column in &summary.sources { th.figure { (column.name) } }
            } }
            @for row in &summary.sources {
                @let total = shared_clusters(entity, &row.name, &row.name);
                tr {
                    th { (row.name) }
                    (figure(total))
                    @for column in &summary.sources {
                        @let shared = shared_clusters(entity, &row.name, &column.name);
                        @if row.name == column.name {
                            td {}
                        } @else {
                            (shaded(shared, total, html! { (number(shared)) }))
                        }
                    }
                }
            }
        } }
    }
}
