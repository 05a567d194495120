//! Merges the attached rows that arrived with the stored ones.

use std::collections::BTreeMap;

use idemlink_records::{
    AttachedId, AttachedRow, AttachedRows, AttachedRowsBuilder, ColumnBuilder, FieldIx,
    SourceTable, Table, merge_sorted,
};
use idemlink_rules::{Mode, Rules, Source};

use super::inheritance::{Row, inherit_ties};
use crate::cleaning::Cleaned;
use crate::continuity::erasure::ErasureIndex;
use crate::error::Result;
use crate::history::History;
use crate::summary::AttachedSummary;

/// The rows of every attached source in this run. Such a row carries an ID, and is no record.
pub struct Attached {
    pub(crate) rows: AttachedRows,
    /// The same rows, in the same order.
    pub(crate) table: Table,
    pub(crate) cleaned: Cleaned,
    /// The rows that arrived, with just a column that says where each is in its file.
    places: Table,
    pub(crate) summaries: Vec<AttachedSummary>,
    /// For each upsert source, how many stored rows were replaced by one that carries another ID.
    pub(crate) overwritten: BTreeMap<String, usize>,
}

/// Reads a row. The table's columns are the fields, then those of [`Source::extra_columns`], and
/// then perhaps the row's place in its file.
pub(super) fn read_row(
    rules: &Rules,
    listed: &Source,
    table: &SourceTable,
    row: usize,
) -> AttachedRow {
    let mut cells = FieldIx::all(table.columns.len())
        .map(|column| Vec::from_iter(table.texts(row, column).map(str::to_owned)));

    let mut values = BTreeMap::new();
    for (field, texts) in rules.fields.iter().zip(&mut cells) {
        if !texts.is_empty() {
            values.insert(field.name.clone(), texts);
        }
    }
    let mut carried_ids = BTreeMap::new();
    for ((entity, _), texts) in listed.attach.iter().zip(&mut cells) {
        if !texts.is_empty() {
            let carried = AttachedId {
                id: texts.concat(),
                ..AttachedId::default()
            };
            carried_ids.insert(entity.name.clone(), carried);
        }
    }
    let mut rejects = BTreeMap::<String, Vec<String>>::new();
    for ((field, _), texts) in listed.rejects.iter().zip(&mut cells) {
        if !texts.is_empty() {
            let name = rules.fields[*field].name.clone();
            rejects.entry(name).or_default().extend(texts);
        }
    }
    AttachedRow {
        values,
        rejects,
        carried_ids,
        applies: BTreeMap::new(),
    }
}

/// The values of the rows as a table, so that they can be cleaned.
fn as_table(rules: &Rules, rows: &AttachedRows) -> Table {
    let mut builders = Vec::from_iter(rules.fields.iter().map(|_| ColumnBuilder::default()));
    for content in rows.contents().distinct() {
        for (field, builder) in rules.fields.iter().zip(&mut builders) {
            let texts = content.values.get(&field.name).into_iter().flatten();
            builder.push_row(texts.map(String::as_str));
        }
    }
    let of_contents = Vec::from_iter(builders.into_iter().map(ColumnBuilder::finish));

    let mut sources = Vec::new();
    for listed in &rules.attached {
        let span = rows.of_source(&listed.name);
        let contents = span.clone().map(|row| rows.contents().number(row));
        let columns = of_contents.iter().map(|column| {
            let column = (!column.values.is_empty()).then(|| column.select(contents.clone()));
            column.filter(|column| !column.values.is_empty())
        });
        sources.push(SourceTable {
            name: listed.name.clone(),
            ids: span.map(|row| rows.key(row).1).collect(),
            columns: columns.collect(),
        });
    }
    Table::new(rules.field_names(), sources)
}

/// The attached rows of the sources that have been merged so far.
#[derive(Default)]
struct MergedRows {
    rows: AttachedRowsBuilder,
    summaries: Vec<AttachedSummary>,
    overwritten: BTreeMap<String, usize>,
}

impl MergedRows {
    /// Adds one source. Its stored rows are kept if it is an upsert source, or if nothing arrived.
    fn add_source(
        &mut self,
        rules: &Rules,
        history: &History,
        listed: &Source,
        table: Option<&SourceTable>,
    ) {
        let stored = self.stored_rows(&history.state.attached, &listed.name);
        let mut rows = match table {
            Some(table) => self.arrived_rows(rules, history, listed, table),
            None => Vec::new(),
        };
        if table.is_none() || listed.mode == Mode::Upsert {
            rows = self.upserted(history, listed, &rows, &stored);
        }

        let stayed = inherit_ties(&mut self.rows.ties, &mut rows, &stored);
        self.summaries.push(AttachedSummary {
            name: listed.name.clone(),
            rows: rows.len(),
            added: rows.len() - stayed,
            left: stored.len() - stayed,
            ..AttachedSummary::default()
        });
        for row in rows {
            self.rows
                .push_numbers((&listed.name, row.id), row.content, row.ties);
        }
    }

    fn stored_rows<'a>(&mut self, stored: &'a AttachedRows, source: &str) -> Vec<Row<'a>> {
        let span = stored.of_source(source);
        let ties = stored.ties().select(span.clone());
        let given = Vec::from_iter(
            ties.map_distinct(|ties| ties.as_given())
                .map(|given| self.rows.ties.add(&given)),
        );
        let rows = span.enumerate().map(|(position, row)| Row {
            id: stored.key(row).1,
            content: self.rows.contents.add_from(stored.contents(), row),
            given_ids: given[ties.number(position)],
            ties: self.rows.ties.add_from(&ties, position),
        });
        rows.collect()
    }

    /// The rows of a table, but for those that were forgotten.
    fn arrived_rows<'a>(
        &mut self,
        rules: &Rules,
        history: &History,
        listed: &Source,
        table: &'a SourceTable,
    ) -> Vec<Row<'a>> {
        let prior = &*history.state;
        let stored = prior.attached.names().source(&listed.name);
        let is_stored = |id| stored.is_some_and(|stored| stored.ids.find_sorted(id).is_some());
        let erasures = ErasureIndex::new(rules, &prior.erasures, &listed.name);
        let mut rows = Vec::with_capacity(table.len());
        for (position, id) in table.ids.iter().enumerate() {
            let row = read_row(rules, listed, table, position);
            if erasures.covers_attached(&prior.erasures, id, &row) && !is_stored(id) {
                continue;
            }
            let (content, ties) = row.into_parts();
            let given_ids = self.rows.ties.add(&ties);
            rows.push(Row {
                id,
                content: self.rows.contents.add(&content),
                given_ids,
                ties: given_ids,
            });
        }
        rows
    }

    /// The rows that arrived, and the stored ones that are neither replaced nor deleted.
    fn upserted<'a>(
        &mut self,
        history: &History,
        listed: &Source,
        arrived: &[Row<'a>],
        stored: &[Row<'a>],
    ) -> Vec<Row<'a>> {
        let deleted = history
            .deleted
            .iter()
            .filter(|name| name.source == listed.name);
        let deleted = Vec::from_iter(deleted.map(|name| name.id.as_str()));
        let [arrived_ids, stored_ids] = [arrived, stored].map(|rows| rows.iter().map(|row| row.id));
        let mut rows = Vec::new();
        for (new, old) in merge_sorted(arrived_ids, stored_ids) {
            let new = new.map(|position| arrived[position]);
            let old = old.map(|position| stored[position]);
            let kept = old.filter(|row| deleted.binary_search(&row.id).is_err());
            if new
                .zip(kept)
                .is_some_and(|(new, kept)| new.given_ids != kept.given_ids)
            {
                *self.overwritten.entry(listed.name.clone()).or_default() += 1;
            }
            rows.extend(new.or(kept));
        }
        rows
    }
}

/// A table of attached rows with only its last column, if that has their places in the file.
fn places_of(rules: &Rules, listed: &Source, mut table: SourceTable) -> SourceTable {
    let place_column = rules.fields.len() + listed.attach.len() + listed.rejects.len();
    let places = table.columns.get_mut(place_column).and_then(Option::take);
    SourceTable {
        columns: vec![places],
        ..table
    }
}

impl Attached {
    /// Merges the rows that arrived in `tables` with the stored ones, and cleans them. A source
    /// that is not among `tables` keeps its rows.
    ///
    /// The stored rows name records, so the history must already have this run's record ids.
    pub fn new(
        rules: &Rules,
        history: &History,
        mut tables: Vec<SourceTable>,
        clean: impl FnOnce(&Table) -> Result<Cleaned>,
    ) -> Result<Self> {
        let mut merged = MergedRows::default();
        let mut places = Vec::new();
        for listed in &rules.attached {
            let position = tables.iter().position(|table| table.name == listed.name);
            let arrived = position.map(|position| tables.swap_remove(position));
            merged.add_source(rules, history, listed, arrived.as_ref());
            places.extend(arrived.map(|table| places_of(rules, listed, table)));
        }
        let MergedRows {
            rows,
            mut summaries,
            overwritten,
        } = merged;
        let rows = rows.finish();
        let table = as_table(rules, &rows);
        let cleaned = clean(&table)?;
        for summary in &mut summaries {
            summary.fields = table
                .source_position(&summary.name)
                .map(|source| cleaned.summaries(source))
                .unwrap_or_default();
        }
        Ok(Self {
            rows,
            table,
            cleaned,
            places: Table::new(vec![String::from("place")], places),
            summaries,
            overwritten,
        })
    }

    /// Where a row is from, for messages: its place in a file if that is known, or else its name.
    pub(crate) fn place_of(&self, row: usize) -> String {
        let name = self.rows.name(row);
        let arrived = self.places.find(&name);
        let place = arrived.and_then(|row| self.places.texts(row, FieldIx(0)).next());
        place.map_or_else(|| name.to_string(), String::from)
    }
}
