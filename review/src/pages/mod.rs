//! One file for each kind of page. A page takes its query parameters and a `PageContext`, through
//! which it can only read.

pub mod candidates;
pub mod cluster;
pub mod compare;
pub mod decisions;
mod failures;
pub mod pending;
pub mod queue;
pub mod record;
pub mod runs;
pub mod sample;
pub mod samples;
pub mod search;
pub mod series;
pub mod sign_in;
pub mod take_out;
pub mod updates;
