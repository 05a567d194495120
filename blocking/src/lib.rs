//! Finds every pair of records that meets a condition, without comparing all pairs.
//!
//! The user writes no blocking rules. A [`Plan`] derives them from the condition alone, as a list
//! of passes. Each pass has blocking keys, on which a pair must agree, and filters, which are the
//! tests that are left. The blocking is lossless: a pair meets the condition exactly when some
//! pass finds it. The one exception is `probability`, whose pairs come from the blocking of a
//! [`PairModel`].
//!
//! [`Values`] holds the columns that conditions read. A [`Predicate`] binds a condition to them,
//! and says whether one pair meets it, and with what [`Strength`].
//!
//! A [`Search`] runs a plan over a table. Each pass groups the records into blocks by its keys.
//! Within a block, records that are equal in all that the filters read form one of its
//! [`classes`], and are compared once. In a large block, an index of signatures finds the near
//! matches. Pairs are streamed in bulk as [`Link`]s, so that a block of equal records never has its
//! pairs listed. A search that would compare too many pairs stops with [`OverBudget`].
//!
//! A search leaves out the pairs of two rows of one register. Only the rows that share a key with
//! some other record are grouped, and within a block only the other records are indexed.
//!
//! A lookup needs the candidates of one new record instead. [`IndexKeys`] gives each record keys
//! that depend on its own texts alone, and a [`BlockingIndex`] holds a table's records under them.

mod block;
mod blocking_index;
mod check;
mod classes;
mod expansion;
mod formula;
mod groups;
mod link;
mod nearest;
mod pair_model;
mod pass;
mod plan;
mod point_tree;
mod predicate;
mod quorum;
mod search;
mod semi_join;
mod signature_index;
mod signatures;
mod strength;
mod values;

pub use blocking_index::{BlockingIndex, IndexKeys};
pub use check::share_a_value;
pub use classes::{classes, classes_by_register};
pub use groups::{for_each_batch, for_each_batch_across};
pub use link::{Link, Side};
pub use pair_model::{PairModel, ScoredPair, odds, probability};
pub use plan::Plan;
pub use predicate::Predicate;
pub use search::{OverBudget, Search};
pub use signatures::signature;
pub use strength::{Strength, rounded_score};
pub use values::Values;
