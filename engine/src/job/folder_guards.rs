//! What the output folder can tell of an accident.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use idemlink_records::{ChangeKind, RecordIx, State};
use idemlink_rules::{Mode, Origin, Rules};
use idemlink_store::{Location, Store};
use idemlink_tables::Place;

use super::folder::{Folder, Held, HeldRows};
use crate::input::{expand_path, read_prior, source_files};
use crate::{Error, Outcome, Result};

impl Folder {
    /// No output may take the place of a source's file.
    pub fn spare_sources(&self, rules: &Rules, outputs: &[String]) -> Result<()> {
        let outputs: Vec<PathBuf> =
            outputs.iter().filter_map(|name| self.path.join(name).canonicalize().ok()).collect();
        let is_output = |place: &Place| matches!(place, Place::Path(path) if path.canonicalize().is_ok_and(|path| outputs.contains(&path)));
        for source in rules.all_sources() {
            if let Origin::Files(template) = &source.origin
                && matches!(expand_path(rules, template), Ok(Place::Path(_)))
                && let Some(file) =
                    source_files(rules, template).into_iter().flatten().find(|file| is_output(&file.place))
            {
                let (place, source) = (file.place, &source.name);
                return Err(Error::Input(format!(
                    "{place}: an output would replace this file of source `{source}`. Choose another output folder."
                )));
            }
        }
        Ok(())
    }

    /// How the store falls short of the runs that this folder has seen, if it does.
    pub fn lag(&self, store: Option<&mut Store>, stored_run: u32) -> Result<Option<Lag>> {
        let held = self.held();
        let time = store.map(|store| store.time_of(held.run)).transpose()?.flatten();
        let state = match stored_run {
            0 if held.run > 0 || self.contributing().is_some() => String::from("is missing or empty"),
            run if run < held.run => format!("ends at run {run}, before run {}", held.run),
            _ if held.time.is_some() && time != held.time => format!("is not the one that made its run {}", held.run),
            _ => return Ok(None),
        };
        Ok(Some(Lag { state, held }))
    }

    /// A store that lags would give this folder's IDs to other clusters.
    /// A run that has `adopted` a prior table may go ahead, unless it does just that.
    pub fn forgotten_ids(
        &self,
        rules: &Rules,
        store: &Location,
        lag: &Lag,
        adopted: Option<&Outcome>,
    ) -> Option<String> {
        let table = self.contributing();
        let holds = match (adopted, &table) {
            (Some(outcome), _) => {
                format!("holds the ID {}, which would go to other records", reused_id(rules, table.as_ref()?, outcome)?)
            }
            (None, Some(_)) => String::from("holds IDs"),
            (None, None) => String::from("has given out IDs"),
        };
        Some(format!(
            "{} {holds}, but the store {store} {}. Restore the store, or keep the IDs with --prior {}",
            table.as_ref().unwrap_or(&self.path).display(),
            lag.state,
            table
                .as_ref()
                .map_or_else(|| String::from("and the last contributing table"), |path| path.display().to_string()),
        ))
    }
}

pub(super) struct Lag {
    state: String,
    pub held: Held,
}

impl Lag {
    /// What no prior table brings back, and whose loss would put people on a list again.
    pub fn losses(&self, rules: &Rules, stored: &State) -> Vec<String> {
        let upserts =
            self.held.attached.iter().filter(|own| rules.source(&own.name).is_some_and(|own| own.mode == Mode::Upsert));
        let rows = upserts.filter_map(|HeldRows { name, rows }| {
            let lost = rows.saturating_sub(stored.attached.keys().filter(|row| row.source == *name).count());
            (lost > 0).then(|| {
                format!(
                    "the store lacks {lost} of the {rows} rows that the upsert source `{name}` had attached, and what they \
                     said would no longer hold. First put them into its file again."
                )
            })
        });
        let lost = self.held.forgotten.saturating_sub(stored.forgotten.len());
        let erasures = (lost > 0).then(|| {
            format!("the store lacks {lost} of the erasures, so those records would come back. Forget them again afterwards.")
        });
        rows.chain(erasures).collect()
    }
}

/// An ID that is new in the outcome, and that a folder's tables gave to none of the same records.
fn reused_id(rules: &Rules, contributing: &Path, outcome: &Outcome) -> Option<String> {
    let held = read_prior(rules, &contributing.into()).ok()?;
    outcome.state.entities.iter().zip(&outcome.results).find_map(|(entity, result)| {
        let column = held.table.positions_of(&[format!("{}_id", entity.name)])[0]?;
        let mut is_shared: HashMap<&str, bool> =
            held.old_ids.iter().filter(|old| old.entity == entity.name).map(|old| (old.id.as_str(), false)).collect();
        for (before, now) in held.table.beside(&outcome.state.table) {
            if let Some(id) = before.and_then(|record| held.table.texts(record, column).next()) {
                *is_shared.entry(id).or_default() |=
                    now.map(RecordIx::index).and_then(|record| entity.id_of(record)) == Some(id);
            }
        }
        let mut new = result.changes.iter().filter_map(|change| match change.kind {
            ChangeKind::Created => Some(entity.ledger.text(change.id)),
            ChangeKind::Split => Some(entity.ledger.text(change.to?)),
            _ => None,
        });
        new.find(|id| is_shared.get(id) == Some(&false)).map(str::to_owned)
    })
}
