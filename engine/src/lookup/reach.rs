//! Finds the partitions of a snapshot that each of some probes may change or narrowly miss.

use std::collections::BTreeSet;

use idemlink_blocking::Values;
use idemlink_pipeline::link::MOST_NEAR_MISSES;
use idemlink_pipeline::partition::Partition;
use idemlink_pipeline::prepare::Prepared;
use idemlink_records::RecordIx;
use idemlink_rules::Entity;

use super::probe::{Probe, ProbeTable, WithProbes};
use super::review_candidates::ReviewRanker;
use super::snapshot::Snapshot;
use crate::incremental::partners::are_partners;
use crate::incremental::signatures::Passes;

/// Up to this many records, it is quicker to link them all than to filter the candidates first.
const MAX_UNFILTERED_RECORDS: usize = 16;
/// A lookup tests at most so many records against the review rules, which may be very broad.
const MAX_REVIEW_CANDIDATES: usize = 1_000;

/// The search for some probes. Its lists are all by the probes' positions.
pub(super) struct Reach<'a> {
    pub snapshot: &'a Snapshot,
    pub probes: &'a [&'a Probe],
    /// The probes as records that replace none.
    pub table: &'a ProbeTable,
    pub prepared: &'a Prepared<'a>,
    pub values: &'a Values,
}

/// The candidates of those probes that have too many to link them all, in one table with the probes.
struct Shortlists {
    mixed: WithProbes,
    /// The position of each such probe, with the places of its candidates.
    lists: Vec<(usize, Vec<RecordIx>)>,
}

impl Reach<'_> {
    /// For each probe, the partitions of the records that it may be linked to, replace or succeed.
    /// Those of its nearest misses are added.
    pub fn touched(&self) -> Vec<BTreeSet<Partition>> {
        let snapshot = self.snapshot;
        let Snapshot {
            fitted,
            state,
            partitions,
            ..
        } = snapshot;
        // Which texts are nearest depends on all the others.
        if fitted.rules.entities.iter().any(Entity::needs_every_record) {
            return vec![partitions.all().collect(); self.probes.len()];
        }
        let mut candidates = self.by_probe(snapshot.finder.candidates(
            fitted,
            self.prepared,
            self.values,
        ));
        self.keep_partners(&mut candidates);
        let mut touched =
            Vec::from_iter(candidates.iter().map(|records| self.partitions_of(records)));

        let absent = self.by_probe(snapshot.absent.candidates(
            fitted,
            state,
            self.prepared,
            self.values,
        ));
        for ((touched, absent), probe) in touched.iter_mut().zip(absent).zip(self.probes) {
            for name in absent
                .into_iter()
                .chain(probe.is_named().then_some(&probe.name))
            {
                touched.extend(partitions.of_name(state, name));
            }
        }

        let mut to_review = self.by_probe(snapshot.review_finder.candidates(
            fitted,
            self.prepared,
            self.values,
        ));
        for (records, touched) in to_review.iter_mut().zip(&touched) {
            records.retain(|&record| !touched.contains(&partitions.of_record(record)));
            records.truncate(MAX_REVIEW_CANDIDATES);
        }
        self.keep_closest(&mut to_review);
        for (touched, records) in touched.iter_mut().zip(to_review) {
            touched.extend(self.partitions_of(&records));
        }
        touched
    }

    /// Puts lists that are by the table's records in the order of the probes.
    fn by_probe<T>(&self, mut by_record: Vec<Vec<T>>) -> Vec<Vec<T>> {
        let records = self.table.records.iter();
        records
            .map(|&record| std::mem::take(&mut by_record[record]))
            .collect()
    }

    fn partitions_of(&self, records: &[RecordIx]) -> BTreeSet<Partition> {
        let partitions = &self.snapshot.partitions;
        records
            .iter()
            .map(|&record| partitions.of_record(record))
            .collect()
    }

    /// Whether the partitions of these records are too small for filtering to pay.
    fn are_few(&self, records: &[RecordIx]) -> bool {
        let size = |partition| self.snapshot.partitions.records(partition).len();
        records.len() <= MAX_UNFILTERED_RECORDS
            && self
                .partitions_of(records)
                .into_iter()
                .map(size)
                .sum::<usize>()
                <= MAX_UNFILTERED_RECORDS
    }

    fn shortlists(&self, candidates: &[Vec<RecordIx>]) -> Option<Shortlists> {
        let to_filter = Vec::from_iter(
            (0..candidates.len()).filter(|&probe| !self.are_few(&candidates[probe])),
        );
        let mut all = Vec::from_iter(
            to_filter
                .iter()
                .flat_map(|&probe| &candidates[probe])
                .copied(),
        );
        all.sort_unstable();
        all.dedup();
        if all.is_empty() {
            return None;
        }
        let mixed = self.table.among(&self.snapshot.state.table.copy_of(&all));
        let place = |record| mixed.stored[all.binary_search(record).expect("all are there")];
        let lists = to_filter
            .into_iter()
            .map(|probe| (probe, candidates[probe].iter().map(place).collect()));
        Some(Shortlists {
            lists: lists.collect(),
            mixed,
        })
    }

    /// Where a probe has many candidates, keeps those that a run would weigh a link to.
    fn keep_partners(&self, candidates: &mut [Vec<RecordIx>]) {
        let Some(Shortlists { mixed, lists }) = self.shortlists(candidates) else {
            return;
        };
        let mut pairs = Vec::new();
        for (probe, others) in &lists {
            let probe = mixed.probes[*probe];
            pairs.extend(
                others
                    .iter()
                    .map(|&other| [other.min(probe), other.max(probe)]),
            );
        }
        let fitted = &self.snapshot.fitted;
        let prepared = fitted.prepare(&mixed.table);
        let mut results = are_partners(fitted, &prepared, Passes::Linking, &pairs).into_iter();
        for (probe, _) in lists {
            candidates[probe].retain(|_| results.next().expect("each pair has a result"));
        }
    }

    /// Where a probe has many candidates, keeps a record of each of the closest partitions by each
    /// entity's review rules.
    fn keep_closest(&self, candidates: &mut [Vec<RecordIx>]) {
        let Some(Shortlists { mixed, lists }) = self.shortlists(candidates) else {
            return;
        };
        let Snapshot {
            fitted, partitions, ..
        } = self.snapshot;
        let prepared = fitted.prepare(&mixed.table);
        let values = prepared.values();
        let rankers = Vec::from_iter(
            fitted
                .outermost()
                .map(|entity| ReviewRanker::new(entity, &values)),
        );
        for (probe, others) in lists {
            let mut closest = Vec::new();
            for ranker in &rankers {
                let mut seen = BTreeSet::new();
                let ranked = ranker.ranked(mixed.probes[probe], &others).into_iter();
                let ranked = ranked.map(|position| candidates[probe][position]);
                let firsts = ranked.filter(|&record| seen.insert(partitions.of_record(record)));
                closest.extend(firsts.take(MOST_NEAR_MISSES));
            }
            candidates[probe] = closest;
        }
    }
}
