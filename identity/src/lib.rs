//! From clusters to lasting IDs and golden records.

mod assignment;
mod claims;
mod golden;
mod merges;
mod numbering;
mod pasts;
mod rank;
mod succession;

pub use golden::{Goldsmith, Shown};
pub use rank::rank;
pub use succession::{Identified, Succession};
