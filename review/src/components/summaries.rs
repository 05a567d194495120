//! Reads the figures of a run's stored summary.

use maud::{Markup, html};
use serde_json::Value;

use super::widgets::with_commas;

/// The list under a key of a run's summary, or an empty one. Summaries are read loosely, as an
/// earlier version may have written them.
pub fn items<'s>(summary: &'s Value, key: &str) -> &'s [Value] {
    summary[key].as_array().map_or(&[], Vec::as_slice)
}

/// A count, which is zero if the summary lacks it.
pub fn count(value: &Value) -> usize {
    value.as_u64().unwrap_or(0) as usize
}

/// The name of a source or an entity.
pub fn name(item: &Value) -> &str {
    item["name"].as_str().unwrap_or_default()
}

/// A table's cell with a count, which is dimmed if it is zero.
pub fn figure_cell(value: &Value) -> Markup {
    html! { td.figure.soft[count(value) == 0] { (with_commas(count(value))) } }
}
