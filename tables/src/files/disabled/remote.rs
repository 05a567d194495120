//! Stands in for the `remote` module in a build without that cargo feature.

use std::time::SystemTime;

use bytes::Bytes;

use crate::Listed;
use crate::error::{Cause, MissingFeature};

const MISSING: MissingFeature = MissingFeature {
    needed_for: "URLs",
    feature: "remote",
};

pub(crate) fn get(_url: &str) -> Result<Bytes, Cause> {
    Err(MISSING.into())
}

pub(crate) fn modified(_url: &str) -> Result<SystemTime, Cause> {
    Err(MISSING.into())
}

pub(crate) fn list(_url: &str, _deep: bool) -> Result<Vec<Listed>, Cause> {
    Err(MISSING.into())
}

pub(crate) fn put(_url: &str, _bytes: Bytes) -> Result<(), Cause> {
    Err(MISSING.into())
}

pub(crate) fn move_to(_from: &str, _to: &str) -> Result<(), Cause> {
    Err(MISSING.into())
}

/// Always fails, because posting to a webhook needs the cargo feature `remote`.
pub fn post_json(_url: &str, _json: String) -> Result<(), String> {
    Err(MISSING.to_string())
}
