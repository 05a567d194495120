//! An outcome in a file, from which a later link starts.
//!
//! The file is a SQLite store of one run. So it opens in every later release, and a job can go on
//! from it.

use std::fs;
use std::path::Path;

use idemlink_store::{Commit, Location, Store, StoredState};
use idemlink_tables::AtomicFile;

use crate::clock::now;
use crate::{Error, InputKind, Linker, Outcome, Prior, Result};

fn location(path: &Path) -> Location {
    Location::new(&format!("sqlite:{}", path.display()), Path::new(""), false)
}

fn refusal(kind: InputKind, path: &Path, cause: &str) -> Error {
    Error::input(kind, format!("{}: {cause}", path.display()))
}

impl Linker {
    /// Writes an outcome of these rules to a file that only its owner can read, for [`Prior::open`].
    ///
    /// It replaces an outcome that was saved there, unless a job has used that as its store. Any
    /// other file is left as it is, and that is an error.
    pub fn save(&self, outcome: &Outcome, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if self.rules.is_conversion() {
            return Err(Error::no_entity());
        }
        let resolution = &outcome.resolution;
        let has_golden_records = resolution
            .results
            .iter()
            .all(|result| result.ranking.len() == result.ids.len());
        if !has_golden_records {
            return Err(refusal(
                InputKind::Usage,
                path,
                "an outcome without its golden records cannot be saved.",
            ));
        }
        if !is_replaceable(path) {
            let cause = "this file is no saved outcome, or a job has used it since. It is left as it is, so name another.";
            return Err(refusal(InputKind::Usage, path, cause));
        }

        let draft = AtomicFile::new(path, false).map_err(Error::writing(path))?;
        let mut store = Store::create(&location(draft.path()))?;
        let commit = Commit {
            stored: &StoredState::default(),
            stored_decisions: &[],
            renames: &[],
            state: &resolution.state,
            decisions: &resolution.decisions,
            results: &resolution.results,
            time: &now(),
            summary: &serde_json::to_string_pretty(outcome.summary()).expect("it is plain data"),
        };
        store.commit(commit, || true)?;
        store.mark_as_saved_outcome(&self.portable)?;
        drop(store);
        draft.replace().map_err(Error::writing(path))
    }

    /// Returns the text of the rules by which the outcome in this file was saved. It has none if a job
    /// has used the file since.
    pub fn saved_rules(path: impl AsRef<Path>) -> Result<Option<String>> {
        Ok(open(path.as_ref())?.saved_rules()?)
    }
}

fn is_replaceable(path: &Path) -> bool {
    fs::symlink_metadata(path).is_err() || Store::is_saved_outcome(&location(path))
}

fn open(path: &Path) -> Result<Store> {
    let cause = "no outcome is saved there. Name the file that `save` wrote.";
    Store::open(&location(path))?.ok_or_else(|| refusal(InputKind::NotFound, path, cause))
}

impl Prior {
    /// Reads the file that [`Linker::save`] wrote, or any job's SQLite store.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let mut store = open(path.as_ref())?;
        store.freeze()?;
        Ok(Self {
            state: store.load(|_| true)?.state,
            import: None,
            decisions: store.decisions()?,
        })
    }
}
