//! Where a database is, and which back end serves it.

use std::fmt;
use std::path::{Path, PathBuf};

use idemlink_tables::{Grid, hide_passwords};

use crate::backend::{Access, Database};
use crate::{Fault, StoreError, Turns, postgres, sqlite};

/// A text with any of these is taken for a server's address, even if it is a bad one. It may hold a
/// password, which must not become a file's name or be printed.
const SIGNS_OF_A_URL: [&str; 4] = ["://", "postgres:", "postgresql:", "password="];

#[derive(Clone, PartialEq, Eq)]
enum Target {
    SqliteFile(PathBuf),
    PostgresUrl(String),
}

/// A SQLite file, or a schema of a PostgreSQL database. It prints without its password.
#[derive(Clone, PartialEq, Eq)]
pub struct Location {
    target: Target,
    /// Whether new files get the system's usual permissions, and are not kept to their owner.
    pub(crate) shared_files: bool,
}

/// The right to run on a store. It ends when it is dropped, or with its process.
pub struct RunLock {
    _guard: Box<dyn Send + Sync>,
}

impl RunLock {
    /// Wraps a back end's lock, which is released when it is dropped.
    pub(crate) fn new(guard: impl Send + Sync + 'static) -> Self {
        Self {
            _guard: Box::new(guard),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.target {
            Target::SqliteFile(path) => path.display().fmt(f),
            Target::PostgresUrl(url) if url.contains("://") => f.write_str(&hide_passwords(url)),
            Target::PostgresUrl(_) => f.write_str("the database's address"),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Location {
    /// Reads a `postgres://` URL, or a path that may have `sqlite:` before it. A relative path
    /// starts at `folder`. With `shared_files`, new files get the system's usual permissions, and
    /// are not kept to their owner.
    pub fn new(text: &str, folder: &Path, shared_files: bool) -> Self {
        let sqlite_path = text
            .strip_prefix("sqlite://")
            .or_else(|| text.strip_prefix("sqlite:"));
        let target = if let Some(path) = sqlite_path {
            Target::SqliteFile(folder.join(path))
        } else if SIGNS_OF_A_URL.iter().any(|sign| text.contains(sign)) {
            Target::PostgresUrl(text.to_owned())
        } else {
            Target::SqliteFile(folder.join(text))
        };
        Self {
            target,
            shared_files,
        }
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        match &self.target {
            Target::SqliteFile(path) => Some(path),
            Target::PostgresUrl(_) => None,
        }
    }

    /// Returns the location of another SQLite file, with the same choice of permissions.
    pub(crate) fn with_file(&self, path: &Path) -> Self {
        Self {
            target: Target::SqliteFile(path.to_owned()),
            shared_files: self.shared_files,
        }
    }

    /// Makes an error that names this location.
    pub(crate) fn error(&self, fault: Fault) -> StoreError {
        StoreError {
            store: self.to_string(),
            fault,
        }
    }

    /// Says whether this is a file that is not there, which connecting to write would create.
    pub(crate) fn is_missing_file(&self) -> Result<bool, StoreError> {
        let Some(path) = self.file() else {
            return Ok(false);
        };
        let exists = sqlite::exists(path).map_err(|fault| self.error(fault))?;
        Ok(!exists)
    }

    /// Connects to the database. A connection for reading can change nothing, and serves for one
    /// query.
    pub(crate) fn connect(&self, access: Access) -> Result<Database, StoreError> {
        let connected = match &self.target {
            Target::SqliteFile(path) => sqlite::connect(path, access, self.shared_files),
            Target::PostgresUrl(url) => postgres::connect(url, access),
        };
        connected.map_err(|fault| self.error(fault))
    }

    /// Returns a place among the store's writers, from which to wait for turns.
    pub fn turns(&self) -> Result<Turns, StoreError> {
        let lock = match &self.target {
            Target::SqliteFile(path) => sqlite::turn_lock(path, self.shared_files),
            Target::PostgresUrl(url) => postgres::turn_lock(url),
        };
        Ok(Turns {
            location: self.clone(),
            lock: lock.map_err(|fault| self.error(fault))?,
        })
    }

    /// Keeps other runs out, or fails with [`Fault::Busy`] if one holds the store. It waits for an update
    /// that is at work, and keeps later ones waiting. Decisions can be stored meanwhile.
    pub fn lock(&self) -> Result<RunLock, StoreError> {
        let locked = match &self.target {
            Target::SqliteFile(path) => sqlite::lock(path, self.shared_files),
            Target::PostgresUrl(url) => postgres::lock(url),
        };
        locked.map_err(|fault| self.error(fault))
    }

    /// Returns the column names and rows of a query, which can change nothing. The database need
    /// not be a store.
    pub fn query(&self, sql: &str) -> Result<(Vec<String>, Grid), StoreError> {
        let mut database = self.connect(Access::Read)?;
        database
            .query_source(sql)
            .map_err(|fault| self.error(fault))
    }
}
