//! What a run finds for one entity: clusters, golden records, changes and pairs to review.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{ClusterIx, ClusterLink, GoldenTable, IdIx, Lists, RecordIx, RegisterMatch};

/// Clusters, numbered in the order of their first records.
#[derive(Debug, Clone, Default)]
pub struct Clusters {
    /// The cluster of each record.
    of: Vec<Option<ClusterIx>>,
    /// The records of each cluster.
    members: Lists<RecordIx>,
}

impl Clusters {
    /// Makes one cluster of the records that share a label. A record without a label is in no
    /// cluster. A label is the index of any record, such as the root in a union-find.
    pub fn from_labels(labels: impl ExactSizeIterator<Item = Option<RecordIx>>) -> Self {
        let mut cluster_of_label: Vec<Option<ClusterIx>> = vec![None; labels.len()];
        let mut count = 0;
        let of: Vec<_> = labels
            .map(|label| {
                let cluster = cluster_of_label[label?].get_or_insert_with(|| {
                    count += 1;
                    ClusterIx::new(count - 1)
                });
                Some(*cluster)
            })
            .collect();
        let entries =
            RecordIx::all(of.len()).filter_map(|record| Some((of[record]?.index(), record)));
        Self {
            members: Lists::grouped(count, entries),
            of,
        }
    }

    /// Returns the number of clusters.
    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// Returns whether there are no clusters.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// Returns how many records the table has, in a cluster or not.
    pub fn records(&self) -> usize {
        self.of.len()
    }

    /// Returns the cluster of a record, if it is in one.
    #[inline]
    pub fn of(&self, record: RecordIx) -> Option<ClusterIx> {
        self.of[record]
    }

    /// Returns the records of a cluster, in ascending order.
    #[inline]
    pub fn members(&self, cluster: ClusterIx) -> &[RecordIx] {
        self.members.get(cluster.index())
    }

    /// Returns the records of up to `count` clusters from `first` on, end to end.
    pub fn members_from(&self, first: usize, count: usize) -> &[RecordIx] {
        let last = self.len().min(first + count) - 1;
        &self.members.items()[self.members.span(first).start..self.members.span(last).end]
    }

    /// Iterates over the clusters in order, each with its records.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (ClusterIx, &[RecordIx])> + Clone {
        ClusterIx::all(self.len()).zip(self.members.iter())
    }
}

/// Why a record is in its cluster.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
pub enum Reason {
    /// Nothing links it to another record.
    #[default]
    Alone,
    /// The match rule at this position links it.
    Rule(u16),
    /// An analyst's decision links it.
    Decision,
    /// A prior link holds it, under `keep_prior_links`.
    Prior,
    /// It was placed by `assume_one`.
    Assumed,
}

impl Reason {
    /// The reasons that are no rule, whose names no rule may take.
    pub const OTHERS: [Reason; 4] = [Self::Alone, Self::Decision, Self::Prior, Self::Assumed];

    /// Returns the name that the outputs show. `rule_names` are those of the entity's match rules.
    pub fn name(self, rule_names: &[String]) -> &str {
        match self {
            Self::Alone => "",
            Self::Rule(rule) => &rule_names[usize::from(rule)],
            Self::Decision => "decision",
            Self::Prior => "prior",
            Self::Assumed => "assumed",
        }
    }

    /// Returns the reason that has this [name](Self::name), if there is one.
    pub fn named(name: &str, rule_names: &[String]) -> Option<Self> {
        let rules = (0..rule_names.len() as u16).map(Self::Rule);
        let mut all = rules.chain(Self::OTHERS);
        all.find(|reason| reason.name(rule_names) == name)
    }
}

/// Two records that an analyst should look at.
#[derive(Debug, Clone, PartialEq)]
pub struct ReviewPair {
    /// One record of the pair.
    pub a: RecordIx,
    /// The other record of the pair.
    pub b: RecordIx,
    /// Why the pair needs review, as the output shows it.
    pub reason: String,
    /// The strength of the link, from 0 to 1, in four decimals.
    pub score: f64,
}

/// What happened to an ID in a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// The ID is new, and none of its records had one.
    Created,
    /// The ID was merged or retired, and is live again.
    Restored,
    /// The ID now forwards to [`Change::to`].
    Merged,
    /// [`Change::to`] is a new ID, with records out of this one.
    Split,
    /// Every record of the ID has left.
    Retired,
    /// One record went from the ID to [`Change::to`], or to no ID.
    Moved,
}

impl ChangeKind {
    /// Every kind of change, in sorted order.
    pub const ALL: [ChangeKind; 6] = [
        Self::Created,
        Self::Restored,
        Self::Merged,
        Self::Split,
        Self::Retired,
        Self::Moved,
    ];

    /// Returns the word that the outputs show.
    pub fn name(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Restored => "restored",
            Self::Merged => "merged",
            Self::Split => "split",
            Self::Retired => "retired",
            Self::Moved => "moved",
        }
    }
}

/// One difference between the IDs of the prior run and those of this run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    /// What happened.
    pub kind: ChangeKind,
    /// The ID that it happened to.
    pub id: IdIx,
    /// The other ID of a merge, a split or a move.
    pub to: Option<IdIx>,
    /// The record that moved. Other kinds of change have none.
    pub record: Option<RecordIx>,
}

/// How a database can put a golden table in order. Ties go by ID.
#[derive(Debug, Clone)]
pub enum RankBasis {
    /// Sort by these columns, highest first. They are counts that every cluster has.
    Counts(Vec<&'static str>),
    /// Sort by these keys, one for each cluster, as bytes.
    Keys(Lists<u8>),
}

impl Default for RankBasis {
    fn default() -> Self {
        Self::Counts(Vec::new())
    }
}

/// Some rows and columns of a golden table.
#[derive(Debug, Clone)]
pub struct ExportResult {
    /// The export's name in the rule file.
    pub name: String,
    /// Each column's heading in the export, and its name in the golden table.
    pub columns: Vec<(String, String)>,
    /// Its `where`, if it has one.
    pub filter: Option<ExportFilter>,
    /// For each cluster, a bit for each part of the `where` that it fails, the first part lowest.
    pub failed_parts: Vec<u64>,
}

impl ExportResult {
    /// Whether a cluster is in the export.
    pub fn includes(&self, cluster: ClusterIx) -> bool {
        self.failed_parts[cluster] == 0
    }
}

/// The text of an export's `where`. A store keeps it, since the rule file may change.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ExportFilter {
    /// The whole expression.
    pub text: String,
    /// Each of the parts that must all hold.
    pub parts: Vec<String>,
}

/// All that a run found for one entity, beside its [`EntityState`](crate::EntityState).
#[derive(Debug, Clone, Default)]
pub struct EntityResult {
    /// The position of the entity that this one is within.
    pub parent: Option<usize>,
    /// Which records are in which cluster.
    pub clusters: Clusters,
    /// The ID of each cluster.
    pub ids: Vec<IdIx>,
    /// The golden record of each cluster.
    pub golden: GoldenTable,
    /// How a database can reproduce `ranking`.
    pub rank_by: RankBasis,
    /// The exports of this entity's golden table.
    pub exports: Vec<ExportResult>,
    /// The clusters in order of rank.
    pub ranking: Vec<ClusterIx>,
    /// How the IDs changed since the prior run.
    pub changes: Vec<Change>,
    /// The cause of each of the [changes but creations](Self::changes_but_creations), in words that
    /// name no record. It is empty until the run is concluded.
    pub causes: Vec<Arc<str>>,
    /// The pairs that an analyst should look at.
    pub review: Vec<ReviewPair>,
    /// The links that joined each cluster, if the job asks for them.
    pub links: Vec<ClusterLink>,
    /// What the registers have for each other record, if the job has a register.
    pub matches: Vec<RegisterMatch>,
}

impl EntityResult {
    /// Iterates over the changes that concern an ID which the prior run knew.
    pub fn changes_but_creations(&self) -> impl Iterator<Item = &Change> {
        let changes = self.changes.iter();
        changes.filter(|change| change.kind != ChangeKind::Created)
    }
}
