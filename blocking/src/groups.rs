//! Records that agree on some keys.

use idemlink_records::{Cells, Lists, RecordIx, ValueIx};
use rayon::prelude::*;

/// Visits each set of two or more records that share a value of every key. Each task has a `T` of its own,
/// and those come back in the order of the groups.
pub fn for_each_group<T: Default + Send>(
    records: &[RecordIx],
    keys: &[&Cells],
    visit: impl Fn(&mut T, &[RecordIx]) + Sync,
) -> Vec<T> {
    let (first, others) = keys.split_at(keys.len().min(1));
    let groups = match first {
        [key] => {
            let entries =
                records.iter().flat_map(|&record| key.of(record).iter().map(move |value| (value.index(), record)));
            Lists::grouped(entries.clone().map(|(value, _)| value + 1).max().unwrap_or(0), entries)
        }
        _ => Lists::from_iter([records.iter().copied()]),
    };
    let task = |mut own: T, at: usize| {
        refine(groups.get(at), others, &mut |group| visit(&mut own, group));
        own
    };
    (0..groups.len()).into_par_iter().fold(T::default, task).collect()
}

fn refine(records: &[RecordIx], keys: &[&Cells], visit: &mut dyn FnMut(&[RecordIx])) {
    if records.len() < 2 {
        return;
    }
    let Some((key, others)) = keys.split_first() else { return visit(records) };
    let first = key.of(records[0]);
    if !first.is_empty() && records[1..].iter().all(|&record| key.of(record) == first) {
        return refine(records, others, visit);
    }
    let mut entries: Vec<(ValueIx, RecordIx)> =
        records.iter().flat_map(|&record| key.of(record).iter().map(move |&value| (value, record))).collect();
    entries.sort_unstable();
    for run in entries.chunk_by(|a, b| a.0 == b.0).filter(|run| run.len() > 1) {
        refine(&run.iter().map(|&(_, record)| record).collect::<Vec<_>>(), others, visit);
    }
}
