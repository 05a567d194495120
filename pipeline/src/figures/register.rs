//! Counts how a job's other records fared against its registers.

use foldhash::HashSet;
use idemlink_records::{FieldIx, RecordIx, RegisterMatch};
use idemlink_rules::Entity;

use crate::run::Run;
use crate::summary::RegisterSummary;

pub(super) fn summary(run: &Run, entity: &Entity, matches: &[RegisterMatch]) -> RegisterSummary {
    let unmatched = matches.iter().filter(|found| found.matched.is_none());
    let runners_up = Vec::from_iter(unmatched.filter_map(|found| Some(found.runner_up?.record)));
    RegisterSummary {
        records: matches.len(),
        matched: matches.iter().flat_map(|found| found.matched).count(),
        near_repeated_rows: count_repeated(run, entity, &runners_up),
        lacking_fields: lacking_fields(run, entity),
    }
}

/// How many of these rows have another in their register that the entity cannot tell them from.
fn count_repeated(run: &Run, entity: &Entity, rows: &[RecordIx]) -> usize {
    if rows.is_empty() {
        return 0;
    }
    let fields = entity.fields_read();
    let cells = |field: FieldIx, row: RecordIx| run.cleaned.columns[field].cells.of(row);
    let content = |row: RecordIx| {
        let values = Vec::from_iter(fields.iter().map(|&field| cells(field, row)));
        (run.table.source_of(row), values)
    };
    let wanted: HashSet<_> = rows.iter().map(|&row| content(row)).collect();
    // Most of a large register is ruled out by its first field alone.
    let first_cell = |row| fields.first().map(|&field| cells(field, row));
    let wanted_first: HashSet<_> = rows.iter().map(|&row| first_cell(row)).collect();

    let mut seen = HashSet::default();
    let mut repeated = HashSet::default();
    for row in RecordIx::all(run.table.len()) {
        if wanted_first.contains(&first_cell(row))
            && let Some(content) = wanted.get(&content(row))
            && !seen.insert(content)
        {
            repeated.insert(content);
        }
    }
    let is_repeated = |row: &&RecordIx| repeated.contains(&content(**row));
    rows.iter().filter(is_repeated).count()
}

/// The fields that the entity reads, and that other sources have a column for but no register has.
fn lacking_fields(run: &Run, entity: &Entity) -> Vec<String> {
    let has_column = |field: FieldIx, of_register: bool| {
        let mut sources = run.table.sources().iter();
        sources.any(|source| {
            entity.has_register(&source.name) == of_register && source.columns[field].is_some()
        })
    };
    let mut fields = entity.fields_read();
    fields.retain(|&field| has_column(field, false) && !has_column(field, true));
    let names = fields.iter().map(|&field| &run.rules.fields[field].name);
    names.cloned().collect()
}
