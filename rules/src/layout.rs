//! `layout`: where the columns of a fixed-width file lie.

use crate::toml_walk::{Keys, Node};
use crate::{Origin, Problem, Template};

/// No line of a table may be longer.
const LAST_POSITION: u64 = 16_000_000;
/// As many as a database's decimal type has digits.
const MOST_DECIMALS: u64 = 38;

const EXAMPLE: &str = "as in: layout = { name = [1, 20], weight = [21, 26, 2] }";

/// Keys that contradict each other.
const CONFLICTS: [[&str; 2]; 4] = [
    ["layout", "delimiter"],
    ["layout", "header"],
    ["layout", "header_row"],
    ["skip_rows", "header_row"],
];

/// The columns of a fixed-width file, or where to find them.
#[derive(Debug, Clone)]
pub enum Layout {
    /// The rule file lists them.
    Columns(Vec<LayoutColumn>),
    /// A table lists them, under `name`, `start`, `end` and `decimals`.
    File(Template),
}

/// One column of a layout.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LayoutColumn {
    /// The name that it is read under.
    pub name: String,
    /// Its first position, counted from 1.
    pub first: usize,
    /// Its last position.
    pub last: usize,
    /// How many of its digits come after an implied point.
    pub decimals: usize,
}

/// What a layout's positions count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Positions {
    /// A character takes one position.
    Characters,
    /// A character takes a position for each of its bytes.
    Bytes,
}

impl LayoutColumn {
    /// Checks a column. The error says what is wrong with it, and what to do.
    pub fn new(name: &str, first: u64, last: u64, decimals: u64) -> Result<Self, String> {
        let fault = if name.trim().is_empty() {
            String::from("this column has no name. Give it one")
        } else if first == 0 {
            format!("`{name}` starts at 0. Count positions from 1")
        } else if last < first {
            format!("`{name}` ends before it starts. Give its last position, and not its width")
        } else if last > LAST_POSITION {
            format!("`{name}` ends past the limit of {LAST_POSITION} positions. Check its end")
        } else if decimals > MOST_DECIMALS {
            format!("`{name}` is over the limit of {MOST_DECIMALS} decimals. Check their number")
        } else {
            return Ok(Self {
                name: name.to_owned(),
                first: first as usize,
                last: last as usize,
                decimals: decimals as usize,
            });
        };
        Err(fault)
    }
}

pub(crate) fn parse(node: &Node) -> Result<Layout, Problem> {
    if node.text().is_ok() {
        return Template::parse(node).map(Layout::File);
    }
    let entries = node.entries().unwrap_or_default();
    if entries.is_empty() {
        return Err(node
            .expected("a table of columns, or the path of one")
            .help(EXAMPLE));
    }
    let columns = entries.iter().map(column).collect::<Result<_, _>>()?;
    Ok(Layout::Columns(columns))
}

fn column(node: &Node) -> Result<LayoutColumn, Problem> {
    let numbers: Result<Vec<u64>, _> = node.items().iter().map(|item| item.count(0)).collect();
    let (first, last, decimals) = match numbers.as_deref() {
        Ok(&[first, last]) => (first, last, 0),
        Ok(&[first, last, decimals]) => (first, last, decimals),
        _ => {
            return Err(node
                .expected("[first, last] or [first, last, decimals]")
                .help(EXAMPLE));
        }
    };
    LayoutColumn::new(node.key, first, last, decimals).map_err(|fault| node.problem(fault))
}

pub(crate) fn positions(node: &Node) -> Result<Positions, Problem> {
    let choices = [
        ("characters", Positions::Characters),
        ("bytes", Positions::Bytes),
    ];
    node.choice("unit", &choices)
}

/// Refuses the keys of a source that would have no effect beside its others.
pub(crate) fn check_keys(keys: &Keys, origin: &Origin) -> Result<(), Problem> {
    for [key, other] in CONFLICTS {
        if let Some(stray) = keys.get(key).and(keys.get(other)) {
            let message = format!("`{other}` cannot stand beside `{key}`");
            let help = format!("remove `{other}`. `skip_rows` passes over lines above the table");
            return Err(stray.key_problem(message).help(help));
        }
    }
    if let Some(stray) = keys.get("positions")
        && keys.get("layout").is_none()
    {
        return Err(stray
            .key_problem("`positions` needs a `layout`")
            .help(EXAMPLE));
    }
    if let Some(stray) = keys.get("layout").or(keys.get("skip_rows"))
        && matches!(origin, Origin::Query { .. })
    {
        return Err(stray
            .key_problem(format!("`{}` is for a file, and not a database", stray.key))
            .help("remove it, or give the source a `path`"));
    }
    Ok(())
}
