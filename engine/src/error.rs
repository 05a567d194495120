//! What can go wrong. Each message gives the place, the cause and the next step.

use std::io;
use std::path::{Path, PathBuf};

use idemlink_pipeline::error::Error as PipelineError;
pub use idemlink_pipeline::error::{InputError, InputKind};
use idemlink_rules::RuleError;
#[cfg(feature = "job")]
use idemlink_store::{Fault, StoreError};
use idemlink_tables::{ReadError, ReadErrorKind, WriteError};

/// A result whose error is this crate's [`Error`] by default.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Its message gives the place, the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The rule file is wrong, or does not fit the data.
    #[error(transparent)]
    Rules(#[from] RuleError),
    /// A source, a prior table, a decision or an argument is wrong. Its [`InputKind`] says how.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The run looks like an accident, for each of these reasons.
    #[error(
        "the run was refused, and nothing changed:\n  - {}\n\
         If this is meant, run once with the option `force`.",
        .0.join("\n  - ")
    )]
    Refused(Vec<String>),
    /// The store cannot be opened, read or written.
    #[cfg(feature = "job")]
    #[error(transparent)]
    Store(#[from] StoreError),
    /// A run on another store is writing the same output folder.
    #[error(
        "{}: another run is writing this folder. Give each job its own `output`.",
        .0.display()
    )]
    FolderBusy(PathBuf),
    /// A [`Stop`](crate::Stop) was requested.
    #[error("the run was stopped, and nothing changed.")]
    Stopped,
    /// The run is committed, but some exports did not reach their targets.
    #[error(
        "run {run} is stored, but not all was delivered:\n  - {}\n\
         To finish it, use `deliver`{}, or run the job again.",
        .failures.join("\n  - "),
        if *.is_production { " with the option `production`" } else { "" }
    )]
    Undelivered {
        /// The run's number.
        run: u32,
        /// Whether the targets were those of `to`.
        is_production: bool,
        /// Each export with its target, the cause and the next step.
        failures: Vec<String>,
    },
    /// An output could not be written.
    #[error("{}: {source}. Check the path, its permissions and the free space.", .path.display())]
    Output {
        /// The file or folder that was being written.
        path: PathBuf,
        /// The operating system's error.
        source: io::Error,
    },
}

impl Error {
    /// Creates an [`Error::Input`]. The message should give the place, the cause and the next step.
    pub fn input(kind: InputKind, message: impl Into<String>) -> Self {
        Self::Input(InputError::new(kind, message))
    }

    /// Returns the exit code for a command: 2 for bad rules or input, 3 for a refusal or a store
    /// that is in use, and 1 for anything else.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Rules(_) | Self::Input(_) => 2,
            Self::Refused(_) | Self::FolderBusy(_) => 3,
            Self::Stopped | Self::Undelivered { .. } | Self::Output { .. } => 1,
            #[cfg(feature = "job")]
            Self::Store(error) => match error.fault {
                Fault::Foreign
                | Fault::Newer(_)
                | Fault::BadUrl(_)
                | Fault::BadOption(_)
                | Fault::NoBackup(_)
                | Fault::UnfitTable(_)
                | Fault::BackendLeftOut { .. } => 2,
                Fault::Busy => 3,
                _ => 1,
            },
        }
    }

    /// Whether a retry may succeed, because the error is a database that could not be reached.
    pub fn is_transient(&self) -> bool {
        match self {
            #[cfg(feature = "job")]
            Self::Store(error) => matches!(error.fault, Fault::Unreachable(_)),
            _ => false,
        }
    }

    /// Returns the error for a call that needs a job's last run, when there is none.
    pub(crate) fn no_run() -> Self {
        let message = "the job has not run yet, or its store is lost. First run: idemlink run";
        Self::input(InputKind::NeedsRun, message)
    }

    /// Returns the error for a call that needs clusters or a store, in a job that has no entity.
    pub(crate) fn no_entity() -> Self {
        let message = "the rule file has no entity, so its job only converts the sources, and keeps no \
                       records or IDs. For this, add one, as in: [entities.person.match]";
        Self::input(InputKind::Usage, message)
    }

    /// Returns a function for `map_err` that reports a failure to write to this path.
    pub(crate) fn writing<E: Into<WriteError>>(path: &Path) -> impl FnOnce(E) -> Self {
        move |error| match error.into() {
            WriteError::Io(source) => Self::Output {
                path: path.to_owned(),
                source,
            },
            WriteError::Unsupported(cause) => Self::input(
                InputKind::Unsupported,
                format!("{}: {cause}", path.display()),
            ),
            unfit => Self::input(InputKind::Limit, format!("{}: {unfit}", path.display())),
        }
    }
}

impl From<PipelineError> for Error {
    fn from(error: PipelineError) -> Self {
        match error {
            PipelineError::Rules(error) => Self::Rules(error),
            PipelineError::Input(error) => Self::Input(error),
            PipelineError::Refused(objections) => Self::Refused(objections),
        }
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        let kind = match error.kind() {
            ReadErrorKind::NotFound => InputKind::NotFound,
            ReadErrorKind::Io | ReadErrorKind::Unreachable => InputKind::Unreachable,
            ReadErrorKind::PastLimit => InputKind::Limit,
            ReadErrorKind::Unsupported => InputKind::Unsupported,
            ReadErrorKind::BadOptions => InputKind::Usage,
            _ => InputKind::Malformed,
        };
        Self::input(kind, error.to_string())
    }
}

/// Converts a fault of the store inside [`Job::inspect`](crate::Job::inspect).
#[cfg(feature = "job")]
impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Store(StoreError {
            store: String::from("the store"),
            fault,
        })
    }
}
