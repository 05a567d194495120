//! From clusters to lasting IDs and golden records.
//!
//! Linking gives a run its clusters, which are only numbered by position. This crate turns them
//! into what users see, one entity at a time. Each main type is a plain struct of borrowed inputs,
//! with a method that does the work.
//!
//! [`IdAssignment`] compares the clusters with the IDs that their records held in the prior run. It
//! lets as many records as possible keep their ID, and numbers the other clusters with [`new_id`].
//! Its result, [`AssignedIds`], also has the updated ledger and a list of what changed.
//!
//! [`Lineage`] then reads the IDs of both runs, to tell which clusters an attached row applies to
//! after merges and splits.
//!
//! [`Survivorship`] chooses each cluster's values by the strategies of the rule file, which gives
//! the golden table. [`Ranking`] puts its rows in order.

mod id_assignment;
mod lineage;
mod rank;
mod survivorship;

pub use id_assignment::{AssignedIds, IdAssignment, Successor, new_id, next_number};
pub use lineage::Lineage;
pub use rank::Ranking;
pub use survivorship::{Survivorship, TypedValue, total_of};
