//! One cluster: its members, links, golden record and history.

use std::collections::BTreeMap;

use idemlink_matcher::StandingDecisions;
use idemlink_records::{ChangeKind, RecordIx, RecordName};
use idemlink_rules::Entity;
use idemlink_store::{StoredChange, StoredId};
use serde::Serialize;

use super::excerpt::{EntityValues, Excerpt};
use super::links::LinkFinder;
use super::{DecisionView, Inspector, Link, Outreach, OverrideView, RecordView};
use crate::{Error, InputKind, Result};
use idemlink_pipeline::pairs::PairTester;

/// A larger cluster's links are not listed.
const MAX_MEMBERS_WITH_LINKS: usize = 200;

/// What [`Inspector::show`] finds for an ID or a record.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SearchResult {
    /// The number of the last run.
    pub run: u32,
    /// The record that was asked for. There is none if an ID was.
    pub record: Option<RecordView>,
    /// The clusters that have the ID or the record, at most one for each entity.
    pub clusters: Vec<ClusterView>,
}

/// All that is known about one cluster.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ClusterView {
    /// The name of its entity.
    pub entity: String,
    /// Its current ID.
    pub id: String,
    /// The ID that was asked for, if that was merged into this one.
    pub forwarded_from: Option<String>,
    /// Whether all its records have left. It then has only its history.
    pub is_retired: bool,
    /// The ID of the cluster that it is within, where its entity has a parent.
    pub parent_id: Option<String>,
    /// Its golden record.
    pub golden: Vec<GoldenValue>,
    /// Its records.
    pub members: Vec<RecordView>,
    /// The records that have left it, and whose values are still remembered. `forget` takes these
    /// names.
    pub departed: Vec<String>,
    /// The links between its members. A cluster of over 200 records lists none.
    pub links: Vec<Link>,
    /// Its attached rows and exports.
    pub outreach: Outreach,
    /// The changes to its ID, oldest first.
    pub history: Vec<IdChange>,
    /// The decisions that stand on any member.
    pub decisions: Vec<DecisionView>,
    /// The golden values that analysts have set, and the endings of such that are pending.
    pub overrides: Vec<OverrideView>,
    /// Whether the rules or the model changed since the last run. The links are then by the current
    /// ones, and the members by the earlier ones.
    pub rules_changed: bool,
}

/// A cluster without its links and history, as a list shows it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ClusterSummary {
    /// Its current ID.
    pub id: String,
    /// Its golden record.
    pub golden: Vec<GoldenValue>,
    /// Its records.
    pub members: Vec<RecordView>,
}

/// One column of a golden record.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct GoldenValue {
    /// The column's name.
    pub name: String,
    /// The value that survivorship chose, if there is one.
    pub value: Option<String>,
    /// The records that gave the value, each as `source:record_id`.
    pub origins: Vec<String>,
}

/// A row of `changes.csv`, with its run.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct IdChange {
    /// The run that made the change.
    pub run: u32,
    /// When that run was made, as RFC 3339 in UTC.
    pub time: String,
    /// The name of the entity.
    pub entity: String,
    /// What happened.
    pub change: ChangeKind,
    /// The ID that it happened to.
    pub id: String,
    /// The ID that it merged into, that split from it, or that the record moved to.
    pub to_id: Option<String>,
    /// The record that moved, as `source:record_id`.
    pub record: Option<String>,
    /// Why it happened. A creation has no cause, nor has a change from a store of format 1.
    pub cause: Option<String>,
}

fn golden_values(stored: &StoredId) -> Vec<GoldenValue> {
    let values = stored
        .golden
        .iter()
        .map(|(name, value, origins)| GoldenValue {
            name: name.clone(),
            value: value.clone(),
            origins: origins.iter().map(RecordName::to_string).collect(),
        });
    values.collect()
}

impl Inspector<'_, '_> {
    /// The clusters that have this ID, or else those of this record.
    pub fn show(&mut self, id_or_record: &str) -> Result<SearchResult> {
        let run = self.store.metadata().run;
        let text = id_or_record.trim();
        let mut clusters = Vec::new();
        for entity in &self.rules.entities {
            if self.store.id(&entity.name, text)?.is_some() {
                clusters.push(self.cluster(&entity.name, text)?);
            }
        }
        if !clusters.is_empty() {
            return Ok(SearchResult {
                run,
                record: None,
                clusters,
            });
        }
        let record = self.record(text).map_err(|error| match error {
            Error::Input(_) if !text.contains(':') => Error::input(
                InputKind::UnknownName,
                format!(
                    "`{text}` is neither an ID nor a record. Write a record as source:record_id."
                ),
            ),
            error => error,
        })?;
        let clusters = record
            .clusters
            .iter()
            .map(|membership| self.cluster(&membership.entity, &membership.id))
            .collect::<Result<_>>()?;
        Ok(SearchResult {
            run,
            record: Some(record),
            clusters,
        })
    }

    /// The stored row of this ID or, if it was merged, of the ID that it forwards to.
    pub(crate) fn follow_merges(&mut self, entity: &Entity, id: &str) -> Result<StoredId> {
        let mut stored = self.store.id(&entity.name, id)?;
        if let Some(row) = &stored
            && let Some(current) = &row.current_id
            && current != id
        {
            stored = self.store.id(&entity.name, current)?;
        }
        stored.ok_or_else(|| {
            let message = format!("there is no {} with the ID {id}.", entity.name);
            Error::input(InputKind::UnknownName, message)
        })
    }

    /// The clusters with these IDs, in their order, without links or history. It follows merges.
    pub fn cluster_summaries(
        &mut self,
        entity: &str,
        ids: &[impl AsRef<str>],
    ) -> Result<Vec<ClusterSummary>> {
        let entity = self.entity(entity)?;
        let ids: Vec<&str> = ids.iter().map(AsRef::as_ref).collect();
        let mut live = BTreeMap::new();
        for stored in self.store.ids(&entity.name, &ids)? {
            if !stored.members.is_empty() {
                live.insert(stored.id.clone(), stored);
            }
        }
        let mut clusters = Vec::new();
        for id in ids {
            clusters.push(match live.remove(id) {
                Some(stored) => stored,
                None => self.follow_merges(entity, id)?,
            });
        }

        let records = self.fetch(clusters.iter().flat_map(|stored| &stored.members))?;
        let excerpt = self.excerpt(records);
        let summaries = clusters.into_iter().map(|stored| ClusterSummary {
            golden: golden_values(&stored),
            members: excerpt.views(&excerpt.find_all(&stored.members)),
            id: stored.id,
        });
        Ok(summaries.collect())
    }

    /// The cluster that has this ID, or that the ID was merged into.
    pub fn cluster(&mut self, entity: &str, id: &str) -> Result<ClusterView> {
        let entity = self.entity(entity)?;
        let stored = self.follow_merges(entity, id)?;
        let records = self.fetch(&stored.members)?;
        let has_links = (2..=MAX_MEMBERS_WITH_LINKS).contains(&records.len());
        let excerpt = if has_links {
            self.excerpt_for(entity, records)?
        } else {
            self.excerpt(records)
        };
        let members = excerpt.find_all(&stored.members);
        let links = if has_links {
            self.links_among(entity, &excerpt, &members)?
        } else {
            Vec::new()
        };
        let changes = self.stored_history(entity, &stored)?;
        let departed = self.store.departed(&entity.name, &stored.id)?;
        Ok(ClusterView {
            entity: entity.name.clone(),
            forwarded_from: (stored.id != id).then(|| id.to_owned()),
            is_retired: stored.current_id.is_none(),
            golden: golden_values(&stored),
            members: excerpt.views(&members),
            departed: departed.iter().map(RecordName::to_string).collect(),
            links,
            outreach: self.outreach(entity, &stored)?,
            history: self.with_times(changes)?,
            decisions: self.decisions_on(entity, &stored.members)?,
            overrides: self.overrides_on(&entity.name, &stored.id)?,
            rules_changed: self.has_changed(entity)?,
            parent_id: stored.parent_id,
            id: stored.id,
        })
    }

    /// The links between a cluster's members.
    fn links_among(
        &mut self,
        entity: &Entity,
        excerpt: &Excerpt,
        members: &[RecordIx],
    ) -> Result<Vec<Link>> {
        let model = self.model(entity)?;
        let Some(EntityValues { values, .. }) =
            excerpt.values(&excerpt.prepared, entity, model.as_deref())
        else {
            return Ok(Vec::new());
        };
        let applied = self.applied_decisions(excerpt, members)?;
        let standing = StandingDecisions::of(&entity.name, applied.values());
        let tests = PairTester::new(entity, &values);
        Ok(LinkFinder::new(excerpt, &tests, &standing).all(members))
    }

    /// An ID's changes, starting with its creation, which the store keeps in the ID's row.
    fn stored_history(&mut self, entity: &Entity, stored: &StoredId) -> Result<Vec<StoredChange>> {
        let mut changes = Vec::new();
        if let Some(run) = stored.created_run {
            changes.push(StoredChange {
                run,
                entity: entity.name.clone(),
                kind: ChangeKind::Created,
                id: stored.id.clone(),
                to_id: None,
                record: None,
                cause: None,
            });
        }
        changes.extend(self.store.history(&entity.name, &stored.id)?);
        Ok(changes)
    }

    /// Gives each change the time of its run. The changes must be in order of their runs.
    pub(super) fn with_times(&mut self, changes: Vec<StoredChange>) -> Result<Vec<IdChange>> {
        let mut timed: Vec<IdChange> = Vec::new();
        for change in changes {
            let time = match timed.last().filter(|last| last.run == change.run) {
                Some(last) => last.time.clone(),
                None => self.store.time_of(change.run)?.unwrap_or_default(),
            };
            timed.push(IdChange {
                run: change.run,
                time,
                entity: change.entity,
                change: change.kind,
                id: change.id,
                to_id: change.to_id,
                record: change.record.map(|record| record.to_string()),
                cause: change.cause,
            });
        }
        Ok(timed)
    }
}
