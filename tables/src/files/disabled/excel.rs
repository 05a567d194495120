//! Stands in for the `excel` module in a build without that cargo feature.

use std::io::Write;

use crate::error::{Cause, MissingFeature};
use crate::files::archive::Archive;
use crate::files::content::Content;
use crate::files::writer::Sink;
use crate::{ReadError, ReadOptions, Reader, WriteError};

const MISSING: MissingFeature = MissingFeature {
    needed_for: "Excel and OpenDocument workbooks",
    feature: "excel",
};

pub(crate) fn read_xls(label: &str, _: Content, _: &ReadOptions) -> Result<Reader, ReadError> {
    Err(Cause::from(MISSING).in_file(label))
}

pub(crate) fn read_zipped(label: &str, _: Archive, _: &ReadOptions) -> Result<Reader, ReadError> {
    Err(Cause::from(MISSING).in_file(label))
}

pub(crate) fn check_rows(_rows: usize) -> Result<(), WriteError> {
    Err(MISSING.into())
}

pub(crate) fn sink<'a>(
    _out: impl Write + Send + 'a,
    _names: &[String],
) -> Result<Box<dyn Sink + 'a>, WriteError> {
    Err(MISSING.into())
}
