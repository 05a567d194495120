//! `[sources]`: where records come from, and which columns make each field.

use idemlink_fields::{DateOrder, FieldType};
use idemlink_records::FieldIx;

use crate::toml_walk::{Keys, Node};
use crate::{Field, Problem, Span, Template, fields};

/// A name in the rule file that only the data can prove right.
#[derive(Debug, Clone)]
pub struct Named {
    pub name: String,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Mode {
    /// An absent record has left.
    #[default]
    Snapshot,
    /// An absent record stays as it was.
    Upsert,
}

/// One value of a field.
#[derive(Debug, Clone)]
pub enum Part {
    /// One column, or several with spaces between.
    Join(Vec<Named>),
    /// The columns of the year, the month and the day.
    Date([Option<Named>; 3]),
    Constant(String),
}

impl Part {
    pub fn columns(&self) -> Vec<&Named> {
        match self {
            Self::Join(columns) => columns.iter().collect(),
            Self::Date(columns) => columns.iter().flatten().collect(),
            Self::Constant(_) => Vec::new(),
        }
    }
}

#[derive(Debug, Clone)]
pub enum Origin {
    /// A program supplies the records.
    Program,
    Files(Template),
    /// Without a URL, the query runs on the job's store.
    Query {
        url: Option<Template>,
        sql: Named,
    },
}

#[derive(Debug, Clone)]
pub struct Source {
    pub name: String,
    pub span: Span,
    pub origin: Origin,
    /// Empty where a record is known by its content.
    pub id: Vec<Named>,
    pub mode: Mode,
    /// Per field, its parts, where they are not just the column of the field's name. An empty list leaves it out.
    pub columns: Vec<Option<Vec<Part>>>,
    pub sheet: Option<Named>,
    pub delimiter: Option<u8>,
    pub encoding: Option<Named>,
    pub header_row: Option<usize>,
    pub date_order: Option<DateOrder>,
}

pub(crate) fn parse(node: &Node, fields: &[Field]) -> Result<Vec<Source>, Problem> {
    node.entries()?.iter().map(|entry| source(entry, fields)).collect()
}

fn source(node: &Node, fields: &[Field]) -> Result<Source, Problem> {
    if node.key.is_empty() || node.key.trim() != node.key || node.key.contains(|c: char| c == ':' || c.is_control()) {
        return Err(Problem::new(&node.key_span, format!("`{}` cannot be the name of a source", node.key))
            .help("records are written source:id, so use no colon, and no outer spaces"));
    }
    if !node.is_table() {
        return Err(node
            .expected("a table")
            .help("give each source its own, as in:\n[sources.people]\npath = \"people.csv\""));
    }
    let keys = node.table(&[
        "path",
        "url",
        "query",
        "id",
        "mode",
        "columns",
        "sheet",
        "delimiter",
        "encoding",
        "header_row",
        "date_order",
    ])?;
    let mut columns = vec![None; fields.len()];
    for entry in keys.read("columns", Node::entries)?.unwrap_or_default() {
        let field = fields::find(fields, entry.key, &entry.key_span)?;
        columns[field] = Some(entry.items().iter().map(|item| part(item, field, fields)).collect::<Result<_, _>>()?);
    }
    let modes = [("snapshot", Mode::Snapshot), ("upsert", Mode::Upsert)];
    Ok(Source {
        name: node.key.to_owned(),
        span: node.key_span.clone(),
        origin: origin(&keys)?,
        id: keys.list("id", Node::name)?,
        mode: keys.read("mode", |mode| mode.choice("mode", &modes))?.unwrap_or_default(),
        columns,
        sheet: keys.read("sheet", Node::name)?,
        delimiter: keys.read("delimiter", delimiter)?,
        encoding: keys.read("encoding", Node::name)?,
        header_row: keys.read("header_row", |row| row.count(1))?.map(|row| row as usize),
        date_order: keys.read("date_order", date_order)?,
    })
}

fn origin(keys: &Keys) -> Result<Origin, Problem> {
    let (path, url) = (keys.read("path", Template::parse)?, keys.read("url", Template::parse)?);
    match (path, url, keys.read("query", Node::name)?) {
        (None, None, None) => Ok(Origin::Program),
        (Some(path), None, None) => Ok(Origin::Files(path)),
        (url, None, Some(sql)) | (None, url, Some(sql)) => Ok(Origin::Query { url, sql }),
        (None, Some(url), None) => Err(Problem::new(&url.span, "`url` names a database, and needs a `query`")
            .help("add one, as in: query = \"select * from people\". A file's URL goes in `path`")),
        (Some(path), Some(_), _) => Err(Problem::new(&path.span, "a source has a `path` or a `url`, not both")),
    }
}

fn part(node: &Node, field: FieldIx, fields: &[Field]) -> Result<Part, Problem> {
    if !node.is_table() {
        return Ok(Part::Join(vec![node.name()?]));
    }
    let keys = node.table(&["join", "value", "year", "month", "day"])?;
    let date = [keys.read("year", Node::name)?, keys.read("month", Node::name)?, keys.read("day", Node::name)?];
    match (keys.list("join", Node::name)?, keys.read("value", Node::literal)?, date.iter().any(Option::is_some)) {
        (columns, None, false) if !columns.is_empty() => Ok(Part::Join(columns)),
        (columns, Some(value), false) if columns.is_empty() => Ok(Part::Constant(value.to_owned())),
        (columns, None, true) if columns.is_empty() => match fields[field].kind() {
            FieldType::Date => Ok(Part::Date(date)),
            _ => Err(node.problem(format!("`{}` is not a date field, so it has no year, month or day", node.key))),
        },
        _ => {
            Err(node
                .expected("one of { join = [...] }, { value = \"...\" } and { year = ..., month = ..., day = ... }"))
        }
    }
}

fn delimiter(node: &Node) -> Result<u8, Problem> {
    match node.text()?.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err(node.expected("one character, such as \";\", or \"tab\"")),
    }
}

fn date_order(node: &Node) -> Result<DateOrder, Problem> {
    let word = node.text()?.trim();
    DateOrder::from_name(word).ok_or_else(|| Problem::unknown(&node.span, "date order", word, ["dmy", "mdy", "ymd"]))
}
