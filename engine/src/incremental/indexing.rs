//! Gives the store's index the entries of a run.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use idemlink_pipeline::counter::IdCounter;
use idemlink_pipeline::fitted::Fitted;
use idemlink_pipeline::guards::counts::Counts;
use idemlink_pipeline::partition::ties::{Node, for_each_new_tie};
use idemlink_pipeline::prepare::Prepared;
use idemlink_pipeline::versions::{VersionReader, VersionsBuilder};
use idemlink_records::{FieldIx, RecordIx, State, Table};
use idemlink_store::{Addition, IndexEntries, Store};
use rayon::prelude::*;

use super::context::{Notes, fit, settings_digest};
use super::signatures::{self, Found, Passes};
use crate::error::Result;
use crate::linker::Linker;
use crate::outcome::Outcome;

const RECORDS_PER_TASK: usize = 8_192;

/// Brings the index up to a whole run that was just committed. `prior` is the state that the run found
/// in the store. The run stands in any case, so a failure is only logged.
pub(crate) fn index_whole_run(
    store: &mut Store,
    linker: &Linker,
    prior: &State,
    outcome: &Outcome,
    is_update: bool,
) {
    if let Err(error) = try_to_index(store, linker, prior, outcome, is_update) {
        tracing::warn!("The next update will take as long as a run: {error}");
    }
}

fn try_to_index(
    store: &mut Store,
    linker: &Linker,
    prior: &State,
    outcome: &Outcome,
    is_update: bool,
) -> Result<()> {
    let rules = &linker.rules;
    let state = &outcome.resolution.state;
    // Only a job that takes updates pays for an index.
    let earlier = store.read(|store| store.index(prior.metadata.run, None))?;
    if !rules.takes_updates() && !is_update && earlier.is_none() {
        return Ok(());
    }
    let Some(fitted) = fit(rules, &state.metadata, &state.models) else {
        return Ok(());
    };
    let mut model_records = BTreeMap::new();
    for entity in &outcome.summary().entities {
        model_records.extend(
            entity
                .model
                .iter()
                .map(|model| (entity.name.clone(), model.records)),
        );
    }
    let notes = notes_of(linker, state, model_records);

    let earlier = earlier.filter(|index| {
        let has_same_settings = Notes::of(index).is_some_and(|old| old.settings == notes.settings);
        has_same_settings && outcome.arrived.is_some() && !index.is_worn()
    });
    let entries = match earlier {
        Some(_) => entries_added(&fitted, prior, outcome),
        None => entries_of(&fitted, &State::default(), state, &state.table),
    };
    let addition = Addition {
        run: state.metadata.run,
        entries,
        notes: notes.to_text(),
    };
    Ok(store.save_index(earlier, addition)?)
}

fn notes_of(linker: &Linker, state: &State, model_records: BTreeMap<String, usize>) -> Notes {
    Notes {
        settings: settings_digest(linker, &state.metadata, &state.models),
        counts: Counts::of(state),
        next_numbers: IdCounter::after(&linker.rules, state).first_numbers,
        model_records,
        is_for_reading: false,
    }
}

/// Indexes the last run for previews and lookups. The caller must have the turn to write.
pub(crate) fn index_for_reading(store: &mut Store, linker: &Linker, fitted: &Fitted) -> Result<()> {
    let state = store.load(|_| true)?.state;
    let notes = Notes {
        is_for_reading: true,
        ..notes_of(linker, &state, BTreeMap::new())
    };
    let addition = Addition {
        run: state.metadata.run,
        entries: entries_of(fitted, &State::default(), &state, &state.table),
        notes: notes.to_text(),
    };
    Ok(store.save_index(None, addition)?)
}

/// The entries of all that a run has added to its prior state, or changed in it.
pub(super) fn entries_added(fitted: &Fitted, prior: &State, outcome: &Outcome) -> IndexEntries {
    let state = &outcome.resolution.state;
    let arrived = outcome
        .arrived
        .as_ref()
        .expect("the run continues its prior state");
    let sources = state.table.rows_of(arrived).map(|(source, rows)| {
        let rows = BTreeSet::from_iter(rows);
        source.select(|row| rows.contains(&row))
    });
    let arrived = Table::new(state.table.fields().to_vec(), sources.collect());
    entries_of(fitted, prior, state, &arrived)
}

fn entries_of(fitted: &Fitted, prior: &State, state: &State, records: &Table) -> IndexEntries {
    let mut entries = IndexEntries::default();
    for record in RecordIx::all(records.len()) {
        entries.add_text(&Found::text_of_candidate(records.key(record)));
    }
    let prepared = fitted
        .preparer
        .prepare_uncrowded(&fitted.rules, Cow::Borrowed(records));
    add_keys(fitted, &prepared, &mut entries);
    add_values(&prepared, &mut entries);

    entries.append(of_departed(fitted, prior, state));
    for_each_new_tie(prior, state, |[a, b]| {
        for [from, to] in [[a, b], [b, a]] {
            // Records with equal values are not tied by that.
            if !matches!(to, Node::Digest(_)) {
                let text = entries.add_text(&Found::text_of_node(to));
                entries.add(signatures::of_node(from), text);
            }
        }
    });
    entries
}

/// Files each record of a table under its keys. Its text must have the number of its position.
fn add_keys(fitted: &Fitted, prepared: &Prepared, entries: &mut IndexEntries) {
    let records = Vec::from_iter(RecordIx::all(prepared.table.len()));
    if records.is_empty() {
        return;
    }
    let values = prepared.values();
    for passes in [Passes::Linking, Passes::Review] {
        passes.for_each(fitted, prepared, &values, |pass| {
            let by_task = records.par_chunks(RECORDS_PER_TASK).map(|records| {
                let mut filed = Vec::new();
                for &record in records {
                    filed.extend(pass.to_file(record).map(|signature| (signature, record)));
                }
                filed
            });
            for (signature, record) in by_task.collect::<Vec<_>>().into_iter().flatten() {
                entries.add(signature, record.0);
            }
        });
    }
}

/// Files each record under its values of the fields that can be crowded.
fn add_values(prepared: &Prepared, entries: &mut IndexEntries) {
    let fields = &prepared.rules.fields;
    for field in FieldIx::all(fields.len()).filter(|&field| fields[field].crowding.is_some()) {
        let column = &prepared.cleaned.columns[field];
        let of_value = Vec::from_iter(
            column
                .values
                .iter()
                .map(|text| signatures::of_value(field, text)),
        );
        for (cell, record) in column.cells.iter().zip(0..) {
            for &value in cell {
                entries.add(of_value[value], record);
            }
        }
    }
}

/// The keys of the departed records that `state` remembers, and `prior` did not.
fn of_departed(fitted: &Fitted, prior: &State, state: &State) -> IndexEntries {
    let mut entries = IndexEntries::default();
    let reader = VersionReader::new(&fitted.rules, &fitted.preparer, &state.metadata);
    let mut versions = VersionsBuilder::new(reader);
    for (name, of_name) in &state.departed {
        if prior.departed.get(name) != Some(of_name) {
            for departed in of_name {
                versions.add_departed(&name.source, departed, true);
                entries.add_text(&Found::text_of_node(&Node::Record(name.clone())));
            }
        }
    }
    add_keys(
        fitted,
        &versions.finish().with_crowded_values(),
        &mut entries,
    );
    entries
}
