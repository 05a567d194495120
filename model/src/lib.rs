//! The probability that two records describe one thing, learnt without labels.
//!
//! # How the types work together
//!
//! A [`ModelInput`] holds the records and their cleaned values. [`Model::train`] fits a [`Model`]
//! to it. A model is plain data that is saved as JSON, and the same records give the same model,
//! bit for bit. [`Model::apply`] joins a model to the records of any run: it runs the model's
//! blocking passes, scores the candidate pairs, and gives an [`AppliedModel`]. The matcher asks
//! that for the odds of pairs and of clusters. For analysts, [`Model::describe`] lists a model's
//! match weights in a [`Description`], and [`AppliedModel::weigh`] breaks one pair's probability
//! down by field in a [`MatchWeights`].
//!
//! # The Fellegi-Sunter model
//!
//! Each field has a *comparator*, which gives a pair of records a *comparison level* `γ`, such as
//! `same`, `typo` or `different`. A field that either record lacks gives no level and no evidence.
//!
//! ```text
//! m(γ) = P(γ | the records match)          the m probability
//! u(γ) = P(γ | the records do not match)   the u probability
//! K(γ) = m(γ) / u(γ)                       the Bayes factor; log2 K is the match weight
//!
//! odds of a match = λ / (1 - λ) × K₁(γ₁) × … × Kₙ(γₙ)
//! ```
//!
//! Here `λ` is the prior probability that a pair matches, and there is one factor for each field.
//!
//! # How this model extends it
//!
//! What follows is for people and organizations. Other things are known by their text, and the
//! module `similarity` opens with their method.
//!
//! **Every u has a term frequency adjustment.** It depends on the values as well as on the level,
//! so agreement on a rare name counts for more than agreement on a common one.
//!
//! **There are eleven latent classes in place of two.** They are called *relations*: same, moved,
//! relatives, neighbours and so on, down to strangers. Fields are independent only within a
//! relation, so a street, a town and a postcode that agree for one reason count once. The u
//! probabilities are those of strangers. Each relation `r` has its own proportion `λᵣ`, which
//! varies with the pair's sources, and its own `mᵣ`.
//!
//! **Each m is built on u.** In a field, a relation either causes a level, at the *agreement rate*
//! `aᵣ(γ)`, or leaves the two values as independent as those of strangers, at the *independence
//! rate* `bᵣ`. The rates add up to 1, and no relation causes the level `different`. So:
//!
//! ```text
//! mᵣ(γ) = aᵣ(γ) + bᵣ × u(γ)
//! Kᵣ(γ) = mᵣ(γ) / u(γ) = bᵣ + aᵣ(γ) / u(γ)
//! Lᵣ    = λᵣ × Kᵣ₁(γ₁) × … × Kᵣₙ(γₙ)       the likelihood of r, weighted by its proportion
//!
//! odds of a match = (Σ Lᵣ over the relations that are matches) / (Σ Lᵣ over the others)
//! ```
//!
//! Training measures `u` from value counts and a sample of pairs. It then fits `λ`, `a` and `b` by
//! expectation-maximisation (EM), within priors that keep each relation to its meaning.
//!
//! # Where things are
//!
//! | module | job |
//! |---|---|
//! | `comparators` | gives the level `γ` of two values, for each field type |
//! | `u_probabilities` | measures and looks up `u` |
//! | `relations`, `mixture` | hold the classes, their `λ`, `a` and `b`, and the formulas above |
//! | `scorer` | gives the odds of two records, or of two clusters |
//! | `rivals`, `registers` | lower a pair's odds by its rivals', such as the other rows of a register |
//! | `blocking` | chooses the passes, and runs them |
//! | `training` | samples pairs, sets the priors, and runs EM |
//! | `similarity` | trains and scores the kind `thing`, in place of the mixture |
//! | `labels` | corrects a model of any kind by labelled pairs, and chooses the pairs to label |
//! | `checks` | finds a model that is plainly wrong |
//! | `saved` | defines the model's JSON |
//! | `defaults`, `drift` | find default names and dates, and a table that has left its model behind |

mod applied;
mod blocking;
mod checks;
mod comparators;
mod cut;
mod defaults;
mod description;
mod drift;
mod input;
mod kind;
mod labels;
mod match_policy;
mod match_weights;
mod mixture;
mod record_order;
mod registers;
mod regression;
mod relations;
mod rivals;
mod sampling;
mod saved;
mod scorer;
mod similarity;
mod tallies;
mod training;
mod u_probabilities;

pub use applied::AppliedModel;
pub use blocking::LARGEST_BLOCK;
pub use checks::Fault;
pub use description::{
    BlockingPass, Description, FieldWeights, LevelWeight, RelationShare, TextWeight,
};
pub use drift::{Drift, FreshCounts};
pub use input::ModelInput;
pub use labels::{LEAST_CORRECTABLE, Labels, Question, TruthLabels};
pub use match_weights::{FieldWeight, MatchWeights};
pub use saved::{Model, Unreadable};
