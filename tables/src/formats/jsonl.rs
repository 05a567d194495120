//! JSON Lines: one object per line. A key is a column, and a nested key `a.b` is one too.

use indexmap::{IndexMap, IndexSet};
use serde_json::value::RawValue;

use crate::error::{Cause, Fault};
use crate::{Grid, Kind, decimal_text, float_text};

const DEEPEST: usize = 16;

type Object<'a> = IndexMap<String, &'a RawValue>;

pub(crate) fn is_json(text: &str) -> bool {
    let text = text.trim_start();
    let object = text.strip_prefix('[').map_or(text, str::trim_start);
    object.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with(['"', '}']))
}

/// The keys in the order in which they first come, and the rows.
pub(crate) fn read(text: &str) -> Result<(Vec<String>, Grid), Fault> {
    let (mut names, mut grid, mut cells) = (IndexSet::new(), Grid::default(), Vec::new());
    let lines = text.lines().map(|line| line.trim_start_matches('\u{FEFF}').trim()).zip(1..);
    for (line, number) in lines.filter(|(line, _)| !line.is_empty()) {
        let flattened = flatten(line, "", 0, &mut |name, cell| cells.push((names.insert_full(name).0, cell)));
        flattened.map_err(|error| {
            Cause::NotJsonLines(error.to_string().replace(" at line 1 column", ", at character")).at(number)
        })?;
        cells.sort_by_key(|&(position, _)| position);
        cells.dedup_by_key(|&mut (position, _)| position);
        cells.drain(..).for_each(|(position, cell)| grid.put(position, &cell));
        grid.end_row(number);
    }
    Ok((names.into_iter().collect(), grid))
}

fn flatten(json: &str, prefix: &str, depth: usize, each: &mut dyn FnMut(String, String)) -> serde_json::Result<()> {
    for (key, value) in serde_json::from_str::<Object>(json)? {
        let name = if prefix.is_empty() { key } else { format!("{prefix}.{key}") };
        match value.get() {
            inner if inner.starts_with('{') && depth < DEEPEST => flatten(inner, &name, depth + 1, each)?,
            list if list.starts_with('[') => {
                let items = serde_json::from_str::<Vec<&RawValue>>(list)?.into_iter().map(|item| scalar(item.get()));
                let items = items.filter(|item| !item.as_ref().is_ok_and(String::is_empty));
                each(name, items.collect::<Result<Vec<_>, _>>()?.join("; "));
            }
            other => each(name, scalar(other)?),
        }
    }
    Ok(())
}

/// A number keeps its digits, of which a float could lose some.
fn scalar(json: &str) -> serde_json::Result<String> {
    Ok(match json.as_bytes() {
        b"null" => String::new(),
        [b'"', ..] => serde_json::from_str(json)?,
        [b'-' | b'0'..=b'9', ..] if json.contains(['e', 'E']) => float_text(serde_json::from_str(json)?),
        [b'-' | b'0'..=b'9', ..] => decimal_text(json).to_owned(),
        _ => json.to_owned(),
    })
}

/// Adds a cell to a line. `key` is its name as JSON, after the brace or comma and before the colon.
pub(crate) fn write_cell(key: &str, kind: Kind, text: &str, line: &mut Vec<u8>) {
    line.extend_from_slice(key.as_bytes());
    match kind {
        _ if text.is_empty() => line.extend_from_slice(b"null"),
        Kind::Text => serde_json::to_writer(line, text).expect("text can be written to memory"),
        Kind::Count | Kind::Real => line.extend_from_slice(text.as_bytes()),
    }
}
