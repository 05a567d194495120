//! The posterior mean of the corrections, given labelled pairs.
//!
//! Two things keep a few labels from harming a good model. The scale of the priors is itself
//! unknown, so labels that the uncorrected odds predict well speak for small corrections. And any
//! label may have a cause that the records do not show, such as a slip or a phone call, so one that
//! is far off teaches little unless others are like it.

use idemlink_records::Lists;
use rayon::prelude::*;

use crate::regression::{Feature, Regression, Target, dot, logistic};

/// The factors on the priors' standard deviations. They are equally likely beforehand.
const SCALES: [f64; 4] = [0.05, 0.25, 0.6, 1.2];
/// The chance that a label is the opposite of what the records show.
const UNEXPLAINED: f64 = 0.01;
const MOST_FITS: usize = 12;
/// A fit has settled once no weight moves further than this.
const SETTLED: f64 = 0.01;

/// A pair's features, and what is known of it.
pub(super) type Row = (Vec<Feature>, Target);

/// Fits the weights to the `labelled` pairs. The `anchors` are a part of the prior: their targets
/// are what weights of 0 give them.
pub(super) fn posterior_mean(
    deviations: &[f64],
    labelled: Vec<Row>,
    anchors: Vec<Row>,
) -> Vec<f64> {
    let label_count = labelled.len();
    let (features, targets): (Vec<_>, Vec<_>) = labelled.into_iter().chain(anchors).unzip();
    let problem = Problem {
        features: Lists::from_iter(features),
        targets,
        label_count,
    };
    let fits: Vec<Fit> = SCALES
        .par_iter()
        .map(|scale| {
            let precisions = deviations.iter().map(|x| (scale * scale * x * x).recip());
            problem.fit(&Vec::from_iter(precisions))
        })
        .collect();

    let best = fits
        .iter()
        .map(|fit| fit.log_evidence)
        .fold(f64::MIN, f64::max);
    let share = |fit: &Fit| libm::exp(fit.log_evidence - best);
    let total: f64 = fits.iter().map(share).sum();
    let mut mean = vec![0.0; deviations.len()];
    for fit in &fits {
        for (mean, weight) in mean.iter_mut().zip(&fit.weights) {
            *mean += weight * share(fit) / total;
        }
    }
    mean
}

/// The labelled pairs, followed by the anchors.
struct Problem {
    features: Lists<Feature>,
    targets: Vec<Target>,
    label_count: usize,
}

/// The likeliest weights under the priors of one scale.
struct Fit {
    weights: Vec<f64>,
    /// The logarithm of the labels' probability under those priors.
    log_evidence: f64,
}

impl Problem {
    /// Fits by expectation-maximisation: each label counts as far as the weights so far explain it.
    fn fit(&self, precisions: &[f64]) -> Fit {
        let zeros = vec![0.0; precisions.len()];
        let mut without_labels = self.targets.clone();
        for target in &mut without_labels[..self.label_count] {
            target.count = 0.0;
        }
        let of_prior = self
            .regression(&without_labels, &zeros, precisions)
            .log_evidence(&zeros);

        // Labels that are far off are either all unexplained, or explained by large weights. Each
        // reading is a local optimum, so the fit starts once from each.
        let mut trusting = zeros.clone();
        self.regression(&self.targets, &zeros, precisions)
            .fit(&mut trusting);
        let [wary, trusting] = [zeros.clone(), trusting].map(|mut weights| {
            let mut targets = self.targets.clone();
            let mut left_out = 0.0;
            for _ in 0..MOST_FITS {
                left_out = self.discount_unexplained(&weights, &mut targets);
                let before = weights.clone();
                self.regression(&targets, &zeros, precisions)
                    .fit(&mut weights);
                if before
                    .iter()
                    .zip(&weights)
                    .all(|(x, y)| (x - y).abs() < SETTLED)
                {
                    break;
                }
            }
            let of_posterior = self
                .regression(&targets, &zeros, precisions)
                .log_evidence(&weights);
            Fit {
                weights,
                log_evidence: of_posterior + left_out - of_prior,
            }
        });
        if trusting.log_evidence > wary.log_evidence {
            trusting
        } else {
            wary
        }
    }

    fn regression<'a>(
        &'a self,
        targets: &'a [Target],
        means: &'a [f64],
        precisions: &'a [f64],
    ) -> Regression<'a> {
        Regression {
            features: &self.features,
            targets,
            means,
            precisions,
        }
    }

    /// Scales each label's count by the chance that the records explain it. Returns the part of the
    /// labels' log likelihood that those counts leave out.
    fn discount_unexplained(&self, weights: &[f64], targets: &mut [Target]) -> f64 {
        let mut left_out = 0.0;
        let labels = self
            .features
            .iter()
            .zip(&self.targets)
            .take(self.label_count);
        for ((features, label), target) in labels.zip(targets) {
            let log_odds = label.offset + dot(features, weights);
            let sign = 2.0 * label.probability - 1.0;
            let by_records = logistic(sign * log_odds).max(f64::MIN_POSITIVE);
            let explained = (1.0 - 2.0 * UNEXPLAINED) * by_records;
            let likelihood = explained + UNEXPLAINED;
            target.count = label.count * explained / likelihood;
            left_out += label.count * libm::log(likelihood) - target.count * libm::log(by_records);
        }
        left_out
    }
}
