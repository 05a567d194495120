//! `profile` and `init`, and their results as text.

use std::path::Path;

use idemlink::{ColumnProfile, Draft, DraftedField, DraftedSource, Result, ValueCount};
use serde_json::json;

use crate::arguments::{Init, Profile};
use crate::output::Output;
use crate::progress::spinner;
use crate::text::{counted, longest, number};

const MAX_VALUE_LENGTH: usize = 30;
const MAX_LISTED: usize = 5;

pub fn profile(arguments: &Profile) -> Result<Output> {
    let _spinner = spinner("profile");
    let profile = idemlink::profile(&arguments.file, arguments.sheet.as_deref())?;
    let mut lines = vec![format!(
        "{}, {}",
        counted(profile.rows, "row"),
        counted(profile.columns.len(), "column")
    )];
    lines.extend(profile.columns.iter().flat_map(column_lines));
    if let Some(path) = &arguments.to {
        idemlink::write_dictionary(&profile, path)?;
        lines.push(format!(
            "\nWrote {}. Fill in its column `description`.",
            path.display()
        ));
    }
    Ok(Output::new(lines.join("\n"), json!(profile)))
}

fn column_lines(column: &ColumnProfile) -> Vec<String> {
    let name = if column.name.is_empty() {
        String::from("(no name)")
    } else {
        one_line(&column.name)
    };
    let remark = column
        .remark
        .map(|remark| format!(" ({remark})"))
        .unwrap_or_default();
    let mut lines = vec![format!("\n{name}: {}{remark}", column.kind)];
    if column.filled > 0 {
        // Rounded down, so that 100% means every row.
        let fill = (column.fill * 1000.0).floor() / 10.0;
        lines.push(format!(
            "  filled        {} ({fill}%), {} distinct",
            number(column.filled),
            number(column.distinct)
        ));
        let label = if column.distinct == column.filled {
            "examples"
        } else {
            "most common"
        };
        lines.push(format!("  {label:<12}  {}", values(&column.most_common)));
    }
    if !column.placeholders.is_empty() {
        lines.push(format!("  placeholders  {}", values(&column.placeholders)));
    }
    lines
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Lists the first few values.
fn values(values: &[ValueCount]) -> String {
    let mut items: Vec<String> = values.iter().take(MAX_LISTED).map(quoted).collect();
    if values.len() > MAX_LISTED {
        items.push(format!("and {} more", values.len() - MAX_LISTED));
    }
    items.join(", ")
}

/// The start of a value in quotes, with its count if it is repeated.
fn quoted(ValueCount { value, count, .. }: &ValueCount) -> String {
    let start: String = value.chars().take(MAX_VALUE_LENGTH).collect();
    let ellipsis = if start.len() < value.len() { "…" } else { "" };
    let text = format!("\"{}{ellipsis}\"", one_line(&start));
    if *count > 1 {
        format!("{text} ({})", number(*count))
    } else {
        text
    }
}

pub fn init(arguments: &Init, rules: &Path) -> Result<Output> {
    let _spinner = spinner("init");
    let Init {
        files,
        reference,
        id,
        entity,
        sheet,
    } = arguments;
    let init = idemlink::Init {
        files: files.clone(),
        registers: reference.clone(),
        id: id.clone(),
        entity: entity.clone(),
        sheet: sheet.clone(),
    };
    let draft = init.write(rules)?;
    let mut json = json!(draft);
    json["rules"] = json!(rules.to_string_lossy());
    Ok(Output::new(drafted(&draft, rules), json))
}

/// Describes the rule file that `init` wrote.
fn drafted(draft: &Draft, rules: &Path) -> String {
    let mut lines = vec![format!("Wrote {}.\n", rules.display())];
    for source in &draft.sources {
        drafted_source(source, &mut lines);
    }
    lines.push(format!("\nKind: {}, since {}", draft.kind, draft.why_kind));
    lines.push(String::from("\nFields"));
    let width = longest(draft.fields.iter().map(|field| &field.name));
    for field in &draft.fields {
        lines.push(drafted_field(field, draft.sources.len(), width));
    }
    let flag = rules_flag(rules);
    lines.push(format!("\nNext: look it over, then `idemlink run{flag}`."));
    lines.join("\n")
}

fn drafted_source(source: &DraftedSource, lines: &mut Vec<String>) {
    let id = if source.id.is_empty() {
        String::from("no id column")
    } else {
        format!("id {}", one_line(&source.id.join(" + ")))
    };
    let rows = counted(source.rows, "row");
    let kind = if source.reference {
        "Register"
    } else {
        "Source"
    };
    lines.push(format!("{kind} {}: {rows}, {id}", source.name));
    if !source.has_header {
        lines.push(String::from("  no header: the first row is a record"));
    }
    if let Some(order) = source.date_order {
        lines.push(format!("  check date_order: \"{order}\" is a guess"));
    }
    for (column, why) in &source.unread {
        lines.push(format!("  not read: {} ({why})", one_line(column)));
    }
}

fn drafted_field(field: &DraftedField, source_count: usize, width: usize) -> String {
    let mut remarks = Vec::from_iter(field.why_used.map(String::from));
    if let Some(why) = field.left_out {
        remarks.push(format!("not in the model: {why}"));
    }
    if field.sources.len() < source_count {
        remarks.push(format!("only in {}", field.sources.join(", ")));
    }
    let DraftedField { name, kind, .. } = field;
    let line = format!("  {name:<width$}  {kind:<12}  {}", remarks.join("; "));
    line.trim_end().to_owned()
}

/// The flag that names this rule file, quoted for a shell. The default file needs none.
fn rules_flag(rules: &Path) -> String {
    let path = rules.to_string_lossy();
    let is_plain = path
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if path == "rules.toml" {
        String::new()
    } else if is_plain {
        format!(" -r {path}")
    } else {
        format!(" -r '{}'", path.replace('\'', r"'\''"))
    }
}
