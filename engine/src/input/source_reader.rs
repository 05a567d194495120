//! Reads the tables of one source into its records. Files, queries, Arrow batches and Spark's
//! portions all come through here.

use foldhash::HashMap;
use idemlink_pipeline::intake::updates::RowCells;
use idemlink_pipeline::summary::RowSummary;
use idemlink_records::{ColumnBuilder, Interner, PackedTable, SourceTable};
use idemlink_rules::{Rules, Source};
use idemlink_tables::{Label, Reader};

use super::bad_rows::{BadRows, SetAsideRow};
use super::blocks::Blocks;
use super::builder::{BadRow, SourceBuilder};
use super::mapping::{Mapping, column_names, copy_id};
use super::notations::NotationWatcher;
use super::row_counts::add_row_counts;
use crate::error::{Error, InputKind, Result};

/// One source, once all its tables are read.
pub(crate) struct ReadSource {
    /// Its records. In a conversion this has only the columns, and the rows are in `blocks`.
    pub table: SourceTable,
    pub blocks: Option<Vec<PackedTable>>,
    /// The column names of all its tables.
    pub headers: Vec<String>,
    /// The counts of rows that were skipped or short.
    pub rows: RowSummary,
    pub bad_rows: Vec<SetAsideRow>,
}

/// The rows of an update.
pub(crate) struct NewRows {
    /// Each with its id, in the order in which they came. An id may come more than once.
    pub rows: Vec<(String, RowCells)>,
    /// The names of the columns that were not read.
    pub unused: Vec<String>,
    /// Whether any column was read, besides those of ids.
    pub names_a_field: bool,
}

/// Gathers the rows of a source's tables.
pub(crate) struct SourceReader<'a> {
    rules: &'a Rules,
    source: &'a Source,
    pub builder: SourceBuilder,
    pub headers: Vec<String>,
    /// Those of the headers that were not read.
    unused: Vec<String>,
    pub notations: NotationWatcher,
    /// The line of each row in its table.
    lines: Vec<u64>,
    /// Where each table ends among the rows, and how a message names its lines.
    tables: Vec<(usize, Label)>,
    rows: RowSummary,
    /// How often each content has come, if equal rows are to be told apart by a number.
    copies: Option<HashMap<String, usize>>,
    /// The rows that could not be read, if they are set aside and not refused.
    bad_rows: Option<BadRows>,
    /// In a conversion, the rows that have been taken out of the builder.
    blocks: Option<Blocks>,
}

impl<'a> SourceReader<'a> {
    /// A reader for all the rows of a source.
    pub fn new(rules: &'a Rules, source: &'a Source) -> Self {
        let is_conversion = rules.is_conversion();
        Self {
            copies: (source.id.is_empty() && !is_conversion).then(HashMap::default),
            blocks: is_conversion.then(|| Blocks::new(rules.fields.len())),
            ..Self::for_portion(rules, source)
        }
    }

    /// A reader for some of the rows. It does not number equal rows, as their copies may be in
    /// another portion.
    pub fn for_portion(rules: &'a Rules, source: &'a Source) -> Self {
        Self {
            rules,
            source,
            builder: SourceBuilder::new(&source.name),
            headers: Vec::new(),
            unused: Vec::new(),
            notations: NotationWatcher::default(),
            lines: Vec::new(),
            tables: Vec::new(),
            rows: RowSummary::default(),
            copies: None,
            blocks: None,
            bad_rows: None,
        }
    }

    /// Makes it set aside the rows that it would refuse.
    pub fn set_bad_rows_aside(&mut self) {
        self.bad_rows = Some(BadRows::default());
    }

    pub fn sets_bad_rows_aside(&self) -> bool {
        self.bad_rows.is_some()
    }

    /// Accounts for a file that was read to its end for a query, and gave no records itself.
    pub fn note_queried_file(&mut self, reader: &mut Reader, row_count: usize) {
        add_row_counts(&mut self.rows, reader);
        if let Some(bad_rows) = &mut self.bad_rows {
            bad_rows.add_unread_by_query(reader, row_count);
        }
    }

    /// Reads one table. `from_path` has the further columns that its file's path gives.
    pub fn add(&mut self, mut reader: Reader, from_path: &[(String, String)]) -> Result<()> {
        let mapping = Mapping::new(self.rules, self.source, &reader, from_path)?;
        for field in mapping.fields() {
            self.builder.column(field);
        }
        self.headers.extend_from_slice(reader.header());
        for (position, name) in reader.header().iter().enumerate() {
            if !name.is_empty() && !mapping.reads(position) {
                self.unused.push(name.clone());
            }
        }
        let field_count = self.rules.fields.len();
        let field_columns = mapping
            .copied_columns()
            .filter(|column| column.field < field_count);
        let watched = self
            .notations
            .watch(self.rules, self.source, &reader, field_columns);

        let mut id = String::new();
        while let Some(row) = reader.next_row()? {
            mapping.read(&row, &mut self.builder, &mut id);
            for column in watched.iter_mut() {
                column.see(&row);
            }
            if let Some(copies) = &mut self.copies {
                let count = copies.entry(id.clone()).or_default();
                *count += 1;
                if *count > 1 {
                    id = copy_id(&id, *count);
                }
            }
            if self.blocks.is_some() && self.source.id.is_empty() {
                id.push_str(itoa::Buffer::new().format(self.lines.len() + 1));
            }
            if let Some(bad_rows) = self.bad_rows.as_mut().filter(|_| id.is_empty()) {
                bad_rows.note_text(self.lines.len(), &row);
            }
            self.lines.push(row.line());
            self.builder.end_row(&id);
            if let Some(blocks) = &mut self.blocks {
                blocks.take_if_full(&mut self.builder);
            }
        }
        add_row_counts(&mut self.rows, &reader);
        if let Some(bad_rows) = &mut self.bad_rows {
            bad_rows.add_unread(&mut reader, &mapping);
        }
        self.tables.push((self.lines.len(), reader.label().clone()));
        Ok(())
    }

    /// Returns the table of the row at this position, and its line there.
    fn locate(&self, row: usize) -> (&Label, u64) {
        let table = self.tables.partition_point(|&(end, _)| end <= row);
        let (_, label) = &self.tables[table];
        (label, self.lines[row])
    }

    /// Says where the row at this position is in its table.
    fn place(&self, row: usize) -> String {
        let (label, line) = self.locate(row);
        label.place(line)
    }

    /// Takes out the rows that cannot be records, if that is asked for. Returns them with those
    /// that could not be read at all.
    fn take_bad_rows(&mut self) -> Vec<SetAsideRow> {
        let Some(mut bad_rows) = self.bad_rows.take() else {
            return Vec::new();
        };
        let faults = self.builder.faults();
        let columns = column_names(self.rules, &self.source.name);
        for (&row, fault) in &faults {
            bad_rows.add_faulty(&self.builder, row, fault, &columns, |row| self.locate(row));
        }
        let row_count = self.builder.len();
        if !faults.is_empty() {
            let is_kept = |row: usize| !faults.contains_key(&row);
            self.builder = self.builder.select(is_kept);
            self.lines = (0..row_count)
                .filter(|&row| is_kept(row))
                .map(|row| self.lines[row])
                .collect();
            for (end, _) in &mut self.tables {
                *end -= faults.range(..*end).count();
            }
        }
        bad_rows.finish(row_count, &mut self.rows)
    }

    /// Takes the checked rows out of the reader.
    fn take_rows(&mut self) -> Result<SourceBuilder> {
        self.notations.check(self.rules)?;
        let mut builder = std::mem::take(&mut self.builder);
        builder.settle_ids().map_err(|bad| self.error(&bad))?;
        Ok(builder)
    }

    fn error(&self, bad: &BadRow) -> Error {
        let columns = column_names(self.rules, &self.source.name);
        Error::input(
            InputKind::Record,
            bad.describe(&columns, |row| self.place(row)),
        )
    }

    /// Checks the rows of an update, and returns them as they came.
    pub fn finish_updates(mut self) -> Result<NewRows> {
        let width = column_names(self.rules, &self.source.name).len();
        let builder = self.take_rows()?;
        let mut has_columns = builder.has_columns(width);
        let field_count = self.rules.fields.len();
        has_columns.drain(field_count..field_count + self.source.attach.len());
        Ok(NewRows {
            rows: builder.rows(width).collect(),
            unused: self.unused,
            names_a_field: has_columns.contains(&true),
        })
    }

    /// Checks the rows, and returns the line and the id of each.
    #[cfg(feature = "arrow")]
    pub fn finish_ids(mut self) -> Result<Vec<(u64, String)>> {
        let builder = self.take_rows()?;
        let ids = (0..builder.len()).map(|row| builder.row(row).0.to_owned());
        Ok(self.lines.iter().copied().zip(ids).collect())
    }

    /// Checks and sorts the rows of a whole source.
    pub fn finish(mut self) -> Result<ReadSource> {
        if let Some(blocks) = self.blocks.take() {
            return self.finish_blocks(blocks);
        }
        let bad_rows = self.take_bad_rows();
        let builder = self.take_rows()?;
        let is_attached = !self.source.attach.is_empty();
        let mut ids = Interner::default();
        let mut first_rows = Vec::new();
        for row in (0..builder.len()).filter(|_| is_attached) {
            if ids.intern(builder.row(row).0) as usize == first_rows.len() {
                first_rows.push(row);
            }
        }
        let width = column_names(self.rules, &self.source.name).len();
        let mut table = builder.sorted(width).map_err(|bad| self.error(&bad))?;
        // An attached row takes its place along in a last column, for a later stage's message if
        // the ID that it carries is unknown.
        if is_attached {
            let mut places = ColumnBuilder::default();
            for id in table.ids.iter() {
                let number = ids.find(id).expect("each id is a row's");
                places.push_row([self.place(first_rows[number as usize]).as_str()]);
            }
            table.columns.push(Some(places.finish()));
        }
        Ok(ReadSource {
            table,
            blocks: None,
            bad_rows,
            headers: self.headers,
            rows: self.rows,
        })
    }

    /// Checks the rows of a conversion's source, and leaves them in their order.
    fn finish_blocks(mut self, mut blocks: Blocks) -> Result<ReadSource> {
        self.notations.check(self.rules)?;
        blocks.take(&mut self.builder);
        let suspects = blocks.suspects();
        let faults = suspects.builder.faults();
        let columns = column_names(self.rules, &self.source.name);
        let mut set_aside = Vec::new();
        if let Some(mut bad_rows) = self.bad_rows.take() {
            bad_rows.renumber(&suspects.rows);
            for (&row, fault) in &faults {
                let locate = |row: usize| self.locate(suspects.rows[row]);
                bad_rows.add_faulty(&suspects.builder, row, fault, &columns, locate);
            }
            set_aside = bad_rows.finish(self.lines.len(), &mut self.rows);
        } else if let Some(fault) = faults.values().next() {
            let message = fault.describe(&columns, |row| self.place(suspects.rows[row]));
            return Err(Error::input(InputKind::Record, message));
        }
        Ok(ReadSource {
            table: self.builder.take_rows(columns.len()),
            blocks: Some(blocks.finish(&suspects.to_drop(&faults))),
            headers: self.headers,
            rows: self.rows,
            bad_rows: set_aside,
        })
    }
}
