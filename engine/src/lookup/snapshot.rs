//! One committed run in memory. It answers many lookups at once, and those of a store that has no index.

use std::collections::BTreeSet;
use std::sync::Arc;

use idemlink_pipeline::fitted::{Fitted, ReviewRules};
use idemlink_pipeline::link::link;
use idemlink_pipeline::models::StoredModels;
use idemlink_pipeline::partition::{Partition, Partitions};
use idemlink_pipeline::prepare::Preparer;
use idemlink_pipeline::run::Run;
use idemlink_records::{Decision, RecordIx, State};
use idemlink_rules::Entity;
use idemlink_store::Version;
use rayon::prelude::*;

use super::absent::AbsentRecords;
use super::answer::Answer;
use super::candidates::CandidateFinder;
use super::place::Surroundings;
use super::probe::{Probe, ProbeTable};
use super::query::{NameKeys, Query};
use super::reach::Reach;
use crate::error::Result;
use crate::incremental::signatures::Passes;
use crate::job::Job;
use crate::last_run::LastRun;

/// So many probes are worked on together. Their surroundings then still fit the processor's cache.
const PROBES_AT_ONCE: usize = 2_048;

/// The last run's state, with the indexes that a lookup needs.
pub(super) struct Snapshot {
    version: Version,
    /// The stored state. Its table has the fields of the current rules.
    pub state: State,
    decisions: Vec<Decision>,
    pub fitted: Fitted,
    pub partitions: Partitions,
    pub finder: CandidateFinder,
    pub review_finder: CandidateFinder,
    pub absent: AbsentRecords,
}

/// A probe, with what it touches.
struct Reached<'a> {
    probe: &'a Probe,
    partitions: &'a BTreeSet<Partition>,
    /// The positions of the erasures that it fits.
    erasures: Vec<usize>,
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

    /// Answers each query as if it were the only one.
    pub fn answer_all(&self, queries: &[Query]) -> Vec<Result<Answer>> {
        // Under `nearest`, each probe touches every record, so no two can share a run.
        let needs_every_record = self
            .fitted
            .rules
            .entities
            .iter()
            .any(Entity::needs_every_record);
        let batches = queries.par_chunks(if needs_every_record {
            1
        } else {
            PROBES_AT_ONCE
        });
        batches
            .flat_map_iter(|queries| self.answer_batch(queries))
            .collect()
    }

    fn answer_batch(&self, queries: &[Query]) -> Vec<Result<Answer>> {
        let mut keys = NameKeys::default();
        let probes = Vec::from_iter(queries.iter().map(|query| -> Result<Probe> {
            let probe = query.probe(&self.fitted.rules, &mut keys)?;
            probe.check_dates(&self.fitted)?;
            Ok(probe)
        }));
        let good = Vec::from_iter(probes.iter().flatten());
        let mut answers =
            in_parts(&good, &|probes| self.answer_probes(probes).map(Some)).into_iter();
        let probes = probes.into_iter();
        probes
            .map(|probe| probe.and_then(|_| answers.next().expect("each has an answer")))
            .collect()
    }

    /// It fails as a whole only if a probe cannot be read.
    fn answer_probes(&self, probes: &[&Probe]) -> Result<Vec<Result<Answer>>> {
        let rules = &self.fitted.rules;
        let table = ProbeTable::unnamed(rules, probes)?;
        let prepared = self.fitted.prepare(&table.table);
        let is_admitted = table.admitted(&prepared)?;
        let reach = Reach {
            snapshot: self,
            probes,
            table: &table,
            prepared: &prepared,
            values: &prepared.values(),
        };
        let touched = reach.touched();

        let mut answers = Vec::from_iter(probes.iter().map(|_| None));
        let admitted = (0..probes.len()).filter(|&position| is_admitted[position]);
        for round in reach.rounds(admitted.collect(), &touched) {
            let reached = Vec::from_iter(round.iter().map(|&position| Reached {
                probe: probes[position],
                partitions: &touched[position],
                erasures: self.absent.erasures(
                    &probes[position].name,
                    &prepared,
                    table.records[position],
                ),
            }));
            let placed = in_parts(&reached, &|reached| self.place(reached));
            for (position, answer) in round.into_iter().zip(placed) {
                answers[position] = Some(answer);
            }
        }
        let answers = answers.into_iter().zip(probes);
        let run = self.state.metadata.run;
        Ok(answers
            .map(|(answer, probe)| answer.unwrap_or_else(|| Ok(probe.skipped(rules, run))))
            .collect())
    }

    /// Places some probes of one round, unless they disturb each other after all.
    fn place(&self, reached: &[Reached]) -> Result<Option<Vec<Result<Answer>>>> {
        let partitions = reached
            .iter()
            .flat_map(|one| one.partitions.iter().copied());
        let mut slice = self
            .partitions
            .slice(&self.state, &self.decisions, partitions);
        let erasures = BTreeSet::from_iter(reached.iter().flat_map(|one| &one.erasures));
        let erasures = erasures
            .into_iter()
            .map(|&position| self.state.erasures[position].clone());
        slice.state.erasures = erasures.collect();

        let touched = reached.iter().map(|one| {
            let records = one
                .partitions
                .iter()
                .flat_map(|&partition| self.partitions.records(partition));
            let places =
                records.map(|record| slice.records.binary_search(record).expect("it was sliced"));
            let mut places = Vec::from_iter(places.map(RecordIx::new));
            places.sort_unstable();
            places
        });
        let surroundings = Surroundings {
            fitted: &self.fitted,
            state: &slice.state,
            decisions: &slice.decisions,
        };
        let probes = Vec::from_iter(reached.iter().map(|one| one.probe));
        let answers = surroundings.place(&probes, touched.collect())?;
        Ok(answers.map(|answers| answers.into_iter().map(Ok).collect()))
    }
}

/// Answers some items together, or gives `None` if it cannot. It always can answer one.
type Together<'a, T> = &'a dyn Fn(&[T]) -> Result<Option<Vec<Result<Answer>>>>;

/// Answers the items together if it can. Otherwise it halves them, until those at fault stand alone.
fn in_parts<T>(items: &[T], together: Together<T>) -> Vec<Result<Answer>> {
    if items.is_empty() {
        return Vec::new();
    }
    match together(items) {
        Ok(Some(answers)) => answers,
        Err(error) if items.len() == 1 => vec![Err(error)],
        Ok(None) | Err(_) => {
            let (first, second) = items.split_at(items.len() / 2);
            let mut answers = in_parts(first, together);
            answers.extend(in_parts(second, together));
            answers
        }
    }
}
