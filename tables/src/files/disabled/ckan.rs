//! Stands in for the `ckan` module in a build without that cargo feature.

use bytes::Bytes;

use crate::error::{Cause, MissingFeature};
use crate::{CkanResource, DictionaryEntry, Format, Rows};

const MISSING: MissingFeature = MissingFeature {
    needed_for: "CKAN",
    feature: "ckan",
};

pub(super) fn upload(_: &CkanResource, _: &str, _: Format, _: Bytes) -> Result<(), Cause> {
    Err(MISSING.into())
}

pub(super) fn load(_: &CkanResource, _: &[DictionaryEntry], _: &Rows) -> Result<(), Cause> {
    Err(MISSING.into())
}
