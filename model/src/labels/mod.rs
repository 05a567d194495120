//! Learns from labelled pairs, and chooses the pairs that are most worth a label.
//!
//! Training without labels settles what it can from the records alone. Labels then *correct* it, by
//! a Bayesian logistic regression in which the uncorrected log odds are the offset:
//!
//! ```text
//! ln odds = ln uncorrected odds + shift for the pair's sources
//!         + Σ correction of each field's comparison level
//!         + Σ correction × each measure of the text
//! ```
//!
//! So a label speaks for every pair that shares any of its evidence, and with no labels nothing
//! changes. One method serves every kind of thing.
//!
//! | module | job |
//! |---|---|
//! | `correction` | holds the corrections, and defines their JSON |
//! | `features` | lays them out for the regression, with their priors |
//! | `learning` | fits them to decisions, and to a truth |
//! | `posterior` | weighs how far the labels should move the weights |
//! | `ambiguity` | keeps the labels of tangled groups from speaking for all pairs |
//! | `truth` | turns known clusters into labelled pairs |
//! | `choice` | chooses the next pairs to label |

mod ambiguity;
mod choice;
mod correction;
mod features;
mod learning;
mod posterior;
mod truth;

pub use choice::Question;
pub(crate) use correction::{Correction, Lessons, PairKind};
pub(crate) use features::PairEvidence;
pub use learning::{LEAST_CORRECTABLE, Labels, TruthLabels};
