//! Chooses the pairs whose labels are expected to mend the most errors.
//!
//! A label is worth two things. As a decision, it mends its own pair if that is wrong, with all the
//! pairs that go with it. As an example, it makes the corrections surer, and so mends other pairs
//! that are near even odds. The second is measured by the Laplace approximation, in which the log
//! odds of all pairs are jointly normal. Pairs are chosen one by one, each as if the earlier ones
//! had been labelled, so a batch does not ask the same question twice.

use fastrand::Rng;
use idemlink_records::RecordIx;
use rayon::prelude::*;

use super::features::Layout;
use crate::ModelInput;
use crate::applied::AppliedModel;
use crate::regression::{Feature, dot, logistic};
use crate::sampling::evenly_spaced;

/// The choice is among so many pairs, as it takes the covariance of every two.
const POOL: usize = 1_500;
/// After this many labels, one more teaches little. Further pairs are chosen for their own sake.
const MOST_CHOSEN_TO_TEACH: usize = 200;
/// Of the pairs that are labelled already, so many are enough to show what is known.
const MOST_LABELLED: usize = 1_000;
/// About how many errors a pair near even odds saves, for each unit of variance that labels explain.
const ERRORS_PER_VARIANCE: f64 = 0.125;

/// A pair that could be labelled.
#[derive(Debug, Clone, Copy)]
pub struct Question {
    /// The two records, the earlier first.
    pub records: [RecordIx; 2],
    /// The probability that the clusters are wrong about them.
    pub error_probability: f64,
    /// How many pairs of records its answer would settle.
    pub pairs: f64,
}

impl Question {
    fn expected_errors(&self) -> f64 {
        self.error_probability * self.pairs
    }
}

/// A question of the pool, as the regression sees it.
struct Pooled {
    question: Question,
    features: Vec<Feature>,
    /// The precision that its label adds to its log odds: `p (1 - p)`.
    information: f64,
    /// How many errors are saved for each unit that the variance of its log odds falls.
    stake: f64,
}

fn information(log_odds: f64) -> f64 {
    let probability = logistic(log_odds);
    probability * (1.0 - probability)
}

impl AppliedModel {
    /// Chooses up to `size` of the questions, the most useful first. `labelled` has the pairs that
    /// are labelled already.
    pub fn choose_questions(
        &self,
        input: &ModelInput,
        questions: &[Question],
        labelled: &[[RecordIx; 2]],
        size: usize,
    ) -> Vec<[RecordIx; 2]> {
        let layout = Layout::new(input);
        let mut weights = Covariance::independent(&layout.deviations);
        for records in evenly_spaced(labelled, MOST_LABELLED) {
            let evidence = self.evidence(records);
            let with_weights = weights.times(&layout.features(&evidence));
            let variance = dot(&layout.features(&evidence), &with_weights);
            weights.observe(&with_weights, variance, information(evidence.log_odds));
        }

        let pool: Vec<Pooled> = draw_pool(questions)
            .into_par_iter()
            .map(|(question, stands_for)| {
                let evidence = self.evidence(question.records);
                let information = information(evidence.log_odds);
                let pairs = stands_for * question.pairs;
                Pooled {
                    question,
                    features: layout.features(&evidence),
                    information,
                    stake: pairs * information * ERRORS_PER_VARIANCE,
                }
            })
            .collect();
        let mut chosen = choose_to_teach(&pool, &weights, size.min(MOST_CHOSEN_TO_TEACH));

        let mut others = questions.to_vec();
        others.retain(|question| !chosen.contains(&question.records));
        others.par_sort_by(|x, y| y.expected_errors().total_cmp(&x.expected_errors()));
        let others = others.iter().take(size - chosen.len());
        chosen.extend(others.map(|question| question.records));
        chosen
    }
}

/// A priority sample of the questions by their expected errors, each with how many it stands for.
/// It has all those that matter most, and a fair share of the rest.
fn draw_pool(questions: &[Question]) -> Vec<(Question, f64)> {
    let mut random = Rng::with_seed(0);
    let mut ranked: Vec<(f64, Question)> = questions
        .iter()
        .map(|&question| (question.expected_errors() / (1.0 - random.f64()), question))
        .collect();
    ranked.par_sort_by(|x, y| y.0.total_cmp(&x.0));
    let threshold = ranked.get(POOL).map_or(0.0, |&(priority, _)| priority);
    ranked
        .into_iter()
        .take(POOL)
        .map(|(_, question)| (question, (threshold / question.expected_errors()).max(1.0)))
        .collect()
}

/// `weights` is the covariance of the corrections, given the labels so far.
fn choose_to_teach(pool: &[Pooled], weights: &Covariance, size: usize) -> Vec<[RecordIx; 2]> {
    let rows = pool.par_iter().map(|pair| {
        let with_weights = weights.times(&pair.features);
        Vec::from_iter(pool.iter().map(|other| dot(&other.features, &with_weights)))
    });
    let mut log_odds = Covariance(rows.collect());
    let mut open: Vec<usize> = (0..pool.len()).collect();
    let mut chosen = Vec::new();
    let mut random = Rng::with_seed(0);
    while chosen.len() < size {
        let worth = |&position: &usize| {
            let pair = &pool[position];
            let row = &log_odds.0[position];
            let spread = row.iter().zip(pool).map(|(x, other)| x * x * other.stake);
            Worth {
                position,
                mended: pair.question.expected_errors(),
                taught: spread.sum::<f64>() * gain(row[position], pair.information),
            }
        };
        let worths: Vec<Worth> = open.par_iter().map(worth).collect();
        let Some(best) = choose_one(&worths, &mut random) else {
            break;
        };
        open.retain(|&position| position != best);
        chosen.push(pool[best].question.records);
        let row = log_odds.0[best].clone();
        log_odds.observe(&row, row[best], pool[best].information);
    }
    chosen
}

/// The errors that a label on one pair of the pool is expected to save.
struct Worth {
    position: usize,
    /// Those that it mends as a decision.
    mended: f64,
    /// Those that it mends by teaching.
    taught: f64,
}

/// Takes the pair that is worth most, if that is for its own sake. Otherwise it draws one in
/// proportion to the square of its worth. The very best teachers are odd pairs, and what holds for them
/// may not hold for the many ordinary ones.
fn choose_one(worths: &[Worth], random: &mut Rng) -> Option<usize> {
    let total = |worth: &Worth| worth.mended + worth.taught;
    let best = worths.iter().max_by(|x, y| total(x).total_cmp(&total(y)))?;
    if best.mended >= best.taught {
        return Some(best.position);
    }
    let priorities = worths.iter().map(|worth| {
        let waiting_time = -libm::log(1.0 - random.f64());
        (total(worth) * total(worth) / waiting_time, worth.position)
    });
    let (_, drawn) = priorities.max_by(|x, y| x.0.total_cmp(&y.0))?;
    Some(drawn)
}

/// A label on log odds of this variance lowers that of anything else by this, times the square of
/// their covariance.
fn gain(variance: f64, information: f64) -> f64 {
    information / (1.0 + information * variance)
}

/// The covariance matrix of some jointly normal values, by rows.
struct Covariance(Vec<Vec<f64>>);

impl Covariance {
    fn independent(deviations: &[f64]) -> Self {
        let mut rows = vec![vec![0.0; deviations.len()]; deviations.len()];
        for (position, deviation) in deviations.iter().enumerate() {
            rows[position][position] = deviation * deviation;
        }
        Self(rows)
    }

    /// The covariance of each value with a weighted sum of them.
    fn times(&self, features: &[Feature]) -> Vec<f64> {
        self.0.iter().map(|row| dot(features, row)).collect()
    }

    /// Takes in a label on some log odds, which have this covariance with each value.
    fn observe(&mut self, with_values: &[f64], variance: f64, information: f64) {
        let gain = gain(variance, information);
        for (row, with_row) in self.0.iter_mut().zip(with_values) {
            for (entry, with_column) in row.iter_mut().zip(with_values) {
                *entry -= gain * with_row * with_column;
            }
        }
    }
}
