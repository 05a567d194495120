//! Why a store could not be used, and what to do about it.

use std::io;

use crate::FORMAT;

/// A fault, with the store or other database that it happened on.
#[derive(Debug, thiserror::Error)]
#[error("{store}: {fault}")]
pub struct StoreError {
    /// The store's path, or its URL without the password.
    pub store: String,
    /// What went wrong.
    pub fault: Fault,
}

/// What went wrong with a store. The message is worded to follow the store's name.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// Another run holds the lock, or has committed since this one loaded its state.
    #[error("another run holds this store. Wait for it to end, and try again.")]
    Busy,

    /// The path is a folder, another program's database, or no database at all.
    #[error("this is not an Idemlink store, and it was left as it is. Give `store` another path.")]
    Foreign,

    /// The store has this format, which is newer than [`FORMAT`].
    #[error(
        "this store has format {0}, and this version reads up to format {FORMAT}. Upgrade Idemlink."
    )]
    Newer(usize),

    /// The store's content is unreadable or contradicts itself, in the way that the text says.
    #[error(
        "this store is damaged: {0}. Restore it from a backup, or start a new one with the option `prior`."
    )]
    Damaged(String),

    /// The location needs a back end that this build does not have.
    #[error(
        "this needs {database}, which this build of Idemlink leaves out. Build it with the cargo \
         feature `{feature}`."
    )]
    BackendLeftOut {
        /// The name of the database system.
        database: &'static str,
        /// The cargo feature that brings its back end.
        feature: &'static str,
    },

    /// A file could not be opened, read or written.
    #[error("{0}. Check the path, its permissions and the free space.")]
    Io(#[from] io::Error),

    /// The database's disk is full.
    #[error("the disk is full. Free some space, and try again.")]
    Full,

    /// An erasure was committed, but the inner fault kept the files from being written anew.
    #[error(
        "the run is stored, but forgotten values may be left in unused parts of the files until a \
         run succeeds: {0}"
    )]
    Unwiped(Box<Fault>),

    /// A query over a file is wrong, or does more than read.
    #[error("{message}")]
    Query {
        /// What is wrong with it.
        message: String,
        /// The offset of the fault in its text, if that is known.
        offset: Option<usize>,
    },

    /// A backup was refused, for the reason given.
    #[error("no backup was made: {0}")]
    NoBackup(&'static str),

    /// The caller of [`Store::commit`](crate::Store::commit) was not ready, so it was rolled back.
    #[error("the run was called off, and nothing was stored.")]
    CalledOff,

    /// The database is down, locked or too slow. The same work may succeed a moment later.
    #[error("the database could not be reached: {0}. Check its URL, and that it is running.")]
    Unreachable(String),

    /// The URL cannot be read. The text says why, and repeats no part of it.
    #[error(
        "this is not the URL of a database ({0}). Give a path, or postgres://USER@HOST/DATABASE, \
         and percent-encode any password."
    )]
    BadUrl(String),

    /// An option of the connection, from the URL or a `PG` variable, is invalid or not supported.
    #[error("{0}. Correct that, and try again.")]
    BadOption(String),

    /// The URL leads to a pool, such as PgBouncer in transaction mode, where locks do not hold.
    #[error(
        "its pool shares one session among clients, so a run's lock would not hold. \
         Connect directly, or through a pool in session mode."
    )]
    SharedSession,

    /// The PostgreSQL role may not make the temporary tables through which rows are changed.
    #[error(
        "the role may not make temporary tables, which a store needs. \
         Have the database's owner run: {grant}"
    )]
    NoTempPrivilege {
        /// The statement that gives the privilege.
        grant: String,
    },

    /// The PostgreSQL role cannot wipe a table after an erasure, because it does not own it.
    #[error(
        "PostgreSQL lets only its owner write `{table}` anew. Run the job once as the role \
         `{owner}`, or make this role a member of that one."
    )]
    NotOwner {
        /// The table that was not written anew.
        table: String,
        /// The role that owns it.
        owner: String,
    },

    /// PostgreSQL cannot wipe erased rows yet, because something older may still read them.
    #[error(
        "PostgreSQL keeps deleted rows for a transaction, a standby or a replication slot that is \
         older than the erasure. Find it in pg_stat_activity, pg_prepared_xacts or \
         pg_replication_slots, end it, and run the job again."
    )]
    OldTransaction,

    /// The rule file changes one of the store's views in a way that would break a user's own.
    #[error(
        "the rules would {change}, which is used by your {dependents}. Nothing was stored. \
         Change or drop that, and run again."
    )]
    ViewInUse {
        /// What would happen to the store's view.
        change: String,
        /// The kind and name of each object that is in the way.
        dependents: String,
    },

    /// The server was reached, but the login or the check of its certificate failed.
    #[error(
        "the database turned this down: {0}. Check the user, the password, the name, `sslmode` \
         and `sslrootcert`."
    )]
    TurnedDown(String),

    /// A table cannot take the rows that are delivered to it. The text ends with the next step.
    #[error("{0}")]
    UnfitTable(String),

    /// The database reported any other error, with this message.
    #[error("the database failed: {0}")]
    Database(String),
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(format!("a JSON cell is unreadable ({error})"))
    }
}
