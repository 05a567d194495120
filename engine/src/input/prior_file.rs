//! Reads `--prior`: a contributing table from any system, and the `old_ids.csv` beside it.

use std::collections::BTreeMap;
use std::path::Path;

use idemlink_records::Table;
use idemlink_rules::Rules;
use idemlink_tables::{ReadOptions, Reader, unescape_cell};

use super::{Records, required_column};
use crate::Result;

/// An ID that is no longer in use. `current` is empty for a retired one.
#[derive(Debug, Clone)]
pub(crate) struct OldId {
    pub entity: String,
    pub id: String,
    pub current: String,
}

/// A table whose columns are those of the file that the rules know, and the old IDs.
pub(crate) fn read_prior(rules: &Rules, path: &Path) -> Result<(Table, Vec<OldId>)> {
    let mut known = rules.field_names();
    known.extend(
        rules.entities.iter().flat_map(|entity| ["id", "rule"].map(|suffix| format!("{}_{suffix}", entity.name))),
    );
    let wanted = known.iter().cloned().chain(["source", "record_id"].map(String::from)).collect();
    let mut reader = Reader::open(path, &ReadOptions { wanted, ..ReadOptions::default() })?;
    let id = required_column(&reader, "record_id")?;
    let source = match (reader.position("source")?, rules.sources.as_slice()) {
        (None, [only]) => Err(only.name.as_str()),
        _ => Ok(required_column(&reader, "source")?),
    };
    let mut columns = Vec::new();
    for name in &known {
        columns.extend(reader.position(name)?.map(|at| (name, at)));
    }
    let (mut records, mut lines) = (Records::default(), BTreeMap::<String, Vec<u64>>::new());
    while let Some(row) = reader.next_row()? {
        let cell = |at: usize| unescape_cell(row.cell(at).trim());
        let source = source.map_or_else(|only| only, cell);
        records.add(source, cell(id), columns.iter().map(|&(name, at)| (name, cell(at))));
        lines.entry(source.to_owned()).or_default().push(row.line());
    }
    let table = records.into_table(|source, row| reader.place(lines[source][row]))?;
    Ok((table, read_old_ids(&path.with_file_name("old_ids.csv"))?))
}

fn read_old_ids(path: &Path) -> Result<Vec<OldId>> {
    const COLUMNS: [&str; 3] = ["entity", "id", "current_id"];
    let mut old_ids = Vec::new();
    if path.exists() {
        let mut reader =
            Reader::open(path, &ReadOptions { wanted: COLUMNS.map(String::from).into(), ..ReadOptions::default() })?;
        let [entity, id, current] = COLUMNS.map(|name| required_column(&reader, name));
        let positions = [entity?, id?, current?];
        while let Some(row) = reader.next_row()? {
            let [entity, id, current] = positions.map(|at| unescape_cell(row.cell(at).trim()).to_owned());
            old_ids.push(OldId { entity, id, current });
        }
    }
    Ok(old_ids)
}
