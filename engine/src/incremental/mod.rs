//! Finds the partitions that a change touches through the store, so that the work follows the change
//! and not the table.
//!
//! | module | job |
//! |---|---|
//! | `signatures` | defines what the store's index files under which signature |
//! | `indexing` | gives the index the entries of a run |
//! | `context` | holds what all changes share: the models and the index |
//! | `neighbourhood` | follows links and ties from the changed records, until none leads further |
//! | `partners` | tells which candidates a run would weigh a link to |
//! | `crowds` | counts the holders of each value that comes or goes |
//! | `partial_run` | runs the stages on that slice, and commits the difference |
//!
//! Whatever a slice cannot settle exactly as a whole run would, such as a renumbering or a new
//! column, is a [`Halt::NeedsWholeRun`].

mod context;
mod crowds;
mod indexing;
mod neighbourhood;
mod partial_run;
pub(crate) mod partners;
pub(crate) mod signatures;

use idemlink_pipeline::error::Error as PipelineError;
use idemlink_store::Fault;

use crate::error::Error;
pub(crate) use context::{Context, fit};
pub(crate) use indexing::{index_for_reading, index_whole_run};
pub(crate) use neighbourhood::{Neighbourhood, Purpose, Slice};

/// Why work on a slice ends early. It has changed nothing.
pub(crate) enum Halt {
    /// Only the whole table can settle the change, for this reason.
    NeedsWholeRun(&'static str),
    /// The store has failed.
    Store(Fault),
    /// The change is wrong, or a guard refuses it.
    Rejected(Error),
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Store(fault)
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Rejected(error)
    }
}

impl From<PipelineError> for Halt {
    fn from(error: PipelineError) -> Self {
        Self::Rejected(error.into())
    }
}

/// Halts unless a condition for working on a slice holds.
fn require(holds: bool, otherwise: &'static str) -> Result<(), Halt> {
    if holds {
        Ok(())
    } else {
        Err(Halt::NeedsWholeRun(otherwise))
    }
}
