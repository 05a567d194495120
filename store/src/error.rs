//! Why a store could not be used, and what to do about it.

use std::io::ErrorKind;

use crate::FORMAT;

#[derive(Debug, thiserror::Error)]
#[error("{store}: {fault}")]
pub struct StoreError {
    /// Its path, or its URL without the password.
    pub store: String,
    pub fault: Fault,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("another run holds this store. Wait for it to end, and try again.")]
    Busy,
    #[error("this is not an Idemlink store, and it was left as it is. Give `store` another path.")]
    Foreign,
    #[error("this store has format {0}, and this version reads up to format {FORMAT}. Upgrade Idemlink.")]
    Newer(usize),
    #[error("this store is damaged: {0}. Restore it from a backup, or start a new one with --prior.")]
    Damaged(String),
    #[error("{0}. Check the path, its permissions and the free space.")]
    Io(#[from] std::io::Error),
    #[error("the disk is full. Free some space, and try again.")]
    Full,
    #[error(
        "the run is stored, but forgotten values may be left in unused parts of the files until a run succeeds: {0}"
    )]
    Unwiped(Box<Fault>),
    #[error("no backup was made: {0}")]
    NoBackup(&'static str),
    #[error("the run was called off, and nothing was stored.")]
    CalledOff,
    #[error("the database could not be reached: {0}. Check its URL, and that it is running.")]
    Unreachable(String),
    #[error(
        "this is not the URL of a database ({0}). Give a path, or postgres://USER@HOST/DATABASE, and percent-encode any password."
    )]
    BadUrl(String),
    #[error("the database turned this down: {0}. Check the user, the password, the name and `sslmode` in its URL.")]
    TurnedDown(String),
    #[error("the database failed: {0}")]
    Database(String),
}

impl From<sqlx::Error> for Fault {
    fn from(error: sqlx::Error) -> Self {
        let reported = match error {
            sqlx::Error::Database(reported) => reported,
            // As a bad certificate is reported.
            sqlx::Error::Io(error) if error.kind() == ErrorKind::InvalidData => {
                return Self::TurnedDown(error.to_string());
            }
            sqlx::Error::Io(error) => return Self::Unreachable(error.to_string()),
            sqlx::Error::Tls(error) => return Self::TurnedDown(error.to_string()),
            error => return Self::Database(error.to_string()),
        };
        match reported.code().as_deref() {
            Some("28000" | "28P01" | "3D000") => Self::TurnedDown(reported.message().to_owned()),
            Some("53100") => Self::Full,
            // A lost connection, a deadlock, too many clients, and a server that stops or starts.
            Some(code) if ["08", "40", "53300", "57P"].iter().any(|start| code.starts_with(start)) => {
                Self::Unreachable(reported.message().to_owned())
            }
            _ => Self::Database(reported.message().to_owned()),
        }
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        match (error.sqlite_error_code(), error) {
            (Some(rusqlite::ErrorCode::NotADatabase), _) => Self::Foreign,
            (Some(rusqlite::ErrorCode::DatabaseBusy), _) => {
                Self::Unreachable(String::from("another program has it locked"))
            }
            (Some(rusqlite::ErrorCode::DiskFull), _) => Self::Full,
            (Some(rusqlite::ErrorCode::SystemIoFailure | rusqlite::ErrorCode::CannotOpen), error) => {
                Self::Io(std::io::Error::other(error.to_string()))
            }
            (Some(rusqlite::ErrorCode::DatabaseCorrupt), error) => Self::Damaged(error.to_string()),
            (_, rusqlite::Error::SqlInputError { msg, .. }) => Self::Database(msg),
            (_, error) => Self::Database(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(format!("a JSON cell is unreadable ({error})"))
    }
}
