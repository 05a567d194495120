//! Copies some whole partitions out of a state that is in memory.

use idemlink_records::{EntityState, IdIx, RecordIx, RecordName, RunMetadata, State, Status};

/// The state of these records, absent names and IDs. The records and each entity's IDs are in order.
/// It has no models and no erasures.
pub(super) fn slice_of(
    state: &State,
    records: &[RecordIx],
    absent: &[&RecordName],
    ids: &[Vec<IdIx>],
) -> State {
    let table = state.table.copy_of(records);
    let has_histories = state
        .entities
        .iter()
        .any(|entity| !entity.histories.is_empty());
    let mut names = Vec::from_iter(absent.iter().copied().cloned());
    if has_histories || !state.departed.is_empty() {
        names.extend(RecordIx::all(table.len()).map(|record| table.name(record)));
    }

    let entities = state.entities.iter().zip(ids);
    let departed = names
        .iter()
        .filter_map(|name| Some((name.clone(), state.departed.get(name)?.clone())));
    let attached = absent
        .iter()
        .filter_map(|&name| Some((name.clone(), state.attached.get(name)?)));
    State {
        entities: entities
            .map(|(entity, ids)| entity_slice(entity, records, &names, ids))
            .collect(),
        metadata: metadata_for_stages(&state.metadata),
        departed: departed.collect(),
        attached: attached.collect(),
        table,
        ..State::default()
    }
}

fn entity_slice(
    entity: &EntityState,
    records: &[RecordIx],
    names: &[RecordName],
    ids: &[IdIx],
) -> EntityState {
    let renumbered = |id: IdIx| {
        let position = ids.binary_search(&id);
        IdIx::new(position.expect("a partition has every ID that its records and IDs name"))
    };
    let assigned_ids = records
        .iter()
        .map(|&record| entity.assigned_ids[record].map(renumbered));
    let histories = names.iter().filter_map(|name| {
        Some((
            name.clone(),
            entity.histories.get(name)?.renumbered(renumbered),
        ))
    });
    let mut slice = EntityState {
        name: entity.name.clone(),
        assigned_ids: assigned_ids.collect(),
        reasons: records
            .iter()
            .map(|&record| entity.reasons[record])
            .collect(),
        rule_names: entity.rule_names.clone(),
        fingerprint: entity.fingerprint,
        dormant: entity.dormant,
        histories: histories.collect(),
        ..EntityState::default()
    };
    for &id in ids {
        let status = match entity.ledger.statuses[id] {
            Status::Merged { into, run } => Status::Merged {
                into: renumbered(into),
                run,
            },
            status @ (Status::Live | Status::Retired) => status,
        };
        slice.ledger.push(entity.ledger.text(id), status);
    }
    slice
}

fn metadata_for_stages(metadata: &RunMetadata) -> RunMetadata {
    RunMetadata {
        // There may be thousands of crowded values, and the stages take them from `Fitted`.
        crowded: Default::default(),
        sources: metadata.sources.clone(),
        accepted_mixed: metadata.accepted_mixed.clone(),
        upserts: metadata.upserts.clone(),
        renumbering: metadata.renumbering.clone(),
        id_floors: metadata.id_floors.clone(),
        first_names: metadata.first_names.clone(),
        updated_columns: metadata.updated_columns.clone(),
        ..*metadata
    }
}
