//! One cluster: its golden record, links, members, history and decisions.

use idemlink::inspect::{ClusterView, EntityOverview, Overview, RecordView};
use idemlink::{Result, Verdict};
use maud::{Markup, html};
use serde::Deserialize;

use crate::actions::MAX_TAKE_OUT_CLUSTER_SIZE;
use crate::app::PageContext;
use crate::components::clusters::{golden_value, plain};
use crate::components::layout::{Page, Section};
use crate::components::records::{MAX_ROWS, cells, filled_fields, headings};
use crate::components::widgets::{
    cluster_link, counted, pager, record_link, record_links, rules_changed_notice, time,
};
use crate::components::{children, decisions, events, link_graph, outreach, overrides};
use crate::urls::{self, Url};

/// How many of the records that gave a golden value are named.
const MAX_ORIGINS: usize = 3;
/// How many of the latest changes the history lists.
const MAX_EVENTS: usize = 100;

/// The query parameters of `/cluster`.
#[derive(Deserialize)]
pub struct ClusterParams {
    entity: String,
    id: String,
    /// How many members come before this page.
    #[serde(default)]
    skip: u32,
}

/// Shows the cluster that has an ID, or the one that the ID was merged into.
pub fn show(context: &mut PageContext, params: ClusterParams) -> Result<Page> {
    let entity = context.entity(Some(&params.entity))?;
    let skipped = params.skip as usize;
    let cluster = context.inspector.cluster(&entity.name, &params.id)?;
    let page_url = urls::cluster(&entity.name, &cluster.id).with("skip", skipped);
    let body = html! {
        (heading(entity, &cluster))
        @if let Some(old_id) = &cluster.forwarded_from {
            p.notice { (old_id) " was merged into this one." }
        }
        @if cluster.is_retired {
            p.notice { "This ID is retired, as its records have left." }
        } @else {
            @if cluster.rules_changed { (rules_changed_notice()) }
            div.halves { (golden_card(&cluster, context.overview, &page_url)) (links_card(&cluster)) }
            (children::cards(context, entity, &cluster)?)
            (outreach::cards(&entity.name, std::slice::from_ref(&cluster.outreach)))
            (members_card(&cluster, context.overview, skipped))
        }
        @if !cluster.decisions.is_empty() {
            section.card {
                h2 { "Decisions" }
                (decisions::table(&cluster.decisions, page_url.as_str()))
            }
        }
        (history_card(&cluster))
    };
    Ok(Page::new(Section::Search, &cluster.id, body).with_undo(page_url))
}

fn heading(entity: &EntityOverview, cluster: &ClusterView) -> Markup {
    html! {
        div.heading {
            h1 { span.soft { (entity.name) } " " (cluster.id) }
            @if !cluster.is_retired {
                span.soft.grow {
                    (counted(cluster.members.len(), "record"))
                    @if let (Some(parent), Some(id)) = (&entity.within, &cluster.parent_id) {
                        ", within " (parent) " " (cluster_link(parent, id))
                    }
                }
                a.button href=(urls::candidates(&entity.name, &cluster.id)) { "Find candidates" }
                a.button href=(urls::compare(&entity.name, &cluster.id, "")) { "Compare with…" }
            }
        }
    }
}

fn golden_card(cluster: &ClusterView, overview: &Overview, page_url: &Url) -> Markup {
    html! {
        section.card {
            h2 { "Golden record" }
            table.golden {
                thead { tr { th { "Field" } th { "Value" } th { "From" } } }
                tbody {
                    @for golden in &cluster.golden {
                        @let text = golden.value.as_deref().unwrap_or_default();
                        tr {
                            th scope="row" { (golden.name) }
                            td { (golden_value(text, plain)) }
                            td { (record_links(&golden.origins, MAX_ORIGINS)) }
                        }
                    }
                }
            }
            (overrides::editor(cluster, &overview.fields, page_url))
        }
    }
}

fn links_card(cluster: &ClusterView) -> Markup {
    html! {
        section.card {
            h2 { "Links" }
            @if cluster.members.len() == 1 {
                p.soft { "Its one record is linked to no other." }
            } @else if !cluster.links.is_empty() {
                (link_graph::draw(cluster))
            } @else if cluster.rules_changed {
                p.soft { "Today's rules link none of these records." }
            } @else {
                p.soft {
                    "There are too many to draw. Compare two records to see the chain between them."
                }
            }
        }
    }
}

/// Whether a member is decided apart from every other, so that the next run will take it out.
fn is_leaving(cluster: &ClusterView, member: &RecordView) -> bool {
    let apart_from = cluster
        .decisions
        .iter()
        .filter(|view| view.stands && view.decision.verdict == Verdict::Apart)
        .map(|view| [view.decision.a.to_string(), view.decision.b.to_string()])
        .filter(|pair| pair.contains(&member.name))
        .filter(|pair| pair.iter().all(|name| has_member(cluster, name)))
        .count();
    apart_from + 1 == cluster.members.len()
}

fn has_member(cluster: &ClusterView, name: &str) -> bool {
    cluster.members.iter().any(|member| member.name == name)
}

fn can_take_out(cluster: &ClusterView) -> bool {
    (2..=MAX_TAKE_OUT_CLUSTER_SIZE).contains(&cluster.members.len())
}

/// One page of the members, each with a button to take it out.
fn members_card(cluster: &ClusterView, overview: &Overview, skipped: usize) -> Markup {
    let fields = filled_fields(&cluster.members);
    let other_entities: Vec<&str> = overview
        .entities
        .iter()
        .map(|entity| entity.name.as_str())
        .filter(|&name| name != cluster.entity)
        .collect();
    let cluster_url = urls::cluster(&cluster.entity, &cluster.id);
    html! {
        section.card {
            h2 { "Members" }
            div.scroll { table.members {
                thead {
                    tr {
                        th { "Record" }
                        th { "Linked by" }
                        (headings(&overview.fields, &fields))
                        @for entity in &other_entities { th { (entity) } }
                        th {}
                    }
                }
                tbody {
                    @for member in cluster.members.iter().skip(skipped).take(MAX_ROWS) {
                        (member_row(cluster, member, &fields, &other_entities))
                    }
                }
            } }
            (pager(&cluster_url, skipped, MAX_ROWS, cluster.members.len()))
        }
    }
}

fn member_row(
    cluster: &ClusterView,
    member: &RecordView,
    fields: &[usize],
    other_entities: &[&str],
) -> Markup {
    html! {
        tr {
            td { (record_link(&member.name)) }
            td.soft.tight {
                @for placement in &member.clusters {
                    @if placement.entity == cluster.entity { (placement.rule) }
                }
            }
            (cells(member, fields))
            @for entity in other_entities {
                td { @if let Some(id) = member.id(entity) { (cluster_link(entity, id)) } }
            }
            td.figure {
                @if can_take_out(cluster) {
                    @if is_leaving(cluster, member) {
                        span.badge.apart { "will leave" }
                    } @else {
                        a.button.small href=(urls::take_out(&cluster.entity, &member.name)) { "Take out…" }
                    }
                }
            }
        }
    }
}

fn history_card(cluster: &ClusterView) -> Markup {
    let history = &cluster.history;
    html! {
        section.card {
            h2 { "History" }
            table.history { tbody {
                @for event in history.iter().rev().take(MAX_EVENTS) {
                    tr {
                        td.tight { a href=(urls::run(event.run)) { "Run " (event.run) } }
                        td.tight.soft { (time(&event.time)) }
                        td { (events::sentence(event)) }
                    }
                }
            } }
            @if history.is_empty() {
                p.soft { "Its ID was adopted, and has not changed since." }
            }
            @if history.len() > MAX_EVENTS {
                p.soft { "And " (counted(history.len() - MAX_EVENTS, "earlier change")) "." }
            }
        }
    }
}
