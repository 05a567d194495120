//! Records as rows of a table.

use std::collections::BTreeSet;

use idemlink::inspect::{FieldView, RecordView};
use maud::{Markup, html};

use crate::digests::shortened;

/// The most rows that a table shows for one cluster.
pub const MAX_ROWS: usize = 200;
/// A value of up to this many characters stays on one line.
const MAX_UNBROKEN_LENGTH: usize = 16;

/// The positions of the fields in which any of these records has a value.
pub fn filled_fields<'r>(records: impl IntoIterator<Item = &'r RecordView>) -> Vec<usize> {
    let filled: BTreeSet<_> = records
        .into_iter()
        .flat_map(|record| record.fields.iter().enumerate())
        .filter(|(_, field)| !field.typed.is_empty())
        .map(|(position, _)| position)
        .collect();
    filled.into_iter().collect()
}

/// Why matching does not use what was typed, if it does not.
pub fn caveat(field: &FieldView) -> Option<&'static str> {
    if !field.typed.is_empty() && field.cleaned.is_empty() {
        Some("read as missing")
    } else if field.crowded.is_empty() {
        None
    } else if field.crowded.len() == field.cleaned.len() {
        Some("crowded")
    } else {
        Some("partly crowded")
    }
}

/// Wraps the `rendered` form of `text`, so that a short value stays on one line and a long one
/// keeps its column from growing narrow.
pub fn value_span(text: &str, rendered: Markup) -> Markup {
    let is_short = text.chars().count() <= MAX_UNBROKEN_LENGTH;
    html! { span class=(if is_short { "whole" } else { "long" }) { (rendered) } }
}

/// A record's cell for the field at each of these positions.
pub fn cells(record: &RecordView, fields: &[usize]) -> Markup {
    html! {
        @for &position in fields {
            @let field = &record.fields[position];
            td.unused[caveat(field).is_some()] title=[caveat(field)] {
                @for typed in &field.typed {
                    @let text = shortened(typed);
                    div { (value_span(&text, html! { (text) })) }
                }
            }
        }
    }
}

/// A heading cell for the field at each of these positions.
pub fn headings(field_names: &[String], fields: &[usize]) -> Markup {
    html! { @for &position in fields { th { (field_names[position]) } } }
}
