//! What a caller asks to change, and how that is read by the rules.

use std::collections::BTreeSet;
use std::path::PathBuf;

use idemlink_pipeline::intake::updates::RecordUpdates;
use idemlink_records::RecordName;
use idemlink_rules::{Mode, Rules, Source, suggestion};

use crate::error::{Error, InputKind, Result};
use crate::files::read_updates;
use crate::input::{Batch, NewRows, read_batch_updates};
use crate::lookup::Query;

/// Records to add, replace or remove in one commit. Of two changes to one record, the later wins.
///
/// Only a source with `mode = "upsert"` takes them. With none at all, the commit applies the pending
/// decisions, as every commit does.
#[derive(Debug, Clone, Default)]
pub struct Updates {
    changes: Vec<Change>,
    /// Goes ahead even if a guard objects.
    pub force: bool,
}

#[derive(Debug, Clone)]
struct Change {
    source: String,
    kind: ChangeKind,
}

#[derive(Debug, Clone)]
enum ChangeKind {
    Record(Query),
    File(PathBuf),
    Batches(Vec<Batch>),
    Delete(String),
}

/// Tells whether the store has had a column of any field for a source.
type HadFields<'a> = &'a mut dyn FnMut(&str) -> Result<bool>;

/// Updates, read by one version of the rules.
#[derive(Default)]
pub(super) struct ReadUpdates {
    pub records: RecordUpdates,
    /// Each record that gets an answer, with the names in it that were not read.
    pub answered: Vec<(RecordName, Vec<String>)>,
    pub force: bool,
}

impl Updates {
    /// Adds a record, or replaces all the values of the one with its id. The query must have
    /// `record_id`, or the source's `id` columns.
    pub fn upsert(&mut self, source: &str, record: Query) -> &mut Self {
        self.add(source, ChangeKind::Record(record))
    }

    /// Adds or replaces the records of a table, which is read as the source's own file would be.
    /// Where it lacks a column, the stored values stay.
    pub fn upsert_file(&mut self, source: &str, file: impl Into<PathBuf>) -> &mut Self {
        self.add(source, ChangeKind::File(file.into()))
    }

    /// Does what [`upsert_file`](Self::upsert_file) does, for a table in memory.
    #[cfg(feature = "arrow")]
    pub fn upsert_batches(
        &mut self,
        source: &str,
        table: Vec<arrow_array::RecordBatch>,
    ) -> &mut Self {
        self.add(source, ChangeKind::Batches(table))
    }

    /// Removes a record. It is no error if the store lacks it.
    pub fn delete(&mut self, source: &str, id: &str) -> &mut Self {
        self.add(source, ChangeKind::Delete(id.trim().to_owned()))
    }

    fn add(&mut self, source: &str, kind: ChangeKind) -> &mut Self {
        let source = source.to_owned();
        self.changes.push(Change { source, kind });
        self
    }

    pub(super) fn read(&self, rules: &Rules, had_fields: HadFields) -> Result<ReadUpdates> {
        let mut read = ReadUpdates {
            force: self.force,
            ..ReadUpdates::default()
        };
        for (position, change) in self.changes.iter().enumerate() {
            let source = upsert_source(rules, &change.source)?;
            let mut checked = |rows: NewRows| {
                check_names_a_field(rules, source, &rows, had_fields).map(|()| rows)
            };
            match &change.kind {
                ChangeKind::Record(query) => {
                    let rows = query.as_row(rules, source).and_then(checked);
                    let rows = rows.map_err(|error| self.blame_record(position, error))?;
                    read.add_rows(source, rows);
                }
                ChangeKind::File(path) => {
                    let rows = read_updates(rules, source, &path.as_path().into())?;
                    read.add_rows(source, checked(rows)?);
                }
                ChangeKind::Batches(batches) => {
                    read.add_rows(
                        source,
                        checked(read_batch_updates(rules, source, batches)?)?,
                    );
                }
                ChangeKind::Delete(id) => {
                    let name = RecordName::new(&source.name, id);
                    read.records.delete(name.clone());
                    read.answered.push((name, Vec::new()));
                }
            }
        }
        Ok(read)
    }

    /// Says which of several records an error is about.
    fn blame_record(&self, position: usize, error: Error) -> Error {
        match (self.changes.len(), error) {
            (2.., Error::Input(cause)) => {
                Error::input(cause.kind(), format!("record {}: {cause}", position + 1))
            }
            (_, error) => error,
        }
    }
}

/// Refuses rows that name no field, as they would be stored blank. Those of an attached source may say
/// all by the IDs that they carry, if they have nothing else and the source has had no more.
fn check_names_a_field(
    rules: &Rules,
    source: &Source,
    rows: &NewRows,
    had_fields: HadFields,
) -> Result<()> {
    let carries_only_ids = !source.attach.is_empty() && rows.unused.is_empty();
    if rows.names_a_field
        || rows.rows.is_empty()
        || (carries_only_ids && !had_fields(&source.name)?)
    {
        return Ok(());
    }
    let message = match rows.unused.first() {
        Some(name) => {
            let fields = rules.fields.iter().map(|field| field.name.as_str());
            let choices = suggestion(name, fields);
            format!("no name in this update is a field, such as `{name}`; {choices}")
        }
        None => String::from(
            "this update names no field. Give the record's values; an empty text clears one.",
        ),
    };
    Err(Error::input(InputKind::UnknownName, message))
}

impl ReadUpdates {
    fn add_rows(&mut self, source: &Source, new: NewRows) {
        for (id, cells) in new.rows {
            let name = RecordName::new(&source.name, &id);
            self.records.upsert(name.clone(), cells);
            self.answered.push((name, new.unused.clone()));
        }
    }

    /// Whether these updates and those of another caller can be one commit. Each caller must get
    /// the answer to its own version of a record.
    pub fn can_join(&self, other: &Self, own_names: &BTreeSet<RecordName>) -> bool {
        !self.force && !other.force && other.records.names().all(|name| !own_names.contains(name))
    }

    /// Adds another caller's updates, which [can join](Self::can_join) these.
    pub fn join(&mut self, other: Self) {
        self.records.rows.extend(other.records.rows);
        self.records.deleted.extend(other.records.deleted);
        self.answered.extend(other.answered);
    }
}

fn upsert_source<'r>(rules: &'r Rules, name: &str) -> Result<&'r Source> {
    let Some(source) = rules.source(name) else {
        let choices = suggestion(name, rules.all_sources().map(|source| source.name.as_str()));
        let message = format!("there is no source `{name}`; {choices}");
        return Err(Error::input(InputKind::UnknownName, message));
    };
    if source.mode != Mode::Upsert {
        let message = format!(
            "source `{name}` is a snapshot, so its next file would undo this change. Change the \
             file and run the job, or set mode = \"upsert\" under [sources.{name}]."
        );
        return Err(Error::input(InputKind::Usage, message));
    }
    Ok(source)
}
