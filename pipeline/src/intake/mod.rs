//! Settles which of the rows that arrived are this run's records.
//!
//! [`admit`] adds the stored records of upsert sources, and drops the rows that fail a `where`.
//! An [`Import`] lays another system's IDs over the history. [`Attached`] has the rows that carry
//! IDs and are no records. [`updates`] are the changes that come between runs, and [`file_rows`]
//! keeps an old file from undoing them.

mod attached;
pub mod feedback_columns;
pub mod file_rows;
mod import;
mod inheritance;
pub mod updates;
mod upsert;

use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::{SourceTable, State, Table};
use idemlink_rules::{Mode, Rules, Where};

use crate::cleaning::Cleaned;
use crate::error::Result;
use crate::filter::Rows;
use crate::history::History;
use crate::prepare::Preparer;
use crate::statistics::{self, NotationFinder, TableStatistics};
pub use attached::Attached;
pub(crate) use import::carried_over;
pub use import::{Adopted, Import, OldId};

/// The rows that a run takes in.
pub struct Admitted {
    /// The records. Forgotten rows are still among them, until the records are followed.
    pub table: Table,
    /// The rows of the attached sources that arrived.
    pub attached: Vec<SourceTable>,
    /// By source, how many rows its `where` left out.
    pub filtered: BTreeMap<String, usize>,
    /// The prior statistics, with the notations that the filtered sources showed in all their rows.
    /// The rows that stay may be too few to show them again.
    pub known: TableStatistics,
}

/// Takes in the sources of a whole run. `prior` has the prior run's statistics.
pub fn admit(
    rules: &Rules,
    history: &History,
    prior: &Preparer,
    sources: Vec<SourceTable>,
) -> Result<Admitted> {
    let (attached, mut sources) = split_attached(rules, sources);
    check_notations(rules, &history.state, prior, &sources)?;
    add_stored_records(rules, &history.state, &mut sources);

    let mut known = TableStatistics::clone(&prior.statistics);
    let mut filtered = BTreeMap::new();
    let mut admitted = Vec::new();
    for source in sources.into_iter().chain(attached) {
        let source = without_removed(source, history);
        let Some(filter) = filter_of(rules, &source.name) else {
            admitted.push(source);
            continue;
        };
        let table = Table::new(rules.field_names(), vec![source]);
        let cleaned = statistics::settle_and_clean(rules, &prior.cleaners, &table, &known)?;
        let kept = select(rules, &table, &cleaned, filter, known.year)?;
        known.add_notations(&kept.name, cleaned.statistics(0).notations);
        filtered.insert(kept.name.clone(), table.len() - kept.len());
        admitted.push(kept);
    }

    let (attached, sources) = split_attached(rules, admitted);
    Ok(Admitted {
        table: Table::new(rules.field_names(), sources),
        attached,
        filtered,
        known,
    })
}

/// Does what [`admit`] does for some whole partitions. They are too few to show a notation, so they are
/// read by those that are `known`.
pub fn admit_part(
    rules: &Rules,
    history: &History,
    known: &Preparer,
    sources: Vec<SourceTable>,
) -> Result<(Table, Vec<SourceTable>)> {
    let (attached, mut sources) = split_attached(rules, sources);
    add_stored_records(rules, &history.state, &mut sources);
    let mut admitted = Vec::new();
    for source in sources.into_iter().chain(attached) {
        admitted.push(filter_rows(rules, known, without_removed(source, history))?);
    }
    let (attached, sources) = split_attached(rules, admitted);
    Ok((Table::new(rules.field_names(), sources), attached))
}

/// Applies a source's `where` to some of its rows, by notations that are known already.
pub fn filter_rows(rules: &Rules, known: &Preparer, source: SourceTable) -> Result<SourceTable> {
    let Some(filter) = filter_of(rules, &source.name) else {
        return Ok(source);
    };
    let table = Table::new(rules.field_names(), vec![source]);
    let cleaned = known.clean(rules, &table);
    select(rules, &table, &cleaned, filter, known.statistics.year)
}

/// Splits sources into the attached ones, which come first, and those of records.
pub fn split_attached(
    rules: &Rules,
    sources: Vec<SourceTable>,
) -> (Vec<SourceTable>, Vec<SourceTable>) {
    sources.into_iter().partition(|table| {
        rules
            .attached
            .iter()
            .any(|source| source.name == table.name)
    })
}

pub(crate) fn filter_of<'r>(rules: &'r Rules, source: &str) -> Option<&'r Where> {
    rules.source(source)?.filter.as_ref()
}

/// The rows of a table's only source that meet a `where`.
pub(crate) fn select(
    rules: &Rules,
    table: &Table,
    cleaned: &Cleaned,
    filter: &Where,
    year: i16,
) -> Result<SourceTable> {
    let rows = Rows {
        table,
        cleaned: &cleaned.columns,
    };
    let meets = rows.meeting(rules, &filter.filter, year)?;
    Ok(table.sources()[0].select(|row| meets[row]))
}

/// Whether an upsert of these rows leaves any stored row unreplaced.
pub fn keeps_stored_rows(arrived: &SourceTable, stored: &SourceTable) -> bool {
    let mut stored_ids = stored.ids.iter();
    stored_ids.any(|id| arrived.ids.find_sorted(id).is_none())
}

/// Refuses new rows that would be misread among the stored records that their source keeps.
fn check_notations(
    rules: &Rules,
    prior: &State,
    preparer: &Preparer,
    sources: &[SourceTable],
) -> Result<()> {
    let finder = NotationFinder {
        rules,
        cleaners: &preparer.cleaners,
        earlier: &preparer.statistics,
    };
    for arrived in sources {
        let is_upsert = rules
            .source(&arrived.name)
            .is_some_and(|source| source.mode == Mode::Upsert);
        if let Some(stored) = prior.table.source(&arrived.name).filter(|_| is_upsert)
            && keeps_stored_rows(arrived, stored)
        {
            finder.check_fits_stored(arrived)?;
        }
    }
    Ok(())
}

/// Gives every listed source a table, and each upsert source its stored records too.
fn add_stored_records(rules: &Rules, prior: &State, sources: &mut Vec<SourceTable>) {
    let prior_fields = prior.table.positions_of(&rules.field_names());
    for listed in &rules.sources {
        let arrived = sources.iter().position(|source| source.name == listed.name);
        let position = arrived.unwrap_or(sources.len());
        if arrived.is_none() {
            sources.push(SourceTable {
                name: listed.name.clone(),
                columns: vec![None; rules.fields.len()],
                ..SourceTable::default()
            });
        }
        // A record that a prior table only names has no values to keep. It gets its ID back when
        // it arrives.
        if listed.mode == Mode::Upsert
            && let Some(stored) = prior.table.source(&listed.name)
            && stored.columns.iter().any(Option::is_some)
        {
            sources[position] = upsert::upserted(rules, &sources[position], stored, &prior_fields);
        }
    }
}

/// Drops the records that this run forgets or deletes.
fn without_removed(source: SourceTable, history: &History) -> SourceTable {
    let removed = history.erased.iter().chain(&history.deleted);
    let removed_rows: BTreeSet<usize> = removed
        .filter(|record| record.source == source.name)
        .filter_map(|record| source.ids.find_sorted(&record.id))
        .collect();
    if removed_rows.is_empty() {
        return source;
    }
    source.select(|row| !removed_rows.contains(&row))
}

/// Returns the prior run's records as sources, with a column for each field of the current rules.
pub fn stored_sources(rules: &Rules, stored: &State) -> Vec<SourceTable> {
    let sources = stored.table.sources().iter();
    sources
        .map(|source| with_current_fields(rules, stored, source))
        .collect()
}

fn with_current_fields(rules: &Rules, stored: &State, source: &SourceTable) -> SourceTable {
    let positions = stored.table.positions_of(&rules.field_names());
    let columns = positions
        .iter()
        .map(|&field| source.columns[field?].clone());
    SourceTable {
        name: source.name.clone(),
        ids: source.ids.clone(),
        columns: columns.collect(),
    }
}

/// Returns the stored records of the sources that are snapshots. A run that reads no file passes
/// them on, whereas [`admit`] adds those of the upsert sources itself.
pub fn stored_snapshots(rules: &Rules, stored: &State) -> Vec<SourceTable> {
    let is_upsert = |name: &str| {
        rules
            .source(name)
            .is_some_and(|source| source.mode == Mode::Upsert)
    };
    let sources = stored.table.sources().iter();
    sources
        .filter(|source| !is_upsert(&source.name))
        .map(|source| with_current_fields(rules, stored, source))
        .collect()
}
