//! The clusters that are within a cluster, such as a household's children.

use std::collections::BTreeSet;

use idemlink::Result;
use idemlink::inspect::{ClusterSummary, ClusterView, EntityOverview};
use maud::{Markup, html};

use super::clusters::{GoldenColumns, plain};
use super::records::MAX_ROWS;
use super::widgets::{cluster_link, counted, record_links, with_commas};
use crate::app::PageContext;

/// How many of a child's records are named.
const MAX_RECORDS: usize = 4;

/// A card for each entity that is within the cluster's, and that has clusters within this one.
pub fn cards(
    context: &mut PageContext,
    parent: &EntityOverview,
    cluster: &ClusterView,
) -> Result<Markup> {
    let mut cards = Vec::new();
    for entity in &context.overview.entities {
        if entity.within.as_ref() != Some(&parent.name) {
            continue;
        }
        let ids = cluster
            .members
            .iter()
            .filter_map(|member| member.id(&entity.name));
        let ids = Vec::from_iter(BTreeSet::from_iter(ids));
        if !ids.is_empty() {
            let shown_ids = &ids[..ids.len().min(MAX_ROWS)];
            let children = context
                .inspector
                .cluster_summaries(&entity.name, shown_ids)?;
            cards.push(card(parent, entity, &children, ids.len()));
        }
    }
    Ok(html! { @for card in cards { (card) } })
}

/// Lists the first of `count` children.
fn card(
    parent: &EntityOverview,
    entity: &EntityOverview,
    children: &[ClusterSummary],
    count: usize,
) -> Markup {
    // What only the parent is matched by, such as an address, is on the page already.
    let mut columns = GoldenColumns::of(children);
    for field in parent
        .fields
        .iter()
        .filter(|field| !entity.fields.contains(field))
    {
        columns = columns.without(Some(field));
    }
    html! {
        section.card {
            h2 { "Each " (entity.name) " within it " span.count { (with_commas(count)) } }
            div.scroll { table.list {
                thead { tr { th { "ID" } (columns.headings()) th { "Records" } } }
                tbody {
                    @for child in children {
                        @let names = Vec::from_iter(child.members.iter().map(|member| &member.name));
                        tr {
                            td { (cluster_link(&entity.name, &child.id)) }
                            (columns.cells(child, plain))
                            td { (record_links(&names, MAX_RECORDS)) }
                        }
                    }
                }
            } }
            @if count > children.len() {
                p.soft { "And " (counted(count - children.len(), "other")) "." }
            }
        }
    }
}
