//! Search: golden records, each with those of its records that hold what it lacks.

use std::collections::BTreeSet;

use idemlink::Result;
use idemlink::desk::{Brief, EntityOverview, RecordView};
use maud::{Markup, html};
use serde::Deserialize;

use crate::app::{Visit, if_any};
use crate::parts::clusters::Columns;
use crate::parts::frame::{Page, Section};
use crate::parts::records::value;
use crate::parts::small::{being_indexed, cluster_link, counted, entity_choice, joined, pager, record_link};
use crate::search::words::{closeness, words};
use crate::urls::Url;

const PER_PAGE: usize = 20;
const MOST_RECORDS_PER_HIT: usize = 3;
const LONGEST_QUERY: usize = 300;

#[derive(Deserialize)]
pub struct Wanted {
    #[serde(default)]
    q: String,
    entity: Option<String>,
    #[serde(default)]
    skip: u32,
}

/// The words of a query.
struct Sought(Vec<String>);

impl Sought {
    /// The positions of those that a text has.
    fn found_in(&self, text: &str) -> BTreeSet<usize> {
        let found = words(text);
        (0..self.0.len()).filter(|&at| found.iter().any(|word| closeness(&self.0[at], word) > 0.0)).collect()
    }

    fn marked(&self, text: &str) -> Markup {
        let parts: Vec<_> = text.split(' ').map(|part| (part, !self.found_in(part).is_empty())).collect();
        if parts.iter().all(|&(_, is_found)| !is_found) && !self.found_in(text).is_empty() {
            return html! { mark { (text) } };
        }
        joined(
            parts.into_iter().map(|(part, is_found)| html! { @if is_found { mark { (part) } } @else { (part) } }),
            " ",
        )
    }

    /// The members that have a word which neither the golden record nor an earlier member shows.
    fn witnesses<'c>(&self, cluster: &'c Brief) -> Vec<&'c RecordView> {
        let golden = cluster.golden.iter().filter_map(|golden| golden.value.as_deref());
        let mut shown: BTreeSet<usize> =
            golden.flat_map(|text| text.split("; ")).flat_map(|text| self.found_in(text)).collect();
        let adds = |member: &&RecordView| {
            let before = shown.len();
            shown.extend(member.fields.iter().flat_map(|field| &field.typed).flat_map(|text| self.found_in(text)));
            shown.len() > before
        };
        cluster.members.iter().filter(adds).take(MOST_RECORDS_PER_HIT).collect()
    }

    fn table(&self, entity: &str, clusters: &[Brief]) -> Markup {
        let columns = Columns::of(clusters);
        html! { div.scroll { table.groups.hits {
            thead { tr { th { "ID" } (columns.headings()) th.figure { "Records" } } }
            @for cluster in clusters { tbody {
                tr {
                    td { (cluster_link(entity, &cluster.id)) }
                    (columns.cells(cluster, |text| self.marked(text)))
                    td.figure { (cluster.members.len()) }
                }
                @for member in self.witnesses(cluster) { tr.member {
                    td { (record_link(&member.name)) }
                    @for name in columns.names() {
                        @let typed = member.fields.iter().filter(|field| field.name == name).flat_map(|field| &field.typed);
                        td { (joined(typed.map(|text| value(text, self.marked(text))), "; ")) }
                    }
                    td {}
                } }
            } }
        } } }
    }
}

/// What the text names outright: an ID, old or current, a record, or a record's id in any source.
fn named(visit: &mut Visit, text: &str) -> Result<Vec<Markup>> {
    let (overview, mut found, unmarked) = (visit.overview, Vec::new(), Sought(Vec::new()));
    for EntityOverview { name: entity, .. } in &overview.entities {
        for id in BTreeSet::from([text.to_owned(), text.to_uppercase()]) {
            let Some(cluster) = if_any(visit.brief(entity, &id))? else { continue };
            found.push(html! {
                h2 { (entity) " " (cluster_link(entity, &id))
                    @if cluster.id != id { ", which was merged into " (cluster.id) }
                    @else if cluster.members.is_empty() { ", which is retired" } }
                @if !cluster.members.is_empty() { (unmarked.table(entity, &[cluster])) }
            });
        }
    }
    let in_sources = overview.sources.iter().map(|source| format!("{source}:{text}"));
    for name in text.contains(':').then(|| text.to_owned()).into_iter().chain(in_sources) {
        let Some(record) = if_any(visit.desk.record(&name))? else { continue };
        found.push(html! {
            h2 { "Record " (record_link(&record.name)) }
            @if let Some(place) = record.clusters.first() {
                (unmarked.table(&place.entity, &[visit.brief(&place.entity, &place.id)?]))
            }
        });
    }
    Ok(found)
}

fn results(visit: &mut Visit, entity: &str, text: &str, skipped: usize) -> Result<Markup> {
    let named = if skipped == 0 { named(visit, text)? } else { Vec::new() };
    let outright = html! { @for found in &named { section.card { (found) } } };
    let Some(catalogue) = visit.catalogue()? else { return Ok(html! { (outright) (being_indexed()) }) };
    let shelf = catalogue.shelf(entity)?;
    let hits = shelf.search(text, skipped, PER_PAGE)?;
    if hits.is_partial && !named.is_empty() {
        return Ok(outright);
    }
    let clusters = visit.desk.briefs(entity, &shelf.ids(&hits.best))?;
    Ok(html! {
        (outright)
        @if hits.total == 0 { section.card.empty { p { "No " (entity) " has any of these words." } } }
        @else { section.card {
            h2 {
                @if hits.is_partial { "None has all the words. With some of them: " }
                (counted(hits.total, "cluster"))
            }
            (Sought(words(text)).table(entity, &clusters))
        } }
        (pager(&Url::new("/search").with("entity", entity).with("q", text), skipped, PER_PAGE, hits.total))
    })
}

pub fn show(visit: &mut Visit, wanted: Wanted) -> Result<Page> {
    let entity = &visit.entity(wanted.entity.as_deref())?.name;
    let text: String = wanted.q.replace(char::is_control, " ").trim().chars().take(LONGEST_QUERY).collect();
    let body = html! {
        div.heading {
            h1 { "Search" }
            form.row action="/search" {
                (entity_choice(&visit.overview.entities, entity))
                input.wide type="search" name="q" value=(text) autofocus[text.is_empty()] autocomplete="off" aria-label="Words";
                button.primary { "Search" }
            }
        }
        @if text.is_empty() { section.card.empty {
            p { "Type words from any fields, an ID, or a record as " code { "source:record_id" } "." }
            p.soft { "Typing errors, accents and the format of a phone number do not matter." }
        } } @else { (results(visit, entity, &text, wanted.skip as usize)?) }
    };
    Ok(Page::new(Section::Search, "Search", body))
}
