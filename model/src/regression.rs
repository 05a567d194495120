//! Logistic regression whose weights are drawn towards their priors, fitted by Newton's method.

use idemlink_records::Lists;

const NEWTON_STEPS: usize = 4;
/// A step that makes the fit worse is halved up to so many times.
const MOST_HALVINGS: usize = 10;

/// Converts the natural logarithm of odds to a probability.
pub(crate) fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-log_odds))
}

/// The position of a weight, and the value that an example has for it.
pub(crate) type Feature = (usize, f64);

/// What is known of one example.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    /// The probability that it is a match.
    pub probability: f64,
    /// How many examples it counts as.
    pub count: f64,
    /// The part of its log odds that is not fitted.
    pub offset: f64,
}

pub(crate) struct Regression<'a> {
    /// The features of each example, in order of position.
    pub features: &'a Lists<Feature>,
    pub targets: &'a [Target],
    /// The mean of each weight's normal prior.
    pub means: &'a [f64],
    /// One over the variance of each weight's prior.
    pub precisions: &'a [f64],
}

pub(crate) fn dot(features: &[Feature], weights: &[f64]) -> f64 {
    features
        .iter()
        .map(|&(position, value)| weights[position] * value)
        .sum()
}

impl Regression<'_> {
    /// Improves `weights`.
    pub fn fit(&self, weights: &mut Vec<f64>) {
        let mut loss = self.loss(weights);
        for _ in 0..NEWTON_STEPS {
            let mut step = self.newton_step(weights);
            for _ in 0..MOST_HALVINGS {
                let moved: Vec<f64> = weights.iter().zip(&step).map(|(x, y)| x + y).collect();
                let new_loss = self.loss(&moved);
                if new_loss <= loss {
                    *weights = moved;
                    loss = new_loss;
                    break;
                }
                step.iter_mut().for_each(|part| *part /= 2.0);
            }
        }
    }

    /// The logarithm of the posterior's integral over all weights, by Laplace's method around these
    /// fitted ones. It lacks only the normalizer of the prior.
    pub fn log_evidence(&self, weights: &[f64]) -> f64 {
        let (_, curvature) = self.derivatives(weights);
        let factor = cholesky(curvature);
        let diagonal = factor.iter().enumerate().map(|(row, cells)| cells[row]);
        -self.loss(weights) - diagonal.map(libm::log).sum::<f64>()
    }

    /// The negative logarithm of the posterior.
    fn loss(&self, weights: &[f64]) -> f64 {
        let mut loss = 0.0;
        for (features, target) in self.features.iter().zip(self.targets) {
            let log_odds = target.offset + dot(features, weights);
            let normalizer = log_odds.max(0.0) + libm::log1p(libm::exp(-log_odds.abs()));
            loss += target.count * (normalizer - target.probability * log_odds);
        }
        for (position, weight) in weights.iter().enumerate() {
            let distance = weight - self.means[position];
            loss += self.precisions[position] * distance * distance / 2.0;
        }
        loss
    }

    fn newton_step(&self, weights: &[f64]) -> Vec<f64> {
        let (gradient, curvature) = self.derivatives(weights);
        solve(&cholesky(curvature), gradient)
    }

    /// The gradient of the log posterior, and the lower triangle of its curvature.
    fn derivatives(&self, weights: &[f64]) -> (Vec<f64>, Vec<Vec<f64>>) {
        let size = weights.len();
        let mut gradient = vec![0.0; size];
        let mut curvature = vec![vec![0.0; size]; size];
        for position in 0..size {
            gradient[position] =
                self.precisions[position] * (self.means[position] - weights[position]);
            curvature[position][position] = self.precisions[position];
        }
        for (features, target) in self.features.iter().zip(self.targets) {
            let fitted = logistic(target.offset + dot(features, weights));
            let variance = target.count * fitted * (1.0 - fitted);
            for (rank, &(row, value)) in features.iter().enumerate() {
                gradient[row] += target.count * (target.probability - fitted) * value;
                for &(column, other_value) in &features[..=rank] {
                    curvature[row][column] += variance * value * other_value;
                }
            }
        }
        (gradient, curvature)
    }
}

/// The Cholesky factor of a positive definite matrix. It reads and writes only the lower triangle.
fn cholesky(mut matrix: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    for row in 0..matrix.len() {
        for column in 0..=row {
            let known: f64 = (0..column)
                .map(|earlier| matrix[row][earlier] * matrix[column][earlier])
                .sum();
            let rest = matrix[row][column] - known;
            matrix[row][column] = if row == column {
                rest.sqrt()
            } else {
                rest / matrix[column][column]
            };
        }
    }
    matrix
}

/// Solves a system, given the [`cholesky`] factor of its matrix.
fn solve(matrix: &[Vec<f64>], mut vector: Vec<f64>) -> Vec<f64> {
    let size = vector.len();
    for row in 0..size {
        let known: f64 = (0..row)
            .map(|earlier| matrix[row][earlier] * vector[earlier])
            .sum();
        vector[row] = (vector[row] - known) / matrix[row][row];
    }
    for row in (0..size).rev() {
        let known: f64 = (row + 1..size)
            .map(|later| matrix[later][row] * vector[later])
            .sum();
        vector[row] = (vector[row] - known) / matrix[row][row];
    }
    vector
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_weights_behind_exact_probabilities() {
        let values = [-1.0, 0.0, 0.5, 1.0, 2.0];
        let features = values.iter().map(|&value| [(0, 1.0), (1, value)]).collect();
        let targets = values.map(|value| Target {
            probability: logistic(1.5 * value - 0.75),
            count: 1000.0,
            offset: 0.25,
        });
        let regression = Regression {
            features: &features,
            targets: &targets,
            means: &[0.0; 2],
            precisions: &[0.01; 2],
        };
        let mut weights = vec![0.0; 2];
        regression.fit(&mut weights);
        assert!((weights[0] + 1.0).abs() < 0.01, "{weights:?}");
        assert!((weights[1] - 1.5).abs() < 0.01, "{weights:?}");
    }
}
