//! A profile and a first rule file for tables that a program hands over.

use arrow_array::RecordBatch;
use idemlink_profile::{Draft, Profile};

use super::drafter::{Drafter, TableToDraft};
use super::loaded::LoadedTable;
use crate::{Error, InputKind, Result};

/// A table in memory that has no rules yet.
#[derive(Debug, Clone)]
pub struct NamedTable {
    /// What its source is named after.
    pub name: String,
    /// Whether it is a register, to which the other tables are matched.
    pub is_reference: bool,
    /// Its rows, in one or more batches of one schema.
    pub batches: Vec<RecordBatch>,
}

fn load(name: &str, batches: &[RecordBatch]) -> Result<LoadedTable> {
    if batches.is_empty() {
        let message = format!("the table `{name}` has no batch, and so no columns.");
        return Err(Error::input(InputKind::Usage, message));
    }
    LoadedTable::of_batches(name, batches)
}

/// Says what each column of a table holds, as [`profile`](super::profile) does of a file.
pub fn profile_table(batches: &[RecordBatch]) -> Result<Profile> {
    Ok(Profile::of(&load("to profile", batches)?.table))
}

/// Drafts a rule file for some tables, as [`Init`](super::Init) does for files. The most trusted comes
/// first, and each takes those of the `id` columns that it has.
pub fn draft_for_tables(tables: &[NamedTable], entity: &str, id: &[String]) -> Result<Draft> {
    let drafter = Drafter::new(entity, id)?;
    let mut to_draft = Vec::new();
    for table in tables {
        to_draft.push(TableToDraft {
            loaded: load(&table.name, &table.batches)?,
            name: table.name.clone(),
            path: None,
            is_reference: table.is_reference,
            sheet: None,
        });
    }
    drafter.draft(to_draft)
}
