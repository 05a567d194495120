//! Search. The hits come first, and the near misses apart from them. Each cluster shows its golden
//! record, and below that the members that match a word of the query better.

use std::collections::BTreeSet;

use idemlink::Result;
use idemlink::inspect::{ClusterSummary, EntityOverview, RecordView};
use maud::{Markup, html};
use serde::Deserialize;

use crate::app::{PageContext, optional};
use crate::components::clusters::GoldenColumns;
use crate::components::layout::{Page, Section};
use crate::components::records::value_span;
use crate::components::widgets::{
    cluster_link, counted, entity_select, indexing_notice, joined, pager, record_link, with_commas,
};
use crate::search::{Highlighter, Results, SearchQuery};
use crate::urls::Url;

const PER_PAGE: usize = 20;
const MAX_QUERY_LENGTH: usize = 300;

/// The query parameters of `/search`.
#[derive(Deserialize)]
pub struct SearchParams {
    /// The text to search for.
    #[serde(default)]
    q: String,
    entity: Option<String>,
    /// How many hits come before this page.
    #[serde(default)]
    skip: u32,
}

/// Shows the search form and, if it holds a query, one page of its results.
pub fn show(context: &mut PageContext, params: SearchParams) -> Result<Page> {
    let entity = &context.entity(params.entity.as_deref())?.name;
    let text: String = params
        .q
        .replace(char::is_control, " ")
        .trim()
        .chars()
        .take(MAX_QUERY_LENGTH)
        .collect();
    let body = html! {
        div.heading {
            h1 { "Search" }
            form.row action="/search" {
                (entity_select(&context.overview.entities, entity))
                input.wide type="search" name="q" value=(text) autofocus[text.is_empty()]
                    autocomplete="off" aria-label="Words";
                button.primary { "Search" }
            }
        }
        @if text.is_empty() {
            section.card.empty {
                p {
                    "Type words from any fields, an ID, or a record as "
                    code { "source:record_id" } "."
                }
                p.soft { "Accents, abbreviations and the format of a phone number do not matter. "
                    "A word with a typing error gives near misses." }
            }
        } @else {
            (results(context, entity, &text, params.skip as usize)?)
        }
    };
    Ok(Page::new(Section::Search, "Search", body))
}

/// The clusters and records that the text names exactly, and then the hits for its words.
fn results(context: &mut PageContext, entity: &str, text: &str, skipped: usize) -> Result<Markup> {
    let mut exact_matches = Vec::new();
    if skipped == 0 {
        exact_matches.extend(id_matches(context, text)?);
        exact_matches.extend(record_matches(context, text)?);
    }
    let exact_cards = html! { @for found in &exact_matches { section.card { (found) } } };
    let Some(search_index) = context.search_index()? else {
        return Ok(html! { (exact_cards) (indexing_notice()) });
    };
    let index = search_index.entity(entity)?;
    let clean = |field: &str, text: &str| context.inspector.cleaned(field, text);
    let query = SearchQuery::new(text, &context.overview.fields, clean);
    let results = index.search(&query, skipped, PER_PAGE)?;
    if results.hit_count == 0 && !exact_matches.is_empty() {
        return Ok(exact_cards);
    }
    let hits = context.live_clusters(entity, &index.ids(&results.hits))?;
    let near_misses = context.live_clusters(entity, &index.ids(&results.near_misses))?;
    let total = results.hit_count + results.near_miss_count;
    let search_url = Url::new("/search").with("entity", entity).with("q", text);
    Ok(html! {
        (exact_cards)
        @if results.hit_count == 0 {
            section.card.empty[total == 0] { p { (no_hit(entity, &query, &results)) } }
        } @else if !hits.is_empty() || near_misses.is_empty() {
            section.card {
                h2 { (counted(results.hit_count, "cluster")) }
                (hits_table(entity, &hits, &Highlighter::for_hits(&query)))
            }
        }
        @if !near_misses.is_empty() {
            section.card.near-misses {
                h2 { (near_miss_heading(&results)) }
                (hits_table(entity, &near_misses, &Highlighter::for_near_misses(&query)))
            }
        }
        (pager(&search_url, skipped, PER_PAGE, total))
    })
}

/// Says what no cluster has.
fn no_hit(entity: &str, query: &SearchQuery, results: &Results) -> String {
    let missing = if query.is_one_number() {
        "this number"
    } else if query.phrases.len() == 1 {
        "this word"
    } else if results.near_miss_count == 0 {
        "any of these words"
    } else {
        "all of these words"
    };
    format!("No {entity} has {missing}.")
}

fn near_miss_heading(results: &Results) -> Markup {
    html! {
        (with_commas(results.near_miss_count))
        @if results.near_miss_count == 1 { " near miss " } @else { " near misses " }
        span.soft {
            @if results.is_partial {
                "with only some of the words"
            } @else {
                "with a word or a number that differs"
            }
        }
    }
}

/// Renders each cluster, of any entity, that has or once had the text as its ID.
fn id_matches(context: &mut PageContext, text: &str) -> Result<Vec<Markup>> {
    let mut found = Vec::new();
    for EntityOverview { name: entity, .. } in &context.overview.entities {
        for id in BTreeSet::from([text.to_owned(), text.to_uppercase()]) {
            let Some(cluster) = optional(context.cluster_summary(entity, &id))? else {
                continue;
            };
            found.push(html! {
                h2 {
                    (entity) " " (cluster_link(entity, &id))
                    @if cluster.id != id {
                        ", which was merged into " (cluster.id)
                    } @else if cluster.members.is_empty() {
                        ", which is retired"
                    }
                }
                @if !cluster.members.is_empty() {
                    (hits_table(entity, &[cluster], &Highlighter::default()))
                }
            });
        }
    }
    Ok(found)
}

/// Renders each record that has the text as its name, or as its id in any source.
fn record_matches(context: &mut PageContext, text: &str) -> Result<Vec<Markup>> {
    let mut names = Vec::new();
    if text.contains(':') {
        names.push(text.to_owned());
    }
    for source in &context.overview.sources {
        names.push(format!("{source}:{text}"));
    }
    let mut found = Vec::new();
    for name in names {
        let Some(record) = optional(context.inspector.record(&name))? else {
            continue;
        };
        found.push(html! {
            h2 { "Record " (record_link(&record.name)) }
            @if let Some(placement) = record.clusters.first() {
                @let cluster = context.cluster_summary(&placement.entity, &placement.id)?;
                (hits_table(&placement.entity, &[cluster], &Highlighter::default()))
            }
        });
    }
    Ok(found)
}

fn hits_table(entity: &str, clusters: &[ClusterSummary], highlighter: &Highlighter) -> Markup {
    let columns = GoldenColumns::of(clusters);
    html! {
        div.scroll { table.groups.hits {
            thead { tr { th { "ID" } (columns.headings()) th.figure { "Records" } } }
            @for cluster in clusters {
                tbody {
                    tr {
                        td { (cluster_link(entity, &cluster.id)) }
                        (columns.cells(cluster, |text| highlighter.highlight(text)))
                        td.figure { (cluster.members.len()) }
                    }
                    @for member in highlighter.better_matching_members(cluster) {
                        tr.member {
                            td { (record_link(&member.name)) }
                            @for name in columns.names() { (member_cell(member, name, highlighter)) }
                            td {}
                        }
                    }
                }
            }
        } }
    }
}

fn member_cell(member: &RecordView, field_name: &str, highlighter: &Highlighter) -> Markup {
    let values = member
        .fields
        .iter()
        .filter(|field| field.name == field_name)
        .flat_map(|field| &field.typed)
        .map(|text| value_span(text, highlighter.highlight(text)));
    html! { td { (joined(values, "; ")) } }
}
