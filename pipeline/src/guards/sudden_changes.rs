//! The guards on sudden changes: many records, values, attached rows or IDs that go or change in
//! one run.

use idemlink_records::{ChangeKind, RunMetadata};
use idemlink_rules::{Guards, Mode, Rules};

use super::counts::Counts;
use crate::summary::{SourceSummary, Summary};

/// Compares this run's summary with the prior run's counts, and objects to each large change.
pub(crate) fn sudden_changes(
    rules: &Rules,
    summary: &Summary,
    prior: &Counts,
    prior_metadata: &RunMetadata,
) -> Vec<String> {
    let guards = &rules.job.guards;
    [
        lost_attached_rows(guards, summary, prior),
        changed_sources(rules, summary, prior, prior_metadata),
        changed_ids(guards, summary),
    ]
    .concat()
}

fn percent(part: usize, whole: usize) -> String {
    format!("{:.0}%", 100.0 * part as f64 / whole.max(1) as f64)
}

/// Objects to each field that had values in the prior run, and that the source now has no column
/// for. `has_columns` has an item for each field.
///
/// Ask this of a source as it was read, since an upsert source keeps its stored values under a lost
/// column.
pub fn lost_columns(
    rules: &Rules,
    source: &str,
    has_columns: impl Iterator<Item = bool>,
    prior: &RunMetadata,
) -> Vec<String> {
    let updated_columns = prior.updated_columns.get(source);
    let mut objections = Vec::new();
    for (field, has_column) in rules.fields.iter().zip(has_columns) {
        let count = filled_count(prior, source, &field.name);
        let is_of_updates = updated_columns.is_some_and(|fields| fields.contains(&field.name));
        if !has_column && count > 0 && !is_of_updates {
            objections.push(format!(
                "source `{source}` has lost its column for `{}`, which had a value in {count} of \
                 its records. If it was renamed, name it under [sources.{source}.columns].",
                field.name
            ));
        }
    }
    objections
}

/// How many records of a source had a value of a field, in the run that left this metadata.
fn filled_count(metadata: &RunMetadata, source: &str, field: &str) -> usize {
    let statistics = metadata.sources.get(source);
    let count = statistics.and_then(|statistics| statistics.filled.get(field));
    count.copied().unwrap_or(0)
}

/// Objects to each source that is gone, or that lost or changed too much. Small sources are exempt.
fn changed_sources(
    rules: &Rules,
    summary: &Summary,
    prior: &Counts,
    prior_metadata: &RunMetadata,
) -> Vec<String> {
    let guards = &rules.job.guards;
    // A rule file that lists no sources takes whichever come.
    let absence = match rules.sources.is_empty() {
        true => "has none now",
        false => "is not in the rule file",
    };
    let mut objections = Vec::new();
    for (name, &had) in &prior.records {
        if had < guards.min_source_records {
            continue;
        }
        let Some(source) = summary.sources.iter().find(|source| source.name == *name) else {
            if guards.max_source_change < 1.0 {
                objections.push(format!(
                    "source `{name}`, which had {had} records, {absence}."
                ));
            }
            continue;
        };
        let changed = source.left + source.edited;
        if changed as f64 > guards.max_source_change * had as f64 {
            objections.push(format!(
                "of the {had} records of source `{name}`, {} left and {} were edited ({}). Check \
                 that its file is whole.",
                source.left,
                source.edited,
                percent(changed, had)
            ));
        } else {
            objections.extend(emptied_fields(guards, source, prior_metadata));
        }
    }
    objections
}

/// Objects to each field of a source that has far fewer values than in the prior run.
fn emptied_fields(
    guards: &Guards,
    source: &SourceSummary,
    prior_metadata: &RunMetadata,
) -> Vec<String> {
    let mut objections = Vec::new();
    for field in &source.fields {
        let filled = filled_count(prior_metadata, &source.name, &field.name);
        let lost = filled.saturating_sub(field.filled);
        if lost >= guards.min_field_loss && lost as f64 > guards.max_field_loss * filled as f64 {
            objections.push(format!(
                "in source `{}`, `{}` has lost {lost} of its {filled} values ({}). Check what its \
                 column holds.",
                source.name,
                field.name,
                percent(lost, filled)
            ));
        }
    }
    objections
}

/// Objects to each attached source that lost many rows. A row that is gone no longer holds, so a
/// family that opted out would be called again.
fn lost_attached_rows(guards: &Guards, summary: &Summary, prior: &Counts) -> Vec<String> {
    let mut objections = Vec::new();
    for (name, &had) in &prior.attached {
        let source = summary.attached.iter().find(|source| source.name == *name);
        let left = source.map_or(had, |source| source.left);
        if had >= guards.min_source_records && left as f64 > guards.max_source_change * had as f64 {
            objections.push(format!(
                "of the {had} rows of the attached source `{name}`, {left} are gone or edited \
                 ({}), and what they said would no longer hold. If its file has only the latest \
                 rows, set mode = \"upsert\".",
                percent(left, had)
            ));
        }
    }
    objections
}

/// Objects to changes that would erase or misread the stored values of an upsert source. The store
/// may have the only copy of those.
pub(crate) fn harm_to_upserts(
    rules: &Rules,
    prior_metadata: &RunMetadata,
    metadata: &RunMetadata,
) -> Vec<String> {
    let mut objections = Vec::new();
    for source in rules
        .all_sources()
        .filter(|source| source.mode == Mode::Upsert)
    {
        let name = &source.name;
        let Some((before, now)) = prior_metadata
            .sources
            .get(name)
            .zip(metadata.sources.get(name))
        else {
            continue;
        };
        for (field, &count) in &before.filled {
            // An attached row keeps its values by name, so they outlast their field.
            if count > 0 && source.attach.is_empty() && rules.field(field).is_none() {
                objections.push(format!(
                    "`{field}` is no longer a field, so the store would erase its {count} values \
                     from the upsert source `{name}`. Keep the field, or load that source's \
                     records again. If it has a new name, give that one `renamed_from`."
                ));
            }
        }
        for (field, notation) in &before.notations {
            if now.notations.get(field).is_some_and(|new| new != notation) {
                objections.push(format!(
                    "the upsert source `{name}` now writes `{field}` in another way, so its \
                     stored values would be read differently. Check the new rows."
                ));
            }
        }
    }
    objections
}

/// Objects to each entity in which too many records move to another ID.
fn changed_ids(guards: &Guards, summary: &Summary) -> Vec<String> {
    let mut objections = Vec::new();
    for entity in &summary.entities {
        let moved = entity.changes.get(&ChangeKind::Moved).copied().unwrap_or(0);
        if moved > guards.free_id_changes
            && moved as f64 > guards.max_id_change * summary.records as f64
        {
            objections.push(format!(
                "{moved} of {} records ({}) would change their {} ID. See them with the \
                 option `dry_run`.",
                summary.records,
                percent(moved, summary.records),
                entity.name
            ));
        }
    }
    objections
}
