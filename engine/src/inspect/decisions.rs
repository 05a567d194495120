//! The log of decisions, with what has become of each.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_pipeline::link::edited_fields;
use idemlink_records::{Decision, RecordIx, RecordName, Verdict};
use idemlink_rules::Entity;
use idemlink_store::{Fault, LogEntries};
use serde::Serialize;

use super::Inspector;
use super::excerpt::Excerpt;
use crate::Result;

/// An analyst's last batch is sought among so many of the newest entries.
const RECENT_ENTRIES: usize = 1_000;

/// A decision of the log, with what has become of it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct DecisionView {
    /// Its place in the log, from 1.
    pub number: usize,
    /// The verdict, its records and its author.
    #[serde(flatten)]
    pub decision: Decision,
    /// Whether it still waits for a run to apply it.
    pub is_pending: bool,
    /// Whether it is in force: it is the latest on its pair, and not an undo.
    pub stands: bool,
    /// Whether it gave way to a later entry that says the same.
    pub is_repeated: bool,
    /// Whether it says the same as the entry that stood before it.
    pub is_repeat: bool,
    /// Those of its records that the last run did not have. It has no effect on them until they come.
    pub absent: Vec<String>,
    /// The fields that the rules read and that changed since the decision, which then needs another
    /// look. They are listed only if it stands.
    pub edits: Vec<Edit>,
}

/// A change to a record since a decision on it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Edit {
    /// The record, as `source:record_id`.
    pub record: String,
    /// The name of the field that changed.
    pub field: String,
    /// The raw values at the time of the decision.
    pub was: Vec<String>,
    /// The raw values in the last run.
    pub now: Vec<String>,
}

/// Keeps only the latest of the entries on each pair.
pub(crate) fn latest_on_pairs(mut entries: LogEntries) -> LogEntries {
    let mut latest = BTreeMap::new();
    for (&position, decision) in &entries {
        latest.insert((&decision.entity, decision.pair()), position);
    }
    let positions = Vec::from_iter(latest.into_values());
    positions
        .iter()
        .filter_map(|position| entries.remove_entry(position))
        .collect()
}

impl Inspector<'_, '_> {
    /// Every decision, oldest first. It takes time that grows with the log.
    pub fn log(&mut self) -> Result<&[Decision]> {
        if self.log.is_none() {
            self.log = Some(self.store.decisions()?);
        }
        Ok(self.log.as_deref().unwrap_or_default())
    }

    /// Up to `count` decisions, the newest first, after the `skipped` newest; and how many the log
    /// has.
    pub fn decisions(
        &mut self,
        skipped: usize,
        count: usize,
    ) -> Result<(Vec<DecisionView>, usize)> {
        let total = self.store.decision_count()?;
        let end = total.saturating_sub(skipped);
        let entries = self.store.decisions_at(end.saturating_sub(count)..end)?;
        let mut views = self.decision_views(entries)?;
        views.reverse();
        Ok((views, total))
    }

    /// The entries of the batch that has the entry with this number, in order. There are none if the log
    /// lacks it.
    pub fn batch(&mut self, number: usize) -> Result<Vec<DecisionView>> {
        let mut margin = 4;
        loop {
            let nearby = number.saturating_sub(margin)..number.saturating_add(margin);
            let mut entries = self.store.decisions_at(nearby.clone())?;
            let is_start = |position: &usize| {
                entries
                    .get(position)
                    .is_none_or(|entry| !entry.circumstances.continues_batch)
            };
            if !entries.contains_key(&number.wrapping_sub(1)) {
                return Ok(Vec::new());
            }
            if let Some(start) = (nearby.start..number).rfind(is_start)
                && let Some(end) = (number..nearby.end).find(is_start)
            {
                entries.retain(|position, _| (start..end).contains(position));
                return self.decision_views(entries);
            }
            margin = margin
                .checked_mul(4)
                .ok_or_else(|| Fault::Damaged("a batch has no start".into()))?;
        }
    }

    /// An author's pending entries among the newest of the log, the newest first.
    pub fn recent_decisions_by(&mut self, author: &str) -> Result<Vec<DecisionView>> {
        const MOST: usize = 100;
        let total = self.store.decision_count()?;
        let start = total
            .saturating_sub(RECENT_ENTRIES)
            .max(self.store.metadata().decisions_seen);
        let entries = self.store.decisions_at(start..total)?.into_iter().rev();
        let own = entries.filter(|(_, decision)| decision.author == author);
        let mut views = self.plain_views(own.take(MOST).collect())?;
        views.reverse();
        Ok(views)
    }

    /// The decisions that stand on any of these records, and the undos on them that no run has
    /// applied yet, oldest first.
    pub(crate) fn decisions_on(
        &mut self,
        entity: &Entity,
        records: &[RecordName],
    ) -> Result<Vec<DecisionView>> {
        let applied_count = self.store.metadata().decisions_seen;
        let mut entries = latest_on_pairs(self.store.decisions_naming(records)?);
        entries.retain(|&position, decision| {
            decision.entity == entity.name
                && (decision.verdict != Verdict::Undo || position >= applied_count)
        });
        self.decision_views(entries)
    }

    /// The entries that the last run applied, and that bear on these records.
    pub(super) fn applied_decisions(
        &mut self,
        excerpt: &Excerpt,
        records: &[RecordIx],
    ) -> Result<LogEntries> {
        let names = records.iter().map(|&record| &excerpt.records[record].name);
        let mut entries = self.store.decisions_around(names)?;
        entries.split_off(&self.store.metadata().decisions_seen);
        Ok(entries)
    }

    /// These entries in order, with what has become of them and of their records.
    pub(super) fn decision_views(&mut self, entries: LogEntries) -> Result<Vec<DecisionView>> {
        let mut views = self.plain_views(entries)?;
        let standing = views.iter().filter(|view| view.stands);
        let records = self.fetch(standing.flat_map(|view| [&view.decision.a, &view.decision.b]))?;
        let excerpt = self.excerpt(records);
        for view in views.iter_mut().filter(|view| view.stands) {
            let names = [&view.decision.a, &view.decision.b].into_iter();
            let absent = names.filter(|name| excerpt.find(name).is_none());
            view.absent = absent.map(RecordName::to_string).collect();
            if let Some(entity) = self.rules.entity(&view.decision.entity) {
                view.edits = edits_since(&view.decision, entity, &excerpt);
            }
        }
        Ok(views)
    }

    /// These entries in order, without a look at their records.
    fn plain_views(&mut self, entries: LogEntries) -> Result<Vec<DecisionView>> {
        let on_records = self
            .store
            .decisions_naming(entries.values().map(|decision| &decision.a))?;
        let mut last_on_pair = BTreeMap::new();
        let mut followed = BTreeSet::new();
        let (mut repeated, mut repeats) = (BTreeSet::new(), BTreeSet::new());
        for (&position, decision) in &on_records {
            let Some(earlier) = last_on_pair.insert((&decision.entity, decision.pair()), position)
            else {
                continue;
            };
            followed.insert(earlier);
            if decision.verdict == on_records[&earlier].verdict
                && decision.circumstances.undoes.is_none()
            {
                repeated.insert(earlier);
                repeats.insert(position);
            }
        }
        let applied_count = self.store.metadata().decisions_seen;
        let views = entries
            .into_iter()
            .map(|(position, decision)| DecisionView {
                number: position + 1,
                is_pending: position >= applied_count,
                stands: decision.verdict != Verdict::Undo && !followed.contains(&position),
                is_repeated: repeated.contains(&position),
                is_repeat: repeats.contains(&position),
                absent: Vec::new(),
                edits: Vec::new(),
                decision,
            });
        Ok(views.collect())
    }
}

fn edits_since(decision: &Decision, entity: &Entity, excerpt: &Excerpt) -> Vec<Edit> {
    let table = &excerpt.prepared.table;
    let edited = edited_fields(entity, table, &excerpt.prepared.cleaned, decision);
    let edits = edited.into_iter().map(|(record, field, was)| Edit {
        record: excerpt.name(record),
        field: excerpt.rules.fields[field].name.clone(),
        was: was.to_vec(),
        now: table.texts(record, field).map(str::to_owned).collect(),
    });
    edits.collect()
}
