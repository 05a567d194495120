//! For an entity with `one_per`: the clusters of one record, and those that lack a value.

use std::collections::BTreeSet;

use idemlink::inspect::{ClusterSummary, EntityOverview};
use idemlink::{Error, InputKind, Result, Verdict};
use maud::{Markup, html};
use serde::Deserialize;

use super::queue::tabs;
use crate::app::PageContext;
use crate::candidates::one_per_values;
use crate::components::clusters::{GoldenColumns, plain};
use crate::components::layout::{Page, Section};
use crate::components::widgets::{cluster_link, indexing_notice, pager};
use crate::urls;

const PER_PAGE: usize = 40;
/// With more values than this, the missing ones are only counted.
const MAX_SLOTS: usize = 24;

/// The query parameters of `/unlinked` and `/gaps`.
#[derive(Deserialize)]
pub struct SeriesParams {
    entity: Option<String>,
    /// How many clusters come before this page.
    #[serde(default)]
    skip: u32,
}

/// Which of an entity's two lists a page shows.
#[derive(Clone, Copy)]
enum SeriesList {
    Unlinked,
    WithGaps,
}

/// Lists the clusters that have only one record.
pub fn unlinked(context: &mut PageContext, params: SeriesParams) -> Result<Page> {
    show(context, &params, SeriesList::Unlinked)
}

/// Lists the other clusters that lack a value of `one_per`.
pub fn gaps(context: &mut PageContext, params: SeriesParams) -> Result<Page> {
    show(context, &params, SeriesList::WithGaps)
}

fn show(context: &mut PageContext, params: &SeriesParams, list: SeriesList) -> Result<Page> {
    let entity = context.entity(params.entity.as_deref())?;
    let skipped = params.skip as usize;
    let (title, list_url) = match list {
        SeriesList::Unlinked => ("Linked to nothing", urls::unlinked(&entity.name)),
        SeriesList::WithGaps => ("Series with gaps", urls::gaps(&entity.name)),
    };
    let heading = html! {
        div.heading {
            (tabs(context, &list_url)?)
            span.progress { h1 { (title) } }
        }
    };
    let Some(search_index) = context.search_index()? else {
        let body = html! { (heading) (indexing_notice()) };
        return Ok(Page::new(Section::Review, title, body));
    };
    let index = search_index.entity(&entity.name)?;
    let series = index.series.as_ref().ok_or_else(|| {
        Error::input(
            InputKind::Usage,
            format!("{} has no `one_per`.", entity.name),
        )
    })?;
    let listed = match list {
        SeriesList::Unlinked => &series.unlinked,
        SeriesList::WithGaps => &series.with_gaps,
    };
    let on_page: Vec<usize> = listed
        .iter()
        .copied()
        .skip(skipped)
        .take(PER_PAGE)
        .collect();
    let clusters = context.live_clusters(&entity.name, &index.ids(&on_page))?;
    let decided = records_pending_same(context, &entity.name, &clusters)?;
    let body = html! {
        (heading)
        @if clusters.is_empty() {
            section.card.empty { p { "There are none." } }
        } @else {
            section.card {
                (clusters_table(entity, &clusters, &series.slots, &decided, context.current_url))
            }
        }
        (pager(&list_url, skipped, PER_PAGE, listed.len()))
    };
    Ok(Page::new(Section::Review, title, body).with_undo(list_url.with("skip", skipped)))
}

/// A row for each cluster, with a badge if one of its records is among `decided`.
fn clusters_table(
    entity: &EntityOverview,
    clusters: &[ClusterSummary],
    all_slots: &[String],
    decided: &BTreeSet<String>,
    current_url: &str,
) -> Markup {
    let columns = GoldenColumns::of(clusters).without(entity.one_per.as_deref());
    html! {
        div.scroll { table.list {
            thead {
                tr {
                    th { "ID" }
                    th { (entity.one_per.as_deref().unwrap_or_default()) }
                    (columns.headings())
                    th {}
                }
            }
            tbody {
                @for cluster in clusters {
                    @let url = urls::candidates(&entity.name, &cluster.id);
                    tr {
                        td { (cluster_link(&entity.name, &cluster.id)) }
                        (slots_cell(entity, cluster, all_slots))
                        (columns.cells(cluster, plain))
                        td.figure {
                            @let members = &cluster.members;
                            @if members.iter().any(|member| decided.contains(&member.name)) {
                                span.badge.same { "decided" } " "
                            }
                            a.button.small href=(url.with("back", current_url)) { "Candidates" }
                        }
                    }
                }
            }
        } }
    }
}

/// Shows which values of `one_per` a cluster has, and which it lacks.
fn slots_cell(entity: &EntityOverview, cluster: &ClusterSummary, all_slots: &[String]) -> Markup {
    let filled = one_per_values(entity, &cluster.members);
    html! {
        td.slots {
            @if all_slots.len() <= MAX_SLOTS {
                @for slot in all_slots {
                    @if filled.contains(slot.as_str()) {
                        span.slot { (slot) } " "
                    } @else {
                        s.slot title="missing" { (slot) } " "
                    }
                }
            } @else {
                @for slot in filled.iter().take(MAX_SLOTS) { span.slot { (slot) } " " }
                span.soft { (all_slots.len().saturating_sub(filled.len())) " missing" }
            }
        }
    }
}

/// The records of these clusters that a pending "same" decision names, with their partners.
fn records_pending_same(
    context: &mut PageContext,
    entity: &str,
    clusters: &[ClusterSummary],
) -> Result<BTreeSet<String>> {
    let members = clusters.iter().flat_map(|cluster| &cluster.members);
    let names = members.map(|member| member.name.as_str());
    let views = context.inspector.decisions_about(entity, names)?;
    Ok(views
        .iter()
        .filter(|view| view.is_pending && view.decision.verdict == Verdict::Same)
        .flat_map(|view| [view.decision.a.to_string(), view.decision.b.to_string()])
        .collect())
}
