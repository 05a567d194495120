//! Many shuffle rows inside one. Spark spends far more time on each row that it moves than on its
//! bytes, so it gets single rows only where it must read them.
//!
//! A pack has the kind of its rows, and their source as its only cell, so it is selected as they
//! would be. Its key holds the rows.

use std::collections::BTreeMap;

use idemlink_distributed::{ShuffleRow, kind};

/// This keeps a batch of packs far below Arrow's limit of 2 GB.
const BYTES_PER_PACK: usize = 32 * 1024;

/// The kinds that are packed. Their rows have a key only inside a pack.
const PACKED: [&str; 6] = [
    kind::RECORD,
    kind::KEPT,
    kind::ID,
    kind::RAW_VALUE,
    kind::TIE,
    kind::PAIR,
];

/// Packs the rows that Spark need not read. `node_of` gives the node of a row's pack.
pub fn pack(rows: Vec<ShuffleRow>, node_of: impl Fn(&ShuffleRow) -> i64) -> Vec<ShuffleRow> {
    let (packable, mut done): (Vec<_>, Vec<_>) = rows
        .into_iter()
        .partition(|row| PACKED.contains(&row.kind.as_str()));
    let mut open = BTreeMap::<(i64, &str, &str), Vec<u8>>::new();
    let closed = |(node, kind, source): (i64, &str, &str), bytes| ShuffleRow {
        key: bytes,
        ..ShuffleRow::new(kind, node, [source])
    };
    for row in &packable {
        let source = row.cells.first().map_or("", String::as_str);
        let label = (node_of(row), row.kind.as_str(), source);
        let bytes = open.entry(label).or_default();
        *bytes = postcard::to_extend(row, std::mem::take(bytes)).expect("it is plain data");
        if bytes.len() >= BYTES_PER_PACK {
            done.extend(open.remove(&label).map(|bytes| closed(label, bytes)));
        }
    }
    done.extend(open.into_iter().map(|(label, bytes)| closed(label, bytes)));
    done
}

/// Takes the rows out of each pack, and keeps any other row as it is.
pub fn unpack(rows: impl Iterator<Item = ShuffleRow>) -> Vec<ShuffleRow> {
    let mut unpacked = Vec::new();
    for row in rows {
        if row.key.is_empty() || !PACKED.contains(&row.kind.as_str()) {
            unpacked.push(row);
            continue;
        }
        let mut bytes = row.key.as_slice();
        while !bytes.is_empty() {
            let (inner, rest) = postcard::take_from_bytes(bytes).expect("`pack` wrote it");
            unpacked.push(inner);
            bytes = rest;
        }
    }
    unpacked
}
