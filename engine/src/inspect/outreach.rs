//! What has come back about a cluster, and which lists it goes out on.

use std::collections::BTreeMap;

use idemlink_fields::{Cleaner, FieldType, Reading};
use idemlink_records::{AttachedRow, RecordName};
use idemlink_rules::Entity;
use idemlink_store::StoredId;
use serde::Serialize;

use super::Inspector;
use crate::Result;

/// A cluster's attached rows, such as the outcomes of calls, and the exports that list it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Outreach {
    /// The cluster's ID.
    pub id: String,
    /// The attached rows that apply to it, in the order in which they came: by their run, then by
    /// any date that they have, and then by their id.
    pub attached: Vec<AttachedView>,
    /// Its status in each export of its entity.
    pub exports: Vec<ExportStatus>,
}

/// An attached row that applies to a cluster.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct AttachedView {
    /// The row's name, as `forget` takes it.
    pub record: String,
    /// The name of its source.
    pub source: String,
    /// The run that first saw it, unless that was before the store had format 2.
    pub run: Option<u32>,
    /// The IDs that it carries. They differ from the cluster's after a merge or a split, or for
    /// another entity.
    pub ids: Vec<String>,
    /// Its raw values, by the field's name.
    pub values: BTreeMap<String, Vec<String>>,
    /// The raw values that it keeps out of the golden record, by the field's name.
    pub rejects: BTreeMap<String, Vec<String>>,
}

/// Whether an export lists a cluster.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ExportStatus {
    /// The export's name.
    pub export: String,
    /// Whether the last run wrote the cluster to it.
    pub is_included: bool,
    /// The export's `where`, as the last run had it.
    pub filter: Option<String>,
    /// The parts of that `where` which left the cluster out. A part is what its outermost `and`
    /// joins.
    pub failed_parts: Vec<String>,
}

impl Inspector<'_, '_> {
    pub(super) fn outreach(&mut self, entity: &Entity, cluster: &StoredId) -> Result<Outreach> {
        let exports = cluster.exports.iter().map(|listing| ExportStatus {
            export: listing.export.clone(),
            is_included: listing.is_included,
            filter: listing.filter.clone(),
            failed_parts: listing.failed_parts.clone(),
        });
        let mut rows = Vec::from_iter(self.store.attached(&entity.name, &cluster.id)?);
        // Of two ids that are numbers, the shorter is the lower.
        rows.sort_by_cached_key(|(name, row)| {
            (first_run(row), self.dates_of(name, row), name.id.len())
        });
        let attached = rows.into_iter().map(|(name, row)| AttachedView {
            record: name.to_string(),
            source: name.source,
            run: first_run(&row),
            ids: row
                .carried_ids
                .into_values()
                .map(|carried| carried.id)
                .collect(),
            values: row.values,
            rejects: row.rejects,
        });
        Ok(Outreach {
            id: cluster.id.clone(),
            attached: attached.collect(),
            exports: exports.collect(),
        })
    }

    /// The dates of an attached row, cleaned as the run cleaned them, and so in a form that sorts.
    fn dates_of(&self, name: &RecordName, row: &AttachedRow) -> Vec<String> {
        let statistics = &self.preparer().statistics;
        let mut dates = Vec::new();
        for field in &self.rules.fields {
            if field.cleaning.field_type == FieldType::Date
                && let Some(texts) = row.values.get(&field.name)
            {
                let cleaner = Cleaner::new(&field.cleaning, statistics.year);
                let notation = statistics.notation(&name.source, &field.name);
                for text in texts {
                    let mut date = String::new();
                    if cleaner.clean(text, notation.unwrap_or_default(), &mut date)
                        == Reading::Value
                    {
                        dates.push(date);
                    }
                }
            }
        }
        dates
    }
}

fn first_run(row: &AttachedRow) -> Option<u32> {
    row.carried_ids
        .values()
        .filter_map(|carried| carried.first_run)
        .min()
}
