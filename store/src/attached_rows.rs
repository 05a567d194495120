//! `idemlink_attached`: the attached rows. `idemlink_attachment` finds them by the clusters that
//! they apply to.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::{AttachedRow, RecordName};

use crate::backend::{Backend, TableShape};
use crate::{Cell, Fault, by_name};

pub(crate) const ROWS: TableShape = TableShape {
    name: "idemlink_attached",
    columns: &["source", "row_id", "content"],
    key: 2,
};
/// The shape for adding attachments. It names no key, since a row has nothing else to update.
const ATTACHMENTS: TableShape = TableShape {
    name: "idemlink_attachment",
    columns: &["entity", "id", "source", "row_id"],
    key: 0,
};
/// The shape for deleting attachments, by all their columns.
const ATTACHMENT_KEYS: TableShape = TableShape {
    key: 4,
    ..ATTACHMENTS
};

type AttachedRows = BTreeMap<RecordName, AttachedRow>;

pub(crate) fn load(database: &mut dyn Backend) -> Result<AttachedRows, Fault> {
    by_name::load(database, &ROWS)
}

/// Loads the rows that apply to the cluster with this ID.
pub(crate) fn load_for_cluster(
    database: &mut dyn Backend,
    entity: &str,
    id: &str,
) -> Result<AttachedRows, Fault> {
    let sql = "SELECT source, row_id, content FROM idemlink_attachment \
               JOIN idemlink_attached USING (source, row_id) WHERE entity = $1 AND id = $2";
    let rows = database.collect(sql, &[entity.into(), id.into()], by_name::read)?;
    Ok(rows.into_iter().collect())
}

/// Writes the rows and attachments in which `new` differs from `old`, which is what is stored.
pub(crate) fn save(
    database: &mut dyn Backend,
    old: &AttachedRows,
    new: &AttachedRows,
) -> Result<(), Fault> {
    by_name::save(database, &ROWS, old, new)?;

    let old_attachments = attachments(old);
    let new_attachments = attachments(new);
    let removed = old_attachments.difference(&new_attachments);
    let removed_keys = removed.flat_map(|cells| cells.map(Cell::from));
    database.delete(&ATTACHMENT_KEYS, removed_keys.collect())?;
    let added = new_attachments.difference(&old_attachments);
    database.upsert_rows(&ATTACHMENTS, added.map(|cells| cells.map(Cell::from)))
}

/// Returns what `idemlink_attachment` holds for these rows: one entry for each cluster that a row
/// applies to.
fn attachments(rows: &AttachedRows) -> BTreeSet<[&str; 4]> {
    let mut attachments = BTreeSet::new();
    for (name, row) in rows {
        for (entity, ids) in &row.applies {
            for id in ids {
                attachments.insert([entity, id, &name.source, &name.id].map(String::as_str));
            }
        }
    }
    attachments
}
