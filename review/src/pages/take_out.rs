//! What taking a record out of its cluster would do, before the analyst confirms it.

use idemlink::Result;
use maud::html;
use serde::Deserialize;

use crate::actions::cluster_version;
use crate::app::PageContext;
use crate::components::effects;
use crate::components::layout::{Page, Section};
use crate::components::widgets::{cluster_link, hidden, note_input, record_link};
use crate::urls;

/// The query parameters of `/take-out`.
#[derive(Deserialize)]
pub struct TakeOutParams {
    entity: String,
    record: String,
}

/// Shows the clusters as they would be, and the form that takes the record out.
pub fn show(context: &mut PageContext, params: TakeOutParams) -> Result<Page> {
    let entity = &context.entity(Some(&params.entity))?.name;
    let record = context.inspector.record(&params.record)?;
    let version = cluster_version(context.inspector, entity, &record.name)?;
    let id = record.id(entity).unwrap_or_default();
    let effects = context
        .inspector
        .effects_of_taking_out(entity, &record.name)?;
    let cluster_url = urls::cluster(entity, id);
    let body = html! {
        div.heading { h1 { "Take " (record_link(&record.name)) " out of " (cluster_link(entity, id)) "?" } }
        form.card.row method="post" action="/take-out" {
            // Enter presses a form's first button, and must not take the record out.
            button hidden disabled {}
            (hidden("entity", entity))
            (hidden("record", &record.name))
            (hidden("run", context.overview.run))
            (hidden("version", version))
            (hidden("next", &cluster_url))
            button.apart { "Take out" }
            a.button href=(cluster_url) { "Cancel" }
            (note_input("Note, if any  ( N )"))
        }
        p.soft {
            "The ID stays with the others. They part only where nothing else links them. "
            "This is what the next run would do, with all pending decisions:"
        }
        @for effect in &effects { (effects::card(context, effect)?) }
    };
    Ok(Page::new(Section::Search, "Take out", body))
}
