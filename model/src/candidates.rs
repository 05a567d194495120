//! Runs a model's blocking, and scores each pair once.

use idemlink_blocking::{OverBudget, ScoredPair, classes, for_each_batch, share_a_value};
use idemlink_records::{Cells, Lists, RecordIx};
use rayon::prelude::*;

use crate::Subject;
use crate::scorer::Scorer;

/// In a larger group, such as a placeholder makes, a record meets only those that sort near it.
const LARGEST_GROUP: usize = 1000;
const WINDOW: usize = 50;

/// The pairs that agree on every key of some pass and reach `least_odds`, in order.
pub(crate) fn find(
    subject: &Subject,
    scorer: &Scorer,
    passes: &[Vec<&Cells>],
    least_odds: f64,
) -> Result<Vec<ScoredPair>, OverBudget> {
    let (mut found, mut compared) = (Vec::new(), 0);
    // Per pass so far, which records it left in too large a group.
    let mut crowded: Vec<Vec<bool>> = Vec::new();
    for keys in passes {
        let keys: Vec<&Cells> = keys.iter().copied().chain(&subject.parents).collect();
        let parts = for_each_batch(&subject.records, &keys, Lists::append);
        let groups: Vec<&[RecordIx]> = parts.iter().flat_map(|part| part.iter()).collect();
        let pairs_in = |size: usize| if size > LARGEST_GROUP { size * WINDOW } else { size * (size - 1) / 2 };
        compared += groups.iter().map(|group| pairs_in(group.len()) as u64).sum::<u64>();
        if compared > subject.max_pairs {
            return Err(OverBudget { pairs: compared });
        }
        let is_new = |a: RecordIx, b: RecordIx| {
            let met = |keys: &[&Cells]| keys.iter().all(|key| share_a_value(key.of(a), key.of(b)));
            !passes.iter().zip(&crowded).any(|(keys, crowded)| met(keys) && !crowded[a])
        };
        let score = |kept: &mut Vec<ScoredPair>, members: &[RecordIx], reach: usize| {
            for (at, &a) in members.iter().enumerate() {
                for &b in members[at + 1..].iter().take(reach).filter(|&&b| is_new(a, b)) {
                    let pair = ScoredPair { records: [a.min(b), a.max(b)], odds: scorer.odds(a, b) };
                    kept.extend((pair.odds >= least_odds).then_some(pair));
                }
            }
        };
        let of_group = |mut kept, group: &&[RecordIx]| {
            if group.len() > LARGEST_GROUP {
                let sorted: Vec<RecordIx> = classes(group, &scorer.cells()).iter().flatten().copied().collect();
                score(&mut kept, &sorted, WINDOW);
            } else {
                score(&mut kept, group, usize::MAX);
            }
            kept
        };
        found.par_extend(groups.par_iter().fold(Vec::new, of_group).flatten_iter());

        let mut is_crowded = vec![false; subject.table.len()];
        let large = groups.iter().filter(|group| group.len() > LARGEST_GROUP);
        large.copied().flatten().for_each(|&record| is_crowded[record] = true);
        crowded.push(is_crowded);
    }
    found.par_sort_unstable_by_key(|pair| pair.records);
    found.dedup_by_key(|pair| pair.records);
    Ok(found)
}
