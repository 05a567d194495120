//! All the candidates of one cluster, ranked.

use idemlink::Result;
use idemlink::inspect::EntityOverview;
use maud::{Markup, html};
use serde::Deserialize;

use crate::app::PageContext;
use crate::candidates::{Candidate, find_candidates};
use crate::components::candidates::{badges, comparison_url, similarity_meter};
use crate::components::clusters::{GoldenColumns, plain};
use crate::components::layout::{Page, Section};
use crate::components::widgets::{cluster_link, indexing_notice};
use crate::urls::Url;

/// The query parameters of `/candidates`.
#[derive(Deserialize)]
pub struct CandidatesParams {
    entity: String,
    id: String,
    /// The list to go back to after a decision.
    back: Option<String>,
}

/// Shows a table with the cluster in its first row, and its candidates below.
pub fn show(context: &mut PageContext, params: CandidatesParams) -> Result<Page> {
    let entity = context.entity(Some(&params.entity))?;
    let target = context.cluster_summary(&entity.name, &params.id)?;
    let found = find_candidates(context, entity, &target)?;
    let back = Url::on_site(params.back.as_deref().unwrap_or(context.current_url));
    let clusters = found.ranked.iter().map(|candidate| &candidate.cluster);
    let columns = GoldenColumns::of(clusters.chain([&target]));
    let target_link = cluster_link(&entity.name, &target.id);
    let body = html! {
        div.heading { h1 { "Candidates for " (entity.name) " " (target_link) } }
        @if found.is_partial { (indexing_notice()) }
        section.card {
            div.scroll { table.list {
                thead { tr { th { "ID" } th { "Alike" } (columns.headings()) th {} } }
                tbody {
                    tr.own {
                        td { (target_link) }
                        td {}
                        (columns.cells(&target, plain))
                        td {}
                    }
                    @for candidate in &found.ranked {
                        (candidate_row(entity, candidate, &columns, &back))
                    }
                }
            } }
            @if found.ranked.is_empty() && !found.is_partial {
                p.soft { "No other cluster is like it." }
            }
        }
    };
    let title = format!("Candidates for {}", target.id);
    Ok(Page::new(Section::Review, title, body).with_undo(Url::on_site(context.current_url)))
}

fn candidate_row(
    entity: &EntityOverview,
    candidate: &Candidate,
    columns: &GoldenColumns,
    back: &Url,
) -> Markup {
    html! {
        tr {
            td { (cluster_link(&entity.name, &candidate.cluster.id)) }
            td { (similarity_meter(candidate)) div { (badges(candidate)) } }
            (columns.cells(&candidate.cluster, plain))
            td.figure {
                a.button.small href=(comparison_url(entity, candidate, back)) { "Compare" }
            }
        }
    }
}
