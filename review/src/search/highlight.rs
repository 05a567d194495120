//! Shows why a cluster was found: which of its words are the query's, and which only look like them.

use idemlink::inspect::{ClusterSummary, RecordView};
use maud::{Markup, html};

use super::SearchQuery;
use super::words::{closeness, is_hit, words};
use crate::components::widgets::joined;

const MAX_RECORDS_PER_CLUSTER: usize = 3;

/// Marks the words of a query in the values of its results. The default marks none.
#[derive(Default)]
pub struct Highlighter {
    /// For each word that was asked for, all that may stand for it: itself and its standard forms.
    asked: Vec<Vec<String>>,
    /// Set for near misses, in which nothing may look like a hit.
    is_for_near_misses: bool,
}

impl Highlighter {
    /// Highlights the query's words in its hits.
    pub fn for_hits(query: &SearchQuery) -> Self {
        let mut asked = Vec::new();
        for phrase in &query.phrases {
            asked.push(phrase.whole_numbers().cloned().collect());
            if phrase.is_one_number {
                continue;
            }
            for word in &phrase.words {
                let forms = query.standard_forms(word).flatten();
                asked.push(forms.chain([word]).cloned().collect());
            }
        }
        Self {
            asked,
            is_for_near_misses: false,
        }
    }

    /// Underlines what is like the query in its near misses.
    pub fn for_near_misses(query: &SearchQuery) -> Self {
        let mut asked = Self::for_hits(query).asked;
        asked.extend(query.phrases.iter().map(|phrase| phrase.joined.clone()));
        Self {
            asked,
            is_for_near_misses: true,
        }
    }

    /// How well a word of a value stands for one that was asked for, from 0 to 1.
    fn score(&self, forms: &[String], word: &str) -> f32 {
        let forms = forms.iter();
        let counted = forms.filter(|form| self.is_for_near_misses || is_hit(form, word));
        counted
            .map(|form| closeness(form, word))
            .fold(0.0, f32::max)
    }

    fn matches(&self, text: &str) -> bool {
        let is_asked = |word: &String| self.asked.iter().any(|one| self.score(one, word) > 0.0);
        words(text).iter().any(is_asked)
    }

    /// Marks the words of `text` that match. If it matches only as a whole, as a phone number with
    /// spaces may, it is marked as a whole.
    pub fn highlight(&self, text: &str) -> Markup {
        let parts = if text.split(' ').any(|part| self.matches(part)) {
            text.split(' ').collect()
        } else {
            vec![text]
        };
        let parts = parts.into_iter().map(|part| {
            html! {
                @if !self.matches(part) {
                    (part)
                } @else if self.is_for_near_misses {
                    span.near { (part) }
                } @else {
                    mark { (part) }
                }
            }
        });
        joined(parts, " ")
    }

    /// The members that match some word better than the golden record and the members before them
    /// do. They show why the cluster was found.
    pub fn better_matching_members<'c>(&self, cluster: &'c ClusterSummary) -> Vec<&'c RecordView> {
        let mut best = vec![0.0; self.asked.len()];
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
            if members.len() == MAX_RECORDS_PER_CLUSTER {
                break;
            }
        }
        members
    }

    /// Raises each asked word's score in `best` to that of the nearest word of `texts`. Returns
    /// whether any score rose.
    fn raise_scores<'t>(&self, best: &mut [f32], texts: impl Iterator<Item = &'t str>) -> bool {
        let before = best.to_vec();
        for word in texts.flat_map(words) {
            for (score, asked) in best.iter_mut().zip(&self.asked) {
                *score = score.max(self.score(asked, &word));
            }
        }
        *best != before
    }
}
