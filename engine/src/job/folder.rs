//! The output folder. While `summary.json` is there, the folder holds one whole run.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use idemlink_tables::{Format, Rows, WriteError, write_table};
use serde::Deserialize;

use crate::{Error, Result, report};

const SUMMARY: &str = "summary.json";
const STAGING: &str = ".idemlink-staging";

pub(super) struct Folder {
    pub path: PathBuf,
    pub format: Format,
    /// The exports that have a format of their own.
    pub other_formats: Vec<(String, Format)>,
    pub shared_files: bool,
}

/// What the folder says of the run that it holds.
#[derive(Default, Deserialize)]
pub(super) struct Held {
    pub run: u32,
    files: Vec<String>,
}

/// Files that are written and synced, but not yet in place. Dropping it removes them.
pub(super) struct Staged<'a> {
    folder: &'a Folder,
    path: PathBuf,
    names: Vec<String>,
}

fn remove_if_there(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

impl Folder {
    fn format_of(&self, table: &str) -> Format {
        self.other_formats.iter().find(|(name, _)| name == table).map_or(self.format, |&(_, format)| format)
    }

    pub fn file_name(&self, table: &str) -> String {
        format!("{table}.{}", self.format_of(table).extension())
    }

    /// The contributing table that is there, in whatever format.
    pub fn contributing(&self) -> Option<PathBuf> {
        let formats = [self.format].into_iter().chain(Format::ALL);
        formats
            .map(|format| self.path.join("contributing").with_extension(format.extension()))
            .find(|path| path.exists())
    }

    pub fn held(&self) -> Held {
        fs::read(self.path.join(SUMMARY)).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()
    }

    pub fn stage(&self, tables: &[(&str, Rows)], report: &str) -> Result<Staged<'_>> {
        let path = self.path.join(STAGING);
        remove_if_there(fs::remove_dir_all(&path))
            .and_then(|()| fs::create_dir_all(&path))
            .map_err(Error::writing(&self.path))?;
        let mut staged = Staged { folder: self, path, names: Vec::new() };
        for (table, rows) in tables {
            let name = self.file_name(table);
            if self.path.join(&name).is_dir() {
                return Err(Error::writing(&self.path.join(name))(io::Error::from(io::ErrorKind::IsADirectory)));
            }
            staged.write(&name, |file| write_table(rows, self.format_of(table), file, &staged.path))?;
            staged.names.push(name);
        }
        staged.write(report::FILE, |file| Ok(file.write_all(report.as_bytes())?))?;
        staged.names.push(report::FILE.to_owned());
        Ok(staged)
    }

    fn sync(&self) -> io::Result<()> {
        if cfg!(unix) { File::open(&self.path)?.sync_all() } else { Ok(()) }
    }
}

impl Staged<'_> {
    fn write(&self, name: &str, write: impl FnOnce(&mut File) -> Result<(), WriteError>) -> Result<()> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, if self.folder.shared_files { 0o666 } else { 0o600 });
        let written =
            options.write(true).create_new(true).open(self.path.join(name)).map_err(WriteError::from).and_then(
                |mut file| {
                    write(&mut file)?;
                    Ok(file.sync_all()?)
                },
            );
        written.map_err(Error::writing(&self.folder.path.join(name)))
    }

    /// Puts the files in place, and removes those that the last run wrote and this one does not.
    pub fn publish(self, summary: &str) -> Result<()> {
        let folder = self.folder;
        self.write(SUMMARY, |file| Ok(writeln!(file, "{summary}")?))?;
        let is_stale = |name: &String| {
            !self.names.contains(name) && Path::new(name).file_name().is_some_and(|own| own == name.as_str())
        };
        for name in [String::from(SUMMARY)].into_iter().chain(folder.held().files.into_iter().filter(is_stale)) {
            let path = folder.path.join(name);
            remove_if_there(fs::remove_file(&path)).map_err(Error::writing(&path))?;
        }
        // Each sync keeps the order of the steps through a loss of power.
        for names in [&self.names[..], &[String::from(SUMMARY)]] {
            folder.sync().map_err(Error::writing(&folder.path))?;
            for name in names {
                let path = folder.path.join(name);
                fs::rename(self.path.join(name), &path).map_err(Error::writing(&path))?;
            }
        }
        folder.sync().map_err(Error::writing(&folder.path))
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        // The next run clears whatever is left.
        let _ = fs::remove_dir_all(&self.path);
    }
}
