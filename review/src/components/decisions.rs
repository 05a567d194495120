//! The table of decisions, and the bar with which an analyst undoes their last one.

use idemlink::inspect::DecisionView;
use idemlink::{Decision, Result, Verdict};
use maud::{Markup, html};

use super::widgets::{hidden, record_link, time};
use crate::app::PageContext;
use crate::urls::{self, Url};

/// A verdict as a coloured badge.
pub fn verdict_badge(verdict: Verdict) -> Markup {
    html! { span class={ "badge " (verdict.name()) } { (verdict.name()) } }
}

fn pair_links(decision: &Decision) -> Markup {
    html! {
        (record_link(&decision.a.to_string()))
        span.soft { " and " }
        (record_link(&decision.b.to_string()))
    }
}

/// A form that sends the entry `number` to an action, and then leads to `next`.
pub fn entry_form(action: &str, number: usize, next: &Url, button: Markup) -> Markup {
    html! {
        form.inline method="post" action=(action) {
            (hidden("number", number))
            (hidden("next", next))
            (button)
        }
    }
}

/// A decision in one line, with its author and note.
pub fn sentence(view: &DecisionView) -> Markup {
    let decision = &view.decision;
    html! {
        (verdict_badge(decision.verdict)) " " (pair_links(decision))
        ", by " (decision.author) ", " (time(&decision.time))
        @if let Some(note) = &decision.note { ": " q { (note) } }
        @if view.is_pending { " " span.badge.pending { "pending" } }
    }
}

/// A bar that confirms the analyst's last withdrawal, and offers to undo their last pending batch. It is
/// empty if there is neither.
pub fn undo_bar(context: &mut PageContext, next: Url) -> Result<Markup> {
    let recent = context.inspector.recent_decisions_by(context.analyst)?;
    let takes_back = |decision: &Decision| {
        decision.verdict == Verdict::Undo || decision.circumstances.undoes.is_some()
    };
    let withdrawal = recent
        .first()
        .map(|view| &view.decision)
        .filter(|decision| takes_back(decision));
    let last = recent
        .iter()
        .find(|view| view.stands && !takes_back(&view.decision));
    Ok(html! {
        @if withdrawal.is_some() || last.is_some() {
            footer.last-act role="status" {
                @if let Some(decision) = withdrawal {
                    span.grow {
                        b { "Withdrawn:" } " the decision on " (pair_links(decision)) "."
                        @if decision.verdict != Verdict::Undo {
                            " An earlier " (verdict_badge(decision.verdict)) " stands."
                        }
                    }
                }
                @if let Some(last) = last { (undo_offer(last, next)) }
            }
        }
    })
}

fn undo_offer(last: &DecisionView, next: Url) -> Markup {
    let decision = &last.decision;
    let button = html! { button data-key="u" { "Undo " kbd { "U" } } };
    html! {
        span.soft { "Your last decision" }
        @if decision.circumstances.takes_out {
            span { "takes " (record_link(&decision.a.to_string())) " out" }
        } @else {
            (verdict_badge(decision.verdict))
            span { (pair_links(decision)) }
        }
        a.soft href="/pending" { "It is pending." }
        (entry_form("/undo", last.number, &next.with("undone", last.number), button))
    }
}

/// A sentence for each value of the two records that has changed since the decision.
pub fn edits(view: &DecisionView) -> Markup {
    html! {
        @for edit in &view.edits {
            div.edit {
                "The " (edit.field) " of " (edit.record)
                " was " (quoted(&edit.was)) ", and is now " (quoted(&edit.now)) "."
            }
        }
    }
}

fn quoted(values: &[String]) -> Markup {
    html! { @if values.is_empty() { "empty" } @else { q { (values.join("; ")) } } }
}

/// Whether this is a "same" or an "apart" that no longer stands.
fn is_withdrawn(view: &DecisionView) -> bool {
    !view.stands && !view.is_repeated && view.decision.verdict != Verdict::Undo
}

fn status(view: &DecisionView) -> Markup {
    html! {
        @if !view.edits.is_empty() {
            span.badge.warning { "look again" }
        } @else if view.is_repeated {
            span.soft { "repeated later" }
        } @else if is_withdrawn(view) {
            span.soft { "withdrawn" }
        } @else if view.is_pending {
            span.badge.pending { "pending" }
        } @else if !view.absent.is_empty() {
            span.soft { "idle, as " (view.absent.join(" and ")) " left" }
        } @else {
            span.soft { "applied" }
        }
    }
}

/// Whether two entries are next to each other in the log, and of one batch.
fn in_same_batch(x: &DecisionView, y: &DecisionView) -> bool {
    let later = if x.number > y.number { x } else { y };
    x.number.abs_diff(y.number) == 1 && later.decision.circumstances.continues_batch
}

/// A table of decisions, grouped by batch. An undo leads back to `current_url`.
pub fn table(views: &[DecisionView], current_url: &str) -> Markup {
    let batches = views.chunk_by(in_same_batch);
    html! {
        div.scroll {
            table.decisions {
                thead {
                    tr {
                        th.figure { "Entry" }
                        th { "Decision" }
                        th { "Entity" }
                        th { "Records" }
                        th { "State" }
                        th { "By" }
                        th { "Note" }
                        th {}
                    }
                }
                @for batch in batches {
                    tbody {
                        @for (row, view) in batch.iter().enumerate() {
                            tr.withdrawn[is_withdrawn(view)] {
                                (entry_cells(view))
                                @if row == 0 { (batch_cells(batch, current_url)) }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// The cells that each entry has to itself.
fn entry_cells(view: &DecisionView) -> Markup {
    let Decision { entity, a, b, .. } = &view.decision;
    let comparison = urls::compare(entity, &a.to_string(), &b.to_string());
    html! {
        td.figure { a href=(comparison) title="Compare the two" { (view.number) } }
        td { (verdict_badge(view.decision.verdict)) }
        td.tight { (entity) }
        td { (pair_links(&view.decision)) (edits(view)) }
        td { (status(view)) }
    }
}

/// The cells that span all rows of a batch: its author, its note and one undo button.
fn batch_cells(batch: &[DecisionView], current_url: &str) -> Markup {
    let first = &batch[0];
    let decision = &first.decision;
    html! {
        td.tight rowspan=(batch.len()) {
            (decision.author) " " span.soft { (time(&decision.time)) }
        }
        td rowspan=(batch.len()) {
            @if let Some(number) = decision.circumstances.undoes {
                div.soft {
                    "Undoes entry " (number)
                    @if batch.iter().any(|view| view.decision.verdict != Verdict::Undo) {
                        ", and so brings back what stood before it"
                    }
                }
            } @else if let Some(view) = batch.iter().find(|view| view.decision.circumstances.takes_out) {
                div.soft { "Takes " (record_link(&view.decision.a.to_string())) " out" }
            }
            (decision.note.as_deref().unwrap_or_default())
        }
        td.figure rowspan=(batch.len()) {
            @if batch.iter().any(|view| view.stands) {
                @let button = html! { button.small { "Undo" } };
                (entry_form("/undo", first.number, &Url::on_site(current_url), button))
            }
        }
    }
}
