//! The one shape of row that stages hand each other.

use std::collections::BTreeSet;

use idemlink_records::{FieldIx, RecordIx, Table};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::json::to_json;

/// The kinds of [`ShuffleRow`]. The kind says what a row's cells are.
pub mod kind {
    /// A record of this run: its source, its id, and each column's values with NUL between them.
    pub const RECORD: &str = "record";
    /// What the state holds on a record: its source, its id, and JSON.
    pub const KEPT: &str = "kept";
    /// What the state holds on an ID: its entity, the ID, and JSON.
    pub const ID: &str = "id";
    /// A date or number: its source, the position of its field, and the value as it was typed.
    pub const RAW_VALUE: &str = "raw_value";
    /// An edge, with no cells. Its node and its anchor may belong together.
    pub const TIE: &str = "tie";
    /// A tie by a model: its entity, and the source and id of both records.
    pub const PAIR: &str = "pair";
    /// A cluster that needs a new ID. Its cell is the position of its entity.
    pub const NEW: &str = "new";
    /// A message for the driver, as JSON.
    pub const NOTE: &str = "note";
    /// A golden row of the entity whose position is the node. The anchors are the positions of its
    /// exports.
    pub const GOLDEN: &str = "golden";
}

/// A row that passes between stages. All kinds have one shape, so one DataFrame can hold them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShuffleRow {
    /// One of [`kind`], or the name of an output table.
    pub kind: String,
    /// Where the row is sent. The node of a record or an ID is a hash of its name. If two collide,
    /// a component only grows.
    pub node: i64,
    /// The nodes that it must be in one component with.
    pub anchors: Vec<i64>,
    /// The bytes by which the row is sorted.
    pub key: Vec<u8>,
    /// The row's content, which depends on its kind.
    pub cells: Vec<String>,
}

pub(crate) fn record_node((source, id): (&str, &str)) -> i64 {
    xxh3_64_with_seed(id.as_bytes(), xxh3_64(source.as_bytes())) as i64
}

/// The node of an ID. Its bits are inverted, in case a source has the entity's name.
pub(crate) fn id_node(entity: &str, id: &str) -> i64 {
    !record_node((entity, id))
}

pub(crate) fn of_kind<'a>(
    rows: &'a [ShuffleRow],
    kind: &'a str,
) -> impl Iterator<Item = &'a ShuffleRow> {
    rows.iter().filter(move |row| row.kind == kind)
}

/// Joins a column's values into one cell.
pub(crate) fn cell<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let mut cell = String::new();
    for (position, text) in texts.enumerate() {
        if position > 0 {
            cell.push('\0');
        }
        cell.push_str(text);
    }
    cell
}

/// Splits a cell into its values.
pub(crate) fn texts(cell: &str) -> impl Iterator<Item = &str> {
    cell.split_terminator('\0')
}

impl ShuffleRow {
    /// A row with no anchors and no key.
    pub fn new(kind: &str, node: i64, cells: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            kind: kind.to_owned(),
            node,
            cells: cells.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }

    pub(crate) fn note(note: &impl Serialize) -> Self {
        Self::new(kind::NOTE, 0, [to_json(note)])
    }

    pub(crate) fn tie(node: i64, other: i64) -> Self {
        Self {
            kind: kind::TIE.to_owned(),
            node,
            anchors: vec![other],
            ..Self::default()
        }
    }

    pub(crate) fn record(
        name @ (source, id): (&str, &str),
        values: impl Iterator<Item = String>,
    ) -> Self {
        Self::new(
            kind::RECORD,
            record_node(name),
            [source, id].map(String::from).into_iter().chain(values),
        )
    }

    /// A copy of a record with only these fields, for another node.
    pub(crate) fn routed(
        table: &Table,
        record: RecordIx,
        fields: &BTreeSet<FieldIx>,
        node: i64,
    ) -> Self {
        let value = |field: FieldIx| {
            cell(
                table
                    .texts(record, field)
                    .filter(|_| fields.contains(&field)),
            )
        };
        Self {
            node,
            ..Self::record(
                table.key(record),
                FieldIx::all(table.fields().len()).map(value),
            )
        }
    }

    /// The first two cells, such as a record's source and id.
    pub(crate) fn name(&self) -> (&str, &str) {
        (&self.cells[0], &self.cells[1])
    }

    /// The cells after the name, which hold a record's values.
    pub(crate) fn values(&self) -> &[String] {
        &self.cells[2..]
    }
}
