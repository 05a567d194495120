//! The first screen of the report: when the run was, whether it is healthy, and what changed since
//! the run before.

use idemlink_records::ChangeKind;
use maud::{Markup, html};

use super::cells::{figure, number, percent, scrolling, time};
use crate::Summary;

pub(super) fn section(summary: &Summary, earlier_change_count: usize) -> Markup {
    html! {
        h1 {
            "Run " (summary.run)
            @if let Some(stored_at) = &summary.time { " " span.note { (time(stored_at)) } }
        }
        p.note {
            (number(summary.records)) " records"
            @for entity in &summary.entities {
                ", " (number(entity.clusters)) " clusters of " (entity.name)
            }
        }
        (verdict(summary))
        @if !summary.is_conversion {
            h3 { @if summary.run > 1 { "Since the run before" } @else { "In this first run" } }
            (sources(summary))
            (entities(summary))
        }
        @if earlier_change_count > 0 {
            p {
                "Updates and applied decisions have changed IDs too since this folder was last written. "
                "Their rows come first in changes.csv: " (number(earlier_change_count)) "."
            }
        }
    }
}

fn verdict(summary: &Summary) -> Markup {
    let (class, heading) = if !summary.objections.is_empty() {
        ("bad", "Forced past a guard")
    } else if !summary.warnings.is_empty() {
        ("doubtful", "Needs a look")
    } else {
        ("good", "Healthy")
    };
    html! {
        section.verdict.(class) {
            strong { (heading) }
            @if summary.objections.is_empty() && summary.warnings.is_empty() {
                p { "No guard objected, and nothing changed by much." }
            }
            @for objection in &summary.objections { p { "Accepted by --force: " (objection) } }
            @for warning in &summary.warnings { p { (warning) } }
        }
    }
}

fn sources(summary: &Summary) -> Markup {
    let has_filters = summary.sources.iter().any(|source| source.filtered > 0);
    scrolling(html! {
        thead { tr {
            th { "source" }
            @for name in ["records", "change", "new", "left", "edited"] { th.figure { (name) } }
            @if has_filters { th.figure { "left out by where" } }
        } }
        @for source in &summary.sources {
            tr {
                th { (source.name) }
                (figure(source.records))
                td.figure { (growth(source.records_before(), source.records)) }
                (figure(source.added))
                (figure(source.left))
                (figure(source.edited))
                @if has_filters { (figure(source.filtered)) }
            }
        }
    })
}

/// The change from one count to another, as in `−25%`.
fn growth(before: usize, now: usize) -> String {
    if before == 0 || before == now {
        return String::from("–");
    }
    let sign = if now > before { "+" } else { "−" };
    format!("{sign}{}", percent(now.abs_diff(before), before))
}

fn entities(summary: &Summary) -> Markup {
    scrolling(html! {
        thead { tr {
            th { "entity" }
            th.figure { "clusters" }
            @for kind in ChangeKind::ALL { th.figure { (kind.name()) } }
        } }
        @for entity in &summary.entities {
            tr {
                th { (entity.name) }
                (figure(entity.clusters))
                @for kind in ChangeKind::ALL {
                    (figure(entity.changes.get(&kind).copied().unwrap_or(0)))
                }
            }
        }
    })
}
