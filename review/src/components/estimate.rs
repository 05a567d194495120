//! An audit's estimate of precision and recall, with intervals that narrow as labels come.

use idemlink::{Estimate, EstimatedAccuracy};
use maud::{Markup, html};

use super::widgets::counted;

/// Shows both figures with their intervals, or says that there is no label yet.
pub fn figures(estimate: Option<&Estimate>) -> Markup {
    let Some(estimate) = estimate else {
        return html! { p.soft { "An estimate appears with an audit's first label." } };
    };
    let overall = estimate.overall;
    let precision = [
        overall.precision_low,
        overall.precision,
        overall.precision_high,
    ];
    let recall = [overall.recall_low, overall.recall, overall.recall_high];
    html! {
        (figure("Precision", "of the linked pairs are true", precision))
        (figure("Recall", "of the true pairs are linked", recall))
        p.soft.footnote {
            "Of run " (estimate.run) ", from " (counted(estimate.labelled, "label")) ". "
            "True pairs that were never compared are not counted, so recall may be lower."
        }
        @if estimate.is_outdated {
            p.warning { "The rules or the model have changed since. Run the job, and draw a new audit." }
        }
    }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// One share, with its 95% interval as a band on a scale from 0 to 1.
fn figure(name: &str, meaning: &str, [low, share, high]: [f64; 3]) -> Markup {
    let is_fit_to_quote = high - low <= EstimatedAccuracy::WIDEST_TO_QUOTE;
    html! {
        div.estimate {
            div {
                b { (name) } " "
                @if is_fit_to_quote {
                    b { (percent(share)) } " " span.soft { (meaning) }
                } @else {
                    span.soft { "needs more labels" }
                }
            }
            svg aria-hidden="true" {
                rect.scale width="100%" height="100%" rx="3" {}
                rect x=(percent(low)) width=(percent(high - low)) height="100%" rx="3" {}
                @if is_fit_to_quote { line x1=(percent(share)) x2=(percent(share)) y1="0" y2="100%" {} }
            }
            div.soft { "95% interval " (percent(low)) " to " (percent(high)) }
        }
    }
}
