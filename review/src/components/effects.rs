//! Clusters before and after some decisions.

use std::cmp::Ordering;

use idemlink::Result;
use idemlink::inspect::PendingEffect;
use maud::{Markup, html};

use super::clusters::label;
use super::decisions::table;
use super::widgets::{cluster_link, counted, record_links};
use crate::app::PageContext;

/// How many records of one cluster are named.
const MAX_RECORDS: usize = 30;

/// Shows some clusters before and after the next run, and the decisions that bear on them.
pub fn card(context: &mut PageContext, effect: &PendingEffect) -> Result<Markup> {
    let is_changed = effect.before != effect.after;
    let (class, outcome) = match effect.after.len().cmp(&effect.before.len()) {
        Ordering::Less => ("same", "merge"),
        Ordering::Greater => ("apart", "split"),
        Ordering::Equal if is_changed => ("pending", "move"),
        Ordering::Equal => ("", "no change"),
    };
    Ok(html! {
        section.card.effect {
            h2 {
                span class={ "badge " (class) } { (outcome) } " " (effect.entity)
            }
            div.halves {
                (clusters_before(context, effect)?)
                @if is_changed { (clusters_after(effect)) }
            }
            @if !effect.decisions.is_empty() { (table(&effect.decisions, context.current_url)) }
        }
    })
}

fn clusters_before(context: &mut PageContext, effect: &PendingEffect) -> Result<Markup> {
    let entity = context.entity(Some(&effect.entity))?;
    let ids: Vec<_> = effect
        .before
        .iter()
        .filter_map(|cluster| cluster.id.as_ref())
        .collect();
    let clusters = context.inspector.cluster_summaries(&entity.name, &ids)?;
    Ok(html! {
        div {
            h3 { "Now" }
            @for cluster in &clusters {
                @let title = cluster_link(&entity.name, &cluster.id);
                @let records: Vec<_> = cluster.members.iter().map(|member| &member.name).collect();
                (cluster_box(title, &records, &label(entity, &cluster.golden)))
            }
        }
    })
}

fn clusters_after(effect: &PendingEffect) -> Markup {
    let without_id: Vec<_> = effect
        .before
        .iter()
        .flat_map(|cluster| &cluster.records)
        .filter(|record| {
            !effect
                .after
                .iter()
                .any(|cluster| cluster.records.contains(record))
        })
        .collect();
    html! {
        div {
            h3 { "Afterwards" }
            @for cluster in &effect.after {
                @let title = match &cluster.id {
                    Some(id) => cluster_link(&effect.entity, id),
                    None => html! { "Another ID" },
                };
                (cluster_box(title, &cluster.records, ""))
            }
            @if !without_id.is_empty() { (cluster_box(html! { "No ID" }, &without_id, "")) }
        }
    }
}

fn cluster_box(title: Markup, records: &[impl AsRef<str>], label: &str) -> Markup {
    html! {
        div.part {
            b { (title) }
            div {
                (record_links(records, MAX_RECORDS))
                div.soft { (counted(records.len(), "record")) @if !label.is_empty() { ": " (label) } }
            }
        }
    }
}
