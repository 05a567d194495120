//! The blocking indexes, which give the stored records that a new one may be linked to.

use idemlink_blocking::{BlockingIndex, Values};
use idemlink_pipeline::fitted::Fitted;
use idemlink_pipeline::prepare::Prepared;
use idemlink_records::RecordIx;

use crate::incremental::signatures::Passes;

/// One blocking index for each of some passes.
pub(super) struct CandidateFinder {
    passes: Passes,
    indexes: Vec<BlockingIndex>,
}

impl CandidateFinder {
    /// Indexes a table. `values` are its [`Prepared::values`].
    pub fn new(passes: Passes, fitted: &Fitted, prepared: &Prepared, values: &Values) -> Self {
        let mut indexes = Vec::new();
        passes.for_each(fitted, prepared, values, |pass| {
            indexes.push(pass.keys.build_index(prepared.table.len()));
        });
        Self { passes, indexes }
    }

    /// For each record of `probes`, the indexed records that the passes pair with it, and perhaps
    /// more. They are in order.
    pub fn candidates(
        &self,
        fitted: &Fitted,
        probes: &Prepared,
        values: &Values,
    ) -> Vec<Vec<RecordIx>> {
        let mut indexes = self.indexes.iter();
        let mut found = vec![Vec::new(); probes.table.len()];
        self.passes.for_each(fitted, probes, values, |pass| {
            let index = indexes.next().expect("every table has the same passes");
            for (record, found) in RecordIx::all(found.len()).zip(&mut found) {
                pass.keys.find_candidates(record, index, found);
            }
        });
        for found in &mut found {
            found.sort_unstable();
            found.dedup();
        }
        found
    }
}
