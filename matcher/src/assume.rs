//! `assume_one`: a record that says nothing of a child is taken to be about its parent's only one.

use idemlink_records::{Clusters, Reason, RecordIx};

use crate::constraints::Constraints;

const PARENTS_PER_WARMING: usize = 64;

/// Labels the records that have no label yet, in order, as far as the constraints allow.
pub(crate) fn place_blanks(
    parents: &Clusters,
    eligible: Option<&[bool]>,
    constraints: &Constraints,
    labels: &mut [Option<RecordIx>],
    reasons: &mut [Reason],
) {
    let (mut named, mut blanks) = (Vec::new(), Vec::new());
    for (parent, members) in parents.iter() {
        if parent.index().is_multiple_of(PARENTS_PER_WARMING) {
            let next = parents.members_from(parent.index(), PARENTS_PER_WARMING);
            std::hint::black_box(next.iter().filter(|&&record| labels[record.index()].is_some()).count());
        }
        named.clear();
        blanks.clear();
        for &record in members.iter().filter(|&&record| eligible.is_none_or(|own| own[record])) {
            if labels[record].is_some() { &mut named } else { &mut blanks }.push(record);
        }
        let Some(&first_blank) = blanks.first() else { continue };
        let only = named.first().map_or(Some(first_blank), |&record| labels[record]);
        if named.iter().any(|&record| labels[record] != only) {
            continue;
        }
        if !constraints.is_empty() {
            let mut cluster = constraints.profile(&named);
            let mut profiles = constraints.profiles(&blanks, &named).into_iter();
            blanks.retain(|_| {
                let fitting = profiles.next().filter(|blank| constraints.conflict(&cluster, blank).is_none());
                fitting.map(|blank| cluster.absorb(blank)).is_some()
            });
        }
        for &record in &blanks {
            labels[record.index()] = only;
            reasons[record.index()] = Reason::Assumed;
        }
    }
}
