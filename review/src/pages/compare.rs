//! Any two records, to see why they are together or apart, and to decide on them.

use idemlink::inspect::EntityOverview;
use idemlink::{Error, Result};
use maud::{Markup, html};
use serde::Deserialize;

use crate::app::{PageContext, optional};
use crate::components::layout::{Page, Section};
use crate::components::pair::{self, Navigation};
use crate::components::widgets::entity_select;
use crate::urls::Url;

/// The query parameters of `/compare`. Each of `a` and `b` is a record name or an ID.
#[derive(Deserialize)]
pub struct CompareParams {
    entity: Option<String>,
    #[serde(default)]
    a: String,
    #[serde(default)]
    b: String,
    /// Where to go on to, after a decision or without one.
    back: Option<String>,
}

/// Shows the form that names two records and, once it names both, their comparison.
pub fn show(context: &mut PageContext, params: CompareParams) -> Result<Page> {
    let entity = context.entity(params.entity.as_deref())?;
    let a = params.a.trim();
    let b = params.b.trim();
    let page_url = Url::on_site(context.current_url);
    let back = params.back.as_deref().map(Url::on_site);
    let navigation = Navigation {
        after_decision: back.clone().unwrap_or(page_url.clone()),
        leave: back.map(|back| ("Back", back)),
        upcoming: None,
    };
    let comparison = if a.is_empty() || b.is_empty() {
        html! {
            section.card.empty {
                p { "Name two records, as " code { "source:record_id" } ", or two IDs." }
            }
        }
    } else {
        match compare(context, entity, [a, b], &navigation) {
            Err(Error::Input(why)) => {
                html! { div.notice.warning { (crate::components::widgets::message(&why.to_string())) } }
            }
            comparison => comparison?,
        }
    };
    let body = html! {
        div.heading {
            h1 { "Compare" }
            form.row action="/compare" {
                (entity_select(&context.overview.entities, &entity.name))
                (record_input("a", a, a.is_empty()))
                (record_input("b", b, !a.is_empty() && b.is_empty()))
                button { "Compare" }
            }
        }
        (comparison)
    };
    Ok(Page::new(Section::Compare, "Compare", body).with_undo(page_url))
}

fn record_input(name: &str, value: &str, has_focus: bool) -> Markup {
    html! {
        input type="text" name=(name) value=(value) required autofocus[has_focus]
            autocomplete="off" aria-label="A record or an ID" placeholder="A record or an ID";
    }
}

fn compare(
    context: &mut PageContext,
    entity: &EntityOverview,
    [a, b]: [&str; 2],
    navigation: &Navigation,
) -> Result<Markup> {
    let a = record_name(context, &entity.name, a)?;
    let b = record_name(context, &entity.name, b)?;
    pair::show(context, entity, [&a, &b], None, navigation)
}

/// The record that `text` means. An ID stands for the first record of its cluster, and any other
/// text is taken for a record name.
fn record_name(context: &mut PageContext, entity: &str, text: &str) -> Result<String> {
    let cluster = optional(context.cluster_summary(entity, text))?;
    let first = cluster.and_then(|cluster| cluster.members.into_iter().next());
    Ok(first.map_or_else(|| text.to_owned(), |member| member.name))
}
