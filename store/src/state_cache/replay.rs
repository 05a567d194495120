//! Applies stored rows to a state cache: the recent rows to one that was loaded, or all rows to an
//! empty one.

use std::borrow::Cow;

use idemlink_records::{IdIx, Interner, Reason, Status, Texts, merge_sorted};
use serde::Deserialize;

use super::{EntityCache, StateCache};
use crate::Fault;
use crate::backend::{Backend, Row};
use crate::id_rows::IdStamp;
use crate::layout::Layout;

impl StateCache<'_> {
    /// Applies the rows of these two tables or views, and returns how many there were.
    pub(super) fn replay(
        &mut self,
        database: &mut dyn Backend,
        layout: &Layout,
        id_table: &str,
        record_table: &str,
    ) -> Result<usize, Fault> {
        self.entities
            .resize_with(layout.entities.len(), Default::default);
        // The IDs come first, because a record's row refers to them by their text.
        let mut row_count = 0;
        let mut id_indexes = Vec::new();
        for (entity, entity_layout) in self.entities.iter_mut().zip(&layout.entities) {
            let rows = IdRow::load_all(database, id_table, &entity_layout.name)?;
            id_indexes.push(entity.replay_ids(&entity_layout.name, &rows)?);
            row_count += rows.len();
        }
        row_count += self.replay_records(database, record_table, layout, &id_indexes)?;
        Ok(row_count)
    }

    /// Applies the records' rows, and returns how many there were.
    ///
    /// Each row's digest, IDs and reasons are first appended to the cache's lists. A merge of the
    /// sorted record ids then says which items of those lists stay, and in what order.
    fn replay_records(
        &mut self,
        database: &mut dyn Backend,
        table: &str,
        layout: &Layout,
        id_indexes: &[Interner],
    ) -> Result<usize, Fault> {
        let cached_count = self.value_digests.len();
        let mut cached_sources = Vec::new();
        let mut start = 0;
        for (name, ids) in std::mem::take(&mut self.sources) {
            let count = ids.len();
            cached_sources.push(CachedSource { name, start, ids });
            start += count;
        }

        let sql = format!(
            "SELECT record_id, digest, ids, CAST(length(substr(fields, 1, 1)) AS BIGINT) \
             FROM {table} WHERE source = $1 ORDER BY record_id"
        );
        let mut kept_items: Vec<u32> = Vec::with_capacity(cached_count);
        for source in &layout.sources {
            let mut rows = SourceRows {
                start: self.value_digests.len(),
                ids: Texts::default(),
                is_deletion: Vec::new(),
            };
            database.query(&sql, &[source.name.as_str().into()], &mut |row| {
                rows.ids.push(row.required(0)?);
                let digest = row.number(1)?.unwrap_or_default() as u64;
                self.value_digests.to_mut().push(digest);
                rows.is_deletion.push(row.number(3)?.is_none());
                self.push_ids_and_reasons(row.required(2)?, layout, id_indexes)
            })?;
            let cached = CachedSource::take(&mut cached_sources, &source.name);
            let ids = cached.merge(&rows, &mut kept_items);
            self.sources.push((source.name.clone(), Cow::Owned(ids)));
        }

        let row_count = self.value_digests.len() - cached_count;
        keep_in_order(&mut self.value_digests, &kept_items);
        for entity in &mut self.entities {
            keep_in_order(&mut entity.assigned_ids, &kept_items);
            keep_in_order(&mut entity.reasons, &kept_items);
        }
        Ok(row_count)
    }

    /// Appends one record's ID and reason to each entity. `json` is the record's `ids` cell, which
    /// has those two items for each entity in turn, or none at all in a deletion.
    fn push_ids_and_reasons(
        &mut self,
        json: &str,
        layout: &Layout,
        id_indexes: &[Interner],
    ) -> Result<(), Fault> {
        let items: Vec<Option<JsonText>> = serde_json::from_str(json)?;
        let damaged = || Fault::Damaged(format!("a record has the unknown IDs or rules {json}"));
        if !items.is_empty() && items.len() != 2 * id_indexes.len() {
            return Err(damaged());
        }
        for (position, entity) in self.entities.iter_mut().enumerate() {
            let id = match text_at(&items, 2 * position) {
                Some(text) => Some(IdIx(id_indexes[position].find(text).ok_or_else(damaged)?)),
                None => None,
            };
            entity.assigned_ids.to_mut().push(id);

            let reason_name = text_at(&items, 2 * position + 1).unwrap_or("");
            let reason = Reason::named(reason_name, &layout.entities[position].rules);
            entity.reasons.to_mut().push(reason.ok_or_else(damaged)?);
        }
        Ok(())
    }
}

/// The cells of an ID's row that the state cache holds.
struct IdRow {
    id: IdIx,
    text: Box<str>,
    stamp: IdStamp,
    /// The ID's status, unless it was merged.
    status: Status,
    /// The ID that this one was merged into, and the run that did so.
    merge: Option<(Box<str>, u32)>,
}

impl IdRow {
    /// Loads an entity's rows, in the order of its ledger.
    fn load_all(database: &mut dyn Backend, table: &str, entity: &str) -> Result<Vec<Self>, Fault> {
        let sql = format!(
            "SELECT age, id, current_id, merged_into, merged_run, {} \
             FROM {table} WHERE entity = $1",
            IdStamp::COLUMNS
        );
        let mut rows = database.collect(&sql, &[entity.into()], Self::read)?;
        rows.sort_unstable_by_key(|row| row.id);
        Ok(rows)
    }

    fn read(row: &dyn Row) -> Result<Self, Fault> {
        Ok(Self {
            stamp: IdStamp::read(row, 5)?,
            status: match row.text(2)? {
                Some(_) => Status::Live,
                None => Status::Retired,
            },
            merge: row.text(3)?.map(Box::from).zip(row.number_u32(4)?),
            id: IdIx(row.number_u32(0)?.unwrap_or(u32::MAX)),
            text: row.required(1)?.into(),
        })
    }
}

impl EntityCache<'_> {
    /// Applies the rows of an entity's IDs, and returns an index from each ID's text to its
    /// position in the ledger.
    fn replay_ids(&mut self, entity: &str, rows: &[IdRow]) -> Result<Interner, Fault> {
        let damaged = || Fault::Damaged(format!("some IDs of `{entity}` are gone"));
        let ledger = self.ledger.to_mut();
        let stamps = self.stamps.to_mut();
        for row in rows {
            if row.id.index() == ledger.len() {
                ledger.push(&row.text, row.status);
                stamps.push(row.stamp);
            }
            *stamps.get_mut(row.id.index()).ok_or_else(damaged)? = row.stamp;
            ledger.statuses[row.id] = row.status;
        }

        let mut id_index = Interner::default();
        id_index.reserve(ledger.len());
        id_index.intern_all(ledger.ids.iter(), &mut Vec::new());

        // A merge names its target by text, so it can be resolved only now that all IDs are known.
        for row in rows {
            if let Some((target, run)) = &row.merge {
                let into = IdIx(id_index.find(target).ok_or_else(damaged)?);
                ledger.statuses[row.id] = Status::Merged { into, run: *run };
            }
        }
        Ok(id_index)
    }
}

/// A source's records as the cache had them.
#[derive(Default)]
struct CachedSource<'a> {
    name: String,
    /// The position of its first record in the cache's lists.
    start: usize,
    ids: Cow<'a, Texts>,
}

/// The rows of one source that are being applied, in order of record id.
struct SourceRows {
    /// The position of the first row's items in the cache's lists.
    start: usize,
    ids: Texts,
    is_deletion: Vec<bool>,
}

impl CachedSource<'_> {
    /// Removes the source of this name from the list. One that is not there has no records.
    fn take(sources: &mut Vec<Self>, name: &str) -> Self {
        match sources.iter().position(|source| source.name == name) {
            Some(position) => sources.swap_remove(position),
            None => Self::default(),
        }
    }

    /// Returns the ids that the source has once the rows are applied. For each of them, this adds
    /// to `kept_items` the position of its items in the cache's lists.
    fn merge(&self, rows: &SourceRows, kept_items: &mut Vec<u32>) -> Texts {
        let mut ids = Texts::sized_like(&self.ids);
        for positions in merge_sorted(self.ids.iter(), rows.ids.iter()) {
            let (id, item) = match positions {
                (_, Some(row)) if !rows.is_deletion[row] => (rows.ids.get(row), rows.start + row),
                (Some(cached), None) => (self.ids.get(cached), self.start + cached),
                _ => continue,
            };
            ids.push(id);
            kept_items.push(item as u32);
        }
        ids
    }
}

/// Replaces a list by its items at these positions.
fn keep_in_order<T: Copy>(items: &mut Cow<[T]>, positions: &[u32]) {
    *items = positions
        .iter()
        .map(|&position| items[position as usize])
        .collect();
}

/// A JSON string, which is borrowed unless it has escapes.
#[derive(Deserialize)]
struct JsonText<'a>(#[serde(borrow)] Cow<'a, str>);

fn text_at<'a>(items: &'a [Option<JsonText>], position: usize) -> Option<&'a str> {
    Some(&items.get(position)?.as_ref()?.0)
}
