//! The runs that were refused or failed, as the page of runs shows them.

use idemlink::inspect::FailedRun;
use maud::{Markup, html};

use crate::components::widgets::time;

/// Says that the app shows older results than someone may think.
pub fn notice(failure: &FailedRun) -> Markup {
    let ending = if failure.is_refusal {
        "was refused"
    } else {
        "failed"
    };
    html! {
        p.notice.warning role="alert" {
            "The latest run " (ending) ", at " (time(&failure.time)) ". "
            "The app shows the results of run " (failure.after_run) " and of any updates since."
        }
    }
}

/// The rows of one failure, in a table of runs with this many columns.
pub fn rows(failure: &FailedRun, columns: usize) -> Markup {
    html! {
        tbody {
            tr {
                td { span.badge.apart { @if failure.is_refusal { "Refused" } @else { "Failed" } } }
                td colspan=(columns - 1) { (time(&failure.time)) }
            }
            tr { td colspan=(columns) {
                @for reason in &failure.reasons {
                    @let (first_line, rest) = reason.split_once('\n').unwrap_or((reason, ""));
                    p.remark.message.sentence { (first_line) }
                    @if !rest.is_empty() { pre.remark { (rest) } }
                }
                @if failure.reasons.is_empty() {
                    p.remark.soft { "Its reasons were erased when a record was forgotten." }
                }
            } }
        }
    }
}
