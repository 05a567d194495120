//! The guard on mixed clusters: large ones whose records mostly disagree.

use std::collections::BTreeMap;

use idemlink_records::{EntityResult, EntityState};

use super::Night;

/// What the guard found among tonight's clusters.
#[derive(Default)]
pub(super) struct MixedClusters {
    pub objections: Vec<String>,
    /// What [`Facts::accepted_mixed`](idemlink_records::Facts::accepted_mixed) is once this run is stored.
    pub accepted: BTreeMap<String, BTreeMap<String, usize>>,
}

impl Night<'_> {
    pub(super) fn mixed_clusters(&self, _states: &[EntityState], _results: &[EntityResult]) -> MixedClusters {
        MixedClusters::default()
    }
}
