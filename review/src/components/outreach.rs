//! The exports that list a cluster, and the attached rows that have come back about it.

use std::collections::BTreeMap;

use idemlink::inspect::{ExportStatus, Outreach};
use maud::{Markup, html};

use super::records::MAX_ROWS;
use super::widgets::{cluster_link, counted};
use crate::urls;

/// A card of the clusters' exports, and one of their attached rows. An empty card is left out. If
/// there are several clusters, each row names the one that it is about.
pub fn cards(entity: &str, clusters: &[Outreach]) -> Markup {
    html! {
        @if clusters.iter().any(|cluster| !cluster.exports.is_empty()) {
            (exports_card(entity, clusters))
        }
        @if clusters.iter().any(|cluster| !cluster.attached.is_empty()) {
            (attached_rows_card(entity, clusters))
        }
    }
}

fn exports_card(entity: &str, clusters: &[Outreach]) -> Markup {
    let shows_ids = clusters.len() > 1;
    html! {
        section.card {
            h2 { "Exports" }
            table.exports { tbody {
                @for cluster in clusters {
                    @for listing in &cluster.exports {
                        tr {
                            @if shows_ids { td { (cluster_link(entity, &cluster.id)) } }
                            th scope="row" { (listing.export) }
                            td.tight {
                                @if listing.is_included {
                                    span.badge.same { "included" }
                                } @else {
                                    span.badge.apart { "left out" }
                                }
                            }
                            td { (export_reason(listing)) }
                        }
                    }
                }
            } }
        }
    }
}

/// The parts of an export's `where` that left a cluster out, or else the whole of it.
fn export_reason(listing: &ExportStatus) -> Markup {
    html! {
        @for part in &listing.failed_parts {
            div { span.differs { "It fails " } code { (part) } }
        }
        @if let Some(filter) = &listing.filter {
            @if !listing.failed_parts.contains(filter) { div.soft { "where " code { (filter) } } }
        }
    }
}

fn attached_rows_card(entity: &str, clusters: &[Outreach]) -> Markup {
    let shows_ids = clusters.len() > 1;
    html! {
        section.card {
            h2 { "Attached rows " span.soft { "oldest first" } }
            div.scroll { table.list {
                thead {
                    tr {
                        @if shows_ids { th { "Cluster" } }
                        th { "Came with" }
                        th { "Source" }
                        th { "Filed under" }
                        th { "Values" }
                        th { "Rejects" }
                    }
                }
                tbody {
                    @for cluster in clusters {
                        @for row in &cluster.attached[cluster.attached.len().saturating_sub(MAX_ROWS)..] {
                            tr {
                                @if shows_ids { td { (cluster_link(entity, &cluster.id)) } }
                                td.tight {
                                    @if let Some(run) = row.run {
                                        a href=(urls::run(run)) { "Run " (run) }
                                    }
                                }
                                td { (row.source) }
                                td { (row.ids.join(", ")) }
                                td { (field_values(&row.values)) }
                                td { (field_values(&row.rejects)) }
                            }
                        }
                    }
                }
            } }
            @for cluster in clusters.iter().filter(|cluster| cluster.attached.len() > MAX_ROWS) {
                @let left_out = cluster.attached.len() - MAX_ROWS;
                p.soft { (cluster.id) " has " (counted(left_out, "earlier row")) "." }
            }
        }
    }
}

fn field_values(by_field: &BTreeMap<String, Vec<String>>) -> Markup {
    html! {
        @for (field, texts) in by_field {
            div { span.soft { (field) " " } (texts.join("; ")) }
        }
    }
}
