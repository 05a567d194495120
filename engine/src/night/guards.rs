//! What makes a run look like an accident. Each check gives its objections in the user's words.

use idemlink_matcher::{Excess, TooCostly};
use idemlink_records::{ChangeKind, Facts, SourceTable, State};
use idemlink_rules::{Guards, Mode, Rules};

use crate::{Error, Summary};

fn percent(part: usize, whole: usize) -> String {
    format!("{:.0}%", 100.0 * part as f64 / whole.max(1) as f64)
}

/// Asked of the sources as they were read, as an upsert source keeps its old values under a lost column.
pub(super) fn lost_columns(rules: &Rules, sources: &[SourceTable], prior: &State) -> Vec<String> {
    let mut objections = Vec::new();
    for source in sources.iter().filter(|source| !source.is_empty()) {
        let Some(before) = prior.facts.sources.get(&source.name) else { continue };
        for (field, _) in rules.fields.iter().zip(&source.columns).filter(|(_, column)| column.is_none()) {
            if let Some(count) = before.filled.get(&field.name).filter(|&&count| count > 0) {
                objections.push(format!(
                    "source `{0}` has lost its column for `{1}`, which had a value in {count} of its records. \
                     If it was renamed, name it under [sources.{0}.columns].",
                    source.name, field.name
                ));
            }
        }
    }
    objections
}

pub(super) fn changed_sources(guards: &Guards, summary: &Summary, prior: &State) -> Vec<String> {
    let mut objections = Vec::new();
    for before in prior.table.sources().iter().filter(|source| source.len() >= guards.min_source_records) {
        let (name, had) = (&before.name, before.len());
        let Some(source) = summary.sources.iter().find(|source| source.name == *name) else {
            if guards.max_source_change < 1.0 {
                objections.push(format!("source `{name}`, which had {had} records, is not in the rule file."));
            }
            continue;
        };
        let changed = source.left + source.edited;
        if changed as f64 > guards.max_source_change * had as f64 {
            objections.push(format!(
                "of the {had} records of source `{name}`, {} left and {} were edited ({}). Check that its file is whole.",
                source.left,
                source.edited,
                percent(changed, had)
            ));
            continue;
        }
        for field in &source.fields {
            let filled =
                prior.facts.sources.get(name).and_then(|facts| facts.filled.get(&field.name)).copied().unwrap_or(0);
            let lost = filled.saturating_sub(field.filled);
            if lost >= guards.min_field_loss && lost as f64 > guards.max_field_loss * filled as f64 {
                objections.push(format!(
                    "in source `{name}`, `{}` has lost {lost} of its {filled} values ({}). Check what its column holds.",
                    field.name,
                    percent(lost, filled)
                ));
            }
        }
    }
    objections
}

/// An attached row that is gone no longer holds, so a family that opted out would be called again.
pub(super) fn lost_attached_rows(guards: &Guards, summary: &Summary, prior: &State) -> Vec<String> {
    let mut before = std::collections::BTreeMap::<&str, usize>::new();
    prior.attached.keys().for_each(|row| *before.entry(&row.source).or_default() += 1);
    let objection = |(name, had): (&str, usize)| {
        let left = summary.attached.iter().find(|source| source.name == name).map_or(had, |source| source.left);
        (had >= guards.min_source_records && left as f64 > guards.max_source_change * had as f64).then(|| {
            format!(
                "of the {had} rows of the attached source `{name}`, {left} are gone or edited ({}), and what they said \
                 would no longer hold. If its file has only the latest rows, set mode = \"upsert\".",
                percent(left, had)
            )
        })
    };
    before.into_iter().filter_map(objection).collect()
}

/// The store may be the only copy of an upsert source's earlier records.
pub(super) fn harm_to_upserts(rules: &Rules, stored: &State, tonight: &Facts) -> Vec<String> {
    let mut objections = Vec::new();
    for name in rules.sources.iter().filter(|source| source.mode == Mode::Upsert).map(|source| &source.name) {
        let Some((before, now)) = stored.facts.sources.get(name).zip(tonight.sources.get(name)) else { continue };
        for (field, count) in before.filled.iter().filter(|&(field, &count)| count > 0 && rules.field(field).is_none())
        {
            objections.push(format!(
                "`{field}` is no longer a field, so the store would erase its {count} values from the upsert source `{name}`. \
                 Keep the field, or load that source's records again."
            ));
        }
        for (field, _) in
            before.notations.iter().filter(|&(field, was)| now.notations.get(field).is_some_and(|is| is != was))
        {
            objections.push(format!(
                "the upsert source `{name}` now writes `{field}` in another way, so its stored values would be read differently. \
                 Check the new rows."
            ));
        }
    }
    objections
}

pub(super) fn changed_ids(guards: &Guards, summary: &Summary, prior: &State) -> Vec<String> {
    let mut objections = Vec::new();
    for entity in &summary.entities {
        let moved = entity.changes.get(&ChangeKind::Moved).copied().unwrap_or(0);
        if moved > guards.free_id_changes && moved as f64 > guards.max_id_change * summary.records as f64 {
            objections.push(format!(
                "{moved} of {} records ({}) would change their {} ID. See them with --dry-run.",
                summary.records,
                percent(moved, summary.records),
                entity.name
            ));
        }
    }
    let is_gone = |name: &str| summary.entities.iter().all(|entity| entity.name != name);
    let gone =
        prior.entities.iter().find(|entity| !entity.dormant && !entity.ledger.is_empty() && is_gone(&entity.name));
    if let Some((gone, new)) = gone.zip(summary.entities.iter().find(|entity| prior.entity(&entity.name).is_none())) {
        objections.push(format!(
            "entity `{0}` is gone and `{1}` is new, so every ID would be new. To rename it and keep its IDs, \
             copy the output folder, rename it in the header of the contributing table and in old_ids, \
             and pass that contributing table as --prior.",
            gone.name, new.name
        ));
    }
    objections
}

pub(super) fn too_costly(guards: &Guards, entity: &str, cost: TooCostly) -> Error {
    let (work, budget, key) = match cost.excess {
        Excess::Pairs(pairs) => (format!("compare {pairs} pairs"), guards.max_pairs, "max_pairs"),
        Excess::Links(links) => (format!("weigh {links} links"), guards.max_weighed_links, "max_weighed_links"),
    };
    Error::Refused(vec![format!(
        "entities.{entity}.{} would {work} or more, and the budget is {budget}. \
         Narrow it with `and same(…)` or `block`, or raise `{key}` under [job.guards].",
        cost.rule
    )])
}
