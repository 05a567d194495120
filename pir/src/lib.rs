//! Loads Head Start's yearly Program Information Reports, and gives each question one ID across years.
//!
//! It does its own loading, and links only through the `idemlink` library and an ordinary rule file.

mod inbox;
mod link;
mod tables;
mod workbook;

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use idemlink::{Error, Result};

pub use inbox::{Inbox, Ingested, Loaded};
pub use link::{Linked, link};

/// Writes the default rule file, unless there is a file at `path`. Returns whether it did.
pub fn write_default_rules(path: &Path) -> Result<bool> {
    let created = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| File::create_new(path));
    match created.and_then(|mut file| file.write_all(include_bytes!("../rules.toml"))) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(source) => Err(Error::Output { path: path.to_owned(), source }),
    }
}
