//! The part of a state that belongs to no record or ID.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::{Decision, Facts, RecordName};
use idemlink_store::Store;
use serde::{Deserialize, Serialize};

use super::state_rows::Seal;
use super::{Parcel, from_json, state_rows, to_json};
use crate::night::census::Census;
use crate::{Error, Job, Result};

/// Of this and of the state's rows.
pub(super) const FORMAT: u32 = 1;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Memory {
    pub format: u32,
    pub facts: Facts,
    pub census: Census,
    pub seal: Seal,
    pub models: BTreeMap<String, String>,
    pub decisions: Vec<Decision>,
    pub forgotten: BTreeSet<RecordName>,
}

impl Memory {
    pub fn from_json(json: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        match from_json::<Versioned>(json)?.format {
            ..=FORMAT => from_json(json),
            later => Err(Error::Input(format!(
                "last night's state is of format {later}, from a later release. Upgrade Idemlink."
            ))),
        }
    }

    pub fn had_column(&self, source: &str, field: &str) -> bool {
        self.facts.sources.get(source).is_some_and(|facts| facts.filled.contains_key(field))
    }
}

/// A job's last run, as a memory and the rows of a state.
pub fn state_of(job: &Job) -> Result<(String, Vec<Parcel>)> {
    let absent = || Error::Input(String::from("the job has not run yet, or its store is lost. Check its `store`."));
    let mut store = Store::open(&job.location()?)?.ok_or_else(absent)?;
    store.freeze()?;
    let (state, decisions) = (store.load(|_| true)?.state, store.decisions()?);
    let (rows, census) = (state_rows::of(&state, |_, id| id.index()), Census::of(&state));
    let memory = Memory {
        format: FORMAT,
        facts: state.facts,
        census,
        seal: Seal::of(&rows),
        models: state.models,
        decisions,
        forgotten: state.forgotten,
    };
    Ok((to_json(&memory), rows))
}
