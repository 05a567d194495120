//! The claims that this run's clusters have on the IDs that their records held before.
//!
//! A record that `assume_one` placed is *assumed*: it has no values that say which child of its
//! parent it is. Any other record is *identified*.

use std::borrow::Cow;
use std::cmp::Reverse;

use foldhash::HashMap;
use idemlink_records::{ClusterIx, EntityState, IdIx, Reason, RecordIx};

use super::IdAssignment;

/// How many records back a claim: unedited ones, edited ones, and assumed ones. Supports are
/// compared in that order.
pub(super) type Support = [u32; 3];

pub(super) const UNEDITED: Support = [1, 0, 0];
const EDITED: Support = [0, 1, 0];
const ASSUMED: Support = [0, 0, 1];

/// A cluster's claim on a prior ID.
#[derive(Debug, Clone, Copy)]
pub(super) struct Claim {
    pub cluster: ClusterIx,
    pub id: IdIx,
    pub support: Support,
}

impl Claim {
    fn add(&mut self, other: &Self) {
        self.support = std::array::from_fn(|item| self.support[item] + other.support[item]);
    }

    /// Orders the claims on one ID. The strongest is from the cluster that has most of its records,
    /// or the earliest of those.
    pub fn strength(&self) -> impl Ord + use<> {
        (self.support, Reverse(self.cluster))
    }
}

/// Adds up the claims of the same cluster on the same ID, and sorts them by cluster and then ID.
pub(super) fn tally(mut claims: Vec<Claim>) -> Vec<Claim> {
    claims.sort_by_key(|claim| (claim.cluster, claim.id));
    claims.dedup_by(|next, kept| {
        let is_same = next.cluster == kept.cluster && next.id == kept.id;
        if is_same {
            kept.add(next);
        }
        is_same
    });
    claims
}

/// Returns one cluster's claims, from a list that is sorted by cluster.
pub(super) fn of_cluster(claims: &[Claim], cluster: ClusterIx) -> impl Iterator<Item = &Claim> {
    let start = claims.partition_point(|claim| claim.cluster < cluster);
    claims[start..]
        .iter()
        .take_while(move |claim| claim.cluster == cluster)
}

/// Returns the ID of each record that has left, with the digests of its values, if those are known.
fn departures(prior: &EntityState) -> impl Iterator<Item = (IdIx, &[u64])> {
    prior
        .histories
        .values()
        .filter_map(|history| history.departure.as_ref())
        .filter_map(|departure| Some((departure.id, departure.values.as_deref()?)))
}

/// Decides which records have a claim on the ID that they held in the prior run.
pub(super) struct Claimants<'a> {
    assignment: &'a IdAssignment<'a>,
    /// For each prior ID, whether an identified record held it. One that has left counts too.
    id_was_identified: Vec<bool>,
    /// For each cluster, whether it has an identified record.
    cluster_is_identified: Vec<bool>,
}

impl<'a> Claimants<'a> {
    pub fn new(assignment: &'a IdAssignment<'a>) -> Self {
        let IdAssignment {
            prior,
            clusters,
            reasons,
            ..
        } = assignment;
        let mut id_was_identified = vec![false; prior.ledger.len()];
        for (&id, &reason) in prior.assigned_ids.iter().zip(&prior.reasons) {
            if let Some(id) = id {
                id_was_identified[id] |= reason != Reason::Assumed;
            }
        }
        for (id, digests) in departures(prior) {
            id_was_identified[id] |= !digests.is_empty();
        }
        let mut cluster_is_identified = vec![false; clusters.len()];
        for (record, &reason) in RecordIx::all(reasons.len()).zip(*reasons) {
            if let Some(cluster) = clusters.of(record) {
                cluster_is_identified[cluster] |= reason != Reason::Assumed;
            }
        }
        Self {
            assignment,
            id_was_identified,
            cluster_is_identified,
        }
    }

    /// Returns whether `assume_one` placed every record of a cluster.
    pub fn is_wholly_assumed(&self, cluster: ClusterIx) -> bool {
        !self.cluster_is_identified[cluster]
    }

    /// Returns the claim that one record gives its cluster, if any.
    pub fn claim(&self, record: RecordIx) -> Option<Claim> {
        let IdAssignment {
            prior,
            clusters,
            reasons,
            prior_places: was,
            edited,
            ..
        } = self.assignment;
        let prior_record = was[record]?;
        let cluster = clusters.of(record)?;
        let id = prior.assigned_ids[prior_record]?;
        let is_assumed =
            reasons[record] == Reason::Assumed || prior.reasons[prior_record] == Reason::Assumed;
        let support = if is_assumed {
            // A record that identifies no child must not carry one child's ID to another.
            if self.id_was_identified[id] && self.cluster_is_identified[cluster] {
                return None;
            }
            ASSUMED
        } else if edited[record] {
            EDITED
        } else {
            UNEDITED
        };
        Some(Claim {
            cluster,
            id,
            support,
        })
    }

    /// The records of this run, but for those that were taken out of their clusters.
    fn records(&self) -> impl Iterator<Item = RecordIx> {
        let IdAssignment {
            table, taken_out, ..
        } = self.assignment;
        RecordIx::all(table.len()).filter(|record| taken_out.binary_search(record).is_err())
    }

    /// Adds what the records that were taken out would claim. That tells which IDs they split from.
    pub fn with_taken_out<'c>(&self, claims: &'c [Claim]) -> Cow<'c, [Claim]> {
        let taken_out = self.assignment.taken_out;
        if taken_out.is_empty() {
            return Cow::Borrowed(claims);
        }
        let added = taken_out.iter().filter_map(|&record| self.claim(record));
        Cow::Owned(tally(claims.iter().copied().chain(added).collect()))
    }

    /// Returns the claims of all records that may keep their ID, as [`tally`] leaves them.
    pub fn all_claims(&self) -> Vec<Claim> {
        // Going in record order reads each list from start to end. Nearly every cluster claims just
        // one ID, so its first claim is added up in place, and little is left to sort.
        let mut first_claims: Vec<Option<Claim>> = vec![None; self.cluster_is_identified.len()];
        let mut claims = Vec::new();
        for claim in self.records().filter_map(|record| self.claim(record)) {
            match &mut first_claims[claim.cluster] {
                Some(first) if first.id == claim.id => first.add(&claim),
                Some(_) => claims.push(claim),
                first => *first = Some(claim),
            }
        }
        claims.extend(first_claims.into_iter().flatten());
        claims.extend(self.confirmed_assumed_claims(&claims));
        tally(claims)
    }

    /// Returns the claims of assumed records that [`claim`](Self::claim) refused, but which hold
    /// after all.
    ///
    /// That is so where the records that identified a child have left, and others identify it
    /// again: nothing else claims the ID, and the old and the new records have a value in common.
    fn confirmed_assumed_claims(&self, claims: &[Claim]) -> Vec<Claim> {
        let IdAssignment {
            clusters,
            reasons,
            digests,
            ..
        } = self.assignment;
        let mut refused = self.claims_on_unclaimed_ids(claims);
        if refused.is_empty() {
            return refused;
        }
        let prior_digests = self.identifying_digests(&refused);
        refused.retain(|claim| {
            clusters
                .members(claim.cluster)
                .iter()
                .filter(|&&record| reasons[record] != Reason::Assumed)
                .flat_map(|&record| digests(record))
                .any(|digest| prior_digests[&claim.id].contains(&digest))
        });
        refused
    }

    /// Returns a claim for the records that held an ID which none of `claims` is on.
    fn claims_on_unclaimed_ids(&self, claims: &[Claim]) -> Vec<Claim> {
        let IdAssignment {
            prior, clusters, ..
        } = self.assignment;
        let mut is_claimed = vec![false; prior.ledger.len()];
        for claim in claims {
            is_claimed[claim.id] = true;
        }
        let refused = self.records().filter_map(|record| {
            let id = self
                .assignment
                .held_before(record)
                .filter(|&id| !is_claimed[id])?;
            Some(Claim {
                cluster: clusters.of(record)?,
                id,
                support: ASSUMED,
            })
        });
        tally(refused.collect())
    }

    /// For the ID of each claim, returns the digests of the identified records that held it in the
    /// prior run, or left with it earlier.
    fn identifying_digests(&self, claims: &[Claim]) -> HashMap<IdIx, Vec<u64>> {
        let IdAssignment {
            prior,
            prior_digests,
            ..
        } = self.assignment;
        let mut by_id: HashMap<IdIx, Vec<u64>> =
            claims.iter().map(|claim| (claim.id, Vec::new())).collect();
        for prior_record in RecordIx::all(prior.assigned_ids.len()) {
            if prior.reasons[prior_record] != Reason::Assumed
                && let Some(id) = prior.assigned_ids[prior_record]
                && let Some(known) = by_id.get_mut(&id)
            {
                known.extend(prior_digests(prior_record).unwrap_or_default());
            }
        }
        for (id, digests) in departures(prior) {
            if let Some(known) = by_id.get_mut(&id) {
                known.extend(digests);
            }
        }
        by_id
    }
}
