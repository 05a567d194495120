//! The smallest pieces of a page: numbers, times, links, controls and notices.

use idemlink::inspect::EntityOverview;
use maud::{Markup, html};

use crate::digests::shortened;
use crate::urls::{self, Url};

/// Writes a number with commas between its thousands.
pub fn with_commas(number: usize) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect();
    groups.join(",")
}

/// Writes a count with its noun, as in `1 record` or `1,200 records`.
pub fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", with_commas(count))
}

/// Writes a probability with as many decimals as it takes not to look certain.
pub fn probability(probability: f64) -> String {
    if probability > 0.9999 {
        String::from("over 0.9999")
    } else if probability < 0.0001 {
        String::from("under 0.0001")
    } else if (0.01..=0.99).contains(&probability) {
        format!("{probability:.2}")
    } else {
        format!("{probability:.4}")
    }
}

/// Shows a time to the minute, in UTC. `app.js` converts it to the reader's time zone.
pub fn time(rfc_3339: &str) -> Markup {
    let to_the_minute = rfc_3339.get(..16).unwrap_or(rfc_3339).replace('T', " ");
    html! { time datetime=(rfc_3339) { (to_the_minute) " UTC" } }
}

/// A record's name, as a link to its page.
pub fn record_link(name: &str) -> Markup {
    html! { a.name href=(urls::record(name)) { (shortened(name)) } }
}

/// A cluster's ID, as a link to its page.
pub fn cluster_link(entity: &str, id: &str) -> Markup {
    html! { a.name href=(urls::cluster(entity, id)) { (id) } }
}

/// A hidden field of a form.
pub fn hidden(name: &str, value: impl maud::Render) -> Markup {
    html! { input type="hidden" name=(name) value=(value); }
}

/// The text box for a note on a decision.
pub fn note_input(placeholder: &str) -> Markup {
    html! {
        input.note type="text" name="note" maxlength="500" autocomplete="off" data-key="n"
            aria-label="Note" placeholder=(placeholder);
    }
}

/// Puts a separator between the items.
pub fn joined(items: impl IntoIterator<Item = Markup>, separator: &str) -> Markup {
    html! {
        @for (index, item) in items.into_iter().enumerate() {
            @if index > 0 { (separator) }
            (item)
        }
    }
}

/// Links to the first `limit` of these records, and says how many more there are.
pub fn record_links(names: &[impl AsRef<str>], limit: usize) -> Markup {
    let links = names
        .iter()
        .take(limit)
        .map(|name| record_link(name.as_ref()));
    html! {
        (joined(links, ", "))
        @if names.len() > limit {
            span.soft { " and " (names.len() - limit) " more" }
        }
    }
}

/// One link in a row of tabs, with a count beside its label if one is given.
pub fn tab(target: &Url, is_current: bool, label: &str, count: Option<usize>) -> Markup {
    html! {
        a href=(target) aria-current=[is_current.then_some("page")] {
            (label)
            @if let Some(count) = count { " " span.count { (with_commas(count)) } }
        }
    }
}

/// A drop-down list of the entities.
pub fn entity_select(entities: &[EntityOverview], chosen: &str) -> Markup {
    html! {
        select name="entity" aria-label="Entity" {
            @for entity in entities {
                option selected[entity.name == chosen] { (entity.name) }
            }
        }
    }
}

/// Links to the previous and the next page of a list, whose address takes a `skip` parameter.
pub fn pager(list: &Url, skipped: usize, per_page: usize, total: usize) -> Markup {
    let previous = skipped.saturating_sub(per_page);
    let end = total.min(skipped + per_page);
    html! {
        @if total > per_page || skipped > 0 {
            nav.pager aria-label="Pages" {
                @if skipped > 0 {
                    a.button href=(list.clone().with("skip", previous)) { "Previous" }
                }
                @if skipped < end {
                    span.soft {
                        (with_commas(skipped + 1)) " to " (with_commas(end))
                        " of " (with_commas(total))
                    }
                }
                @if end < total {
                    a.button href=(list.clone().with("skip", end)) { "Next" }
                }
            }
        }
    }
}

/// Ends a row of pairs of which some were skipped, and leads to its start.
pub fn back_to_skipped(start: &Url) -> Markup {
    html! {
        h1 { "That was the last pair" }
        p { a.button.primary href=(start) data-key="k" { "Back to the skipped ones " kbd { "K" } } }
    }
}

/// Says that the search index is not ready. `app.js` reloads a page that has this notice.
pub fn indexing_notice() -> Markup {
    html! {
        p.notice data-reload {
            "The last run is being indexed. This page will load again by itself."
        }
    }
}

/// Warns that the clusters on a page were made by other rules than those that explain them.
pub fn rules_changed_notice() -> Markup {
    html! {
        p.notice.warning {
            "The rules or the model changed since the last run. "
            "The clusters are that run's, and the tests are today's."
        }
    }
}

/// One of the library's messages as a sentence. A record's name at its start keeps its case.
pub fn message(text: &str) -> Markup {
    let starts_with_name = text
        .split(' ')
        .next()
        .is_some_and(|word| word.contains(':'));
    html! { p.message.sentence[!starts_with_name] { (text) } }
}
