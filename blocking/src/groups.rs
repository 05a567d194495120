//! Standard blocking: groups the records that agree on some keys.

use std::borrow::Cow;

use idemlink_records::{Cells, Lists, RecordIx, Registers};
use rayon::prelude::*;

use crate::semi_join::without_unmatched_rows;

/// About so many records are worked on together, so that their cache misses overlap.
const RECORDS_PER_BATCH: usize = 2048;

/// Visits, in batches and on all cores, each group of two or more records that share a value of
/// every key. Without keys, all the records are one group.
///
/// Each task has a `T` of its own, which `visit` may update. Those are returned in the order of the
/// groups.
pub fn for_each_batch<T: Default + Send>(
    records: &[RecordIx],
    keys: &[&Cells],
    visit: impl Fn(&mut T, &Lists<RecordIx>) + Sync,
) -> Vec<T> {
    let groups = match keys.first() {
        Some(first_key) => first_key.holders(records),
        None => Lists::from_iter([records.iter().copied()]),
    };
    let groups_per_batch = (RECORDS_PER_BATCH * groups.len())
        .div_ceil(groups.items().len().max(1))
        .max(1);
    (0..groups.len())
        .into_par_iter()
        .step_by(groups_per_batch)
        .fold(T::default, |mut task_state, start| {
            let end = groups.len().min(start + groups_per_batch);
            let mut batch = Lists::default();
            for group in (start..end).map(|number| groups.get(number)) {
                if group.len() > 1 {
                    batch.push(group.iter().copied());
                }
            }
            for key in keys.iter().skip(1) {
                batch = refine(&batch, key);
            }
            visit(&mut task_state, &batch);
            task_state
        })
        .collect()
}

/// As [`for_each_batch`] for sorted records, but without the groups that hold only rows of one
/// register. The work of grouping follows the other records.
pub fn for_each_batch_across<T: Default + Send>(
    records: &[RecordIx],
    keys: &[&Cells],
    registers: &Registers,
    visit: impl Fn(&mut T, &Lists<RecordIx>) + Sync,
) -> Vec<T> {
    let records = without_unmatched_rows(records, keys, registers);
    for_each_batch(&records, keys, |task_state, batch| {
        visit(task_state, &with_a_pair(batch, registers));
    })
}

/// Keeps the groups that have some pair beside a register's own.
pub(crate) fn with_a_pair<'a>(
    groups: &'a Lists<RecordIx>,
    registers: &Registers,
) -> Cow<'a, Lists<RecordIx>> {
    if registers.is_empty() {
        return Cow::Borrowed(groups);
    }
    let kept = groups.iter().filter(|group| registers.leave_a_pair(group));
    Cow::Owned(kept.map(|group| group.iter().copied()).collect())
}

/// Splits groups into the subgroups of two or more records that share a value of one more key.
pub(crate) fn refine(groups: &Lists<RecordIx>, key: &Cells) -> Lists<RecordIx> {
    let records = groups.items();
    let cells = key.gather(records);
    let mut subgroups = Lists::with_capacity(records.len());
    // An entry has a value in its high half and a record in its low half.
    let mut entries: Vec<u64> = Vec::new();
    for group in 0..groups.len() {
        entries.clear();
        for position in groups.span(group) {
            let record = u64::from(records[position].0);
            let values = cells.get(position).iter();
            entries.extend(values.map(|value| u64::from(value.0) << 32 | record));
        }
        entries.sort_unstable();
        for of_one_value in entries.chunk_by(|a, b| a >> 32 == b >> 32) {
            if of_one_value.len() > 1 {
                subgroups.push(of_one_value.iter().map(|&entry| RecordIx(entry as u32)));
            }
        }
    }
    subgroups
}
