//! `golden`: how a cluster's records give one value per column.

use idemlink_fields::FieldType;
use idemlink_records::FieldIx;

use crate::toml_walk::Node;
use crate::{Count, Entity, Field, Problem, Source, Span, Total, fields};

const MOST_TOP: usize = 20;
const STRATEGIES: [&str; 12] = [
    "most_common",
    "first",
    "longest",
    "newest",
    "min",
    "max",
    "all",
    "top",
    "with",
    "count",
    "sum",
    "mean",
];

/// How a golden column's value is chosen. Ties go to the more trusted source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    /// The value that most records have. This is the default.
    MostCommon,
    /// The value from the most trusted source.
    First,
    /// The value with the most characters.
    Longest,
    /// The value from the record that has the highest value of this field.
    Newest(FieldIx),
    /// The lowest value.
    Min,
    /// The highest value.
    Max,
    /// Every distinct value, the most common first.
    All,
    /// This many of the values of `All`, each in a column of its own.
    Top(usize),
    /// The most common value among the records that have the value chosen for this field.
    With(FieldIx),
    /// No value of a field, but one of the cluster's counts.
    Count(Count),
    /// The sum or the mean of a field over all the cluster's records.
    Total(Total),
}

/// One column of a golden table, as the rule file defines it.
#[derive(Debug, Clone)]
pub struct GoldenColumn {
    /// The name of its field, or the name that the rule file gives to its count or total.
    pub name: String,
    /// Where its strategy stands in the rule file, or its field if it has the default.
    pub span: Span,
    /// How its value is chosen.
    pub strategy: Strategy,
}

impl GoldenColumn {
    /// Returns how many cells of a row it fills.
    pub fn width(&self) -> usize {
        if let Strategy::Top(count) = self.strategy {
            count
        } else {
            1
        }
    }

    /// Returns its sum or mean, if it is one.
    pub fn total(&self) -> Option<Total> {
        if let Strategy::Total(total) = self.strategy {
            Some(total)
        } else {
            None
        }
    }

    /// Returns the heading of each of its cells. Those of `top` are numbered, as in `phone_1`.
    pub fn headings(&self) -> Vec<String> {
        let Strategy::Top(count) = self.strategy else {
            return vec![self.name.clone()];
        };
        (1..=count)
            .map(|number| format!("{}_{number}", self.name))
            .collect()
    }
}

/// Returns the counts that the clusters of the entity at this position have, by the names that a
/// rule file may use for them.
pub(crate) fn counts(
    entity: usize,
    entities: &[Entity],
    attached: &[Source],
) -> Vec<(String, Count)> {
    let mut counts = vec![
        (String::from("sources"), Count::Sources),
        (String::from("records"), Count::Records),
        (String::from("completeness"), Count::Completeness),
    ];
    for (position, other) in entities.iter().enumerate() {
        let mut ancestors = std::iter::successors(other.within, |&parent| entities[parent].within);
        if ancestors.any(|ancestor| ancestor == entity) {
            counts.push((format!("count({})", other.name), Count::Inside(position)));
        }
    }
    for (position, source) in attached.iter().enumerate() {
        counts.push((format!("count({})", source.name), Count::Attached(position)));
    }
    for column in &entities[entity].golden {
        if let Strategy::Count(count) = column.strategy {
            counts.push((column.name.clone(), count));
        }
    }
    counts
}

/// Reads `golden`. Returns a column for each field in their order, and then any counts and totals.
/// A total that has its field's name takes the place of that field's value.
pub(crate) fn parse(
    node: Option<&Node>,
    fields: &[Field],
    counts: &[(String, Count)],
) -> Result<Vec<GoldenColumn>, Problem> {
    let mut columns: Vec<GoldenColumn> = fields
        .iter()
        .map(|field| GoldenColumn {
            name: field.name.clone(),
            span: field.span.clone(),
            strategy: Strategy::MostCommon,
        })
        .collect();
    for entry in node.map(Node::entries).transpose()?.unwrap_or_default() {
        let strategy = strategy(&entry, fields, counts)?;
        let column = GoldenColumn {
            name: entry.identifier("a column")?,
            span: entry.span.clone(),
            strategy,
        };
        let is_added = match column.total() {
            Some(total) => fields[total.field].name != column.name,
            None => matches!(strategy, Strategy::Count(_)),
        };
        if is_added {
            columns.push(column);
        } else {
            let field = fields::find(fields, entry.key, &entry.key_span)?;
            columns[field] = column;
        }
    }
    if let Some(column) = columns
        .iter()
        .find(|column| leads_into_cycle(column, &columns))
    {
        return Err(Problem::new(&column.span, "`with` leads round in a circle")
            .help("one of these fields needs a strategy of its own"));
    }
    Ok(columns)
}

/// Returns whether following `with` from a column takes more steps than there are columns.
fn leads_into_cycle(column: &GoldenColumn, columns: &[GoldenColumn]) -> bool {
    let mut strategy = column.strategy;
    for _ in 0..columns.len() {
        let Strategy::With(field) = strategy else {
            return false;
        };
        strategy = columns[field].strategy;
    }
    true
}

/// Reads a strategy, which is a name with at most one argument in brackets.
fn strategy(
    node: &Node,
    fields: &[Field],
    counts: &[(String, Count)],
) -> Result<Strategy, Problem> {
    let text = node.text()?.trim();
    let (name, argument) = match text.strip_suffix(')').and_then(|open| open.split_once('(')) {
        Some((name, argument)) => (name.trim(), Some(argument.trim())),
        None => (text, None),
    };
    match (name.to_lowercase().as_str(), argument) {
        ("most_common", None) => Ok(Strategy::MostCommon),
        ("first", None) => Ok(Strategy::First),
        ("longest", None) => Ok(Strategy::Longest),
        ("min", None) => Ok(Strategy::Min),
        ("max", None) => Ok(Strategy::Max),
        ("all", None) => Ok(Strategy::All),
        ("with", Some(field)) => fields::find(fields, field, &node.span).map(Strategy::With),
        ("newest", Some(field)) => recency_field(node, field, fields).map(Strategy::Newest),
        ("count", Some(name)) => counted(node, name, counts).map(Strategy::Count),
        ("top", width) => top_width(node, width).map(Strategy::Top),
        ("sum" | "mean", Some(field)) => {
            Total::parse(name, field, &node.span, fields).map(Strategy::Total)
        }
        ("with" | "newest" | "count" | "sum" | "mean", None) => {
            Err(node.problem(format!("`{name}` needs a name in brackets")))
        }
        (known, Some(_)) if STRATEGIES.contains(&known) => {
            Err(node.problem(format!("`{name}` takes no brackets")))
        }
        _ => Err(Problem::unknown(&node.span, "strategy", name, STRATEGIES)),
    }
}

/// Looks up the argument of `newest`, which must be a field whose values can rise with time.
fn recency_field(node: &Node, name: &str, fields: &[Field]) -> Result<FieldIx, Problem> {
    let field = fields::find(fields, name, &node.span)?;
    match fields[field].field_type() {
        FieldType::Date | FieldType::Number | FieldType::Exact | FieldType::Code => Ok(field),
        FieldType::Text
        | FieldType::Surname
        | FieldType::GivenName
        | FieldType::FullName
        | FieldType::Organization
        | FieldType::Party
        | FieldType::Address
        | FieldType::Phone
        | FieldType::Email
        | FieldType::Postcode
        | FieldType::Point => {
            let message = format!("`{name}` does not tell which record is newest");
            Err(node.problem(message).help("name a date or a number"))
        }
    }
}

fn top_width(node: &Node, argument: Option<&str>) -> Result<usize, Problem> {
    match argument.and_then(|width| width.parse().ok()) {
        Some(width @ 1..=MOST_TOP) => Ok(width),
        _ => Err(node
            .problem(format!("`top` needs a number from 1 to {MOST_TOP}"))
            .help("as in: top(3)")),
    }
}

/// Looks up the argument of `count`.
fn counted(node: &Node, name: &str, counts: &[(String, Count)]) -> Result<Count, Problem> {
    let countable: Vec<(&str, Count)> = counts
        .iter()
        .filter_map(|(call, count)| Some((call.strip_prefix("count(")?.strip_suffix(')')?, *count)))
        .collect();
    if let Some(&(_, count)) = countable.iter().find(|&&(other, _)| other == name) {
        return Ok(count);
    }
    let message = format!("`{name}` is neither an entity within this one nor an attached source");
    let help = if countable.is_empty() {
        String::from("give an entity `within`, or a source `attach`")
    } else {
        crate::suggestion(name, countable.iter().map(|&(other, _)| other))
    };
    Err(node.problem(message).help(help))
}
