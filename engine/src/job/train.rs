//! A job's models: what they are, and fitting them again.

use std::path::Path;

use idemlink_model::Description;
use idemlink_pipeline::examples;
use idemlink_pipeline::models::{StoredModels, TruthToLearn};
use idemlink_store::Store;

use super::Job;
use super::options::{RunOptions, RunPurpose};
use crate::clock::{now, this_year};
use crate::error::{Error, InputKind, Result};
use crate::files::read_truth;
use crate::outcome::Outcome;
use crate::stop::Stop;

/// The model behind an entity's `probability`.
#[derive(Debug, Clone, serde::Serialize)]
#[non_exhaustive]
pub struct EntityModel {
    /// The name of the entity.
    pub entity: String,
    /// Whether the model came from the store. If not, it was fitted to the current records.
    pub is_stored: bool,
    /// What the model has learned.
    #[serde(flatten)]
    pub model: Description,
}

impl Outcome {
    /// Returns the models that the run used, one for each entity that has one.
    pub fn models(&self) -> Vec<EntityModel> {
        let mut models = Vec::new();
        for entity in &self.summary().entities {
            if let Some(summary) = &entity.model {
                models.push(EntityModel {
                    entity: entity.name.clone(),
                    is_stored: !summary.is_new,
                    model: summary.model.clone(),
                });
            }
        }
        models
    }
}

impl Job {
    /// Returns the stored models, checked against the rule file's examples. If
    /// one is not stored yet, this reads the sources and fits it in a dry run.
    pub fn models(&self) -> Result<Vec<EntityModel>> {
        let rules = &self.linker.rules;
        if rules.entities.iter().all(|entity| entity.model.is_none()) {
            return Ok(Vec::new());
        }
        let stored = match Store::open(&self.location()?)? {
            Some(mut store) => store.models()?,
            None => Default::default(),
        };
        let mut models = Vec::new();
        for entity in &rules.entities {
            let Some(settings) = &entity.model else {
                continue;
            };
            let Some(model) = StoredModels(&stored).get(rules, entity)? else {
                let options = RunOptions {
                    dry_run: true,
                    ..RunOptions::default()
                };
                return Ok(self.run(options)?.models());
            };
            examples::check_by_model(rules, entity, &model, this_year())?;
            let model = model.describe(settings, &rules.fields);
            models.push(EntityModel {
                entity: entity.name.clone(),
                is_stored: true,
                model,
            });
        }
        Ok(models)
    }

    /// Fits every model to the current records and decisions, and stores it for later runs, unless
    /// this is a dry run. No ID changes: the outcome is that of a dry run with the new models.
    ///
    /// A model keeps what [`train_with_truth`](Self::train_with_truth) taught the stored one.
    pub fn train(&self, options: RunOptions) -> Result<Outcome> {
        self.train_on(TruthToLearn::Earlier, options)
    }

    /// Does what [`train`](Self::train) does, and also learns from a file of true labels, such as
    /// [`evaluate`](Self::evaluate) reads. The labels do not become decisions, and they replace
    /// those of any earlier truth.
    pub fn train_with_truth(
        &self,
        truth: impl AsRef<Path>,
        options: RunOptions,
    ) -> Result<Outcome> {
        let truth = read_truth(self.rules(), &truth.as_ref().into())?;
        self.train_on(TruthToLearn::Given(&truth), options)
    }

    /// Does what [`train`](Self::train) does, but drops what any truth has taught.
    pub fn train_without_truth(&self, options: RunOptions) -> Result<Outcome> {
        self.train_on(TruthToLearn::None, options)
    }

    fn train_on(&self, truth: TruthToLearn, options: RunOptions) -> Result<Outcome> {
        let rules = self.rules();
        if rules.entities.iter().all(|entity| entity.model.is_none()) {
            let message = format!(
                "{}: no rule reads `probability`, so there is no model to train. \
                 Add one such as: match.likely = \"probability >= cut\"",
                rules.path().display()
            );
            return Err(Error::input(InputKind::Usage, message));
        }
        let location = self.location()?;
        let stores_models = !options.dry_run;
        let stop = options.stop;
        let _lock = stores_models.then(|| location.lock()).transpose()?;
        let options = RunOptions {
            dry_run: true,
            ..options
        };
        let outcome = self.run_with(options, RunPurpose::Train(truth))?;
        if !stores_models {
            return Ok(outcome);
        }

        // Renames that name no record come from the rule file's `renamed_from`.
        let renames = &outcome.resolution.renames;
        if renames.iter().any(|step| step.records.is_empty()) {
            let cause = "the store does not have the names of `renamed_from` yet. \
                         Run the job first, and then train.";
            return Err(Error::input(InputKind::NeedsRun, cause));
        }
        if !stop.is_none_or(Stop::may_commit) {
            return Err(Error::Stopped);
        }
        Store::create(&location)?.save_models(&outcome.resolution.state.models, &now())?;
        Ok(outcome)
    }
}
