//! Records that are equal in all that a condition reads are compared once.

use std::cmp::Ordering;

use idemlink_records::{Cells, Lists, RecordIx};
use rayon::prelude::*;

/// Sorts records into classes with equal cells. Each class is in record order.
pub fn classes(records: &[RecordIx], read: &[&Cells]) -> Lists<RecordIx> {
    let compare = |a: &RecordIx, b: &RecordIx| {
        let mut orders = read.iter().map(|cells| cells.of(*a).cmp(cells.of(*b)));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    };
    let mut sorted = records.to_vec();
    sorted.par_sort_unstable_by(|a, b| compare(a, b).then(a.cmp(b)));
    sorted.chunk_by(|a, b| compare(a, b).is_eq()).map(|class| class.iter().copied()).collect()
}
