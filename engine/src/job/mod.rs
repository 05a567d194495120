//! A job: a rule file with its sources, its store and its output folder. Start at `run.rs`.

mod bad_rows;
mod broken_rules;
mod build_index;
mod convert;
mod datapackage;
mod delivery;
mod estimate;
mod failure;
mod folder;
mod folder_guards;
mod forget;
mod freshness;
mod health;
mod notice;
mod options;
mod prior_run;
mod recovery;
mod resume;
mod run;
mod sample;
mod sample_file;
mod save;
mod stopwatch;
mod train;
mod update_mark;

use std::path::{Path, PathBuf};

use idemlink_pipeline::history::History;
use idemlink_rules::{Problem, Rules};
use idemlink_store::{Location, Store, Version};
use idemlink_tables::{Format, Place};

use crate::error::{Error, Result};
use crate::files::{expand, expand_path};
use crate::inspect::{self, Inspector};
use crate::linker::Linker;
use folder::Folder;
pub use notice::Notice;
pub use options::RunOptions;
pub use sample::{Sample, SampleOptions, SamplePurpose};
pub use stopwatch::Progress;
pub use train::EntityModel;

/// A rule file, with the store that keeps its state and the folder that takes its results.
///
/// Call [`run`](Self::run) whenever the sources have changed. Between runs,
/// [`inspect`](Self::inspect) explains the results, [`decide`](Self::decide) corrects them, and
/// [`resolver`](Self::resolver) looks up single records. A job holds no connection or lock between
/// calls.
#[derive(Debug, Clone)]
pub struct Job {
    linker: Linker,
    store: Option<Location>,
    output: Option<PathBuf>,
}

impl Job {
    /// Reads and checks a rule file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self {
            linker: Linker::open(path)?,
            store: None,
            output: None,
        })
    }

    /// Uses the store at this path or URL, and not the rule file's.
    pub fn with_store(self, store: impl AsRef<str>) -> Self {
        Self {
            store: Some(Location::new(
                store.as_ref(),
                Path::new(""),
                self.linker.rules.job.shared_files,
            )),
            ..self
        }
    }

    /// Uses this output folder, and not the rule file's.
    pub fn with_output(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            output: Some(folder.into()),
            ..self
        }
    }

    /// Returns the same job, with the rule file read again.
    pub(crate) fn reopened(&self) -> Result<Self> {
        Ok(Self {
            linker: Linker::open(self.linker.rules.path())?,
            ..self.clone()
        })
    }

    /// Returns the rules of this job, for linking in memory.
    pub fn linker(&self) -> &Linker {
        &self.linker
    }

    /// Returns the folder that a run writes. By default it is `out`, beside the rule file. There is
    /// none under `output = false`, unless [`with_output`](Self::with_output) gave one.
    pub fn output(&self) -> Result<Option<PathBuf>> {
        let rules = &self.linker.rules;
        match (&self.output, &rules.job.output) {
            (Some(folder), _) => Ok(Some(folder.clone())),
            (None, Some(template)) => match expand_path(rules, template)? {
                Place::Path(path) => Ok(Some(path)),
                Place::Url(_) => {
                    let message = "`output` must be a folder on this machine";
                    Err(rules.error(&Problem::new(&template.span, message)).into())
                }
            },
            (None, None) if rules.job.skips_output => Ok(None),
            (None, None) => Ok(Some(rules.folder().join("out"))),
        }
    }

    /// Calls `work` with an [`Inspector`], which answers questions about the last run. All its
    /// answers are from one moment of the store, and it changes nothing.
    pub fn inspect<T>(&self, work: impl FnOnce(&mut Inspector) -> Result<T>) -> Result<T> {
        inspect::open(&self.linker, Store::open(&self.location()?)?, work)
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.linker.rules
    }

    /// Opens the store, frozen so that all reads see one moment, and returns it with its version.
    /// Fails if the job has not run.
    fn frozen_store(&self) -> Result<(Store, Version)> {
        let mut store = Store::open(&self.location()?)?.ok_or_else(Error::no_run)?;
        store.freeze()?;
        let version = store.version()?.ok_or_else(Error::no_run)?;
        Ok((store, version))
    }

    /// Returns the store's version, which changes with every run, decision and training.
    pub(crate) fn last_version(&self) -> Result<Version> {
        let (_, version) = self.frozen_store()?;
        Ok(version)
    }

    /// Loads the whole state and the decisions, both of one version of the store.
    pub(crate) fn last_run(&self) -> Result<(Version, History<'static>)> {
        let (mut store, version) = self.frozen_store()?;
        let state = store.load(|_| true)?.state;
        Ok((version, History::owning(state, store.decisions()?)))
    }

    /// Copies a SQLite store as it is at one moment, even while a run or the review app is at work.
    /// The copy appears only once it is whole, and replaces nothing but a store that no job has run
    /// on.
    pub fn back_up(&self, copy: impl AsRef<Path>) -> Result<()> {
        Ok(self.location()?.back_up(copy.as_ref())?)
    }

    fn folder(&self) -> Result<Option<Folder>> {
        let job = &self.linker.rules.job;
        let format = job
            .format
            .and_then(Format::from_extension)
            .unwrap_or_default();
        let exports = self.linker.rules.exports.iter();
        let other_formats = exports
            .filter_map(|export| {
                Some((export.name.clone(), Format::from_extension(export.format?)?))
            })
            .collect();
        Ok(self.output()?.map(|path| Folder {
            path,
            format,
            other_formats,
            shared_files: job.shared_files,
        }))
    }

    /// Returns where the store is. It is an error if the job has no entity, and so no store.
    pub(crate) fn location(&self) -> Result<Location> {
        if self.rules().is_conversion() {
            return Err(Error::no_entity());
        }
        self.database()
    }

    /// Returns the database that `store` names. By default it is a SQLite file named after the rule file.
    fn database(&self) -> Result<Location> {
        let rules = &self.linker.rules;
        let text = match (&self.store, &rules.job.store) {
            (Some(store), _) => return Ok(store.clone()),
            (None, Some(template)) => expand(rules, template)?,
            (None, None) => format!(
                "sqlite:{}.db",
                rules.path().file_stem().unwrap_or_default().display()
            ),
        };
        Ok(Location::new(&text, rules.folder(), rules.job.shared_files))
    }
}
