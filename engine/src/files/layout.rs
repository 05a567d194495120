//! The columns of a fixed-width source, from the rule file or from the table that it names.

use idemlink_rules::{Layout, LayoutColumn, Rules, Source};
use idemlink_tables::{FixedColumn, Place, ReadOptions, Reader, Row};

use super::expand_path;
use crate::error::{Error, InputKind, Result};
use crate::input::required_column;

/// Returns the columns of a source's `layout`, which are none if it has no layout.
pub(super) fn read_layout(rules: &Rules, source: &Source) -> Result<Vec<FixedColumn>> {
    let columns = match &source.layout {
        None => Vec::new(),
        Some(Layout::Columns(columns)) => columns.clone(),
        Some(Layout::File(template)) => read_layout_file(&expand_path(rules, template)?)?,
    };
    let columns = columns.into_iter().map(|column| FixedColumn {
        name: column.name,
        positions: column.first - 1..column.last,
        decimals: column.decimals,
    });
    Ok(columns.collect())
}

fn read_layout_file(place: &Place) -> Result<Vec<LayoutColumn>> {
    let options = ReadOptions::wanting(["name", "start", "end", "decimals"]);
    let mut reader = Reader::open(place, &options)?;
    let name = required_column(&reader, "name")?;
    let start = required_column(&reader, "start")?;
    let end = required_column(&reader, "end")?;
    let decimals = reader.position("decimals")?;
    let read_column = |row: &Row| {
        let decimals = match decimals.map(|column| row.cell(column).trim()) {
            None | Some("") => 0,
            Some(cell) => count("decimals", cell)?,
        };
        let first = count("start", row.cell(start))?;
        let last = count("end", row.cell(end))?;
        LayoutColumn::new(row.cell(name).trim(), first, last, decimals)
    };

    let label = reader.label().clone();
    let mut columns = Vec::new();
    while let Some(row) = reader.next_row()? {
        columns.push(read_column(&row).map_err(|fault| {
            let place = label.place(row.line());
            Error::input(InputKind::Malformed, format!("{place}: {fault}."))
        })?);
    }
    if columns.is_empty() {
        let message = format!("{place}: this layout lists no column. Add a row for each.");
        return Err(Error::input(InputKind::Malformed, message));
    }
    Ok(columns)
}

/// Reads a whole number. A data frame writes it with `.0` once its column has a gap.
fn count(heading: &str, cell: &str) -> Result<u64, String> {
    let cell = cell.trim();
    let digits = cell.strip_suffix(".0").unwrap_or(cell);
    digits
        .parse()
        .map_err(|_| format!("`{heading}` is {cell:?} here. Make it a whole number"))
}
