//! The clusters that have changed since some run, in pages, for a consumer that keeps a copy.

use std::collections::BTreeMap;

use idemlink_records::RecordName;
use idemlink_store::{ChangedId, StoredId};
use serde::Serialize;

use super::Inspector;
use crate::Result;

/// A place in the list of all IDs, which is in the order of the runs that last changed them.
///
/// A commit only ever moves an ID to the end of that list. So a consumer that pages through it
/// while others write may get an ID twice, but misses none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FeedCursor(ChangedId);

impl FeedCursor {
    /// The place after all that this run and the earlier ones changed. Run 0 gives the start.
    pub fn after_run(run: u32) -> Self {
        Self(ChangedId {
            run: run.saturating_add(1),
            entity: String::new(),
            id: String::new(),
        })
    }

    /// The last run that a store must have had to give out this cursor.
    pub fn known_run(&self) -> u32 {
        self.0.run - u32::from(self.0.entity.is_empty())
    }

    /// The cursor as text, which [`parse`](Self::parse) reads.
    pub fn text(&self) -> String {
        let ChangedId { run, entity, id } = &self.0;
        format!("{run}\n{entity}\n{id}")
    }

    /// Returns `None` if this is not the text of a cursor.
    pub fn parse(text: &str) -> Option<Self> {
        let (run, rest) = text.split_once('\n')?;
        let (entity, id) = rest.split_once('\n')?;
        let place = ChangedId {
            run: run.parse().ok()?,
            entity: entity.to_owned(),
            id: id.to_owned(),
        };
        (place.run > 0 && !text.contains('\0')).then_some(Self(place))
    }
}

/// One page of [`Inspector::changed_clusters`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct FeedPage {
    /// The number of the last run. After the last page, the consumer has all changes up to it.
    pub run: u32,
    /// The clusters, in the order of the runs that last changed them.
    pub clusters: Vec<ChangedCluster>,
    /// Where the next page starts, unless this is the last.
    pub next: Option<FeedCursor>,
}

/// An ID as it is now.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ChangedCluster {
    /// The name of its entity.
    pub entity: String,
    /// The ID.
    pub id: String,
    /// The last run that changed its status, members, parent or golden values.
    pub changed_run: u32,
    /// Whether it is in use. One that is not has no parent, values or members.
    pub status: IdStatus,
    /// The live ID that this one is, or forwards to, if there is one.
    pub current_id: Option<String>,
    /// The ID of the cluster that it is within, where its entity has a parent.
    pub parent_id: Option<String>,
    /// Its golden values, by the column's name.
    pub golden: BTreeMap<String, Option<String>>,
    /// Its records, each as `source:record_id`.
    pub members: Vec<String>,
}

/// Whether an ID is in use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum IdStatus {
    /// It has records.
    Live,
    /// It forwards to another ID.
    Merged,
    /// All its records have left.
    Retired,
}

impl ChangedCluster {
    fn new(entity: &str, changed_run: u32, stored: StoredId) -> Self {
        let status = match (&stored.merged, &stored.current_id) {
            (Some(_), _) => IdStatus::Merged,
            (None, Some(_)) => IdStatus::Live,
            (None, None) => IdStatus::Retired,
        };
        let golden = stored.golden.into_iter();
        Self {
            entity: entity.to_owned(),
            id: stored.id,
            changed_run,
            status,
            current_id: stored.current_id,
            parent_id: stored.parent_id,
            golden: golden.map(|(name, value, _)| (name, value)).collect(),
            members: stored.members.iter().map(RecordName::to_string).collect(),
        }
    }
}

impl Inspector<'_, '_> {
    /// Up to `count` clusters from this place on that were made, changed, merged or retired.
    pub fn changed_clusters(&mut self, from: &FeedCursor, count: usize) -> Result<FeedPage> {
        // The extra ID says whether there is another page.
        let mut changed = self.store.changed_ids(&from.0, count.saturating_add(1))?;
        let next = (changed.len() > count).then(|| match changed[..count].last() {
            Some(last) => FeedCursor(last.clone()),
            None => from.clone(),
        });
        changed.truncate(count);

        let mut runs_by_entity: BTreeMap<&str, BTreeMap<&str, u32>> = BTreeMap::new();
        for ChangedId { run, entity, id } in &changed {
            runs_by_entity.entry(entity).or_default().insert(id, *run);
        }
        let mut clusters = Vec::new();
        for (entity, runs) in runs_by_entity {
            let ids = Vec::from_iter(runs.keys().copied());
            for stored in self.store.ids(entity, &ids)? {
                let changed_run = runs[stored.id.as_str()];
                clusters.push(ChangedCluster::new(entity, changed_run, stored));
            }
        }
        clusters.sort_by(|a, b| {
            (a.changed_run, &a.entity, &a.id).cmp(&(b.changed_run, &b.entity, &b.id))
        });
        Ok(FeedPage {
            run: self.store.metadata().run,
            clusters,
            next,
        })
    }
}
