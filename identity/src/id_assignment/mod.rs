//! Gives each cluster its ID. An ID changes only when it must, and is never given to something
//! else.
//!
//! A cluster has a *claim* on each ID that its records held before. The claims are granted in
//! rounds, from the most binding kind to the least, and each round takes the best one-to-one
//! matching of the IDs and clusters that are left. Then the ledger and the records' histories are
//! brought up to date. `docs/ids.md` has the rules as users see them.

mod claims;
mod grants;
mod histories;
mod hungarian;
mod ledger_update;
mod matching;
mod merges;
mod numbering;
mod primal_dual;

use std::collections::BTreeMap;

use idemlink_records::{
    Change, ChangeKind, ClusterIx, Clusters, EntityState, IdHistory, IdIx, Ledger, Reason,
    RecordIx, RecordName, Registers, Table,
};

use claims::{Claim, Claimants, UNEDITED, of_cluster, tally};
use grants::Grants;
use ledger_update::LedgerUpdate;
use merges::Merges;
pub use numbering::{new_id, next_number};

/// The prior run's histories of the records that are in this run's table.
type PresentHistories<'a> = BTreeMap<RecordIx, &'a IdHistory>;

/// The records that have come back, each with its claim on the ID that it last held.
type Returns = BTreeMap<RecordIx, Claim>;

/// The inputs from which [`assign`](Self::assign) gives IDs to the clusters of one entity.
pub struct IdAssignment<'a> {
    /// The text that each new ID starts with.
    pub prefix: &'a str,
    /// Returns the number of the first new ID when given 0, of the second when given 1, and so on.
    /// New IDs go out in the order of the clusters.
    pub number: &'a dyn Fn(usize) -> u128,
    /// The number of this run.
    pub run: u32,
    /// The entity's IDs as the prior run left them.
    pub prior: &'a EntityState,
    /// The records of the prior run.
    pub prior_table: &'a Table,
    /// The records of this run.
    pub table: &'a Table,
    /// For each record, its index in `prior_table`, unless it is new.
    pub prior_places: &'a [Option<RecordIx>],
    /// For each record, whether a value that the rules read has changed.
    pub edited: &'a [bool],
    /// The clusters of this run.
    pub clusters: &'a Clusters,
    /// For each record, why it is in its cluster.
    pub reasons: &'a [Reason],
    /// Returns the digests of the values that the rules read, for a record of `table`.
    pub digests: &'a dyn Fn(RecordIx) -> Vec<u64>,
    /// Returns those digests for a record of `prior_table`, if its values are known.
    pub prior_digests: &'a dyn Fn(RecordIx) -> Option<Vec<u64>>,
    /// The rows of the entity's registers.
    pub registers: &'a Registers,
    /// The successors of IDs whose records have left. Each ID has at most one.
    pub successors: &'a [Successor],
    /// The records that an analyst has taken out of their clusters, sorted. None keeps its ID.
    pub taken_out: &'a [RecordIx],
}

/// The cluster that a match rule links to the departed records of an ID.
#[derive(Debug, Clone, Copy)]
pub struct Successor {
    /// The ID that the departed records held.
    pub id: IdIx,
    /// The cluster of this run that is linked to them.
    pub cluster: ClusterIx,
    /// How many of the departed records it is linked to.
    pub records: u32,
}

/// The result of an [`IdAssignment`].
#[derive(Debug, Clone)]
pub struct AssignedIds {
    /// The ID of each cluster.
    pub ids: Vec<IdIx>,
    /// The ID of each record. A record that is in no cluster has none.
    pub assigned_ids: Vec<Option<IdIx>>,
    /// The prior ledger, with this run's new IDs and changes of status.
    pub ledger: Ledger,
    /// What the next run must remember of the records that took part in a merge, or left.
    pub histories: BTreeMap<RecordName, IdHistory>,
    /// What changed since the prior run, sorted.
    pub changes: Vec<Change>,
}

impl IdAssignment<'_> {
    /// Gives each cluster a prior ID or a new one, and works out what becomes of the other IDs.
    pub fn assign(&self) -> AssignedIds {
        let prior_ledger = &self.prior.ledger;
        let histories = self.present_histories();
        let claimants = Claimants::new(self);
        let claims = claimants.all_claims();
        let returns = self.returns(&histories, &claimants);
        let successor_claims = self.successor_claims(&claims, &returns);
        let claim_of = |record| claimants.claim(record).or(returns.get(&record).copied());
        let merges = Merges::new(prior_ledger, &histories, claim_of, self.taken_out);

        // The rounds, from the most binding: undone merges, registers, inheritance, restoring,
        // successors.
        let mut grants = Grants::new(self.clusters.len(), prior_ledger.len());
        self.undo_merges(&merges, &claims, &mut grants);
        grants.grant_best(&self.claims_of_register_rows(&claims));
        grants.grant_best(&claims);
        let restoring_claims = returns
            .values()
            .copied()
            .chain(merges.claims_on_merged_ids());
        grants.grant_best(&tally(restoring_claims.collect()));
        grants.grant_best(&successor_claims);

        let mut update = LedgerUpdate::new(prior_ledger, self.run);
        let unused_ids = (0..).map(|position| new_id(self.prefix, (self.number)(position)));
        let ids = update.give_ids(&grants, &claimants.with_taken_out(&claims), unused_ids);
        let mut late_claims = successor_claims;
        late_claims.extend(returns.values());
        update.forward_or_retire(&grants, &ids, &claims, &tally(late_claims));
        // A merged ID forwards to where its records are, even after they have moved on.
        for claim in merges.claims_on_merged_ids() {
            let target = ids[claim.cluster];
            if !grants.is_taken[claim.id] && update.ledger.current(claim.id) != Some(target) {
                update.merge(claim.id, target);
            }
        }

        let held: Vec<_> = RecordIx::all(self.table.len())
            .map(|record| Some(ids[self.clusters.of(record)?]))
            .collect();
        let mut changes = update.changes;
        changes.extend(self.moves(&held));
        changes.sort_unstable();
        AssignedIds {
            histories: self.updated_histories(&update.ledger, &held, &histories, &returns),
            ids,
            assigned_ids: held,
            ledger: update.ledger,
            changes,
        }
    }

    /// Returns the ID that a record held in the prior run.
    fn held_before(&self, record: RecordIx) -> Option<IdIx> {
        self.prior.assigned_ids[self.prior_places[record]?]
    }

    fn present_histories(&self) -> PresentHistories<'_> {
        self.prior
            .histories
            .iter()
            .filter_map(|(name, history)| Some((self.table.find(name)?, history)))
            .collect()
    }

    /// Gives each part of an undone merge the ID that it had before, unless that part has joined
    /// the unedited records of another ID.
    fn undo_merges(&self, merges: &Merges, claims: &[Claim], grants: &mut Grants) {
        for (cluster, id) in merges.undone() {
            let has_joined_another = of_cluster(claims, cluster).any(|claim| {
                claim.support >= UNEDITED && self.prior.ledger.current(id) != Some(claim.id)
            });
            if !has_joined_another {
                grants.grant(cluster, id);
            }
        }
    }

    /// Returns the claims that a register's row backs. The row is the thing itself, so its ID stays
    /// with it however many records come and go.
    fn claims_of_register_rows(&self, claims: &[Claim]) -> Vec<Claim> {
        if self.registers.is_empty() {
            return Vec::new();
        }
        let is_backed = |claim: &&Claim| {
            let mut members = self.clusters.members(claim.cluster).iter();
            members.any(|&record| {
                self.registers.has(record) && self.held_before(record) == Some(claim.id)
            })
        };
        claims.iter().filter(is_backed).copied().collect()
    }

    /// Finds the records that have come back.
    fn returns(&self, histories: &PresentHistories, claimants: &Claimants) -> Returns {
        let mut returns = Returns::new();
        for (&record, history) in histories {
            let Some(cluster) = self.clusters.of(record) else {
                continue;
            };
            let Some(departure) = &history.departure else {
                continue;
            };
            // A record id that comes back with no value in common has been reused for another.
            let digests = (self.digests)(record);
            let is_same_record = departure.values.as_ref().is_none_or(|known| {
                digests.iter().any(|digest| known.contains(digest)) || digests == *known
            });
            let may_claim =
                self.reasons[record] != Reason::Assumed || claimants.is_wholly_assumed(cluster);
            if is_same_record && may_claim {
                let claim = Claim {
                    cluster,
                    id: departure.id,
                    support: UNEDITED,
                };
                returns.insert(record, claim);
            }
        }
        returns
    }

    /// Returns the claims of the successors. One counts only for an ID that would otherwise be
    /// retired, because none of its records is present.
    fn successor_claims(&self, claims: &[Claim], returns: &Returns) -> Vec<Claim> {
        if self.successors.is_empty() {
            return Vec::new();
        }
        let mut has_records = vec![false; self.prior.ledger.len()];
        for claim in claims.iter().chain(returns.values()) {
            has_records[claim.id] = true;
        }
        let successor_claims = self
            .successors
            .iter()
            .filter(|successor| !has_records[successor.id])
            .map(|successor| Claim {
                cluster: successor.cluster,
                id: successor.id,
                support: [successor.records, 0, 0],
            });
        tally(successor_claims.collect())
    }

    /// Returns a change for each record that no longer holds the ID that it held.
    fn moves(&self, held: &[Option<IdIx>]) -> impl Iterator<Item = Change> {
        RecordIx::all(held.len())
            .zip(held)
            .filter_map(|(record, &to)| {
                let id = self.held_before(record)?;
                (Some(id) != to).then_some(Change {
                    kind: ChangeKind::Moved,
                    id,
                    to,
                    record: Some(record),
                })
            })
    }
}
