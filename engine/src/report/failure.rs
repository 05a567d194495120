//! The banner that a refused or failed run puts above the last whole run's report. The next whole
//! run writes a new report, without it.

use maud::{Markup, html};

use super::TITLE;
use super::cells::time;

/// A run that was refused or failed.
pub(crate) struct Failure {
    /// When it ended, as RFC 3339 in UTC.
    pub time: String,
    /// Whether the guards refused it. Otherwise it met an error.
    pub is_refusal: bool,
    /// Each objection, or the error.
    pub reasons: Vec<String>,
}

impl Failure {
    /// The report with this failure in its title and at its top, in place of any earlier one. There
    /// is none if the text is no report. Values are escaped there, so none can pass for these tags.
    pub fn above(&self, report: &str) -> Option<String> {
        let (start, rest) = report.split_once("<title>")?;
        let (title, rest) = rest.split_once("</title>")?;
        let (_, run) = title.split_once(TITLE)?;
        let (style, rest) = rest.split_once("</style>")?;
        let (_, body) = rest.split_once("<h1>")?;
        let word = if self.is_refusal { "Refused" } else { "Failed" };
        let banner = self.banner().into_string();
        Some(format!(
            "{start}<title>{word} after {TITLE}{run}</title>{style}</style>{banner}<h1>{body}"
        ))
    }

    fn banner(&self) -> Markup {
        let ending = if self.is_refusal {
            "was refused"
        } else {
            "failed"
        };
        html! {
            section.verdict.bad.failure {
                strong { "The latest run " (ending) ", at " (time(&self.time)) }
                @for reason in &self.reasons {
                    @let (first_line, rest) = reason.split_once('\n').unwrap_or((reason, ""));
                    p.warning { (first_line) }
                    @if !rest.is_empty() { pre { (rest) } }
                }
                p.note { "What follows is the report of the last run that wrote this folder." }
            }
        }
    }
}
