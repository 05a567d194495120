//! Records as their sources typed them, sorted by source name and then by record id.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::interner::BATCH;
use crate::{Column, ColumnBuilder, FieldIx, RecordIx, Texts, ValueIx};

/// How users name a record: `source:record_id`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordName {
    /// The name of the record's source.
    pub source: String,
    /// The record's id within that source.
    pub id: String,
}

impl RecordName {
    /// Creates the name of the record with this id in this source.
    pub fn new(source: &str, id: &str) -> Self {
        Self {
            source: source.to_owned(),
            id: id.to_owned(),
        }
    }

    /// Parses `source:record_id`, or returns `None` if either part is blank. It splits at the first
    /// colon, since a record id may hold more.
    pub fn parse(text: &str) -> Option<Self> {
        let (source, id) = text.split_once(':')?;
        let name = Self::new(source.trim(), id.trim());
        (!name.source.is_empty() && !name.id.is_empty()).then_some(name)
    }
}

impl fmt::Display for RecordName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.source, self.id)
    }
}

impl Serialize for RecordName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for RecordName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("a record has no name"))
    }
}

/// The records of one source.
#[derive(Debug, Clone, Default)]
pub struct SourceTable {
    /// The source's name in the rule file.
    pub name: String,
    /// The id of each row. They are sorted and distinct.
    pub ids: Texts,
    /// One column for each field of the table, or `None` where the source has no such column.
    pub columns: Vec<Option<Column>>,
}

impl SourceTable {
    /// Returns the number of records.
    #[inline]
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Returns whether the source has no records.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// Returns a row's values of a field, as typed. There are none if the source lacks the column.
    #[inline]
    pub fn texts(&self, row: usize, field: FieldIx) -> impl Iterator<Item = &str> + Clone {
        static NO_VALUES: Texts = Texts::new();
        let column = self.columns[field].as_ref();
        let (cell, values) = column.map_or((&[][..], &NO_VALUES), |column| {
            (column.cells.get(row), &column.values)
        });
        cell.iter().map(|value| values.get(value.index()))
    }

    /// Brings these rows' texts into the cache, as [`Texts::warm`] does.
    pub fn warm(&self, rows: impl Iterator<Item = usize> + Clone) {
        for column in self.columns.iter().flatten() {
            column.values.warm(
                rows.clone()
                    .map(|row| column.cells.only(row).map_or(0, ValueIx::index)),
            );
        }
    }

    /// Returns a table of just the rows that are wanted.
    pub fn select(&self, is_wanted: impl Fn(usize) -> bool) -> SourceTable {
        let rows: Vec<usize> = (0..self.len()).filter(|&row| is_wanted(row)).collect();
        let columns = self
            .columns
            .iter()
            .map(|column| Some(column.as_ref()?.select(rows.iter().copied())))
            .collect();
        SourceTable {
            name: self.name.clone(),
            ids: rows.iter().map(|&row| self.ids.get(row)).collect(),
            columns,
        }
    }

    fn copy_of(&self, rows: &[usize]) -> SourceTable {
        let mut ids = Texts::default();
        let mut builders = Vec::from_iter(
            self.columns
                .iter()
                .flatten()
                .map(|_| ColumnBuilder::default()),
        );
        for rows in rows.chunks(BATCH) {
            self.ids.warm(rows.iter().copied());
            self.warm(rows.iter().copied());
            ids.extend(rows.iter().map(|&row| self.ids.get(row)));
            for (builder, column) in builders.iter_mut().zip(self.columns.iter().flatten()) {
                for &row in rows {
                    builder.push_row(column.texts(row));
                }
            }
        }
        let mut copies = builders.into_iter().map(ColumnBuilder::finish);
        let columns = self
            .columns
            .iter()
            .map(|column| column.as_ref().and_then(|_| copies.next()));
        SourceTable {
            name: self.name.clone(),
            ids,
            columns: columns.collect(),
        }
    }

    /// Upserts these records into `older`: the result has these, and those of `older` whose id is
    /// not among them. `older_fields` gives the position in `older` of each field.
    pub fn upserted_into(
        &self,
        older: &SourceTable,
        older_fields: &[Option<FieldIx>],
    ) -> SourceTable {
        let rows: Vec<_> = merge_sorted(self.ids.iter(), older.ids.iter()).collect();
        let ids = rows.iter().map(|&(newer_row, older_row)| match newer_row {
            Some(row) => self.ids.get(row),
            None => older
                .ids
                .get(older_row.expect("a merged row is on one side")),
        });
        let columns = self
            .columns
            .iter()
            .zip(older_fields)
            .map(|(newer_column, older_field)| {
                let older_column = older_field.and_then(|field| older.columns[field].as_ref());
                upsert_column(newer_column.as_ref(), older_column, &rows)
            });
        SourceTable {
            name: self.name.clone(),
            ids: ids.collect(),
            columns: columns.collect(),
        }
    }
}

/// Merges two versions of a column. `rows` has each record's row in the newer and in the older.
fn upsert_column(
    newer: Option<&Column>,
    older: Option<&Column>,
    rows: &[(Option<usize>, Option<usize>)],
) -> Option<Column> {
    if newer.is_none() && older.is_none() {
        return None;
    }
    let mut builder = ColumnBuilder::default();
    for &(newer_row, older_row) in rows {
        // If the newer rows lack the column, they say nothing of its values, so the older stand.
        let cell = newer.zip(newer_row).or(older.zip(older_row));
        builder.push_row(cell.into_iter().flat_map(|(column, row)| column.texts(row)));
    }
    Some(builder.finish())
}

/// Walks two sorted lists together. For each item, it gives the position in the left list, in the
/// right one, or in both.
pub fn merge_sorted<T: Ord>(
    left: impl Iterator<Item = T>,
    right: impl Iterator<Item = T>,
) -> impl Iterator<Item = (Option<usize>, Option<usize>)> {
    let mut left = left.enumerate().peekable();
    let mut right = right.enumerate().peekable();
    std::iter::from_fn(move || {
        let order = match (left.peek(), right.peek()) {
            (None, None) => return None,
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (Some((_, a)), Some((_, b))) => a.cmp(b),
        };

        Some((
            left.next_if(|_| order.is_le())
                .map(|(position, _)| position),
            right
                .next_if(|_| order.is_ge())
                .map(|(position, _)| position),
        ))
    })
}

/// The records of all sources. A [`RecordIx`] counts through the sources in order of name.
#[derive(Debug, Clone, Default)]
pub struct Table {
    fields: Vec<String>,
    sources: Vec<SourceTable>,
    /// For each source, the index just past its last record.
    ends: Vec<usize>,
}

impl Table {
    /// Creates a table from sources in any order. Each must have one entry in `columns` per field.
    pub fn new(fields: Vec<String>, mut sources: Vec<SourceTable>) -> Self {
        sources.sort_by(|a, b| a.name.cmp(&b.name));
        let ends = sources.iter().scan(0, |end, source| {
            *end += source.len();
            Some(*end)
        });
        Self {
            fields,
            ends: ends.collect(),
            sources,
        }
    }

    /// Returns the number of records in all sources.
    pub fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// Returns whether no source has a record.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the names of the fields, by [`FieldIx`].
    pub fn fields(&self) -> &[String] {
        &self.fields
    }

    /// Returns the sources, in order of name.
    pub fn sources(&self) -> &[SourceTable] {
        &self.sources
    }

    /// Takes the table apart into its sources, in order of name.
    pub fn into_sources(self) -> Vec<SourceTable> {
        self.sources
    }

    /// Returns the position among the [`sources`](Self::sources) of the one with this name.
    pub fn source_position(&self, name: &str) -> Option<usize> {
        self.sources
            .binary_search_by(|source| source.name.as_str().cmp(name))
            .ok()
    }

    /// Returns the source with this name.
    pub fn source(&self, name: &str) -> Option<&SourceTable> {
        self.source_position(name)
            .map(|position| &self.sources[position])
    }

    /// Returns the range of record indexes of the source at this position.
    #[inline]
    pub fn span(&self, source: usize) -> Range<usize> {
        self.ends[source] - self.sources[source].len()..self.ends[source]
    }

    /// Returns the position of a record's source.
    #[inline]
    pub fn source_of(&self, record: RecordIx) -> usize {
        self.ends.partition_point(|&end| end <= record.index())
    }

    /// Returns a record's source, and its row there.
    #[inline]
    pub fn locate(&self, record: RecordIx) -> (&SourceTable, usize) {
        let source = self.source_of(record);
        (
            &self.sources[source],
            record.index() - self.span(source).start,
        )
    }

    /// Returns a record's values of a field, as typed.
    pub fn texts(&self, record: RecordIx, field: FieldIx) -> impl Iterator<Item = &str> + Clone {
        let (source, row) = self.locate(record);
        source.texts(row, field)
    }

    /// Returns each record's value of a field, or an empty text where it has none or several.
    pub fn only_texts(&self, field: FieldIx, records: impl Iterator<Item = RecordIx>) -> Vec<&str> {
        let columns: Vec<_> = self
            .sources
            .iter()
            .map(|source| source.columns[field].as_ref())
            .collect();
        // Each step is a loop of its own, so that the loads of scattered records overlap.
        let rows: Vec<_> = records
            .map(|record| {
                let source = self.source_of(record);
                (columns[source], record.index() - self.span(source).start)
            })
            .collect();
        let values: Vec<_> = rows
            .iter()
            .map(|&(column, row)| column.map(|column| (column, column.cells.only(row))))
            .collect();
        values
            .into_iter()
            .map(|value| match value {
                Some((column, Some(value))) => column.text(value),
                _ => "",
            })
            .collect()
    }

    /// Splits sorted records by source. It yields every source, with the rows that are among them.
    pub fn rows_of<'a>(
        &'a self,
        records: &'a [RecordIx],
    ) -> impl Iterator<Item = (&'a SourceTable, impl Iterator<Item = usize> + Clone)> {
        self.sources
            .iter()
            .enumerate()
            .map(move |(position, source)| {
                let span = self.span(position);
                let [start, end] = [span.start, span.end]
                    .map(|bound| records.partition_point(|record| record.index() < bound));
                (
                    source,
                    records[start..end]
                        .iter()
                        .map(move |record| record.index() - span.start),
                )
            })
    }

    /// Returns a record's source name and id, without allocating.
    #[inline]
    pub fn key(&self, record: RecordIx) -> (&str, &str) {
        let (source, row) = self.locate(record);
        (&source.name, source.ids.get(row))
    }

    /// Returns the [`key`](Self::key) of each record. Reading scattered records in one loop lets
    /// their loads overlap.
    pub fn keys(&self, records: &[RecordIx]) -> Vec<(&str, &str)> {
        records.iter().map(|&record| self.key(record)).collect()
    }

    /// Returns the name by which users and later runs know a record.
    pub fn name(&self, record: RecordIx) -> RecordName {
        let (source, id) = self.key(record);
        RecordName::new(source, id)
    }

    /// Returns the record with this name, if the table has it.
    pub fn find(&self, name: &RecordName) -> Option<RecordIx> {
        self.find_key((&name.source, &name.id))
    }

    /// Returns the record with this source and id, if the table has it.
    pub fn find_key(&self, (source, id): (&str, &str)) -> Option<RecordIx> {
        let source = self.source_position(source)?;
        let row = self.sources[source].ids.find_sorted(id)?;
        Some(RecordIx::new(self.span(source).start + row))
    }

    /// Returns a table of just these records, which must be sorted. Its time follows their number,
    /// however large this table is.
    pub fn copy_of(&self, records: &[RecordIx]) -> Table {
        let mut sources = Vec::new();
        for (source, rows) in self.rows_of(records) {
            let rows = Vec::from_iter(rows);
            if !rows.is_empty() {
                sources.push(source.copy_of(&rows));
            }
        }
        Table::new(self.fields.clone(), sources)
    }

    /// Returns the table without these records, which must be sorted.
    pub fn without(self, records: &[RecordIx]) -> Table {
        let removed: Vec<Vec<usize>> = self
            .rows_of(records)
            .map(|(_, rows)| rows.collect())
            .collect();
        let mut sources = self.sources;
        for (source, rows) in sources.iter_mut().zip(removed) {
            if !rows.is_empty() {
                *source = source.select(|row| rows.binary_search(&row).is_err());
            }
        }
        Table::new(self.fields, sources)
    }

    /// Returns the position in this table of each of these fields, if it has the field.
    pub fn positions_of(&self, fields: &[String]) -> Vec<Option<FieldIx>> {
        fields
            .iter()
            .map(|name| {
                self.fields
                    .iter()
                    .position(|field| field == name)
                    .map(FieldIx::new)
            })
            .collect()
    }

    /// For each record, returns the record of `other` that has the same name, if there is one.
    pub fn places_in(&self, other: &Table) -> Vec<Option<RecordIx>> {
        let mut places = vec![None; self.len()];
        let mut rest = &mut places[..];
        let mut tasks = Vec::new();
        for source in &self.sources {
            let (of_source, later) = rest.split_at_mut(source.len());
            tasks.push((source, of_source));
            rest = later;
        }
        tasks
            .into_par_iter()
            .for_each(|(source, places)| other.find_all(source, places));
        places
    }

    /// Finds each record of another table's source in this table, and writes its index to `places`.
    fn find_all(&self, wanted: &SourceTable, places: &mut [Option<RecordIx>]) {
        let Some(source) = self.source_position(&wanted.name) else {
            return;
        };
        let ids = &self.sources[source].ids;
        let start = self.span(source).start;
        // Both lists of ids are sorted, so one pass through each is enough.
        let mut row = 0;
        for (id, place) in wanted.ids.iter().zip(places) {
            while row < ids.len() {
                match ids.get(row).cmp(id) {
                    Ordering::Less => row += 1,
                    Ordering::Equal => {
                        *place = Some(RecordIx::new(start + row));
                        row += 1;
                        break;
                    }
                    Ordering::Greater => break,
                }
            }
        }
    }

    /// Makes a full outer join of two tables by record name. It yields every record of either, in
    /// order, with its index in this table and in the other.
    pub fn outer_join<'a>(
        &'a self,
        other: &'a Table,
    ) -> impl Iterator<Item = (Option<RecordIx>, Option<RecordIx>)> {
        merge_sorted(self.all_keys(), other.all_keys())
            .map(|(here, there)| (here.map(RecordIx::new), there.map(RecordIx::new)))
    }

    /// Iterates over the source name and id of every record, in order.
    fn all_keys(&self) -> impl Iterator<Item = (&str, &str)> {
        self.sources
            .iter()
            .flat_map(|source| source.ids.iter().map(|id| (source.name.as_str(), id)))
    }
}
