//! Finds and ranks the other clusters that may be the same thing as a given one, the target.

use std::collections::{BTreeMap, BTreeSet};

use idemlink::inspect::{
    ClusterSummary, DecisionView, EntityOverview, FieldView, QueuedPair, RecordView,
};
use idemlink::{Result, Verdict};

use crate::app::{PageContext, optional};
use crate::digests::is_digest;
use crate::search::words::closeness;

/// How many queued clusters, and how many similar ones, are read and compared.
const MAX_COMPARED_CLUSTERS: usize = 24;
/// How many records of each cluster are compared.
const MAX_COMPARED_MEMBERS: usize = 8;

/// A cluster that may be the same thing as the target.
pub struct Candidate {
    pub cluster: ClusterSummary,
    /// The records to compare: one of the target, and then one of this cluster.
    pub records: [String; 2],
    /// How alike the two clusters' nearest records are, from 0 to 1.
    pub similarity: f64,
    /// The pair in the review queue that is between the two clusters, if there is one.
    pub queued: Option<QueuedPair>,
    /// The latest decision that stands between the two clusters, if there is one.
    pub decided: Option<DecisionView>,
    /// The values of `one_per` that both clusters have, so that it keeps them apart.
    pub conflicts: Vec<String>,
}

impl Candidate {
    /// The key by which [`Candidates::ranked`] is grouped.
    fn priority(&self) -> (u8, bool) {
        let group = match &self.decided {
            Some(view) if view.decision.verdict == Verdict::Same => 0,
            None if self.queued.is_some() => 1,
            None => 2,
            Some(_) => 3,
        };
        (group, !self.conflicts.is_empty())
    }
}

/// All the candidates of one target.
pub struct Candidates {
    /// Those that are decided the same come first, then queued ones, and those that are decided
    /// apart come last. Within each group, those that `one_per` allows lead, the most similar first.
    pub ranked: Vec<Candidate>,
    /// Whether the search index was not ready, so that only queued candidates are here.
    pub is_partial: bool,
}

/// Ranks the clusters that are queued or decided with the target, or that resemble it.
pub fn find_candidates(
    context: &mut PageContext,
    entity: &EntityOverview,
    target: &ClusterSummary,
) -> Result<Candidates> {
    let mut queued = context.inspector.queued_with(&entity.name, &target.id)?;
    queued.truncate(MAX_COMPARED_CLUSTERS);
    let similar = match &entity.within {
        Some(parent) => Some(sibling_ids(context, entity, parent, target)?),
        None => similar_ids(context, entity, target)?,
    };
    let decided = decisions_by_id(context, &entity.name, target)?;
    let ids: BTreeSet<&String> = queued
        .iter()
        .flat_map(|pair| &pair.ids)
        .chain(decided.keys())
        .chain(similar.iter().flatten())
        .filter(|id| **id != target.id && !id.is_empty())
        .collect();
    let clusters = context.live_clusters(&entity.name, &Vec::from_iter(ids))?;
    let mut ranked: Vec<_> = clusters
        .into_iter()
        .filter(|cluster| cluster.id != target.id)
        .filter_map(|cluster| compare_clusters(entity, target, cluster, &queued, &decided))
        .collect();
    ranked.sort_by(|a, b| {
        a.priority()
            .cmp(&b.priority())
            .then(b.similarity.total_cmp(&a.similarity))
    });
    Ok(Candidates {
        ranked,
        is_partial: similar.is_none(),
    })
}

/// The latest standing decision between the target and each other cluster, by that one's ID.
fn decisions_by_id(
    context: &mut PageContext,
    entity: &str,
    target: &ClusterSummary,
) -> Result<BTreeMap<String, DecisionView>> {
    let members = BTreeSet::from_iter(target.members.iter().map(|member| member.name.as_str()));
    let views = context
        .inspector
        .decisions_about(entity, members.iter().copied())?;
    let mut seen_records = BTreeSet::new();
    let mut by_id = BTreeMap::new();
    for view in views.into_iter().rev() {
        let records = [view.decision.a.to_string(), view.decision.b.to_string()];
        let outsider = records
            .into_iter()
            .find(|name| !members.contains(name.as_str()));
        if by_id.len() < MAX_COMPARED_CLUSTERS
            && let Some(name) = outsider.filter(|name| seen_records.insert(name.clone()))
            && let Some(record) = optional(context.inspector.record(&name))?
            && let Some(id) = record.id(entity)
        {
            by_id.entry(id.to_owned()).or_insert(view);
        }
    }
    Ok(by_id)
}

/// The values that these records have in the entity's `one_per`.
pub fn one_per_values<'r>(entity: &EntityOverview, records: &'r [RecordView]) -> BTreeSet<&'r str> {
    match entity.one_per.as_deref() {
        None => BTreeSet::new(),
        Some("source") => records
            .iter()
            .map(|record| record.source.as_str())
            .collect(),
        Some(name) => records
            .iter()
            .flat_map(|record| &record.fields)
            .filter(|field| field.name == name)
            .flat_map(|field| &field.typed)
            .map(|value| value.trim())
            .collect(),
    }
}

/// The IDs within the same cluster of `parent` as the target. No other cluster could join it.
fn sibling_ids(
    context: &mut PageContext,
    entity: &EntityOverview,
    parent: &str,
    target: &ClusterSummary,
) -> Result<Vec<String>> {
    let parent_id = target.members.first().and_then(|member| member.id(parent));
    let parents = context
        .inspector
        .cluster_summaries(parent, parent_id.as_slice())?;
    let ids: BTreeSet<_> = parents
        .iter()
        .flat_map(|parent| &parent.members)
        .filter_map(|member| member.id(&entity.name))
        .collect();
    Ok(ids
        .into_iter()
        .take(MAX_COMPARED_CLUSTERS)
        .map(str::to_owned)
        .collect())
}

/// The IDs that the search index finds for the target's values, or `None` while it is being built.
fn similar_ids(
    context: &mut PageContext,
    entity: &EntityOverview,
    target: &ClusterSummary,
) -> Result<Option<Vec<String>>> {
    let Some(search_index) = context.search_index()? else {
        return Ok(None);
    };
    let values = compared_members(target)
        .flat_map(|member| matched_fields(entity, member))
        .filter(|field| matchable_values(field).next().is_some())
        .flat_map(|field| &field.typed)
        .map(String::as_str);
    let ids = search_index
        .entity(&entity.name)?
        .similar(values, MAX_COMPARED_CLUSTERS)?;
    Ok(Some(ids.into_iter().map(str::to_owned).collect()))
}

/// Scores a cluster against the target. Returns `None` if either has no records.
fn compare_clusters(
    entity: &EntityOverview,
    target: &ClusterSummary,
    cluster: ClusterSummary,
    queued: &[QueuedPair],
    decisions: &BTreeMap<String, DecisionView>,
) -> Option<Candidate> {
    let (similarity, target_record, other_record) = compared_members(target)
        .flat_map(|a| compared_members(&cluster).map(move |b| (a, b)))
        .map(|(a, b)| (record_similarity(entity, a, b), a, b))
        .max_by(|x, y| x.0.total_cmp(&y.0))?;
    let queued = queued.iter().find(|pair| pair.ids.contains(&cluster.id));
    let decided = decisions.get(&cluster.id);
    let mut records = match (decided, queued) {
        (Some(view), _) => [view.decision.a.to_string(), view.decision.b.to_string()],
        (None, Some(pair)) => pair.records.clone(),
        (None, None) => [target_record.name.clone(), other_record.name.clone()],
    };
    if target
        .members
        .iter()
        .any(|member| member.name == records[1])
    {
        records.reverse();
    }
    let conflicts = one_per_values(entity, &target.members)
        .intersection(&one_per_values(entity, &cluster.members))
        .map(|&value| value.to_owned())
        .collect();
    Some(Candidate {
        cluster,
        records,
        similarity,
        queued: queued.cloned(),
        decided: decided.cloned(),
        conflicts,
    })
}

fn compared_members(cluster: &ClusterSummary) -> impl Iterator<Item = &RecordView> {
    cluster.members.iter().take(MAX_COMPARED_MEMBERS)
}

/// The fields of a record that the entity's match rules read.
fn matched_fields<'r>(
    entity: &EntityOverview,
    record: &'r RecordView,
) -> impl Iterator<Item = &'r FieldView> {
    record
        .fields
        .iter()
        .filter(|field| entity.fields.contains(&field.name))
}

/// The cleaned values of a field that are not crowded.
fn matchable_values(field: &FieldView) -> impl Iterator<Item = &String> {
    field
        .cleaned
        .iter()
        .filter(|value| !field.crowded.contains(value))
}

/// The mean similarity of the fields that the rules match on.
fn record_similarity(entity: &EntityOverview, a: &RecordView, b: &RecordView) -> f64 {
    let sum: f64 = matched_fields(entity, a)
        .zip(matched_fields(entity, b))
        .map(|(a, b)| field_similarity(a, b))
        .sum();
    sum / entity.fields.len().max(1) as f64
}

/// The similarity of two fields' nearest values, or 0 if either has none.
fn field_similarity(a: &FieldView, b: &FieldView) -> f64 {
    matchable_values(a)
        .flat_map(|x| matchable_values(b).map(move |y| value_similarity(x, y)))
        .fold(0.0, f64::max)
}

/// How alike two values are, from 0 to 1. Text is compared by its bigrams, and the result is
/// squared so that a few shared letters count for little. Numbers share digits by chance, so they
/// are compared by edit distance. Digests are equal, or else have nothing in common.
fn value_similarity(a: &str, b: &str) -> f64 {
    if is_digest(a) {
        f64::from(u8::from(a == b))
    } else if a.contains(char::is_alphabetic) && b.contains(char::is_alphabetic) {
        strsim::sorensen_dice(a, b).powi(2)
    } else {
        closeness(a, b).into()
    }
}
