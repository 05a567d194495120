//! The design of an audit: which pairs of a run were drawn to be labelled, and what each stands for.

use serde::{Deserialize, Serialize};

use crate::RecordName;

/// A stratified random sample of one entity's pairs, as one run linked them. Its labels are the
/// decisions on those pairs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    /// The name of the entity.
    pub entity: String,
    /// The run whose clusters were sampled.
    pub run: u32,
    /// The fingerprint of the entity's rules and model in that run.
    pub fingerprint: u64,
    /// The seed of the draw.
    pub seed: u64,
    /// The score down to which unlinked pairs could be drawn, if a model found any.
    pub least_score: Option<f64>,
    /// Whether the entity is within another, so that only the pairs of one parent could be drawn.
    pub is_within: bool,
    /// The edits to the rules whose accuracy is estimated too.
    pub edits: Vec<RuleEdit>,
    /// The parts of the population. No pair is in two.
    pub strata: Vec<Stratum>,
}

/// An edit to an entity's rules, such as another threshold, and how much it would link.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RuleEdit {
    /// The edit, in words.
    pub change: String,
    /// The threshold of `probability`, if that is what changes.
    pub threshold: Option<f64>,
    /// How many pairs would be inside the clusters.
    pub pairs: u64,
}

/// Pairs that are about equally likely to be wrong, with a simple random sample of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stratum {
    /// Whether its pairs are inside clusters, and not between them.
    pub is_linked: bool,
    /// How many pairs it has. In a large table, that is counted on a large sample.
    pub size: f64,
    /// The share of true pairs that was expected of it.
    pub expected: f64,
    /// Whether decisions settle all its pairs. The expected share is then exact, and none is drawn.
    pub is_decided: bool,
    /// For each [edit](Audit::edits), how many of its pairs that would link.
    pub linked_after: Vec<f64>,
    /// The pairs that were drawn.
    pub drawn: Vec<DrawnPair>,
}

/// One pair of an audit's sample.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DrawnPair {
    /// The two records.
    pub records: [RecordName; 2],
    /// For each [edit](Audit::edits), whether that would link the pair.
    pub is_linked_after: Vec<bool>,
}

impl Audit {
    /// Iterates over the pairs that were drawn, from all strata.
    pub fn drawn(&self) -> impl Iterator<Item = &DrawnPair> {
        self.strata.iter().flat_map(|stratum| &stratum.drawn)
    }
}
