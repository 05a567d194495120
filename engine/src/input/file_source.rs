//! Reads the sources of a rule file.

use foldhash::HashMap;
use idemlink_records::SourceTable;
use idemlink_rules::{Problem, Rules, Source, suggestion};
use idemlink_tables::{ReadOptions, Reader};
use rayon::prelude::*;

use super::builder::SourceBuilder;
use super::mapping::{Mapping, wanted_columns};
use super::paths::source_files;
use crate::{Error, Result};

/// The `supplied` sources, and the others from their files.
pub(crate) fn read_sources(rules: &Rules, mut supplied: Vec<SourceTable>) -> Result<Vec<SourceTable>> {
    let has_supplied = !supplied.is_empty();
    if rules.sources.is_empty() && !has_supplied {
        let problem = Problem::new(&(0..0), "there is no source")
            .help("add one, as in:\n[sources.people]\npath = \"people.csv\"");
        return Err(rules.error(&problem).into());
    }
    let unread: Vec<&Source> =
        rules.sources.iter().filter(|source| supplied.iter().all(|table| table.name != source.name)).collect();
    let read: Vec<_> = unread.par_iter().with_max_len(1).map(|source| read_source(rules, source)).collect();
    let (tables, headers): (Vec<SourceTable>, Vec<Vec<String>>) = read.into_iter().collect::<Result<_>>()?;

    let is_absent = |&at: &usize| !has_supplied && tables.iter().all(|table| table.columns[at].is_none());
    if let Some(field) = (0..rules.fields.len()).find(is_absent).map(|at| &rules.fields[at]) {
        let mut columns: Vec<&str> =
            headers.iter().flatten().map(String::as_str).filter(|name| !name.is_empty()).collect();
        columns.sort_unstable();
        columns.dedup();
        let help = format!("name its column under [sources.NAME.columns]; {}", suggestion(&field.name, columns));
        return Err(rules
            .error(&Problem::new(&field.span, format!("no source has a column for `{}`", field.name)).help(help))
            .into());
    }
    supplied.extend(tables);
    Ok(supplied)
}

/// The source's records, and the column names of its files.
fn read_source(rules: &Rules, source: &Source) -> Result<(SourceTable, Vec<String>)> {
    let fail = |message: String, help: &str| Error::from(rules.error(&Problem::new(&source.span, message).help(help)));
    let template = source
        .path
        .as_ref()
        .ok_or_else(|| fail(format!("`{}` has no `path`", source.name), "add it, as in: path = \"people.csv\""))?;
    let options = ReadOptions {
        delimiter: source.delimiter,
        encoding: source.encoding.as_ref().map(|encoding| encoding.name.clone()),
        header_row: source.header_row,
        wanted: wanted_columns(rules, source),
    };
    let files = source_files(rules, template)?;
    let mut builder = SourceBuilder::new(&source.name);
    let (mut lines, mut file_ends, mut headers) = (Vec::new(), Vec::new(), Vec::new());
    let (mut id, mut copies) = (String::new(), HashMap::<String, usize>::default());
    for file in &files {
        let mut reader = Reader::open(&file.path, &options)?;
        let mapping = Mapping::new(rules, source, &reader, &file.captures)?;
        for field in mapping.fields() {
            builder.column(field);
        }
        headers.extend_from_slice(reader.header());
        while let Some(row) = reader.next_row()? {
            mapping.read(&row, &mut builder, &mut id);
            if source.id.is_empty()
                && let copy @ 2.. = *copies.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1)
            {
                id = format!("{id}-{copy}");
            }
            builder.end_row(&id);
            lines.push(row.line());
        }
        file_ends.push(builder.len());
    }
    let place =
        |row: usize| format!("{}:{}", files[file_ends.partition_point(|&end| end <= row)].path.display(), lines[row]);
    let table =
        builder.finish(rules.fields.len()).map_err(|bad| Error::Input(bad.describe(&rules.field_names(), place)))?;
    Ok((table, headers))
}
