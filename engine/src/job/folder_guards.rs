//! The guards that compare a run with its output folder. The folder can show that the store was
//! lost or restored from a backup, which would change the IDs that others have seen.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use idemlink_pipeline::intake::Import;
use idemlink_records::{RecordIx, State};
use idemlink_rules::{Mode, Origin, Rules};
use idemlink_store::{Location, Store};
use idemlink_tables::Place;

use super::folder::{AttachedCount, Folder, FolderRun};
use super::{Job, datapackage};
use crate::error::{Error, InputKind, Result};
use crate::files::{expand_path, read_prior, source_files};
use crate::outcome::Outcome;
use crate::report;

impl Job {
    /// Refuses an update to a store that is behind the output folder, as it would give IDs out again.
    /// No force helps, since only a run can recover those IDs.
    pub(crate) fn check_store_is_not_behind(&self, mut store: Option<&mut Store>) -> Result<()> {
        let Some(folder) = self.folder()? else {
            return Ok(());
        };
        let stored_run = match &mut store {
            Some(store) => store.version()?.map_or(0, |version| version.run()),
            None => 0,
        };
        let location = self.location()?;
        let lost_update = folder.lost_update(store.as_deref_mut())?;
        let objection = match (folder.lag(self.rules(), store, stored_run)?, lost_update) {
            (Some(lag), _) => format!("{} in a run.", folder.lost_ids_objection(&location, &lag)),
            (None, Some(mark)) => mark.objection(&location),
            (None, None) => return Ok(()),
        };
        let message = format!("nothing was changed, since {objection}");
        Err(Error::input(InputKind::NeedsRun, message))
    }
}

impl Folder {
    /// Returns the names of the files that an outcome gives, unless one would replace a source's file.
    pub fn files_of(&self, rules: &Rules, outcome: &Outcome) -> Result<Vec<String>> {
        let tables = outcome.table_names().map(|table| self.file_name(table));
        let others = [datapackage::FILE, report::FILE].map(String::from);
        let files = Vec::from_iter(tables.chain(others));
        self.check_replaces_no_source(rules, &files)?;
        Ok(files)
    }

    fn check_replaces_no_source(&self, rules: &Rules, outputs: &[String]) -> Result<()> {
        let outputs: Vec<PathBuf> = outputs
            .iter()
            .filter_map(|name| self.path.join(name).canonicalize().ok())
            .collect();
        for source in rules.all_sources() {
            let Origin::Files(template) = &source.origin else {
                continue;
            };
            if !matches!(expand_path(rules, template), Ok(Place::Path(_))) {
                continue;
            }
            for file in source_files(rules, source, template).unwrap_or_default() {
                if let Place::Path(path) = &file.place
                    && path
                        .canonicalize()
                        .is_ok_and(|path| outputs.contains(&path))
                {
                    let message = format!(
                        "{}: an output would replace this file of source `{}`. \
                         Choose another output folder.",
                        file.place, source.name
                    );
                    return Err(Error::input(InputKind::Usage, message));
                }
            }
        }
        Ok(())
    }

    /// Returns how the store lags behind the runs that this folder has seen, if it does.
    pub fn lag(
        &self,
        rules: &Rules,
        mut store: Option<&mut Store>,
        stored_run: u32,
    ) -> Result<Option<Lag>> {
        let folder_run = self.last_run();
        let run = folder_run.run;
        let stored_time = match &mut store {
            Some(store) => store.time_of(run)?,
            None => None,
        };
        let description = if stored_run == 0 && (run > 0 || self.contributing().is_some()) {
            String::from("is missing or empty")
        } else if stored_run < run {
            format!("ends at run {stored_run}, before run {run}")
        } else if folder_run.time.is_some() && stored_time != folder_run.time {
            format!("is not the one that made its run {run}")
        } else if run == 0
            && let Some(store) = store
            && let Some(id) = self.id_unknown_to(rules, store)?
        {
            format!("never gave out its {id}")
        } else {
            return Ok(None);
        };
        Ok(Some(Lag {
            description,
            folder_run,
        }))
    }

    /// Reads the folder's tables as a prior table, if they are there and can be read.
    fn read_as_prior(&self, rules: &Rules) -> Option<Import> {
        let path = self.contributing()?;
        read_prior(rules, &path.as_path().into()).ok()
    }

    /// Returns an entity's highest ID in the folder's tables, if the store lacks it. Without a
    /// summary, that is the only sign of a later run.
    fn id_unknown_to(&self, rules: &Rules, store: &mut Store) -> Result<Option<String>> {
        let Some(tables) = self.read_as_prior(rules) else {
            return Ok(None);
        };
        for entity in &rules.entities {
            let Some(id) = tables.highest_shown(entity) else {
                continue;
            };
            let names = [&entity.name]
                .into_iter()
                .chain(entity.renamed_from.as_ref().map(|old| &old.name));
            let found = store.read(|store| {
                names
                    .map(|name| store.id(name, &id))
                    .collect::<Result<Vec<_>, _>>()
            })?;
            if found.iter().all(Option::is_none) {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    /// Returns the highest ID that this folder has shown of each entity, where that can be told.
    pub fn last_ids(&self, rules: &Rules, folder_run: &FolderRun) -> BTreeMap<String, String> {
        let renames = rules.renames();
        if !folder_run.last_ids.is_empty() {
            return folder_run
                .last_ids
                .iter()
                .map(|(entity, id)| (renames.entity(entity), id.clone()))
                .collect();
        }
        // Without a summary that says so, the tables must tell.
        let Some(tables) = self.read_as_prior(rules) else {
            return BTreeMap::new();
        };
        rules
            .entities
            .iter()
            .map(|entity| (entity.name.clone(), tables.highest_id(entity)))
            .collect()
    }

    /// Returns the objection to a run that adopts no prior table although its store lags. It would
    /// give this folder's clusters other IDs.
    pub fn lost_ids_objection(&self, store: &Location, lag: &Lag) -> String {
        let evidence;
        let prior_table;
        if let Some(table) = self.contributing() {
            evidence = format!("{} holds IDs", table.display());
            prior_table = table.display().to_string();
        } else {
            evidence = format!("{} has given out IDs", self.path.display());
            prior_table = String::from("and the last contributing table");
        }
        format!(
            "{evidence}, but the store {store} {}. \
             Restore the store, or keep the IDs with the option `prior` {prior_table}",
            lag.description,
        )
    }

    /// Objects if a prior table is older than this folder, so that an ID which the folder shows
    /// would be lost.
    pub fn old_prior_objection(
        &self,
        rules: &Rules,
        store: &Location,
        lag: &Lag,
        outcome: &Outcome,
    ) -> Option<String> {
        let table = self.contributing()?;
        Some(format!(
            "{} holds the ID {}, which the prior table lacks, and the store {store} {}. \
             Keep the IDs with the option `prior` {0}",
            table.display(),
            unknown_id(rules, &table, outcome)?,
            lag.description,
        ))
    }
}

/// A store that is behind its output folder.
pub(super) struct Lag {
    /// What is wrong, as the end of a sentence that starts with "the store".
    description: String,
    pub folder_run: FolderRun,
}

impl Lag {
    /// Returns an objection for the attached rows and the erasures that the folder counted and
    /// `stored` lacks even after a recovery. Losing them would put people on a list again.
    pub fn losses(&self, rules: &Rules, stored: &State) -> Vec<String> {
        let mut objections = Vec::new();
        for AttachedCount { name, rows } in &self.folder_run.attached {
            if !rules
                .source(name)
                .is_some_and(|source| source.mode == Mode::Upsert)
            {
                continue;
            }
            let lost = rows.saturating_sub(stored.attached.of_source(name).len());
            if lost > 0 {
                objections.push(format!(
                    "the store lacks {lost} of the {rows} rows that the upsert source `{name}` \
                     had attached, and what they said would no longer hold. \
                     First put them into its file again."
                ));
            }
        }
        let lost = self
            .folder_run
            .forgotten
            .saturating_sub(stored.erasures.len());
        if lost > 0 {
            objections.push(format!(
                "the store lacks {lost} of the erasures, so those records would come back. \
                 Forget them again afterwards."
            ));
        }
        objections
    }
}

/// Returns an ID of a folder's contributing table that is in no ledger of the outcome.
fn unknown_id(rules: &Rules, contributing: &Path, outcome: &Outcome) -> Option<String> {
    let shown = read_prior(rules, &contributing.into()).ok()?;
    outcome.resolution.state.entities.iter().find_map(|entity| {
        let known: HashSet<&str> = entity.ledger.ids.iter().collect();
        let column = shown.table.positions_of(&[format!("{}_id", entity.name)])[0]?;
        let mut ids =
            RecordIx::all(shown.table.len()).flat_map(|record| shown.table.texts(record, column));
        ids.find(|id| !known.contains(id)).map(str::to_owned)
    })
}
