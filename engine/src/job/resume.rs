//! Where a run starts from: the store, and what the output folder and a prior table know beyond it.

use std::collections::BTreeSet;
use std::path::Path;

use idemlink_pipeline::continuity::erasure::keep_migrated_ids;
use idemlink_pipeline::continuity::renaming;
use idemlink_pipeline::counter::{beyond_updates, raise_floor};
use idemlink_pipeline::history::History;
use idemlink_pipeline::intake::Import;
use idemlink_pipeline::versions::VersionReader;
use idemlink_records::{Decision, Erasure, RecordName, RunMetadata, State};
use idemlink_rules::{Mode, Rules};
use idemlink_store::{Location, Store};
use idemlink_tables::Place;

use super::folder::Folder;
use super::folder_guards::Lag;
use super::recovery::Recovery;
use super::update_mark::UpdateMark;
use crate::error::{Error, Result};
use crate::outcome::Outcome;
use crate::whole_run::prior_preparer;

/// How the store stands to the output folder and to the rule file. This is known before the store's
/// records are loaded, and decides how many of them must be.
pub(super) struct Resumption<'a> {
    rules: &'a Rules,
    /// A job without an output folder has no sign that its store lags.
    folder: Option<&'a Folder>,
    /// Set if the output folder has seen a run that the store has not.
    lag: Option<Lag>,
    /// The recovery file of a later run than the store's last, if one was found.
    recovery: Option<Recovery>,
    /// The store's erasures.
    erasures: Vec<Erasure>,
    /// Set if the rule file has a `renamed_from` that the store has not taken yet.
    has_renamings: bool,
    /// The last update that the output folder has noted, if the store lacks it.
    lost_update: Option<UpdateMark>,
    /// The fields that only updates have given some source values for.
    pub updated_fields: Vec<String>,
}

/// The history that a run starts from.
pub(super) struct Resumed<'a> {
    pub history: History<'a>,
    /// What only a recovery from the output folder would keep, each as a phrase.
    pub losses: Vec<String>,
}

impl<'a> Resumption<'a> {
    /// Compares the store with the output folder. It looks for a recovery file there if the store
    /// lags, and beside the `prior` table if there is one. The later of the two is kept.
    pub fn new(
        rules: &'a Rules,
        folder: Option<&'a Folder>,
        mut store: Option<&mut Store>,
        prior: Option<&Path>,
    ) -> Result<Self> {
        let (metadata, entities, erasures) = match &mut store {
            Some(store) => store.read(|store| {
                Ok((
                    store.metadata().clone(),
                    store.entity_names(),
                    store.erasures()?,
                ))
            })?,
            None => (RunMetadata::default(), Vec::new(), Vec::new()),
        };
        let (lost_update, lag) = match folder {
            Some(folder) => (
                folder.lost_update(store.as_deref_mut())?,
                folder.lag(rules, store, metadata.run)?,
            ),
            None => (None, None),
        };
        let mut recovery = None;
        if let Some(folder) = folder.filter(|_| lag.is_some()) {
            recovery = Recovery::beside(&Place::Path(folder.path.join("contributing")), rules)?;
        }
        if let Some(prior) = prior {
            let known_run = lag
                .as_ref()
                .map_or(0, |lag| lag.folder_run.run)
                .max(metadata.run);
            let later = Recovery::beside(&prior.into(), rules)?.filter(|found| {
                found.run() > known_run || recovery.is_none() && found.run() > metadata.run
            });
            recovery = later.or(recovery);
        }
        let has_renamings = !renaming::pending(rules, &metadata, &entities, &erasures)?.is_empty();
        Ok(Self {
            rules,
            folder,
            lag,
            recovery,
            erasures,
            has_renamings,
            lost_update,
            updated_fields: metadata.updated_columns.into_values().flatten().collect(),
        })
    }

    /// Whether the run needs every stored record's values, and not just those that changed under
    /// their names.
    pub fn needs_all_values(&self) -> bool {
        self.has_renamings || self.recovery.is_some()
    }

    /// Returns the rules by which to read the sources. They give rows the ids that erasures from an
    /// older format of store know them by.
    pub fn rules_for_reading(&self) -> Rules {
        let mut rules = self.rules.clone();
        let erasures = match &self.recovery {
            Some(recovery) => recovery.erasures(),
            None => &self.erasures,
        };
        keep_migrated_ids(&mut rules, erasures);
        rules
    }

    /// Moves the store's counters past all that the output folder has shown, and tells a prior
    /// table of them. Consumers tell runs by their numbers and clusters by their IDs, so neither
    /// ever goes back, even by force.
    pub fn advance_counters(&self, metadata: &mut RunMetadata, mut import: Option<&mut Import>) {
        let Self {
            rules,
            folder,
            lag,
            recovery,
            lost_update,
            ..
        } = self;
        if let Some(import) = &mut import {
            import.is_recovery = lag.is_some() || recovery.is_some();
        }
        metadata.run = metadata.run.max(recovery.as_ref().map_or(0, Recovery::run));
        metadata.run = metadata
            .run
            .max(lost_update.as_ref().map_or(0, |mark| mark.run));
        let Some(folder) = folder else { return };
        let last_ids = match lag {
            Some(lag) => folder.last_ids(rules, &lag.folder_run),
            None if import.is_some() || lost_update.is_some() => {
                folder.last_ids(rules, &folder.last_run())
            }
            None => return,
        };
        metadata.run = metadata
            .run
            .max(lag.as_ref().map_or(0, |lag| lag.folder_run.run));
        for entity in &rules.entities {
            let Some(last_id) = last_ids.get(&entity.name) else {
                continue;
            };
            // Updates may have given out IDs since, which only the lost store knew.
            if rules
                .sources
                .iter()
                .any(|source| source.mode == Mode::Upsert)
            {
                raise_floor(metadata, entity, &beyond_updates(entity, last_id));
            } else if lag.is_some() {
                raise_floor(metadata, entity, last_id);
            }
            if let Some(import) = &mut import {
                import.note_last_id(entity, last_id);
            }
        }
    }

    /// Builds the history: it applies the rule file's renamings, forgets records, and adds what the
    /// recovery file knows. Most of that file fits only the output folder's IDs, so it is restored
    /// only if the run adopts a prior table. Its erasures are always restored.
    pub fn resume<'s>(
        &mut self,
        stored: &'s State,
        decisions: &'s [Decision],
        forget: &[RecordName],
        import: Option<&Import>,
    ) -> Result<Resumed<'s>> {
        let mut history = History::new(stored, decisions);
        history.follow_renamings(self.rules)?;
        let mut resumed = Resumed {
            history,
            losses: Vec::new(),
        };
        if forget.is_empty() && self.recovery.is_none() {
            return Ok(resumed);
        }
        let history = &mut resumed.history;
        let preparer = prior_preparer(self.rules, history);
        let metadata = history.state.metadata.clone();
        let version_reader = VersionReader::new(self.rules, &preparer, &metadata);
        let mut names: BTreeSet<RecordName> = forget.iter().cloned().collect();
        if let Some(recovery) = &self.recovery {
            names.extend(recovery.restore_erasures(
                history,
                version_reader,
                import.map(|import| &import.table),
            ));
        }
        history.erased = history.forget(version_reader, &names);
        match self.recovery.take() {
            Some(recovery) if import.is_some() => recovery.restore(history),
            Some(recovery) => resumed.losses = recovery.losses(history),
            None => {}
        }
        if !forget.is_empty() {
            history.count_partial_run();
        }
        Ok(resumed)
    }

    /// Turns an input error into a refusal if the store lags. Attached rows can name IDs that such
    /// a store never had, and then the store is at fault, not the rows.
    pub fn blame_lagging_store(&self, store: &Location, error: Error) -> Error {
        match (self.folder.zip(self.lag.as_ref()), error) {
            (Some((folder, lag)), Error::Input(cause)) => Error::Refused(vec![
                folder.lost_ids_objection(store, lag),
                format!(
                    "even with the option `force`, that store cannot take the sources:\n    {cause}"
                ),
            ]),
            (_, error) => error,
        }
    }

    /// Adds the objections to a store that is behind the output folder. `start` is the state that
    /// the run resumed.
    pub fn object_to_lag(
        &self,
        store: &Location,
        start: &State,
        outcome: &mut Outcome,
        has_adopted: bool,
    ) {
        let Some((folder, lag)) = self.folder.zip(self.lag.as_ref()) else {
            if let Some(mark) = self.lost_update.as_ref().filter(|_| !has_adopted) {
                let objections = &mut outcome.resolution.summary.objections;
                objections.push(mark.objection(store));
            }
            return;
        };
        let objection = if has_adopted {
            folder.old_prior_objection(self.rules, store, lag, outcome)
        } else {
            Some(folder.lost_ids_objection(store, lag))
        };
        if objection.is_some() {
            outcome.losses.push(String::from(
                "the IDs that only the output folder has, whose clusters would get new ones",
            ));
        }
        let objections = &mut outcome.resolution.summary.objections;
        objections.extend(objection);
        objections.extend(lag.losses(self.rules, start));
    }
}
