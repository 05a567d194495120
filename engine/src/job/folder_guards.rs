//! What the output folder can tell of an accident.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use idemlink_records::{ChangeKind, RecordIx};
use idemlink_rules::{Origin, Rules};
use idemlink_store::Location;
use idemlink_tables::Place;

use super::folder::Folder;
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

    /// A store that lacks runs which this folder has seen would give their IDs to other clusters.
    /// A run that has `adopted` a prior table may go ahead, unless it does just that.
    pub fn forgotten_ids(
        &self,
        rules: &Rules,
        store: &Location,
        stored_run: u32,
        adopted: Option<&Outcome>,
    ) -> Option<String> {
        let (table, held) = (self.contributing(), self.held());
        let held_run = held.run.max(held.begun);
        let state = match stored_run {
            0 if table.is_some() || held_run > 0 => String::from("is missing or empty"),
            run if run < held_run => format!("ends at run {run}, before run {held_run}"),
            _ => return None,
        };
        let Some(table) = table else {
            return adopted.is_none().then(|| {
                format!(
                    "{} has given out IDs, but the store {store} {state}. \
                     Restore the store, or keep the IDs with --prior and the last contributing table",
                    self.path.display()
                )
            });
        };
        let holds = match adopted {
            Some(outcome) => format!("the ID {}, which would go to other records", reused_id(rules, &table, outcome)?),
            None => String::from("IDs"),
        };
        Some(format!(
            "{0} holds {holds}, but the store {store} {state}. Restore the store, or keep the IDs with --prior {0}",
            table.display()
        ))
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
