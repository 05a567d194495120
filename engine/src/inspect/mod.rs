//! Questions about the last run, answered from the few records that they concern.
//!
//! [`Job::inspect`](crate::Job::inspect) lends an [`Inspector`]. Its methods read those records
//! from the store, prepare them as the run did, and return plain values that can be serialized: a
//! [`ClusterView`] of one cluster, an [`Explanation`] of a pair, the review [`Queue`], or the
//! [`PendingEffect`] of decisions that no run has applied yet.

mod audit;
mod cause;
mod cleaning;
mod cluster;
mod decisions;
mod earlier_run;
mod excerpt;
mod explain;
mod feed;
mod joins;
mod links;
mod outcomes;
mod outreach;
mod overrides;
mod pending;
mod queue;
mod records;
mod rivals;
mod runs;
mod whole_runs;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use idemlink_model::Model;
use idemlink_pipeline::fingerprint::fingerprint;
use idemlink_pipeline::models::StoredModels;
use idemlink_pipeline::prepare::Preparer;
use idemlink_records::Decision;
use idemlink_rules::{Entity, OnePer, Rules, suggestion};
use idemlink_store::{Store, StoreReader};
use serde::Serialize;

use crate::{Error, InputKind, Linker, Result};
pub use audit::AuditView;
pub use cause::Cause;
pub use cluster::{ClusterSummary, ClusterView, GoldenValue, IdChange, SearchResult};
pub(crate) use decisions::latest_on_pairs;
pub use decisions::{DecisionView, Edit};
pub(crate) use earlier_run::check_run_is_known;
pub use earlier_run::{EarlierCluster, EarlierClusters, EarlierMember};
pub use explain::{EntityExplanation, Explanation};
pub use feed::{ChangedCluster, FeedCursor, FeedPage, IdStatus};
pub use joins::JoinConflict;
pub use links::Link;
pub use outcomes::{RuleOutcome, TestOutcome};
pub use outreach::{AttachedView, ExportStatus, Outreach};
pub use overrides::OverrideView;
pub use pending::{PendingEffect, PreviewCluster};
pub use queue::{Queue, QueuedPair};
pub use records::{FieldView, Membership, RawRecord, RecordView};
pub use rivals::{Rival, RivalFit};
pub use runs::{FailedRun, RunView};

/// A consistent view of a job's store, read by the current rule file. See
/// [`Job::inspect`](crate::Job::inspect).
pub struct Inspector<'a, 'r> {
    linker: &'a Linker,
    /// The linker's rules.
    pub(crate) rules: &'a Rules,
    pub(crate) store: &'a mut StoreReader<'r>,
    /// The decision log. Like the fields below, it is loaded when it is first needed.
    log: Option<Vec<Decision>>,
    /// The stored models that fit the current rules, by the name of their entity.
    models: Option<BTreeMap<String, Arc<Model>>>,
    preparer: OnceCell<Preparer>,
}

/// A job's sources, fields and entities, and where it stands.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Overview {
    /// The number of the last run.
    pub run: u32,
    /// When that run was made, as RFC 3339 in UTC.
    pub time: String,
    /// The names of the sources.
    pub sources: Vec<String>,
    /// The names of the fields, in the rule file's order.
    pub fields: Vec<String>,
    /// The entities, with each parent before its children.
    pub entities: Vec<EntityOverview>,
    /// How many decisions wait for the next run.
    pub pending: usize,
    /// How many overrides do.
    pub pending_overrides: usize,
    /// Whether a source reuses its ids, so that a name from an earlier run may be another record's
    /// now.
    pub renumbers: bool,
}

/// One entity, as the rule file defines it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct EntityOverview {
    /// The entity's name.
    pub name: String,
    /// The name of its parent entity, if it has one.
    pub within: Option<String>,
    /// The field, or `source`, of which no two records of a cluster may have the same value.
    pub one_per: Option<String>,
    /// The fields that its match rules read.
    pub fields: Vec<String>,
    /// Whether a rule reads `probability`, so that there is a model to train.
    pub has_model: bool,
}

/// Lends `work` an inspector within one read of the store. It fails if there has been no run.
pub(crate) fn open<T>(
    linker: &Linker,
    store: Option<Store>,
    work: impl FnOnce(&mut Inspector) -> Result<T>,
) -> Result<T> {
    let mut store = store.ok_or_else(Error::no_run)?;
    store.read(|store| {
        if store.metadata().run == 0 {
            return Ok(Err(Error::no_run()));
        }
        Ok(work(&mut Inspector::new(linker, store)))
    })?
}

impl EntityOverview {
    fn new(rules: &Rules, entity: &Entity) -> Self {
        let within = entity.within.map(|parent| &rules.entities[parent].name);
        let one_per = entity.one_per.map(|one_per| match one_per {
            OnePer::Source => String::from("source"),
            OnePer::Field(field) => rules.fields[field].name.clone(),
        });
        let matched = entity.fields_matched().into_iter();
        let fields = matched.map(|field| rules.fields[field].name.clone());
        Self {
            name: entity.name.clone(),
            within: within.cloned(),
            one_per,
            fields: fields.collect(),
            has_model: entity.model.is_some(),
        }
    }
}

impl<'a, 'r> Inspector<'a, 'r> {
    pub(crate) fn new(linker: &'a Linker, store: &'a mut StoreReader<'r>) -> Self {
        Self {
            linker,
            rules: &linker.rules,
            store,
            log: None,
            models: None,
            preparer: OnceCell::new(),
        }
    }

    /// Describes the job and its last run.
    pub fn overview(&mut self) -> Result<Overview> {
        let rules = self.rules;
        let run = self.store.metadata().run;
        let applied_count = self.store.metadata().decisions_seen;
        let pending = self.store.decision_count()?.saturating_sub(applied_count);
        let sources = rules.sources.iter().map(|source| source.name.clone());
        let entities = rules
            .entities
            .iter()
            .map(|entity| EntityOverview::new(rules, entity));
        Ok(Overview {
            run,
            time: self.store.time_of(run)?.unwrap_or_default(),
            sources: sources.collect(),
            fields: rules.field_names(),
            entities: entities.collect(),
            pending,
            pending_overrides: self
                .store
                .override_count()?
                .saturating_sub(self.store.metadata().overrides_seen),
            renumbers: !self.store.metadata().renumbering.is_empty(),
        })
    }

    pub(crate) fn entity(&self, name: &str) -> Result<&'a Entity> {
        self.rules.entity(name).ok_or_else(|| {
            let names = self
                .rules
                .entities
                .iter()
                .map(|entity| entity.name.as_str());
            let choices = suggestion(name, names);
            Error::input(
                InputKind::UnknownName,
                format!("unknown entity `{name}`; {choices}"),
            )
        })
    }

    /// The stored model of an entity, if it has one that fits its rules.
    fn model(&mut self, entity: &Entity) -> Result<Option<Arc<Model>>> {
        if entity.model.is_some() && self.models.is_none() {
            let stored = self.store.models()?;
            let mut models = BTreeMap::new();
            for entity in &self.rules.entities {
                if let Some(model) = StoredModels(&stored).get(self.rules, entity)? {
                    models.insert(entity.name.clone(), model.into());
                }
            }
            self.models = Some(models);
        }
        Ok(self
            .models
            .as_ref()
            .and_then(|models| models.get(&entity.name).cloned()))
    }

    /// Whether the fields, or the rules or the model of any entity, are no longer those of the last run.
    pub fn rules_changed(&mut self) -> Result<bool> {
        for entity in &self.rules.entities {
            if self.has_changed(entity)? {
                return Ok(true);
            }
        }
        Ok(self.store.field_names() != self.rules.field_names())
    }

    /// Whether the entity's rules or model are no longer those of the last run.
    fn has_changed(&mut self, entity: &Entity) -> Result<bool> {
        let model = self.model(entity)?;
        let current = fingerprint(self.rules, entity, model.as_deref());
        Ok(self.store.fingerprint(&entity.name) != Some(current))
    }
}
