//! Loads a file, and turns away the formats that can't be read.

use std::path::Path;
use std::{fs, io};

use crate::error::Cause;

pub(crate) fn load(path: &Path) -> Result<Vec<u8>, Cause> {
    let bytes = fs::read(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Cause::Missing,
        // Windows reports a folder as "access denied", so the error's kind doesn't tell.
        _ if path.is_dir() => Cause::Folder,
        _ => Cause::Unreadable(error),
    })?;
    match other_format(&bytes) {
        Some(format) => Err(Cause::OtherFormat(format)),
        None => Ok(bytes),
    }
}

fn other_format(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [b'P', b'K', 3, 4, ..] => Some("an Excel workbook (.xlsx) or a zip archive"),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => Some("an Excel workbook (.xls)"),
        [0x1F, 0x8B, ..] => Some("a gzip archive"),
        [b'P', b'A', b'R', b'1', .., b'P', b'A', b'R', b'1'] => Some("a Parquet file"),
        [b'%', b'P', b'D', b'F', b'-', ..] => Some("a PDF document"),
        _ => None,
    }
}
