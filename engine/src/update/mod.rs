//! Changes records between runs. Each commit is a run of its own, which writes no output folder.

mod answers;
mod request;
mod updater;
mod writer;

use serde::Serialize;

use crate::error::Result;
use crate::job::Job;
use crate::lookup::Answer;
pub use request::Updates;
pub use updater::Updater;
use writer::Writer;

/// What became of some [`Updates`], once they are durable.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Committed {
    /// The run that made them. It may have made those of other callers too.
    pub run: u32,
    /// An answer for each record that was upserted or deleted, in the order in which they came. Its
    /// IDs last. A record that was deleted, or that a run skips, has no ID.
    pub answers: Vec<Answer>,
    /// The records that were to be deleted and that the store did not have, as `source:record_id`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unknown: Vec<String>,
}

impl Job {
    /// Adds, replaces and removes records in one commit, which also applies the pending decisions. It
    /// ends exactly as a run on the stored records with these changes would, under the same guards.
    ///
    /// It reads no source and writes no output folder. If a run or another update is at work, it waits
    /// its turn. For many calls, an [`Updater`] is quicker.
    ///
    /// ```
    /// use idemlink::{Job, Query, Updates};
    ///
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let rules = folder.path().join("rules.toml");
    /// std::fs::write(&rules, r#"
    ///     sources.signups = { id = "id", mode = "upsert" }
    ///     fields.phone = "phone"
    ///     entities.home.match.by_phone = "same(phone)""#)?;
    /// let mut updates = Updates::default();
    /// updates.upsert("signups", Query::new([("id", "31"), ("phone", "212-555-0100")]));
    ///
    /// let committed = Job::open(rules)?.update(&updates)?;
    /// assert_eq!(committed.answers[0].id("home"), Some("H0000001"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn update(&self, updates: &Updates) -> Result<Committed> {
        let mut results = Writer::new(self.clone()).commit_all(&[updates]);
        results.pop().expect("each request has a result")
    }
}
