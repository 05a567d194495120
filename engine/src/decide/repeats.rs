//! A verdict that is given again confirms the one that stands, and so must not change what runs do.

use std::collections::BTreeMap;

use idemlink_records::{Decision, Verdict};
use idemlink_store::LogEntries;

/// Gives each new decision that repeats a standing one the circumstances under which that was made. `log`
/// must have all the stored entries on their pairs, of which runs have applied the first `applied_count`.
pub(super) fn inherit_circumstances(log: &LogEntries, applied_count: usize, new: &mut [Decision]) {
    let key = |decision: &Decision| {
        let (a, b) = decision.pair();
        (decision.entity.clone(), a.clone(), b.clone())
    };
    let mut latest = BTreeMap::from_iter(
        log.iter()
            .map(|(&position, old)| (key(old), (position, old))),
    );
    for decision in new {
        let Some(&(position, old)) = latest.get(&key(decision)) else {
            continue;
        };
        if decision.verdict == Verdict::Undo {
            latest.remove(&key(decision));
        } else if decision.verdict == old.verdict && decision.circumstances.undoes.is_none() {
            inherit(decision, old, position >= applied_count);
        }
    }
}

fn inherit(decision: &mut Decision, old: &Decision, is_pending: bool) {
    let circumstances = &mut decision.circumstances;
    circumstances.were_apart = old.circumstances.were_apart;
    let companions = &mut circumstances.companions;
    companions.extend_from_slice(&old.circumstances.companions);
    companions.sort_unstable();
    companions.dedup();

    if is_pending && old.circumstances.takes_out && !circumstances.takes_out {
        circumstances.takes_out = true;
        // The record that is taken out comes first.
        if decision.a != old.a {
            std::mem::swap(&mut decision.a, &mut decision.b);
            decision.seen.reverse();
        }
    }
}
