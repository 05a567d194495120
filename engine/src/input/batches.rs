//! A source's table that a program hands over as Arrow batches.

use std::borrow::Cow;

use arrow_array::RecordBatch;
use idemlink_rules::{Rules, Source};
use idemlink_tables::Reader;

use super::builder::SourceBuilder;
use super::notations::ColumnEvidence;
use super::records::check_source;
use super::source_reader::{NewRows, ReadSource, SourceReader};
use crate::error::{Error, InputKind, Result};

pub(crate) type Batch = RecordBatch;

/// Where the rule file has no `[sources]`, a table's ids are in the first of these that it has.
const ID_COLUMNS: [&str; 2] = ["record_id", "id"];

/// Some of a source's rows, for a program that checks the whole source once it has seen them all.
pub struct SourcePortion {
    /// The rows, in the order in which they came. They are not checked yet.
    pub rows: SourceBuilder,
    /// The names of the table's columns.
    pub header: Vec<String>,
    /// How each column writes its dates or numbers, where a field has several columns.
    pub notations: Vec<ColumnEvidence>,
}

/// Reads some batches of a source, which have one schema.
pub fn read_portion(rules: &Rules, name: &str, batches: &[RecordBatch]) -> Result<SourcePortion> {
    let (source, table) = open_batches(rules, name, batches)?;
    let mut reader = SourceReader::for_portion(rules, &source);
    reader.add(table, &[])?;
    Ok(SourcePortion {
        notations: reader.notations.evidence(rules),
        header: reader.headers,
        rows: reader.builder,
    })
}

/// Reads all the batches of a source. They may have several schemas, as its files may.
pub(super) fn read_batches(
    rules: &Rules,
    name: &str,
    batches: &[RecordBatch],
) -> Result<ReadSource> {
    let (source, _) = open_batches(rules, name, &batches[..1])?;
    read_all(rules, &source, batches)?.finish()
}

/// The record id of each row of a source's batches, which have one schema. A blank row has none.
pub(crate) fn read_record_ids(
    rules: &Rules,
    name: &str,
    batches: &[RecordBatch],
) -> Result<Vec<Option<String>>> {
    let mut ids = vec![None; batches.iter().map(RecordBatch::num_rows).sum()];
    if !ids.is_empty() {
        let (source, _) = open_batches(rules, name, batches)?;
        for (line, id) in read_all(rules, &source, batches)?.finish_ids()? {
            ids[line as usize - 1] = Some(id);
        }
    }
    Ok(ids)
}

/// Reads the rows of an update, in their order.
pub(crate) fn read_batch_updates(
    rules: &Rules,
    source: &Source,
    batches: &[RecordBatch],
) -> Result<NewRows> {
    read_all(rules, source, batches)?.finish_updates()
}

fn read_all<'r>(
    rules: &'r Rules,
    source: &'r Source,
    batches: &[RecordBatch],
) -> Result<SourceReader<'r>> {
    let mut rows = SourceReader::new(rules, source);
    for same_schema in batches.chunk_by(|a, b| a.schema_ref().fields() == b.schema_ref().fields()) {
        let (_, table) = open_batches(rules, &source.name, same_schema)?;
        rows.add(table, &[])?;
    }
    Ok(rows)
}

/// Opens batches of one schema. Also returns the source that says how to read them, which is made
/// up if the rule file lists none.
fn open_batches<'r>(
    rules: &'r Rules,
    name: &str,
    batches: &[RecordBatch],
) -> Result<(Cow<'r, Source>, Reader)> {
    check_source(rules, name)?;
    let label = format!("the table `{name}`");
    let reader = Reader::of_batches(&label, batches)?;
    if let Some(listed) = rules.source(name) {
        return Ok((Cow::Borrowed(listed), reader));
    }
    for id in ID_COLUMNS {
        if reader.position(id)?.is_some() {
            return Ok((
                Cow::Owned(Source::unlisted(name, id, rules.fields.len())),
                reader,
            ));
        }
    }
    Err(Error::input(
        InputKind::Column,
        format!(
            "{label} has no column `record_id` or `id`. \
             Add one, or name its own with `id` under [sources.{name}]."
        ),
    ))
}
