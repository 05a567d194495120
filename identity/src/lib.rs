//! From clusters to lasting IDs and golden records.

mod assignment;
mod claims;
mod election;
mod golden;
mod lineage;
mod merges;
mod numbering;
mod pasts;
mod rank;
mod succession;
mod tangle;

pub use golden::{Goldsmith, Shown};
pub use lineage::Lineage;
pub use numbering::{new_id, next_number};
pub use rank::Ranking;
pub use succession::{Identified, Succession, Successor};
