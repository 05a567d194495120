//! `[sources]`: where records come from, and which columns make each field.

use std::time::Duration;

use idemlink_fields::DateOrder;
use idemlink_records::FieldIx;

use crate::{CatalogChoice, Layout, Positions, Span, Template, ValueSource, Where};

/// A name or a literal from the rule file, with its place there. Often only the data can show that
/// it is wrong, and the error must then still point at it.
#[derive(Debug, Clone)]
pub struct Named {
    /// The text, without its quotes.
    pub name: String,
    /// Where it stands in the rule file.
    pub span: Span,
}

/// What it means when a source lacks a record that it had before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Mode {
    /// An absent record has left.
    #[default]
    Snapshot,
    /// An absent record stays as it was.
    Upsert,
}

/// Where the columns of a CSV file or a sheet get their names.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub enum Header {
    /// The names are in one of its rows.
    #[default]
    InFile,
    /// It has no header, and the names are `column_1`, `column_2` and so on.
    Absent,
    /// It has no header, and these are the names.
    Given(Vec<String>),
}

/// Where a source's rows come from.
#[derive(Debug, Clone, Default)]
pub enum Origin {
    /// A program supplies the records.
    #[default]
    Program,
    /// A file, a glob or a URL.
    Files(Template),
    /// A query on a database.
    Query {
        /// The database. Without a URL, the query runs on the job's store.
        url: Option<Template>,
        /// The text of the query.
        sql: Named,
    },
}

/// SQL over a source's files, which it knows as the table `rows`.
#[derive(Debug, Clone)]
pub struct FileQuery {
    /// The text of the query.
    pub sql: Named,
    /// Where that text starts in the rule file, unless escapes make the two differ.
    pub start: Option<usize>,
}

/// One table of records or attached rows, and how to read it.
#[derive(Debug, Clone, Default)]
pub struct Source {
    /// The name that its records are known by, as in `name:record_id`.
    pub name: String,
    /// Where the name stands in the rule file.
    pub span: Span,
    /// The name that it had in earlier runs.
    pub renamed_from: Option<Named>,
    /// Where its rows come from.
    pub origin: Origin,
    /// Set if the origin's URL is a catalog, which says where the file is.
    pub catalog: Option<CatalogChoice>,
    /// The columns that identify a record. If there are none, a record is known by its content.
    pub id: Vec<Named>,
    /// Without `id`, whether the columns that the job never reads are part of a row's content too.
    /// They are in an attached source, where two calls may differ in nothing but their time.
    pub counts_unread_columns: bool,
    /// Whether its ids pass from one record to another. If the file does not say, runs go by what
    /// they see.
    pub renumbers: Option<bool>,
    /// Whether it is a register: no cluster holds two of its records, and any number of other
    /// records may join one.
    pub is_reference: bool,
    /// The entities that `reference` names, where it is not just `true`.
    pub register_of: Vec<Named>,
    /// Whether a record that is absent has left.
    pub mode: Mode,
    /// For each field, where its values come from. `None` means the column with the field's name,
    /// and an empty list means that this source does not have the field.
    pub columns: Vec<Option<Vec<ValueSource>>>,
    /// The sheet of a workbook to read. This and the next two are worked out if not given.
    pub sheet: Option<Named>,
    /// The byte between the cells of a CSV file.
    pub delimiter: Option<u8>,
    /// The name of a text file's encoding.
    pub encoding: Option<Named>,
    /// Where the columns get their names.
    pub header: Header,
    /// The row that has the names, counted from 1, if the file says so.
    pub header_row: Option<usize>,
    /// How many lines come before the table.
    pub skip_rows: usize,
    /// The columns of a fixed-width file.
    pub layout: Option<Layout>,
    /// What the layout's positions count, if the file says so.
    pub positions: Option<Positions>,
    /// The query that makes the source's rows from those of its files.
    pub file_query: Option<FileQuery>,
    /// Whether rows that cannot be read are listed, and do not stop the run.
    pub sets_bad_rows_aside: bool,
    /// The order of day, month and year, for dates whose values do not settle it.
    pub date_order: Option<DateOrder>,
    /// The `where` that a row must meet to be a record.
    pub filter: Option<Where>,
    /// How old the file may be before a run is refused, and that length of time as typed.
    pub max_age: Option<(Duration, String)>,
    /// Each entity whose IDs the rows carry, with the column of those IDs. If there is any, this is
    /// an attached source, and its rows are no records.
    pub attach: Vec<(Named, Named)>,
    /// Each field with a column of values that are barred from the golden record.
    pub rejects: Vec<(FieldIx, Named)>,
}

impl Source {
    /// Creates a source that the rule file does not list. `id` is its id column. Each of the job's
    /// fields, of which there are `fields`, is read from the column of its own name.
    pub fn unlisted(name: &str, id: &str, fields: usize) -> Self {
        Self {
            name: name.to_owned(),
            id: vec![Named {
                name: id.to_owned(),
                span: 0..0,
            }],
            columns: vec![None; fields],
            ..Self::default()
        }
    }

    /// Whether `columns` can make several values of this field from one row.
    pub fn gives_several_values(&self, field: FieldIx) -> bool {
        let entries = self.columns[field].as_deref().unwrap_or_default();
        entries.len() > 1 || entries.iter().any(ValueSource::gives_several)
    }

    /// Iterates over the columns that `attach` names, and then those that `rejects` names.
    pub fn extra_columns(&self) -> impl Iterator<Item = &Named> {
        self.attach
            .iter()
            .map(|(_, column)| column)
            .chain(self.rejects.iter().map(|(_, column)| column))
    }
}
