//! The review queue, one pair at a time.

use idemlink::Result;
use idemlink::inspect::EntityOverview;
use maud::{Markup, html};
use serde::Deserialize;

use crate::app::{PageContext, optional};
use crate::components::layout::{Page, Section};
use crate::components::pair::{self, Navigation};
use crate::components::widgets::{back_to_skipped, counted, tab, with_commas};
use crate::urls::{self, Url};

/// The query parameters of `/queue`.
#[derive(Deserialize)]
pub struct QueueParams {
    entity: Option<String>,
    /// The position to look from, in the queue of `run`.
    #[serde(default)]
    from: u32,
    /// The run that `from` counts in. After a newer run, the queue starts from the top.
    run: Option<u32>,
    /// The number of a decision that was just undone, whose pair comes up again.
    undone: Option<usize>,
}

/// Shows the first open pair from some position of the queue on.
pub fn show(context: &mut PageContext, params: QueueParams) -> Result<Page> {
    let entity = match params.entity.as_deref() {
        Some(name) => context.entity(Some(name))?,
        None => default_entity(context)?,
    };
    let run = context.overview.run;
    let queue_url = urls::queue(&entity.name);
    let from = start_position(context, &entity.name, &params)?;
    let queue = context.inspector.queue(&entity.name, from, 1)?;
    let has_skipped = has_open_pair_before(context, &entity.name, from)?;
    let body = html! {
        div.heading {
            (tabs(context, &queue_url)?)
            @if let Some(pair) = queue.pairs.first() {
                span.progress {
                    @if has_skipped { a href=(queue_url) { "Back to the skipped ones" } }
                    h1 {
                        "Pair " (with_commas(pair.position + 1)) " of " (with_commas(queue.length))
                    }
                }
            }
        }
        @if let Some(pair) = queue.pairs.first() {
            @let next_url = position_url(&queue_url, run, pair.position + 1);
            @let navigation = Navigation {
                after_decision: position_url(&queue_url, run, pair.position),
                leave: Some(("Skip", next_url.clone())),
                upcoming: Some(next_url),
            };
            @let records = pair.records.each_ref().map(String::as_str);
            (pair::show(context, entity, records, Some(pair), &navigation)?)
        } @else {
            (end_of_queue(&queue_url, run, queue.length, has_skipped))
        }
    };
    Ok(Page::new(Section::Review, "Review", body).with_undo(position_url(&queue_url, run, from)))
}

/// A tab for each entity's queue, two for the lists of each entity with `one_per`, and one for the
/// samples. The tab that leads to `current` is marked.
pub fn tabs(context: &mut PageContext, current: &Url) -> Result<Markup> {
    let mut tabs = Vec::new();
    for EntityOverview { name, one_per, .. } in &context.overview.entities {
        let open_pairs = context.inspector.open_pairs(name)?;
        tabs.push((urls::queue(name), format!("{name} pairs"), Some(open_pairs)));
        if let Some(one_per) = one_per {
            let search_index = context.search_index()?;
            let series = search_index
                .as_ref()
                .and_then(|index| index.entity(name).ok()?.series.as_ref());
            let unlinked = series.map(|series| series.unlinked.len());
            let with_gaps = series.map(|series| series.with_gaps.len());
            tabs.push((urls::unlinked(name), String::from("unlinked"), unlinked));
            tabs.push((urls::gaps(name), format!("missing a {one_per}"), with_gaps));
        }
    }
    tabs.push((urls::samples(), String::from("samples to label"), None));
    Ok(html! {
        nav.tabs.pills aria-label="Lists" {
            @for (target, label, count) in &tabs {
                (tab(target, target == current, label, *count))
            }
        }
    })
}

/// The first entity that has open pairs, or else the first of all.
fn default_entity<'c>(context: &mut PageContext<'c, '_, '_>) -> Result<&'c EntityOverview> {
    for entity in &context.overview.entities {
        if context.inspector.open_pairs(&entity.name)? > 0 {
            return Ok(entity);
        }
    }
    context.entity(None)
}

/// The position from which to look for an open pair.
fn start_position(context: &mut PageContext, entity: &str, params: &QueueParams) -> Result<usize> {
    let undone_position = match params.undone {
        Some(number) => position_of_decision(context, entity, number)?,
        None => None,
    };
    Ok(match (undone_position, params.run) {
        (Some(position), _) => position,
        // An update shifts the queue only a little, and must not send the analyst back to its start.
        (None, Some(run)) if context.inspector.has_only_updates_after(run)? => params.from as usize,
        (None, _) => 0,
    })
}

/// The position of the open pair between the two clusters that the decision `number` is about.
fn position_of_decision(
    context: &mut PageContext,
    entity: &str,
    number: usize,
) -> Result<Option<usize>> {
    let batch = context.inspector.batch(number)?;
    let decision = batch.last().map(|view| &view.decision);
    let Some(decision) = decision.filter(|decision| decision.entity == entity) else {
        return Ok(None);
    };
    let mut ids = Vec::new();
    for name in [decision.a.to_string(), decision.b.to_string()] {
        if let Some(record) = optional(context.inspector.record(&name))? {
            ids.extend(record.id(entity).map(str::to_owned));
        }
    }
    let [a, b] = &ids[..] else {
        return Ok(None);
    };
    let queued = context.inspector.queued_with(entity, a)?;
    Ok(queued
        .iter()
        .find(|pair| [[a, b], [b, a]].contains(&pair.ids.each_ref()))
        .map(|pair| pair.position))
}

/// Whether the analyst has skipped a pair on the way to `position`.
fn has_open_pair_before(context: &mut PageContext, entity: &str, position: usize) -> Result<bool> {
    if position == 0 {
        return Ok(false);
    }
    let head = context.inspector.queue(entity, 0, 1)?;
    Ok(head.pairs.iter().any(|first| first.position < position))
}

fn position_url(queue_url: &Url, run: u32, position: usize) -> Url {
    queue_url.clone().with("run", run).with("from", position)
}

/// Says why there is no pair to show.
fn end_of_queue(queue_url: &Url, run: u32, queue_length: usize, has_skipped: bool) -> Markup {
    html! {
        section.card.empty {
            @if has_skipped {
                (back_to_skipped(queue_url))
            } @else if queue_length > 0 {
                h1 { "Every pair is decided" }
                p {
                    "Run " (run) " queued " (counted(queue_length, "pair")) ". "
                    a href="/pending" { "See what the next run will do." }
                }
            } @else {
                h1 { "Nothing to review" }
                p.soft {
                    "A pair is queued when it meets a " code { "review" }
                    " rule, or when its link was stopped or tied."
                }
            }
        }
    }
}
