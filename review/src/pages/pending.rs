//! What will become of the decisions that wait, and the button that applies them now.

use idemlink::Result;
use maud::html;
use serde::Deserialize;

use crate::app::PageContext;
use crate::components::layout::{Page, Section};
use crate::components::widgets::pager;
use crate::components::{effects, overrides};
use crate::urls::{self, Url};

const PER_PAGE: usize = 20;
const MAX_OVERRIDES: usize = 200;

/// The query parameters of `/pending`.
#[derive(Deserialize)]
pub struct PendingParams {
    /// How many pending decisions come before this page.
    #[serde(default)]
    skip: u32,
    /// The run that has just applied the decisions.
    applied: Option<u32>,
}

/// Shows the effects of one page of the pending decisions.
pub fn show(context: &mut PageContext, params: PendingParams) -> Result<Page> {
    let overview = context.overview;
    let count = overview.pending + overview.pending_overrides;
    let skipped = params.skip as usize;
    let effects = context.inspector.pending(skipped, PER_PAGE)?;
    let overrides = context
        .inspector
        .overrides(overview.pending_overrides.min(MAX_OVERRIDES))?;
    let list = Url::new("/pending");
    let body = html! {
        div.heading {
            h1 { "Pending" }
            @if count > 0 {
                span.soft.grow {
                    "What the next run will make of the decisions that wait, if no source changes."
                }
                form method="post" action="/apply" { button.primary { "Apply now" } }
            }
        }
        @if let Some(run) = params.applied {
            p.notice role="status" {
                a href=(urls::run(run)) { "Run " (run) } " has applied the decisions. "
                "The output folder will have them after the job's next run."
            }
        }
        @if count == 0 { section.card.empty { p { "No decision waits for the next run." } } }
        @if skipped == 0 { (overrides::card("Golden values", &overrides)) }
        @for effect in &effects { (effects::card(context, effect)?) }
        (pager(&list, skipped, PER_PAGE, overview.pending))
    };
    Ok(Page::new(Section::Pending, "Pending", body).with_undo(list))
}
