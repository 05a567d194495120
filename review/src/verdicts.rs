//! Same and Apart on the clusters of a pair. A verdict that needs a second thought is not stored, and comes
//! back as a page with the pair and the note as they were.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use idemlink::inspect::{DecisionView, JoinConflict};
use idemlink::{Error, Job, Proposal, Result, Verdict};
use maud::{Markup, html};
use serde::Deserialize;

use crate::actions::{check_form_is_current, same_or_apart, typed_note};
use crate::components::widgets::{counted, hidden, record_link};
use crate::components::{decisions, layout};
use crate::problems::before_commands;
use crate::urls::{self, Url};

/// How many decisions or conflicts a page lists.
const MAX_LISTED: usize = 5;

/// The form for a verdict on the clusters of the records `a` and `b`.
#[derive(Deserialize)]
pub struct DecideForm {
    verdict: String,
    entity: String,
    a: String,
    b: String,
    /// The number of the one decision on this pair that its page showed.
    seen: Option<usize>,
    /// The analyst was shown all opposing decisions up to this number, and overrules them.
    overrules: Option<usize>,
    /// Set once the analyst was shown the rules that a "same" would break.
    #[serde(default)]
    anyway: bool,
    /// The run that the page showed.
    run: Option<u32>,
    #[serde(default)]
    note: String,
    /// The page to show afterwards.
    #[serde(default)]
    next: String,
}

/// Stores a verdict. It replaces the decisions that it contradicts, but only if the analyst was shown them.
pub fn decide(job: &Job, author: &str, form: DecideForm) -> Result<Response> {
    check_form_is_current(job, form.run)?;
    let verdict = same_or_apart(&form.verdict)?;
    let records = [form.a.as_str(), &form.b];
    let (opposing, conflicts) = job.inspect(|inspector| {
        let opposing = inspector.opposing_decisions(&form.entity, verdict, records)?;
        let conflicts = match verdict {
            Verdict::Same => inspector.join_conflicts(&form.entity, records)?,
            Verdict::Apart | Verdict::Undo => Vec::new(),
        };
        Ok((opposing, conflicts))
    })?;
    let was_shown =
        |view: &DecisionView| form.seen == Some(view.number) || Some(view.number) <= form.overrules;
    // The pair's page has told of the conflicts between its own two clusters.
    let has_hidden_conflict = conflicts.iter().any(|conflict| conflict.is_by_pending);
    if !opposing.iter().all(was_shown) || (has_hidden_conflict && !form.anyway) {
        let reasons = html! { (opposition(&opposing)) (broken_rules(&conflicts)) };
        return Ok(form.sent_back(reasons, Some(retry_button(verdict, &opposing))));
    }

    let proposal = Proposal {
        verdict,
        entity: form.entity.clone(),
        records: records.map(str::to_owned),
        note: typed_note(&form.note),
        place: None,
    };
    let replaced = Vec::from_iter(opposing.iter().map(|view| view.number));
    match job.decide_on_clusters(&proposal, &replaced, author) {
        Ok(_) => Ok(Url::on_site(&form.next).into_response()),
        Err(Error::Input(why)) => {
            let reasons = crate::components::widgets::message(before_commands(&why.to_string()));
            Ok(form.sent_back(reasons, None))
        }
        Err(error) => Err(error),
    }
}

impl DecideForm {
    /// The page that says why this was not stored. No button on it has a key, as the analyst may be typing
    /// ahead.
    fn sent_back(&self, reasons: Markup, retry: Option<Markup>) -> Response {
        let next = Url::on_site(&self.next);
        let pair = urls::compare(&self.entity, &self.a, &self.b).with("back", next.as_str());
        let body = html! {
            p { "You said " b { (self.verdict) } " of " (record_link(&self.a)) " and " (record_link(&self.b)) "." }
            (reasons)
            form method="post" action="/decide" {
                // Enter presses a form's first button, and must not decide.
                button hidden disabled {}
                (hidden("verdict", &self.verdict))
                (hidden("entity", &self.entity))
                (hidden("a", &self.a))
                (hidden("b", &self.b))
                (hidden("next", &next))
                @if let Some(run) = self.run { (hidden("run", run)) }
                p.row {
                    input.note.kept type="text" name="note" value=(self.note) maxlength="500" aria-label="Your note"
                        placeholder="Note, if any";
                }
                p.row {
                    a.button href=(pair) { "Back to this pair" }
                    @if let Some(retry) = retry { (retry) }
                }
            }
        };
        layout::standalone_page(StatusCode::CONFLICT, "That was not stored", body)
    }
}

fn retry_button(verdict: Verdict, opposing: &[DecisionView]) -> Markup {
    html! {
        (hidden("anyway", "true"))
        @if let Some(last) = opposing.last() {
            (hidden("overrules", last.number))
            button class=(verdict.name()) { "Withdraw that, and decide " (verdict.name()) }
        } @else {
            button.same { "Same anyway" }
        }
    }
}

fn opposition(opposing: &[DecisionView]) -> Markup {
    html! {
        @if !opposing.is_empty() {
            p { "The opposite is decided on these clusters, and both together would tear one:" }
            ul {
                @for view in opposing.iter().take(MAX_LISTED) { li { (decisions::sentence(view)) } }
                (more(opposing.len(), "more decision"))
            }
        }
    }
}

fn broken_rules(conflicts: &[JoinConflict]) -> Markup {
    html! {
        @if !conflicts.is_empty() {
            p { "With the pending decisions, it would put records under one ID that the rules keep apart:" }
            ul {
                @for JoinConflict { records: [a, b], never, .. } in conflicts.iter().take(MAX_LISTED) {
                    li {
                        (record_link(a)) " and " (record_link(b)) ", by "
                        @match never {
                            Some(rule) => { "the never rule " code { (rule) } }
                            None => code { "one_per" },
                        }
                    }
                }
                (more(conflicts.len(), "more pair"))
            }
        }
    }
}

fn more(count: usize, noun: &str) -> Markup {
    html! { @if count > MAX_LISTED { li.soft { "and " (counted(count - MAX_LISTED, noun)) } } }
}
