//! What the next run will make of the decisions that wait for it.

use idemlink::Result;
use idemlink::desk::{Effect, Part};
use maud::{Markup, html};
use serde::Deserialize;

use crate::app::Visit;
use crate::parts::decisions::table;
use crate::parts::frame::{Page, Section};
use crate::parts::small::{cluster_link, counted, joined, pager, record_link};
use crate::urls::Url;

const PER_PAGE: usize = 25;
const MOST_RECORDS: usize = 30;

#[derive(Deserialize)]
pub struct Wanted {
    #[serde(default)]
    skip: u32,
}

fn parts(heading: &str, entity: &str, parts: &[Part]) -> Markup {
    html! { div {
        h3 { (heading) }
        @for part in parts { div.part {
            b { @if let Some(id) = &part.id { (cluster_link(entity, id)) } @else { "Another ID" } }
            span {
                (joined(part.records.iter().take(MOST_RECORDS).map(|name| record_link(name)), ", "))
                @if part.records.len() > MOST_RECORDS { span.soft { " and " (part.records.len() - MOST_RECORDS) " more" } }
            }
        } }
    } }
}

fn effect(effect: &Effect, here: &str) -> Markup {
    let (class, outcome) = match effect.after.len().cmp(&effect.before.len()) {
        _ if effect.before == effect.after => ("", "no change"),
        std::cmp::Ordering::Less => ("same", "merge"),
        std::cmp::Ordering::Greater => ("apart", "split"),
        std::cmp::Ordering::Equal => ("pending", "move"),
    };
    html! { section.card.effect {
        h2 {
            span class={ "badge " (class) } { (outcome) } " " (effect.entity)
            @if effect.decisions.is_empty() { span.soft { ", following from a decision on another entity" } }
        }
        div.halves {
            (parts("Now", &effect.entity, &effect.before))
            @if effect.before != effect.after { (parts("After the next run", &effect.entity, &effect.after)) }
        }
        @if !effect.decisions.is_empty() { (table(&effect.decisions, here)) }
    } }
}

pub fn show(visit: &mut Visit, wanted: Wanted) -> Result<Page> {
    let (count, skipped) = (visit.overview.pending, wanted.skip as usize);
    let effects = if skipped < count { visit.desk.pending(skipped, PER_PAGE)? } else { Vec::new() };
    let body = html! {
        div.heading {
            h1 { "At the next run" }
            @if count > 0 { span.soft.grow {
                "The effect of " (counted(count, "decision")) ", if no source changes. "
                code { "idemlink run --dry-run" } " also shows where a freed record would go."
            } }
        }
        @if count == 0 { section.card.empty { p { "No decision waits for the next run." } } }
        @for own in &effects { (effect(own, visit.here)) }
        (pager(&Url::new("/pending"), skipped, PER_PAGE, count))
    };
    Ok(Page::new(Section::Pending, "Pending", body))
}
