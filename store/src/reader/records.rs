//! Reads records, present and departed.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::{Departed, RecordName};

use super::StoreReader;
use crate::backend::Row;
use crate::json::Few;
use crate::layout::Layout;
use crate::{Fault, by_name};

const SELECT_RECORDS: &str = "SELECT source, record_id, ids, fields FROM idemlink_record";

/// A record as the last run left it.
#[derive(Debug, Clone)]
pub struct StoredRecord {
    /// The record's source, and its id there.
    pub name: RecordName,
    /// By entity, the ID that the record holds and the name of the reason why, which is empty if it
    /// is alone. An entity in which it has no ID is left out.
    pub ids_and_reasons: BTreeMap<String, (String, String)>,
    /// By field, the record's values as typed.
    pub values: BTreeMap<String, Vec<String>>,
}

impl StoredRecord {
    fn read(layout: &Layout, row: &dyn Row) -> Result<Self, Fault> {
        let ids_and_reasons: Vec<Option<String>> = serde_json::from_str(row.required(2)?)?;
        let mut places = BTreeMap::new();
        for (entity, pair) in layout.entities.iter().zip(ids_and_reasons.chunks_exact(2)) {
            if let [Some(id), reason] = pair {
                let reason = reason.clone().unwrap_or_default();
                places.insert(entity.name.clone(), (id.clone(), reason));
            }
        }
        let cells: Vec<Few<String>> = serde_json::from_str(row.required(3)?)?;
        let values = cells.into_iter().map(Few::into_vec);
        Ok(Self {
            name: RecordName::new(row.required(0)?, row.required(1)?),
            ids_and_reasons: places,
            values: layout.fields.iter().cloned().zip(values).collect(),
        })
    }
}

impl StoreReader<'_> {
    /// Returns the record of this name, if the last run had one.
    pub fn record(&mut self, name: &RecordName) -> Result<Option<StoredRecord>, Fault> {
        let sql = format!("{SELECT_RECORDS} WHERE source = $1 AND record_id = $2");
        let mut records = self.database.collect(&sql, &by_name::key(name), |row| {
            StoredRecord::read(&self.layout, row)
        })?;
        Ok(records.pop())
    }

    /// Returns the records of these names, each once. A name that the store lacks is passed over.
    pub fn records<'n>(
        &mut self,
        names: impl IntoIterator<Item = &'n RecordName>,
    ) -> Result<Vec<StoredRecord>, Fault> {
        let sorted_names = Vec::from_iter(BTreeSet::from_iter(names));
        let select = format!("{SELECT_RECORDS} WHERE source = $1 AND record_id");
        by_name::collect(self.database, &select, &sorted_names, |row| {
            StoredRecord::read(&self.layout, row)
        })
    }

    /// Returns whether the last run had more than so many records.
    pub fn has_more_records_than(&mut self, count: usize) -> Result<bool, Fault> {
        let sql = "SELECT source FROM idemlink_record LIMIT 1 OFFSET $1";
        self.database.has_rows(sql, &[count.into()])
    }

    /// Visits every record, in order of source and id. This reads the whole table.
    pub fn for_each_record(&mut self, mut visit: impl FnMut(StoredRecord)) -> Result<(), Fault> {
        let sql = format!("{SELECT_RECORDS} ORDER BY source, record_id");
        self.database.query(&sql, &[], &mut |row| {
            visit(StoredRecord::read(&self.layout, row)?);
            Ok(())
        })
    }

    /// Returns the records that have left and are remembered with this ID. This scans all departed
    /// records.
    pub fn departed(&mut self, entity: &str, id: &str) -> Result<Vec<RecordName>, Fault> {
        // The pattern only narrows the search, since a value may have the ID's text too.
        let sql = "SELECT source, record_id, versions FROM idemlink_departed \
                   WHERE versions LIKE $1 ESCAPE '!'";
        let escaped_id = serde_json::to_string(id)?
            .replace('!', "!!")
            .replace('%', "!%")
            .replace('_', "!_");
        let pattern = format!("%{escaped_id}%");
        let candidates: Vec<(RecordName, Vec<Departed>)> =
            self.database
                .collect(sql, &[pattern.into()], by_name::read)?;

        let mut names = Vec::new();
        for (name, versions) in candidates {
            let mut held_ids = versions
                .iter()
                .filter_map(|version| version.ids.get(entity));
            if held_ids.any(|held| held == id) {
                names.push(name);
            }
        }
        Ok(names)
    }
}
