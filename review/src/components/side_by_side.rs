//! Two sets of records side by side, field by field, with what differs marked.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use idemlink::inspect::{FieldView, RecordView};
use maud::{Markup, html};

use super::records::{caveat, filled_fields};
use super::widgets::joined;
use crate::digests::shortened;
use crate::search::words::tokens;

/// The most distinct values that one side shows of a field.
const MAX_VALUES: usize = 4;

/// A table with a row for each field, in which each side's values face those of the other. Fields
/// that are not among `matched_fields` are dimmed.
pub fn table(
    headings: [Markup; 2],
    sides: [&[RecordView]; 2],
    field_names: &[String],
    matched_fields: &[String],
) -> Markup {
    html! {
        table.sides {
            thead { tr { td {} th { (headings[0]) } td.sign {} th { (headings[1]) } } }
            tbody {
                @for field in filled_fields(sides.into_iter().flatten()) {
                    @let [left, right] = sides.map(|records| SideValues::of(records, field));
                    tr.unmatched[!matched_fields.contains(&field_names[field])] {
                        th scope="row" { (field_names[field]) }
                        td { (left.facing(&right)) }
                        (left.agreement(&right).cell())
                        td { (right.facing(&left)) }
                    }
                }
            }
        }
    }
}

/// One side's values of a field. Records that are equal once cleaned share an entry, which has the
/// field of the first such record, and how many there are.
pub struct SideValues<'r>(Vec<(&'r FieldView, usize)>);

impl<'r> SideValues<'r> {
    /// Collects the values that these records have of the field at this position.
    pub fn of(records: &'r [RecordView], field: usize) -> Self {
        let mut entries = Vec::new();
        let mut positions = BTreeMap::new();
        for record in records {
            let value = &record.fields[field];
            if value.typed.is_empty() {
                continue;
            }
            let position = *positions.entry(&value.cleaned).or_insert(entries.len());
            if position == entries.len() {
                entries.push((value, 0));
            }
            entries[position].1 += 1;
        }
        Self(entries)
    }

    fn cleaned(&self) -> BTreeSet<&'r String> {
        self.0
            .iter()
            .flat_map(|(value, _)| &value.cleaned)
            .collect()
    }

    /// How far these values agree with the other side's, once cleaned.
    pub fn agreement(&self, other_side: &Self) -> Agreement {
        let left = self.cleaned();
        let right = other_side.cleaned();
        if left.is_empty() || right.is_empty() {
            Agreement::Unknown
        } else if left == right {
            Agreement::Equal
        } else if left.is_disjoint(&right) {
            Agreement::Different
        } else {
            Agreement::Partial
        }
    }

    /// The values that the other side shares come first, and those that are read as missing last.
    /// Within each group, the most common is first.
    fn in_order(&self, other_cleaned: &BTreeSet<&String>) -> Vec<(&'r FieldView, usize)> {
        let mut entries = self.0.clone();
        entries.sort_by_key(|&(value, count)| {
            (
                !is_shared(value, other_cleaned),
                value.cleaned.is_empty(),
                Reverse(count),
            )
        });
        entries
    }

    /// Renders a line for each value, and marks how it differs from the other side's.
    pub fn facing(&self, other_side: &Self) -> Markup {
        let other_cleaned = other_side.cleaned();
        let entries = self.in_order(&other_cleaned);
        html! {
            @for &(value, count) in entries.iter().take(MAX_VALUES) {
                @let text = shortened(&value.typed.join("; "));
                div title=(value.cleaned.join("; ")) {
                    @if value.cleaned.is_empty() {
                        span.unused { (text) }
                    } @else if is_shared(value, &other_cleaned) {
                        span.shared { (text) }
                    } @else {
                        (highlight(&text, &differing_words(value, other_side)))
                    }
                    @if count > 1 { " " span.soft { "×" (count) } }
                    @if let Some(caveat) = caveat(value) { " " span.badge { (caveat) } }
                }
            }
            @if entries.len() > MAX_VALUES {
                div.soft { "and " (entries.len() - MAX_VALUES) " more" }
            }
        }
    }

    /// Renders all values in one line, without differences. It is empty if `shown` has them all.
    pub fn beyond(&self, shown: &Self, other_side: &Self) -> Markup {
        let shown_cleaned = shown.cleaned();
        let other_cleaned = other_side.cleaned();
        let mut entries = self.in_order(&other_cleaned);
        entries.retain(|(value, _)| {
            !value
                .cleaned
                .iter()
                .all(|text| shown_cleaned.contains(text))
        });
        let values = entries.iter().take(MAX_VALUES).map(|&(value, count)| {
            html! {
                span.shared[is_shared(value, &other_cleaned)] { (shortened(&value.typed.join("; "))) }
                @if count > 1 { " ×" (count) }
            }
        });
        html! {
            @if !entries.is_empty() {
                div.others.clipped {
                    "others: " (joined(values, ", "))
                    @if entries.len() > MAX_VALUES { " and " (entries.len() - MAX_VALUES) " more" }
                }
            }
        }
    }
}

fn is_shared(value: &FieldView, other_cleaned: &BTreeSet<&String>) -> bool {
    value
        .cleaned
        .iter()
        .any(|cleaned| other_cleaned.contains(cleaned))
}

fn words_of<'t>(texts: impl IntoIterator<Item = &'t String>) -> BTreeSet<String> {
    texts.into_iter().flat_map(|text| tokens(text)).collect()
}

/// The typed words of a value that make it differ from the nearest value of the other side.
fn differing_words(value: &FieldView, other_side: &SideValues) -> BTreeSet<String> {
    let typed = words_of(&value.typed);
    let cleaned = words_of(&value.cleaned);
    let nearest = other_side
        .0
        .iter()
        .filter(|(other, _)| !other.cleaned.is_empty())
        .map(|&(other, _)| (other, &cleaned - &words_of(&other.cleaned)))
        .min_by_key(|(_, differing)| differing.len());
    let Some((nearest, differing)) = nearest else {
        return BTreeSet::new();
    };
    if differing.is_subset(&typed) {
        return differing;
    }
    // Cleaning has rewritten what differs, so only the typed words can be compared.
    &typed - &words_of(nearest.typed.iter().chain(&nearest.cleaned))
}

/// Marks the `differing` words in `text`. Adjacent ones share a mark.
fn highlight(text: &str, differing: &BTreeSet<String>) -> Markup {
    let differs = |word: &str| tokens(word).iter().any(|token| differing.contains(token));
    let words: Vec<&str> = text.split(' ').collect();
    let runs = words.chunk_by(|a, b| differs(a) == differs(b)).map(|run| {
        let text = run.join(" ");
        html! { @if differs(run[0]) { mark { (text) } } @else { (text) } }
    });
    joined(runs, " ")
}

/// How far the two sides of a row agree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Agreement {
    Unknown,
    Equal,
    Partial,
    Different,
}

impl Agreement {
    /// The cell with the sign that stands between the two sides.
    pub fn cell(self) -> Markup {
        let (sign, class, meaning) = match self {
            Self::Unknown => ("", "unknown", "missing on a side"),
            Self::Equal => ("=", "agrees", "the same"),
            Self::Partial => ("≈", "agrees", "partly the same"),
            Self::Different => ("≠", "differs", "different"),
        };
        html! { td class={ "sign " (class) } title=(meaning) { (sign) } }
    }
}
