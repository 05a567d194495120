//! Reads IDs, with their clusters and golden records.

use std::collections::BTreeMap;

use idemlink_records::{AttachedRow, RecordName};
use serde::de::DeserializeOwned;

use super::StoreReader;
use crate::backend::Row;
use crate::id_rows::ExportCell;
use crate::json::Few;
use crate::layout::GoldenLayout;
use crate::{Fault, attached_rows};

/// An ID as the last run left it, with its cluster if it is in use.
#[derive(Debug, Clone)]
pub struct StoredId {
    /// The ID's text, such as `H0000010`.
    pub id: String,
    /// The ID's position in its entity's ledger: the lower, the older.
    pub age: u32,
    /// The run that created the ID, if a run of this store did.
    pub created_run: Option<u32>,
    /// The live ID that this one is, or forwards to. A retired ID has none.
    pub current_id: Option<String>,
    /// The ID that this one was merged into, and in which run.
    pub merged: Option<(String, u32)>,
    /// The ID of the cluster that this one is within, if its entity is within another.
    pub parent_id: Option<String>,
    /// The cluster's records. There are none unless the ID is in use.
    pub members: Vec<RecordName>,
    /// The golden record: each column's name, its value, and the records that gave that value.
    pub golden: Vec<(String, Option<String>, Vec<RecordName>)>,
    /// How the cluster fared in each export of the entity. This is empty unless the ID is in use.
    pub exports: Vec<StoredListing>,
}

/// Whether the last run wrote a cluster to an export, and if not, why.
#[derive(Debug, Clone)]
pub struct StoredListing {
    /// The export's name.
    pub export: String,
    /// Whether the export has the cluster.
    pub is_included: bool,
    /// The export's `where` in that run.
    pub filter: Option<String>,
    /// The parts of that `where` which the cluster failed.
    pub failed_parts: Vec<String>,
}

impl StoredListing {
    /// Reads the export at this position from an ID's `exports` array.
    fn read(layout: &GoldenLayout, cells: &[ExportCell<String>], position: usize) -> Option<Self> {
        let (name, _) = &layout.exports[position];
        let is_included = matches!(cells.get(position)?, ExportCell::Listing(Some(_)));
        let filter = layout.export_filters.get(name);
        let mut failed_parts = Vec::new();
        if let Some(filter) = filter
            && let Some(ExportCell::FailedParts(bits)) = cells.get(layout.exports.len() + position)
        {
            for (bit, part) in filter.parts.iter().enumerate() {
                if bits & (1 << bit) != 0 {
                    failed_parts.push(part.clone());
                }
            }
        }
        Some(Self {
            export: name.clone(),
            is_included,
            filter: filter.map(|filter| filter.text.clone()),
            failed_parts,
        })
    }
}

impl StoredId {
    /// `layout` is `None` for a dormant entity, which has no golden records.
    fn read(layout: Option<&GoldenLayout>, row: &dyn Row) -> Result<Self, Fault> {
        let members: Vec<RecordName> = json_list(row, 4)?
            .into_iter()
            .map(|(source, id)| RecordName { source, id })
            .collect();
        let values: Vec<Option<String>> = json_list(row, 5)?;
        let origins: Vec<Few<usize>> = json_list(row, 6)?;
        let export_cells: Vec<ExportCell<String>> = json_list(row, 8)?;

        let mut golden = Vec::new();
        let mut exports = Vec::new();
        if let Some(layout) = layout {
            let mut origins = origins.into_iter();
            for (column, value) in layout.columns.iter().zip(values) {
                // The counts come last, and have no origins.
                let positions = origins.next().map(Few::into_vec).unwrap_or_default();
                let records = positions
                    .into_iter()
                    .filter_map(|position| members.get(position).cloned())
                    .collect();
                golden.push((column.clone(), value, records));
            }
            for position in 0..layout.exports.len() {
                exports.extend(StoredListing::read(layout, &export_cells, position));
            }
        }
        Ok(Self {
            id: row.required_string(7)?,
            age: row.number_u32(0)?.unwrap_or(0),
            created_run: row.number_u32(1)?,
            current_id: row.string(2)?,
            merged: row.string(9)?.zip(row.number_u32(10)?),
            parent_id: row.string(3)?,
            members,
            golden,
            exports,
        })
    }
}

/// Reads a cell that holds a JSON array. A null cell has no items.
fn json_list<T: DeserializeOwned>(row: &dyn Row, column: usize) -> Result<Vec<T>, Fault> {
    Ok(serde_json::from_str(row.text(column)?.unwrap_or("[]"))?)
}

impl StoreReader<'_> {
    /// Returns this ID of the entity, whether live, merged or retired, if it was ever given.
    pub fn id(&mut self, entity: &str, id: &str) -> Result<Option<StoredId>, Fault> {
        Ok(self.ids(entity, &[id])?.pop())
    }

    /// Returns these IDs of the entity, in no order. One that was never given is passed over.
    pub fn ids(&mut self, entity: &str, ids: &[&str]) -> Result<Vec<StoredId>, Fault> {
        let select = "SELECT age, created_run, current_id, parent_id, members, golden, origins, \
                      id, exports, merged_into, merged_run FROM idemlink_id WHERE entity = $1 AND id";
        let entity_layout = self.layout.entity(entity);
        let golden = entity_layout.and_then(|layout| layout.golden.as_ref());
        self.database
            .collect_by_keys(select, entity, ids, |row| StoredId::read(golden, row))
    }

    /// Returns the attached rows that apply to the cluster with this ID.
    pub fn attached(
        &mut self,
        entity: &str,
        id: &str,
    ) -> Result<BTreeMap<RecordName, AttachedRow>, Fault> {
        attached_rows::load_for_cluster(self.database, entity, id)
    }
}
