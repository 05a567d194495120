//! Writes a sample to a file, without losing anybody's labels.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use idemlink_records::RecordName;
use idemlink_tables::{AtomicFile, Format, Rows, write_table};

use super::Job;
use crate::error::{Error, InputKind, Result};
use crate::proposal::Proposal;

/// A file that a sample may be written to.
pub(super) struct SampleFile<'a> {
    pub path: &'a Path,
    format: Format,
    /// How many labels it holds now. The store has them all.
    pub stored_labels: usize,
}

impl<'a> SampleFile<'a> {
    /// Refuses a file of no known format, and one whose loss would be felt: anything but a sample
    /// whose labels are stored.
    pub fn check(job: &Job, path: &'a Path) -> Result<Self> {
        let refuse =
            |cause: &str| Error::input(InputKind::Usage, format!("{}: {cause}", path.display()));
        let mut file = Self {
            path,
            format: Format::of_path(path).map_err(refuse)?,
            stored_labels: 0,
        };
        if !fs::metadata(path).is_ok_and(|found| found.len() > 0) {
            return Ok(file);
        }
        let labels = Proposal::read_all(path).map_err(|error| {
            refuse(&format!(
                "this file is there already, and may hold work that would be lost. Remove it, or \
                 name another.\n    As a sample, it cannot be read: {error}"
            ))
        })?;
        let log = job.decisions()?;
        let stored: BTreeSet<(&str, &str, (&RecordName, &RecordName))> = log
            .iter()
            .map(|decision| {
                (
                    decision.verdict.name(),
                    decision.entity.as_str(),
                    decision.pair(),
                )
            })
            .collect();
        let is_stored = |label: &Proposal| {
            label.decision(job.rules(), "", "").is_ok_and(|decision| {
                stored.contains(&(decision.verdict.name(), &decision.entity, decision.pair()))
            })
        };
        if !labels.iter().all(is_stored) {
            return Err(refuse(&format!(
                "this file holds labels that are not stored. Name another, or first run: \
                 idemlink decide --from {}",
                path.display()
            )));
        }
        file.stored_labels = labels.len();
        Ok(file)
    }

    /// Writes the table, which appears only once it is whole.
    pub fn write(&self, table: &Rows, is_shared: bool) -> Result<()> {
        let mut file = AtomicFile::new(self.path, is_shared).map_err(Error::writing(self.path))?;
        write_table(table, self.format, file.file()).map_err(Error::writing(self.path))?;
        file.replace().map_err(Error::writing(self.path))
    }
}
