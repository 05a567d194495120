//! What is worth a look in a run that the guards let pass. The warnings name sources, fields and
//! entities, and quote no value.

use std::collections::BTreeSet;

use idemlink_records::{ChangeKind, RunMetadata};
use idemlink_rules::{Rules, Strategy};

use crate::report::{number, percent};
use crate::{AttachedSummary, EntitySummary, SourceSummary, Summary};

/// The share of a source's records, or of a field's values, whose loss or edit is no ordinary night.
const NOTABLE_SHARE: f64 = 0.1;
/// The share by which a source must grow. It catches a file that was delivered twice over.
const NOTABLE_GROWTH: f64 = 0.5;
/// The share of an entity's records that must change ID, and how many at least.
const NOTABLE_MOVES: f64 = 0.01;
const FEWEST_MOVES: usize = 20;

/// Compares a run with the one before, whose metadata is `prior`.
pub(super) fn warnings(summary: &Summary, prior: &RunMetadata) -> Vec<String> {
    let mut warnings = Vec::new();
    for source in &summary.sources {
        warnings.extend(of_records(source));
        warnings.extend(of_fields(source, prior));
    }
    warnings.extend(summary.attached.iter().filter_map(of_attached_rows));
    warnings.extend(summary.entities.iter().flat_map(of_entity));
    warnings
}

/// Says which sums and means leave out values that could not be read.
pub(super) fn of_totals(rules: &Rules, summary: &Summary) -> Vec<String> {
    let columns = rules.entities.iter().flat_map(|entity| &entity.golden);
    let totalled = BTreeSet::from_iter(columns.filter_map(|column| match column.strategy {
        Strategy::Total(total) => Some(&rules.fields[total.field].name),
        _ => None,
    }));
    let mut warnings = Vec::new();
    for (source, field) in summary.unreadable_fields() {
        if totalled.contains(&field.name) {
            warnings.push(format!(
                "The totals of {} leave out what is no number, in {} of the rows of source {source}.",
                field.name,
                number(field.unreadable),
            ));
        }
    }
    warnings
}

/// Whether a part is at least this share of the whole. A single record never counts.
fn is_notable(part: usize, whole: usize, share: f64) -> bool {
    part > 1 && whole > 0 && part as f64 >= share * whole as f64
}

fn share_of(part: usize, whole: usize, noun: &str) -> String {
    let share = percent(part, whole);
    format!("{} of its {} {noun} ({share})", number(part), number(whole))
}

fn of_records(source: &SourceSummary) -> Vec<String> {
    let name = &source.name;
    let before = source.records_before();
    let mut warnings = Vec::new();
    if let Some(bad) = source.reading.set_aside() {
        let share = share_of(bad.rows, bad.of_rows, "rows");
        warnings.push(format!(
            "Source {name} set aside {share}, which the table bad_rows lists."
        ));
    }
    if is_notable(source.left, before, NOTABLE_SHARE) {
        let lost = share_of(source.left, before, "records");
        warnings.push(format!("Source {name} lost {lost}."));
    }
    if is_notable(source.edited, before, NOTABLE_SHARE) {
        let edited = share_of(source.edited, before, "records");
        warnings.push(format!("Source {name} has edits in {edited}."));
    }
    if is_notable(
        source.records.saturating_sub(before),
        before,
        NOTABLE_GROWTH,
    ) {
        let records = number(source.records);
        let before = number(before);
        warnings.push(format!(
            "Source {name} grew from {before} to {records} records."
        ));
    }
    warnings
}

fn of_fields(source: &SourceSummary, prior: &RunMetadata) -> Vec<String> {
    let name = &source.name;
    let before = source.records_before();
    let Some(statistics) = prior.sources.get(name).filter(|_| before > 0) else {
        return Vec::new();
    };
    let mut warnings = Vec::new();
    for field in &source.fields {
        let filled_before = statistics.filled.get(&field.name).copied().unwrap_or(0);
        // Records that left take their values along, which is the source's warning and not this one.
        let expected = filled_before.saturating_sub(source.left);
        if is_notable(
            expected.saturating_sub(field.filled),
            expected,
            NOTABLE_SHARE,
        ) {
            warnings.push(format!(
                "In source {name}, {} has a value in {} of the records, and had one in {}.",
                field.name,
                percent(field.filled, source.records),
                percent(filled_before, before),
            ));
        }
    }
    warnings
}

fn of_attached_rows(source: &AttachedSummary) -> Option<String> {
    let before = source.rows_before();
    is_notable(source.left, before, NOTABLE_SHARE).then(|| {
        let lost = share_of(source.left, before, "rows");
        format!(
            "The attached source {} lost or changed {lost}.",
            source.name
        )
    })
}

fn of_entity(entity: &EntitySummary) -> Vec<String> {
    let name = &entity.name;
    let mut warnings = Vec::new();
    let moved = entity.changes.get(&ChangeKind::Moved).copied().unwrap_or(0);
    if moved >= FEWEST_MOVES && is_notable(moved, entity.records, NOTABLE_MOVES) {
        let moved = share_of(moved, entity.records, "records");
        warnings.push(format!("In {name}, {moved} changed ID."));
    }
    if entity.model.iter().any(|model| model.drift.is_some()) {
        warnings.push(format!(
            "The model of {name} no longer described the records, and was renewed."
        ));
    }
    warnings
}
