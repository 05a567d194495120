//! Scores things that are known by their text, such as products, papers and songs.
//!
//! Two records of such a thing seldom agree exactly, and two different things often agree in most
//! fields, as the variants of a product do. So the evidence is how alike the texts are, and how the
//! pair ranks among its rivals.
//!
//! ```text
//! ln odds = prior for the two sources
//!         + w₁ × cosine of the titles + w₂ × cosine of the whole records
//!         + w₃ × numbers found + w₄ × numbers that differ
//!         + Σ match weight of each field's comparison level
//!         - what the pair's rivals take
//! ```
//!
//! | module | job |
//! |---|---|
//! | `terms` | turns a text into a TF-IDF vector of trigrams |
//! | `texts` | holds those vectors for a run's records |
//! | `numbers`, `title_words` | look for a title's numbers and words in another record |
//! | `rare_terms`, `phrases` | make the blocking keys |
//! | `evidence` | compares two records |
//! | `weights`, `priors` | hold the weights, and where they start |
//! | `scorer` | gives the odds of two records, or of two clusters |
//! | `explanation` | gives the weights as analysts see them |
//! | `training` | fits the weights |
//! | `saved` | defines their JSON |

mod evidence;
mod explanation;
mod numbers;
mod phrases;
mod priors;
mod rare_terms;
mod saved;
mod scorer;
mod terms;
mod texts;
mod title_words;
mod training;
mod weights;

pub(crate) use evidence::typical_cosine;
pub(crate) use rare_terms::{RareTerms, TermSet};
pub(crate) use saved::SavedSimilarity;
pub(crate) use scorer::SimilarityScorer;
pub(crate) use training::{Trained, train};
pub(crate) use weights::TextWeights;
