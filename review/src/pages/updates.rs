//! The updates between two whole runs.

use idemlink::inspect::RunView;
use idemlink::{ChangeKind, Result};
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::Value;

use crate::app::PageContext;
use crate::components::layout::{Page, Section};
use crate::components::summaries::{count, figure_cell, items, name};
use crate::components::widgets::{counted, pager, time, with_commas};
use crate::urls;

const UPDATES_PER_PAGE: usize = 100;

/// The query parameters of `/updates`.
#[derive(Deserialize)]
pub struct UpdatesParams {
    /// The numbers of the oldest and the newest update of the list.
    first: u32,
    last: u32,
    /// How many updates come before this page.
    #[serde(default)]
    skip: u32,
}

/// Shows one page of the updates, the newest first.
pub fn list(context: &mut PageContext, params: UpdatesParams) -> Result<Page> {
    let numbers = params.first..=params.last.min(context.overview.run);
    let total = context.inspector.run_count(numbers.clone())?;
    let newest_shown = numbers.end().saturating_sub(params.skip);
    let mut updates = context.inspector.runs(newest_shown, UPDATES_PER_PAGE)?;
    updates.retain(|view| numbers.contains(&view.run));
    let body = html! {
        div.heading { h1 { (counted(total, "update")) } }
        section.card {
            div.scroll { table {
                thead {
                    tr {
                        th { "Run" } th { "Time" } th.figure { "Records" }
                        th { "Sources" } th { "IDs" }
                    }
                }
                tbody { @for view in &updates { (row(view)) } }
            } }
        }
        (pager(&urls::updates(&numbers), params.skip as usize, UPDATES_PER_PAGE, total))
    };
    Ok(Page::new(Section::Runs, "Updates", body))
}

fn row(view: &RunView) -> Markup {
    let sources = items(&view.summary, "sources").iter();
    let sources =
        sources.filter_map(|source| phrase(name(source), source, &["added", "edited", "left"]));
    let kinds = ChangeKind::ALL.map(ChangeKind::name);
    let entities = items(&view.summary, "entities").iter();
    let entities = entities.filter_map(|entity| phrase(name(entity), &entity["changes"], &kinds));
    html! {
        tr {
            td.tight { a href=(urls::run(view.run)) { "Run " (view.run) } }
            td.tight { (time(&view.time)) }
            (figure_cell(&view.summary["records"]))
            td { (Vec::from_iter(sources).join("; ")) }
            td { (Vec::from_iter(entities).join("; ")) }
        }
    }
}

/// The counts under these keys, as `signups: 2 added, 1 left`, unless all are zero.
fn phrase(subject: &str, counts: &Value, keys: &[&str]) -> Option<String> {
    let mut parts = Vec::new();
    for &key in keys {
        let number = count(&counts[key]);
        if number > 0 {
            parts.push(format!("{} {key}", with_commas(number)));
        }
    }
    (!parts.is_empty()).then(|| format!("{subject}: {}", parts.join(", ")))
}
