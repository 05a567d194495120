//! Marks a store that only holds one outcome which a program saved, and so may be replaced by the next.

use serde::{Deserialize, Serialize};

use crate::backend::{Access, Backend};
use crate::{Fault, Location, Store, StoreError, Version, meta};

const KEY: &str = "saved_outcome";

#[derive(Serialize, Deserialize)]
struct Mark {
    /// The store's version when it was saved. Any run or decision since ends the mark.
    version: Option<Version>,
    rules: String,
}

fn saved_rules(database: &mut dyn Backend) -> Result<Option<String>, Fault> {
    let Some(json) = meta::get(database, KEY)? else {
        return Ok(None);
    };
    let mark: Mark = serde_json::from_str(&json)?;
    Ok((mark.version == Version::load(database)?).then_some(mark.rules))
}

impl Store {
    /// Notes that the store holds just the outcome of the rules with this text.
    pub fn mark_as_saved_outcome(&mut self, rules: &str) -> Result<(), StoreError> {
        self.transaction(Access::Write, |database| {
            let mark = Mark {
                version: Version::load(database)?,
                rules: rules.to_owned(),
            };
            meta::set(database, KEY, serde_json::to_string(&mark)?)
        })
    }

    /// Returns the rules of the saved outcome, if the store still holds just that.
    pub fn saved_rules(&mut self) -> Result<Option<String>, StoreError> {
        self.with_database(saved_rules)
    }

    /// Says whether this is such a store. Unlike [`open`](Self::open), it migrates nothing.
    pub fn is_saved_outcome(location: &Location) -> bool {
        let database = location.connect(Access::Write);
        database.is_ok_and(|mut database| matches!(saved_rules(database.as_mut()), Ok(Some(_))))
    }
}
