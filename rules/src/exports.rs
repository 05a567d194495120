//! `[exports]`: tables for other systems, each made from a golden table or from the records.

use idemlink_records::FieldIx;

use crate::filter_parser::{self, FilterGrammar};
use crate::output_names::{FIXED_TABLES, check_width};
use crate::toml_walk::{Keys, Node};
use crate::{
    COUNT_COLUMN, Entity, Field, GoldenColumn, Named, Problem, Shape, Source, Targets, Where,
    conversion, golden, job, shapes,
};

const KEYS: [&str; 11] = [
    "entity",
    "where",
    "columns",
    "format",
    "of",
    "count_by",
    "weight",
    "pivot",
    "description",
    "to",
    "test_to",
];

/// A table for another system. It is written as a file, and [some](Self::is_view) are views in the
/// store too.
#[derive(Debug, Clone)]
pub struct Export {
    /// The name of the file and the view.
    pub name: String,
    /// What it holds, for those who read it.
    pub description: Option<String>,
    /// The position of the entity whose clusters it is made from. An export of records has none.
    pub entity: Option<usize>,
    /// What it makes of those clusters or records.
    pub shape: Shape,
    /// The `where` that a cluster or a record must meet to take part.
    pub filter: Option<Where>,
    /// Each column's heading in the export, and its name in the golden table, among the records'
    /// columns, or among those of the counts. A pivot's own columns follow these.
    pub columns: Vec<(String, String)>,
    /// The extension of its file, if that is not the job's.
    pub format: Option<&'static str>,
    /// Where it is delivered.
    pub targets: Targets,
}

impl Export {
    /// Returns the export of a conversion that lists none.
    pub(crate) fn of_all_records(fields: &[Field]) -> Self {
        Self {
            name: String::from("records"),
            description: None,
            entity: None,
            shape: Shape::List,
            filter: None,
            columns: under_own_names(record_header(fields, &[])),
            format: None,
            targets: Targets::default(),
        }
    }

    /// Returns whether it is just some rows and columns of a golden table. The store keeps such an
    /// export as a view, which updates keep current. Any other is made by a whole run.
    pub fn is_view(&self) -> bool {
        self.entity.is_some() && matches!(self.shape, Shape::List)
    }

    /// Returns whether it shows, counts or adds up this field's values in their standard form.
    pub fn standardizes(&self, field: FieldIx, fields: &[Field]) -> bool {
        let name = &fields[field].name;
        match &self.shape {
            Shape::List => !self.is_view() && self.columns.iter().any(|(_, column)| column == name),
            Shape::Counts(counts) => {
                counts.by.contains(name) || counts.weight.as_ref() == Some(name)
            }
            Shape::Pivot(pivot) => [pivot.columns, pivot.values.field()].contains(&field),
        }
    }
}

/// The rest of the rule file, which an export may refer to.
pub(crate) struct ExportContext<'a> {
    pub fields: &'a [Field],
    pub entities: &'a [Entity],
    pub attached: &'a [Source],
    pub sources: &'a [&'a str],
}

/// Reads all exports, in the file's order.
pub(crate) fn parse(node: &Node, context: &ExportContext) -> Result<Vec<Export>, Problem> {
    let entity_names = context.entities.iter().map(|entity| entity.name.as_str());
    let tables = FIXED_TABLES.into_iter().chain(entity_names);
    let mut taken: Vec<String> = tables.map(str::to_lowercase).collect();
    let mut exports = Vec::new();
    for entry in node.entries()? {
        let export = export(&entry, context)?;
        if taken.contains(&export.name.to_lowercase()) {
            let message = format!("the outputs already have a table called `{}`", export.name);
            return Err(entry.key_problem(message).help("choose another name"));
        }
        taken.push(export.name.to_lowercase());
        exports.push(export);
    }
    Ok(exports)
}

fn export(node: &Node, context: &ExportContext) -> Result<Export, Problem> {
    let ExportContext {
        fields,
        entities,
        attached,
        sources,
    } = *context;
    let keys = node.table(&KEYS)?;
    let position = exported_entity(&keys, entities)?;
    let entity = position.map(|position| &entities[position]);
    let name = node.identifier("an export")?;

    let counts = position.map(|position| golden::counts(position, entities, attached));
    let golden = entity.map_or(&[][..], |entity| &entity.golden);
    let grammar = FilterGrammar {
        sources,
        counts: counts.as_deref(),
        golden,
    };
    let filter = keys.read("where", |node| filter_parser::parse(node, fields, grammar))?;

    let mut header = match entity {
        Some(entity) => entity.golden_header(entities),
        None => record_header(fields, entities),
    };
    let shape = shapes::parse(&keys, fields, entity, &header)?;
    let mut by_default = header.clone();
    match &shape {
        Shape::List => {}
        Shape::Counts(counts) => {
            header = [&counts.by[..], &[COUNT_COLUMN.to_owned()]].concat();
            by_default.clone_from(&header);
        }
        // The cluster's ID is the first column of a golden table.
        Shape::Pivot(_) => by_default.truncate(1),
    }
    let columns = match keys.get("columns") {
        Some(node) => columns(node, golden, &header)?,
        None => under_own_names(by_default),
    };
    if let Some(node) = keys.get("columns")
        && let Shape::Counts(_) = shape
        && let Some(lacking) = header
            .iter()
            .find(|&name| columns.iter().all(|(_, column)| column != name))
    {
        return Err(node
            .problem(format!("these counts cannot be read without `{lacking}`"))
            .help("add it to `columns`, or leave `columns` out"));
    }
    let headings = Vec::from_iter(columns.iter().map(|(heading, _)| heading.as_str()));
    Ok(Export {
        targets: Targets::parse(&keys, &headings)?,
        name,
        description: keys.description()?,
        entity: position,
        shape,
        filter,
        columns,
        format: keys.read("format", job::format)?,
    })
}

/// Returns the columns that an export of records may have.
fn record_header(fields: &[Field], entities: &[Entity]) -> Vec<String> {
    let ids = entities.iter().map(|entity| format!("{}_id", entity.name));
    let values = fields.iter().map(|field| field.name.clone());
    let name = ["source", "record_id"].map(String::from);
    name.into_iter().chain(ids).chain(values).collect()
}

fn under_own_names(names: Vec<String>) -> Vec<(String, String)> {
    names.into_iter().map(|name| (name.clone(), name)).collect()
}

/// Returns the position of the entity that `entity` names, or `None` for an export of records. A
/// job with only one entity may leave it out, and a job with none may leave `of` out.
fn exported_entity(keys: &Keys, entities: &[Entity]) -> Result<Option<usize>, Problem> {
    let kinds = [("clusters", false), ("records", true)];
    let is_of_records = keys.read("of", |node| node.choice("kind of row", &kinds))?;
    if entities.is_empty() {
        let of_clusters = keys.get("of").filter(|_| is_of_records == Some(false));
        let stray = of_clusters.or(keys.get("entity")).or(keys.get("pivot"));
        return stray.map_or(Ok(None), |stray| Err(conversion::needs_entity(stray)));
    }
    if is_of_records == Some(true) {
        return keys.get("entity").map_or(Ok(None), |stray| {
            Err(stray
                .key_problem("an export of records has every entity's ID, and no `entity`")
                .help("remove `entity`, or `of`"))
        });
    }
    if entities.len() == 1 && keys.get("entity").is_none() {
        return Ok(Some(0));
    }
    let example = format!("entity = \"{}\"", entities[0].name);
    let Named { name, span } = keys.require("entity", &example)?.name()?;
    let names = entities.iter().map(|entity| entity.name.as_str());
    let position = names.clone().position(|other| other == name);
    position
        .map(Some)
        .ok_or_else(|| Problem::unknown(&span, "entity", &name, names))
}

/// Reads `columns`, which is a list of names from the `header`, or a table from each heading
/// to such a name.
fn columns(
    node: &Node,
    golden: &[GoldenColumn],
    header: &[String],
) -> Result<Vec<(String, String)>, Problem> {
    let mut columns = Vec::new();
    if node.is_table() {
        for entry in node.entries()? {
            let name = entry.name()?.name;
            let heading = entry.label("a column")?.trim().to_owned();
            add_column(&mut columns, heading, name, &entry, header)?;
        }
    } else {
        for item in node.items() {
            let name = item.name()?.name;
            // In a list, a field with the strategy `top` stands for all its columns.
            let names = match golden.iter().find(|column| column.name == name) {
                Some(column) if !header.contains(&name) => column.headings(),
                _ => vec![name],
            };
            for name in names {
                add_column(&mut columns, name.clone(), name, &item, header)?;
            }
        }
    }
    if columns.is_empty() {
        return Err(node
            .problem("an export needs a column")
            .help("leave `columns` out to have them all"));
    }
    Ok(columns)
}

/// Adds the column that `node` asks for, if the `header` has its name and its heading is
/// new.
fn add_column(
    columns: &mut Vec<(String, String)>,
    heading: String,
    name: String,
    node: &Node,
    header: &[String],
) -> Result<(), Problem> {
    if !header.contains(&name) {
        let choices = header.iter().map(String::as_str);
        return Err(Problem::unknown(&node.span, "column", &name, choices));
    }
    check_width(columns.len() + 1, &node.span)?;
    let is_taken = columns
        .iter()
        .any(|(other, _)| other.to_lowercase() == heading.to_lowercase());
    if heading.is_empty() || is_taken {
        return Err(node.problem("each column of an export needs a heading of its own"));
    }
    columns.push((heading, name));
    Ok(())
}
