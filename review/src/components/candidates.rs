//! Ranked candidates, in the margin of a pair.

use idemlink::inspect::EntityOverview;
use maud::{Markup, html};

use super::clusters::label;
use crate::candidates::{Candidate, Candidates};
use crate::urls::{self, Url};

const MAX_IN_MARGIN: usize = 3;
/// A lower similarity is chance, and such a candidate would only distract.
const MIN_SIMILARITY: f64 = 0.3;

/// The address of the page that compares a candidate with its target, and then leads to `back`.
pub fn comparison_url(entity: &EntityOverview, candidate: &Candidate, back: &Url) -> Url {
    urls::compare(&entity.name, &candidate.records[0], &candidate.records[1])
        .with("back", back.as_str())
}

/// A candidate's similarity, as a bar and a percentage.
pub fn similarity_meter(candidate: &Candidate) -> Markup {
    html! {
        span.likeness title="How alike the nearest two records are" {
            meter value=(format!("{:.2}", candidate.similarity)) {}
            " "
            (format!("{:.0}%", candidate.similarity * 100.0))
        }
    }
}

/// Says whether a candidate is decided or in the review queue, and whether `one_per` speaks against it.
pub fn badges(candidate: &Candidate) -> Markup {
    html! {
        @if let Some(view) = &candidate.decided {
            @let verdict = view.decision.verdict.name();
            span class={ "badge " (verdict) } title={ "By " (view.decision.author) } {
                "decided " (verdict)
            }
            " "
        } @else if let Some(pair) = &candidate.queued {
            span.badge.pending title=(pair.reason) { "queued" } " "
        }
        @if let Some(value) = candidate.conflicts.first() {
            span.badge.warning { "both have " (value) }
        }
    }
}

/// A card with the best candidates of the cluster `id`, except those that the page shows already.
pub fn margin_card(
    entity: &EntityOverview,
    id: &str,
    candidates: &Candidates,
    shown_ids: &[String],
    back: &Url,
) -> Markup {
    let others: Vec<_> = candidates
        .ranked
        .iter()
        .filter(|other| !shown_ids.contains(&other.cluster.id))
        .filter(|other| {
            other.queued.is_some() || other.decided.is_some() || other.similarity >= MIN_SIMILARITY
        })
        .collect();
    html! {
        section.card.candidates {
            header {
                h2 { "Others like " (id) }
                a href=(urls::candidates(&entity.name, id)) { "All" }
            }
            @for other in others.iter().take(MAX_IN_MARGIN) {
                a.candidate href=(comparison_url(entity, other, back)) {
                    div.line {
                        span { span.name { (other.cluster.id) } " " (badges(other)) }
                        (similarity_meter(other))
                    }
                    div.label { (label(entity, &other.cluster.golden)) }
                }
            }
            @if candidates.is_partial {
                p.soft { "Similar ones appear once the last run is indexed." }
            } @else if others.is_empty() {
                p.soft { "None is close." }
            }
        }
    }
}
