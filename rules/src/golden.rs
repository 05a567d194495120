//! `golden`: how a cluster's records give one value per column.

use idemlink_fields::FieldType;
use idemlink_records::FieldIx;

use crate::toml_walk::Node;
use crate::{Entity, Field, Problem, Span, fields};

const STRATEGIES: [&str; 9] = ["most_common", "first", "longest", "newest", "min", "max", "all", "with", "count"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    MostCommon,
    First,
    Longest,
    /// From the record with the highest value of this field.
    Newest(FieldIx),
    Min,
    Max,
    All,
    /// From the records that have the value chosen for this field.
    With(FieldIx),
    /// How many clusters of the entity at this position are inside.
    Count(usize),
}

/// The first columns are the fields, in their order. Any further ones are counts.
#[derive(Debug, Clone)]
pub struct GoldenColumn {
    pub name: String,
    pub span: Span,
    pub strategy: Strategy,
}

pub(crate) fn parse(
    node: Option<&Node>,
    own: usize,
    fields: &[Field],
    entities: &[Entity],
) -> Result<Vec<GoldenColumn>, Problem> {
    let default = |field: &Field| GoldenColumn {
        name: field.name.clone(),
        span: field.span.clone(),
        strategy: Strategy::MostCommon,
    };
    let mut columns: Vec<GoldenColumn> = fields.iter().map(default).collect();
    for entry in node.map(Node::entries).transpose()?.unwrap_or_default() {
        let strategy = strategy(&entry, own, fields, entities)?;
        let column = GoldenColumn { name: entry.identifier("a column")?, span: entry.span.clone(), strategy };
        match strategy {
            Strategy::Count(_) => columns.push(column),
            _ => columns[fields::find(fields, entry.key, &entry.key_span)?] = column,
        }
    }
    for column in &columns {
        let follow = |strategy: &Strategy| match *strategy {
            Strategy::With(field) => Some(columns[field].strategy),
            _ => None,
        };
        if std::iter::successors(Some(column.strategy), follow).nth(columns.len()).is_some() {
            return Err(Problem::new(&column.span, "`with` leads round in a circle")
                .help("one of these fields needs a strategy of its own"));
        }
    }
    Ok(columns)
}

fn strategy(node: &Node, own: usize, fields: &[Field], entities: &[Entity]) -> Result<Strategy, Problem> {
    let text = node.text()?.trim();
    let call = text.strip_suffix(')').and_then(|open| open.split_once('('));
    let (name, argument) = call.map_or((text, None), |(name, argument)| (name.trim(), Some(argument.trim())));
    let field = |name: &str| fields::find(fields, name, &node.span);
    Ok(match (name.to_lowercase().as_str(), argument) {
        ("most_common", None) => Strategy::MostCommon,
        ("first", None) => Strategy::First,
        ("longest", None) => Strategy::Longest,
        ("min", None) => Strategy::Min,
        ("max", None) => Strategy::Max,
        ("all", None) => Strategy::All,
        ("with", Some(other)) => Strategy::With(field(other)?),
        ("newest", Some(other)) => match fields[field(other)?].kind() {
            FieldType::Date | FieldType::Number | FieldType::Exact | FieldType::Code => Strategy::Newest(field(other)?),
            _ => {
                return Err(node
                    .problem(format!("`{other}` does not tell which record is newest"))
                    .help("name a date or a number"));
            }
        },
        ("count", Some(child)) => Strategy::Count(counted(node, child, own, entities)?),
        ("with" | "newest" | "count", None) => return Err(node.problem(format!("`{name}` needs a name in brackets"))),
        (known, Some(_)) if STRATEGIES.contains(&known) => {
            return Err(node.problem(format!("`{name}` takes no brackets")));
        }
        _ => return Err(Problem::unknown(&node.span, "strategy", name, STRATEGIES)),
    })
}

fn counted(node: &Node, name: &str, own: usize, entities: &[Entity]) -> Result<usize, Problem> {
    let unknown = || Problem::unknown(&node.span, "entity", name, entities.iter().map(|entity| entity.name.as_str()));
    let child = entities.iter().position(|entity| entity.name == name).ok_or_else(unknown)?;
    if std::iter::successors(entities[child].within, |&parent| entities[parent].within).any(|parent| parent == own) {
        return Ok(child);
    }
    let parent = &entities[own].name;
    Err(node.problem(format!("`{name}` is not within `{parent}`")).help(format!("give it: within = \"{parent}\"")))
}
