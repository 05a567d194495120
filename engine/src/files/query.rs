//! A source with both `path` and `query`. Its files become the table `rows` of a temporary SQLite
//! database, and the query's result becomes its records.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::sync::mpsc;
use std::{panic, thread};

use idemlink_rules::{FileQuery, Problem, Rules, Source};
use idemlink_store::{Fault, RowsTable, StoreError};
use idemlink_tables::{Grid, ReadOptions, Reader, snake_case};

use super::paths::SourceFile;
use super::sql_words;
use crate::error::{Error, Result};
use crate::input::SourceReader;

const ROWS_PER_INSERT: usize = 4_096;
/// How many grids of the result may wait to be read.
const GRIDS_AHEAD: usize = 4;
/// A message lists no more columns than this.
const COLUMNS_LISTED: usize = 40;
const DATABASE_SCHEMES: [&str; 3] = ["postgres:", "postgresql:", "sqlite:"];
const SQLITE_FILE_START: &[u8; 16] = b"SQLite format 3\0";

/// Whether a `path` names a database, and not a file of one table.
pub(super) fn is_database(path: &str, rules: &Rules) -> bool {
    if DATABASE_SCHEMES
        .iter()
        .any(|scheme| path.starts_with(scheme))
    {
        return true;
    }
    let path = rules.folder().join(path);
    let mut start = [0; SQLITE_FILE_START.len()];
    // Reading from a pipe would take these bytes away.
    path.is_file()
        && File::open(path)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok()
        && start == *SQLITE_FILE_START
}

/// Runs a query over the files, and adds its result to `rows`.
pub(super) fn query_files(
    rules: &Rules,
    source: &Source,
    query: &FileQuery,
    files: &[SourceFile],
    options: &ReadOptions,
    rows: &mut SourceReader,
) -> Result<()> {
    let sql = query.sql.name.as_str();
    let mut context = QueryContext {
        rules,
        query,
        label: format!("the query of `{}`", source.name),
        lower_sql: sql.to_ascii_lowercase(),
        known_columns: BTreeSet::from([String::from("line")]),
    };
    let mut table = RowsTable::new().map_err(|fault| context.error(fault))?;
    for file in files {
        let mut reader = Reader::open(&file.place, options)?;
        let from_path = file.columns_beside(&reader);
        let row_count = context.load(&mut reader, &from_path, &mut table)?;
        rows.note_queried_file(&mut reader, row_count);
    }
    let compared = sql_words::compared_names(&context.lower_sql);
    let names = table
        .prepare(sql, &compared)
        .map_err(|fault| context.error(fault))?;

    // The result is read while the query runs, so that it is never all in memory twice.
    let (sender, grids) = mpsc::sync_channel(GRIDS_AHEAD);
    thread::scope(|scope| {
        let running = scope.spawn(move || table.run(sql, |grid| sender.send(grid).is_ok()));
        let added = rows.add(
            Reader::of_grids(&context.label, &names, grids.into_iter()),
            &[],
        );
        let ran = running
            .join()
            .unwrap_or_else(|cause| panic::resume_unwind(cause));
        ran.map_err(|fault| context.error(fault))?;
        added
    })
}

/// A query, with what it takes to load its columns and to word its errors.
struct QueryContext<'a> {
    rules: &'a Rules,
    query: &'a FileQuery,
    /// How messages name the query.
    label: String,
    /// Its text with ASCII letters in lower case, which is how SQLite compares names.
    lower_sql: String,
    /// The columns of the files so far, loaded or not.
    known_columns: BTreeSet<String>,
}

impl QueryContext<'_> {
    /// Returns the name of a file's column in `rows`, or `None` if the query cannot be reading it.
    /// The name is in snake case, unless the query spells it only as the file does.
    fn name_in_table(&mut self, heading: &str) -> Option<String> {
        let snake = snake_case(heading);
        if snake.is_empty() {
            return None;
        }
        self.known_columns.insert(snake.clone());
        let sql = &self.lower_sql;
        let as_typed = heading.to_ascii_lowercase();
        if sql_words::mentions(sql, &snake) {
            Some(snake)
        } else if sql_words::mentions(sql, &as_typed) {
            Some(as_typed)
        } else {
            sql_words::reads_unnamed_columns(sql).then_some(snake)
        }
    }

    /// Adds a file's rows to the table, and returns their number. `from_path` has the columns that
    /// its path gives, which hide any of the same name in the file.
    fn load(
        &mut self,
        reader: &mut Reader,
        from_path: &[(String, String)],
        table: &mut RowsTable,
    ) -> Result<usize> {
        let mut names = Vec::new();
        let mut path_cells = Vec::new();
        for (heading, text) in from_path {
            if let Some(name) = self
                .name_in_table(heading)
                .filter(|name| !names.contains(name))
            {
                names.push(name);
                path_cells.push(text.as_str());
            }
        }
        let mut positions = Vec::new();
        for position in 0..reader.header().len() {
            let heading = reader.distinct_name(position);
            if let Some(name) = self
                .name_in_table(heading)
                .filter(|name| !names.contains(name))
            {
                names.push(name);
                positions.push(position);
            }
        }

        let mut row_count = 0;
        loop {
            let mut grid = Grid::default();
            while grid.len() < ROWS_PER_INSERT
                && let Some(row) = reader.next_row()?
            {
                let file_cells = positions.iter().map(|&position| row.cell(position).trim());
                for (column, cell) in path_cells.iter().copied().chain(file_cells).enumerate() {
                    grid.put(column, cell);
                }
                grid.end_row(row.line());
            }
            table
                .insert(&names, &grid)
                .map_err(|fault| self.error(fault))?;
            row_count += grid.len();
            if grid.len() < ROWS_PER_INSERT {
                return Ok(row_count);
            }
        }
    }

    /// Points at the query in the rule file, unless the fault is the machine's or the build's.
    fn error(&self, fault: Fault) -> Error {
        let (message, offset) = match fault {
            Fault::Query { message, offset } => (message, offset),
            Fault::Database(message) => (message, None),
            fault => {
                let store = format!("the temporary table for {}", self.label);
                return StoreError { store, fault }.into();
            }
        };
        let FileQuery { sql, start } = self.query;
        let span = match start.zip(offset) {
            Some((start, offset)) if offset < sql.name.len() => {
                let from_fault = &sql.name[sql.name.floor_char_boundary(offset)..];
                let word = from_fault.split([' ', ',', '(', ')', '\r', '\n']).next();
                let word_start = start + sql.name.len() - from_fault.len();
                word_start..word_start + word.map_or(0, str::len)
            }
            _ => sql.span.clone(),
        };
        let listed = self.known_columns.iter().take(COLUMNS_LISTED);
        let mut columns: Vec<&str> = listed.map(String::as_str).collect();
        if self.known_columns.len() > COLUMNS_LISTED {
            columns.push("…");
        }
        let help = format!(
            "write it in SQLite's dialect, on the table `rows`. Its columns are: {}",
            columns.join(", ")
        );
        let problem = Problem::new(&span, format!("this query cannot be run: {message}"));
        self.rules.error(&problem.help(help)).into()
    }
}
