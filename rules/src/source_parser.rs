//! Reads the `[sources]` table.

use std::time::Duration;

use idemlink_fields::DateOrder;
use idemlink_records::FieldIx;

use crate::filter_parser::{self, FilterGrammar};
use crate::toml_walk::{Keys, Node};
use crate::{
    Field, FileQuery, Header, Mode, Named, Origin, Problem, Source, Template, ValueSource, catalog,
    fields, layout, registers, value_source_parser,
};

const KEYS: [&str; 26] = [
    "path",
    "url",
    "query",
    "id",
    "mode",
    "columns",
    "sheet",
    "delimiter",
    "encoding",
    "header",
    "header_row",
    "skip_rows",
    "layout",
    "positions",
    "bad_rows",
    "date_order",
    "where",
    "max_age",
    "attach",
    "rejects",
    "renamed_from",
    "renumbers",
    "reference",
    "catalog",
    "dataset",
    "distribution",
];

const MODES: [(&str, Mode); 2] = [("snapshot", Mode::Snapshot), ("upsert", Mode::Upsert)];

const BAD_ROWS: [(&str, bool); 2] = [("refuse", false), ("set_aside", true)];

const ATTACH_EXAMPLE: &str = "as in: attach = { household = \"household_id\" }";

/// Reads all sources, attached or not, in the file's order.
pub(crate) fn parse(node: &Node, fields: &[Field]) -> Result<Vec<Source>, Problem> {
    node.entries()?
        .iter()
        .map(|entry| source(entry, fields))
        .collect()
}

fn source(node: &Node, fields: &[Field]) -> Result<Source, Problem> {
    check_name(node)?;
    if !node.is_table() {
        let help = "give each source its own, as in:\n[sources.people]\npath = \"people.csv\"";
        return Err(node.expected("a table").help(help));
    }
    let keys = node.table(&KEYS)?;
    let columns = columns(&keys, fields)?;
    let catalog = catalog::parse(&keys)?;
    let origin = origin(&keys)?;
    let attach = keys.read("attach", attach)?.unwrap_or_default();
    if let Some(stray) = keys.get("rejects")
        && attach.is_empty()
    {
        return Err(stray
            .key_problem("`rejects` needs `attach`")
            .help(ATTACH_EXAMPLE));
    }
    let reference = keys.read("reference", registers::parse)?.flatten();
    if let Some(stray) = keys.get("reference")
        && reference.is_some()
        && !attach.is_empty()
    {
        return Err(stray
            .key_problem("attached rows are no records, so they cannot be a register")
            .help("remove `reference`, or `attach`"));
    }
    if let Some(stray) = keys.get("max_age")
        && !matches!(origin, Origin::Files(_))
    {
        return Err(stray
            .key_problem("only a file has an age")
            .help("remove `max_age`, or give the source a `path`"));
    }
    let header = keys.read("header", header)?.unwrap_or_default();
    if let Some(stray) = keys.get("header_row")
        && header != Header::InFile
    {
        return Err(stray
            .key_problem("`header` says that the file has no row of names")
            .help("remove `header_row`, or `header`"));
    }
    layout::check_keys(&keys, &origin)?;
    let sets_bad_rows_aside = sets_bad_rows_aside(&keys)?;
    let file_query = match origin {
        Origin::Files(_) => keys.read("query", file_query)?,
        _ => None,
    };
    let only_this_source = [node.key];
    let grammar = FilterGrammar::of_record(&only_this_source);
    Ok(Source {
        name: node.label("a source")?,
        span: node.key_span.clone(),
        renamed_from: keys.read("renamed_from", Node::name)?,
        origin,
        catalog,
        filter: keys.read("where", |node| filter_parser::parse(node, fields, grammar))?,
        max_age: keys.read("max_age", max_age)?,
        renumbers: keys.read("renumbers", Node::flag)?,
        is_reference: reference.is_some(),
        register_of: reference.unwrap_or_default(),
        counts_unread_columns: !attach.is_empty(),
        attach,
        rejects: keys
            .read("rejects", |table| rejects(table, fields))?
            .unwrap_or_default(),
        id: keys.list("id", Node::name)?,
        mode: keys
            .read("mode", |mode| mode.choice("mode", &MODES))?
            .unwrap_or_default(),
        columns,
        sheet: keys.read("sheet", Node::name)?,
        delimiter: keys.read("delimiter", delimiter)?,
        encoding: keys.read("encoding", Node::name)?,
        header,
        header_row: keys
            .read("header_row", |row| row.count(1))?
            .map(|row| row as usize),
        skip_rows: keys.read("skip_rows", |rows| rows.count(0))?.unwrap_or(0) as usize,
        layout: keys.read("layout", layout::parse)?,
        positions: keys.read("positions", layout::positions)?,
        file_query,
        sets_bad_rows_aside,
        date_order: keys.read("date_order", date_order)?,
    })
}

/// Fails unless the name can be told from the id in `source:record_id`.
fn check_name(node: &Node) -> Result<(), Problem> {
    let name = node.key;
    if name.is_empty() || name.trim() != name || name.contains(|c: char| c == ':' || c.is_control())
    {
        return Err(node
            .key_problem(format!("`{name}` cannot be the name of a source"))
            .help("records are written source:id, so use no colon, and no outer spaces"));
    }
    Ok(())
}

/// Reads `columns`, and returns an entry for every field.
fn columns(keys: &Keys, fields: &[Field]) -> Result<Vec<Option<Vec<ValueSource>>>, Problem> {
    let mut columns = vec![None; fields.len()];
    for entry in keys.read("columns", Node::entries)?.unwrap_or_default() {
        let field = fields::find(fields, entry.key, &entry.key_span)?;
        let mut values = Vec::new();
        for item in entry.items() {
            values.push(value_source_parser::parse(&item, &fields[field])?);
        }
        columns[field] = Some(values);
    }
    Ok(columns)
}

fn attach(node: &Node) -> Result<Vec<(Named, Named)>, Problem> {
    let entries = node.entries().unwrap_or_default();
    if entries.is_empty() {
        return Err(node
            .expected("a table from an entity to a column")
            .help(ATTACH_EXAMPLE));
    }
    let mut attach = Vec::new();
    for entry in entries {
        let entity = Named {
            name: entry.key.to_owned(),
            span: entry.key_span.clone(),
        };
        attach.push((entity, entry.name()?));
    }
    Ok(attach)
}

fn rejects(node: &Node, fields: &[Field]) -> Result<Vec<(FieldIx, Named)>, Problem> {
    let entries = node
        .entries()
        .map_err(|problem| problem.help("as in: rejects = { phone = \"wrong_number\" }"))?;
    let mut rejects = Vec::new();
    for column in entries.iter().flat_map(Node::items) {
        let field = fields::find(fields, column.key, &column.key_span)?;
        rejects.push((field, column.name()?));
    }
    Ok(rejects)
}

fn max_age(node: &Node) -> Result<(Duration, String), Problem> {
    let typed = node.literal()?.trim();
    let length = typed
        .parse::<jiff::Span>()
        .and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()));
    match length {
        Ok(length) if length.is_positive() => Ok((length.unsigned_abs(), typed.to_owned())),
        _ => Err(node.expected("a length of time, such as \"26h\" or \"8 days\"")),
    }
}

fn origin(keys: &Keys) -> Result<Origin, Problem> {
    let path = keys.get("path").or(keys.get("catalog"));
    let path = path.map(Template::parse).transpose()?;
    let url = keys.read("url", Template::parse)?;
    let query = keys.read("query", Node::name)?;
    match (path, url, query) {
        (None, None, None) => Ok(Origin::Program),
        (Some(path), None, _) => Ok(Origin::Files(path)),
        (None, url, Some(sql)) => Ok(Origin::Query { url, sql }),
        (None, Some(url), None) => Err(Problem::new(
            &url.span,
            "`url` names a database, and needs a `query`",
        )
        .help("add one, as in: query = \"select * from people\". A file's URL goes in `path`")),
        (Some(path), Some(_), _) => Err(Problem::new(
            &path.span,
            "a source has a `path` or a `url`, not both",
        )),
    }
}

fn file_query(node: &Node) -> Result<FileQuery, Problem> {
    let text = node.text()?;
    let indent = text.len() - text.trim_start().len();
    Ok(FileQuery {
        sql: node.name()?,
        start: node.text_start().map(|start| start + indent),
    })
}

fn sets_bad_rows_aside(keys: &Keys) -> Result<bool, Problem> {
    let Some(node) = keys.get("bad_rows") else {
        return Ok(false);
    };
    let sets_aside = node.choice("choice", &BAD_ROWS)?;
    if sets_aside && keys.get("attach").is_some() {
        return Err(node
            .key_problem("an attached row may be an opt-out, so it cannot be set aside")
            .help("remove `bad_rows`, and correct the rows that a run refuses"));
    }
    Ok(sets_aside)
}

fn header(node: &Node) -> Result<Header, Problem> {
    if node.is_bool() {
        return Ok(if node.flag()? {
            Header::InFile
        } else {
            Header::Absent
        });
    }
    let items = node.items();
    if items.is_empty() || node.is_table() || node.text().is_ok() {
        return Err(node.expected("false, or a list of names such as [\"id\", \"name\"]"));
    }
    items
        .iter()
        .map(|item| item.text().map(str::to_owned))
        .collect::<Result<_, _>>()
        .map(Header::Given)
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
    DateOrder::from_name(word)
        .ok_or_else(|| Problem::unknown(&node.span, "date order", word, ["dmy", "mdy", "ymd"]))
}
