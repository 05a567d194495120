//! Checks the names of the output tables and columns.
//!
//! No two may be the same, even where case is ignored, as it is by SQL and some file systems.

use std::collections::BTreeSet;

use crate::toml_walk::Node;
use crate::{Entity, Field, Problem, Rules, Span};

/// The output tables that stand beside those of the entities.
pub(crate) const FIXED_TABLES: [&str; 4] = ["contributing", "changes", "old_ids", "review"];

/// The columns that the outputs have whatever the rule file says.
const FIXED_COLUMNS: [&str; 5] = ["source", "record_id", "rank", "records", "sources"];

/// The limit on an output's columns. A database's view has room for little more.
pub const MOST_COLUMNS: usize = 1_500;

/// The names in use for one kind of output, in lower case.
#[derive(Clone)]
struct TakenNames {
    /// The word for that kind in a message: "table" or "column".
    noun: &'static str,
    names: BTreeSet<String>,
}

impl TakenNames {
    fn new(noun: &'static str, fixed: &[&str]) -> Self {
        let names = fixed.iter().map(|&name| name.to_owned()).collect();
        Self { noun, names }
    }

    fn check_free(&self, name: &str, span: &Span) -> Result<(), Problem> {
        if self.names.contains(&name.to_lowercase()) {
            let message = format!("the outputs already have a {} called `{name}`", self.noun);
            return Err(Problem::new(span, message).help("choose another name"));
        }
        Ok(())
    }

    fn add(&mut self, name: &str, span: &Span) -> Result<(), Problem> {
        self.check_free(name, span)?;
        self.names.insert(name.to_lowercase());
        check_width(self.names.len(), span)
    }
}

/// Checks the names that the entities and fields give to outputs. `entity_nodes` are the entities'
/// tables in the rule file.
pub(crate) fn check<'a>(
    entity_nodes: impl Iterator<Item = &'a Node<'a>>,
    entities: &[Entity],
    fields: &[Field],
) -> Result<(), Problem> {
    let mut tables = TakenNames::new("table", &FIXED_TABLES);
    let mut columns = TakenNames::new("column", &FIXED_COLUMNS);
    for Node { key, key_span, .. } in entity_nodes {
        tables.add(key, key_span)?;
        columns.add(&format!("{key}_id"), key_span)?;
        columns.add(&format!("{key}_rule"), key_span)?;
    }
    for field in fields {
        let help = "rename the field, and read it from its column under [sources.NAME.columns]";
        columns
            .add(&field.name, &field.span)
            .map_err(|problem| problem.help(help))?;
    }
    for entity in entities {
        // Each entity has its own golden table, so two may add the same heading.
        let mut columns = columns.clone();
        for (position, column) in entity.golden.iter().enumerate() {
            for heading in column.headings() {
                let is_name_of_field = position < fields.len() && heading == column.name;
                if !is_name_of_field {
                    columns.add(&heading, &column.span)?;
                }
            }
        }
    }
    Ok(())
}

/// Checks the names of the entities or the exports against the tables that only some jobs have. In
/// any other job, those names are free.
pub(crate) fn check_optional_tables(named: &Node, rules: &Rules) -> Result<(), Problem> {
    let tables = TakenNames::new("table", &Vec::from_iter(rules.optional_tables()));
    for entry in named.entries()? {
        tables.check_free(entry.key, &entry.key_span)?;
    }
    Ok(())
}

/// Refuses an output with too many columns. `span` is the setting that added the last one.
pub(crate) fn check_width(columns: usize, span: &Span) -> Result<(), Problem> {
    if columns <= MOST_COLUMNS {
        return Ok(());
    }
    let message = format!("with this, an output is over the limit of {MOST_COLUMNS} columns");
    Err(Problem::new(span, message).help("leave out the fields that no rule or reader needs"))
}
