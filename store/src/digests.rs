//! Digests tell a run which rows to write, without reading the stored ones. If the way to compute
//! one changes, the next run writes all those rows anew.
//!
//! No digest depends on a position in a table or a ledger, so a slice of a state gives its rows the
//! same digests as the whole state does.

use idemlink_records::{
    ClusterIx, EntityResult, EntityState, IdIx, Ledger, RankBasis, SourceTable, State, Status,
    Table,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

const CLUSTERS_PER_TASK: usize = 512;

/// Adds a number to a digest. The order counts, and small numbers give no small digest.
#[inline]
fn mix(digest: u64, number: u64) -> u64 {
    let spread = (digest ^ number ^ 0x2545_F491_4F6C_DD1D).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (spread ^ spread >> 32)
        .wrapping_mul(0xD6E8_FEB8_6659_FD93)
        .rotate_left(29)
}

#[inline]
fn mix_text(digest: u64, text: &str) -> u64 {
    mix(digest, xxh3_64(text.as_bytes()))
}

/// The two digests of an ID's row, which together cover all its cells.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct IdDigests {
    /// Covers what counts for `changed_run`: the ID's status, and its golden row's headings, values,
    /// members and parent. The counts follow from the members.
    pub content: u64,
    /// Covers the rest: where its forwards end, and its origins, rank and exports.
    pub details: u64,
}

impl IdDigests {
    /// Adds the digests of the ID's cluster to those of its entry in the ledger.
    #[inline]
    pub fn with_cluster(self, cluster: Self) -> Self {
        Self {
            content: mix(self.content, cluster.content),
            details: mix(self.details, cluster.details),
        }
    }
}

/// Returns a digest of each record's values as typed. Neither the order of the fields counts, nor a
/// field without a value.
pub(crate) fn of_values(table: &Table) -> Vec<u64> {
    table
        .sources()
        .par_iter()
        .map(|source| of_source_values(table.fields(), source))
        .collect::<Vec<_>>()
        .concat()
}

fn of_source_values(fields: &[String], source: &SourceTable) -> Vec<u64> {
    let mut digests = vec![0_u64; source.len()];
    for (field, column) in fields.iter().zip(&source.columns) {
        let Some(column) = column else { continue };
        let seed = xxh3_64(field.as_bytes());
        let value_digests: Vec<u64> = column
            .values
            .iter()
            .map(|text| xxh3_64_with_seed(text.as_bytes(), seed))
            .collect();
        for (digest, cell) in digests.iter_mut().zip(column.cells.iter()) {
            let cell_digest = cell.iter().map(|&value| value_digests[value]).fold(0, mix);
            *digest = digest.wrapping_add(cell_digest);
        }
    }
    digests
}

/// Returns a digest of each record's source and id.
pub(crate) fn of_names(table: &Table) -> Vec<u64> {
    let mut digests = Vec::with_capacity(table.len());
    for source in table.sources() {
        let seed = xxh3_64(source.name.as_bytes());
        let ids = source.ids.iter();
        digests.extend(ids.map(|id| xxh3_64_with_seed(id.as_bytes(), seed)));
    }
    digests
}

/// Returns the digests of what the ledger says of an ID.
#[inline]
pub(crate) fn of_ledger_entry(ledger: &Ledger, id: IdIx) -> IdDigests {
    const LIVE: u64 = 0;
    const RETIRED: u64 = 1;
    match ledger.statuses[id] {
        Status::Live => IdDigests {
            content: LIVE,
            details: 0,
        },
        Status::Retired => IdDigests {
            content: RETIRED,
            details: 0,
        },
        Status::Merged { into, run } => {
            let current = ledger.current(id).map(|current| ledger.text(current));
            IdDigests {
                content: mix_text(run.into(), ledger.text(into)),
                details: mix_text(0, current.unwrap_or("")),
            }
        }
    }
}

/// Returns the digests of all that is stored of each cluster. `name_digests` comes from
/// [`of_names`].
pub(crate) fn of_clusters(
    state: &State,
    result: &EntityResult,
    name_digests: &[u64],
) -> Vec<IdDigests> {
    let parent = result.parent.map(|parent| &state.entities[parent]);
    let parent_name = parent.map(|parent| &parent.name);
    let headings = parent_name.into_iter().chain(&result.golden.columns);
    let digester = ClusterDigester {
        result,
        parent,
        headings_digest: headings.map(String::as_str).fold(0, mix_text),
        name_digests,
    };
    let mut digests = vec![IdDigests::default(); result.clusters.len()];
    digests
        .par_chunks_mut(CLUSTERS_PER_TASK)
        .enumerate()
        .for_each(|(task, digests)| digester.fill(task * CLUSTERS_PER_TASK, digests));
    digests
}

/// What it takes to digest the clusters of one entity.
struct ClusterDigester<'a> {
    result: &'a EntityResult,
    /// The entity that this one is within.
    parent: Option<&'a EntityState>,
    /// A digest of the golden table's headings, since every row changes with those.
    headings_digest: u64,
    name_digests: &'a [u64],
}

impl ClusterDigester<'_> {
    /// Fills in the digests of the clusters from `first` on.
    fn fill(&self, first: usize, digests: &mut [IdDigests]) {
        // Reading the members' scattered digests in one loop first lets those loads overlap.
        let members = self.result.clusters.members_from(first, CLUSTERS_PER_TASK);
        let names = members.iter().map(|&record| self.name_digests[record]);
        std::hint::black_box(names.fold(0, |sum, name| sum ^ name));

        for (digest, cluster) in digests.iter_mut().zip(first..) {
            let cluster = ClusterIx::new(cluster);
            digest.content = self.content(cluster);
            digest.details = self.details(cluster);
        }
    }

    fn content(&self, cluster: ClusterIx) -> u64 {
        let members = self.result.clusters.members(cluster);
        let golden = &self.result.golden;

        let row_text = golden.row_text(cluster);
        let mut digest = xxh3_64_with_seed(row_text.as_bytes(), self.headings_digest);
        // The row's text has nothing between its cells, so their lengths must say where each ends.
        for cell in golden.row(cluster) {
            digest = mix(digest, cell.len() as u64);
        }
        if let Some(parent) = self.parent {
            digest = mix_text(digest, parent.id_of(members[0].index()).unwrap_or(""));
        }
        for &record in members {
            digest = mix(digest, self.name_digests[record]);
        }
        digest
    }

    fn details(&self, cluster: ClusterIx) -> u64 {
        let golden = &self.result.golden;

        let mut digest = mix(0, golden.completeness(cluster).into());
        for origins in golden.row_origins(cluster) {
            digest = mix(digest, origins.map(u64::from).fold(0, mix));
        }
        if let RankBasis::Keys(keys) = &self.result.rank_by {
            digest = mix(digest, xxh3_64(keys.get(cluster.index())));
        }
        for export in &self.result.exports {
            let name = if export.includes(cluster) {
                export.name.as_str()
            } else {
                ""
            };
            digest = mix_text(digest, name);
            digest = mix(digest, export.failed_parts[cluster]);
        }
        digest
    }
}
