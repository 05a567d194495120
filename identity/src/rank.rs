//! The order of a golden table.

use std::cmp::Reverse;

use idemlink_records::{ClusterIx, Clusters, GoldenTable, IdIx, Ledger, Rank};
use rayon::prelude::*;

/// The clusters with the most of each thing in `rank_by` first, and then by ID.
pub fn rank(
    rank_by: &[Rank],
    clusters: &Clusters,
    golden: &GoldenTable,
    ids: &[IdIx],
    ledger: &Ledger,
) -> Vec<ClusterIx> {
    let key = |cluster: ClusterIx| {
        let mut counts = [0; Rank::DEFAULT_ORDER.len()];
        for (count, rank) in counts.iter_mut().zip(rank_by) {
            *count = match rank {
                Rank::Sources => golden.sources[cluster],
                Rank::Records => clusters.members(cluster).len() as u32,
                Rank::Completeness => golden.completeness[cluster],
            };
        }
        (Reverse(counts), ledger.text(ids[cluster]), cluster)
    };
    let mut keys: Vec<_> = ClusterIx::all(clusters.len()).map(key).collect();
    keys.par_sort_unstable();
    keys.into_iter().map(|(.., cluster)| cluster).collect()
}
