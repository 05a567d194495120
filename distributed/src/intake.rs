//! From a source's rows to this run's records.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use arrow_array::RecordBatch;
use idemlink::internal::{
    BadRow, SourceBuilder, check_columns, check_fields, column_names, copy_id, read_portion,
};
use idemlink::{Error, InputKind, Result};
use idemlink_pipeline::intake::{filter_rows, keeps_stored_rows};
use idemlink_pipeline::partition::rows::table_of;
use idemlink_records::{FieldIx, SourceTable, Table};
use idemlink_rules::Mode;

use crate::broadcast::SourceInfo;
use crate::json::to_json;
use crate::shuffle_row::{ShuffleRow, cell, id_node, kind, of_kind, record_node, texts};
use crate::stages::Stages;
use crate::state_rows;

/// The keys that mark a record on its way from `Upsert` to `Supersede`.
const NEW_ROW: u8 = 1;
const STORED_ROW: u8 = 2;

impl Stages {
    /// Turns one or more batches of a source into shuffle rows, and adds a note on its columns.
    /// Every source must be read, if only as an empty batch.
    pub fn read(&self, name: &str, batches: &[RecordBatch]) -> Result<Vec<ShuffleRow>> {
        let portion = read_portion(&self.rules, name, batches)?;
        let mut builder = portion.rows;
        builder
            .check()
            .map_err(|bad| self.bad_row_error(name, &bad))?;
        let info = SourceInfo {
            rows: builder.len(),
            columns: builder.has_columns(column_names(&self.rules, name).len()),
            has_float_ids: builder.has_float_ids(),
            header: portion.header,
            notations: portion.notations,
        };
        let whole_source = self.broadcast.sources.get(name);
        if whole_source.is_some_and(|source| source.has_float_ids) {
            builder.make_ids_whole();
        }
        let mut rows = Vec::with_capacity(builder.len() + 1);
        for row in 0..builder.len() {
            let (id, values) = builder.row(row);
            rows.push(self.record((name, id), values.map(cell)));
        }
        rows.push(ShuffleRow::note(&(name, info)));
        Ok(rows)
    }

    /// Adds up the notes of `Read`, checks the sources' columns, and chooses the number of shards.
    pub(crate) fn learn_sources(&mut self, notes: Vec<(String, SourceInfo)>) -> Result<()> {
        for (name, portion) in notes {
            match self.broadcast.sources.entry(name) {
                Entry::Vacant(entry) => drop(entry.insert(portion)),
                Entry::Occupied(mut entry) => entry.get_mut().add(&portion),
            }
        }
        self.check_sources()?;
        self.check_samples()?;
        let broadcast = &mut self.broadcast;
        let rows: usize = broadcast.sources.values().map(|source| source.rows).sum();
        let prior_rows = broadcast.prior.counts.records.values().sum();
        let shards_needed = rows.max(prior_rows).div_ceil(broadcast.records_per_shard);
        broadcast.shards = broadcast.shards.max(shards_needed);
        Ok(())
    }

    /// Checks that every source was read, and that their columns fit the rules.
    fn check_sources(&self) -> Result<()> {
        let sources = &self.broadcast.sources;
        for listed in self.rules.all_sources() {
            if !sources.contains_key(&listed.name) {
                let message = format!(
                    "source `{}` has no table. Pass one, if only an empty one.",
                    listed.name
                );
                return Err(Error::input(InputKind::NotFound, message));
            }
        }
        for (name, info) in sources {
            let declared = self.rules.source(name).and_then(|source| source.date_order);
            check_columns(&self.rules, declared, &info.notations)?;
        }
        let headers = sources.values().flat_map(|source| &source.header);
        check_fields(
            &self.rules,
            |field| sources.values().any(|source| source.columns[field]),
            headers,
        )?;
        Ok(())
    }

    /// Makes the shuffle row of a record. A row of an attached source is anchored to its IDs.
    fn record(&self, name: (&str, &str), values: impl Iterator<Item = String>) -> ShuffleRow {
        let mut record = ShuffleRow::record(name, values);
        let entities = self
            .rules
            .source(name.0)
            .into_iter()
            .flat_map(|source| &source.attach);
        let ids = record.values().iter().skip(self.rules.fields.len());
        record.anchors = entities
            .zip(ids)
            .map(|((entity, _), id)| id_node(&entity.name, id))
            .collect();
        record
    }

    fn bad_row_error(&self, source: &str, bad: &BadRow) -> Error {
        let columns = column_names(&self.rules, source);
        Error::input(
            InputKind::Record,
            match bad {
                BadRow::Repeated { id, column, .. } => format!(
                    "the table `{source}` has the id `{id}` twice, with different values of \
                     `{}`. Correct or remove one.",
                    columns[*column]
                ),
                _ => bad.describe(&columns, |_| format!("a row of the table `{source}`")),
            },
        )
    }

    pub(crate) fn is_attached(&self, source: &str) -> bool {
        self.rules
            .attached
            .iter()
            .any(|listed| listed.name == source)
    }

    /// Whether this is an upsert source, which keeps the records that its table no longer has.
    pub(crate) fn keeps_records(&self, source: &str) -> bool {
        self.rules
            .source(source)
            .is_some_and(|listed| listed.mode == Mode::Upsert)
    }

    /// For each column, whether the source has it. An upsert source also has those of earlier runs.
    pub(crate) fn columns(&self, source: &str) -> Vec<bool> {
        let mut columns = self.broadcast.sources[source].columns.clone();
        for (has_it, field) in columns.iter_mut().zip(&self.rules.fields) {
            *has_it |=
                self.keeps_records(source) && self.broadcast.prior.had_column(source, &field.name);
        }
        columns
    }

    /// Builds each source's table from its records among `rows`, with the columns that `columns`
    /// names.
    fn sources_with(
        &self,
        rows: &[ShuffleRow],
        columns: impl Fn(&str) -> Vec<bool>,
    ) -> Result<Vec<SourceTable>> {
        let mut builders = BTreeMap::new();
        for name in self.broadcast.sources.keys() {
            let mut builder = SourceBuilder::new(name);
            let has_column = columns(name);
            for column in (0..has_column.len()).filter(|&column| has_column[column]) {
                builder.column(column);
            }
            builders.insert(name.as_str(), (builder, has_column.len()));
        }
        for record in of_kind(rows, kind::RECORD) {
            let (builder, _) = builders
                .get_mut(record.name().0)
                .expect("a record is of a source that arrived");
            for (column, cell) in record.values().iter().enumerate() {
                for text in texts(cell) {
                    builder.column(column).add(text);
                }
            }
            builder.end_row(record.name().1);
        }
        let mut tables = Vec::new();
        for (name, (builder, width)) in builders {
            let table = builder.sorted(width);
            tables.push(table.map_err(|bad| self.bad_row_error(name, &bad))?);
        }
        Ok(tables)
    }

    /// Builds each source's table from its records among `rows`.
    pub(crate) fn sources(&self, rows: &[ShuffleRow]) -> Result<Vec<SourceTable>> {
        self.sources_with(rows, |source| self.columns(source))
    }

    /// Builds the table to link from the records among `rows`. It leaves out the attached sources.
    pub(crate) fn table(&self, rows: &[ShuffleRow]) -> Result<Table> {
        let sources = self
            .sources(rows)?
            .into_iter()
            .filter(|source| !self.is_attached(&source.name));
        Ok(Table::new(self.rules.field_names(), sources.collect()))
    }

    fn records_of(&self, source: &SourceTable) -> Vec<ShuffleRow> {
        let mut records = Vec::with_capacity(source.ids.len());
        for (row, id) in source.ids.iter().enumerate() {
            let values =
                FieldIx::all(source.columns.len()).map(|field| cell(source.texts(row, field)));
            records.push(self.record((&source.name, id), values));
        }
        records
    }

    /// Runs [`Stage::Copies`](crate::Stage::Copies): the second and later of equal rows get
    /// numbered ids.
    pub(crate) fn number_copies(&self, mut records: Vec<ShuffleRow>) -> Vec<ShuffleRow> {
        records.sort_unstable_by(|a, b| a.name().cmp(&b.name()));
        for alike in records.chunk_by_mut(|a, b| a.name() == b.name()) {
            for (record, copy) in alike.iter_mut().zip(1..) {
                if copy > 1 {
                    record.cells[1] = copy_id(&record.cells[1], copy);
                }
                record.node = record_node(record.name());
            }
        }
        records
    }

    /// Merges the new records of the upsert sources into their stored ones.
    pub(crate) fn upsert(&self, rows: &[ShuffleRow]) -> Result<Vec<ShuffleRow>> {
        let prior_table = table_of(
            &self.rules,
            &self.broadcast.prior.metadata,
            &state_rows::records(rows)?,
        );
        let fields = prior_table.positions_of(prior_table.fields());
        let mut records = Vec::new();
        let sources = self.sources_with(rows, |source| {
            self.broadcast.sources[source].columns.clone()
        })?;
        for arrived in sources {
            let stored = prior_table.source(&arrived.name);
            if let Some(message) = self.broadcast.misfits.get(&arrived.name)
                && stored.is_some_and(|stored| keeps_stored_rows(&arrived, stored))
            {
                return Err(Error::input(InputKind::Column, message));
            }
            let merged = stored.map(|stored| arrived.upserted_into(stored, &fields));
            let mut of_source = self.records_of(merged.as_ref().unwrap_or(&arrived));
            if self.may_supersede(&arrived.name) {
                for row in &mut of_source {
                    self.route_by_values(row, &arrived, stored);
                }
            }
            of_source.retain(|row| !self.broadcast.forgetting.is_erased(row.name()));
            records.extend(of_source);
        }
        Ok(records)
    }

    /// Whether a new row of this source may replace a stored one of another id, which has its
    /// values.
    pub(crate) fn may_supersede(&self, source: &str) -> bool {
        let has_no_id = self
            .rules
            .source(source)
            .is_some_and(|listed| listed.id.is_empty());
        has_no_id && self.keeps_records(source) && !self.is_attached(source)
    }

    /// Sends the rows that are only stored, and those that are new, to where the others with their
    /// values go.
    fn route_by_values(
        &self,
        row: &mut ShuffleRow,
        arrived: &SourceTable,
        stored: Option<&SourceTable>,
    ) {
        let (source, id) = row.name();
        let has_arrived = arrived.ids.find_sorted(id).is_some();
        let is_stored = stored.is_some_and(|stored| stored.ids.find_sorted(id).is_some());
        if has_arrived && is_stored {
            return;
        }
        let mark = if has_arrived { NEW_ROW } else { STORED_ROW };
        row.node = record_node((source, &self.shared_values(row)));
        row.key = vec![mark];
    }

    /// Joins a record's values in the fields that its source has both in this run and in the prior
    /// state.
    fn shared_values(&self, row: &ShuffleRow) -> String {
        let source = row.name().0;
        let cells = self
            .rules
            .fields
            .iter()
            .zip(&self.broadcast.sources[source].columns)
            .zip(row.values());
        let shared = cells.filter(|&((field, &has_column), _)| {
            has_column && self.broadcast.prior.had_column(source, &field.name)
        });
        to_json(&Vec::from_iter(shared.map(|(_, cell)| cell)))
    }

    /// Drops a stored row for each new one with its values.
    pub(crate) fn supersede(&self, mut records: Vec<ShuffleRow>) -> Vec<ShuffleRow> {
        let values_of = |row: &ShuffleRow| (row.name().0.to_owned(), self.shared_values(row));
        let mut unmatched = BTreeMap::<_, usize>::new();
        for row in records.iter().filter(|row| row.key == [NEW_ROW]) {
            *unmatched.entry(values_of(row)).or_default() += 1;
        }
        records.sort_unstable_by(|a, b| a.name().cmp(&b.name()));
        records.retain(|row| {
            match unmatched
                .get_mut(&values_of(row))
                .filter(|_| row.key == [STORED_ROW])
            {
                Some(count @ 1..) => {
                    *count -= 1;
                    false
                }
                _ => true,
            }
        });
        records
            .into_iter()
            .map(|row| ShuffleRow {
                node: record_node(row.name()),
                key: Vec::new(),
                ..row
            })
            .collect()
    }

    /// Gives the stored rows of attached upsert sources that no new row replaces.
    pub(crate) fn retained_rows(&self, rows: &[ShuffleRow]) -> Result<Vec<ShuffleRow>> {
        let replaced: BTreeSet<_> = of_kind(rows, kind::RECORD).map(ShuffleRow::name).collect();
        let mut retained = Vec::new();
        for (name, stored) in state_rows::records(rows)? {
            let name = (name.source.as_str(), name.id.as_str());
            let Some(row) = stored.attached.filter(|_| !replaced.contains(&name)) else {
                continue;
            };
            let values = self.rules.fields.iter().map(|field| {
                let texts = row.values.get(&field.name).into_iter().flatten();
                cell(texts.map(String::as_str))
            });
            retained.push(ShuffleRow::record(name, values));
        }
        Ok(retained)
    }

    /// Keeps the records that meet their source's `where`.
    pub(crate) fn admit(&self, rows: &[ShuffleRow]) -> Result<Vec<ShuffleRow>> {
        let mut admitted = Vec::new();
        for source in self.sources(rows)? {
            let kept = filter_rows(&self.rules, &self.fitted.preparer, source)?;
            admitted.extend(self.records_of(&kept));
        }
        Ok(admitted)
    }
}
