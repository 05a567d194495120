//! Equivalence classes of records. Those that are equal in all that a condition reads need only be
//! compared once.

use std::cmp::Ordering;

use idemlink_records::{Cells, Lists, RecordIx, Registers};
use rayon::prelude::*;

/// Sorts records into classes that are equal in all of these columns. Each class is sorted.
pub fn classes(records: &[RecordIx], columns: &[&Cells]) -> Lists<RecordIx> {
    classes_by_register(records, columns, Registers::NONE)
}

/// As [`classes`], but a register's rows share a class with no other records. The classes of each
/// register come first, one register after another.
pub fn classes_by_register(
    records: &[RecordIx],
    columns: &[&Cells],
    registers: &Registers,
) -> Lists<RecordIx> {
    let mut classes = Lists::default();
    sort_into_classes(records, columns, registers, &mut classes);
    classes
}

/// As [`classes_by_register`], but overwrites earlier classes so that their memory is reused.
pub(crate) fn sort_into_classes(
    records: &[RecordIx],
    columns: &[&Cells],
    registers: &Registers,
    classes: &mut Lists<RecordIx>,
) {
    if registers.is_empty() {
        return regroup(records, classes, |a, b| compare(columns, a, b));
    }
    let rank = |record| registers.of(record).unwrap_or(usize::MAX);
    regroup(records, classes, |a, b| {
        rank(a).cmp(&rank(b)).then_with(|| compare(columns, a, b))
    });
}

fn regroup(
    records: &[RecordIx],
    classes: &mut Lists<RecordIx>,
    order: impl Fn(RecordIx, RecordIx) -> Ordering + Sync,
) {
    classes.regroup(
        records,
        |records| records.par_sort_unstable_by(|&a, &b| order(a, b).then(a.cmp(&b))),
        |&a, &b| order(a, b).is_eq(),
    );
}

/// Orders two records by the first column in which they differ.
#[inline]
fn compare(columns: &[&Cells], a: RecordIx, b: RecordIx) -> Ordering {
    columns
        .iter()
        .map(|cells| cells.compare(a, b))
        .find(|order| order.is_ne())
        .unwrap_or(Ordering::Equal)
}
