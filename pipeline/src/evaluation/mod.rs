//! How a result compares with the truth. Every count is of pairs of labelled records.

mod scoring;

use serde::Serialize;

use crate::error::Result;
use crate::estimate::{Alternative, rounded_share};
use crate::ids::Identified;
use crate::link::Linked;
use crate::pairs::PairTester;
use crate::run::Run;
use crate::truth::Truth;
use scoring::Scoring;

/// Scores the clusters of each entity that the truth has labels for.
pub fn evaluate(
    run: &Run,
    linked: &Linked,
    identified: &Identified,
    truth: &Truth,
) -> Result<Vec<Evaluation>> {
    let mut evaluations = Vec::new();
    for (position, entity) in run.rules.entities.iter().enumerate() {
        let Some(labels) = truth.labels.get(&entity.name) else {
            continue;
        };
        let scoring = Scoring {
            run,
            tests: &PairTester::new(entity, &linked.evidence[position].values),
            parents: entity
                .within
                .map(|parent| &identified.results[parent].clusters),
            state: &identified.states[position],
            result: &identified.results[position],
        };
        let edited = linked.after_edits(run, position, scoring.parents);
        evaluations.push(scoring.against(labels, &truth.place, edited)?);
    }
    Ok(evaluations)
}

/// How well one entity's clusters agree with the true labels.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The name of the entity.
    pub entity: String,
    /// How many records have a label. Only these are scored.
    pub records: usize,
    /// How many labelled records are in no source.
    pub unknown_records: usize,
    /// How many pairs of records have the same label.
    pub true_pairs: u64,
    /// The accuracy of all the pairs inside the final clusters.
    #[serde(flatten)]
    pub overall: Accuracy,
    /// The accuracy of each match rule, in the rule file's order.
    pub rules: Vec<RuleAccuracy>,
    /// The true pairs that were never compared.
    pub blocking: BlockingLoss,
    /// The clusters with the most wrong pairs.
    pub wrong_merges: Vec<Mistake>,
    /// The true things with the most missed pairs.
    pub missed: Vec<Mistake>,
    /// What other thresholds or rules would give.
    pub alternatives: Vec<Alternative<Accuracy>>,
}

/// The pairwise precision and recall of a set of pairs. The shares are rounded to four decimals.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct Accuracy {
    /// How many pairs were found.
    pub pairs: u64,
    /// How many of them are true pairs.
    pub right: u64,
    /// The share of the found pairs that are true.
    pub precision: f64,
    /// The share of the true pairs that were found.
    pub recall: f64,
    /// The harmonic mean of precision and recall.
    pub f1: f64,
}

/// The accuracy of one match rule, over the pairs inside the final clusters.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RuleAccuracy {
    /// The name of the rule.
    pub name: String,
    /// The accuracy of the pairs that meet the rule.
    #[serde(flatten)]
    pub accuracy: Accuracy,
    /// How many true pairs meet this rule and no other.
    pub only_right: u64,
    /// How many false pairs meet this rule and no other.
    pub only_wrong: u64,
}

/// True pairs that `block`, `within` or a model's blocking kept from being compared.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct BlockingLoss {
    /// How many true pairs were not compared.
    pub lost: u64,
    /// Their share of all true pairs.
    pub share: f64,
    /// How many of them ended in one cluster all the same, through other records.
    pub recovered: u64,
}

/// A cluster that joins different things, or a true thing that is spread over several clusters.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Mistake {
    /// The cluster's ID, or the true thing's label.
    pub id: String,
    /// How many pairs are wrongly together, or wrongly apart.
    pub pairs: u64,
    /// The names of two records that show the mistake.
    pub records: [String; 2],
    /// Why those two are together or apart, in words.
    pub cause: String,
}

/// Divides, and rounds to four decimals. Where there is nothing to get wrong, the share is 1.
pub(crate) fn share(part: u64, whole: u64) -> f64 {
    rounded_share(part as f64, whole as f64)
}

impl Accuracy {
    /// Of `pairs` that were found, `right` are among the `true_pairs`.
    pub(crate) fn new(pairs: u64, right: u64, true_pairs: u64) -> Self {
        Self {
            pairs,
            right,
            precision: share(right, pairs),
            recall: share(right, true_pairs),
            f1: share(2 * right, pairs + true_pairs),
        }
    }
}
