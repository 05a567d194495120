//! Files at URLs, which are on the web or in a bucket, and webhooks.

mod aws;
mod bucket;
mod keys;
mod transport;
pub(super) mod web;

use std::time::SystemTime;

use bytes::Bytes;

use self::bucket::BucketEntry;
pub use self::web::post_json;
use crate::Listed;
use crate::error::Cause;

/// Downloads a whole file.
pub(crate) fn get(url: &str) -> Result<Bytes, Cause> {
    if web::is_web(url) {
        web::get(url)
    } else {
        BucketEntry::at(url)?.get()
    }
}

/// Asks when a file last changed.
pub(crate) fn modified(url: &str) -> Result<SystemTime, Cause> {
    if web::is_web(url) {
        web::modified(url)
    } else {
        BucketEntry::at(url)?.modified()
    }
}

/// Lists the files in a bucket's folder and, with `deep`, in the folders below it.
pub(crate) fn list(url: &str, deep: bool) -> Result<Vec<Listed>, Cause> {
    BucketEntry::at(url)?.list(deep)
}

/// Uploads a file to a bucket.
pub(crate) fn put(url: &str, bytes: Bytes) -> Result<(), Cause> {
    BucketEntry::at(url)?.put(bytes)
}

/// Moves a file within its bucket.
pub(crate) fn move_to(from: &str, to: &str) -> Result<(), Cause> {
    BucketEntry::at(from)?.move_to(to)
}
