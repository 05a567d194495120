//! `explain` and `show` as text for a terminal.

use idemlink::inspect::{
    AttachedView, ClusterView, DecisionView, EarlierClusters, EntityExplanation, Explanation,
    ExportStatus, FieldView, GoldenValue, IdChange, Link, Outreach, OverrideView, RecordView,
    RuleOutcome, SearchResult, TestOutcome,
};
use idemlink::{ChangeKind, MatchWeights};

use crate::text::{aligned, counted};

const RULES_CHANGED: &str = "  The rules or the model changed since that run. The IDs are its \
                             own, and the tests are today's.";

/// What matching sees of a field.
fn cleaned(field: &FieldView) -> String {
    if field.cleaned.is_empty() && !field.typed.is_empty() {
        return String::from("(missing)");
    }
    let values = field.cleaned.iter().map(|value| {
        if field.crowded.contains(value) {
            format!("{value} (crowded)")
        } else {
            value.clone()
        }
    });
    values.collect::<Vec<_>>().join("; ")
}

fn labelled_row(label: &str, cells: impl IntoIterator<Item = String>) -> Vec<String> {
    [label.to_owned()].into_iter().chain(cells).collect()
}

/// Shows records side by side, with the cleaned values wherever they differ from the raw ones.
fn records(records: &[RecordView]) -> Vec<String> {
    let names = records.iter().map(|record| record.name.clone());
    let mut rows = vec![labelled_row("", names)];
    for (position, field) in records[0].fields.iter().enumerate() {
        let fields = records.iter().map(|record| &record.fields[position]);
        let raw: Vec<String> = fields.clone().map(|field| field.typed.join("; ")).collect();
        if raw.iter().all(String::is_empty) {
            continue;
        }
        let cleaned: Vec<String> = fields.map(cleaned).collect();
        let is_changed = cleaned != raw;
        rows.push(labelled_row(&field.name, raw));
        if is_changed {
            rows.push(labelled_row("  cleaned", cleaned));
        }
    }
    let mut lines = aligned("", rows);
    for record in records {
        for (entity, filter) in &record.failed_filters {
            lines.push(format!("{} is no {entity}: it fails {filter}", record.name));
        }
    }
    lines
}

fn section(heading: &str, rows: Vec<Vec<String>>, lines: &mut Vec<String>) {
    if !rows.is_empty() {
        lines.push(format!("  {heading}"));
    }
    lines.extend(aligned("    ", rows));
}

fn outreach(outreach: &Outreach, lines: &mut Vec<String>) {
    let id = &outreach.id;
    let exports = outreach.exports.iter().map(export_row).collect();
    section(&format!("Exports, for {id}"), exports, lines);
    let attached = outreach.attached.iter().map(attached_row).collect();
    section(&format!("Attached rows, for {id}"), attached, lines);
}

fn export_row(status: &ExportStatus) -> Vec<String> {
    let verdict = if status.is_included {
        "included"
    } else {
        "left out"
    };
    let filter = match &status.failed_parts[..] {
        [] => status
            .filter
            .as_ref()
            .map(|filter| format!("where {filter}")),
        failed => Some(format!("it fails where {}", failed.join(" and "))),
    };
    vec![
        status.export.clone(),
        verdict.to_owned(),
        filter.unwrap_or_default(),
    ]
}

fn attached_row(row: &AttachedView) -> Vec<String> {
    let mut contents = Vec::new();
    for (field, texts) in &row.values {
        contents.push(format!("{field}: {}", texts.join("; ")));
    }
    for (field, texts) in &row.rejects {
        contents.push(format!("rejects the {field} {}", texts.join("; ")));
    }
    let run = row.run.map(|run| format!("run {run}")).unwrap_or_default();
    vec![
        row.record.clone(),
        run,
        row.ids.join(", "),
        contents.join(" | "),
    ]
}

fn link_row(link: &Link) -> Vec<String> {
    let probability = link
        .probability
        .map(|probability| format!(", at probability {probability:.3}"))
        .unwrap_or_default();
    let lifted = if link.is_lifted {
        ", by all that the cluster knows"
    } else {
        ""
    };
    vec![
        link.a.clone(),
        link.b.clone(),
        format!("{}{probability}{lifted}", link.by),
    ]
}

fn test_row(test: &TestOutcome) -> Vec<String> {
    let [a, b] = [&test.a, &test.b].map(|values| {
        if values.is_empty() {
            String::from("(missing)")
        } else {
            values.join("; ")
        }
    });
    let mut found = Vec::new();
    // The model's test compares no values of its own.
    if !test
        .test
        .trim_start_matches("not ")
        .starts_with("probability ")
    {
        found.push(if a == b { a } else { format!("{a} | {b}") });
    }
    if let Some(measured) = test.measured {
        found.push(format!("found {measured}"));
    }
    vec![
        String::from(if test.holds { "yes" } else { "no" }),
        test.test.clone(),
        found.join(", "),
    ]
}

fn rule(rule: &RuleOutcome, lines: &mut Vec<String>) {
    let name = if rule.name.is_empty() {
        rule.kind.to_owned()
    } else {
        format!("{}.{}", rule.kind, rule.name)
    };
    lines.push(format!(
        "  {name} {}: {}",
        if rule.holds { "holds" } else { "fails" },
        rule.condition
    ));
    lines.extend(aligned("    ", rule.tests.iter().map(test_row).collect()));
}

fn model(model: &MatchWeights, lines: &mut Vec<String>) {
    lines.push(format!(
        "  The model: probability {:.4}, against a cut of {}. The likeliest relation is \"{}\".{}",
        model.probability,
        model.cut,
        model.relation,
        if model.is_compared {
            ""
        } else {
            " Its blocking leaves the pair out."
        }
    ));
    let mut rows = vec![weight_row("any two records", "", model.start)];
    for field in &model.fields {
        let level = field.level.unwrap_or("missing");
        rows.push(weight_row(&field.name, level, field.weight));
    }
    let total = model.start + model.fields.iter().map(|field| field.weight).sum::<f64>();
    rows.push(weight_row("in all", "each unit doubles the odds", total));
    lines.extend(aligned("  ", rows));
}

fn weight_row(name: &str, level: &str, weight: f64) -> Vec<String> {
    vec![format!("{weight:+6.1}"), name.to_owned(), level.to_owned()]
}

fn decisions(views: &[DecisionView], lines: &mut Vec<String>) {
    if !views.is_empty() {
        lines.push(String::from("  Decisions"));
    }
    for view in views {
        lines.push(decision_line(view));
        for edit in &view.edits {
            let was = edit.was.join("; ");
            let now = edit.now.join("; ");
            lines.push(format!(
                "      Look again: the {} of {} was {was:?}, and is now {now:?}.",
                edit.field, edit.record
            ));
        }
    }
}

fn decision_line(view: &DecisionView) -> String {
    let decision = &view.decision;
    let mut line = format!(
        "    {} {} {}, by {} at {}",
        decision.verdict.name(),
        decision.a,
        decision.b,
        decision.author,
        decision.time
    );
    if let Some(note) = &decision.note {
        line += &format!(": {note}");
    }
    if view.is_pending {
        line += " (waits for the next run)";
    }
    line
}

fn entity(entity: &EntityExplanation, run: u32, lines: &mut Vec<String>) {
    let [a, b] = entity
        .ids
        .each_ref()
        .map(|id| id.as_deref().unwrap_or("no ID"));
    let verdict = if entity.together {
        format!("together in {a}")
    } else {
        format!("apart, in {a} and {b}")
    };
    lines.push(format!(
        "\n{}, in run {run}: {verdict}\n  Why: {}.",
        entity.entity, entity.why
    ));
    if let Some(rival) = &entity.rival {
        lines.push(format!("  {} also fits {}.", rival.record, rival.id));
    }
    if entity.rules_changed {
        lines.push(RULES_CHANGED.to_owned());
    }
    // The sentence above has already described a chain of one link.
    if entity.chain.len() > 1 {
        lines.extend(aligned("    ", entity.chain.iter().map(link_row).collect()));
    }
    for outcome in &entity.rules {
        rule(outcome, lines);
    }
    if let Some(weights) = &entity.model {
        model(weights, lines);
    }
    for of_cluster in &entity.outreach {
        outreach(of_cluster, lines);
    }
    decisions(&entity.decisions, lines);
}

/// The text of `explain`.
pub fn explanation(explanation: &Explanation) -> String {
    let mut lines = records(&explanation.records);
    for of_entity in &explanation.entities {
        entity(of_entity, explanation.run, &mut lines);
    }
    lines.join("\n")
}

fn history_row(change: &IdChange) -> Vec<String> {
    let id = &change.id;
    let to = change.to_id.as_deref().unwrap_or("no ID");
    let record = change.record.as_deref().unwrap_or("");
    let what = match change.change {
        ChangeKind::Merged => format!("{id} merged into {to}"),
        ChangeKind::Split => format!("{to} split from {id}"),
        ChangeKind::Moved => format!("{record} moved from {id} to {to}"),
        kind => format!("{id} was {}", kind.name()),
    };
    let why = change.cause.as_ref().map(|cause| format!(", {cause}"));
    let event = what + &why.unwrap_or_default();
    vec![format!("run {}", change.run), change.time.clone(), event]
}

/// A golden value with its origins. A column without a value has no row.
fn golden_row(golden: &GoldenValue) -> Option<Vec<String>> {
    let origins = if golden.origins.is_empty() {
        String::new()
    } else {
        format!("from {}", golden.origins.join(", "))
    };
    Some(vec![golden.name.clone(), golden.value.clone()?, origins])
}

fn member_row(record: &RecordView, entity: &str) -> Vec<String> {
    let mut memberships = record.clusters.iter();
    let membership = memberships.find(|membership| membership.entity == entity);
    let rule = membership.map_or("", |membership| &membership.rule);
    let values = record.fields.iter().flat_map(|field| field.typed.clone());
    let values: Vec<String> = values.collect();
    vec![record.name.clone(), rule.to_owned(), values.join(" | ")]
}

fn override_row(view: &OverrideView) -> Vec<String> {
    let entry = &view.entry;
    let mut remark = format!("by {} at {}", entry.author, entry.time);
    if let Some(note) = &entry.note {
        remark += &format!(": {note}");
    }
    if view.is_pending {
        remark += " (from the next run on)";
    }
    let value = entry
        .value
        .as_ref()
        .map_or(String::from("cleared"), |value| format!("{value:?}"));
    vec![entry.field.clone(), value, remark]
}

fn cluster(cluster: &ClusterView, lines: &mut Vec<String>) {
    let state = if cluster.is_retired {
        String::from("retired, as its records have left")
    } else {
        counted(cluster.members.len(), "record")
    };
    let parent = cluster
        .parent_id
        .as_ref()
        .map(|id| format!(", within {id}"))
        .unwrap_or_default();
    lines.push(format!(
        "\n{} {}: {state}{parent}",
        cluster.entity, cluster.id
    ));
    if let Some(old) = &cluster.forwarded_from {
        lines.push(format!("  {old} was merged into it."));
    }
    if cluster.rules_changed {
        lines.push(RULES_CHANGED.to_owned());
    }
    let golden = cluster.golden.iter().filter_map(golden_row);
    section("Golden record", golden.collect(), lines);
    section(
        "Set by analysts",
        cluster.overrides.iter().map(override_row).collect(),
        lines,
    );
    let members = cluster
        .members
        .iter()
        .map(|record| member_row(record, &cluster.entity));
    section("Members", members.collect(), lines);
    let departed = cluster.departed.iter().map(|name| vec![name.clone()]);
    section("Left, and remembered", departed.collect(), lines);
    outreach(&cluster.outreach, lines);
    let history = cluster.history.iter().map(history_row);
    section("History", history.collect(), lines);
    decisions(&cluster.decisions, lines);
}

/// The text of `show`.
pub fn search_result(found: &SearchResult) -> String {
    let mut lines = match &found.record {
        Some(record) => records(std::slice::from_ref(record)),
        None => Vec::new(),
    };
    for view in &found.clusters {
        cluster(view, &mut lines);
    }
    lines.join("\n").trim_start_matches('\n').to_owned()
}

/// Lists the members of clusters after an earlier run, and where each is now if that differs.
pub fn earlier_clusters(found: &EarlierClusters) -> String {
    let mut lines = Vec::new();
    for cluster in &found.clusters {
        lines.push(format!(
            "\n{} {}, after run {} of {}: {}",
            cluster.entity,
            cluster.id,
            found.run,
            found.time,
            counted(cluster.members.len(), "record")
        ));
        if let Some(asked) = &cluster.forwarded_from {
            lines.push(format!("  {asked} had been merged into it."));
        }
        for member in &cluster.members {
            lines.push(match &member.current_id {
                Some(id) if *id == cluster.id => format!("  {}", member.name),
                Some(id) => format!("  {}, now in {id}", member.name),
                None => format!("  {}, now gone or without an ID", member.name),
            });
        }
    }
    lines.join("\n").trim_start_matches('\n').to_owned()
}
