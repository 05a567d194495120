//! Merges the attached rows that arrived with the stored ones.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use idemlink_records::{
    AttachedId, AttachedRow, ColumnBuilder, FieldIx, RecordName, SourceTable, Table,
};
use idemlink_rules::{Mode, Rules, Source};

use crate::cleaning::Cleaned;
use crate::continuity::erasure::ErasureIndex;
use crate::continuity::sources::of_source;
use crate::error::Result;
use crate::history::History;
use crate::summary::AttachedSummary;

pub(crate) type AttachedRows = BTreeMap<RecordName, AttachedRow>;

/// The rows of every attached source in this run. Such a row carries an ID, and is no record.
pub struct Attached {
    pub(crate) rows: AttachedRows,
    /// The same rows, in the same order.
    pub(crate) table: Table,
    pub(crate) cleaned: Cleaned,
    /// Where each row that arrived is in its file, for messages.
    pub(crate) places: BTreeMap<RecordName, String>,
    pub(crate) summaries: Vec<AttachedSummary>,
    /// For each upsert source, how many stored rows were replaced by one that carries another ID.
    pub(crate) overwritten: BTreeMap<String, usize>,
}

/// Reads a row, and its place in the file if the table has that. The table's columns are the
/// fields, then those of [`Source::extra_columns`], and then perhaps the place.
pub(super) fn read_row(
    rules: &Rules,
    listed: &Source,
    table: &SourceTable,
    row: usize,
) -> (AttachedRow, Option<String>) {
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
    let place = cells.next().map(|place| place.concat());
    let row = AttachedRow {
        values,
        rejects,
        carried_ids,
        applies: BTreeMap::new(),
    };
    (row, place)
}

/// The values of the rows as a table, so that they can be cleaned.
fn as_table(rules: &Rules, rows: &AttachedRows) -> Table {
    let mut sources = Vec::new();
    for listed in &rules.attached {
        let mut columns = Vec::new();
        for field in &rules.fields {
            let mut builder = ColumnBuilder::default();
            for (_, row) in of_source(rows, &listed.name) {
                let texts = row.values.get(&field.name).into_iter().flatten();
                builder.push_row(texts.map(String::as_str));
            }
            columns.push(Some(builder.finish()).filter(|column| !column.values.is_empty()));
        }
        sources.push(SourceTable {
            name: listed.name.clone(),
            ids: of_source(rows, &listed.name)
                .map(|(name, _)| &name.id)
                .collect(),
            columns,
        });
    }
    Table::new(rules.field_names(), sources)
}

/// The attached rows of the sources that have been merged so far.
#[derive(Default)]
struct MergedRows {
    rows: AttachedRows,
    places: BTreeMap<RecordName, String>,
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
        arrived: Option<SourceTable>,
    ) {
        let prior = &*history.state;
        let mut rows = AttachedRows::new();
        if arrived.is_none() || listed.mode == Mode::Upsert {
            let stored = of_source(&prior.attached, &listed.name);
            let kept = stored.filter(|(name, _)| !history.deleted.contains(name));
            rows.extend(kept.map(|(name, row)| (name.clone(), row.clone())));
        }

        let table = arrived.unwrap_or_default();
        let erasures = ErasureIndex::new(rules, &prior.erasures, &listed.name);
        for (position, id) in table.ids.iter().enumerate() {
            let name = RecordName::new(&listed.name, id);
            let (row, place) = read_row(rules, listed, &table, position);
            if !prior.attached.contains_key(&name)
                && erasures.covers_attached(&prior.erasures, id, &row)
            {
                continue;
            }
            if let Some(kept) = rows.get(&name)
                && carried_ids(kept).ne(carried_ids(&row))
            {
                *self.overwritten.entry(listed.name.clone()).or_default() += 1;
            }
            let place = place.unwrap_or_else(|| name.to_string());
            self.places.insert(name.clone(), place);
            rows.insert(name, row);
        }

        let stayed = inherit_carried_ids(&mut rows, of_source(&prior.attached, &listed.name));
        self.summaries.push(AttachedSummary {
            name: listed.name.clone(),
            rows: rows.len(),
            added: rows.len() - stayed,
            left: of_source(&prior.attached, &listed.name).count() - stayed,
            ..AttachedSummary::default()
        });
        self.rows.extend(rows);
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
        for listed in &rules.attached {
            let position = tables.iter().position(|table| table.name == listed.name);
            let arrived = position.map(|position| tables.swap_remove(position));
            merged.add_source(rules, history, listed, arrived);
        }
        let MergedRows {
            rows,
            places,
            mut summaries,
            overwritten,
        } = merged;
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
            places,
            summaries,
            overwritten,
        })
    }
}

/// Each entity with the ID of it that a row carries.
fn carried_ids(row: &AttachedRow) -> impl Iterator<Item = (&String, &String)> {
    row.carried_ids
        .iter()
        .map(|(entity, carried)| (entity, &carried.id))
}

/// All that a row says, whatever its id is.
fn content(row: &AttachedRow) -> impl Ord + use<> {
    let ids: Vec<(String, String)> = carried_ids(row)
        .map(|(entity, id)| (entity.clone(), id.clone()))
        .collect();
    (ids, row.values.clone(), row.rejects.clone())
}

/// Gives each row what earlier runs learnt about its carried IDs: the IDs that split from them, and
/// their records. Returns how many of the earlier rows are still there.
///
/// A row is known by its id and content, or else by its content alone. What is left over from
/// edited or removed rows goes to the new rows that carry the same ID.
fn inherit_carried_ids<'a>(
    rows: &mut AttachedRows,
    earlier: impl Iterator<Item = (&'a RecordName, &'a AttachedRow)>,
) -> usize {
    let mut stayed = 0;
    let mut missing = BTreeMap::<_, Vec<(&RecordName, &AttachedRow)>>::new();
    let mut continued = BTreeSet::new();
    for (name, before) in earlier {
        match rows
            .get_mut(name)
            .filter(|row| has_same_content(row, before))
        {
            Some(row) => {
                row.carried_ids.clone_from(&before.carried_ids);
                stayed += 1;
            }
            None => missing
                .entry(content(before))
                .or_default()
                .push((name, before)),
        }
    }
    if missing.is_empty() {
        return stayed;
    }

    for (name, row) in rows.iter_mut().filter(|(_, row)| is_unseen(row)) {
        if let Some((_, before)) = missing.get_mut(&content(row)).and_then(Vec::pop) {
            row.carried_ids.clone_from(&before.carried_ids);
            continued.insert(name.clone());
            stayed += 1;
        }
    }

    let mut orphans: HashMap<(&str, &str), Vec<&AttachedId>> = HashMap::default();
    for (name, before) in missing.into_values().flatten() {
        stayed += usize::from(rows.contains_key(name) && !continued.contains(name));
        for (entity, carried) in &before.carried_ids {
            orphans
                .entry((entity, &carried.id))
                .or_default()
                .push(carried);
        }
    }
    for (entity, carried) in rows.values_mut().flat_map(|row| &mut row.carried_ids) {
        if carried.reached.is_empty() {
            let earlier_ids = orphans
                .get(&(entity.as_str(), carried.id.as_str()))
                .cloned();
            for earlier in earlier_ids.unwrap_or_default() {
                absorb(carried, earlier);
            }
        }
    }
    stayed
}

fn has_same_content(a: &AttachedRow, b: &AttachedRow) -> bool {
    a.values == b.values && a.rejects == b.rejects && carried_ids(a).eq(carried_ids(b))
}

/// Whether no run has placed this row yet.
fn is_unseen(row: &AttachedRow) -> bool {
    row.carried_ids
        .values()
        .all(|carried| carried.reached.is_empty())
}

/// Adds to a carried ID the other IDs and the records that an earlier row's had come to stand for.
fn absorb(carried: &mut AttachedId, earlier: &AttachedId) {
    for (id, &since) in &earlier.reached {
        if *id != earlier.id {
            carried.reached.insert(id.clone(), since);
        }
    }
    carried.records.extend_from_slice(&earlier.records);
}
