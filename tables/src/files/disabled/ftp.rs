//! Stands in for the `ftp` module in a build without that cargo feature.

use std::time::SystemTime;

use bytes::Bytes;

use crate::Listed;
use crate::error::{Cause, MissingFeature};

const MISSING: MissingFeature = MissingFeature {
    needed_for: "ftps:// and ftp:// URLs",
    feature: "ftp",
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
