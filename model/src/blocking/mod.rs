//! A model's own blocking, which finds the candidate pairs that are worth scoring.
//!
//! A *blocking key* is a part of a field, such as the sound of a surname. A *pass* finds the pairs
//! that share all of a few keys. In training, the [`Planner`] chooses the passes, with a
//! [`PairCounter`] to estimate their cost. In every run, a [`CandidateSearch`] runs them.

mod block_pairs;
mod candidates;
mod keys;
mod of_things;
mod pair_counts;
mod planner;

pub use block_pairs::LARGEST_BLOCK;
pub(crate) use candidates::{CandidateSearch, PairScorer};
pub(crate) use keys::{BlockingKey, KeyPart, count_whole_keys, usable_key_parts};
pub(crate) use of_things::plan_for_things;
pub(crate) use pair_counts::PairCounter;
pub(crate) use planner::{Effort, PlannedPass, Planner};
