//! The work of Spark's tasks that is no stage: sending packed rows to shards, and finding components.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use arrow_pyarrow::{PyArrowType, Table};
use foldhash::HashMap;
use pyo3::prelude::*;

use crate::linker::{batches, table};
use crate::packs::pack;
use crate::shuffle_rows::{ROWS_PER_BATCH, from_batches, to_batches};

/// Packs rows by the shard of their node, which stays as it is.
#[pyfunction]
pub fn group_by_shard(rows: PyArrowType<Table>, shards: i64) -> PyArrowType<Table> {
    let rows = from_batches(&batches(rows));
    table(to_batches(&pack(rows, |row| row.node.rem_euclid(shards))))
}

/// Makes each row's node that of a shard: its label's if it has one, or else its own.
#[pyfunction]
pub fn shard(
    rows: PyArrowType<Table>,
    shards: i64,
    labels: Option<PyArrowType<Table>>,
) -> PyArrowType<Table> {
    let labels = labels.map(batches).unwrap_or_default();
    let labels = labels
        .iter()
        .flat_map(pairs_of)
        .map(|[node, label]| (node, label));
    let labels = HashMap::from_iter(labels);
    let mut rows = from_batches(&batches(rows));
    for row in &mut rows {
        row.node = labels
            .get(&row.node)
            .unwrap_or(&row.node)
            .rem_euclid(shards);
    }
    table(to_batches(&pack(rows, |row| row.node)))
}

/// Gives an edge from each row's node `a` to each of its anchors `b`.
#[pyfunction]
pub fn edges(rows: PyArrowType<Table>) -> PyArrowType<Table> {
    let mut edges = Vec::new();
    for row in from_batches(&batches(rows)) {
        edges.extend(row.anchors.iter().map(|&anchor| [row.node, anchor]));
    }
    table_of_pairs(["a", "b"], &edges)
}

/// Finds the connected components of edges in two columns. It gives each `node` with its `label`.
#[pyfunction]
pub fn components(edges: PyArrowType<Table>) -> PyArrowType<Table> {
    let labelled = idemlink_distributed::components(batches(edges).iter().flat_map(pairs_of));
    table_of_pairs(["node", "label"], &labelled)
}

fn pairs_of(batch: &RecordBatch) -> impl Iterator<Item = [i64; 2]> {
    let [a, b] = [0, 1].map(|column| batch.column(column).as_primitive::<Int64Type>().values());
    a.iter().zip(b).map(|(&a, &b)| [a, b])
}

/// It has at least one batch, so that the columns are known.
fn table_of_pairs(names: [&str; 2], pairs: &[[i64; 2]]) -> PyArrowType<Table> {
    let batch = |pairs: &[[i64; 2]]| {
        let columns = [0, 1].map(|side| {
            let column = Int64Array::from_iter_values(pairs.iter().map(|pair| pair[side]));
            (names[side], Arc::new(column) as ArrayRef)
        });
        RecordBatch::try_from_iter(columns).expect("they are of one length")
    };
    if pairs.is_empty() {
        return table(vec![batch(&[])]);
    }
    table(pairs.chunks(ROWS_PER_BATCH).map(batch).collect())
}
