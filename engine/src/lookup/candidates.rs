//! The blocking indexes, which give the stored records that a new one may be linked to.

use idemlink_blocking::{BlockingIndex, Values};
use idemlink_pipeline::fitted::Fitted;
use idemlink_pipeline::prepare::Prepared;
use idemlink_records::RecordIx;

use crate::incremental::signatures::{PassKind, for_each_pass};

/// One blocking index for each of some passes.
pub(super) struct CandidateFinder {
    is_wanted: fn(PassKind) -> bool,
    indexes: Vec<BlockingIndex>,
}

impl CandidateFinder {
    /// Indexes a table for the match rules and the models. `values` are its [`Prepared::values`].
    pub fn new(fitted: &Fitted, prepared: &Prepared, values: &Values) -> Self {
        Self::of_passes(
            |kind| kind != PassKind::ReviewRule,
            fitted,
            prepared,
            values,
        )
    }

    /// Indexes a table for the review rules.
    pub fn for_review(fitted: &Fitted, prepared: &Prepared, values: &Values) -> Self {
        Self::of_passes(
            |kind| kind == PassKind::ReviewRule,
            fitted,
            prepared,
            values,
        )
    }

    fn of_passes(
        is_wanted: fn(PassKind) -> bool,
        fitted: &Fitted,
        prepared: &Prepared,
        values: &Values,
    ) -> Self {
        let mut indexes = Vec::new();
        for_each_pass(fitted, prepared, values, is_wanted, |_, keys| {
            indexes.push(keys.build_index(prepared.table.len()));
        });
        Self { is_wanted, indexes }
    }

    /// The indexed records that the passes pair with the only record of `probe`, and perhaps more.
    /// They are in order.
    pub fn candidates(&self, fitted: &Fitted, probe: &Prepared, values: &Values) -> Vec<RecordIx> {
        let mut indexes = self.indexes.iter();
        let mut found = Vec::new();
        for_each_pass(fitted, probe, values, self.is_wanted, |_, keys| {
            let index = indexes.next().expect("every table has the same passes");
            keys.find_candidates(RecordIx(0), index, &mut found);
        });
        found.sort_unstable();
        found.dedup();
        found
    }
}
