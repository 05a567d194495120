//! What stands in the way of a verdict on two clusters, once the pending decisions are counted in.

use std::collections::BTreeSet;

use idemlink_blocking::{Predicate, share_a_value};
use idemlink_records::{Decision, RecordIx, RecordName, Verdict};
use idemlink_rules::{Entity, OnePer};
use idemlink_store::LogEntries;
use serde::Serialize;

use super::excerpt::EntityValues;
use super::{DecisionView, Inspector, latest_on_pairs};
use crate::Result;

/// Two clusters with more pairs between them than this are not searched for conflicts.
const MOST_PAIRS: usize = 1_000_000;

/// Two records that a rule keeps apart, and that a "same" would put under one ID.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct JoinConflict {
    /// The two records, each as `source:record_id`.
    pub records: [String; 2],
    /// The name of the `never` rule. There is none if it is `one_per` that they break.
    pub never: Option<String>,
    /// Whether a pending decision brings one of them along, from a third cluster.
    pub is_by_pending: bool,
}

/// A record's cluster, with all those that pending "same" decisions join to it.
#[derive(Default)]
pub(crate) struct PendingCluster {
    /// The members of the record's own cluster.
    own: BTreeSet<RecordName>,
    pub records: BTreeSet<RecordName>,
    /// The decisions that stand on any of the records, pending or not.
    pub decisions: LogEntries,
}

impl PendingCluster {
    /// The decisions with this verdict that name a record of each of the two.
    pub fn decided_with(&self, other: &Self, verdict: Verdict) -> LogEntries {
        let mut entries = self.decisions.clone();
        entries.retain(|_, decision| {
            decision.verdict == verdict && is_between(decision, &self.records, &other.records)
        });
        entries
    }
}

fn is_between(
    decision: &Decision,
    one: &BTreeSet<RecordName>,
    other: &BTreeSet<RecordName>,
) -> bool {
    let Decision { a, b, .. } = decision;
    (one.contains(a) && other.contains(b)) || (one.contains(b) && other.contains(a))
}

impl Inspector<'_, '_> {
    /// The decisions that a verdict on the clusters of two records would contradict, and that name a record
    /// on either side.
    pub fn opposing_decisions(
        &mut self,
        entity: &str,
        verdict: Verdict,
        records: [&str; 2],
    ) -> Result<Vec<DecisionView>> {
        let names = [self.stored(records[0])?.name, self.stored(records[1])?.name];
        let [first, second] = self.pending_clusters(entity, &names, &|_, _| true)?;
        let [one, other] = if first.own == second.own {
            names.map(|name| BTreeSet::from([name]))
        } else if first.records == second.records {
            [first.own, second.own]
        } else {
            [first.records, second.records]
        };
        let mut entries = first.decisions;
        entries.retain(|_, decision| {
            decision.verdict.opposes(verdict) && is_between(decision, &one, &other)
        });
        self.decision_views(entries)
    }

    /// The `never` rules and the `one_per` that would be broken if the clusters of two records were one.
    pub fn join_conflicts(
        &mut self,
        entity: &str,
        records: [&str; 2],
    ) -> Result<Vec<JoinConflict>> {
        let entity = self.entity(entity)?;
        if entity.nevers.is_empty() && entity.one_per.is_none() {
            return Ok(Vec::new());
        }
        let names = [self.stored(records[0])?.name, self.stored(records[1])?.name];
        let clusters = self.pending_clusters(&entity.name, &names, &|_, _| true)?;
        let [first, second] = &clusters;
        if first.records == second.records
            || first.records.len() * second.records.len() > MOST_PAIRS
        {
            return Ok(Vec::new());
        }
        self.conflicts_between(entity, &clusters)
    }

    fn conflicts_between(
        &mut self,
        entity: &Entity,
        [first, second]: &[PendingCluster; 2],
    ) -> Result<Vec<JoinConflict>> {
        let records = self.fetch(first.records.iter().chain(&second.records))?;
        let excerpt = self.excerpt(records);
        let prepared = &excerpt.prepared;
        let model = self.model(entity)?;
        let Some(EntityValues { values, .. }) = excerpt.values(prepared, entity, model.as_deref())
        else {
            return Ok(Vec::new());
        };
        let nevers = Vec::from_iter(
            entity
                .nevers
                .iter()
                .map(|rule| (&rule.name, Predicate::new(&rule.condition, &values))),
        );
        let break_one_per = |a: RecordIx, b: RecordIx| match entity.one_per {
            Some(OnePer::Source) => prepared.table.source_of(a) == prepared.table.source_of(b),
            Some(OnePer::Field(field)) => {
                let cells = &prepared.matchable[field].cells;
                share_a_value(cells.of(a), cells.of(b))
            }
            None => false,
        };

        let [left, right] = [first, second].map(|cluster| {
            let present = cluster.records.iter().filter_map(|name| excerpt.find(name));
            Vec::from_iter(
                present.map(|record| (record, cluster.own.contains(&excerpt.records[record].name))),
            )
        });
        let mut conflicts = Vec::new();
        for &(a, is_a_own) in &left {
            for &(b, is_b_own) in &right {
                let never = nevers
                    .iter()
                    .find(|(_, never)| never.holds(a.min(b), a.max(b)));
                if never.is_some() || break_one_per(a, b) {
                    conflicts.push(JoinConflict {
                        records: [excerpt.name(a), excerpt.name(b)],
                        never: never.map(|&(name, _)| name.clone()),
                        is_by_pending: !(is_a_own && is_b_own),
                    });
                }
            }
        }
        Ok(conflicts)
    }

    /// The pending clusters of two records. Only the decisions that `counts` accepts, by their positions
    /// in the log, are heeded.
    pub(crate) fn pending_clusters(
        &mut self,
        entity: &str,
        [a, b]: &[RecordName; 2],
        counts: &dyn Fn(usize, &Decision) -> bool,
    ) -> Result<[PendingCluster; 2]> {
        Ok([
            self.pending_cluster(entity, a, counts)?,
            self.pending_cluster(entity, b, counts)?,
        ])
    }

    fn pending_cluster(
        &mut self,
        entity: &str,
        record: &RecordName,
        counts: &dyn Fn(usize, &Decision) -> bool,
    ) -> Result<PendingCluster> {
        let applied_count = self.store.metadata().decisions_seen;
        let mut cluster = PendingCluster::default();
        let mut reached = vec![record.clone()];
        while !reached.is_empty() {
            let members = self.fellow_members(entity, &reached)?;
            let mut standing = latest_on_pairs(self.store.decisions_naming(&members)?);
            standing.retain(|&position, decision| {
                decision.entity == entity && counts(position, decision)
            });
            if cluster.own.is_empty() {
                cluster.own.clone_from(&members);
            }
            cluster.records.extend(members);

            let pending = standing
                .range(applied_count..)
                .map(|(_, decision)| decision);
            let sames = pending.filter(|decision| decision.verdict == Verdict::Same);
            let partners = sames.flat_map(|decision| [&decision.a, &decision.b]);
            reached = partners
                .filter(|name| !cluster.records.contains(name))
                .cloned()
                .collect();
            cluster.decisions.extend(standing);
        }
        Ok(cluster)
    }

    /// These records, and all that share an ID with one of them.
    pub(crate) fn fellow_members(
        &mut self,
        entity: &str,
        names: &[RecordName],
    ) -> Result<BTreeSet<RecordName>> {
        let records = self.fetch(names)?;
        let ids = records
            .iter()
            .filter_map(|record| Some(record.ids_and_reasons.get(entity)?.0.as_str()));
        let clusters = self.store.ids(entity, &Vec::from_iter(ids))?;
        let members = clusters.into_iter().flat_map(|cluster| cluster.members);
        Ok(members.chain(names.iter().cloned()).collect())
    }
}
