//! Numbers and table cells that every section of the report uses.

use maud::{Markup, html};

/// Writes a count with commas between the thousands.
pub(crate) fn number(count: usize) -> String {
    let digits = count.to_string();
    let groups = digits.as_bytes().rchunks(3).rev();
    let groups: Vec<_> = groups.map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Writes a share in percent, with a decimal if it is small.
pub(crate) fn percent(part: usize, whole: usize) -> String {
    let share = 100.0 * part as f64 / whole.max(1) as f64;
    let decimals = usize::from(part > 0 && share < 10.0);
    format!("{share:.decimals$}%")
}

/// Shows a time to the minute. The page runs no script, so that stays in UTC.
pub(super) fn time(rfc_3339: &str) -> Markup {
    let to_the_minute = rfc_3339.get(..16).unwrap_or(rfc_3339).replace('T', " ");
    html! { time datetime=(rfc_3339) { (to_the_minute) " UTC" } }
}

/// A table of these rows, which scrolls sideways where the screen is too narrow for it.
pub(super) fn scrolling(rows: Markup) -> Markup {
    html! { div.wide { table { (rows) } } }
}

/// A cell that holds a count.
pub(super) fn figure(count: usize) -> Markup {
    html! { td.figure { (number(count)) } }
}

/// A cell that is darker the larger the share of `part` in `whole` is.
pub(super) fn shaded(part: usize, whole: usize, content: Markup) -> Markup {
    let share = part as f64 / whole.max(1) as f64;
    html! { td.figure.shaded style=(format!("--share:{share:.2}")) { (content) } }
}
