//! All the attached rows of a run, in columns.
//!
//! Years of calls make millions of rows, but few distinct contents, and few distinct ties for each
//! cluster. So work on the rows is done once for each of those.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::{
    AttachedRow, Dictionary, Encoded, Interner, RecordIx, RecordName, RowContent, RowTies,
    SourceTable, Table, Texts,
};

/// Attached rows in order of name. A row is known by its position in that order.
#[derive(Debug, Clone, Default)]
pub struct AttachedRows {
    /// It has no fields, and no source without rows.
    names: Arc<Table>,
    contents: Arc<Encoded<RowContent>>,
    ties: Arc<Encoded<RowTies>>,
    /// By source, the ids of the records that any row follows.
    followed: Arc<OnceLock<BTreeMap<String, Interner>>>,
}

impl AttachedRows {
    /// Returns the number of rows.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Returns whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Returns the rows' names, as a table without fields.
    pub fn names(&self) -> &Table {
        &self.names
    }

    /// Returns what each row says.
    pub fn contents(&self) -> &Encoded<RowContent> {
        &self.contents
    }

    /// Returns which clusters each row is about.
    pub fn ties(&self) -> &Encoded<RowTies> {
        &self.ties
    }

    /// Returns a row's name.
    pub fn name(&self, row: usize) -> RecordName {
        self.names.name(RecordIx::new(row))
    }

    /// Returns a row's source and id, without allocating.
    pub fn key(&self, row: usize) -> (&str, &str) {
        self.names.key(RecordIx::new(row))
    }

    /// Returns the positions of one source's rows.
    pub fn of_source(&self, source: &str) -> Range<usize> {
        let position = self.names.source_position(source);
        position.map_or(0..0, |position| self.names.span(position))
    }

    /// Returns whether a row has this name.
    pub fn contains(&self, name: &RecordName) -> bool {
        self.names.find(name).is_some()
    }

    /// Returns the row of this name.
    pub fn get(&self, name: &RecordName) -> Option<AttachedRow> {
        Some(self.row(self.names.find(name)?.index()))
    }

    /// Returns the row at this position.
    pub fn row(&self, row: usize) -> AttachedRow {
        AttachedRow::from_parts(self.contents.of_row(row), self.ties.of_row(row))
    }

    /// Returns the JSON of the [`AttachedRow`] at this position.
    pub fn json(&self, row: usize) -> String {
        let content = self.contents.json(row);
        let ties = self.ties.json(row);
        // Both are objects, and the row is one object with the keys of both.
        [&content[..content.len() - 1], ",", &ties[1..]].concat()
    }

    /// Iterates over the rows that are new since `earlier`, or have other ties.
    pub fn newly_tied<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = usize> {
        let joined = self.names.outer_join(&earlier.names);
        joined.filter_map(|(row, earlier_row)| {
            let row = row?.index();
            let earlier_ties = earlier_row.map(|row| earlier.ties.json(row.index()));
            (earlier_ties != Some(self.ties.json(row))).then_some(row)
        })
    }

    /// Iterates over the ids of those records of a source that any row follows.
    pub fn followed_ids(&self, source: &str) -> impl Iterator<Item = &str> + use<'_> {
        let of_source = self.followed().get(source).into_iter();
        of_source.flat_map(|ids| ids.texts().iter())
    }

    /// Returns whether any row follows this record.
    pub fn follows(&self, record: &RecordName) -> bool {
        let of_source = self.followed().get(&record.source);
        of_source.is_some_and(|ids| ids.find(&record.id).is_some())
    }

    fn followed(&self) -> &BTreeMap<String, Interner> {
        // This takes no other threads, as one of them might come to wait here for its own work.
        self.followed.get_or_init(|| {
            let mut followed = BTreeMap::<String, Interner>::new();
            for number in 0..self.ties.distinct_count() {
                let carried_ids = self.ties.value(number).carried_ids.into_values();
                for record in carried_ids.flat_map(|carried| carried.records) {
                    followed
                        .entry(record.source)
                        .or_default()
                        .intern(&record.id);
                }
            }
            followed
        })
    }

    /// Returns the same rows with other contents.
    pub fn with_contents(&self, contents: Encoded<RowContent>) -> Self {
        Self {
            contents: Arc::new(contents),
            ..self.clone()
        }
    }

    /// Returns the same rows with other ties.
    pub fn with_ties(&self, ties: Encoded<RowTies>) -> Self {
        Self {
            ties: Arc::new(ties),
            followed: Arc::default(),
            ..self.clone()
        }
    }

    /// Returns some of the rows under these names. `rows` has each name's present position.
    pub fn with_names(&self, names: Table, rows: &[usize]) -> Self {
        let mut sources = names.into_sources();
        sources.retain(|source| !source.is_empty());
        Self {
            names: Arc::new(Table::new(Vec::new(), sources)),
            contents: Arc::new(self.contents.select(rows.iter().copied())),
            ties: Arc::new(self.ties.select(rows.iter().copied())),
            followed: Arc::default(),
        }
    }

    /// Returns just the rows that are wanted.
    pub fn select(&self, is_wanted: impl Fn(usize) -> bool) -> Self {
        let rows = Vec::from_iter((0..self.len()).filter(|&row| is_wanted(row)));
        if rows.len() == self.len() {
            return self.clone();
        }
        let mut sources = Vec::new();
        for (position, source) in self.names.sources().iter().enumerate() {
            let start = self.names.span(position).start;
            sources.push(source.select(|row| is_wanted(start + row)));
        }
        self.with_names(Table::new(Vec::new(), sources), &rows)
    }
}

/// Takes attached rows in any order. No name may come twice.
#[derive(Default)]
pub struct AttachedRowsBuilder {
    /// Numbers the contents for [`push_numbers`](Self::push_numbers).
    pub contents: Dictionary<RowContent>,
    /// Numbers the ties likewise.
    pub ties: Dictionary<RowTies>,
    sources: BTreeMap<String, SourceRows>,
}

#[derive(Default)]
struct SourceRows {
    ids: Texts,
    contents: Vec<u32>,
    ties: Vec<u32>,
}

/// The JSON of an [`AttachedRow`], with its parts unread.
#[derive(Deserialize)]
struct JsonRow<'a> {
    #[serde(borrow)]
    values: &'a RawValue,
    rejects: &'a RawValue,
    ties: &'a RawValue,
    applies: &'a RawValue,
}

impl AttachedRowsBuilder {
    /// Adds a row.
    pub fn push(&mut self, name: &RecordName, row: AttachedRow) {
        let (content, ties) = row.into_parts();
        let content = self.contents.add(&content);
        let ties = self.ties.add(&ties);
        self.push_numbers((&name.source, &name.id), content, ties);
    }

    /// Adds a row that is given as [`AttachedRows::json`] gives it, unless that cannot be read.
    pub fn push_json(&mut self, key: (&str, &str), json: &str) -> serde_json::Result<()> {
        let row: JsonRow = serde_json::from_str(json)?;
        let content = format!(r#"{{"values":{},"rejects":{}}}"#, row.values, row.rejects);
        let ties = format!(r#"{{"ties":{},"applies":{}}}"#, row.ties, row.applies);
        let content = self.contents.add_json(&content)?;
        let ties = self.ties.add_json(&ties)?;
        self.push_numbers(key, content, ties);
        Ok(())
    }

    /// Adds a row whose content and ties are in the dictionaries already.
    pub fn push_numbers(&mut self, (source, id): (&str, &str), content: u32, ties: u32) {
        let rows = match self.sources.get_mut(source) {
            Some(rows) => rows,
            None => self.sources.entry(source.to_owned()).or_default(),
        };
        rows.ids.push(id);
        rows.contents.push(content);
        rows.ties.push(ties);
    }

    /// Sorts the rows, and drops the contents and ties that none has.
    pub fn finish(self) -> AttachedRows {
        let mut sources = Vec::new();
        let mut contents = Vec::new();
        let mut ties = Vec::new();
        for (name, rows) in self.sources {
            let order = rows.ids.order();
            let order = order.iter().map(|&row| row as usize);
            contents.extend(order.clone().map(|row| rows.contents[row]));
            ties.extend(order.clone().map(|row| rows.ties[row]));
            sources.push(SourceTable {
                name,
                ids: order.map(|row| rows.ids.get(row)).collect(),
                columns: Vec::new(),
            });
        }
        AttachedRows {
            names: Arc::new(Table::new(Vec::new(), sources)),
            contents: Arc::new(self.contents.into_column(contents.into_iter())),
            ties: Arc::new(self.ties.into_column(ties.into_iter())),
            followed: Arc::default(),
        }
    }
}

impl FromIterator<(RecordName, AttachedRow)> for AttachedRows {
    fn from_iter<I: IntoIterator<Item = (RecordName, AttachedRow)>>(rows: I) -> Self {
        let mut builder = AttachedRowsBuilder::default();
        for (name, row) in rows {
            builder.push(&name, row);
        }
        builder.finish()
    }
}

/// The rows are written as a map from names to [`AttachedRow`]s, one row at a time.
impl Serialize for AttachedRows {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = |row| RawValue::from_string(self.json(row)).expect("a row is JSON");
        serializer.collect_map((0..self.len()).map(|row| (self.name(row), json(row))))
    }
}

impl<'de> Deserialize<'de> for AttachedRows {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(AttachedRowsBuilder::default())
    }
}

impl<'de> Visitor<'de> for AttachedRowsBuilder {
    type Value = AttachedRows;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("attached rows by name")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut rows: M) -> Result<AttachedRows, M::Error> {
        while let Some((name, row)) = rows.next_entry()? {
            self.push(&name, row);
        }
        Ok(self.finish())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::AttachedId;

    fn call(outcome: &str, id: &str) -> AttachedRow {
        let carried = AttachedId {
            id: id.into(),
            records: vec![RecordName::new("clinic", id)],
            ..AttachedId::default()
        };
        AttachedRow {
            // A field may have the name of one of the row's own keys.
            values: BTreeMap::from([("ties".into(), vec![outcome.into()])]),
            carried_ids: BTreeMap::from([("home".into(), carried)]),
            ..AttachedRow::default()
        }
    }

    fn calls() -> BTreeMap<RecordName, AttachedRow> {
        BTreeMap::from([
            (RecordName::new("calls", "1"), call("no \"answer\"}", "H1")),
            (RecordName::new("calls", "2"), call("no \"answer\"}", "H2")),
            (RecordName::new("visits", "1"), call("moved", "H1")),
        ])
    }

    #[test]
    fn rows_share_their_parts_and_are_written_as_a_map_of_whole_rows() {
        let rows = AttachedRows::from_iter(calls().into_iter().rev());
        assert_eq!(rows.contents().distinct_count(), 2);
        assert_eq!(rows.ties().distinct_count(), 2);
        let json = serde_json::to_string(&rows).unwrap();
        assert_eq!(json, serde_json::to_string(&calls()).unwrap());

        let read: AttachedRows = serde_json::from_str(&json).unwrap();
        for (name, row) in calls() {
            assert_eq!(read.get(&name), Some(row));
        }
    }

    #[test]
    fn a_selection_keeps_nothing_of_the_other_rows() {
        let rows = AttachedRows::from_iter(calls());
        assert!(rows.follows(&RecordName::new("clinic", "H1")));
        let second = rows.select(|row| row == 1);
        assert_eq!(second.names().sources().len(), 1);
        assert_eq!(second.contents().distinct_count(), 1);
        assert_eq!(Vec::from_iter(second.followed_ids("clinic")), ["H2"]);
    }

    #[test]
    fn a_damaged_row_is_refused_when_it_is_added() {
        let json = r#"{"values":7,"rejects":{},"ties":{},"applies":{}}"#;
        let mut builder = AttachedRowsBuilder::default();
        assert!(builder.push_json(("calls", "1"), json).is_err());
    }
}
