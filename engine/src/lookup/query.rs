//! A record to look up or to store, and how its values become fields.

use std::collections::BTreeSet;

use idemlink_records::{ColumnBuilder, FieldIx, RecordIx, RecordName, SourceTable, Table};
use idemlink_rules::{Named, Rules, Source, ValueSource, suggestion};
use idemlink_tables::{json_cells, snake_case};

use crate::input::{BadRow, NewRows, SourceBuilder, column_names};
use crate::{Error, InputKind, Records, Result};

/// Stands for a source or an id that is not given. It sorts last, so it wins no tie.
const UNNAMED: &str = "\u{10FFFF}";

/// A record to look up, or to store.
#[derive(Debug, Clone, Default)]
pub struct Query {
    values: Vec<(String, String)>,
}

/// A query as a table of one record.
pub(super) struct Probe {
    pub table: Table,
    pub name: RecordName,
    /// The names in the query that are neither a field nor a column of its source.
    pub unused: Vec<String>,
}

/// Some stored records and a probe, as one table.
pub(super) struct WithProbe {
    pub table: Table,
    /// The probe's place in that table.
    pub probe: RecordIx,
    /// For each record of that table but the probe, its place in the stored table.
    pub stored: Vec<Option<RecordIx>>,
}

impl Probe {
    /// Puts the probe among some stored records, which are in order, in place of any of its name.
    pub fn among(&self, stored: &Table, records: &[RecordIx]) -> WithProbe {
        let key = self.table.key(RecordIx(0));
        let position = records.partition_point(|&record| stored.key(record) < key);
        let others = records.iter().filter(|&&record| stored.key(record) != key);
        let mut places: Vec<Option<RecordIx>> = others.copied().map(Some).collect();
        places.insert(position, None);

        let rows = places.iter().map(|place| match *place {
            Some(record) => stored.locate(record),
            None => self.table.locate(RecordIx(0)),
        });
        let rows: Vec<(&SourceTable, usize)> = rows.collect();
        let sources = rows
            .chunk_by(|(a, _), (b, _)| a.name == b.name)
            .map(copy_rows);
        WithProbe {
            table: Table::new(stored.fields().to_vec(), sources.collect()),
            probe: RecordIx::new(position),
            stored: places,
        }
    }
}

/// Copies rows of one source, which may be in several tables with the same fields.
fn copy_rows(rows: &[(&SourceTable, usize)]) -> SourceTable {
    let (first, _) = rows[0];
    let columns = FieldIx::all(first.columns.len()).map(|field| {
        let has_column = rows
            .iter()
            .any(|(source, _)| source.columns[field].is_some());
        let mut column = has_column.then(ColumnBuilder::default)?;
        for &(source, row) in rows {
            column.push_row(source.texts(row, field));
        }
        Some(column.finish())
    });
    SourceTable {
        name: first.name.clone(),
        ids: rows
            .iter()
            .map(|&(source, row)| source.ids.get(row))
            .collect(),
        columns: columns.collect(),
    }
}

impl Query {
    /// Values as typed, each named by its field, or by its source's column. A name may come twice.
    ///
    /// `source` names the source, where the job has several. With `record_id` or the source's `id`
    /// columns, it stands in for the stored record of that id.
    pub fn new(values: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        Self {
            values: values
                .into_iter()
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        }
    }

    /// From one JSON object, which is read as a line of a JSON Lines source is.
    pub fn from_json(json: &str) -> Result<Self> {
        json_cells(json)
            .map(Self::new)
            .map_err(|cause| Error::input(InputKind::Malformed, cause))
    }

    /// Gives the record this source, unless it names one already.
    pub fn or_source(mut self, source: &str) -> Self {
        self.values
            .push((String::from("source"), source.to_owned()));
        self
    }

    /// Gives the record this id. Its values may repeat that, but must name no other.
    pub fn with_id(mut self, id: &str) -> Self {
        self.values.push((String::from("record_id"), id.to_owned()));
        self
    }

    /// Reads the query as a row of a source, to be stored.
    pub(crate) fn as_row(&self, rules: &Rules, source: &Source) -> Result<NewRows> {
        let bad_record = |message: String| Error::input(InputKind::Record, message);
        if self.values.iter().any(|(_, text)| text.contains('\0')) {
            return Err(bad_record(String::from(
                "a value holds a NUL character. Remove it.",
            )));
        }
        let mut cells = Cells::new(&self.values);
        if rules.field("source").is_none()
            && let Some(other) = cells
                .all("source")
                .into_iter()
                .find(|&name| name != source.name && rules.source(name).is_some())
        {
            let name = &source.name;
            return Err(bad_record(format!(
                "this record says that its source is `{other}`, but it came for `{name}`."
            )));
        }
        let id = cells.only_id(source).map_err(bad_record)?;
        let carried_ids = source
            .attach
            .iter()
            .map(|(_, column)| cells.field(&column.name, None));
        let carried_ids = Vec::from_iter(carried_ids);
        let unread_before = cells.unread().count();
        let mut columns = cells.fields(rules, Some(source));
        columns.extend(carried_ids);
        columns.extend(
            source
                .rejects
                .iter()
                .map(|(_, column)| cells.field(&column.name, None)),
        );

        let mut builder = SourceBuilder::new(&source.name);
        for (position, texts) in columns.iter().enumerate() {
            for text in texts {
                builder.column(position).add(text);
            }
        }
        builder.end_row(&id);
        let names = column_names(rules, &source.name);
        let describe =
            |bad: BadRow| bad_record(bad.describe(&names, |_| format!("source `{}`", source.name)));
        builder.check().map_err(describe)?;
        let (id, row) = builder.rows(names.len()).next().expect("it has one row");
        // The record has no value in a field that it does not name.
        let row = row.into_iter().map(|cell| Some(cell.unwrap_or_default()));
        let unused = Vec::from_iter(cells.unread().map(str::to_owned));
        Ok(NewRows {
            rows: vec![(id, row.collect())],
            names_a_field: unused.len() < unread_before
                || columns[..rules.fields.len()]
                    .iter()
                    .any(|texts| !texts.is_empty()),
            unused,
        })
    }

    /// Reads the query's values into the fields of the rules.
    pub(super) fn probe(&self, rules: &Rules) -> Result<Probe> {
        let mut cells = Cells::new(&self.values);
        let source_name = cells.all("source").first().copied();
        let source = find_source(rules, source_name)?;
        let id = cells.id(source).unwrap_or_else(|| UNNAMED.to_owned());

        let unread_before = cells.unread().count();
        let columns = cells.fields(rules, source);
        if let Some(first) = cells.unread().next()
            && cells.unread().count() == unread_before
        {
            let choices = suggestion(first, rules.fields.iter().map(|field| field.name.as_str()));
            let message =
                format!("no name in this record is a field, such as `{first}`; {choices}");
            return Err(Error::input(InputKind::UnknownName, message));
        }
        let values = rules
            .fields
            .iter()
            .zip(columns)
            .flat_map(|(field, texts)| texts.into_iter().map(move |text| (&field.name, text)));
        let unused = cells.unread().map(str::to_owned).collect();

        let source_name = source.map(|source| source.name.as_str()).or(source_name);
        let name = RecordName::new(source_name.unwrap_or(UNNAMED), &id);
        let mut records = Records::default();
        // Every field gets its column, in the rule file's order.
        let blanks = rules
            .fields
            .iter()
            .map(|field| (&field.name, String::new()));
        records.add(&name.source, &name.id, blanks.chain(values));
        let table = records.into_table(|_, _| String::from("the record"))?;
        Ok(Probe {
            table,
            name,
            unused,
        })
    }
}

/// The source that a query names, or else the only one, unless that is a register: a row of that
/// could match no other. A rule file without sources takes any name.
fn find_source<'r>(rules: &'r Rules, name: Option<&str>) -> Result<Option<&'r Source>> {
    match (name, &rules.sources[..]) {
        (None, [only]) if !only.is_reference => Ok(Some(only)),
        (None, _) | (_, []) => Ok(None),
        (Some(name), sources) => {
            if let Some(source) = sources.iter().find(|source| source.name == name) {
                return Ok(Some(source));
            }
            let choices = suggestion(name, sources.iter().map(|source| source.name.as_str()));
            let message = format!("there is no source `{name}`; {choices}");
            Err(Error::input(InputKind::UnknownName, message))
        }
    }
}

/// The form in which names are compared, without case or word breaks.
fn name_key(name: &str) -> String {
    idemlink_tables::without_word_breaks(&snake_case(name))
}

/// One named value of a query.
struct Cell<'q> {
    name: &'q str,
    /// The [`name_key`] of the name.
    key: String,
    text: &'q str,
    is_read: bool,
}

/// The values of a query. It notes which are read, so that the answer can list the others.
struct Cells<'q>(Vec<Cell<'q>>);

impl<'q> Cells<'q> {
    fn new(values: &'q [(String, String)]) -> Self {
        let cells = values.iter().map(|(name, text)| Cell {
            name,
            key: name_key(name),
            text: text.trim(),
            is_read: false,
        });
        Self(cells.collect())
    }

    /// Reads the texts under a name, and leaves out blank ones.
    fn all(&mut self, name: &str) -> Vec<&'q str> {
        let key = name_key(name);
        let mut texts = Vec::new();
        for cell in self.0.iter_mut().filter(|cell| cell.key == key) {
            cell.is_read = true;
            if !cell.text.is_empty() {
                texts.push(cell.text);
            }
        }
        texts
    }

    /// Reads a column's first text, which is empty if there is none.
    fn first(&mut self, column: &Named) -> &'q str {
        self.all(&column.name).first().copied().unwrap_or_default()
    }

    /// The names of the values that nothing has read.
    fn unread(&self) -> impl Iterator<Item = &'q str> {
        self.0
            .iter()
            .filter(|cell| !cell.is_read)
            .map(|cell| cell.name)
    }

    /// Reads the record's id from `record_id`, or else from the source's `id` columns.
    fn id(&mut self, source: Option<&Source>) -> Option<String> {
        let id_columns = source.iter().flat_map(|source| &source.id);
        let parts: Vec<&str> = id_columns.map(|column| self.first(column)).collect();
        if let Some(&id) = self.all("record_id").first() {
            return Some(id.to_owned());
        }
        let has_id = parts.iter().any(|part| !part.is_empty());
        has_id.then(|| parts.join("|"))
    }

    /// Reads the id of a record that is to be stored, which must have exactly one.
    fn only_id(&mut self, source: &Source) -> Result<String, String> {
        let mut ids = BTreeSet::from_iter(self.all("record_id").into_iter().map(String::from));
        let parts: Vec<&str> = source.id.iter().map(|column| self.first(column)).collect();
        if parts.iter().any(|part| !part.is_empty()) {
            ids.insert(parts.join("|"));
        }
        match (ids.pop_first(), ids.first()) {
            (Some(id), None) => Ok(id),
            (Some(id), Some(other)) => Err(format!(
                "this record has two ids, `{id}` and `{other}`. Give it one."
            )),
            (None, _) => {
                let name = source.id.first().map_or("record_id", |column| &column.name);
                Err(format!("this record has no id. Give it one as `{name}`."))
            }
        }
    }

    /// Reads each field of the rules.
    fn fields(&mut self, rules: &Rules, source: Option<&Source>) -> Vec<Vec<String>> {
        let mut columns = Vec::new();
        for (position, field) in rules.fields.iter().enumerate() {
            let mapping = source.and_then(|source| source.columns[position].as_deref());
            columns.push(self.field(&field.name, mapping));
        }
        columns
    }

    /// Reads a field from the source's columns or, where those give nothing, under the field's
    /// name.
    fn field(&mut self, name: &str, mapping: Option<&[ValueSource]>) -> Vec<String> {
        let mut mapped = Vec::new();
        for value_source in mapping.unwrap_or_default() {
            mapped.extend(self.read(value_source));
        }
        mapped.retain(|text| !text.is_empty());
        // A cell in which a pattern finds nothing must not then be taken whole.
        let is_cut = mapping.unwrap_or_default().iter().any(|value_source| {
            matches!(value_source, ValueSource::Pieces(column, _)
                if name_key(&column.name) == name_key(name))
        });
        if !mapped.is_empty() || is_cut || mapping.is_some_and(<[ValueSource]>::is_empty) {
            return mapped;
        }
        self.all(name).into_iter().map(String::from).collect()
    }

    fn read(&mut self, value_source: &ValueSource) -> Vec<String> {
        // A query may have a list under one name, and each of its texts counts as a cell.
        let rows: Vec<Vec<&str>> = match value_source.columns()[..] {
            [only] => self
                .all(&only.name)
                .into_iter()
                .map(|text| vec![text])
                .collect(),
            ref columns => vec![columns.iter().map(|column| self.first(column)).collect()],
        };
        let mut values = Vec::new();
        let mut buffer = String::new();
        for cells in rows {
            value_source.read(cells.into_iter(), &mut buffer, |value| {
                values.push(value.to_owned())
            });
        }
        values
    }
}
