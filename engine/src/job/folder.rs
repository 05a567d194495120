//! The output folder. While `summary.json` is there, the folder holds one whole run.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use idemlink_pipeline::summary::Summary;
use idemlink_tables::{Format, WriteError, write_table};
use serde::Deserialize;
use serde_json::{Value, json};

use super::datapackage::{self, Resource};
use super::recovery::{self, Recovery};
use crate::error::{Error, Result};
use crate::outcome::{ChangeRow, Outcome};
use crate::report;

const SUMMARY: &str = "summary.json";
const STAGING: &str = ".idemlink-staging";
/// Stands in for the summary while files are being replaced.
const UNFINISHED: &str = ".idemlink-unfinished";
/// Keeps the exports that are yet to be delivered.
pub(super) const OUTBOX: &str = ".idemlink-outbox";

/// An output folder, and how its files are written.
pub(super) struct Folder {
    pub path: PathBuf,
    pub format: Format,
    /// The exports that have a format of their own.
    pub other_formats: Vec<(String, Format)>,
    /// Set if other users may read the files. Otherwise only their owner may.
    pub shared_files: bool,
}

/// What the folder says of the last run that wrote to it, in `summary.json` or in the marker of an
/// unfinished run.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct FolderRun {
    /// The run's number, or 0 if the folder tells of none.
    pub run: u32,
    pub time: Option<String>,
    /// Whether its rules had no entity.
    is_conversion: bool,
    pub sources: Vec<SourceCount>,
    /// How many erasures the store had.
    pub forgotten: usize,
    pub attached: Vec<AttachedCount>,
    /// The highest ID that each entity may have given out, by the entity's name.
    pub last_ids: BTreeMap<String, String>,
    /// The files that the run wrote, or had yet to remove.
    files: Vec<String>,
    /// If that run did not finish, the last one that did.
    whole_run: Option<u32>,
}

/// How many records a source had.
#[derive(Deserialize)]
pub(super) struct SourceCount {
    pub name: String,
    pub records: usize,
}

/// How many rows an attached source had.
#[derive(Deserialize)]
pub(super) struct AttachedCount {
    pub name: String,
    pub rows: usize,
}

impl FolderRun {
    pub fn last_finished_run(&self) -> u32 {
        self.whole_run.unwrap_or(self.run)
    }
}

/// Files that are written and synced, but not yet in place. Dropping it removes them.
pub(super) struct Staged<'a> {
    folder: &'a Folder,
    path: PathBuf,
    names: Vec<String>,
    has_recovery: bool,
    lock: Option<File>,
}

fn remove_if_there(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound {
            Ok(())
        } else {
            Err(error)
        }
    })
}

/// Creates a folder that only its owner may look in, unless it exists.
pub(super) fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(folder)?.sync_all()
    } else {
        Ok(())
    }
}

impl Folder {
    fn format_of(&self, table: &str) -> Format {
        self.other_formats
            .iter()
            .find(|(name, _)| name == table)
            .map_or(self.format, |&(_, format)| format)
    }

    pub fn file_name(&self, table: &str) -> String {
        format!("{table}.{}", self.format_of(table).extension())
    }

    /// Returns the path of the folder's contributing table, in whatever format it has one.
    pub fn contributing(&self) -> Option<PathBuf> {
        let formats = [self.format].into_iter().chain(Format::ALL);
        formats
            .map(|format| {
                self.path
                    .join("contributing")
                    .with_extension(format.extension())
            })
            .find(|path| path.exists())
    }

    /// Reads what the folder says of the last run of a store. A conversion is none, as it gives no IDs.
    pub fn last_run(&self) -> FolderRun {
        let written = Some(self.last_written());
        written.filter(|run| !run.is_conversion).unwrap_or_default()
    }

    /// Reads what the folder says of the last run that wrote to it.
    pub fn last_written(&self) -> FolderRun {
        let read = |name| serde_json::from_slice(&fs::read(self.path.join(name)).ok()?).ok();
        read(SUMMARY)
            .or_else(|| read(UNFINISHED))
            .unwrap_or_default()
    }

    /// Locks the folder, since jobs with different stores may name the same one. Not every system
    /// can lock a folder, and there the store's lock must do.
    pub fn lock(&self) -> Result<Option<File>> {
        let folder = File::open(&self.path).ok();
        match folder.as_ref().map(File::try_lock) {
            Some(Err(TryLockError::WouldBlock)) => Err(Error::FolderBusy(self.path.clone())),
            _ => Ok(folder),
        }
    }

    /// Locks the folder, and makes an empty hidden folder inside it.
    fn begin_staging(&self) -> Result<Staged<'_>> {
        let lock = self.lock()?;
        let path = self.path.join(STAGING);
        // The staged IDs may never be stored, so not even those who share the outputs may look in.
        remove_if_there(fs::remove_dir_all(&path))
            .and_then(|()| create_private_folder(&path))
            .map_err(Error::writing(&self.path))?;
        Ok(Staged {
            folder: self,
            path,
            names: Vec::new(),
            has_recovery: false,
            lock,
        })
    }

    /// Replaces the report in one step, if there is one and `edit` gives a new text for it.
    pub fn edit_report(&self, edit: impl FnOnce(&str) -> Option<String>) -> Result<()> {
        let path = self.path.join(report::FILE);
        if !path.is_file() {
            return Ok(());
        }
        let staged = self.begin_staging()?;
        let text = fs::read_to_string(&path).map_err(Error::writing(&path))?;
        let Some(edited) = edit(&text) else {
            return Ok(());
        };
        staged.write(report::FILE, |file| Ok(file.write_all(edited.as_bytes())?))?;
        staged.put(&[report::FILE])
    }

    /// Locks the folder, and writes a run's files into a hidden folder inside it. The table `changes`
    /// starts with `earlier_changes`.
    pub fn stage(
        &self,
        outcome: &Outcome,
        earlier_changes: &[ChangeRow],
        recovery: Option<Recovery>,
    ) -> Result<Staged<'_>> {
        fs::create_dir_all(&self.path).map_err(Error::writing(&self.path))?;
        let mut staged = self.begin_staging()?;
        staged.has_recovery = recovery.is_some();
        if let Some(recovery) = recovery {
            staged.write(recovery::FILE, |file| {
                let mut buffered = BufWriter::new(file);
                serde_json::to_writer(&mut buffered, &recovery).map_err(io::Error::from)?;
                Ok(buffered.flush()?)
            })?;
        }
        let mut resources = Vec::new();
        for (table, rows) in outcome.tables(earlier_changes) {
            let name = self.file_name(table);
            let destination = self.path.join(&name);
            if destination.is_dir() {
                let error = io::Error::from(io::ErrorKind::IsADirectory);
                return Err(Error::writing(&destination)(error));
            }
            staged.write(&name, |file| {
                write_table(&rows, self.format_of(table), file)
            })?;
            resources.push(Resource {
                table: outcome.describe_rows(table, &rows),
                file: name.clone(),
                format: self.format_of(table),
                has_rows: !rows.is_empty(),
            });
            staged.names.push(name);
        }
        let package = datapackage::text(&resources);
        for (name, text) in [
            (datapackage::FILE, package),
            (report::FILE, outcome.report_after(earlier_changes.len())),
        ] {
            staged.write(name, |file| Ok(file.write_all(text.as_bytes())?))?;
            staged.names.push(name.to_owned());
        }
        Ok(staged)
    }
}

impl Staged<'_> {
    /// Writes and syncs one staged file. An error names the place that the file was meant for.
    fn write(
        &self,
        name: &str,
        write: impl FnOnce(&mut File) -> Result<(), WriteError>,
    ) -> Result<()> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            if self.folder.shared_files {
                0o666
            } else {
                0o600
            },
        );
        let written = options
            .write(true)
            .create_new(true)
            .open(self.path.join(name))
            .map_err(WriteError::from)
            .and_then(|mut file| {
                write(&mut file)?;
                Ok(file.sync_all()?)
            });
        written.map_err(Error::writing(&self.folder.path.join(name)))
    }

    /// Puts the files in place, and removes those that the prior run wrote and this one does not.
    /// Meanwhile the folder has a marker in place of its summary.
    pub fn publish(self, summary: &Summary) -> Result<()> {
        let prior = self.folder.last_written();
        let stale = self.stale_files(&prior);
        let marker = self.unfinished_marker(summary, &prior, &stale);
        for (name, json) in [(UNFINISHED, marker), (SUMMARY, json!(summary))] {
            self.write(name, |file| {
                Ok(file.write_all(format!("{json:#}\n").as_bytes())?)
            })?;
        }

        self.put(&[UNFINISHED])?;
        self.remove(&[SUMMARY])?;
        self.remove(&stale)?;
        // What the prior run did not deliver is out of date, and may hold a forgotten record.
        let outbox = self.folder.path.join(OUTBOX);
        remove_if_there(fs::remove_dir_all(&outbox)).map_err(Error::writing(&outbox))?;
        self.put_recovery()
            .map_err(Error::writing(&self.folder.path.join(recovery::FOLDER)))?;
        self.put(&self.names)?;
        self.put(&[SUMMARY])?;
        self.remove(&[UNFINISHED])
    }

    /// Returns the prior run's files that this run does not write. Only bare file names count, so
    /// that an edited summary cannot have anything outside the folder removed.
    fn stale_files(&self, prior: &FolderRun) -> Vec<String> {
        prior
            .files
            .iter()
            .filter(|name| !self.names.contains(name))
            .filter(|name| Path::new(name).file_name() == Some(name.as_ref()))
            .cloned()
            .collect()
    }

    /// Returns what the next run reads as a [`FolderRun`] if this one is cut short.
    fn unfinished_marker(&self, summary: &Summary, prior: &FolderRun, stale: &[String]) -> Value {
        let files = [stale, &self.names].concat();
        let attached: Vec<_> = summary
            .attached
            .iter()
            .map(|source| json!({ "name": source.name, "rows": source.rows }))
            .collect();
        json!({
            "run": summary.run,
            "time": summary.time,
            "is_conversion": summary.is_conversion,
            "forgotten": summary.forgotten,
            "attached": attached,
            "files": files,
            "last_ids": summary.last_ids,
            "whole_run": if prior.is_conversion { 0 } else { prior.last_finished_run() },
        })
    }

    /// Moves staged files into the output folder.
    fn put(&self, names: &[impl AsRef<str>]) -> Result<()> {
        self.change_files(names, |path, name| fs::rename(self.path.join(name), path))
    }

    /// Removes files from the output folder.
    fn remove(&self, names: &[impl AsRef<str>]) -> Result<()> {
        self.change_files(names, |path, _| remove_if_there(fs::remove_file(path)))
    }

    /// Puts the recovery file in place, or removes the prior run's if this run needs none.
    fn put_recovery(&self) -> io::Result<()> {
        let folder = self.folder.path.join(recovery::FOLDER);
        if !self.has_recovery {
            return remove_if_there(fs::remove_dir_all(&folder));
        }
        create_private_folder(&folder)?;
        fs::rename(self.path.join(recovery::FILE), folder.join(recovery::FILE))?;
        sync_folder(&folder)
    }

    /// Changes some of the folder's files. The sync keeps the order of the steps through a loss of
    /// power.
    fn change_files(
        &self,
        names: &[impl AsRef<str>],
        change: impl Fn(&Path, &str) -> io::Result<()>,
    ) -> Result<()> {
        for name in names.iter().map(AsRef::as_ref) {
            let path = self.folder.path.join(name);
            change(&path, name).map_err(Error::writing(&path))?;
        }
        sync_folder(&self.folder.path).map_err(Error::writing(&self.folder.path))
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        // The next run clears whatever is left.
        let _ = fs::remove_dir_all(&self.path);
        // A child process that another thread is starting may have the folder open for a moment
        // longer.
        if let Some(folder) = &self.lock {
            let _ = folder.unlock();
        }
    }
}
