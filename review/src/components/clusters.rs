//! Golden records in lists.

use std::collections::BTreeSet;

use idemlink::inspect::{ClusterSummary, EntityOverview, GoldenValue};
use maud::{Markup, html};

use super::records::value_span;
use super::widgets::joined;
use crate::digests::is_digest;

/// The columns of a table of golden records. Each has its position in the golden record, and its
/// name.
pub struct GoldenColumns(Vec<(usize, String)>);

impl GoldenColumns {
    /// The columns in which any of these clusters has a value that a person can read.
    pub fn of<'c>(clusters: impl IntoIterator<Item = &'c ClusterSummary>) -> Self {
        let filled: BTreeSet<_> = clusters
            .into_iter()
            .flat_map(|cluster| cluster.golden.iter().enumerate())
            .filter(|(_, golden)| golden.value.as_deref().is_some_and(is_readable))
            .map(|(position, golden)| (position, golden.name.clone()))
            .collect();
        Self(filled.into_iter().collect())
    }

    /// Leaves out the column with this name, if one is given.
    pub fn without(mut self, column: Option<&str>) -> Self {
        self.0.retain(|(_, name)| Some(name.as_str()) != column);
        self
    }

    /// The names of the columns, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, name)| name.as_str())
    }

    /// A heading cell for each column.
    pub fn headings(&self) -> Markup {
        html! { @for name in self.names() { th { (name) } } }
    }

    /// One cluster's cell for each column, with each value passed through `render`.
    pub fn cells(&self, cluster: &ClusterSummary, render: impl Fn(&str) -> Markup) -> Markup {
        html! {
            @for &(position, _) in &self.0 {
                @let golden = cluster.golden.get(position);
                @let text = golden.and_then(|golden| golden.value.as_deref());
                td { (golden_value(text.unwrap_or_default(), &render)) }
            }
        }
    }
}

fn is_readable(golden: &str) -> bool {
    !golden.split("; ").all(is_digest)
}

/// Renders a golden value. If it lists several values, lines can break between them.
pub fn golden_value(text: &str, render: impl Fn(&str) -> Markup) -> Markup {
    let values = text
        .split("; ")
        .map(|value| value_span(value, render(value)));
    joined(values, "; ")
}

/// Renders a value with no highlighting.
pub fn plain(text: &str) -> Markup {
    html! { (text) }
}

/// Describes a cluster in one line, by the golden values that the match rules or `one_per` read.
pub fn label(entity: &EntityOverview, golden: &[GoldenValue]) -> String {
    let mut seen = BTreeSet::new();
    let values: Vec<_> = golden
        .iter()
        .filter(|golden| {
            entity.fields.contains(&golden.name) || entity.one_per.as_ref() == Some(&golden.name)
        })
        .filter_map(|golden| golden.value.as_deref())
        .filter(|value| is_readable(value))
        // A question's name and its text, for one, are often the same.
        .filter(|value| seen.insert(*value))
        .collect();
    values.join(" · ")
}
