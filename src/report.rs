//! Results as short text for a terminal.

use std::path::Path;

use idemlink::{
    AttachedSummary, ChangeExample, ChangeKind, Decision, EntitySummary, ModelSummary, Outcome,
    RecordName, RulePlan, SourceSummary, Summary,
};

use crate::deliver;
use crate::messages::with_flags;
use crate::text::{counted, longest, number, short_list};

/// The counts that are not zero, each before its label.
fn listed<'a>(counts: impl IntoIterator<Item = (&'a str, usize)>) -> String {
    let counts = counts.into_iter().filter(|&(_, count)| count > 0);
    counts
        .map(|(label, count)| format!("{} {label}", number(count)))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Describes a run or a dry run. `folder` is its output folder, if it has one.
pub fn run(outcome: &Outcome, folder: Option<&Path>) -> String {
    let summary = outcome.summary();
    let title = if summary.dry_run {
        String::from("Dry run")
    } else {
        format!("Run {}", summary.run)
    };
    let mut lines = vec![format!(
        "{title}: {} from {}",
        counted(summary.records, "record"),
        counted(summary.sources.len(), "source")
    )];
    let width = longest(summary.sources.iter().map(|source| &source.name));
    for source in &summary.sources {
        lines.push(source_line(source, width));
    }
    lines.extend(summary.attached.iter().map(attached_line));
    for entity_summary in &summary.entities {
        entity(outcome, entity_summary, &mut lines);
    }

    let forced_heading = if summary.dry_run {
        "A run would be refused without --force:"
    } else {
        "Accepted by --force:"
    };
    let lists = [
        (
            "Sources whose ids pass from record to record:",
            summary.renumbering.clone(),
        ),
        ("Exports:", exports(summary)),
        (
            "Crowded values, not used for matching:",
            crowded_values(summary),
        ),
        (
            "Rows skipped, as they are no records:",
            skipped_rows(summary),
        ),
        (
            "Unreadable values, taken as missing:",
            unreadable_values(summary),
        ),
        (forced_heading, objections(summary)),
    ];
    for (heading, items) in lists {
        short_list(heading, items, &mut lines);
    }

    let seconds = summary.seconds.last().map_or(0.0, |&(_, total)| total);
    lines.push(
        if summary.is_conversion && (summary.dry_run || folder.is_none()) {
            String::from("\nNothing was written.")
        } else if summary.dry_run {
            String::from("\nNothing was changed. No new ID is given out until a real run.")
        } else if let Some(folder) = folder {
            format!("\nWrote {} in {seconds:.1} s.", folder.display())
        } else {
            format!("\nStored in {seconds:.1} s. This job writes no output folder.")
        },
    );
    lines.extend(deliver::lines(outcome.deliveries()));
    lines.join("\n")
}

/// What the guards objected to, with the options named as flags.
pub fn objections(summary: &Summary) -> Vec<String> {
    summary.objections.iter().map(with_flags).collect()
}

fn exports(summary: &Summary) -> Vec<String> {
    let lines = summary.exports.iter().map(|export| {
        if export.entity.is_empty() || export.is_counts {
            return format!("{}: {}", export.name, counted(export.rows, "row"));
        }
        let clusters = counted(export.clusters, "cluster");
        format!("{}: {} of {clusters}", export.name, number(export.rows))
    });
    lines.collect()
}

fn crowded_values(summary: &Summary) -> Vec<String> {
    let lines = summary.crowded.iter().map(|crowded| {
        let names = counted(crowded.names, "name");
        format!("{} {} ({names})", crowded.field, crowded.value)
    });
    lines.collect()
}

fn unreadable_values(summary: &Summary) -> Vec<String> {
    let mut lines = Vec::new();
    for (source, field) in summary.unreadable_fields() {
        let count = number(field.unreadable);
        let example = &field.unreadable_examples[0];
        lines.push(format!(
            "{source} {}: {count}, such as {example:?}",
            field.name
        ));
    }
    lines
}

fn attached_line(source: &AttachedSummary) -> String {
    let changes = listed([
        ("new", source.added),
        ("left", source.left),
        ("unreadable in `rejects`", source.unreadable_rejects),
        ("skipped", source.reading.skipped_rows),
        ("short", source.reading.short_rows),
    ]);
    let rows = counted(source.rows, "row");
    let line = format!("  {}: {rows} attached. {changes}", source.name);
    line.trim_end().to_owned()
}

fn skipped_rows(summary: &Summary) -> Vec<String> {
    let mut lines = Vec::new();
    for (source, rows) in summary.readings() {
        for (kind, skipped) in &rows.skipped {
            let place_prefix = if skipped.rows == 1 {
                "at"
            } else {
                "the first at"
            };
            lines.push(format!(
                "{source} {kind}: {}, {place_prefix} {}",
                counted(skipped.rows, "row"),
                skipped.places[0]
            ));
        }
    }
    lines
}

fn source_line(source: &SourceSummary, width: usize) -> String {
    let changes = listed([
        ("new", source.added),
        ("left", source.left),
        ("edited", source.edited),
        ("renumbered", source.renumbered),
        ("forgotten", source.forgotten),
        ("left out by `where`", source.filtered),
        (
            "set aside",
            source.reading.set_aside().map_or(0, |bad| bad.rows),
        ),
        ("skipped", source.reading.skipped_rows),
        ("short", source.reading.short_rows),
    ]);
    format!(
        "  {:width$} {:>10}  {changes}",
        source.name,
        number(source.records).to_string()
    )
    .trim_end()
    .to_owned()
}

/// Describes one entity of a run. A dry run also gets examples of the changes that are to come.
pub fn entity(outcome: &Outcome, entity: &EntitySummary, lines: &mut Vec<String>) {
    let largest = entity.sizes.keys().next_back().copied().unwrap_or(0);
    lines.push(format!(
        "\n{}: {}, the largest of {}",
        entity.name,
        counted(entity.clusters, "cluster"),
        counted(largest, "record")
    ));
    let rules: Vec<String> = entity
        .rules
        .iter()
        .map(|(rule, count)| format!("{rule} {}", number(*count)))
        .collect();
    lines.push(format!("  linked by  {}", rules.join(", ")));
    if let Some(register) = &entity.register {
        lines.push(format!(
            "  matched    {} of {} to the register",
            number(register.matched),
            counted(register.records, "record")
        ));
        let warnings = register.warnings().into_iter();
        lines.extend(warnings.map(|warning| format!("             {warning}")));
    }
    lines.extend(entity.model.iter().map(model));
    let changes = listed(
        entity
            .changes
            .iter()
            .map(|(&kind, &count)| match (kind, count) {
                (ChangeKind::Moved, 1) => ("record moved", count),
                (ChangeKind::Moved, _) => ("records moved", count),
                _ => (kind.name(), count),
            }),
    );
    lines.push(format!(
        "  changes    {}",
        if changes.is_empty() { "none" } else { &changes }
    ));
    if entity.filtered > 0 {
        let records = counted(entity.filtered, "record");
        lines.push(format!("  left out   {records}, by `where`"));
    }
    if entity.rejected > 0 {
        lines.push(format!(
            "  rejected   {}",
            counted(entity.rejected, "value")
        ));
    }
    if entity.review > 0 {
        lines.push(format!("  to review  {}", counted(entity.review, "pair")));
    }
    if outcome.summary().dry_run {
        for change in &entity.examples {
            lines.push(example(change));
            if change.change != ChangeKind::Moved {
                record_values(outcome, &change.records, lines);
            }
        }
    }
}

fn record_values(outcome: &Outcome, records: &[String], lines: &mut Vec<String>) {
    for record in records.iter().filter_map(|text| RecordName::parse(text)) {
        let values = outcome.values(&record).join(" | ").replace('\n', " ");
        lines.push(format!("      {record}  {values}"));
    }
}

fn model(summary: &ModelSummary) -> String {
    /// Further default identities are shown only in the JSON.
    const MAX_DEFAULTS: usize = 5;
    let model = &summary.model;
    let age = if summary.is_new {
        "trained"
    } else {
        "as stored, trained"
    };
    let mut lines = vec![format!(
        "  model      {age} on {}, cut at {}",
        counted(model.trained_on, "record"),
        model.cut
    )];
    if let Some(drift) = &summary.drift {
        let remedy = if summary.is_new {
            "trained anew"
        } else {
            "counts refreshed"
        };
        lines.push(format!("             {remedy}: {drift}"));
    }
    for values in summary.crowded.iter().take(MAX_DEFAULTS) {
        lines.push(format!(
            "             a default, which counts as missing: {values}"
        ));
    }
    lines.join("\n")
}

fn example(example: &ChangeExample) -> String {
    let id = &example.id;
    let to = example.to_id.as_deref().unwrap_or("no ID");
    let records = example.records.join(" and ");
    let (what, who) = match example.change {
        ChangeKind::Merged => (format!("{id} would merge into {to}"), records),
        ChangeKind::Split => (format!("{to} would split from {id}"), records),
        ChangeKind::Moved => (
            format!("{records} would move from {id} to {to}"),
            String::new(),
        ),
        kind => (format!("{id} would be {}", kind.name()), records),
    };
    format!(
        "    {what}: {who}{}{}",
        if who.is_empty() { "" } else { ", " },
        example.cause
    )
}

pub fn check(plans: &[RulePlan], models: Vec<String>, examples: usize) -> String {
    let mut lines = Vec::new();
    for of_entity in plans.chunk_by(|a, b| a.entity == b.entity) {
        lines.push(of_entity[0].entity.clone());
        for plan in of_entity {
            lines.push(format!("  {}", plan.rule));
            lines.extend(plan.passes.iter().map(|pass| format!("    {pass}")));
        }
    }
    lines.extend(models);
    lines.push(match examples {
        0 => String::from("\nThe rules are valid."),
        count => format!(
            "\nThe rules are valid, and agree with {}.",
            counted(count, "example")
        ),
    });
    lines.join("\n")
}

/// Says what was stored. `has_model` is whether a model could learn from it.
pub fn decisions(decisions: &[Decision], has_model: bool) -> String {
    let what = match decisions {
        [] => {
            return String::from(
                "Stored nothing, as no row has a decision. Write `same` or `apart` in the column \
                 `decision`, save the file, and try again.",
            );
        }
        [.., last] if last.circumstances.takes_out => {
            format!("that {} is taken out of its {}", last.a, last.entity)
        }
        [
            Decision {
                verdict,
                entity,
                a,
                b,
                ..
            },
        ] => format!("\"{}\" for {entity} {a} and {b}", verdict.name()),
        _ => counted(decisions.len(), "decision"),
    };
    let hint = if has_model {
        " The model learns from decisions at the next `idemlink train`."
    } else {
        ""
    };
    format!("Stored {what}, for the next run and every later one.{hint}")
}
