//! Stands in for `batches.rs` in a build without the feature `arrow`.

use idemlink_rules::{Rules, Source};

use super::source_reader::{NewRows, ReadSource};
use crate::error::Result;

/// A type without values, since this build can be given no batch.
#[derive(Debug, Clone)]
pub(crate) enum Batch {}

pub(super) fn read_batches(_: &Rules, _: &str, batches: &[Batch]) -> Result<ReadSource> {
    match batches[0] {}
}

pub(crate) fn read_batch_updates(_: &Rules, _: &Source, batches: &[Batch]) -> Result<NewRows> {
    match batches[0] {}
}
