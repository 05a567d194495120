//! Past merges, and where the records of each of their sides are in this run.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use idemlink_records::{ClusterIx, IdIx, Ledger, MergeMark, RecordIx, Status};

use super::PresentHistories;
use super::claims::{Claim, tally};

/// The merges that have not been undone, earliest first. The surviving side of each maps to the IDs
/// that were merged into it, which are sorted.
pub(super) type StandingMerges = BTreeMap<MergeMark, Vec<IdIx>>;

/// Reads the standing merges from a ledger.
pub(super) fn standing(ledger: &Ledger) -> StandingMerges {
    let mut merges = StandingMerges::new();
    for id in IdIx::all(ledger.len()) {
        if let Status::Merged { into, run } = ledger.statuses[id] {
            merges
                .entry(MergeMark { run, id: into })
                .or_default()
                .push(id);
        }
    }
    merges
}

/// The merges that stood after the prior run, as seen from this run's clusters.
pub(super) struct Merges<'a> {
    ledger: &'a Ledger,
    standing: StandingMerges,
    /// For each side of a merge, the claim of the cluster that has most of its records.
    strongest_claims: HashMap<MergeMark, Claim>,
}

impl<'a> Merges<'a> {
    /// `claim_of` gives a record's claim on the ID that it last held. A record that was `taken_out` may
    /// go back to an earlier ID, but has no claim on that one.
    pub fn new(
        ledger: &'a Ledger,
        histories: &PresentHistories,
        claim_of: impl Fn(RecordIx) -> Option<Claim>,
        taken_out: &[RecordIx],
    ) -> Self {
        let mut by_side: HashMap<MergeMark, Vec<Claim>> = HashMap::default();
        for (&record, history) in histories {
            let Some(claim) = claim_of(record) else {
                continue;
            };
            for &mark in &history.marks {
                let is_barred = mark.id == claim.id && taken_out.binary_search(&record).is_ok();
                if !is_barred && ledger.current(mark.id) == ledger.current(claim.id) {
                    by_side.entry(mark).or_default().push(Claim {
                        id: mark.id,
                        ..claim
                    });
                }
            }
        }
        let strongest_claims = by_side.into_iter().filter_map(|(side, claims)| {
            let strongest = tally(claims).into_iter().max_by_key(Claim::strength)?;
            Some((side, strongest))
        });
        Self {
            ledger,
            standing: standing(ledger),
            strongest_claims: strongest_claims.collect(),
        }
    }

    /// Returns the IDs of the merges whose sides have parted, each with the cluster of its side.
    ///
    /// Where two IDs want one cluster, the first is to get it. So the live ID comes first, then the
    /// one with more records there, and then the older.
    pub fn undone(&self) -> Vec<(ClusterIx, IdIx)> {
        let mut parted: HashMap<IdIx, Claim> = HashMap::default();
        for (survivor, losers) in &self.standing {
            let survivor_claim = self.claim_of_side(*survivor, &parted);
            let mut claims: Vec<Claim> = losers
                .iter()
                .filter_map(|&id| self.claim_of_side(MergeMark { id, ..*survivor }, &parted))
                .chain(survivor_claim)
                .collect();
            if claims
                .iter()
                .all(|claim| claim.cluster == claims[0].cluster)
            {
                continue;
            }
            // A side that is still with the survivor stays merged.
            if let Some(kept) = survivor_claim {
                claims.retain(|claim| claim.id == kept.id || claim.cluster != kept.cluster);
            }
            parted.extend(claims.into_iter().map(|claim| (claim.id, claim)));
        }
        let mut undone: Vec<Claim> = parted.into_values().collect();
        undone.sort_by_key(|claim| {
            let is_live = self.ledger.statuses[claim.id] == Status::Live;
            (Reverse(is_live), Reverse(claim.support), claim.id)
        });
        undone
            .into_iter()
            .map(|claim| (claim.cluster, claim.id))
            .collect()
    }

    /// Returns the claim of the cluster that one side of a merge is in. If an earlier merge of its
    /// ID has `parted` too, the ID goes with the records that it had before that one.
    fn claim_of_side(&self, side: MergeMark, parted: &HashMap<IdIx, Claim>) -> Option<Claim> {
        parted
            .get(&side.id)
            .or_else(|| self.strongest_claims.get(&side))
            .copied()
    }

    /// For each merged ID, from the latest merge back, returns the claim of the cluster that has
    /// most of its records.
    pub fn claims_on_merged_ids(&self) -> impl Iterator<Item = Claim> {
        let sides =
            self.standing.iter().rev().flat_map(|(survivor, losers)| {
                losers.iter().map(|&id| MergeMark { id, ..*survivor })
            });
        sides.filter_map(|side| self.strongest_claims.get(&side).copied())
    }
}
