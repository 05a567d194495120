//! Records that are added, replaced or removed between runs.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::{ColumnBuilder, RecordName, SourceTable, State};
use idemlink_rules::{Rules, Source};

use super::file_rows::{AheadOfFiles, RowDigester};
use super::stored_snapshots;
use crate::continuity::sources::of_source;
use crate::history::History;

/// A row's values as typed, with a cell for each field and then for each extra column of an attached
/// source. A cell is `None` where the row came from a table that lacks its column.
pub type RowCells = Vec<Option<Vec<String>>>;

/// The changes of one commit, with at most one for each record.
#[derive(Debug, Clone, Default)]
pub struct RecordUpdates {
    /// The records to add or replace.
    pub rows: BTreeMap<RecordName, RowCells>,
    /// The records to remove.
    pub deleted: BTreeSet<RecordName>,
}

impl RecordUpdates {
    /// Adds or replaces a record. This wins over any earlier change of it.
    pub fn upsert(&mut self, name: RecordName, mut cells: RowCells) {
        let was_deleted = self.deleted.remove(&name);
        let earlier = self.rows.remove(&name).unwrap_or_default();
        for (position, cell) in cells.iter_mut().enumerate() {
            let kept = earlier.get(position).cloned().flatten();
            *cell = cell.take().or(kept).or(was_deleted.then(Vec::new));
        }
        self.rows.insert(name, cells);
    }

    /// Removes a record. This wins over any earlier change of it.
    pub fn delete(&mut self, name: RecordName) {
        self.rows.remove(&name);
        self.deleted.insert(name);
    }

    /// The names of all records that change.
    pub fn names(&self) -> impl Iterator<Item = &RecordName> {
        self.rows.keys().chain(&self.deleted)
    }

    /// Makes a history that of a run with these changes. Returns the sources for that run to admit, and
    /// how far it leaves the records ahead of their files.
    pub fn apply_to(
        &self,
        digester: RowDigester,
        history: &mut History,
    ) -> (Vec<SourceTable>, AheadOfFiles) {
        let rules = digester.rules;
        history.count_partial_run();
        history.deleted.clone_from(&self.deleted);
        let mut sources = self.tables(rules, &history.state);
        let ahead = AheadOfFiles::after_updates(digester, &history.state, self.names(), &sources);
        sources.extend(stored_snapshots(rules, &history.state));
        (sources, ahead)
    }

    /// The new rows as a table for each source that has any. A cell that a row lacks is taken from the
    /// record's stored version, which `stored` must have.
    pub fn tables(&self, rules: &Rules, stored: &State) -> Vec<SourceTable> {
        let sources = rules.all_sources();
        sources
            .filter_map(|source| self.table_of(rules, source, stored))
            .collect()
    }

    fn table_of(&self, rules: &Rules, source: &Source, stored: &State) -> Option<SourceTable> {
        let rows = Vec::from_iter(of_source(&self.rows, &source.name));
        let (_, first_row) = rows.first()?;
        let places = Vec::from_iter(rows.iter().map(|(name, _)| stored.table.find(name)));
        let stored_fields = stored.table.positions_of(&rules.field_names());

        let column = |position: usize| {
            let stored_field = stored_fields.get(position).copied().flatten();
            let mut builder = ColumnBuilder::default();
            let mut has_values = false;
            for ((_, cells), &place) in rows.iter().zip(&places) {
                match (&cells[position], place.zip(stored_field)) {
                    (Some(texts), _) => {
                        has_values |= !texts.is_empty();
                        builder.push_row(texts.iter().map(String::as_str));
                    }
                    (None, Some((record, field))) => {
                        builder.push_row(stored.table.texts(record, field));
                    }
                    (None, None) => builder.end_row(),
                }
            }
            let field = rules.fields.get(position);
            let is_known =
                field.is_none_or(|field| stored.metadata.had_column(&source.name, &field.name));
            (has_values || is_known).then(|| builder.finish())
        };
        Some(SourceTable {
            name: source.name.clone(),
            ids: rows.iter().map(|(name, _)| &name.id).collect(),
            columns: (0..first_row.len()).map(column).collect(),
        })
    }
}
