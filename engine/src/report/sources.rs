//! The report's section on the sources and the quality of their values.

use maud::{Markup, html};

use super::cells::{figure, number, shaded};
use crate::{SourceSummary, Summary};

const MAX_CROWDED_LISTED: usize = 25;

pub(super) fn section(summary: &Summary, fields: &[String]) -> Markup {
    html! {
        h2 { "Sources" }
        (attached(summary))
        (irregular_rows(summary))
        (fill(summary, fields))
        div.halves { (unreadable(summary)) (crowded(summary)) }
    }
}

fn attached(summary: &Summary) -> Markup {
    html! { @if !summary.attached.is_empty() {
        h3 { "Attached rows" }
        table {
            thead { tr {
                th { "source" }
                @for name in ["rows", "new", "left", "unreadable in rejects"] {
                    th.figure { (name) }
                }
            } }
            @for source in &summary.attached {
                tr {
                    th { (source.name) }
                    (figure(source.rows))
                    (figure(source.added))
                    (figure(source.left))
                    (figure(source.unreadable_rejects))
                }
            }
        }
    } }
}

fn irregular_rows(summary: &Summary) -> Markup {
    html! { @if summary.readings().any(|(_, rows)| rows.skipped_rows + rows.short_rows > 0 || rows.set_aside().is_some()) {
        h3 { "Skipped and short rows" }
        table {
            thead { tr { th { "source" } th { "what" } th.figure { "rows" } th { "such as" } } }
            @for (source, rows) in summary.readings() {
                @for (kind, skipped) in &rows.skipped {
                    tr {
                        th { (source) }
                        td { "skipped: " (kind) }
                        (figure(skipped.rows))
                        td { (skipped.places.join(" · ")) }
                    }
                }
                @if let Some(bad) = rows.set_aside() {
                    tr {
                        th { (source) }
                        td { "unreadable, and set aside" }
                        (figure(bad.rows))
                        td { (bad.places.join(" · ")) }
                    }
                }
                @if rows.short_rows > 0 {
                    tr { th { (source) } td { "short, and read" } (figure(rows.short_rows)) td {} }
                }
            }
        }
    } }
}

/// A table of how often each source has a usable value in each field.
fn fill(summary: &Summary, fields: &[String]) -> Markup {
    html! {
        h3 { "Fill" }
        p.note {
            "The share of records with a value that can be used. "
            "A dash means that the source has no such column."
        }
        div.wide { table {
            thead { tr {
                th { "field" }
                @for source in &summary.sources { th.figure { (source.name) } }
            } }
            @for name in fields {
                tr {
                    th { (name) }
                    @for source in &summary.sources { (fill_cell(source, name)) }
                }
            }
        } }
    }
}

fn fill_cell(source: &SourceSummary, field_name: &str) -> Markup {
    let Some(field) = source.fields.iter().find(|field| field.name == field_name) else {
        return html! { td.figure.note { "–" } };
    };
    let percent = 100 * field.filled / source.records.max(1);
    shaded(field.filled, source.records, html! { (percent) "%" })
}

fn unreadable(summary: &Summary) -> Markup {
    let mut fields = Vec::new();
    for source in &summary.sources {
        for field in &source.fields {
            if field.unreadable + field.placeholders > 0 {
                fields.push((&source.name, field));
            }
        }
    }
    html! { div {
        h3 { "Values taken as missing" }
        @if fields.is_empty() {
            p.note { "None." }
        } @else {
            table {
                thead { tr {
                    th { "source" } th { "field" }
                    th.figure { "placeholders" } th.figure { "unreadable" }
                    th { "such as" }
                } }
                @for (source, field) in fields {
                    tr {
                        th { (source) }
                        th { (field.name) }
                        (figure(field.placeholders))
                        (figure(field.unreadable))
                        td { (field.unreadable_examples.join(" · ")) }
                    }
                }
            }
        }
    } }
}

fn crowded(summary: &Summary) -> Markup {
    html! { div {
        h3 { "Crowded values" }
        @if summary.crowded.is_empty() {
            p.note { "None." }
        } @else {
            p.note { "Too many families share these, so they link nothing." }
            table {
                thead { tr {
                    th { "field" } th { "value" } th.figure { "names" } th.figure { "records" }
                } }
                @for crowded in summary.crowded.iter().take(MAX_CROWDED_LISTED) {
                    tr {
                        th { (crowded.field) }
                        td { (crowded.value) }
                        (figure(crowded.names))
                        (figure(crowded.records))
                    }
                }
            }
            @if summary.crowded.len() > MAX_CROWDED_LISTED {
                p.note { "summary.json lists all " (number(summary.crowded.len())) "." }
            }
        }
    } }
}
