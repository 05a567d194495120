//! Past runs, with those that were refused or failed, and what each one changed.

use std::ops::RangeInclusive;

use idemlink::inspect::{FailedRun, RunView};
use idemlink::{ChangeKind, Error, InputKind, Result};
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::Value;

use super::failures;
use crate::app::PageContext;
use crate::components::events::sentence;
use crate::components::layout::{Page, Section};
use crate::components::summaries::{count, figure_cell, items, name};
use crate::components::widgets::{counted, pager, time};
use crate::urls::{self, Url};

const RUNS_PER_PAGE: usize = 20;
const CHANGES_PER_PAGE: usize = 100;
/// The run, its time and records, and an entity's name, clusters, changes and queue.
const COLUMNS: usize = 6 + ChangeKind::ALL.len();

/// The query parameters of `/runs` and `/run`.
#[derive(Deserialize)]
pub struct RunsParams {
    /// The run that `/run` shows, which by default is the last whole one.
    number: Option<u32>,
    /// How many whole runs, or changes of one run, come before this page.
    #[serde(default)]
    skip: u32,
}

/// The headings of an entity's figures. An update counts neither clusters nor the review queue.
fn entity_headings(is_update: bool) -> Markup {
    html! {
        th { "Entity" }
        @if !is_update { th.figure { "Clusters" } }
        @for kind in ChangeKind::ALL { th.figure.capital { (kind.name()) } }
        @if !is_update { th.figure { "To review" } }
    }
}

fn entity_cells(entity: &Value, is_update: bool) -> Markup {
    html! {
        td.tight { (name(entity)) }
        @if !is_update { (figure_cell(&entity["clusters"])) }
        @for kind in ChangeKind::ALL { (figure_cell(&entity["changes"][kind.name()])) }
        @if !is_update { (figure_cell(&entity["review"])) }
    }
}

/// Shows one page of the whole runs, the newest first. The updates between two of them are one row.
/// The runs that were refused or failed stand above the whole run that they followed.
pub fn list(context: &mut PageContext, params: RunsParams) -> Result<Page> {
    let skipped = params.skip as usize;
    let numbers = context.inspector.whole_runs()?;
    let failed_runs = context.inspector.failed_runs()?;
    let mut groups = Vec::new();
    if skipped == 0 {
        let first_update = numbers.first().map_or(1, |newest| newest + 1);
        groups.push(updates_row(context, first_update..=context.overview.run)?);
    }
    for (position, &number) in numbers.iter().enumerate().skip(skipped).take(RUNS_PER_PAGE) {
        let next = position
            .checked_sub(1)
            .map_or(u32::MAX, |later| numbers[later]);
        for failure in &failed_runs {
            if (number..next).contains(&failure.after_run) {
                groups.push(failures::rows(failure, COLUMNS));
            }
        }
        groups.extend(context.inspector.runs(number, 1)?.iter().map(run_rows));
        let first_update = numbers.get(position + 1).map_or(1, |earlier| earlier + 1);
        groups.push(updates_row(context, first_update..=number - 1)?);
    }
    let body = html! {
        div.heading { h1 { "Runs" } }
        (failure_notice(&failed_runs, numbers.first().copied()))
        section.card {
            div.scroll { table.groups {
                thead {
                    tr {
                        th { "Run" } th { "Time" } th.figure { "Records" } (entity_headings(false))
                    }
                }
                @for group in &groups { (group) }
            } }
        }
        (pager(&Url::new("/runs"), skipped, RUNS_PER_PAGE, numbers.len()))
    };
    Ok(Page::new(Section::Runs, "Runs", body))
}

/// A notice of the latest failure, unless the last whole run came after it.
fn failure_notice(failed_runs: &[FailedRun], last_whole_run: Option<u32>) -> Markup {
    let latest = failed_runs.first();
    let standing = latest.filter(|failure| Some(failure.after_run) >= last_whole_run);
    standing.map(failures::notice).unwrap_or_default()
}

/// What a run was forced past, and what else is worth a look in it.
fn warnings(summary: &Value) -> Vec<String> {
    let objections = items(summary, "objections")
        .iter()
        .filter_map(Value::as_str);
    let warnings = items(summary, "warnings").iter().filter_map(Value::as_str);
    let forced = objections.map(|objection| format!("Forced past a guard: {objection}"));
    forced.chain(warnings.map(str::to_owned)).collect()
}

/// One row for all the updates with these numbers, if there are any.
fn updates_row(context: &mut PageContext, numbers: RangeInclusive<u32>) -> Result<Markup> {
    let count = context.inspector.run_count(numbers.clone())?;
    Ok(html! {
        @if count > 0 {
            tbody { tr { td colspan=(COLUMNS) {
                a href=(urls::updates(&numbers)) { (counted(count, "update")) }
            } } }
        }
    })
}

/// A row for each entity of a run. The first row also names the run, and its warnings come last.
fn run_rows(view: &RunView) -> Markup {
    html! {
        tbody {
            @for (row, entity) in items(&view.summary, "entities").iter().enumerate() {
                tr {
                    @if row == 0 {
                        td.tight { a href=(urls::run(view.run)) { "Run " (view.run) } }
                        td { (time(&view.time)) }
                        (figure_cell(&view.summary["records"]))
                    } @else {
                        td colspan="3" {}
                    }
                    (entity_cells(entity, false))
                }
            }
            @for warning in warnings(&view.summary) {
                tr { td colspan=(COLUMNS) { p.remark.warning { (warning) } } }
            }
        }
    }
}

/// Shows one run: its counts, one page of its changes to IDs, and its sources.
pub fn show(context: &mut PageContext, params: RunsParams) -> Result<Page> {
    let last_run = context.overview.run;
    let last_whole_run = context
        .inspector
        .last_whole_run(params.number.unwrap_or(last_run))?;
    let number = params.number.or(last_whole_run).unwrap_or(last_run);
    let skipped = params.skip as usize;
    let view = context
        .inspector
        .runs(number, 1)?
        .pop()
        .filter(|view| view.run == number)
        .ok_or_else(|| {
            Error::input(InputKind::UnknownName, format!("there is no run {number}."))
        })?;
    let summary = &view.summary;
    let changes = context
        .inspector
        .changes(number, skipped, CHANGES_PER_PAGE)?;
    let total = listed_change_count(summary);
    let body = html! {
        div.heading {
            h1 { "Run " (number) }
            span.soft.grow { (time(&view.time)) }
        }
        @if view.is_update() {
            p.notice {
                "This is an update, which counts only what it changed."
                @if let Some(whole_run) = last_whole_run {
                    " The last whole run before it is "
                    a href=(urls::run(whole_run)) { "run " (whole_run) } "."
                }
            }
        }
        @for warning in warnings(summary) { p.notice.warning.message.sentence { (warning) } }
        (entities_card(&view))
        div.with-margin.wide {
            section.card {
                h2 { "Changes to IDs" }
                @if changes.is_empty() { p.soft { "None, but for any new ones." } }
                table.changes.causes { tbody {
                    @for event in &changes {
                        tr {
                            td.tight.soft { (event.entity) }
                            td.tight { (sentence(event)) }
                            td.soft { (event.cause.as_deref().unwrap_or("no cause was kept")) }
                        }
                    }
                } }
                (pager(&urls::run(number), skipped, CHANGES_PER_PAGE, total))
            }
            (sources_card(&view))
        }
    };
    Ok(Page::new(Section::Runs, format!("Run {number}"), body))
}

/// How many changes a run's pages list. New IDs are not among them.
fn listed_change_count(summary: &Value) -> usize {
    let mut total = 0;
    for entity in items(summary, "entities") {
        for kind in ChangeKind::ALL {
            if kind != ChangeKind::Created {
                total += count(&entity["changes"][kind.name()]);
            }
        }
    }
    total
}

fn entities_card(view: &RunView) -> Markup {
    let is_update = view.is_update();
    html! {
        section.card {
            div.scroll { table {
                thead { tr { (entity_headings(is_update)) } }
                tbody {
                    @for entity in items(&view.summary, "entities") {
                        tr { (entity_cells(entity, is_update)) }
                    }
                }
            } }
        }
    }
}

fn sources_card(view: &RunView) -> Markup {
    let keys: &[&str] = if view.is_update() {
        &["added", "edited", "left"]
    } else {
        &["records", "added", "edited", "left"]
    };
    html! {
        section.card {
            h2 { "Sources" }
            div.scroll { table {
                thead {
                    tr {
                        th { "Source" }
                        @for key in keys { th.figure.capital { (key) } }
                    }
                }
                tbody {
                    @for source in items(&view.summary, "sources") {
                        tr {
                            td { (name(source)) }
                            @for key in keys { (figure_cell(&source[*key])) }
                        }
                    }
                }
            } }
        }
    }
}
