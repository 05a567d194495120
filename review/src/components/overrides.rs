//! The golden values that analysts have set, and the form that sets one.

use idemlink::inspect::{ClusterView, OverrideView};
use maud::{Markup, html};

use super::widgets::{cluster_link, hidden, time};
use crate::urls::Url;

/// A cluster's overrides, each with a button to clear it, and then the form for another.
pub fn editor(cluster: &ClusterView, fields: &[String], next: &Url) -> Markup {
    let target = html! { (hidden("entity", &cluster.entity)) (hidden("id", &cluster.id)) (hidden("next", next)) };
    html! {
        @for view in &cluster.overrides {
            form.row.override method="post" action="/override" {
                span.grow { (sentence(view)) }
                @if view.entry.value.is_some() {
                    (target)
                    button.small name="field" value=(view.entry.field) { "Clear" }
                }
            }
        }
        details.override {
            summary { "Set a value" }
            form.row method="post" action="/override" {
                (target)
                select name="field" aria-label="Field" { @for field in fields { option { (field) } } }
                input type="text" name="value" autocomplete="off" aria-label="Value" placeholder="Value, or empty for none";
                input type="text" name="note" maxlength="500" autocomplete="off" aria-label="Why" placeholder="Why";
                button { "Set" }
            }
        }
    }
}

/// A card that lists overrides of any clusters. There is none for an empty list.
pub fn card(title: &str, views: &[OverrideView]) -> Markup {
    html! {
        @if !views.is_empty() {
            section.card {
                h2 { (title) }
                @for view in views {
                    div.override { (cluster_link(&view.entry.entity, &view.entry.id)) ": " (sentence(view)) }
                }
            }
        }
    }
}

fn sentence(view: &OverrideView) -> Markup {
    let entry = &view.entry;
    html! {
        b { (entry.field) }
        @match entry.value.as_deref() {
            None => " comes from the records again",
            Some("") => " is set to be empty",
            Some(value) => { " is set to " q { (value) } }
        }
        span.soft {
            ", by " (entry.author) ", " (time(&entry.time))
            @if let Some(note) = &entry.note { ": " q { (note) } }
        }
        @if view.is_pending { " " span.badge.pending { "pending" } }
    }
}
