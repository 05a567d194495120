//! Tables in files, on this machine or elsewhere.
//!
//! A file is read in steps: [`place`] fetches its bytes, [`content`] tells their format, and
//! [`open`] hands them to that format's module. [`writer`] chooses the module that writes a format.
//!
//! A module whose cargo feature is off is replaced by its namesake in `disabled/`. That has the
//! same functions, and each gives an error that names the feature. So no caller needs a `#[cfg]`.

mod archive;
pub(crate) mod atomic_file;
pub(crate) mod catalog;
#[cfg_attr(not(feature = "ckan"), path = "disabled/ckan.rs")]
mod ckan;
pub(crate) mod ckan_resource;
mod content;
pub(crate) mod csv;
#[cfg_attr(not(feature = "excel"), path = "disabled/excel.rs")]
pub(crate) mod excel;
#[cfg(any(feature = "ftp", feature = "sftp"))]
mod file_server;
mod fixed_width;
#[cfg_attr(not(feature = "ftp"), path = "disabled/ftp.rs")]
mod ftp;
mod json;
mod open;
#[cfg_attr(not(feature = "parquet"), path = "disabled/parquet.rs")]
mod parquet;
pub(crate) mod place;
#[cfg_attr(not(feature = "remote"), path = "disabled/remote.rs")]
pub(crate) mod remote;
pub(crate) mod reshape;
#[cfg_attr(not(feature = "sftp"), path = "disabled/sftp.rs")]
mod sftp;
pub(crate) mod text;
mod urls;
pub(crate) mod writer;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, SystemTime};

use crate::error::Cause;

/// Calls a parser, which may panic on a damaged file as well as fail.
fn parse<T, E: Display>(
    format: &'static str,
    parser: impl FnOnce() -> Result<T, E>,
) -> Result<T, Cause> {
    match catch_unwind(AssertUnwindSafe(parser)) {
        Ok(parsed) => parsed.map_err(|error| Cause::Damaged {
            format,
            why: error.to_string(),
        }),
        Err(_) => Err(Cause::Damaged {
            format,
            why: String::from("its parts do not fit together"),
        }),
    }
}

/// A time that a server gave, to the second. There is none before 1970.
fn system_time(time: jiff::Timestamp) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(time.as_second().try_into().ok()?))
}
