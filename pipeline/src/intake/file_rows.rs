//! Keeps an old file from undoing the updates that came after it.
//!
//! When a record is first updated between runs, its stored version is what its file last gave. The
//! state keeps digests of that. Runs then pass over the record's row until the file gives another.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::{
    AttachedRow, FieldIx, FileRow, FileRows, RecordName, SourceTable, State, Texts,
};
use idemlink_rules::{Mode, Origin, Rules, Source};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::attached::read_row;
use crate::cleaning::clean_cell;
use crate::continuity::erasure::ErasureIndex;
use crate::continuity::sources::of_source;
use crate::prepare::Preparer;
use crate::statistics::recall_notation;

/// How far the stored records are ahead of their files, once a run is done.
pub struct AheadOfFiles {
    file_rows: FileRows,
    updated_columns: BTreeMap<String, BTreeSet<String>>,
    /// The files that were read for upsert sources with a `where`.
    to_filter: Vec<FileToFilter>,
}

/// A file of which some rows may fail the source's `where`.
struct FileToFilter {
    source: String,
    ids: Texts,
    /// The [`row_digest`] of each row.
    digests: Vec<u32>,
}

/// Makes the digests of rows, which it cleans as the last run did.
#[derive(Clone, Copy)]
pub struct RowDigester<'a> {
    /// The rules of the run.
    pub rules: &'a Rules,
    /// It has the last run's statistics.
    pub preparer: &'a Preparer,
}

impl AheadOfFiles {
    /// For a run that has read these tables from the sources. It drops their outdated rows.
    pub fn after_files(digester: RowDigester, prior: &State, tables: &mut [SourceTable]) -> Self {
        let rules = digester.rules;
        let mut updated_columns = prior.metadata.updated_columns.clone();
        for table in &*tables {
            if let Some(fields) = updated_columns.get_mut(&table.name) {
                for field in fields_with_columns(rules, table) {
                    fields.remove(field);
                }
            }
        }
        updated_columns.retain(|_, fields| !fields.is_empty());
        let to_filter = tables
            .iter()
            .filter_map(|table| FileToFilter::of(rules, table));
        Self {
            to_filter: to_filter.collect(),
            file_rows: drop_outdated(digester, prior, tables),
            updated_columns,
        }
    }

    /// For a run that updates or deletes these records. `tables` has their new rows.
    pub(super) fn after_updates<'a>(
        digester: RowDigester,
        prior: &State,
        updated: impl Iterator<Item = &'a RecordName>,
        tables: &[SourceTable],
    ) -> Self {
        let mut updated_columns = prior.metadata.updated_columns.clone();
        for table in tables {
            for field in fields_with_columns(digester.rules, table) {
                if !prior.metadata.had_column(&table.name, field) {
                    let fields = updated_columns.entry(table.name.clone()).or_default();
                    fields.insert(field.clone());
                }
            }
        }
        Self {
            file_rows: with_updated(digester, prior, updated),
            to_filter: Vec::new(),
            updated_columns,
        }
    }

    /// Notes it in the state that the run leaves.
    pub fn note_in(mut self, rules: &Rules, state: &mut State) {
        // A name that neither the file nor the state has must leave no trace. It may be a forgotten one.
        self.file_rows
            .retain(|name, row| !row.0.is_empty() || is_stored(state, name));
        state.file_rows = self.file_rows;
        state.metadata.updated_columns = self.updated_columns;
        for file in self.to_filter {
            let digests = file.filtered_rows(rules, state);
            state.filtered_rows.insert(file.source, digests);
        }
    }
}

fn is_stored(state: &State, name: &RecordName) -> bool {
    state.table.find(name).is_some() || state.attached.contains(name)
}

impl FileToFilter {
    fn of(rules: &Rules, table: &SourceTable) -> Option<Self> {
        let source = rules.source(&table.name)?;
        (source.mode == Mode::Upsert && source.filter.is_some()).then(|| Self {
            source: table.name.clone(),
            ids: table.ids.clone(),
            digests: Vec::from_iter((0..table.len()).map(|row| row_digest(rules, table, row))),
        })
    }

    /// The sorted digests of the rows that gave no record of this state, unless it was forgotten.
    fn filtered_rows(&self, rules: &Rules, state: &State) -> Vec<u32> {
        let erasures = ErasureIndex::new(rules, &state.erasures, &self.source);
        let mut digests = Vec::new();
        for (id, &digest) in self.ids.iter().zip(&self.digests) {
            let name = RecordName::new(&self.source, id);
            let is_filtered = match state.file_rows.get(&name) {
                Some(last_given) => last_given.0.is_empty(),
                None => !is_stored(state, &name),
            };
            if is_filtered && erasures.of_id(id).is_empty() {
                digests.push(digest);
            }
        }
        digests.sort_unstable();
        digests
    }
}

/// A digest of a row's id and values as typed, which is too short to tell much of them.
fn row_digest(rules: &Rules, table: &SourceTable, row: usize) -> u32 {
    let values = FieldIx::all(rules.fields.len()).flat_map(|field| table.texts(row, field));
    digest([table.ids.get(row)].into_iter().chain(values)) as u32
}

/// The names of the fields that a table has a column for.
fn fields_with_columns<'a>(
    rules: &'a Rules,
    table: &'a SourceTable,
) -> impl Iterator<Item = &'a String> {
    let fields = rules.fields.iter().zip(&table.columns);
    fields
        .filter(|(_, column)| column.is_some())
        .map(|(field, _)| &field.name)
}

fn digest<'a>(texts: impl IntoIterator<Item = &'a str>) -> u64 {
    let texts = texts.into_iter();
    texts.fold(0, |seed, text| xxh3_64_with_seed(text.as_bytes(), seed))
}

impl RowDigester<'_> {
    /// The digests of a cell, as typed and as cleaned.
    fn of_cell<'t>(
        &self,
        source: &str,
        field: FieldIx,
        typed: impl Iterator<Item = &'t str> + Clone,
    ) -> [u64; 2] {
        let notation = recall_notation(self.rules, &self.preparer.statistics, source, field);
        let cleaned = clean_cell(&self.preparer.cleaners[field], notation, typed.clone());
        [digest(typed), digest(cleaned.iter().map(String::as_str))]
    }

    /// `fields` names the table's columns.
    fn of_record(&self, fields: &[String], table: &SourceTable, row: usize) -> FileRow {
        let mut cells = FileRow::default();
        for (column, name) in FieldIx::all(fields.len()).zip(fields) {
            if table.columns[column].is_some()
                && let Some(field) = self.rules.field(name)
            {
                let digests = self.of_cell(&table.name, field, table.texts(row, column));
                cells.0.insert(name.clone(), digests);
            }
        }
        cells
    }

    fn of_attached_row(&self, source: &str, row: &AttachedRow) -> FileRow {
        let mut cells = FileRow::default();
        for (field, name) in FieldIx::all(self.rules.fields.len()).zip(self.rules.field_names()) {
            let [values, rejects] = [&row.values, &row.rejects].map(|by_field| {
                let typed = by_field.get(&name).into_iter().flatten();
                self.of_cell(source, field, typed.map(String::as_str))
            });
            let digests = [0, 1].map(|form| values[form] ^ rejects[form].rotate_left(1));
            cells.0.insert(name, digests);
        }
        // No field's name has a space.
        let ids = row.carried_ids.values().map(|carried| carried.id.as_str());
        cells
            .0
            .insert(String::from("carried ids"), [digest(ids); 2]);
        cells
    }
}

/// The state's file rows, with one for each of these records that had none. A source that only a
/// program feeds has no file, and needs none.
fn with_updated<'a>(
    digester: RowDigester,
    state: &State,
    updated: impl Iterator<Item = &'a RecordName>,
) -> FileRows {
    let has_file = |name: &&RecordName| {
        let source = digester.rules.source(&name.source);
        source.is_some_and(|source| !matches!(source.origin, Origin::Program))
    };
    let mut file_rows = state.file_rows.clone();
    for name in updated.filter(has_file) {
        let stored = || match (state.table.find(name), state.attached.get(name)) {
            (Some(record), _) => {
                let (table, row) = state.table.locate(record);
                digester.of_record(state.table.fields(), table, row)
            }
            (None, Some(row)) => digester.of_attached_row(&name.source, &row),
            (None, None) => FileRow::default(),
        };
        file_rows.entry(name.clone()).or_insert_with(stored);
    }
    file_rows
}

/// Drops each row that its file gave before the record was updated. Returns the file rows that still
/// stand, which are those of the records for which no newer row came.
fn drop_outdated(digester: RowDigester, state: &State, tables: &mut [SourceTable]) -> FileRows {
    let rules = digester.rules;
    let mut file_rows = state.file_rows.clone();
    let is_upsert = |source: &&Source| source.mode == Mode::Upsert;
    file_rows.retain(|name, _| rules.source(&name.source).filter(is_upsert).is_some());

    let fields = rules.field_names();
    for table in tables {
        let Some(source) = rules.source(&table.name).filter(is_upsert) else {
            continue;
        };
        let filtered = state.filtered_rows.get(&table.name);
        let was_filtered = |row| {
            let digest = row_digest(rules, table, row);
            filtered.is_some_and(|digests| digests.binary_search(&digest).is_ok())
        };
        let mut outdated = BTreeSet::new();
        for (name, last_given) in of_source(&state.file_rows, &table.name) {
            let Some(row) = table.ids.find_sorted(&name.id) else {
                continue;
            };
            let given = if source.attach.is_empty() {
                digester.of_record(&fields, table, row)
            } else {
                digester.of_attached_row(&table.name, &read_row(rules, source, table, row))
            };
            if given.is_same_as(last_given) || (last_given.0.is_empty() && was_filtered(row)) {
                outdated.insert(row);
            } else {
                file_rows.remove(name);
            }
        }
        if !outdated.is_empty() {
            *table = table.select(|row| !outdated.contains(&row));
        }
    }
    file_rows
}
