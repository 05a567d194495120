//! `idemlink_change`: what each run did to IDs, such as merging them or moving a record.
//!
//! The creation of an ID has no row here, since the ID's own row says which run created it.

use idemlink_records::{Change, EntityResult, EntityState, State};

use crate::backend::{Backend, TableShape};
use crate::{Cell, Fault};

pub(crate) const CHANGES: TableShape = TableShape {
    name: "idemlink_change",
    columns: &[
        "run",
        "position",
        "entity",
        "change",
        "id",
        "to_id",
        "cause",
        "source",
        "record_id",
    ],
    key: 2,
};

/// Adds the changes of the run that made `state`.
pub(crate) fn save(
    database: &mut dyn Backend,
    state: &State,
    results: &[EntityResult],
) -> Result<(), Fault> {
    let entities = state.entities.iter().zip(results);
    let changes = entities.flat_map(|(entity, result)| {
        let changes = result.changes_but_creations().enumerate();
        changes.map(move |(index, change)| (entity, change, result.causes.get(index)))
    });
    let rows = changes
        .enumerate()
        .map(|(position, (entity, change, cause))| {
            row(state, position, entity, change, cause.map(AsRef::as_ref))
        });
    database.upsert_rows(&CHANGES, rows)
}

fn row(
    state: &State,
    position: usize,
    entity: &EntityState,
    change: &Change,
    cause: Option<&str>,
) -> [Cell; 9] {
    let (source, record_id) = change.record.map(|record| state.table.key(record)).unzip();
    [
        state.metadata.run.into(),
        position.into(),
        entity.name.as_str().into(),
        change.kind.name().into(),
        entity.ledger.text(change.id).into(),
        change.to.map(|to| entity.ledger.text(to)).into(),
        cause.into(),
        source.into(),
        record_id.into(),
    ]
}
