//! Search. A hit shows its golden record, and below that the members that match a word of the query
//! better.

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
    cluster_link, counted, entity_select, indexing_notice, joined, pager, record_link,
};
use crate::search::words::{closeness, words};
use crate::urls::Url;

const PER_PAGE: usize = 20;
const MAX_RECORDS_PER_HIT: usize = 3;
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
                p.soft { "Typing errors, accents and the format of a phone number do not matter." }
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
    let hits = index.search(text, skipped, PER_PAGE)?;
    if hits.is_partial && !exact_matches.is_empty() {
        return Ok(exact_cards);
    }
    let clusters = context.live_clusters(entity, &index.ids(&hits.best))?;
    let search_url = Url::new("/search").with("entity", entity).with("q", text);
    Ok(html! {
        (exact_cards)
        @if hits.total == 0 {
            section.card.empty { p { "No " (entity) " has any of these words." } }
        } @else {
            section.card {
                h2 {
                    @if hits.is_partial { "None has all the words. With some of them: " }
                    (counted(hits.total, "cluster"))
                }
                (hits_table(entity, &clusters, &QueryWords(words(text))))
            }
        }
        (pager(&search_url, skipped, PER_PAGE, hits.total))
    })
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
                    (hits_table(entity, &[cluster], &QueryWords::default()))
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
                (hits_table(&placement.entity, &[cluster], &QueryWords::default()))
            }
        });
    }
    Ok(found)
}

fn hits_table(entity: &str, clusters: &[ClusterSummary], query: &QueryWords) -> Markup {
    let columns = GoldenColumns::of(clusters);
    html! {
        div.scroll { table.groups.hits {
            thead { tr { th { "ID" } (columns.headings()) th.figure { "Records" } } }
            @for cluster in clusters {
                tbody {
                    tr {
                        td { (cluster_link(entity, &cluster.id)) }
                        (columns.cells(cluster, |text| query.highlight(text)))
                        td.figure { (cluster.members.len()) }
                    }
                    @for member in query.better_matching_members(cluster) {
                        tr.member {
                            td { (record_link(&member.name)) }
                            @for name in columns.names() { (member_cell(member, name, query)) }
                            td {}
                        }
                    }
                }
            }
        } }
    }
}

fn member_cell(member: &RecordView, field_name: &str, query: &QueryWords) -> Markup {
    let values = member
        .fields
        .iter()
        .filter(|field| field.name == field_name)
        .flat_map(|field| &field.typed)
        .map(|text| value_span(text, query.highlight(text)));
    html! { td { (joined(values, "; ")) } }
}

/// The words of a query, which are highlighted in the results. The default has none.
#[derive(Default)]
struct QueryWords(Vec<String>);

impl QueryWords {
    /// Raises each query word's score in `best` to its closeness to the nearest word of `texts`.
    /// Returns whether any score rose.
    fn raise_scores<'t>(&self, best: &mut [f32], texts: impl Iterator<Item = &'t str>) -> bool {
        let before = best.to_vec();
        for word in texts.flat_map(words) {
            for (score, query_word) in best.iter_mut().zip(&self.0) {
                *score = score.max(closeness(query_word, &word));
            }
        }
        *best != before
    }

    /// Whether any word of the query matches a word of `text`.
    fn matches(&self, text: &str) -> bool {
        words(text).iter().any(|word| {
            self.0
                .iter()
                .any(|query_word| closeness(query_word, word) > 0.0)
        })
    }

    /// Marks the words of `text` that match. If it matches only as a whole, as a phone number with
    /// spaces may, it is marked as a whole.
    fn highlight(&self, text: &str) -> Markup {
        let parts = if text.split(' ').any(|part| self.matches(part)) {
            text.split(' ').collect()
        } else {
            vec![text]
        };
        let parts = parts
            .into_iter()
            .map(|part| html! { @if self.matches(part) { mark { (part) } } @else { (part) } });
        joined(parts, " ")
    }

    /// The members that match some word better than the golden record and the members before them
    /// do. They show why the cluster is a hit.
    fn better_matching_members<'c>(&self, cluster: &'c ClusterSummary) -> Vec<&'c RecordView> {
        let mut best = vec![0.0; self.0.len()];
        let golden_values = cluster
            .golden
            .iter()
            .filter_map(|golden| golden.value.as_deref())
            .flat_map(|text| text.split("; "));
        self.raise_scores(&mut best, golden_values);
        let mut members = Vec::new();
        for member in &cluster.members {
            let values = member.fields.iter().flat_map(|field| &field.typed);
            if self.raise_scores(&mut best, values.map(String::as_str)) {
                members.push(member);
            }
            if members.len() == MAX_RECORDS_PER_HIT {
                break;
            }
        }
        members
    }
}
