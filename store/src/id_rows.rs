//! `idemlink_id`: every ID with its entry in the ledger and, while it is in use, its golden record.

use idemlink_records::{
    ChangeKind, ClusterIx, EntityResult, EntityState, ExportResult, IdIx, RankBasis, RecordIx,
    State, Status,
};
use serde::{Deserialize, Serialize};

use crate::backend::{Backend, Row, TableShape};
use crate::batch::Batch;
use crate::digests::IdDigests;
use crate::json::{List, OneOrList};
use crate::layers::{Layer, LayeredTable};
use crate::{Fault, digests};

pub(crate) const IDS: LayeredTable = LayeredTable {
    view: "idemlink_id",
    base: TableShape {
        name: "idemlink_id_base",
        columns: &[
            "entity",
            "id",
            "age",
            "digest",
            "content_digest",
            "created_run",
            "changed_run",
            "current_id",
            "merged_into",
            "merged_run",
            "parent_id",
            "records",
            "sources",
            "completeness",
            "golden",
            "members",
            "origins",
            "rank_key",
            "exports",
        ],
        key: 2,
    },
    recent: "idemlink_id_recent",
    deletion_mark: None,
};
/// How many columns describe the ID's cluster. They are those from `parent_id` on.
const CLUSTER_COLUMNS: usize = 9;

/// What a run must know of an ID's stored row, beyond the ledger, to tell whether it changed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct IdStamp {
    /// The digests of all that the row's other cells are made from.
    pub digests: IdDigests,
    /// The run that created the ID, if a run of this store did.
    pub created_run: Option<u32>,
    /// The last run that changed what [`IdDigests::content`] covers.
    pub changed_run: u32,
}

impl IdStamp {
    /// The columns of an ID's row that hold its stamp, to follow `SELECT`.
    pub const COLUMNS: &str = "digest, content_digest, created_run, changed_run";

    /// Reads the [`COLUMNS`](Self::COLUMNS), of which the first is at this position in the row.
    pub fn read(row: &dyn Row, first: usize) -> Result<Self, Fault> {
        Ok(Self {
            digests: IdDigests {
                details: row.number(first)?.unwrap_or_default() as u64,
                content: row.number(first + 1)?.unwrap_or_default() as u64,
            },
            created_run: row.number_u32(first + 2)?,
            changed_run: row.number_u32(first + 3)?.unwrap_or_default(),
        })
    }

    fn push_cells(&self, batch: &mut Batch) {
        batch.push_number(Some(self.digests.details as i64));
        batch.push_number(Some(self.digests.content as i64));
        batch.push_number(self.created_run);
        batch.push_number(Some(self.changed_run));
    }
}

/// An item of an ID's `exports` array. That has an item for each export, which the views read, and
/// then the failed parts of each one's `where`. A row of format 1 lacks those.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum ExportCell<Name> {
    /// The export's name if it has the cluster, and else null.
    Listing(Option<Name>),
    /// The bits of [`ExportResult::failed_parts`].
    FailedParts(u64),
}

fn export_cells(
    exports: &[ExportResult],
    cluster: ClusterIx,
) -> impl Iterator<Item = ExportCell<&String>> + Clone {
    let listings = exports
        .iter()
        .map(move |export| ExportCell::Listing(export.includes(cluster).then_some(&export.name)));
    let failures = exports
        .iter()
        .map(move |export| ExportCell::FailedParts(export.failed_parts[cluster]));
    listings.chain(failures)
}

/// The rows in which a run's IDs of one entity differ from the stored ones.
pub(crate) struct IdChanges<'a> {
    state: &'a State,
    entity: &'a EntityState,
    /// A dormant entity has no result.
    result: Option<&'a EntityResult>,
    /// The new stamp of every ID, changed or not.
    pub stamps: Vec<IdStamp>,
    /// For a slice, the age of each of its IDs. In a whole ledger, that is the ID's position.
    pub ages: Option<&'a [IdIx]>,
    /// The IDs whose rows must be written, each with its cluster if it has one.
    changed: Vec<(IdIx, Option<ClusterIx>)>,
}

impl<'a> IdChanges<'a> {
    /// Stamps each ID of the entity, and compares that with its stored stamp. `stored_stamps` has
    /// those of the ledger's first IDs, and the IDs after them are new. `name_digests` has a digest
    /// of each record's name.
    pub fn new(
        state: &'a State,
        entity: &'a EntityState,
        result: Option<&'a EntityResult>,
        stored_stamps: &[IdStamp],
        name_digests: &[u64],
    ) -> Self {
        let ledger = &entity.ledger;
        let mut stamps: Vec<IdStamp> = IdIx::all(ledger.len())
            .map(|id| IdStamp {
                digests: digests::of_ledger_entry(ledger, id),
                created_run: stored_stamps
                    .get(id.index())
                    .and_then(|stamp| stamp.created_run),
                changed_run: state.metadata.run,
            })
            .collect();

        let mut cluster_of_id: Vec<Option<ClusterIx>> = vec![None; ledger.len()];
        if let Some(result) = result {
            let cluster_digests = digests::of_clusters(state, result, name_digests);
            for ((&id, digest), cluster) in result.ids.iter().zip(cluster_digests).zip(0..) {
                cluster_of_id[id] = Some(ClusterIx(cluster));
                stamps[id].digests = stamps[id].digests.with_cluster(digest);
            }
            for change in &result.changes {
                if change.kind == ChangeKind::Created {
                    stamps[change.id].created_run = Some(state.metadata.run);
                }
            }
        }
        for (stamp, stored) in stamps.iter_mut().zip(stored_stamps) {
            if stamp.digests.content == stored.digests.content {
                stamp.changed_run = stored.changed_run;
            }
        }

        let changed = IdIx::all(ledger.len())
            .filter(|&id| stored_stamps.get(id.index()) != Some(&stamps[id]))
            .map(|id| (id, cluster_of_id[id]))
            .collect();
        Self {
            state,
            entity,
            result,
            stamps,
            ages: None,
            changed,
        }
    }

    /// Returns how many rows must be written.
    pub fn len(&self) -> usize {
        self.changed.len()
    }

    pub fn save(&self, database: &mut dyn Backend, layer: Layer) -> Result<(), Fault> {
        database.upsert_items(&IDS.shape(layer), &self.changed, |ids, batch| {
            self.push_rows(ids, batch);
        })
    }

    fn push_rows(&self, ids: &[(IdIx, Option<ClusterIx>)], batch: &mut Batch) {
        // The members' names are fetched for the whole batch first, so that their loads overlap.
        let members: Vec<RecordIx> = ids
            .iter()
            .filter_map(|&(_, cluster)| Some(self.result?.clusters.members(cluster?)))
            .flatten()
            .copied()
            .collect();
        let all_names = self.state.table.keys(&members);
        let mut later_names = all_names.as_slice();

        for &(id, cluster) in ids {
            self.push_ledger_cells(id, batch);
            let Some((result, cluster)) = self.result.zip(cluster) else {
                batch.push_nulls(CLUSTER_COLUMNS);
                continue;
            };
            let size = result.clusters.members(cluster).len();
            let member_names = later_names.split_off(..size).expect("one per member");
            self.push_cluster_cells(result, cluster, member_names, batch);
        }
    }

    /// Pushes the cells from `entity` to `merged_run`.
    fn push_ledger_cells(&self, id: IdIx, batch: &mut Batch) {
        let ledger = &self.entity.ledger;
        let merge = match ledger.statuses[id] {
            Status::Merged { into, run } => Some((ledger.text(into), run)),
            Status::Live | Status::Retired => None,
        };
        batch.push_text(self.entity.name.as_str());
        batch.push_text(ledger.text(id));
        batch.push_number(Some(self.ages.map_or(id, |ages| ages[id]).0));
        self.stamps[id].push_cells(batch);
        batch.push_text(ledger.current(id).map(|current| ledger.text(current)));
        batch.push_text(merge.map(|(into, _)| into));
        batch.push_number(merge.map(|(_, run)| run));
    }

    /// Pushes the cells from `parent_id` on.
    fn push_cluster_cells(
        &self,
        result: &EntityResult,
        cluster: ClusterIx,
        member_names: &[(&str, &str)],
        batch: &mut Batch,
    ) {
        let members = result.clusters.members(cluster);
        let golden = &result.golden;

        let parent = result.parent.map(|parent| &self.state.entities[parent]);
        batch.push_text(parent.and_then(|parent| parent.id_of(members[0].index())));
        batch.push_number(Some(members.len() as u32));
        batch.push_number(Some(golden.sources(cluster)));
        batch.push_number(Some(golden.completeness(cluster)));

        let values = golden.row(cluster);
        batch.push_json(&List(values.map(|text| (!text.is_empty()).then_some(text))));
        batch.push_json(&member_names);
        batch.push_json(&List(golden.row_origins(cluster).map(OneOrList)));

        match &result.rank_by {
            RankBasis::Keys(keys) => {
                let rank_key = hex::encode(keys.get(cluster.index()));
                batch.push_text(rank_key.as_str());
            }
            RankBasis::Counts(_) => batch.push_nulls(1),
        }
        if result.exports.is_empty() {
            batch.push_nulls(1);
        } else {
            batch.push_json(&List(export_cells(&result.exports, cluster)));
        }
    }
}
