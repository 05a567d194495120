//! The report's section on an entity's latest estimate of accuracy.

use maud::{Markup, html};

use super::cells::number;
use crate::{Estimate, EstimatedAccuracy};

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

fn row(name: &str, [estimate, low, high]: [f64; 3]) -> Markup {
    html! { tr {
        th { (name) }
        td.figure {
            @if high - low > EstimatedAccuracy::WIDEST_TO_QUOTE { "too few labels" }
            @else { (percent(estimate)) }
        }
        td.figure { (percent(low)) " to " (percent(high)) }
    } }
}

pub(super) fn section(estimate: Option<&Estimate>) -> Markup {
    html! {
        h3 { "Estimated accuracy" }
        @if let Some(estimate) = estimate {
            @let overall = estimate.overall;
            @if estimate.is_outdated {
                p { strong {
                    "Outdated: the rules or the model have changed since run " (estimate.run)
                    ". Draw a new audit before you quote a figure."
                } }
            }
            table {
                thead { tr {
                    th { "of run " (estimate.run) } th.figure { "estimate" } th.figure { "95% interval" }
                } }
                (row("precision", [overall.precision, overall.precision_low, overall.precision_high]))
                (row("recall", [overall.recall, overall.recall_low, overall.recall_high]))
            }
            p.note {
                "Precision is the share of the linked pairs of records that are right. Recall is "
                "the share of the true pairs that were linked. From an audit of " (number(estimate.sampled)) " pairs, of which "
                (number(estimate.labelled)) " are labelled. It takes the labels to be right. "
                "It cannot see true pairs that were never compared or that score very low, "
                "so recall may be lower."
            }
        } @else {
            p.note {
                "Not measured. To measure it, label the pairs of "
                code { "idemlink sample --for audit" } "."
            }
        }
    }
}
