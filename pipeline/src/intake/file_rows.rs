//! Keeps an old file from undoing the updates that came after it.
//!
//! When a record is first updated between runs, its stored version is what its file last gave. The
//! state keeps digests of that. Runs then pass over the record's row until the file gives another.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::{AttachedRow, FieldIx, FileRow, FileRows, RecordName, SourceTable, State};
use idemlink_rules::{Mode, Origin, Rules, Source};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::attached::read_row;
use crate::continuity::sources::of_source;

/// How far the stored records are ahead of their files, once a run is done.
pub struct AheadOfFiles {
    file_rows: FileRows,
    updated_columns: BTreeMap<String, BTreeSet<String>>,
}

impl AheadOfFiles {
    /// For a run that has read these tables from the sources. It drops their outdated rows.
    pub fn after_files(rules: &Rules, prior: &State, tables: &mut [SourceTable]) -> Self {
        let mut updated_columns = prior.metadata.updated_columns.clone();
        for table in &*tables {
            if let Some(fields) = updated_columns.get_mut(&table.name) {
                for field in fields_with_columns(rules, table) {
                    fields.remove(field);
                }
            }
        }
        updated_columns.retain(|_, fields| !fields.is_empty());
        Self {
            file_rows: drop_outdated(rules, prior, tables),
            updated_columns,
        }
    }

    /// For a run that updates or deletes these records. `tables` has their new rows.
    pub(super) fn after_updates<'a>(
        rules: &Rules,
        prior: &State,
        updated: impl Iterator<Item = &'a RecordName>,
        tables: &[SourceTable],
    ) -> Self {
        let mut updated_columns = prior.metadata.updated_columns.clone();
        for table in tables {
            for field in fields_with_columns(rules, table) {
                if !prior.metadata.had_column(&table.name, field) {
                    let fields = updated_columns.entry(table.name.clone()).or_default();
                    fields.insert(field.clone());
                }
            }
        }
        Self {
            file_rows: with_updated(rules, prior, updated),
            updated_columns,
        }
    }

    /// Notes it in the state that the run leaves.
    pub fn note_in(mut self, state: &mut State) {
        // A name that neither the file nor the state has must leave no trace. It may be a forgotten one.
        self.file_rows.retain(|name, row| {
            !row.0.is_empty()
                || state.table.find(name).is_some()
                || state.attached.contains_key(name)
        });
        state.file_rows = self.file_rows;
        state.metadata.updated_columns = self.updated_columns;
    }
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

/// `fields` names the table's columns.
fn of_record(fields: &[String], table: &SourceTable, row: usize) -> FileRow {
    let named = FieldIx::all(fields.len()).zip(fields);
    let cells = named
        .filter(|&(field, _)| table.columns[field].is_some())
        .map(|(field, name)| (name.clone(), digest(table.texts(row, field))));
    FileRow(cells.collect())
}

fn of_attached_row(rules: &Rules, row: &AttachedRow) -> FileRow {
    let mut cells = FileRow::default();
    for field in rules.field_names() {
        let [values, rejects] = [&row.values, &row.rejects]
            .map(|texts| digest(texts.get(&field).into_iter().flatten().map(String::as_str)));
        cells.0.insert(field, values ^ rejects.rotate_left(1));
    }
    // No field's name has a space.
    let ids = row.carried_ids.values().map(|carried| carried.id.as_str());
    cells.0.insert(String::from("carried ids"), digest(ids));
    cells
}

/// The state's file rows, with one for each of these records that had none. A source that only a
/// program feeds has no file, and needs none.
fn with_updated<'a>(
    rules: &Rules,
    state: &State,
    updated: impl Iterator<Item = &'a RecordName>,
) -> FileRows {
    let has_file = |name: &&RecordName| {
        let source = rules.source(&name.source);
        source.is_some_and(|source| !matches!(source.origin, Origin::Program))
    };
    let mut file_rows = state.file_rows.clone();
    for name in updated.filter(has_file) {
        let stored = || match (state.table.find(name), state.attached.get(name)) {
            (Some(record), _) => {
                let (table, row) = state.table.locate(record);
                of_record(state.table.fields(), table, row)
            }
            (None, Some(row)) => of_attached_row(rules, row),
            (None, None) => FileRow::default(),
        };
        file_rows.entry(name.clone()).or_insert_with(stored);
    }
    file_rows
}

/// Drops each row that its file gave before the record was updated. Returns the file rows that still
/// stand, which are those of the records for which no newer row came.
fn drop_outdated(rules: &Rules, state: &State, tables: &mut [SourceTable]) -> FileRows {
    let mut file_rows = state.file_rows.clone();
    let is_upsert = |source: &&Source| source.mode == Mode::Upsert;
    file_rows.retain(|name, _| rules.source(&name.source).filter(is_upsert).is_some());

    let fields = rules.field_names();
    for table in tables {
        let Some(source) = rules.source(&table.name).filter(is_upsert) else {
            continue;
        };
        let mut outdated = BTreeSet::new();
        for (name, last_given) in of_source(&state.file_rows, &table.name) {
            let Some(row) = table.ids.find_sorted(&name.id) else {
                continue;
            };
            let given = if source.attach.is_empty() {
                of_record(&fields, table, row)
            } else {
                of_attached_row(rules, &read_row(rules, source, table, row).0)
            };
            if given.is_same_as(last_given) {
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
