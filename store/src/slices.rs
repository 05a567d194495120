//! Loads and commits a *slice*: some whole partitions of the state, as a small state of their own.
//!
//! A slice's ledgers hold only its own IDs. The store knows an ID by its *age*, its position in the
//! whole ledger, so the slice keeps each one's age to write it back.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::{
    AttachedRows, ColumnBuilder, EntityState, IdHistory, IdIx, Reason, RecordName, SourceTable,
    State, Status, Table,
};

use crate::backend::{Access, Row};
use crate::id_rows::IdStamp;
use crate::layout::{EntityLayout, Layout};
use crate::{
    Addition, Commit, Fault, Index, Store, StoreError, StoreReader, StoredRecord, StoredState,
    attached_rows, by_name, digests, id_histories,
};

/// The rows of a slice, as far as they have been gathered.
#[derive(Default)]
pub struct SliceRows {
    /// The names of its records, present or not, and of its attached rows.
    pub names: BTreeSet<RecordName>,
    /// The records that are present, in any order.
    pub records: Vec<StoredRecord>,
    /// Its IDs, by entity.
    ids: BTreeMap<String, Vec<IdRow>>,
}

/// By entity, the age of each ID in a slice's ledger.
pub(crate) type Ages = BTreeMap<String, Vec<IdIx>>;

struct IdRow {
    age: IdIx,
    text: String,
    is_retired: bool,
    /// The ID that it was merged into, and the run that did so.
    merge: Option<(String, u32)>,
    stamp: IdStamp,
}

impl IdRow {
    /// Reads a row, with the members of its cluster.
    fn read(row: &dyn Row) -> Result<(Self, Vec<RecordName>), Fault> {
        let members: Vec<(String, String)> = serde_json::from_str(row.text(5)?.unwrap_or("[]"))?;
        let id = Self {
            age: IdIx(row.number_u32(0)?.unwrap_or(u32::MAX)),
            text: row.required_string(1)?,
            is_retired: row.text(2)?.is_none(),
            merge: row.string(3)?.zip(row.number_u32(4)?),
            stamp: IdStamp::read(row, 6)?,
        };
        let members = members
            .into_iter()
            .map(|(source, id)| RecordName { source, id });
        Ok((id, members.collect()))
    }
}

impl Store {
    /// Does what [`read`](Self::read) does, in a transaction that keeps other writers waiting, so that
    /// `work` may [commit a slice](StoreReader::commit_slice) of what it has read.
    pub fn read_to_write<T>(
        &mut self,
        work: impl FnOnce(&mut StoreReader) -> Result<T, Fault>,
    ) -> Result<T, StoreError> {
        self.with_reader(Access::Write, work)
    }
}

impl StoreReader<'_> {
    /// Adds some IDs of an entity to a slice, and returns the members of their clusters. An ID that was
    /// never given is passed over.
    pub fn add_ids(
        &mut self,
        rows: &mut SliceRows,
        entity: &str,
        ids: &[&str],
    ) -> Result<Vec<RecordName>, Fault> {
        let select = format!(
            "SELECT age, id, current_id, merged_into, merged_run, members, {} \
             FROM idemlink_id WHERE entity = $1 AND id",
            IdStamp::COLUMNS
        );
        let of_entity = rows.ids.entry(entity.to_owned()).or_default();
        let mut all_members = Vec::new();
        for (id, members) in self
            .database
            .collect_by_keys(&select, entity, ids, IdRow::read)?
        {
            of_entity.push(id);
            all_members.extend(members);
        }
        Ok(all_members)
    }

    /// Makes a state of the rows, with all that the history has under their names. It has the whole
    /// state's metadata, but no models and no erasures.
    pub fn load_slice(&mut self, mut rows: SliceRows) -> Result<StoredState, Fault> {
        let database = &mut *self.database;
        rows.records.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let names = Vec::from_iter(&rows.names);
        let mut ages = Ages::new();
        let mut id_stamps = BTreeMap::new();
        let mut entities = Vec::new();
        for layout in &self.layout.entities {
            let name = &layout.name;
            let mut ids = rows.ids.remove(name).unwrap_or_default();
            ids.sort_unstable_by_key(|id| id.age);
            let histories = id_histories::load_named(database, name, &names)?;
            entities.push(entity_of(layout, &ids, &rows.records, histories)?);
            ages.insert(name.clone(), ids.iter().map(|id| id.age).collect());
            id_stamps.insert(name.clone(), ids.iter().map(|id| id.stamp).collect());
        }

        // An attached source is none of the layout's.
        let sources = &self.layout.sources;
        let of_rows = rows
            .names
            .iter()
            .filter(|name| sources.iter().all(|source| source.name != name.source));
        let of_rows = Vec::from_iter(of_rows);
        // Only a job with an attached source remembers departed records.
        let has_attached = self.layout.metadata.sources.len() > sources.len();
        let maybe_departed = if has_attached { &names[..] } else { &[] };
        let upserts = &self.layout.metadata.upserts;
        let of_upserts = Vec::from_iter(
            rows.names
                .iter()
                .filter(|name| upserts.contains(&name.source)),
        );
        let state = State {
            table: table_of(&self.layout, &rows.records),
            entities,
            metadata: self.layout.metadata.clone(),
            attached: AttachedRows::from_iter(by_name::load_named(
                database,
                &attached_rows::ROWS,
                &of_rows,
            )?),
            departed: by_name::load_named(database, &by_name::DEPARTED, maybe_departed)?,
            file_rows: by_name::load_named(database, &by_name::FILE_ROWS, &of_upserts)?,
            ..State::default()
        };
        Ok(StoredState {
            value_digests: digests::of_values(&state.table),
            state,
            layout: self.layout.clone(),
            id_stamps,
            recent_rows: None,
            ages: Some(ages),
        })
    }

    /// Stores a run on a slice, and adds its entries to the index. `id_counts` has the number of IDs
    /// that each entity had before. Returns `false` if the index turned out to be damaged, and is gone.
    pub fn commit_slice(
        &mut self,
        commit: Commit,
        id_counts: &BTreeMap<String, usize>,
        index: &mut Index,
        addition: Addition,
    ) -> Result<bool, Fault> {
        let mut ages = commit.stored.ages.clone().expect("a slice has ages");
        for entity in &commit.state.entities {
            let ages = ages
                .get_mut(&entity.name)
                .expect("an update adds no entity");
            let new_ids = entity.ledger.len() - ages.len();
            ages.extend((id_counts[&entity.name]..).take(new_ids).map(IdIx::new));
        }
        let changed_rows = commit.write_slice(self.database, &ages)?;
        index.extend(self.database, addition, index.recent_rows() + changed_rows)
    }
}

/// The table of some records, which are in order. It has every source, even if with no rows.
fn table_of(layout: &Layout, records: &[StoredRecord]) -> Table {
    let mut sources = Vec::new();
    for source in &layout.sources {
        let start = records.partition_point(|record| record.name.source < source.name);
        let end = records.partition_point(|record| record.name.source <= source.name);
        let records = &records[start..end];
        let columns = layout
            .fields
            .iter()
            .zip(&source.has_column)
            .map(|(field, has_column)| {
                let mut column = has_column.then(ColumnBuilder::default)?;
                for record in records {
                    column.push_row(
                        record
                            .values
                            .get(field)
                            .into_iter()
                            .flatten()
                            .map(String::as_str),
                    );
                }
                Some(column.finish())
            });
        sources.push(SourceTable {
            name: source.name.clone(),
            ids: records.iter().map(|record| &record.name.id).collect(),
            columns: columns.collect(),
        });
    }
    Table::new(layout.fields.clone(), sources)
}

/// One entity's part of a slice. The IDs are in order of age, and the histories know them by that.
fn entity_of(
    layout: &EntityLayout,
    ids: &[IdRow],
    records: &[StoredRecord],
    histories: BTreeMap<RecordName, IdHistory>,
) -> Result<EntityState, Fault> {
    let damaged = || Fault::Damaged(format!("some IDs or rules of `{}` are gone", layout.name));
    let places = BTreeMap::from_iter(
        ids.iter()
            .map(|id| id.text.as_str())
            .zip(IdIx::all(ids.len())),
    );
    let place_of = |text: &str| places.get(text).copied().ok_or_else(damaged);
    let mut entity = EntityState {
        name: layout.name.clone(),
        rule_names: layout.rules.clone(),
        fingerprint: layout.fingerprint,
        dormant: layout.golden.is_none(),
        ..EntityState::default()
    };
    for id in ids {
        let status = match &id.merge {
            Some((into, run)) => Status::Merged {
                into: place_of(into)?,
                run: *run,
            },
            None if id.is_retired => Status::Retired,
            None => Status::Live,
        };
        entity.ledger.push(&id.text, status);
    }
    for record in records {
        let (id, reason) = match record.ids_and_reasons.get(&layout.name) {
            Some((id, reason)) => (Some(place_of(id)?), reason.as_str()),
            None => (None, ""),
        };
        entity.assigned_ids.push(id);
        entity
            .reasons
            .push(Reason::named(reason, &layout.rules).ok_or_else(damaged)?);
    }

    let place_by_age = |age| ids.binary_search_by_key(&age, |id| id.age).map(IdIx::new);
    for (name, history) in histories {
        if history.ids().any(|age| place_by_age(age).is_err()) {
            return Err(damaged());
        }
        let history = history.renumbered(|age| place_by_age(age).expect("it was just found"));
        entity.histories.insert(name, history);
    }
    Ok(entity)
}
