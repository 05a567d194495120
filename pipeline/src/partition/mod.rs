//! Partitions: sets of records that can be resolved without the others.
//!
//! Two things are *tied* if a run could not settle one without knowing the other. A link ties two
//! records. All other ties come from the history, and [`ties`] defines them. A partition is a
//! connected component of the ties. So the stages, given the whole table's statistics and models,
//! give some whole partitions exactly what a run on every record would give them.
//!
//! For many machines, a state is [split](rows::StateRows::split) into [`rows`]: one for each record and
//! one for each ID. The rows of some partitions are [assembled](rows::StateRows::assemble) into a
//! small state, and the stages run on that. Its rows then replace those of the partitions.
//!
//! Each caller finds the components in the way that suits where its rows are. [`Partitions`] does
//! it for a state in memory, the preview follows ties through the store, and Spark joins them.

mod index;
pub mod rows;
mod slice;
pub mod ties;

pub use index::{Partition, PartitionSlice, Partitions};
