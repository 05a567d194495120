//! Drafts a rule file for tables that have been read, wherever they are from.

use idemlink_profile::{Draft, Source};
use idemlink_rules::suggestion;

use super::loaded::LoadedTable;
use crate::{Error, InputKind, Linker, Result};

/// A table, with what the rule file must say of where it is.
pub(super) struct TableToDraft {
    pub loaded: LoadedTable,
    /// What its source is named after.
    pub name: String,
    pub path: Option<String>,
    pub is_reference: bool,
    pub sheet: Option<String>,
}

pub(super) struct Drafter<'a> {
    entity: &'a str,
    /// Columns that identify a row. Each table takes those that it has.
    id: &'a [String],
}

impl<'a> Drafter<'a> {
    /// Checks the entity's name by parsing a tiny rule file, so that the parser alone says what is
    /// allowed.
    pub fn new(entity: &'a str, id: &'a [String]) -> Result<Self> {
        let is_word = entity.chars().all(|c| c.is_alphanumeric() || c == '_');
        let trial = format!("fields.x = 'text'\nentities.'{entity}'.match.x = 'same(x)'");
        if is_word && Linker::new(&trial).is_ok() {
            return Ok(Self { entity, id });
        }
        let message = format!(
            "the option `entity`: `{entity}` cannot be the name of an entity. Start with a letter, \
             use only letters, digits and _, and avoid what the outputs use, such as `record` and \
             `review`."
        );
        Err(Error::input(InputKind::Usage, message))
    }

    pub fn draft(&self, tables: Vec<TableToDraft>) -> Result<Draft> {
        self.check_id_columns(&tables)?;
        let mut labels = Vec::new();
        let mut sources = Vec::new();
        for table in tables {
            sources.push(Source {
                stem: table.name,
                path: table.path,
                is_reference: table.is_reference,
                sheet: table.sheet,
                has_header: table.loaded.reader.has_header(),
                id: table.loaded.id_columns(self.id)?,
                table: table.loaded.table,
            });
            labels.push(table.loaded.label);
        }
        Draft::new(&sources, self.entity).map_err(|_| {
            let message = format!(
                "{}: there is no column to match on. One needs a name and values, and must not be \
                 the id.",
                labels.join(", ")
            );
            Error::input(InputKind::Column, message)
        })
    }

    /// Checks that some table has each of the id columns.
    fn check_id_columns(&self, tables: &[TableToDraft]) -> Result<()> {
        let readers = tables.iter().map(|table| &table.loaded.reader);
        let kind = if tables.iter().all(|table| table.path.is_some()) {
            "file"
        } else {
            "table"
        };
        for id in self.id {
            if readers
                .clone()
                .all(|reader| matches!(reader.position(id), Ok(None)))
            {
                let columns = readers.flat_map(|reader| reader.header());
                let named = columns.filter(|name| !name.is_empty());
                let choices = suggestion(id, named.map(String::as_str));
                let message = format!("the option `id`: no {kind} has a column `{id}`; {choices}");
                return Err(Error::input(InputKind::Column, message));
            }
        }
        Ok(())
    }
}
