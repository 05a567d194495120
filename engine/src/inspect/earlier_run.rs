//! The members of a cluster as an earlier run left them.

use std::collections::BTreeSet;

use idemlink_records::ChangeKind;
use idemlink_rules::Entity;
use idemlink_store::StoreReader;
use serde::Serialize;

use super::Inspector;
use crate::record_names::record_name;
use crate::{Error, InputKind, Result};

/// What [`Inspector::show_after_run`] finds for an ID or a record.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct EarlierClusters {
    /// The run that was asked about.
    pub run: u32,
    /// When that run was made, as RFC 3339 in UTC.
    pub time: String,
    /// The clusters that had the ID or the record, at most one for each entity.
    pub clusters: Vec<EarlierCluster>,
}

/// A cluster as an earlier run left it. The store keeps no earlier values.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct EarlierCluster {
    /// The name of its entity.
    pub entity: String,
    /// Its ID after that run.
    pub id: String,
    /// The ID that was asked for, if that had been merged into this one by then.
    pub forwarded_from: Option<String>,
    /// Its records. There are none if the ID was retired, or not given out yet.
    pub members: Vec<EarlierMember>,
}

/// A record that was in a cluster after an earlier run.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct EarlierMember {
    /// The name that it has now, as `source:record_id`.
    pub name: String,
    /// The ID that it has now, unless it has left or has none.
    pub current_id: Option<String>,
}

/// Returns the time of a run, or refuses the run if the store does not know its members.
pub(crate) fn check_run_is_known(store: &mut StoreReader, run: u32) -> Result<String> {
    let last_run = store.metadata().run;
    let message = match (store.time_of(run)?, store.members_known_from()?) {
        (Some(_), Some(first)) if run < first => format!(
            "run {run} was made by an earlier version, which kept no history of members. Name run \
             {first} or a later one, or use that run's contributing table or a backup."
        ),
        (Some(time), _) => return Ok(time),
        (None, _) => format!(
            "this store has no run {run}, and its last is run {last_run}. Name one that its table \
             idemlink_runs lists."
        ),
    };
    Err(Error::input(InputKind::UnknownName, message))
}

impl Inspector<'_, '_> {
    /// The clusters that had this ID after a run, or else those that had this record.
    pub fn show_after_run(&mut self, id_or_record: &str, run: u32) -> Result<EarlierClusters> {
        let time = check_run_is_known(self.store, run)?;
        let text = id_or_record.trim();
        let mut clusters = Vec::new();
        for entity in &self.rules.entities {
            if self.store.id(&entity.name, text)?.is_some() {
                clusters.push(self.earlier_cluster(entity, text, run)?);
            }
        }
        if clusters.is_empty() {
            clusters = self.earlier_clusters_of_record(text, run)?;
        }
        if clusters.is_empty() {
            let message = format!(
                "`{text}` is neither an ID nor a record that had one after run {run}. Write a \
                 record as source:record_id, with the id that it has now."
            );
            return Err(Error::input(InputKind::UnknownName, message));
        }
        Ok(EarlierClusters {
            run,
            time,
            clusters,
        })
    }

    fn earlier_clusters_of_record(&mut self, text: &str, run: u32) -> Result<Vec<EarlierCluster>> {
        let record = record_name(self.rules, text)
            .map_err(|cause| Error::input(InputKind::UnknownName, cause))?;
        let mut clusters = Vec::new();
        for entity in &self.rules.entities {
            if let Some(id) = self.store.id_after_run(&entity.name, &record, run)? {
                clusters.push(self.earlier_cluster(entity, &id, run)?);
            }
        }
        Ok(clusters)
    }

    /// The cluster that had this ID after a run, or that the ID had been merged into by then.
    fn earlier_cluster(
        &mut self,
        entity: &Entity,
        asked: &str,
        run: u32,
    ) -> Result<EarlierCluster> {
        let mut id = asked.to_owned();
        let mut names = self.store.members_after_run(&entity.name, &id, run)?;
        let mut followed = BTreeSet::new();
        while names.is_empty()
            && followed.insert(id.clone())
            && let Some(target) = self.forward_after_run(entity, &id, run)?
        {
            id = target;
            names = self.store.members_after_run(&entity.name, &id, run)?;
        }

        let mut records = self.store.records(&names)?;
        records.sort_by(|a, b| a.name.cmp(&b.name));
        let mut members = Vec::new();
        for name in &names {
            let position = records.binary_search_by(|record| record.name.cmp(name));
            let record = position.ok().map(|position| &records[position]);
            let held = record.and_then(|record| record.ids_and_reasons.get(&entity.name));
            members.push(EarlierMember {
                name: name.to_string(),
                current_id: held.map(|(id, _)| id.clone()),
            });
        }
        Ok(EarlierCluster {
            entity: entity.name.clone(),
            forwarded_from: (id != asked).then(|| asked.to_owned()),
            id,
            members,
        })
    }

    /// The ID that this one forwarded to after a run, if its last change of status was a merge.
    fn forward_after_run(&mut self, entity: &Entity, id: &str, run: u32) -> Result<Option<String>> {
        let mut target = None;
        for change in self.store.history(&entity.name, id)? {
            if change.id != id || change.run > run {
                continue;
            }
            match change.kind {
                ChangeKind::Merged => target = change.to_id,
                ChangeKind::Restored | ChangeKind::Retired => target = None,
                ChangeKind::Created | ChangeKind::Split | ChangeKind::Moved => {}
            }
        }
        Ok(target)
    }
}
