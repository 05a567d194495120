//! Shuffle rows as Arrow batches, with a column for each of their parts.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::builder::{Int64Builder, ListBuilder, StringBuilder};
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, BinaryArray, Int64Array, RecordBatch, StringArray};
use idemlink_distributed::ShuffleRow;

use crate::packs::unpack;

pub const ROWS_PER_BATCH: usize = 8192;

/// Where a row's items are among all the values of a list column.
fn span(offsets: &[i32], row: usize) -> Range<usize> {
    offsets[row] as usize..offsets[row + 1] as usize
}

/// Reads and unpacks the rows of batches that have the columns of `SHUFFLE_ROW` in `_tasks.py`.
pub fn from_batches(batches: &[RecordBatch]) -> Vec<ShuffleRow> {
    unpack(batches.iter().flat_map(from_batch))
}

fn from_batch(batch: &RecordBatch) -> impl Iterator<Item = ShuffleRow> {
    let kinds = batch["kind"].as_string::<i32>();
    let nodes = batch["node"].as_primitive::<Int64Type>();
    let anchors = batch["anchors"].as_list::<i32>();
    let all_anchors = anchors.values().as_primitive::<Int64Type>();
    let cells = batch["cells"].as_list::<i32>();
    let all_cells = cells.values().as_string::<i32>();
    let keys = batch["key"].as_binary::<i32>();
    (0..batch.num_rows()).map(move |row| ShuffleRow {
        kind: kinds.value(row).to_owned(),
        node: nodes.value(row),
        anchors: all_anchors.values()[span(anchors.value_offsets(), row)].to_vec(),
        key: keys.value(row).to_vec(),
        cells: span(cells.value_offsets(), row)
            .map(|cell| all_cells.value(cell).to_owned())
            .collect(),
    })
}

fn to_batch(rows: &[ShuffleRow]) -> RecordBatch {
    let mut anchors = ListBuilder::new(Int64Builder::new());
    let mut cells = ListBuilder::new(StringBuilder::new());
    for row in rows {
        anchors.append_value(row.anchors.iter().copied().map(Some));
        cells.append_value(row.cells.iter().map(Some));
    }
    let kinds = StringArray::from_iter_values(rows.iter().map(|row| &row.kind));
    let nodes = Int64Array::from_iter_values(rows.iter().map(|row| row.node));
    let keys = BinaryArray::from_iter_values(rows.iter().map(|row| &row.key));
    let columns: [(&str, ArrayRef); 5] = [
        ("kind", Arc::new(kinds)),
        ("node", Arc::new(nodes)),
        ("anchors", Arc::new(anchors.finish())),
        ("key", Arc::new(keys)),
        ("cells", Arc::new(cells.finish())),
    ];
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, column)| (name, column, true)))
        .expect("one row for each")
}

/// Writes rows as batches. There is at least one, so that the columns are known.
pub fn to_batches(rows: &[ShuffleRow]) -> Vec<RecordBatch> {
    if rows.is_empty() {
        vec![to_batch(&[])]
    } else {
        rows.chunks(ROWS_PER_BATCH).map(to_batch).collect()
    }
}
