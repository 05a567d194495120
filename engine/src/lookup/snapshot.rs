//! One committed run in memory, for the lookups of a store that has no index.

use std::collections::BTreeSet;
use std::sync::Arc;

use idemlink_pipeline::fitted::{Fitted, ReviewRules};
use idemlink_pipeline::link::{MOST_NEAR_MISSES, link};
use idemlink_pipeline::models::StoredModels;
use idemlink_pipeline::partition::{Partition, Partitions};
use idemlink_pipeline::prepare::{Prepared, Preparer};
use idemlink_pipeline::run::Run;
use idemlink_records::{Decision, RecordIx, State};
use idemlink_rules::Entity;
use idemlink_store::Version;

use super::absent::AbsentRecords;
use super::answer::Answer;
use super::candidates::CandidateFinder;
use super::query::{Probe, Query};
use super::review_candidates::ranked_by_review_rules;
use crate::error::Result;
use crate::incremental::partners::are_partners;
use crate::incremental::signatures::Passes;
use crate::job::Job;
use crate::last_run::LastRun;

/// Up to this many records, it is quicker to link them all than to filter the candidates first.
const MAX_UNFILTERED_RECORDS: usize = 16;
/// A lookup tests at most so many records against the review rules, which may be very broad.
const MAX_REVIEW_CANDIDATES: usize = 1_000;

/// The last run's state, with the indexes that a lookup needs.
pub(super) struct Snapshot {
    version: Version,
    /// The stored state. Its table has the fields of the current rules.
    state: State,
    decisions: Vec<Decision>,
    fitted: Fitted,
    partitions: Partitions,
    finder: CandidateFinder,
    review_finder: CandidateFinder,
    absent: AbsentRecords,
}

impl Snapshot {
    /// Loads the last run, and links its records once to find their partitions.
    pub fn load(job: &Job) -> Result<Self> {
        let rules = job.rules();
        let (version, history) = job.last_run()?;
        let last = LastRun::new(rules, history)?;
        let input = last.input(rules, &last.decisions)?;
        let run = Run::new(&input);
        let linked = link(&run, &StoredModels(&last.state.models))?;
        let partitions = Partitions::new(rules, &last.state, &last.decisions, &linked);

        let preparer = Preparer {
            cleaners: Arc::clone(&last.preparer.cleaners),
            statistics: Arc::clone(&input.prepared.statistics),
        };
        let models = linked
            .evidence
            .iter()
            .map(|evidence| evidence.model.clone())
            .collect();
        drop(linked);
        // A model that only the review rules read would slow every lookup several times over.
        let reviews = ReviewRules::WithoutOwnModel;
        let prior = last.preparer.clone();
        let fitted = Fitted::new(rules, reviews, preparer, prior, models, input.budgets);
        let [finder, review_finder] = [Passes::Linking, Passes::Review]
            .map(|passes| CandidateFinder::new(passes, &fitted, &input.prepared, run.values()));
        drop(run);
        drop(input);
        Ok(Self {
            absent: AbsentRecords::new(&fitted, &last.state),
            version,
            state: last.state,
            decisions: last.decisions,
            fitted,
            partitions,
            finder,
            review_finder,
        })
    }

    pub fn version(&self) -> &Version {
        &self.version
    }

    pub fn answer(&self, query: &Query) -> Result<Answer> {
        let rules = &self.fitted.rules;
        let probe = query.probe(rules)?;
        let Some(prepared) = probe.admit(&self.fitted)? else {
            return Ok(probe.skipped(&self.fitted, self.state.metadata.run));
        };
        let touched = self.touched(&probe, &prepared);
        let mut slice = self
            .partitions
            .slice(rules, &self.state, &self.decisions, &touched);
        slice.state.erasures = self.absent.erasures(&self.state, &probe, &prepared);
        probe.place(&self.fitted, &slice.state, &slice.decisions)
    }

    /// The partitions that the record may change: those of the records that it may be linked to,
    /// replace or succeed. Those of its nearest misses are added.
    fn touched(&self, probe: &Probe, prepared: &Prepared) -> BTreeSet<Partition> {
        let entities = &self.fitted.rules.entities;
        // Which texts are nearest depends on all the others.
        if entities.iter().any(Entity::needs_every_record) {
            return self.partitions.all().collect();
        }
        let values = prepared.values();
        let candidates = self.finder.candidates(&self.fitted, prepared, &values);
        let mut touched = self.partitions_of(&candidates);
        if !self.are_few(&touched) {
            touched = self.partitions_of(&self.filter_candidates(probe, &candidates));
        }

        let absent = self
            .absent
            .candidates(&self.fitted, &self.state, prepared, &values);
        for name in absent.into_iter().chain([&probe.name]) {
            touched.extend(self.partitions.of_name(&self.state, name));
        }

        let mut to_review = self
            .review_finder
            .candidates(&self.fitted, prepared, &values);
        to_review.retain(|&record| !touched.contains(&self.partitions.of_record(record)));
        to_review.truncate(MAX_REVIEW_CANDIDATES);
        touched.extend(self.partitions_of_misses(probe, &to_review));
        touched
    }

    /// The partitions of those candidates that are the closest by each entity's review rules.
    fn partitions_of_misses(&self, probe: &Probe, candidates: &[RecordIx]) -> BTreeSet<Partition> {
        let mut partitions = self.partitions_of(candidates);
        if self.are_few(&partitions) {
            return partitions;
        }
        partitions.clear();
        let with_probe = probe.among(&self.state.table, candidates);
        let prepared = self.fitted.prepare(&with_probe.table);
        let values = prepared.values();
        for entity in self.fitted.outermost() {
            let ranked = ranked_by_review_rules(entity, &values, &with_probe);
            let mut closest = BTreeSet::new();
            for record in ranked {
                closest.insert(self.partitions.of_record(record));
                if closest.len() == MOST_NEAR_MISSES {
                    break;
                }
            }
            partitions.extend(closest);
        }
        partitions
    }

    /// Whether these partitions have too few records for filtering to pay.
    fn are_few(&self, partitions: &BTreeSet<Partition>) -> bool {
        let sizes = partitions
            .iter()
            .map(|&partition| self.partitions.record_count(partition));
        sizes.sum::<usize>() <= MAX_UNFILTERED_RECORDS
    }

    fn partitions_of(&self, records: &[RecordIx]) -> BTreeSet<Partition> {
        records
            .iter()
            .map(|&record| self.partitions.of_record(record))
            .collect()
    }

    /// Keeps the candidates that a run would weigh a link to.
    fn filter_candidates(&self, probe: &Probe, candidates: &[RecordIx]) -> Vec<RecordIx> {
        let with_probe = probe.among(&self.state.table, candidates);
        let prepared = self.fitted.prepare(&with_probe.table);
        let records = RecordIx::all(with_probe.table.len());
        let pairs = Vec::from_iter(
            records.map(|other| [other.min(with_probe.probe), other.max(with_probe.probe)]),
        );
        let is_partner = are_partners(&self.fitted, &prepared, Passes::Linking, &pairs);
        let stored = with_probe.stored.into_iter().zip(is_partner);
        stored
            .filter_map(|(record, is_partner)| record.filter(|_| is_partner))
            .collect()
    }
}
