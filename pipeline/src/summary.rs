//! What a run found, in figures. This is `summary.json`.

use std::collections::BTreeMap;

use idemlink_model::Description;
use idemlink_records::ChangeKind;
use idemlink_rules::{Export, Rules, Shape};
use serde::{Serialize, Serializer};

use crate::estimate::Estimate;

/// What a run read, linked and changed. A job writes it as `summary.json`.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The number of the run. Runs count from 1.
    pub run: u32,
    /// When the run was stored, as RFC 3339 in UTC. A run that was not stored has no time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    /// Whether this was a dry run, which stores nothing.
    pub dry_run: bool,
    /// Whether the rules have no entity, so that the run only converted its sources.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_conversion: bool,
    /// How many records all the sources have together. Attached rows do not count.
    pub records: usize,
    /// How many records have been erased so far. Runs skip their rows.
    pub forgotten: usize,
    /// The figures of each source of records, in the rule file's order.
    pub sources: Vec<SourceSummary>,
    /// The names of the sources whose ids pass from one record to another, as row numbers do.
    pub renumbering: Vec<String>,
    /// The figures of each attached source.
    pub attached: Vec<AttachedSummary>,
    /// The values that too many records share to be matched on. Those seen with the most names come
    /// first.
    pub crowded: Vec<CrowdedValue>,
    /// The figures of each entity, in the rule file's order.
    pub entities: Vec<EntitySummary>,
    /// By entity, the highest ID that may have been given out. Every later ID is above it.
    pub last_ids: BTreeMap<String, String>,
    /// The figures of each export.
    pub exports: Vec<ExportSummary>,
    /// What the guards object to. A run goes ahead despite them only when it is forced.
    pub objections: Vec<String>,
    /// What a job found worth a look, though no guard objects to it, such as a source that shrank.
    pub warnings: Vec<String>,
    /// Those of the objections that are to a mixed cluster: a large one whose records mostly
    /// disagree. They quote records' values, and hold even if the run had only some of the records.
    #[serde(skip)]
    pub mixed_clusters: Vec<String>,
    /// The names of the tables in the output folder.
    pub files: Vec<String>,
    /// How many seconds each step of the run took, in order.
    #[serde(serialize_with = "as_map")]
    pub seconds: Vec<(String, f64)>,
}

/// What one source holds, and how it has changed since the prior run.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct SourceSummary {
    /// The name of the source.
    pub name: String,
    /// How many records it has.
    pub records: usize,
    /// How many of its records are new.
    pub added: usize,
    /// How many of the prior run's records are gone.
    pub left: usize,
    /// How many records have other values than in the prior run.
    pub edited: usize,
    /// How many records are here under another id than in the prior run.
    pub renumbered: usize,
    /// How many rows were skipped because their records were forgotten.
    pub forgotten: usize,
    /// How many rows the source's `where` left out.
    pub filtered: usize,
    /// The rows of its files that were short or skipped.
    #[serde(flatten)]
    pub reading: RowSummary,
    /// The figures of each field that the source has a column for.
    pub fields: Vec<FieldSummary>,
}

impl SourceSummary {
    /// How many records it had in the prior run.
    pub fn records_before(&self) -> usize {
        self.records + self.left - self.added
    }
}

/// What one attached source holds. Its rows carry IDs and are no records, as the outcomes of calls
/// are.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct AttachedSummary {
    /// The name of the source.
    pub name: String,
    /// How many rows it has.
    pub rows: usize,
    /// How many of its rows are new.
    pub added: usize,
    /// How many of the prior run's rows are gone or edited.
    pub left: usize,
    /// How many cells of `rejects` hold no value of their field, and so reject nothing.
    pub unreadable_rejects: usize,
    /// The rows of its files that were short or skipped.
    #[serde(flatten)]
    pub reading: RowSummary,
    /// The figures of each field that the source has a column for.
    pub fields: Vec<FieldSummary>,
}

impl AttachedSummary {
    /// How many rows it had in the prior run.
    pub fn rows_before(&self) -> usize {
        self.rows + self.left - self.added
    }
}

/// The rows of a source's files that were not whole records. Blank rows are not counted.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct RowSummary {
    /// How many rows of CSV files have fewer cells than their header. They are read as records,
    /// whose other cells are empty.
    pub short_rows: usize,
    /// How many rows were skipped because they are no records.
    pub skipped_rows: usize,
    /// The skipped rows by their kind: `title`, `labels`, `repeated header`, `total` or `remark`.
    pub skipped: BTreeMap<&'static str, SkippedRows>,
    /// The rows that could not be read, in a source that sets them aside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bad_rows: Option<BadRowSummary>,
}

/// The rows of a source that were set aside.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct BadRowSummary {
    /// How many there are.
    pub rows: usize,
    /// How many rows the source has in all, with these.
    pub of_rows: usize,
    /// The file and line of the first few.
    pub places: Vec<String>,
}

impl RowSummary {
    /// Returns the rows that were set aside, if there are any.
    pub fn set_aside(&self) -> Option<&BadRowSummary> {
        self.bad_rows.as_ref().filter(|bad| bad.rows > 0)
    }
}

/// The skipped rows of one kind.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct SkippedRows {
    /// How many there are.
    pub rows: usize,
    /// The file and line of the first few.
    pub places: Vec<String>,
}

/// How many rows an export has.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ExportSummary {
    /// The name of the export.
    pub name: String,
    /// The name of the entity that it exports. It is empty for an export of records.
    pub entity: String,
    /// Its `where`, if it has one.
    #[serde(rename = "where")]
    pub filter: Option<String>,
    /// How many rows it has.
    pub rows: usize,
    /// How many clusters the entity has in all.
    pub clusters: usize,
    /// How many clusters or records its `where` left out.
    pub left_out: usize,
    /// Whether its rows are the counts of `count_by`, and not clusters or records.
    pub is_counts: bool,
}

impl ExportSummary {
    /// The figures of an export with this many rows, for which `kept` of `all` the clusters or records
    /// met the `where`.
    pub(crate) fn new(
        rules: &Rules,
        export: &Export,
        rows: usize,
        kept: usize,
        all: usize,
    ) -> Self {
        let entity = export.entity.map(|entity| &rules.entities[entity]);
        Self {
            name: export.name.clone(),
            entity: entity.map(|entity| entity.name.clone()).unwrap_or_default(),
            filter: export.filter.as_ref().map(|filter| filter.text.clone()),
            rows,
            clusters: entity.map_or(0, |_| all),
            left_out: all - kept,
            is_counts: matches!(export.shape, Shape::Counts(_)),
        }
    }
}

/// How well one source's column for a field could be read.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct FieldSummary {
    /// The name of the field.
    pub name: String,
    /// How many records have a value after cleaning.
    pub filled: usize,
    /// How many records have a way of saying "nothing", such as `N/A`, or a value that the field
    /// ignores.
    pub placeholders: usize,
    /// How many records have a text that is no value of the field's type.
    pub unreadable: usize,
    /// The first few of those texts. Long ones are cut short.
    pub unreadable_examples: Vec<String>,
}

/// A value that too many records share to say anything, such as a shelter's address. It counts as
/// missing for matching.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct CrowdedValue {
    /// The name of its field.
    pub field: String,
    /// The cleaned value. An address has its postcode after it.
    pub value: String,
    /// How many different family names it was seen with.
    pub names: usize,
    /// How many records have it.
    pub records: usize,
}

/// The clusters of one entity, and how they have changed since the prior run.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct EntitySummary {
    /// The name of the entity.
    pub name: String,
    /// How many clusters it has.
    pub clusters: usize,
    /// How many records have one of its IDs.
    pub records: usize,
    /// How many records the entity's `where` left out.
    pub filtered: usize,
    /// How many values of its clusters were kept out of the golden records by attached rows.
    pub rejected: usize,
    /// How many clusters there are of each size.
    pub sizes: BTreeMap<usize, usize>,
    /// By the name of each match rule, how many records it was the first to link. Decisions, prior
    /// links and `assume_one` follow, if they placed any.
    #[serde(serialize_with = "as_map")]
    pub rules: Vec<(String, usize)>,
    /// By the name of each match rule, how many records no other rule links.
    #[serde(serialize_with = "as_map")]
    pub alone: Vec<(String, usize)>,
    /// The largest clusters, the largest first. Clusters of one record are left out.
    pub largest: Vec<LargeCluster>,
    /// Among the large clusters, those that the loss of one record would part the most.
    pub weakest: Vec<WeakCluster>,
    /// For each pair of sources that meet in a cluster, how many clusters they share.
    pub overlap: Vec<Overlap>,
    /// How many changes of each kind the run made to the entity's IDs.
    pub changes: BTreeMap<ChangeKind, usize>,
    /// The first few changes of each kind that moves records.
    pub examples: Vec<ChangeExample>,
    /// How many pairs are in the review queue.
    pub review: usize,
    /// How the other records fared against the entity's registers, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub register: Option<RegisterSummary>,
    /// The entity's model, if a rule reads `probability`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelSummary>,
    /// How the scores of that model's candidate pairs are spread.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scores: Option<ScoreCounts>,
    /// The accuracy of an earlier run, if a job's store has a labelled audit of one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Estimate>,
}

/// How many records were matched to a register, with two common causes of too few.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct RegisterSummary {
    /// How many records are outside the registers.
    pub records: usize,
    /// How many of them have a match.
    pub matched: usize,
    /// How many have none, and come closest to a row that its register has more than once.
    pub near_repeated_rows: usize,
    /// The fields that the entity reads, and that only the other sources have a column for.
    pub lacking_fields: Vec<String>,
}

impl RegisterSummary {
    /// What may have cost matches, each as a phrase with its remedy.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.near_repeated_rows > 0 {
            warnings.push(format!(
                "{} of the unmatched come closest to a row that the register repeats. Remove the \
                 repeats, or add a field that tells them apart",
                self.near_repeated_rows
            ));
        }
        for field in &self.lacking_fields {
            warnings.push(format!(
                "the register has no column for `{field}`. If it has one by another name, give \
                 that under its `columns`"
            ));
        }
        warnings
    }
}

/// How many candidate pairs have a score in each twentieth of the range from 0 to 1. Pairs that are
/// too unlikely for any rule are no candidates.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct ScoreCounts {
    /// The pairs that ended in one cluster.
    pub linked: [usize; 20],
    /// The other pairs.
    pub unlinked: [usize; 20],
    /// The threshold that the match rules have in place of the model's cut, or the lowest of several.
    pub fixed_threshold: Option<f64>,
}

/// One of an entity's largest clusters.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LargeCluster {
    /// The cluster's ID.
    pub id: String,
    /// How many records it has.
    pub records: usize,
}

/// A cluster that would fall apart without one of its records. That record may join two things
/// wrongly.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct WeakCluster {
    /// The cluster's ID.
    pub id: String,
    /// How many records it has.
    pub records: usize,
    /// The name of the record that holds it together.
    pub bridge: String,
    /// The sizes of the clusters that the other records would form, the largest first.
    pub parts: Vec<usize>,
}

/// How many clusters two sources share.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Overlap {
    /// The names of the two sources, in sorted order. If they are the same, the count is of all the
    /// clusters that have a record of that source.
    pub sources: [String; 2],
    /// How many clusters have a record of each.
    pub clusters: usize,
}

/// The probabilistic model that a run used for an entity.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ModelSummary {
    /// Whether this run trained the model, and did not use a stored one.
    pub is_new: bool,
    /// How the table had left the stored model behind. The run then trained a new one, or else
    /// refreshed that one's counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<String>,
    /// Each default name and date, which count as missing in the records that have them together.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub crowded: Vec<String>,
    /// The objection to a new model that fails its own checks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// How many records the model was applied to.
    pub records: usize,
    /// What the model has learnt.
    #[serde(flatten)]
    pub model: Description,
}

/// One change to an ID, with its cause.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ChangeExample {
    /// What happened.
    pub change: ChangeKind,
    /// The ID that it happened to.
    pub id: String,
    /// The other ID of a merge, a split or a move.
    pub to_id: Option<String>,
    /// The name of the record that moved, or those of two records that came together or parted.
    pub records: Vec<String>,
    /// Why it happened, in words, with the rule behind it if there is one.
    pub cause: String,
}

impl Summary {
    /// Each field that has unreadable values in some source, with the name of that source.
    pub fn unreadable_fields(&self) -> impl Iterator<Item = (&str, &FieldSummary)> {
        let sources = self
            .sources
            .iter()
            .map(|source| (&source.name, &source.fields));
        let attached = self
            .attached
            .iter()
            .map(|source| (&source.name, &source.fields));
        sources.chain(attached).flat_map(|(source, fields)| {
            let unreadable = fields.iter().filter(|field| field.unreadable > 0);
            unreadable.map(|field| (source.as_str(), field))
        })
    }

    /// The name of each source with its short and skipped rows. The attached sources come last.
    pub fn readings(&self) -> impl Iterator<Item = (&str, &RowSummary)> {
        let sources = self
            .sources
            .iter()
            .map(|source| (source.name.as_str(), &source.reading));
        let attached = self
            .attached
            .iter()
            .map(|source| (source.name.as_str(), &source.reading));
        sources.chain(attached)
    }
}

/// Serializes a list of named values as a map, in the list's order.
fn as_map<S: Serializer, T: Serialize>(
    entries: &[(String, T)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(entries.iter().map(|(name, value)| (name, value)))
}
