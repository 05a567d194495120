//! A record to look up or to store, and how its values become fields.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use idemlink_records::Interner;
use idemlink_rules::{Named, Rules, Source, ValueSource, suggestion};
use idemlink_tables::{json_cells, snake_case};

use super::probe::Probe;
use crate::input::{BadRow, NewRows, SourceBuilder, column_names};
use crate::{Error, InputKind, Result};

/// A record to look up, or to store.
#[derive(Debug, Clone, Default)]
pub struct Query {
    /// The rows of a table share their names.
    values: Vec<(Arc<str>, String)>,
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
                .map(|(name, value)| (Arc::from(name.into()), value.into()))
                .collect(),
        }
    }

    /// From one JSON object, which is read as a line of a JSON Lines source is.
    pub fn from_json(json: &str) -> Result<Self> {
        json_cells(json)
            .map(Self::new)
            .map_err(|cause| Error::input(InputKind::Malformed, cause))
    }

    /// A query for each row of a table, whose batches must have one schema.
    #[cfg(feature = "arrow")]
    pub fn from_batches(batches: &[arrow_array::RecordBatch]) -> Result<Vec<Self>> {
        if batches.is_empty() {
            return Ok(Vec::new());
        }
        let mut reader = idemlink_tables::Reader::of_batches("the table", batches)?;
        let names = Vec::from_iter(
            reader
                .header()
                .iter()
                .map(|name| Arc::<str>::from(name.as_str())),
        );
        let query_of = |cells: &mut dyn Iterator<Item = &str>| Self {
            values: names.iter().cloned().zip(cells.map(String::from)).collect(),
        };
        // The reader passes over blank rows, and each row needs its answer.
        let blank = query_of(&mut std::iter::repeat(""));
        let mut queries = Vec::new();
        while let Some(row) = reader.next_row()? {
            queries.resize_with(row.line() as usize - 1, || blank.clone());
            queries.push(query_of(&mut row.cells()));
        }
        queries.resize(batches.iter().map(|batch| batch.num_rows()).sum(), blank);
        Ok(queries)
    }

    /// Whether it names no value at all.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Gives the record this source, unless it names one already.
    pub fn or_source(mut self, source: &str) -> Self {
        self.values.push(("source".into(), source.to_owned()));
        self
    }

    /// Gives the record this id. Its values may repeat that, but must name no other.
    pub fn with_id(mut self, id: &str) -> Self {
        self.values.push(("record_id".into(), id.to_owned()));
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
        let keys = &mut NameKeys::default();
        let mut cells = Cells::new(&self.values, keys);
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
    pub(super) fn probe(&self, rules: &Rules, keys: &mut NameKeys) -> Result<Probe> {
        let mut cells = Cells::new(&self.values, keys);
        let source_name = cells.all("source").first().copied();
        let source = find_source(rules, source_name)?;
        let id = cells.id(source);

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
        let unused = cells.unread().map(str::to_owned).collect();
        let source_name = source.map(|source| source.name.as_str()).or(source_name);
        Ok(Probe::new(source_name, id.as_deref(), columns, unused))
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

/// Gives one number to the names that differ only in case and word breaks. Many queries have the same
/// names, so it remembers each.
#[derive(Default)]
pub(super) struct NameKeys {
    by_name: HashMap<String, u32>,
    keys: Interner,
}

impl NameKeys {
    fn of(&mut self, name: &str) -> u32 {
        if let Some(&key) = self.by_name.get(name) {
            return key;
        }
        let key = self
            .keys
            .intern(&idemlink_tables::without_word_breaks(&snake_case(name)));
        self.by_name.insert(name.to_owned(), key);
        key
    }
}

/// One named value of a query.
struct Cell<'q> {
    name: &'q str,
    /// The name's number among the [`NameKeys`].
    key: u32,
    text: &'q str,
    is_read: bool,
}

/// The values of a query. It notes which are read, so that the answer can list the others.
struct Cells<'q> {
    cells: Vec<Cell<'q>>,
    keys: &'q mut NameKeys,
}

impl<'q> Cells<'q> {
    fn new(values: &'q [(Arc<str>, String)], keys: &'q mut NameKeys) -> Self {
        let cells = values.iter().map(|(name, text)| Cell {
            name,
            key: keys.of(name),
            text: text.trim(),
            is_read: false,
        });
        Self {
            cells: cells.collect(),
            keys,
        }
    }

    /// Reads the texts under a name, and leaves out blank ones.
    fn all(&mut self, name: &str) -> Vec<&'q str> {
        let key = self.keys.of(name);
        let mut texts = Vec::new();
        for cell in self.cells.iter_mut().filter(|cell| cell.key == key) {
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
        self.cells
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
                if self.keys.of(&column.name) == self.keys.of(name))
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
