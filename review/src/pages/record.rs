//! One record, as typed and as the rules read it.

use idemlink::Result;
use idemlink::inspect::{Membership, RecordView};
use maud::{Markup, html};
use serde::Deserialize;

use crate::app::PageContext;
use crate::components::clusters::label;
use crate::components::layout::{Page, Section};
use crate::components::records::caveat;
use crate::components::widgets::{cluster_link, counted};
use crate::urls;

/// The query parameters of `/record`.
#[derive(Deserialize)]
pub struct RecordParams {
    name: String,
}

/// Shows a record's values, and its cluster of each entity.
pub fn show(context: &mut PageContext, params: RecordParams) -> Result<Page> {
    let record = context.inspector.record(&params.name)?;
    let first_entity = context.entity(None)?;
    let body = html! {
        div.heading {
            h1.grow { span.soft { "record" } " " (record.name) }
            a.button href=(urls::compare(&first_entity.name, &record.name, "")) { "Compare with…" }
        }
        div.halves {
            (values_card(&record))
            (clusters_card(context, &record)?)
        }
    };
    Ok(Page::new(Section::Search, "Record", body))
}

fn values_card(record: &RecordView) -> Markup {
    html! {
        section.card {
            h2 { "Values" }
            table.values {
                thead { tr { th { "Field" } th { "As typed" } th { "Cleaned" } } }
                tbody {
                    @for field in &record.fields {
                        tr {
                            th scope="row" { (field.name) }
                            td { (field.typed.join("; ")) }
                            td {
                                (field.cleaned.join("; "))
                                @if let Some(caveat) = caveat(field) { " " span.badge { (caveat) } }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn clusters_card(context: &mut PageContext, record: &RecordView) -> Result<Markup> {
    Ok(html! {
        section.card {
            h2 { "Clusters" }
            table.values { tbody {
                @for placement in &record.clusters { (cluster_row(context, placement)?) }
            } }
            @if record.clusters.is_empty() { p.soft { "It is in none." } }
            @for (entity, filter) in &record.failed_filters {
                p.soft { "It is no " (entity) ", as it fails " code { "where " (filter) } "." }
            }
        }
    })
}

fn cluster_row(context: &mut PageContext, placement: &Membership) -> Result<Markup> {
    let cluster = context.cluster_summary(&placement.entity, &placement.id)?;
    let entity = context.entity(Some(&placement.entity))?;
    Ok(html! {
        tr {
            th scope="row" { (placement.entity) }
            td.tight { (cluster_link(&placement.entity, &placement.id)) }
            td {
                div { (label(entity, &cluster.golden)) }
                div.soft {
                    (counted(cluster.members.len(), "record"))
                    @if !placement.rule.is_empty() { ". Linked by: " (placement.rule) }
                }
            }
        }
    })
}
