//! The nightly job: a rule file with its sources, its store and its output folder.

mod decide;
mod folder;
mod run;
mod stopwatch;

use std::path::{Path, PathBuf};

use idemlink_store::Location;

use crate::input::expand_path;
use crate::{Linker, Result};
pub use decide::Proposal;
use folder::Folder;
pub use run::RunOptions;
pub use stopwatch::Progress;

/// A rule file, with the places where its results go.
#[derive(Debug, Clone)]
pub struct Job {
    linker: Linker,
    store: Option<String>,
    output: Option<PathBuf>,
}

impl Job {
    /// Reads and checks a rule file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { linker: Linker::open(path)?, store: None, output: None })
    }

    /// Uses this store, and not the rule file's.
    pub fn with_store(self, store: impl Into<String>) -> Self {
        Self { store: Some(store.into()), ..self }
    }

    /// Uses this output folder, and not the rule file's.
    pub fn with_output(self, folder: impl Into<PathBuf>) -> Self {
        Self { output: Some(folder.into()), ..self }
    }

    pub fn linker(&self) -> &Linker {
        &self.linker
    }

    /// The folder that a run writes.
    pub fn output(&self) -> Result<PathBuf> {
        let rules = &self.linker.rules;
        match (&self.output, &rules.job.output) {
            (Some(folder), _) => Ok(folder.clone()),
            (None, Some(template)) => expand_path(rules, template),
            (None, None) => Ok(rules.folder().join("out")),
        }
    }

    fn folder(&self) -> Result<Folder> {
        Ok(Folder { path: self.output()?, shared_files: self.linker.rules.job.shared_files })
    }

    fn location(&self) -> Result<Location> {
        let rules = &self.linker.rules;
        let path = match (&self.store, &rules.job.store) {
            (Some(store), _) => PathBuf::from(store),
            (None, Some(template)) => expand_path(rules, template)?,
            (None, None) => rules.path().with_extension("db"),
        };
        Ok(Location { path, shared_files: rules.job.shared_files })
    }
}

/// RFC 3339, in UTC, to the second.
fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}
