//! Files that have no rules yet: their profile, and a first rule file for them.

mod dictionary;
mod drafter;
#[cfg(feature = "arrow")]
mod in_memory;
mod loaded;
mod paths;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use idemlink_profile::{Draft, Profile};
use idemlink_tables::AtomicFile;
use rayon::prelude::*;

pub use self::dictionary::write_dictionary;
use self::drafter::{Drafter, TableToDraft};
#[cfg(feature = "arrow")]
pub use self::in_memory::{NamedTable, draft_for_tables, profile_table};
use self::loaded::LoadedTable;
use crate::{Error, InputKind, Result};

/// What each column of a table holds. `sheet` chooses among a workbook's.
pub fn profile(file: &Path, sheet: Option<&str>) -> Result<Profile> {
    Ok(Profile::of(&LoadedTable::read(file, sheet)?.table))
}

/// What to draft a rule file for.
#[derive(Debug, Clone)]
pub struct Init {
    /// Paths or URLs, the most trusted first.
    pub files: Vec<PathBuf>,
    /// The registers that `files` are to be matched to. They come first, as the most trusted.
    pub registers: Vec<PathBuf>,
    /// Columns that identify a row. Each file takes those that it has.
    pub id: Vec<String>,
    /// What to call the entity, such as `person`.
    pub entity: String,
    /// The sheet to read in the files that are workbooks.
    pub sheet: Option<String>,
}

impl Init {
    /// Writes a rule file, which must not exist yet.
    pub fn write(&self, rules: &Path) -> Result<Draft> {
        if rules.symlink_metadata().is_ok() {
            return Err(already_exists(rules));
        }
        let folder = rules.parent().unwrap_or(Path::new(""));
        let draft = self.draft(folder)?;
        match AtomicFile::create(rules, &draft.text) {
            Ok(_) => Ok(draft),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(already_exists(rules)),
            Err(error) => Err(Error::writing(rules)(error)),
        }
    }

    /// The draft of a rule file in `folder`. Nothing is written.
    pub fn draft(&self, folder: &Path) -> Result<Draft> {
        let drafter = Drafter::new(&self.entity, &self.id)?;
        let files = self.all_files();
        let paths = paths::from_folder(&files, folder)?;
        let read: Vec<_> = files
            .par_iter()
            .map(|file| LoadedTable::read(file, self.sheet.as_deref()))
            .collect();
        let mut tables = Vec::new();
        for ((loaded, path), file) in read.into_iter().zip(paths).zip(&files) {
            let loaded = loaded?;
            tables.push(TableToDraft {
                name: paths::stem(&file.as_path().into()),
                path: Some(path),
                is_reference: tables.len() < self.registers.len(),
                sheet: self.sheet.clone().filter(|_| loaded.reader.uses_sheet()),
                loaded,
            });
        }
        drafter.draft(tables)
    }

    /// The registers, and then the other files. A register may be among those too, as where a
    /// pattern such as `*.csv` named them.
    fn all_files(&self) -> Vec<PathBuf> {
        let others = self
            .files
            .iter()
            .filter(|file| !self.registers.contains(file));
        self.registers.iter().chain(others).cloned().collect()
    }
}

fn already_exists(rules: &Path) -> Error {
    let message = format!(
        "{}: this file exists, and is left as it is. Name a new one with the option `rules`.",
        rules.display()
    );
    Error::input(InputKind::Usage, message)
}
