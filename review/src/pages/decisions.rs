//! The log of decisions, the newest first.

use idemlink::Result;
use maud::html;
use serde::Deserialize;

use crate::app::PageContext;
use crate::components::decisions::table;
use crate::components::layout::{Page, Section};
use crate::components::overrides;
use crate::components::widgets::pager;
use crate::urls::Url;

const PER_PAGE: usize = 50;

/// The query parameters of `/decisions`.
#[derive(Deserialize)]
pub struct DecisionsParams {
    /// How many decisions come before this page.
    #[serde(default)]
    skip: u32,
}

/// Shows one page of the log.
pub fn show(context: &mut PageContext, params: DecisionsParams) -> Result<Page> {
    let skipped = params.skip as usize;
    let (views, total) = context.inspector.decisions(skipped, PER_PAGE)?;
    let overrides = context.inspector.overrides(PER_PAGE)?;
    let body = html! {
        div.heading {
            h1 { "Decisions" }
            span.soft.grow { "The log only grows: an undo is one more entry." }
        }
        @if views.is_empty() {
            section.card.empty { p { "There are none." } }
        } @else {
            section.card { (table(&views, context.current_url)) }
        }
        (pager(&Url::new("/decisions"), skipped, PER_PAGE, total))
        (overrides::card("The latest golden values that were set", &overrides))
    };
    Ok(Page::new(Section::Decisions, "Decisions", body).with_undo(Url::new("/decisions")))
}
