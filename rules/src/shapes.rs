//! `count_by`, `weight` and `pivot`: the exports that are more than some rows and columns of a table.

use idemlink_records::FieldIx;

use crate::scanner::Scanner;
use crate::toml_walk::{Keys, Node};
use crate::{Entity, Field, Named, Problem, Span, Strategy, Total, fields, totals};

/// The heading of the last column of a frequency table.
pub const COUNT_COLUMN: &str = "count";

/// What an export makes of the clusters or the records that meet its `where`.
#[derive(Debug, Clone)]
pub enum Shape {
    /// A row for each.
    List,
    /// A row for each combination of values, with how many have it.
    Counts(CountBy),
    /// A row for each cluster, and a column for each value of a field.
    Pivot(Pivot),
}

/// A frequency table or a cross-tabulation.
#[derive(Debug, Clone)]
pub struct CountBy {
    /// The names of the columns whose values are counted.
    pub by: Vec<String>,
    /// The name of the column of numbers that are added up. Without one, each row counts as 1.
    pub weight: Option<String>,
    /// Where `count_by` stands in the rule file.
    pub span: Span,
}

/// How the records of a cluster are spread over one row.
#[derive(Debug, Clone)]
pub struct Pivot {
    /// The field whose values head the columns.
    pub columns: FieldIx,
    /// What a cell shows of the cluster's records that have its heading.
    pub values: PivotValues,
    /// Where `pivot` stands in the rule file.
    pub span: Span,
}

/// What the cells of a pivot show.
#[derive(Debug, Clone, Copy)]
pub enum PivotValues {
    /// The distinct values of this field.
    Field(FieldIx),
    /// The sum or the mean of a field.
    Total(Total),
}

impl PivotValues {
    /// Returns the field that is read.
    pub fn field(self) -> FieldIx {
        match self {
            Self::Field(field) | Self::Total(Total { field, .. }) => field,
        }
    }
}

/// Reads an export's shape. An export of records has no `entity`, and may be counted by any of its
/// `record_columns`.
pub(crate) fn parse(
    keys: &Keys,
    fields: &[Field],
    entity: Option<&Entity>,
    record_columns: &[String],
) -> Result<Shape, Problem> {
    if let Some(stray) = keys.get("weight")
        && keys.get("count_by").is_none()
    {
        return Err(stray
            .key_problem("`weight` needs `count_by`")
            .help("name what to count by, as in: count_by = [\"state\"]"));
    }
    match (keys.get("count_by"), keys.get("pivot")) {
        (None, None) => Ok(Shape::List),
        (Some(_), Some(stray)) => Err(stray
            .key_problem("an export has `count_by` or `pivot`, not both")
            .help("make two exports")),
        (None, Some(stray)) if entity.is_none() => Err(stray
            .key_problem("a pivot has a row for each cluster, and this export is of records")
            .help("give it an entity that matches the records of one row, and leave `of` out")),
        (None, Some(node)) => pivot(node, fields).map(Shape::Pivot),
        (Some(node), None) => {
            let countable = entity.map_or_else(|| record_columns.to_vec(), countable_columns);
            Ok(Shape::Counts(CountBy {
                by: count_by(node, &countable)?,
                weight: keys.read("weight", |node| weight(node, fields, entity))?,
                span: node.span.clone(),
            }))
        }
    }
}

/// Returns the golden columns that clusters can be counted by.
fn countable_columns(entity: &Entity) -> Vec<String> {
    let golden = entity.golden.iter().map(|column| column.name.clone());
    golden
        .chain(["records", "sources"].map(String::from))
        .collect()
}

fn count_by(node: &Node, countable: &[String]) -> Result<Vec<String>, Problem> {
    let mut by = Vec::new();
    for item in node.items() {
        let Named { name, span } = item.name()?;
        if !countable.contains(&name) {
            let choices = countable.iter().map(String::as_str);
            return Err(Problem::unknown(&span, "column", &name, choices));
        }
        if by.contains(&name) || name.eq_ignore_ascii_case(COUNT_COLUMN) {
            let message = format!("this table would have two columns called `{name}`");
            return Err(Problem::new(&span, message).help("list it once, or rename the field"));
        }
        by.push(name);
    }
    if by.is_empty() {
        return Err(node.expected("a list of columns, such as [\"state\", \"sex\"]"));
    }
    Ok(by)
}

/// Reads the name of a number field or, for clusters, of a golden count or total.
fn weight(node: &Node, fields: &[Field], entity: Option<&Entity>) -> Result<String, Problem> {
    let Named { name, span } = node.name()?;
    let mut golden = entity.iter().flat_map(|entity| &entity.golden);
    let is_computed = golden.any(|column| {
        column.name == name && matches!(column.strategy, Strategy::Count(_) | Strategy::Total(_))
    });
    let is_fixed_count = entity.is_some() && ["records", "sources"].contains(&name.as_str());
    if !is_computed && !is_fixed_count {
        totals::number_field(&name, &span, fields)?;
    }
    Ok(name)
}

fn pivot(node: &Node, fields: &[Field]) -> Result<Pivot, Problem> {
    let example = "pivot = { columns = \"year\", values = \"number\" }";
    let keys = node.table(&["columns", "values"])?;
    let columns = keys.require("columns", example)?.name()?;
    Ok(Pivot {
        columns: fields::find(fields, &columns.name, &columns.span)?,
        values: pivot_values(keys.require("values", example)?, fields)?,
        span: node.span.clone(),
    })
}

fn pivot_values(node: &Node, fields: &[Field]) -> Result<PivotValues, Problem> {
    let mut scanner = Scanner::new(node, fields, &[])?;
    if let Some(total) = totals::take_call(&mut scanner)? {
        if !scanner.is_at_end() {
            return Err(scanner.expected("nothing more"));
        }
        return Ok(PivotValues::Total(total));
    }
    let Named { name, span } = node.name()?;
    fields::find(fields, &name, &span).map(PivotValues::Field)
}
