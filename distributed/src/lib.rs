//! A run spread over many machines, as `idemlink.spark` does it. This crate is no part of the
//! library's API, and changes together with that Python package.
//!
//! The work is done by [`Stages`], which hand each other [`ShuffleRow`]s. Some stages take their
//! rows in any portions, and others need all the rows of one `node` together. What is true of the
//! whole table goes in notes to the driver, which learns it and broadcasts it to the next stage.
//!
//! [`run`] states the order of the stages, once. It moves the rows through an [`Executor`], which
//! is Spark in production and a few vectors in the tests. Its aim is to bring each
//! [partition](idemlink_pipeline::partition) into one task, where the pipeline's own stages resolve
//! it as they would on one machine.

mod broadcast;
mod continuity;
mod dispatch;
mod drift;
mod driver;
mod finish;
mod forgetting;
mod header;
mod intake;
mod json;
mod layout;
mod links;
mod shard;
mod shuffle_row;
#[cfg(test)]
mod source_digest;
mod stages;
mod state_rows;
mod statistics;
mod totals;

pub use driver::{Executor, Selection, run};
pub use finish::Finished;
pub use header::state_of;
pub use layout::{Heading, Layout};
pub use links::components;
pub use shuffle_row::{ShuffleRow, kind};
pub use stages::{RunRequest, Stage, Stages};
