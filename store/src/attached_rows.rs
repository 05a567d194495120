//! `idemlink_attached`: the attached rows. `idemlink_attachment` finds them by the clusters that
//! they apply to.

use std::collections::BTreeMap;

use idemlink_records::{
    AttachedRow, AttachedRows, AttachedRowsBuilder, Lists, RecordIx, RecordName,
};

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

/// So many keys are deleted at a time, which bounds the memory that they take.
const KEYS_AT_ONCE: usize = 100_000;

pub(crate) fn load(database: &mut dyn Backend) -> Result<AttachedRows, Fault> {
    let mut rows = AttachedRowsBuilder::default();
    let sql = "SELECT source, row_id, content FROM idemlink_attached";
    database.query(sql, &[], &mut |row| {
        let key = (row.required(0)?, row.required(1)?);
        Ok(rows.push_json(key, row.required(2)?)?)
    })?;
    Ok(rows.finish())
}

/// Loads the rows that apply to the cluster with this ID.
pub(crate) fn load_for_cluster(
    database: &mut dyn Backend,
    entity: &str,
    id: &str,
) -> Result<BTreeMap<RecordName, AttachedRow>, Fault> {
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
    let mut removed = Vec::new();
    let mut written = Vec::new();
    // These are rows of `old` and of `new` whose attachments are replaced.
    let mut untied = Vec::new();
    let mut tied = Vec::new();
    for (before, now) in old.names().outer_join(new.names()) {
        let [before, now] = [before, now].map(|row| row.map(RecordIx::index));
        let has_same_ties =
            before.map(|row| old.ties().json(row)) == now.map(|row| new.ties().json(row));
        let has_same_content =
            before.map(|row| old.contents().json(row)) == now.map(|row| new.contents().json(row));
        if now.is_none() {
            removed.extend(before);
        } else if !has_same_ties || !has_same_content {
            written.extend(now);
        }
        if !has_same_ties {
            untied.extend(before);
            tied.extend(now);
        }
    }

    delete(
        database,
        &ROWS,
        removed
            .into_iter()
            .map(|row| <[&str; 2]>::from(old.key(row))),
    )?;
    database.upsert_items(&ROWS, &written, |rows, batch| {
        for &row in rows {
            let (source, id) = new.key(row);
            batch.push_text(source);
            batch.push_text(id);
            batch.push_text(new.json(row).as_str());
        }
    })?;
    delete(
        database,
        &ATTACHMENT_KEYS,
        Attachments::of(old, &untied).iter(),
    )?;
    let added = Attachments::of(new, &tied);
    database.upsert_rows(
        &ATTACHMENTS,
        added.iter().map(|cells| cells.map(Cell::from)),
    )
}

fn delete<'a, const N: usize>(
    database: &mut dyn Backend,
    shape: &TableShape,
    mut keys: impl Iterator<Item = [&'a str; N]>,
) -> Result<(), Fault> {
    loop {
        let cells = Vec::from_iter(keys.by_ref().take(KEYS_AT_ONCE).flatten().map(Cell::from));
        if cells.is_empty() {
            return Ok(());
        }
        database.delete(shape, cells)?;
    }
}

/// What `idemlink_attachment` holds for some rows: an entry for each cluster that a row applies to.
struct Attachments<'a> {
    all: &'a AttachedRows,
    /// The rows, by the number of their ties.
    rows: Lists<usize>,
    /// By entity, each ID with the number of some ties that apply to it, in order.
    clusters: BTreeMap<String, Vec<(String, usize)>>,
}

impl<'a> Attachments<'a> {
    fn of(all: &'a AttachedRows, rows: &[usize]) -> Self {
        let ties = all.ties().select(rows.iter().copied());
        let mut clusters = BTreeMap::<String, Vec<_>>::new();
        for (number, applies) in ties.map_distinct(|ties| ties.applies).enumerate() {
            for (entity, ids) in applies {
                let ids = ids.into_iter().map(|id| (id, number));
                clusters.entry(entity).or_default().extend(ids);
            }
        }
        // Rows go into the table fastest in the order of its key.
        for of_entity in clusters.values_mut() {
            of_entity.sort_unstable();
        }
        let numbered = rows.iter().enumerate();
        let numbered = numbered.map(|(position, &row)| (ties.number(position), row));
        Self {
            all,
            rows: Lists::grouped(ties.distinct_count(), numbered),
            clusters,
        }
    }

    fn iter(&self) -> impl Iterator<Item = [&str; 4]> + Send {
        self.clusters.iter().flat_map(move |(entity, ids)| {
            ids.iter().flat_map(move |(id, ties)| {
                let keys = self.rows.get(*ties).iter().map(|&row| self.all.key(row));
                keys.map(move |(source, row_id)| [entity.as_str(), id, source, row_id])
            })
        })
    }
}
