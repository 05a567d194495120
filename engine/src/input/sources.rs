//! Reads the sources of a rule file.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_pipeline::summary::RowSummary;
use idemlink_records::{PackedTable, SourceTable};
use idemlink_rules::{Origin, Problem, Rules, Source, suggestion};
use rayon::prelude::*;

use super::Records;
use super::bad_rows::SetAsideRow;
use super::batches::read_batches;
use super::source_reader::ReadSource;
use crate::error::{Error, InputKind, Result};

/// Reads a source that the program did not hand over.
pub(crate) type ReadOther<'a> = &'a (dyn Fn(&Source) -> Result<ReadSource> + Sync);

/// The sources of a run.
#[derive(Default)]
pub(crate) struct Sources {
    pub tables: Vec<SourceTable>,
    /// In a conversion, the rows of each source that was read from tables, by its name.
    pub blocks: BTreeMap<String, Vec<PackedTable>>,
    /// The counts of rows that were skipped or short, by the source's name.
    pub row_counts: BTreeMap<String, RowSummary>,
    /// The rows that were set aside, by the source's name.
    pub bad_rows: BTreeMap<String, Vec<SetAsideRow>>,
}

/// Reads the sources that were handed over as `records`. A job reads the rule file's other sources
/// with `read_other`. Without that, they have no records. The `updated_fields` need no column, as
/// updates have filled them.
pub(crate) fn read_sources(
    rules: &Rules,
    mut records: Records,
    read_other: Option<ReadOther>,
    updated_fields: &[String],
) -> Result<Sources> {
    let batches = std::mem::take(&mut records.batches);
    let mut tables = records.into_sources(rules)?;
    if let Some(twice) = tables
        .iter()
        .find(|table| batches.contains_key(&table.name))
    {
        let name = &twice.name;
        let message = format!("source `{name}` came both as rows and as batches. Use one way.");
        return Err(Error::input(InputKind::Usage, message));
    }
    if read_other.is_some() && rules.sources.is_empty() && tables.is_empty() && batches.is_empty() {
        let problem = Problem::new(&(0..0), "there is no source")
            .help("add one, as in:\n[sources.people]\npath = \"people.csv\"");
        return Err(rules.error(&problem).into());
    }

    let others: Vec<&Source> = rules
        .all_sources()
        .filter(|source| !batches.contains_key(&source.name))
        .filter(|source| tables.iter().all(|table| table.name != source.name))
        .collect();
    let from_batches = batches
        .par_iter()
        .map(|(name, batches)| read_batches(rules, name, batches));
    let from_elsewhere = others
        .par_iter()
        .with_max_len(1)
        .filter_map(|source| Some(read_other?(source)));
    // Collecting in two steps reports the first source's error, whichever thread was faster.
    let read: Vec<_> = from_batches.chain(from_elsewhere).collect();
    let read: Vec<ReadSource> = read.into_iter().collect::<Result<_>>()?;

    // Rows name only the fields that they have values for, so the check needs every source's
    // header.
    let is_fed_by_updates = |source: &&Source| matches!(source.origin, Origin::Program);
    let are_others_read = read_other.is_some() && !others.iter().any(is_fed_by_updates);
    let has_all_headers = tables.is_empty() && (are_others_read || others.is_empty());
    if has_all_headers && !read.is_empty() {
        let has_column = |field: usize| {
            updated_fields.contains(&rules.fields[field].name)
                || read
                    .iter()
                    .any(|source| source.table.columns[field].is_some())
        };
        check_fields(
            rules,
            has_column,
            read.iter().flat_map(|source| &source.headers),
        )?;
    }
    let mut row_counts = BTreeMap::new();
    let mut bad_rows = BTreeMap::new();
    let mut blocks = BTreeMap::new();
    for source in read {
        bad_rows.insert(source.table.name.clone(), source.bad_rows);
        blocks.extend(source.blocks.map(|rows| (source.table.name.clone(), rows)));
        row_counts.insert(source.table.name.clone(), source.rows);
        tables.push(source.table);
    }
    Ok(Sources {
        tables,
        blocks,
        row_counts,
        bad_rows,
    })
}

/// Refuses a field for which no source has a column.
pub fn check_fields<'a>(
    rules: &Rules,
    has_column: impl Fn(usize) -> bool,
    headers: impl Iterator<Item = &'a String>,
) -> Result<()> {
    let Some(field) = (0..rules.fields.len())
        .find(|&index| !has_column(index))
        .map(|index| &rules.fields[index])
    else {
        return Ok(());
    };
    let columns: BTreeSet<&str> = headers
        .map(String::as_str)
        .filter(|name| !name.is_empty())
        .collect();
    let help = format!(
        "name its column under [sources.NAME.columns]; {}",
        suggestion(&field.name, Vec::from_iter(columns))
    );
    let message = format!("no source has a column for `{}`", field.name);
    let problem = Problem::new(&field.span, message).help(help);
    Err(rules.error(&problem).into())
}
