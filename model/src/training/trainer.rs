//! The steps of training, and what they share.

use std::ops::RangeInclusive;
use std::sync::Arc;

use idemlink_blocking::OverBudget;
use idemlink_fields::FieldType;
use idemlink_records::{Cells, Lists, RecordIx};
use idemlink_rules::FieldRole;
use rayon::prelude::*;

use super::em::Em;
use super::household::HouseholdEvidence;
use super::patterns::Patterns;
use super::priors::Priors;
use super::roles::RoleChooser;
use super::sample::Sample;
use crate::ModelInput;
use crate::blocking::{
    BlockingKey, CandidateSearch, Effort, KeyPart, PairCounter, PlannedPass, Planner,
    count_whole_keys, usable_key_parts,
};
use crate::comparators::{ColumnStatistics, Comparators};
use crate::match_policy::MatchPolicy;
use crate::relations::Relation;
use crate::saved::Pass;
use crate::scorer::Scorer;
use crate::u_probabilities::{InverseU, UProbabilities};

const MOST_ITERATIONS: usize = 200;
/// The first round has only to find the sure matches, which EM settles early.
const ROUGH_ITERATIONS: usize = 30;
/// Between the rounds, records are clustered at these odds.
const CLUSTERING_ODDS: f64 = 9.0;
/// The second round draws no more pairs from a cluster that is larger than this.
const LARGEST_SAMPLED_CLUSTER: usize = 100;
/// Blocking is chosen to find the sampled pairs of this probability or more.
const LIKELY_MATCH: f64 = 0.2;
/// The share of the repeats of rare values that the first round puts down to chance, in a field
/// that is [unique by nature](is_unique_by_nature). Otherwise a lone field could show no match.
const REPEATS_BY_CHANCE: f64 = 0.03;
/// Pairs are also sampled from those that share any two of this many fields.
const FIELDS_PAIRED: usize = 7;
/// The cut is the lowest probability at which this share of the links is expected to be right. The
/// cut with the best expected F1 is under a half, and does worse: pairs near even odds are less
/// often matches than the mixture expects.
const PRECISION: f64 = 0.95;
const CUT_PERCENTAGES: RangeInclusive<u8> = 50..=90;

/// What both rounds of training work from.
pub(super) struct Trainer<'a> {
    input: &'a ModelInput<'a>,
    comparators: Arc<Comparators>,
    /// The field and part of each key that blocking may use. The whole fields come first.
    key_parts: Vec<(usize, KeyPart)>,
    /// Each record's values of each of those keys.
    keys: Vec<Cells>,
    counter: PairCounter,
    sample: Sample,
    /// With `within`, u is measured on these random pairs of any parents. The pairs of one parent,
    /// which `sample` has, are too often matches.
    sample_for_u: Option<Sample>,
}

/// Which records count as one thing when u is measured.
pub(super) struct TrainingClusters {
    /// Each record's cluster.
    labels: Vec<u32>,
    /// The records of each cluster.
    records: Lists<RecordIx>,
    /// Whether a round found these clusters. Before that, each record is alone.
    are_found: bool,
}

impl TrainingClusters {
    /// `label` gives each record a number below the table's length.
    fn from_labels(input: &ModelInput, label: impl Fn(RecordIx) -> usize) -> Self {
        let labels: Vec<u32> = RecordIx::all(input.table.len())
            .map(|record| label(record) as u32)
            .collect();
        let labelled = input
            .records
            .iter()
            .map(|&record| (labels[record] as usize, record));
        Self {
            records: Lists::grouped(labels.len(), labelled),
            labels,
            are_found: true,
        }
    }

    /// Each record counts as a thing of its own.
    pub fn singletons(input: &ModelInput) -> Self {
        Self {
            are_found: false,
            ..Self::from_labels(input, RecordIx::index)
        }
    }

    /// The label of each record that is in a cluster of several, unless that is so large that its
    /// pairs would crowd out those of all the others.
    fn labels_to_sample(&self) -> Cells {
        let labels = self.labels.iter();
        labels
            .map(|&label| {
                let size = self.records.get(label as usize).len();
                (2..=LARGEST_SAMPLED_CLUSTER)
                    .contains(&size)
                    .then_some(label)
            })
            .collect()
    }

    fn are_apart(&self, [a, b]: [RecordIx; 2]) -> bool {
        self.labels[a] != self.labels[b]
    }
}

/// The result of one round of training.
pub(super) struct Round {
    /// The u probabilities of each field.
    pub u: Vec<UProbabilities>,
    pub scorer: Scorer,
    /// An estimate for each pair of the sample.
    estimates: Vec<Estimate>,
}

/// What a round makes of one sampled pair.
struct Estimate {
    match_probability: f64,
    /// How many of the table's pairs it counts as.
    weight: f64,
}

impl Round {
    /// The lowest probability at which the links are expected to reach [`PRECISION`].
    pub fn cut(&self) -> f64 {
        let highest = f64::from(*CUT_PERCENTAGES.end()) / 100.0;
        CUT_PERCENTAGES
            .map(|percentage| f64::from(percentage) / 100.0)
            .find(|&cut| self.is_precise_at(cut))
            .unwrap_or(highest)
    }

    fn is_precise_at(&self, cut: f64) -> bool {
        let surplus: f64 = self
            .estimates
            .iter()
            .filter(|pair| pair.match_probability >= cut)
            .map(|link| link.weight * (link.match_probability - PRECISION))
            .sum();
        surplus > 0.0
    }
}

impl<'a> Trainer<'a> {
    /// Makes the comparators and the blocking keys, and draws the sample.
    pub fn new(input: &'a ModelInput<'a>, statistics: &[ColumnStatistics]) -> Self {
        let comparators = input.comparators(statistics.iter());
        let key_parts = usable_key_parts(&comparators);
        let keys: Vec<Cells> = key_parts
            .par_iter()
            .map(|&(field, part)| part.column(&comparators, field, &statistics[field]).cells)
            .collect();
        let sampling_keys = sampling_keys(&key_parts, &keys);
        let strata = strata(&key_parts, sampling_keys.len());
        let sample = Sample::stratified(input, &comparators, &sampling_keys, &strata);
        let has_parents = input.parents.is_some();
        Self {
            sample_for_u: has_parents.then(|| Sample::random(input, &comparators)),
            counter: PairCounter::new(input, &keys),
            input,
            comparators,
            key_parts,
            keys,
            sample,
        }
    }

    /// Notes in `statistics` what each number mostly differs by between sources, if anything.
    pub fn find_gaps(&self, statistics: &mut [ColumnStatistics]) {
        let fields = 0..statistics.len();
        let number_fields: Vec<usize> = fields
            .clone()
            .filter(|&field| self.input.fields[field].1 == FieldType::Number)
            .collect();
        if number_fields.is_empty() {
            return;
        }
        let singletons = TrainingClusters::singletons(self.input);
        let u: Vec<UProbabilities> = fields
            .into_par_iter()
            .map(|field| self.measure_u(field, &singletons))
            .collect();
        let evidence = self.household_evidence(&self.roles(&u));
        for field in number_fields {
            statistics[field].gap = evidence.usual_gap(field);
        }
    }

    /// Measures u with these clusters as the things, and then fits the mixture.
    pub fn round(&self, clusters: &TrainingClusters) -> Round {
        let input = self.input;
        let comparators = &self.comparators.fields;
        let (inverse_u, u): (Vec<_>, Vec<_>) = (0..comparators.len())
            .into_par_iter()
            .map(|field| {
                let u = self.measure_u(field, clusters);
                (InverseU::new(&u, &comparators[field]), u)
            })
            .unzip();

        let policy = MatchPolicy::new(input.settings);
        let source_pairs = input.table.sources().len() + 1;
        let patterns = Patterns::new(&self.sample, &inverse_u, source_pairs);
        let field_types = comparators.iter().map(|field| field.field_type);
        let priors = Priors::new(
            self.roles(&u).into_iter().zip(field_types).collect(),
            input.settings.relatives_together,
            patterns.has_several_sources(),
        );
        let em = Em {
            priors: &priors,
            patterns: &patterns,
            policy: &policy,
            records: input.listed_count(),
            one_per_source: input.settings.one_per_source,
            most_iterations: if clusters.are_found {
                MOST_ITERATIONS
            } else {
                ROUGH_ITERATIONS
            },
        };
        let (mixture, match_probabilities) = em.fit();

        let weight_cap = em.weight_caps(&mixture)[Relation::Same as usize];
        let estimates = patterns
            .of_sampled_pair
            .iter()
            .zip(&self.sample.pairs)
            .map(|(&pattern, pair)| Estimate {
                match_probability: match_probabilities[pattern],
                weight: pair.weight.min(weight_cap),
            })
            .collect();
        let scorer = Scorer {
            comparators: Arc::clone(&self.comparators),
            inverse_u,
            mixture,
            policy,
            sources: input.sources(),
        };
        Round {
            u,
            scorer,
            estimates,
        }
    }

    fn measure_u(&self, field: usize, clusters: &TrainingClusters) -> UProbabilities {
        let sample = self.sample_for_u.as_ref().unwrap_or(&self.sample);
        let comparator = &self.comparators.fields[field];
        let non_matches = sample
            .pairs
            .iter()
            .enumerate()
            .filter(|(_, pair)| clusters.are_apart(pair.records))
            .filter_map(|(position, pair)| {
                let comparison = sample.comparisons(position)[field]?;
                Some((comparison, pair.weight / sample.random_pair_weight))
            });
        let mut u = UProbabilities::measure(comparator, &clusters.records, non_matches);
        if !clusters.are_found && is_unique_by_nature(comparator.field_type) {
            u.rare *= REPEATS_BY_CHANCE;
        }
        u
    }

    fn roles(&self, u: &[UProbabilities]) -> Vec<FieldRole> {
        let field_types = self.comparators.fields.iter().map(|field| field.field_type);
        let chooser = RoleChooser::new(self.input.settings, field_types.zip(u).collect());
        let evidence = self.household_evidence(chooser.provisional_roles());
        chooser.finish(|field| evidence.is_shared_by_relatives(field, u[field].of_same()))
    }

    fn household_evidence(&self, roles: &[FieldRole]) -> HouseholdEvidence<'_> {
        HouseholdEvidence::new(&self.sample, &self.comparators.fields, roles)
    }

    /// Clusters the records that a round finds to be surely one thing, and samples their pairs
    /// for the next round.
    pub fn clusters(&mut self, round: Round) -> Result<TrainingClusters, OverBudget> {
        let passes: Vec<Vec<usize>> = self
            .plan_passes(&round, Effort::Rough)
            .into_iter()
            .map(|pass| pass.keys)
            .collect();
        let search = CandidateSearch {
            input: self.input,
            scorer: &round.scorer,
            keys: &self.keys,
            passes: &passes,
        };
        let components = search.components(CLUSTERING_ODDS)?;
        let clusters =
            TrainingClusters::from_labels(self.input, |record| components.root(record.index()));
        let labels = clusters.labels_to_sample();
        self.sample
            .redraw_inside(self.input, &self.comparators, &labels);
        Ok(clusters)
    }

    /// Chooses the blocking passes that the model saves.
    pub fn blocking(&self, round: &Round) -> Vec<Pass> {
        self.plan_passes(round, Effort::Full)
            .into_iter()
            .map(|pass| Pass {
                keys: pass
                    .keys
                    .iter()
                    .map(|&key| BlockingKey::new(self.input, self.key_parts[key]))
                    .collect(),
                pairs: pass.pairs.round() as u64,
            })
            .collect()
    }

    fn plan_passes(&self, round: &Round, effort: Effort) -> Vec<PlannedPass> {
        let matches = self
            .sample
            .pairs
            .iter()
            .zip(&round.estimates)
            .filter(|(_, estimate)| estimate.match_probability >= LIKELY_MATCH)
            .map(|(pair, estimate)| (pair.records, estimate.weight * estimate.match_probability))
            .collect();
        let planner = Planner {
            input: self.input,
            keys: &self.keys,
            counter: &self.counter,
            key_fields: self.key_parts.iter().map(|&(field, _)| field).collect(),
            whole_keys: count_whole_keys(&self.key_parts),
            matches,
        };
        planner.choose(effort)
    }
}

/// Whether two records with one rare value of this type are usually one thing.
fn is_unique_by_nature(field_type: FieldType) -> bool {
    use FieldType::*;
    match field_type {
        Organization | Party | Text | Code | Email | Phone => true,
        Exact | Surname | GivenName | FullName | Address | Postcode | Date | Number | Point => {
            false
        }
    }
}

/// The keys that the sample is stratified by, with only the first value of each record.
fn sampling_keys(key_parts: &[(usize, KeyPart)], keys: &[Cells]) -> Vec<Cells> {
    use KeyPart::*;
    let mut sampling_keys = Vec::new();
    for (&(_, part), key) in key_parts.iter().zip(keys) {
        if matches!(part, Whole | Building | RareWords | FirstWord | LastWord) {
            let first_values = key.iter().map(|cell| cell.first().map(|value| value.0));
            sampling_keys.push(first_values.collect());
        }
    }
    sampling_keys
}

/// The sampling keys of each stratum: each key alone, and every two of the first whole fields.
fn strata(key_parts: &[(usize, KeyPart)], sampling_keys: usize) -> Vec<Vec<usize>> {
    let mut strata: Vec<Vec<usize>> = (0..sampling_keys).map(|key| vec![key]).collect();
    let paired_keys = count_whole_keys(key_parts).min(FIELDS_PAIRED);
    for first in 0..paired_keys {
        for second in first + 1..paired_keys {
            strata.push(vec![first, second]);
        }
    }
    strata
}
