//! The part of a state that belongs to no record or ID.

use std::collections::{BTreeMap, BTreeSet};

use idemlink::{Error, InputKind, Job, Result, internal};
use idemlink_pipeline::continuity::renaming;
use idemlink_pipeline::guards::counts::Counts;
use idemlink_pipeline::partition::rows::StateRows;
use idemlink_records::{
    Decision, EntityState, Erasure, ErasureKey, RecordName, Renames, RunMetadata, State, pseudonym,
};
use idemlink_rules::Rules;
use serde::{Deserialize, Serialize};

use crate::json::{from_json, to_json};
use crate::shuffle_row::ShuffleRow;
use crate::state_rows::{self, Checksum};

/// The version of the format of the header and of the state's rows.
pub(crate) const FORMAT: u32 = 2;

/// What a state holds about the whole table. Users store its JSON as `State.memory`, so the keys
/// must not change.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct StateHeader {
    pub format: u32,
    #[serde(rename = "facts")]
    pub metadata: RunMetadata,
    #[serde(rename = "census")]
    pub counts: Counts,
    /// The checksum of the rows that were stored with this header.
    #[serde(rename = "seal")]
    pub checksum: Checksum,
    pub models: BTreeMap<String, String>,
    pub decisions: Vec<Decision>,
    #[serde(default)]
    pub erasures: Vec<Erasure>,
}

impl StateHeader {
    /// Reads a header. It also gives the renamings that bring the state's rows to the current
    /// format.
    pub fn from_json(json: &str) -> Result<(Self, Renames)> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
            /// Format 1 kept the names of forgotten records in the clear.
            #[serde(default)]
            forgotten: BTreeSet<RecordName>,
        }
        let Versioned { format, forgotten } = from_json(json)?;
        match format {
            ..=FORMAT => {
                let mut header: Self = from_json(json)?;
                let mut pseudonyms = Renames {
                    erases: true,
                    ..Renames::default()
                };
                for name in forgotten {
                    pseudonyms.add_record(&name.source, &name.id, pseudonym(header.erasures.len()));
                    header.erasures.push(Erasure::migrated(
                        &name.source,
                        &name.id,
                        ErasureKey::of(&header.erasures),
                    ));
                }
                header.rename(&pseudonyms);
                Ok((header, pseudonyms))
            }
            later => Err(Error::input(
                InputKind::SavedState,
                format!(
                    "the prior state is of format {later}, from a later release. \
                     Upgrade Idemlink."
                ),
            )),
        }
    }

    fn rename(&mut self, renames: &Renames) {
        self.metadata = renames.metadata(&self.metadata);
        self.counts.rename(renames);
        self.decisions = self
            .decisions
            .iter()
            .map(|decision| renames.decision(decision, false))
            .collect();
        self.erasures = self
            .erasures
            .iter()
            .map(|erasure| renames.erasure(erasure))
            .collect();
    }

    /// Takes on the names in the rule file, and gives the renamings that the state's rows need too.
    pub fn follow_renamings(&mut self, rules: &Rules) -> Result<Renames> {
        let entities: Vec<String> = self.counts.entities.keys().cloned().collect();
        let renames = renaming::pending(rules, &self.metadata, &entities, &self.erasures)?;
        if renames.is_empty() {
            return Ok(renames);
        }
        let fingerprint_of = |name: &str| self.counts.entities.get(name)?.fingerprint;
        let unchanged =
            renaming::unchanged_entities(rules, &renames, &self.models, fingerprint_of)?;
        self.rename(&renames);
        self.models = std::mem::take(&mut self.models)
            .into_iter()
            .map(|(entity, model)| (renames.entity(&entity), model))
            .collect();
        renaming::rename_in_models(&mut self.models, &renames);
        for (name, entity) in &mut self.counts.entities {
            if unchanged.contains(name) {
                entity.fingerprint = None;
            }
        }
        Ok(renames)
    }

    pub fn had_column(&self, source: &str, field: &str) -> bool {
        self.metadata.had_column(source, field)
    }

    /// The prior state without its records and IDs.
    pub fn state_without_rows(&self) -> State {
        let entities = self
            .counts
            .entities
            .iter()
            .map(|(name, counts)| EntityState {
                name: name.clone(),
                fingerprint: counts.fingerprint,
                dormant: counts.dormant,
                ..EntityState::default()
            });
        State {
            entities: entities.collect(),
            metadata: self.metadata.clone(),
            erasures: self.erasures.clone(),
            ..State::default()
        }
    }
}

/// Exports a job's last run as a header and the rows of a state.
pub fn state_of(job: &Job) -> Result<(String, Vec<ShuffleRow>)> {
    let history = internal::last_run(job)?;
    let state = history.state.into_owned();
    let decisions = history.decisions.into_owned();
    let rows = state_rows::encode(StateRows::split(&state, |_, id| id.index()));
    let counts = Counts::of(&state);
    let header = StateHeader {
        format: FORMAT,
        metadata: state.metadata,
        counts,
        checksum: Checksum::of(&rows),
        models: state.models,
        decisions,
        erasures: state.erasures,
    };
    Ok((to_json(&header), rows))
}
