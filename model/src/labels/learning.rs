//! Fits a model's corrections to labelled pairs.

use idemlink_blocking::{OverBudget, probability};
use idemlink_records::RecordIx;
use rayon::prelude::*;

use super::ambiguity::{self, Ambiguity};
use super::correction::Lesson;
use super::features::{Layout, PairEvidence};
use super::posterior::posterior_mean;
use super::truth;
use crate::applied::{AnyScorer, AppliedModel};
use crate::regression::{Target, logistic};
use crate::sampling::evenly_spaced;
use crate::{Model, ModelInput};

/// Labels are not expected to lift a pair that is less likely than this.
pub const LEAST_CORRECTABLE: f64 = 1e-3;
/// So many candidate pairs stand for what the model believed before the labels.
const ANCHORS: usize = 2_000;
/// Together they count as this many labels for a mixture, which is fitted to the table throughout.
const WORTH_OF_A_MIXTURE: f64 = 150.0;
/// The weights of things lean on their priors, and are trusted less.
const WORTH_OF_A_SIMILARITY: f64 = 50.0;

/// What is known of some records, beyond their values.
#[derive(Clone, Copy, Default)]
pub struct Labels<'a> {
    /// The pairs that analysts have judged, and whether each is one thing.
    pub decided: &'a [([RecordIx; 2], bool)],
    /// Known clusters.
    pub truth: TruthLabels<'a>,
}

/// Known clusters, which are no decisions.
#[derive(Clone, Copy, Default)]
pub enum TruthLabels<'a> {
    /// There are none.
    #[default]
    None,
    /// For each record, a number that is equal for the records of one thing, if it is known.
    Clusters(&'a [Option<u32>]),
    /// Whatever a truth taught this model, which is for the same fields and settings.
    TaughtTo(&'a Model),
}

/// A labelled pair.
pub(super) struct Example {
    pub records: [RecordIx; 2],
    pub is_match: bool,
    /// How many pairs it counts as.
    pub count: f64,
    /// What the way in which it was chosen adds to its log odds.
    pub selection_bias: f64,
}

impl Model {
    /// Corrects a newly trained model by the truth, and then by the decisions.
    pub(crate) fn learn(&mut self, input: &ModelInput, labels: Labels) -> Result<(), OverBudget> {
        self.lessons.of_truth = match labels.truth {
            TruthLabels::None => None,
            TruthLabels::TaughtTo(earlier) => earlier.lessons.of_truth.clone(),
            TruthLabels::Clusters(clusters) => {
                let applied = self.apply(input, LEAST_CORRECTABLE)?;
                let examples = truth::examples(&applied, clusters);
                self.fit_lesson(input, &applied, &examples)
            }
        };
        let is_read = |record| input.records.binary_search(record).is_ok();
        let examples: Vec<Example> = labels
            .decided
            .iter()
            .filter(|(records, _)| records.iter().all(is_read))
            .map(|&(records, is_match)| Example {
                records,
                is_match,
                count: 1.0,
                selection_bias: 0.0,
            })
            .collect();
        if !examples.is_empty() {
            let applied = self.apply(input, LEAST_CORRECTABLE)?;
            self.lessons.of_decisions = self.fit_lesson(input, &applied, &examples);
        }
        Ok(())
    }

    /// What these examples add to the model as it is in `applied`. Without any, there is no lesson.
    fn fit_lesson(
        &self,
        input: &ModelInput,
        applied: &AppliedModel,
        examples: &[Example],
    ) -> Option<Lesson> {
        if examples.is_empty() {
            return None;
        }
        let layout = Layout::new(input);
        let anchors = Vec::from_iter(evenly_spaced(&applied.candidates, ANCHORS));
        let ambiguity = Ambiguity::new(applied, input.table.len(), &anchors);
        let features = |records, evidence: &PairEvidence| {
            let mut features = layout.features(evidence);
            features.push((layout.deviations.len(), ambiguity.of(records)));
            features
        };
        let labelled = examples.par_iter().map(|example| {
            let evidence = applied.evidence(example.records);
            let target = Target {
                probability: f64::from(example.is_match),
                count: example.count,
                offset: evidence.log_odds + example.selection_bias,
            };
            (features(example.records, &evidence), target)
        });

        // Analysts often decide only the pairs that a model got wrong, and those alone would teach
        // that it is always wrong. So some other pairs hold it to its own probabilities. A
        // correction is then cheapest in the evidence that sets the labelled pairs apart.
        let worth = match applied.scorer {
            AnyScorer::Relations(_) => WORTH_OF_A_MIXTURE,
            AnyScorer::Similarity(_) => WORTH_OF_A_SIMILARITY,
        };
        let count = (worth + self.lessons.truth_pairs() as f64) / anchors.len() as f64;
        let anchored = anchors.par_iter().filter_map(|pair| {
            let evidence = applied.evidence(pair.records);
            let target = Target {
                probability: logistic(evidence.log_odds),
                count,
                offset: evidence.log_odds,
            };
            // The model leaves lookalikes to an analyst, so it has no belief about them to hold.
            let is_left_in_doubt = probability(pair.odds) > 2.0 * target.probability;
            (!is_left_in_doubt).then(|| (features(pair.records, &evidence), target))
        });

        let deviations = [&layout.deviations[..], &[ambiguity::DEVIATION]].concat();
        let weights = posterior_mean(&deviations, labelled.collect(), anchored.collect());
        let correction = layout.correction(&weights);
        Some(Lesson::new(examples.len(), &correction, &input.fields))
    }
}
