//! Hands a URL to the module for its protocol.

use std::time::SystemTime;

use bytes::Bytes;

use super::{ftp, remote, sftp};
use crate::Listed;
use crate::error::Cause;

enum Protocol {
    Sftp,
    /// With or without TLS.
    Ftp,
    /// The web and buckets. That module also refuses the schemes that are not known.
    Http,
}

impl Protocol {
    fn of(url: &str) -> Self {
        match url.split_once("://") {
            Some(("sftp", _)) => Self::Sftp,
            Some(("ftp" | "ftps", _)) => Self::Ftp,
            _ => Self::Http,
        }
    }
}

/// Downloads a whole file.
pub(super) fn get(url: &str) -> Result<Bytes, Cause> {
    match Protocol::of(url) {
        Protocol::Sftp => sftp::get(url),
        Protocol::Ftp => ftp::get(url),
        Protocol::Http => remote::get(url),
    }
}

/// Asks when a file last changed.
pub(super) fn modified(url: &str) -> Result<SystemTime, Cause> {
    match Protocol::of(url) {
        Protocol::Sftp => sftp::modified(url),
        Protocol::Ftp => ftp::modified(url),
        Protocol::Http => remote::modified(url),
    }
}

/// Lists the files in a folder and, with `deep`, in the folders below it.
pub(super) fn list(url: &str, deep: bool) -> Result<Vec<Listed>, Cause> {
    match Protocol::of(url) {
        Protocol::Sftp => sftp::list(url, deep),
        Protocol::Ftp => ftp::list(url, deep),
        Protocol::Http => remote::list(url, deep),
    }
}

/// Uploads a file, which appears only once it is whole.
pub(super) fn put(url: &str, bytes: Bytes) -> Result<(), Cause> {
    match Protocol::of(url) {
        Protocol::Sftp => sftp::put(url, &bytes),
        Protocol::Ftp => Err(Cause::UnusableUrl("FTP is only for reading")),
        Protocol::Http => remote::put(url, bytes),
    }
}

/// Moves a file within its bucket.
pub(super) fn move_to(from: &str, to: &str) -> Result<(), Cause> {
    match Protocol::of(from) {
        Protocol::Sftp | Protocol::Ftp => Err(Cause::UnusableUrl(
            "files can be moved only on this machine or in a bucket",
        )),
        Protocol::Http => remote::move_to(from, to),
    }
}
