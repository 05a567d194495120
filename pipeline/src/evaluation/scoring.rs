//! Scores an entity's clusters against the truth.

use std::cmp::Reverse;

use idemlink_records::{Clusters, EntityResult, EntityState, Lists, RecordIx, RuleEdit};
use rayon::prelude::*;

use super::{Accuracy, BlockingLoss, Evaluation, Mistake, RuleAccuracy, share};
use crate::error::{Error, InputKind, Result};
use crate::estimate::Alternative;
use crate::pairs::{Pair, PairTester, are_together, pairs_in, pairs_of};
use crate::run::Run;
use crate::separation::{Barrier, Separation};
use crate::truth::{Labels, no_known_records};

/// How many mistakes of each kind an evaluation describes.
const MOST_MISTAKES: usize = 5;

/// One entity's result, ready to be scored.
pub(super) struct Scoring<'a> {
    pub run: &'a Run<'a>,
    pub tests: &'a PairTester<'a>,
    /// The clusters that the entity is `within`.
    pub parents: Option<&'a Clusters>,
    pub state: &'a EntityState,
    pub result: &'a EntityResult,
}

/// How many pairs of these records differ in a label. A record without one differs from all.
fn parted_pairs(records: &[RecordIx], label: impl Fn(RecordIx) -> Option<usize>) -> u64 {
    let mut labels: Vec<usize> = records.iter().filter_map(|&record| label(record)).collect();
    labels.sort_unstable();
    let groups = labels.chunk_by(|a, b| a == b);
    let together: u64 = groups.map(|group| pairs_in(group.len())).sum();
    pairs_in(records.len()) - together
}

/// How many pairs lie within one of these groups.
fn pairs_within(groups: &Lists<RecordIx>) -> u64 {
    groups.iter().map(|group| pairs_in(group.len())).sum()
}

/// Sorts records into `count` groups by a label, and leaves out those that have none.
fn group_by(
    records: &[RecordIx],
    count: usize,
    label: impl Fn(RecordIx) -> Option<usize> + Copy,
) -> Lists<RecordIx> {
    let entries = records
        .iter()
        .filter_map(|&record| Some((label(record)?, record)));
    Lists::grouped(count, entries)
}

/// The accuracy of other clusters than the run's. `things` has the records of each label.
fn accuracy_of(clusters: &Clusters, things: &Lists<RecordIx>) -> Accuracy {
    let cluster_of = |record: RecordIx| clusters.of(record).map(|cluster| cluster.index());
    let found = group_by(things.items(), clusters.len(), cluster_of);
    let true_pairs = pairs_within(things);
    let missed: u64 = things
        .iter()
        .map(|members| parted_pairs(members, cluster_of))
        .sum();
    Accuracy::new(pairs_within(&found), true_pairs - missed, true_pairs)
}

/// The pairs inside clusters that meet one rule.
#[derive(Clone, Copy, Default)]
struct RuleCounts {
    right: u64,
    wrong: u64,
    /// How many of the right pairs meet no other rule.
    only_right: u64,
    /// How many of the wrong pairs meet no other rule.
    only_wrong: u64,
}

impl RuleCounts {
    fn add_pair(&mut self, is_right: bool, is_only_rule: bool) {
        if is_right {
            self.right += 1;
            self.only_right += u64::from(is_only_rule);
        } else {
            self.wrong += 1;
            self.only_wrong += u64::from(is_only_rule);
        }
    }

    fn add(&mut self, other: Self) {
        self.right += other.right;
        self.wrong += other.wrong;
        self.only_right += other.only_right;
        self.only_wrong += other.only_wrong;
    }
}

/// The few greatest counts, each after its position, the greatest first.
fn worst(counts: &[u64]) -> Vec<(usize, u64)> {
    let mut wrong: Vec<(usize, u64)> = counts
        .iter()
        .copied()
        .enumerate()
        .filter(|&(_, count)| count > 0)
        .collect();
    wrong.sort_by_key(|&(_, count)| Reverse(count));
    wrong.truncate(MOST_MISTAKES);
    wrong
}

impl Scoring<'_> {
    /// Scores the clusters. `place` says where the labels are from, for messages. `edited` gives the
    /// clusters after each edit to the rules.
    pub fn against(
        &self,
        truth: &Labels,
        place: &str,
        edited: impl Iterator<Item = (RuleEdit, Clusters)>,
    ) -> Result<Evaluation> {
        let labels = self.labels_by_record(truth);
        let labelled: Vec<RecordIx> = RecordIx::all(labels.len())
            .filter(|&record| labels[record].is_some())
            .collect();
        if labelled.is_empty() {
            return Err(no_known_records(truth, place));
        }

        let clusters = &self.result.clusters;
        let label_of = |record: RecordIx| labels[record];
        let cluster_of = |record: RecordIx| clusters.of(record).map(|cluster| cluster.index());
        let things = group_by(&labelled, truth.names.texts().len(), label_of);
        let found = group_by(&labelled, clusters.len(), cluster_of);
        let true_pairs = pairs_within(&things);
        let found_pairs = pairs_within(&found);
        self.check_budget(true_pairs + found_pairs, place)?;

        let wrong: Vec<u64> = found
            .iter()
            .map(|members| parted_pairs(members, label_of))
            .collect();
        let missed: Vec<u64> = things
            .iter()
            .map(|members| parted_pairs(members, cluster_of))
            .collect();
        let right_pairs = found_pairs - wrong.iter().sum::<u64>();
        let alternatives = edited.map(|(edit, clusters)| Alternative {
            change: edit.change,
            threshold: edit.threshold,
            accuracy: accuracy_of(&clusters, &things),
        });
        Ok(Evaluation {
            entity: self.state.name.clone(),
            records: labelled.len(),
            unknown_records: truth.of_record.len() - labelled.len(),
            true_pairs,
            overall: Accuracy::new(found_pairs, right_pairs, true_pairs),
            rules: self.per_rule(&found, &labels, true_pairs),
            blocking: self.blocking_loss(&things, true_pairs),
            wrong_merges: self.worst_merges(&found, &wrong, &labels),
            missed: self.worst_misses(&things, &missed, truth),
            alternatives: alternatives.collect(),
        })
    }

    /// The label of each record of the table, if it has one.
    fn labels_by_record(&self, truth: &Labels) -> Vec<Option<usize>> {
        let table = self.run.table;
        let mut labels = vec![None; table.len()];
        for (name, &label) in &truth.of_record {
            if let Some(record) = table.find(name) {
                labels[record] = Some(label as usize);
            }
        }
        labels
    }

    /// Refuses to test more pairs than a rule may compare.
    fn check_budget(&self, pairs: u64, place: &str) -> Result<()> {
        let max_pairs = self.run.guards.max_pairs;
        if pairs <= max_pairs {
            return Ok(());
        }
        let message = format!(
            "{place}: scoring would test {pairs} pairs, and `max_pairs` is {max_pairs}. Leave the \
             label empty where it is unknown."
        );
        Err(Error::input(InputKind::Limit, message))
    }

    /// Describes the clusters with the most wrong pairs. `wrong` counts those for each cluster.
    fn worst_merges(
        &self,
        found: &Lists<RecordIx>,
        wrong: &[u64],
        labels: &[Option<usize>],
    ) -> Vec<Mistake> {
        let mut mistakes = Vec::new();
        for (cluster, count) in worst(wrong) {
            let id = self.state.ledger.text(self.result.ids[cluster]);
            let pairs = pairs_of(found.get(cluster)).filter(|&[a, b]| labels[a] != labels[b]);
            mistakes.push(self.mistake(id, count, self.why_together(pairs)));
        }
        mistakes
    }

    /// Describes the true things with the most missed pairs. `missed` counts those for each thing.
    fn worst_misses(
        &self,
        things: &Lists<RecordIx>,
        missed: &[u64],
        truth: &Labels,
    ) -> Vec<Mistake> {
        let mut mistakes = Vec::new();
        for (thing, count) in worst(missed) {
            let label = truth.names.texts().get(thing);
            let pairs = pairs_of(things.get(thing)).filter(|&[a, b]| !self.are_together(a, b));
            mistakes.push(self.mistake(label, count, self.why_apart(pairs)));
        }
        mistakes
    }

    fn are_together(&self, a: RecordIx, b: RecordIx) -> bool {
        are_together(&self.result.clusters, [a, b])
    }

    fn mistake(&self, id: &str, pairs: u64, (records, cause): (Pair, String)) -> Mistake {
        Mistake {
            id: id.to_owned(),
            pairs,
            records: records.map(|record| self.run.table.name(record).to_string()),
            cause,
        }
    }

    /// The accuracy of each match rule. `found` has the labelled records of each cluster.
    fn per_rule(
        &self,
        found: &Lists<RecordIx>,
        labels: &[Option<usize>],
        true_pairs: u64,
    ) -> Vec<RuleAccuracy> {
        let names = &self.state.rule_names;
        let batches: Vec<Vec<RuleCounts>> = (0..found.len())
            .into_par_iter()
            .fold(
                || vec![RuleCounts::default(); names.len()],
                |mut counts, cluster| {
                    self.count_by_rule(found.get(cluster), labels, &mut counts);
                    counts
                },
            )
            .collect();
        let mut accuracies = Vec::new();
        for (rule, name) in names.iter().enumerate() {
            let mut sum = RuleCounts::default();
            for batch in &batches {
                sum.add(batch[rule]);
            }
            accuracies.push(RuleAccuracy {
                name: name.clone(),
                accuracy: Accuracy::new(sum.right + sum.wrong, sum.right, true_pairs),
                only_right: sum.only_right,
                only_wrong: sum.only_wrong,
            });
        }
        accuracies
    }

    /// Adds each pair of a cluster to the counts of the rules that it meets.
    fn count_by_rule(
        &self,
        members: &[RecordIx],
        labels: &[Option<usize>],
        counts: &mut [RuleCounts],
    ) {
        for pair @ [a, b] in pairs_of(members) {
            let met: Vec<usize> = self.tests.rules_met(pair).collect();
            for &rule in &met {
                counts[rule].add_pair(labels[a] == labels[b], met.len() == 1);
            }
        }
    }

    /// Counts the true pairs that were never compared. `things` has the records of each label.
    fn blocking_loss(&self, things: &Lists<RecordIx>, true_pairs: u64) -> BlockingLoss {
        let (lost, recovered) = (0..things.len())
            .into_par_iter()
            .flat_map_iter(|thing| pairs_of(things.get(thing)))
            .filter(|&pair| self.tests.barrier(pair, self.parents).is_some())
            .map(|[a, b]| (1, u64::from(self.are_together(a, b))))
            .reduce(|| (0, 0), |x, y| (x.0 + y.0, x.1 + y.1));
        BlockingLoss {
            lost,
            share: if lost == 0 {
                0.0
            } else {
                share(lost, true_pairs)
            },
            recovered,
        }
    }

    /// Adds the model's probability to a cause, if the rules read one.
    fn with_probability(&self, pair: Pair, cause: &str) -> (Pair, String) {
        match self.tests.probability(pair) {
            Some(probability) => (pair, format!("{cause}, at probability {probability:.2}")),
            None => (pair, cause.to_owned()),
        }
    }

    /// Chooses one of a cluster's wrong pairs, if possible one that meets a rule, and says why it
    /// is together.
    fn why_together(&self, mut pairs: impl Iterator<Item = Pair> + Clone) -> (Pair, String) {
        for pair in pairs.clone() {
            if let Some(rule) = self.tests.rules_met(pair).next() {
                let cause = format!("linked by {}", self.state.rule_names[rule]);
                return self.with_probability(pair, &cause);
            }
        }
        let pair = pairs.next().expect("there is a wrong pair");
        self.with_probability(pair, "joined through other records")
    }

    /// Chooses one of a thing's missed pairs, and says why it is apart. It prefers a pair that
    /// meets a rule, as that says more than one that does not.
    fn why_apart(&self, mut pairs: impl Iterator<Item = Pair> + Clone) -> (Pair, String) {
        let meeting = pairs
            .clone()
            .find(|&pair| self.tests.rules_met(pair).next().is_some());
        let pair = meeting
            .or_else(|| pairs.next())
            .expect("there is a missed pair");
        let cause = match self.tests.separation(pair, self.parents) {
            Separation::NotCompared(Barrier::Parents) => "their parents differ",
            Separation::NotCompared(Barrier::Block) => "`block` leaves them out",
            Separation::NotCompared(Barrier::ModelBlocking) => {
                "the model's blocking leaves them out"
            }
            Separation::NoRule => "no rule links them",
            Separation::Overruled(rule) => &format!(
                "{} holds, but a constraint or other records keep them apart",
                self.state.rule_names[rule]
            ),
        };
        self.with_probability(pair, cause)
    }
}
