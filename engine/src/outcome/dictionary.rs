//! The data dictionary: what each output table and each of its columns holds.

use std::collections::BTreeMap;

use idemlink_rules::{COUNT_COLUMN, Entity, Export, Field, PivotValues, Rules, Shape};
use idemlink_tables::{Kind, Rows};

use super::Outcome;

/// What the tables hold that any job may have.
const FIXED_TABLES: [(&str, &str); 7] = [
    (
        "contributing",
        "Every record, with its IDs and its values as typed.",
    ),
    (
        "changes",
        "What happened to IDs since the last run that wrote these tables.",
    ),
    (
        "old_ids",
        "Every ID that is no longer in use, with the ID that it now stands for.",
    ),
    (
        "review",
        "Pairs of records for an analyst to judge, the strongest first.",
    ),
    ("links", "The links that joined each cluster."),
    ("matches", "Each record's match in a register."),
    (
        "bad_rows",
        "The rows that were set aside, as they could not be read.",
    ),
];

/// What the columns hold whose names no field may have.
const FIXED_COLUMNS: [(&str, &str); 5] = [
    ("source", "The name of the record's source."),
    ("record_id", "The record's id in its source."),
    ("rank", "The cluster's place in the golden table, from 1."),
    ("records", "How many records the cluster has."),
    ("sources", "How many sources the cluster has records from."),
];

/// An output table as a data dictionary has it. See [`Outcome::describe`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableDescription {
    /// The table's name.
    pub name: String,
    /// What it holds.
    pub description: Option<String>,
    /// Its columns, in order.
    pub columns: Vec<ColumnDescription>,
}

/// A column of an output table, as a data dictionary has it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnDescription {
    /// The column's heading.
    pub name: String,
    /// The type of its cells. Codes, and values that are shown as typed, are text.
    pub kind: Kind,
    /// What it holds.
    pub description: Option<String>,
}

/// The descriptions of the tables that a rule file makes, by name.
#[derive(Debug, Clone, Default)]
pub(super) struct Dictionary(BTreeMap<String, Entry>);

/// The descriptions of one table.
#[derive(Debug, Clone, Default)]
struct Entry {
    description: Option<String>,
    /// By heading.
    columns: BTreeMap<String, String>,
    /// For a pivot, the description of each other column, which its heading completes.
    pivoted: Option<String>,
}

impl Outcome {
    /// Returns a table's columns with their types and descriptions, or `None` if there is no such table.
    /// This is what `datapackage.json` says of it.
    pub fn describe(&self, table: &str) -> Option<TableDescription> {
        Some(self.describe_rows(table, &self.table(table)?))
    }

    /// Describes a table whose rows are at hand.
    pub(crate) fn describe_rows(&self, table: &str, rows: &Rows) -> TableDescription {
        let no_entry = Entry::default();
        let entry = self.dictionary.0.get(table).unwrap_or(&no_entry);
        let mut shaped = self.shaped.iter();
        let shaped = shaped.find(|shaped| shaped.summary.name == table);
        let first_pivoted = rows.header().len() - shaped.map_or(0, |shaped| shaped.columns.len());

        let mut columns = Vec::new();
        for (position, (name, &kind)) in rows.header().iter().zip(rows.kinds()).enumerate() {
            let description = match &entry.pivoted {
                Some(start) if position >= first_pivoted => Some(format!("{start} {name}.")),
                _ => entry.columns.get(name).cloned(),
            };
            columns.push(ColumnDescription {
                name: name.clone(),
                kind,
                description,
            });
        }
        TableDescription {
            name: table.to_owned(),
            description: entry.description.clone(),
            columns,
        }
    }
}

impl Dictionary {
    pub fn of(rules: &Rules) -> Self {
        let mut tables = BTreeMap::new();
        for (name, description) in FIXED_TABLES {
            let is_of_records = name == "contributing";
            let entry = Entry {
                description: Some(description.to_owned()),
                columns: if is_of_records {
                    record_columns(rules)
                } else {
                    BTreeMap::new()
                },
                pivoted: None,
            };
            tables.insert(name.to_owned(), entry);
        }
        for entity in &rules.entities {
            let entry = Entry {
                description: entity.description.clone(),
                columns: golden_columns(rules, entity),
                pivoted: None,
            };
            tables.insert(entity.name.clone(), entry);
        }
        for export in &rules.exports {
            tables.insert(export.name.clone(), export_entry(rules, export));
        }
        Self(tables)
    }
}

/// Describes the columns that are about records: their names, their IDs and their fields.
fn record_columns(rules: &Rules) -> BTreeMap<String, String> {
    let mut columns = BTreeMap::new();
    for (name, description) in FIXED_COLUMNS {
        columns.insert(name.to_owned(), description.to_owned());
    }
    for Entity { name, .. } in &rules.entities {
        columns.insert(
            format!("{name}_id"),
            format!("The lasting ID of the {name}."),
        );
        let rule = format!("The first rule that links the record within its {name}.");
        columns.insert(format!("{name}_rule"), rule);
    }
    for field in &rules.fields {
        columns.extend(
            field
                .description
                .clone()
                .map(|text| (field.name.clone(), text)),
        );
    }
    columns
}

/// Describes the columns of a golden table, both by their headings and by their names in the rule file.
fn golden_columns(rules: &Rules, entity: &Entity) -> BTreeMap<String, String> {
    let mut columns = record_columns(rules);
    for column in &entity.golden {
        if let Some(total) = column.total() {
            let values = describe_values(PivotValues::Total(total), &rules.fields);
            columns.insert(
                column.name.clone(),
                format!("{values} over the cluster's records."),
            );
        } else if let Some(description) = columns.get(&column.name).cloned() {
            for heading in column.headings() {
                columns.insert(heading, description.clone());
            }
        }
    }
    columns
}

fn export_entry(rules: &Rules, export: &Export) -> Entry {
    let entity = export.entity.map(|entity| &rules.entities[entity]);
    let mut by_name = match entity {
        Some(entity) => golden_columns(rules, entity),
        None => record_columns(rules),
    };
    let mut pivoted = None;
    match &export.shape {
        Shape::List => {}
        Shape::Counts(count_by) => {
            let rows = if entity.is_some() {
                "clusters"
            } else {
                "records"
            };
            let count = match &count_by.weight {
                Some(weight) => {
                    format!("The sum of {weight} over the {rows} that have these values.")
                }
                None => format!("How many {rows} have these values."),
            };
            by_name.insert(COUNT_COLUMN.to_owned(), count);
        }
        Shape::Pivot(pivot) => {
            let values = describe_values(pivot.values, &rules.fields);
            pivoted = Some(format!(
                "{values} where {} is",
                rules.fields[pivot.columns].name
            ));
        }
    }
    let columns = export.columns.iter();
    let columns =
        columns.filter_map(|(heading, name)| Some((heading.clone(), by_name.get(name)?.clone())));
    Entry {
        description: export.description.clone(),
        columns: columns.collect(),
        pivoted,
    }
}

/// Returns the start of a sentence, such as "The sum of amount (A gift in dollars)".
fn describe_values(values: PivotValues, fields: &[Field]) -> String {
    let noun = match values {
        PivotValues::Field(_) => "value",
        PivotValues::Total(total) if total.is_mean => "mean",
        PivotValues::Total(_) => "sum",
    };
    let field = &fields[values.field()];
    match &field.description {
        Some(text) => format!(
            "The {noun} of {} ({})",
            field.name,
            text.trim_end_matches('.')
        ),
        None => format!("The {noun} of {}", field.name),
    }
}
