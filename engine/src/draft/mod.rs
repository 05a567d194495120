//! Files that have no rules yet: their profile, and a first rule file for them.

mod dictionary;
mod loaded;
mod paths;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use idemlink_profile::{Draft, Profile, Source};
use idemlink_rules::suggestion;
use idemlink_tables::{AtomicFile, Place};
use rayon::prelude::*;

pub use self::dictionary::write_dictionary;
use self::loaded::LoadedTable;
use crate::{Error, InputKind, Linker, Result};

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
        self.check_entity()?;
        let files = self.all_files();
        let paths = paths::from_folder(&files, folder)?;
        let read: Vec<_> = files
            .par_iter()
            .map(|file| LoadedTable::read(file, self.sheet.as_deref()))
            .collect();
        let tables: Vec<LoadedTable> = read.into_iter().collect::<Result<_>>()?;
        self.check_id_columns(&tables)?;

        let mut sources = Vec::new();
        for (loaded, path) in tables.into_iter().zip(paths) {
            sources.push(Source {
                stem: paths::stem(&loaded.place),
                path,
                is_reference: sources.len() < self.registers.len(),
                sheet: self.sheet.clone().filter(|_| loaded.reader.uses_sheet()),
                has_header: loaded.reader.has_header(),
                id: loaded.id_columns(&self.id)?,
                table: loaded.table,
            });
        }
        Draft::new(&sources, &self.entity).map_err(|_| self.nothing_to_match_on())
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

    /// Checks that some file has each of the id columns.
    fn check_id_columns(&self, tables: &[LoadedTable]) -> Result<()> {
        for id in &self.id {
            let is_absent = tables
                .iter()
                .all(|table| matches!(table.reader.position(id), Ok(None)));
            if is_absent {
                let columns = tables.iter().flat_map(|table| table.reader.header());
                let named = columns.filter(|name| !name.is_empty());
                let choices = suggestion(id, named.map(String::as_str));
                let message = format!("the option `id`: no file has a column `{id}`; {choices}");
                return Err(Error::input(InputKind::Column, message));
            }
        }
        Ok(())
    }

    fn nothing_to_match_on(&self) -> Error {
        let all_files = self.all_files();
        let places = all_files.iter().map(|file| Place::from(file.as_path()));
        let files: Vec<String> = places.map(|place| place.to_string()).collect();
        let message = format!(
            "{}: there is no column to match on. One needs a name and values, and must not be the \
             id.",
            files.join(", ")
        );
        Error::input(InputKind::Column, message)
    }

    /// Checks the entity's name by parsing a tiny rule file, so that the parser alone says what is
    /// allowed.
    fn check_entity(&self) -> Result<()> {
        let name = &self.entity;
        let is_word = name.chars().all(|c| c.is_alphanumeric() || c == '_');
        let trial = format!("fields.x = 'text'\nentities.'{name}'.match.x = 'same(x)'");
        if is_word && Linker::new(&trial).is_ok() {
            return Ok(());
        }
        let message = format!(
            "the option `entity`: `{name}` cannot be the name of an entity. Start with a letter, \
             use only letters, digits and _, and avoid what the outputs use, such as `record` and \
             `review`."
        );
        Err(Error::input(InputKind::Usage, message))
    }
}

fn already_exists(rules: &Path) -> Error {
    let message = format!(
        "{}: this file exists, and is left as it is. Name a new one with the option `rules`.",
        rules.display()
    );
    Error::input(InputKind::Usage, message)
}
