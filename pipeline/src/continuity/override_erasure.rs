//! Takes the values of forgotten records out of the log of overrides.

use std::collections::BTreeSet;

use foldhash::HashSet;
use idemlink_fields::Notation;
use idemlink_records::{Override, RecordIx, RecordName, State, Table};

use crate::cleaning::clean_cell;
use crate::statistics::recall_notation;
use crate::versions::VersionReader;

/// Erases what overrides may say of the records that are being forgotten: the notes on their clusters, and
/// each value that one of them has too. Where a cluster has no other record, all its values go.
pub(super) fn erase_overrides(
    reader: VersionReader,
    state: &mut State,
    names: &BTreeSet<RecordName>,
) {
    let forgotten = Vec::from_iter(names.iter().filter_map(|name| state.table.find(name)));
    for entity in &state.entities {
        let ledger = &entity.ledger;
        let departures = names
            .iter()
            .filter_map(|name| entity.histories.get(name)?.departure.as_ref());
        let held = forgotten
            .iter()
            .filter_map(|&record| entity.assigned_ids[record]);
        let their_ids = held.chain(departures.map(|departure| ledger.last_forward(departure.id)));
        let their_ids = HashSet::from_iter(their_ids);
        let places = ledger.places(
            &state
                .overrides
                .iter()
                .map(|entry| entry.id.as_str())
                .collect(),
        );

        for entry in state
            .overrides
            .iter_mut()
            .filter(|entry| entry.entity == entity.name)
        {
            let id = places
                .get(entry.id.as_str())
                .map(|&id| ledger.last_forward(id));
            if id.is_none_or(|id| !their_ids.contains(&id)) {
                continue;
            }
            let mut members = RecordIx::all(state.table.len())
                .filter(|&record| entity.assigned_ids[record] == id);
            let has_others = members.any(|record| !forgotten.contains(&record));
            let is_theirs = |&record: &RecordIx| has_value(reader, &state.table, record, entry);
            if !has_others || forgotten.iter().any(is_theirs) {
                entry.value = None;
            }
            entry.note = None;
        }
    }
}

/// Whether a record has any of the values that an override sets.
fn has_value(reader: VersionReader, table: &Table, record: RecordIx, entry: &Override) -> bool {
    let column = table.positions_of(std::slice::from_ref(&entry.field))[0];
    let Some((field, column)) = reader.rules.field(&entry.field).zip(column) else {
        return false;
    };
    let cleaner = &reader.preparer.cleaners[field];
    let (source, _) = table.key(record);
    let notation = recall_notation(reader.rules, &reader.preparer.statistics, source, field);
    let own = clean_cell(cleaner, notation, table.texts(record, column));
    let set = clean_cell(
        cleaner,
        Notation::default(),
        entry.value.as_deref().into_iter(),
    );
    set.iter().any(|value| own.contains(value))
}
