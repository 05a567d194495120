//! Erases records from a state. Tasks find the few rows that an erasure changes, the driver changes
//! them as one machine would, and `Recall` puts them in place of the old ones.

use std::collections::{BTreeMap, BTreeSet};

use idemlink::{Error, InputKind, Result, internal};
use idemlink_pipeline::history::History;
use idemlink_pipeline::partition::rows::{IdRow, RecordRow, StateRows};
use idemlink_pipeline::versions::VersionReader;
use idemlink_records::{RecordName, Renames};
use idemlink_rules::Rules;
use serde::{Deserialize, Serialize};

use crate::header::StateHeader;
use crate::json::to_json;
use crate::shuffle_row::{ShuffleRow, kind, of_kind};
use crate::stages::{RunRequest, Stages};
use crate::state_rows;

type NamedRow = (RecordName, RecordRow);

/// The records that a run forgets, and what is known of them so far.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Forgetting {
    names: BTreeSet<RecordName>,
    /// The state's rows of those names, once the first search has ended.
    found: Option<Vec<NamedRow>>,
    /// What takes the place of each row that changes, once the second search has ended.
    replacements: Vec<NamedRow>,
    renames: Renames,
    /// The pseudonyms of the records.
    erased: BTreeSet<RecordName>,
}

impl Forgetting {
    pub fn new(rules: &Rules, prior: &StateHeader, request: &RunRequest) -> Result<Self> {
        if request.forget.is_empty() {
            return Ok(Self::default());
        }
        if request.memory.is_none() {
            let message =
                "there is no state to forget a record in. Pass the last outcome's `state`.";
            return Err(Error::input(InputKind::NeedsRun, message));
        }
        let mut entities = prior.models.keys();
        if let Some(entity) = entities.find(|&entity| !request.models.contains_key(entity)) {
            let message = format!(
                "the model of `{entity}` holds some values of the sample that it was trained on. \
                 Pass `models` again, from a sample without the records to forget."
            );
            return Err(Error::input(InputKind::Usage, message));
        }
        let names = internal::record_names(rules, &request.forget)?;
        Ok(Self {
            names: names.into_iter().collect(),
            ..Self::default()
        })
    }

    /// Whether the state must be searched once more.
    pub fn is_pending(&self) -> bool {
        !self.names.is_empty()
    }

    /// Gives a row of the prior state as it is after the erasure.
    pub fn apply(&self, row: ShuffleRow) -> Result<ShuffleRow> {
        if self.renames.is_empty() || row.kind != kind::KEPT {
            return Ok(row);
        }
        let mut row = state_rows::renamed(row, std::slice::from_ref(&self.renames))?;
        let name = RecordName::new(&row.cells[0], &row.cells[1]);
        if let Ok(found) = self
            .replacements
            .binary_search_by(|(old, _)| old.cmp(&name))
        {
            row.cells[1] = self.renames.record(&name).id;
            row.cells[2] = to_json(&self.replacements[found].1);
        }
        Ok(row)
    }

    /// Whether this is the pseudonym of a record that the run forgets.
    pub fn is_erased(&self, (source, id): (&str, &str)) -> bool {
        !self.erased.is_empty() && self.erased.contains(&RecordName::new(source, id))
    }

    /// The pseudonyms among some rows of the state.
    pub fn erased_among(&self, rows: &[ShuffleRow]) -> BTreeSet<RecordName> {
        let names = of_kind(rows, kind::KEPT).map(ShuffleRow::name);
        let erased = names.filter(|&name| self.is_erased(name));
        erased
            .map(|(source, id)| RecordName::new(source, id))
            .collect()
    }
}

/// Some rows of a state, after an erasure among them alone.
struct Erased {
    history: History<'static>,
    renames: Renames,
    rows: BTreeMap<RecordName, RecordRow>,
}

impl Erased {
    /// What has become of the row of this name. It is empty if nothing is left.
    fn row(&self, old_name: &RecordName) -> RecordRow {
        let row = self.rows.get(&self.renames.record(old_name));
        row.cloned().unwrap_or_default()
    }
}

/// A blank row for each ID that these records name, which is all that an erasure needs of the IDs.
fn ids_named(records: &[NamedRow]) -> BTreeMap<String, Vec<(String, IdRow)>> {
    let mut named = BTreeSet::new();
    for (entity, ids) in records.iter().flat_map(|(_, row)| &row.ids) {
        let merged = ids.marks.iter().map(|(id, _)| id);
        let left_with = ids.departure.iter().map(|(id, _)| id);
        named.extend(
            ids.id
                .iter()
                .chain(merged)
                .chain(left_with)
                .map(|id| (entity, id)),
        );
    }
    let mut rows = BTreeMap::<String, Vec<_>>::new();
    for (entity, id) in named {
        rows.entry(entity.clone())
            .or_default()
            .push((id.clone(), IdRow::default()));
    }
    rows
}

impl Stages {
    fn erase_among(&self, records: Vec<NamedRow>) -> Result<Erased> {
        let header = &self.broadcast.prior;
        let ids = ids_named(&records);
        let (state, _) =
            StateRows { records, ids }.assemble(&self.rules, header.state_without_rows())?;
        let mut history = History::owning(state, header.decisions.clone());
        let reader = VersionReader::new(&self.rules, &self.fitted.prior, &header.metadata);
        history.erased = history.forget(reader, &self.broadcast.forgetting.names);
        Ok(Erased {
            renames: history.renames.pop().unwrap_or_default(),
            rows: StateRows::split(&history.state, |_, _| 0)
                .records
                .into_iter()
                .collect(),
            history,
        })
    }

    /// Runs [`Stage::Forget`](crate::Stage::Forget) on a portion of the prior state.
    pub(crate) fn find_forgotten(&self, rows: Vec<ShuffleRow>) -> Result<Vec<ShuffleRow>> {
        let Forgetting { names, found, .. } = &self.broadcast.forgetting;
        let mut of_sources = Vec::new();
        for row in rows.into_iter().filter(|row| row.kind == kind::KEPT) {
            let row = state_rows::renamed(row, &self.broadcast.renames)?;
            if names.iter().any(|name| name.source == row.name().0) {
                of_sources.push(row);
            }
        }
        let (named, mut others): (Vec<_>, Vec<_>) = state_rows::records(&of_sources)?
            .into_iter()
            .partition(|(name, _)| names.contains(name));
        let Some(found) = found else {
            return Ok(named.iter().map(ShuffleRow::note).collect());
        };
        // An earlier self has left, though another record may have its id now.
        others.retain(|(_, row)| row.values.is_none() || !row.departed.is_empty());
        let erased = self.erase_among([found.clone(), others.clone()].concat())?;
        others.retain(|(name, row)| {
            erased.renames.record(name) != *name
                || erased.row(name).departed.len() < row.departed.len()
        });
        Ok(others.iter().map(ShuffleRow::note).collect())
    }

    /// Takes in the rows that a search has found. After the second, it makes the erasure.
    pub(crate) fn learn_forgotten(&mut self, rows: Vec<NamedRow>) -> Result<()> {
        let Some(found) = self.broadcast.forgetting.found.take() else {
            self.check_known(&rows)?;
            self.broadcast.forgetting.found = Some(rows);
            return Ok(());
        };
        let changed = [found, rows].concat();
        let old_names = BTreeSet::from_iter(changed.iter().map(|(name, _)| name.clone()));
        let erased = self.erase_among(changed)?;
        let replacements = old_names
            .iter()
            .map(|name| (name.clone(), erased.row(name)));
        self.broadcast.forgetting = Forgetting {
            replacements: replacements.collect(),
            renames: erased.renames,
            erased: erased.history.erased,
            ..Forgetting::default()
        };
        let header = &mut self.broadcast.prior;
        header.erasures.clone_from(&erased.history.state.erasures);
        header.decisions = erased.history.decisions.into_owned();
        Ok(())
    }

    /// Refuses a record that the state has never had, since its name is probably mistyped.
    fn check_known(&self, found: &[NamedRow]) -> Result<()> {
        let header = &self.broadcast.prior;
        for name in &self.broadcast.forgetting.names {
            let is_known = found.iter().any(|(other, _)| other == name)
                || header
                    .erasures
                    .iter()
                    .any(|erasure| erasure.is_of(&name.source, &name.id))
                || header
                    .decisions
                    .iter()
                    .any(|made| [&made.a, &made.b].contains(&name));
            if !is_known {
                let message =
                    format!("the state has no record {name}. Check it against `contributing`.");
                return Err(Error::input(InputKind::UnknownName, message));
            }
        }
        Ok(())
    }
}
