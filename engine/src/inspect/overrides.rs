//! The golden values that analysts have set.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::Override;
use serde::Serialize;

use super::Inspector;
use crate::Result;

/// An entry of the log of overrides.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct OverrideView {
    /// Its place in that log, from 1.
    pub number: usize,
    /// The value, its cluster and its author.
    #[serde(flatten)]
    pub entry: Override,
    /// Whether it still waits for a run to apply it.
    pub is_pending: bool,
}

impl Inspector<'_, '_> {
    /// The `count` newest overrides, the newest first.
    pub fn overrides(&mut self, count: usize) -> Result<Vec<OverrideView>> {
        let start = self.store.override_count()?.saturating_sub(count);
        let entries = (start..).zip(self.store.overrides_from(start)?);
        let mut views = Vec::from_iter(entries.map(|entry| self.override_view(entry)));
        views.reverse();
        Ok(views)
    }

    /// The overrides of an entity that are in its golden records, each with the ID that its cluster has now.
    pub fn applied_overrides(&mut self, entity: &str) -> Result<Vec<Override>> {
        let entity = self.entity(entity)?;
        let mut ids = BTreeSet::new();
        for entry in self.store.overrides_from(0)? {
            if entry.entity == entity.name {
                ids.insert(self.follow_merges(entity, &entry.id)?.id);
            }
        }
        let mut applied = Vec::new();
        for id in ids {
            let views = self.overrides_on(&entity.name, &id)?.into_iter();
            let entries = views.filter(|view| !view.is_pending).map(|view| view.entry);
            applied.extend(entries.map(|entry| Override {
                id: id.clone(),
                ..entry
            }));
        }
        Ok(applied)
    }

    /// For each field of a cluster, the override that stands, or else a pending end of one.
    pub(super) fn overrides_on(&mut self, entity: &str, id: &str) -> Result<Vec<OverrideView>> {
        let mut by_id_and_field = BTreeMap::new();
        for entry in self.store.overrides_of_cluster(entity, id)? {
            let view = self.override_view(entry);
            by_id_and_field.insert((view.entry.id.clone(), view.entry.field.clone()), view);
        }
        let mut views = Vec::from_iter(by_id_and_field.into_values());
        views.retain(|view| view.entry.value.is_some() || view.is_pending);
        views.sort_by_key(|view| (view.entry.value.is_some(), view.number));
        let by_field = views
            .into_iter()
            .map(|view| (view.entry.field.clone(), view));
        let mut latest = BTreeMap::new();
        latest.extend(by_field);
        Ok(latest.into_values().collect())
    }

    fn override_view(&self, (position, entry): (usize, Override)) -> OverrideView {
        OverrideView {
            number: position + 1,
            entry,
            is_pending: position >= self.store.metadata().overrides_seen,
        }
    }
}
