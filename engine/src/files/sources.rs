//! Reads a source from its files or its query.

use idemlink_rules::{
    FileQuery, Header, Mode, Named, Origin, Positions, Problem, Rules, Source, Template,
};
use idemlink_store::{Fault, Location, StoreError};
use idemlink_tables::{ColumnNames, Place, ReadOptions, Reader};

use super::layout::read_layout;
use super::paths::{SourceFile, expand, source_files};
use super::query::{is_database, query_files};
use super::sql_words;
use crate::error::{Error, InputKind, Result};
use crate::input::{NewRows, ReadSource, SourceReader, wanted_columns};

/// Reads a whole source. A query without a `url` is put to the job's store.
pub(crate) fn read_source(rules: &Rules, source: &Source, store: &Location) -> Result<ReadSource> {
    let mut rows = SourceReader::new(rules, source);
    if source.sets_bad_rows_aside {
        rows.set_bad_rows_aside();
    }
    match &source.origin {
        // Its records may all come by updates.
        Origin::Program if source.mode == Mode::Upsert => {}
        Origin::Program => {
            let problem = Problem::new(
                &source.span,
                format!("`{}` has no `path` or `query`", source.name),
            );
            return Err(rules
                .error(&problem.help("add one, as in: path = \"people.csv\""))
                .into());
        }
        Origin::Query { url, sql } => {
            rows.add(query(rules, source, url.as_ref(), sql, store)?, &[])?
        }
        Origin::Files(template) => match &source.file_query {
            // Beside a query, `path` may name a database as `url` does.
            Some(FileQuery { sql, .. }) if is_database(&expand(rules, template)?, rules) => {
                rows.add(query(rules, source, Some(template), sql, store)?, &[])?
            }
            _ => add_files(
                rules,
                source,
                &source_files(rules, source, template)?,
                &mut rows,
            )?,
        },
    }
    rows.finish()
}

/// Reads the rows of an update from a file, as the source's own would be read.
pub(crate) fn read_updates(rules: &Rules, source: &Source, file: &Place) -> Result<NewRows> {
    let mut rows = SourceReader::new(rules, source);
    add_files(rules, source, &[SourceFile::plain(file.clone())], &mut rows)?;
    rows.finish_updates()
}

/// Adds the rows of these files or, if the source has a query, those that it makes of them.
fn add_files(
    rules: &Rules,
    source: &Source,
    files: &[SourceFile],
    rows: &mut SourceReader,
) -> Result<()> {
    let mut options = read_options(rules, source)?;
    options.sets_aside = rows.sets_bad_rows_aside();
    if let Some(query) = &source.file_query {
        options.wanted.extend(sql_words::names(&query.sql.name));
        return query_files(rules, source, query, files, &options, rows);
    }
    for file in files {
        let reader = Reader::open(&file.place, &options)?;
        let from_path = file.columns_beside(&reader);
        rows.add(reader, &from_path)?;
    }
    Ok(())
}

fn read_options(rules: &Rules, source: &Source) -> Result<ReadOptions> {
    Ok(ReadOptions {
        delimiter: source.delimiter,
        encoding: source
            .encoding
            .as_ref()
            .map(|encoding| encoding.name.clone()),
        header_row: source.header_row,
        column_names: match &source.header {
            Header::InFile => ColumnNames::InHeader,
            Header::Absent => ColumnNames::Numbered,
            Header::Given(names) => ColumnNames::Given(names.clone()),
        },
        sheet: source.sheet.as_ref().map(|sheet| sheet.name.clone()),
        wanted: wanted_columns(rules, source),
        skip_titles: false,
        records_only: true,
        skip_rows: source.skip_rows,
        layout: read_layout(rules, source)?,
        positions: source.positions.map(|positions| match positions {
            Positions::Characters => idemlink_tables::Positions::Characters,
            Positions::Bytes => idemlink_tables::Positions::Bytes,
        }),
        sets_aside: false,
    })
}

/// Runs a source's query on the database at `url`, or on the job's store if there is none.
fn query(
    rules: &Rules,
    source: &Source,
    url: Option<&Template>,
    sql: &Named,
    store: &Location,
) -> Result<Reader> {
    let database = match url {
        Some(url) => &Location::new(&expand(rules, url)?, rules.folder(), false),
        None => store,
    };
    let (names, grid) = database
        .query(&sql.name)
        .map_err(|error| query_error(rules, url, sql, error))?;
    let label = format!("the query of `{}`", source.name);
    Ok(Reader::of_rows(&label, &names, grid))
}

/// Points at the query or its URL in the rule file, where one of those is at fault.
fn query_error(rules: &Rules, url: Option<&Template>, sql: &Named, error: StoreError) -> Error {
    let span = match error.fault {
        Fault::Unreachable(_) => return error.into(),
        Fault::Foreign => {
            let message = format!(
                "{}: this is not a SQLite database. Check `url`.",
                error.store
            );
            return Error::input(InputKind::Malformed, message);
        }
        Fault::Database(_) => &sql.span,
        _ => url.map_or(&sql.span, |url| &url.span),
    };
    rules.error(&Problem::new(span, error.to_string())).into()
}
