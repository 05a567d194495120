//! The [rows of a state](idemlink_pipeline::partition::rows) as shuffle rows, with JSON in their
//! last cell. Users store these.

use idemlink::Result;
use idemlink_pipeline::partition::rows::{IdRow, RecordRow, StateRows};
use idemlink_pipeline::partition::ties::Tie;
use idemlink_records::{RecordName, Renames};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::json::{from_json, to_json};
use crate::shuffle_row::{ShuffleRow, id_node, kind, of_kind, record_node};

/// Tells the rows of one state from any others. The checksums of separate rows add up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Checksum {
    pub rows: usize,
    digest: u64,
}

impl Checksum {
    /// The checksum of the state's rows among these.
    pub fn of(rows: &[ShuffleRow]) -> Self {
        let mut checksum = Self::default();
        for row in of_kind(rows, kind::KEPT).chain(of_kind(rows, kind::ID)) {
            // A renamed row has the digest that it was stored with in its key.
            let digest = match row.key.first_chunk() {
                Some(stored) => u64::from_le_bytes(*stored),
                None => digest_of(row),
            };
            checksum = checksum.and(Self { rows: 1, digest });
        }
        checksum
    }

    /// The checksum of both sets of rows together.
    pub fn and(self, other: Self) -> Self {
        Self {
            rows: self.rows + other.rows,
            digest: self.digest.wrapping_add(other.digest),
        }
    }
}

fn digest_of(row: &ShuffleRow) -> u64 {
    row.cells
        .iter()
        .fold(0, |seed, cell| xxh3_64_with_seed(cell.as_bytes(), seed))
}

/// Gives a row new names. Its key keeps the digest that it was stored with, for the checksum.
pub(crate) fn renamed(mut row: ShuffleRow, steps: &[Renames]) -> Result<ShuffleRow> {
    if !steps.is_empty() && row.key.is_empty() {
        row.key = digest_of(&row).to_le_bytes().into();
    }
    for renames in steps {
        if row.kind == kind::ID {
            row.cells[0] = renames.entity(&row.cells[0]);
        } else {
            row.cells[0] = renames.source(&row.cells[0]);
            row.cells[2] = to_json(&from_json::<RecordRow>(&row.cells[2])?.renamed(renames));
        }
    }
    Ok(row)
}

/// Gives a row its node, and an anchor for each of its ties.
pub(crate) fn anchored(mut row: ShuffleRow) -> Result<ShuffleRow> {
    if row.kind == kind::ID {
        let (entity, id) = row.name();
        let node = id_node(entity, id);
        let anchor = from_json::<IdRow>(&row.cells[2])?.tie(entity).map(node_of);
        row.node = node;
        row.anchors = anchor.into_iter().collect();
    } else {
        let record: RecordRow = from_json(&row.cells[2])?;
        row.node = record_node(row.name());
        row.anchors.extend(record.ties().into_iter().map(node_of));
    }
    Ok(row)
}

fn node_of(tie: Tie) -> i64 {
    match tie {
        Tie::Record(name) => record_node((&name.source, &name.id)),
        Tie::Id { entity, id } => id_node(entity, id),
    }
}

/// Writes the rows of a state.
pub(crate) fn encode(state: StateRows) -> Vec<ShuffleRow> {
    let mut rows = Vec::new();
    for (entity, ids) in state.ids {
        for (id, row) in ids {
            rows.push(ShuffleRow::new(
                kind::ID,
                0,
                [entity.clone(), id, to_json(&row)],
            ));
        }
    }
    for (name, row) in state.records {
        rows.push(ShuffleRow::new(
            kind::KEPT,
            0,
            [name.source, name.id, to_json(&row)],
        ));
    }
    rows
}

/// Reads the rows of a state that are among these.
pub(crate) fn decode(rows: &[ShuffleRow]) -> Result<StateRows> {
    let mut state = StateRows {
        records: records(rows)?,
        ..StateRows::default()
    };
    for row in of_kind(rows, kind::ID) {
        let (entity, id) = row.name();
        let ids = state.ids.entry(entity.to_owned()).or_default();
        ids.push((id.to_owned(), from_json(&row.cells[2])?));
    }
    Ok(state)
}

/// Reads just the rows of the records, and puts them in order of name.
pub(crate) fn records(rows: &[ShuffleRow]) -> Result<Vec<(RecordName, RecordRow)>> {
    let mut records = Vec::new();
    for row in of_kind(rows, kind::KEPT) {
        let (source, id) = row.name();
        records.push((RecordName::new(source, id), from_json(&row.cells[2])?));
    }
    records.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
    Ok(records)
}
