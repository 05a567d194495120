//! What all changes to one version of a store share, and is loaded once.

use std::collections::BTreeMap;

use idemlink_blocking::signature;
use idemlink_fields::CLEANING_VERSION;
use idemlink_pipeline::budgets;
use idemlink_pipeline::fingerprint::field_settings;
use idemlink_pipeline::fitted::{Fitted, ReviewRules};
use idemlink_pipeline::guards::counts::Counts;
use idemlink_pipeline::models::{Models, StoredModels};
use idemlink_pipeline::prepare::Preparer;
use idemlink_pipeline::statistics::TableStatistics;
use idemlink_records::{Erasure, RunMetadata};
use idemlink_rules::{Condition, Rules, Test};
use idemlink_store::{Index, StoreReader, Version};
use serde::{Deserialize, Serialize};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use super::{Halt, require};
use crate::clock::this_year;
use crate::linker::Linker;

/// What the index keeps of the whole state, since no slice shows it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Notes {
    /// The [`settings_digest`] of the run.
    pub settings: u64,
    pub counts: Counts,
    /// For each entity of the rules, the number of its next new ID.
    pub next_numbers: Vec<u128>,
    /// By entity, at most so many records are read by its model.
    pub model_records: BTreeMap<String, usize>,
    /// Set if no run made the index. The rule file may then have edits that the store has not taken, so
    /// nothing may be committed by it.
    #[serde(default)]
    pub is_for_reading: bool,
}

impl Notes {
    pub fn of(index: &Index) -> Option<Self> {
        serde_json::from_str(index.notes()).ok()
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string(self).expect("notes are plain data")
    }

    pub fn records(&self) -> usize {
        self.counts.records.values().sum()
    }
}

/// A digest of all that decides a result, beside the records, the history and the crowded values.
pub(super) fn settings_digest(
    linker: &Linker,
    metadata: &RunMetadata,
    models: &BTreeMap<String, String>,
) -> u64 {
    let fields = &linker.rules.fields;
    let notations = metadata.sources.iter();
    let notations = notations.map(|(name, source)| (name, &source.notations));
    let models = models.values().map(|json| xxh3_64(json.as_bytes()));
    let settings = json!([
        env!("CARGO_PKG_VERSION"),
        CLEANING_VERSION,
        this_year(),
        // The signatures of another build may differ.
        signature("any text"),
        linker.portable,
        // The rule file may only name the files of some of these settings.
        Vec::from_iter(fields.iter().map(|field| field_settings(fields, field))),
        Vec::from_iter(notations),
        Vec::from_iter(models),
    ]);
    xxh3_64(settings.to_string().as_bytes())
}

/// The rules with a run's statistics and models. It is `None` if some records cannot be linked
/// without all the others, or a model is missing.
pub(crate) fn fit(
    rules: &Rules,
    metadata: &RunMetadata,
    stored: &BTreeMap<String, String>,
) -> Option<Fitted> {
    let mut models = Vec::new();
    for entity in &rules.entities {
        let mut tests = entity.conditions().flat_map(Condition::tests);
        let model = StoredModels(stored).existing(rules, entity);
        if tests.any(Test::needs_every_record) || (entity.model.is_some() && model.is_none()) {
            return None;
        }
        models.push(model);
    }
    let preparer = Preparer::new(rules, TableStatistics::of_run(metadata));
    let budgets = budgets::of(rules, false);
    Some(Fitted::new(
        rules,
        ReviewRules::All,
        preparer.clone(),
        preparer,
        models,
        budgets,
    ))
}

/// One version of a store, ready for work on slices of it.
pub(crate) struct Context {
    pub(super) version: Version,
    pub fitted: Fitted,
    pub(super) notes: Notes,
    pub(super) index: Index,
    pub(super) erasures: Vec<Erasure>,
}

impl Context {
    /// Whether the store is as this context knows it, but for new decisions.
    pub fn is_of(&self, version: &Version) -> bool {
        self.version.has_state_of(version)
    }

    /// Returns the store's version when this context last saw it.
    pub fn version(&self) -> &Version {
        &self.version
    }

    /// Returns how many records the store has.
    pub fn record_count(&self) -> usize {
        self.notes.records()
    }

    /// Catches up with the store. From an `earlier` context of the same rules, it keeps all that is
    /// still valid. After updates and decisions, that is nearly everything.
    pub fn load(
        linker: &Linker,
        store: &mut StoreReader,
        earlier: Option<Self>,
    ) -> Result<Self, Halt> {
        let version = store.version()?;
        let version = version.ok_or(Halt::NeedsWholeRun("the job has not run"))?;
        let mut context = match earlier {
            Some(context) if context.is_of(&version) => context,
            Some(context) => context.follow(linker, store, &version)?,
            None => Self::new(linker, store, &version)?,
        };
        context.version = version;
        context.reset_statistics(store.metadata());
        Ok(context)
    }

    fn new(linker: &Linker, store: &mut StoreReader, version: &Version) -> Result<Self, Halt> {
        let (index, notes) = load_index(store, None)?;
        let models = store.models()?;
        let is_unchanged = notes.settings == settings_digest(linker, store.metadata(), &models);
        require(is_unchanged, "the rules or a model have changed")?;
        let fitted = fit(&linker.rules, store.metadata(), &models);
        Ok(Self {
            version: version.clone(),
            fitted: fitted.ok_or(Halt::NeedsWholeRun("a rule needs every record"))?,
            notes,
            index,
            erasures: store.erasures()?,
        })
    }

    /// Moves on to a later run.
    fn follow(
        self,
        linker: &Linker,
        store: &mut StoreReader,
        version: &Version,
    ) -> Result<Self, Halt> {
        let built_in = self.index.built_in();
        let (index, notes) = load_index(store, Some(self.index))?;
        // A run that renames or forgets anything builds the index anew.
        let is_continued = index.built_in() == built_in
            && notes.settings == self.notes.settings
            && version.has_models_of(&self.version);
        if !is_continued {
            return Self::new(linker, store, version);
        }
        Ok(Self {
            notes,
            index,
            erasures: store.erasures()?,
            ..self
        })
    }

    /// Makes both preparers those of the stored run, whatever an earlier change has left there.
    fn reset_statistics(&mut self, metadata: &RunMetadata) {
        let statistics = &self.fitted.preparer.statistics;
        if statistics.crowded != metadata.crowded || !statistics.newly_crowded.is_empty() {
            let stored = TableStatistics::of_run(metadata);
            self.fitted.preparer = self.fitted.preparer.with_statistics(stored);
        }
        self.fitted.prior = self.fitted.preparer.clone();
    }
}

fn load_index(store: &mut StoreReader, earlier: Option<Index>) -> Result<(Index, Notes), Halt> {
    let index = store.index(store.metadata().run, earlier)?;
    let index = index.ok_or(Halt::NeedsWholeRun(
        "the store has no index of its last run",
    ))?;
    let notes = Notes::of(&index).ok_or(Halt::NeedsWholeRun("the index is damaged"))?;
    Ok((index, notes))
}
