//! A state as rows that stand alone: one for each record that it knows of, and one for each ID.
//!
//! Spark's users store these rows as JSON, so their serialized form is a released format.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use idemlink_records::{
    AttachedRow, AttachedRowsBuilder, ColumnBuilder, Departed, Departure, EntityState, FieldIx,
    IdHistory, IdIx, MergeMark, Reason, RecordIx, RecordName, Renames, RunMetadata, SourceTable,
    State, Status, Table,
};
use idemlink_rules::Rules;
use serde::{Deserialize, Serialize};

use crate::error::{Error, InputKind, Result};

/// A record's values as typed, by the name of their field.
pub type TypedValues = BTreeMap<String, Vec<String>>;

/// Returns a record's values, without the fields in which it has none.
pub fn values_of(table: &Table, record: RecordIx) -> TypedValues {
    let mut values = TypedValues::new();
    for (field, name) in FieldIx::all(table.fields().len()).zip(table.fields()) {
        let texts: Vec<String> = table.texts(record, field).map(String::from).collect();
        if !texts.is_empty() {
            values.insert(name.clone(), texts);
        }
    }
    values
}

/// All that a state has under one record name.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RecordRow {
    /// The record's values. A record that has left has none, and nor has an attached row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<TypedValues>,
    /// By entity, the IDs that the record has or had.
    pub ids: BTreeMap<String, RecordIds>,
    /// The attached row of this name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attached: Option<AttachedRow>,
    /// The records that had this name, have left and are remembered.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub departed: Vec<Departed>,
}

/// The IDs of one entity that a record has or had.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RecordIds {
    /// The ID that it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// Whether it has that only by `assume_one`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub assumed: bool,
    /// The ID that it brought to each merge, with the run of that merge.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<(String, u32)>,
    /// The ID that it left with, and the digests of its values then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub departure: Option<(String, Option<Vec<u64>>)>,
}

/// One entry of an entity's ledger.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct IdRow {
    /// How many of the entity's IDs are older.
    pub age: usize,
    /// The ID that it was merged into, and in which run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merged: Option<(String, u32)>,
    /// Whether it has no records left, and forwards to no other ID.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub retired: bool,
}

/// The rows of some whole partitions of a state, in any order.
#[derive(Debug, Default)]
pub struct StateRows {
    /// The rows of the records, present or not, and of the attached rows.
    pub records: Vec<(RecordName, RecordRow)>,
    /// By entity, each ID with its row.
    pub ids: BTreeMap<String, Vec<(String, IdRow)>>,
}

/// By entity, the [age](IdRow::age) in the whole state of each ID of a slice.
pub type Ages = BTreeMap<String, Vec<usize>>;

impl RecordRow {
    /// What a state has under a name, but for the values. `record` is its place in the table.
    pub(super) fn without_values(
        state: &State,
        name: &RecordName,
        record: Option<RecordIx>,
    ) -> Self {
        let mut ids = BTreeMap::new();
        for entity in &state.entities {
            let history = entity.histories.get(name);
            let id = record.and_then(|record| entity.id_of(record.index()));
            if history.is_none() && id.is_none() {
                continue;
            }
            let mut of_entity = history.map_or_else(RecordIds::default, |history| {
                RecordIds::of_history(history, |id| entity.ledger.text(id).to_owned())
            });
            if let Some((record, id)) = record.zip(id) {
                of_entity.id = Some(id.to_owned());
                of_entity.assumed = entity.reasons[record] == Reason::Assumed;
            }
            ids.insert(entity.name.clone(), of_entity);
        }
        Self {
            values: None,
            ids,
            attached: state.attached.get(name),
            departed: state.departed.get(name).cloned().unwrap_or_default(),
        }
    }

    /// The name and the row of a record that is in the state's table.
    pub(super) fn of_record(state: &State, record: RecordIx) -> (RecordName, Self) {
        let table = &state.table;
        let name = table.name(record);
        let mut row = Self::without_values(state, &name, Some(record));
        row.values = Some(values_of(table, record));
        (name, row)
    }

    /// The row with new names for its fields, entities and records.
    pub fn renamed(self, renames: &Renames) -> Self {
        let values = self.values.map(|values| {
            let values = values.into_iter();
            values
                .map(|(field, texts)| (renames.field(&field), texts))
                .collect()
        });
        let ids = self.ids.into_iter();
        let departed = self.departed.iter();
        Self {
            values,
            ids: ids
                .map(|(entity, ids)| (renames.entity(&entity), ids))
                .collect(),
            attached: self.attached.map(|row| renames.attached_row(row)),
            departed: departed
                .map(|departed| renames.departed(departed))
                .collect(),
        }
    }
}

impl RecordIds {
    /// The IDs of a record's history. `text` spells an ID of the ledger.
    pub fn of_history(history: &IdHistory, text: impl Fn(IdIx) -> String) -> Self {
        let marks = history.marks.iter().map(|mark| (text(mark.id), mark.run));
        let departure = history.departure.as_ref();
        Self {
            marks: marks.collect(),
            departure: departure.map(|left| (text(left.id), left.values.clone())),
            ..Self::default()
        }
    }

    fn history(&self, places: &IdPlaces) -> Result<IdHistory> {
        let mut history = IdHistory::default();
        for (id, run) in &self.marks {
            history.marks.push(MergeMark {
                run: *run,
                id: places.find(id)?,
            });
        }
        if let Some((id, values)) = &self.departure {
            history.departure = Some(Departure {
                id: places.find(id)?,
                values: values.clone(),
            });
        }
        Ok(history)
    }
}

impl IdRow {
    /// An ID's text and its row.
    pub(super) fn of(entity: &EntityState, id: IdIx, age: usize) -> (String, Self) {
        let ledger = &entity.ledger;
        let status = ledger.statuses[id];
        let merged = match status {
            Status::Merged { into, run } => Some((ledger.text(into).to_owned(), run)),
            Status::Live | Status::Retired => None,
        };
        let row = Self {
            age,
            merged,
            retired: status == Status::Retired,
        };
        (ledger.text(id).to_owned(), row)
    }
}

/// The names of the records of which a state knows more than their present IDs.
pub(super) fn names_with_history(state: &State) -> BTreeSet<&RecordName> {
    let histories = state
        .entities
        .iter()
        .flat_map(|entity| entity.histories.keys());
    histories.chain(state.departed.keys()).collect()
}

impl StateRows {
    /// Takes a state apart. `age` gives an ID's age in the whole state, from its entity's name and
    /// its place in this state's ledger.
    pub fn split(state: &State, age: impl Fn(&str, IdIx) -> usize) -> Self {
        let mut rows = Self::default();
        let records = RecordIx::all(state.table.len());
        rows.records
            .extend(records.map(|record| RecordRow::of_record(state, record)));
        let with_history = names_with_history(state);
        for &name in &with_history {
            if state.table.find(name).is_none() {
                let row = RecordRow::without_values(state, name, None);
                rows.records.push((name.clone(), row));
            }
        }
        for name in (0..state.attached.len()).map(|row| state.attached.name(row)) {
            if !with_history.contains(&name) && state.table.find(&name).is_none() {
                let row = RecordRow::without_values(state, &name, None);
                rows.records.push((name, row));
            }
        }
        for entity in &state.entities {
            let ids = IdIx::all(entity.ledger.len());
            let ids = ids.map(|id| IdRow::of(entity, id, age(&entity.name, id)));
            rows.ids.insert(entity.name.clone(), ids.collect());
        }
        rows
    }

    /// Puts the rows into a state that has all but its records and IDs: the metadata, the erasures,
    /// and each entity's name and fingerprint. The table gets the fields of the rules.
    pub fn assemble(mut self, rules: &Rules, mut state: State) -> Result<(State, Ages)> {
        self.records.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        let mut ages = Ages::new();
        for entity in &mut state.entities {
            let mut ids = self.ids.remove(&entity.name).unwrap_or_default();
            ids.sort_unstable_by_key(|(_, row)| row.age);
            ages.insert(
                entity.name.clone(),
                ids.iter().map(|(_, row)| row.age).collect(),
            );
            fill_entity(entity, &ids, &self.records)?;
        }
        state.table = table_of(rules, &state.metadata, &self.records);
        let mut attached = AttachedRowsBuilder::default();
        for (name, row) in self.records {
            if !row.departed.is_empty() {
                state.departed.insert(name.clone(), row.departed);
            }
            if let Some(row) = row.attached {
                attached.push(&name, row);
            }
        }
        state.attached = attached.finish();
        Ok((state, ages))
    }
}

/// The table of those rows that have values. The rows must be in order of name.
pub fn table_of(rules: &Rules, metadata: &RunMetadata, rows: &[(RecordName, RecordRow)]) -> Table {
    let records = rows
        .iter()
        .filter_map(|(name, row)| Some((name, row.values.as_ref()?)));
    let records: Vec<_> = records.collect();
    typed_table(rules, &records, |source, field| {
        metadata.had_column(source, field)
    })
}

/// A table with the fields of the rules, from records in order of name. `has_column` is asked with
/// the names of a source and a field.
pub fn typed_table(
    rules: &Rules,
    records: &[(&RecordName, &TypedValues)],
    has_column: impl Fn(&str, &str) -> bool,
) -> Table {
    let mut sources = Vec::new();
    for records in records.chunk_by(|(a, _), (b, _)| a.source == b.source) {
        let source = &records[0].0.source;
        let columns = rules.fields.iter().map(|field| {
            let mut column = has_column(source, &field.name).then(ColumnBuilder::default)?;
            for (_, values) in records {
                let texts = values.get(&field.name).into_iter().flatten();
                column.push_row(texts.map(String::as_str));
            }
            Some(column.finish())
        });
        sources.push(SourceTable {
            name: source.clone(),
            ids: records.iter().map(|(name, _)| &name.id).collect(),
            columns: columns.collect(),
        });
    }
    Table::new(rules.field_names(), sources)
}

/// The place in a new ledger of each of its IDs.
struct IdPlaces<'a>(HashMap<&'a str, IdIx>);

impl IdPlaces<'_> {
    fn find(&self, id: &str) -> Result<IdIx> {
        let place = self.0.get(id).copied();
        place.ok_or_else(|| damaged(&format!("it lacks the ID {id}")))
    }
}

/// The error for a state whose rows are not all of one run.
pub fn damaged(cause: &str) -> Error {
    let message = format!(
        "the prior state cannot be read: {cause}. Pass all of one run's state, as it was \
         written."
    );
    Error::input(InputKind::SavedState, message)
}

/// Gives an empty entity its ledger and its records' IDs. Both lists are in order.
fn fill_entity(
    entity: &mut EntityState,
    ids: &[(String, IdRow)],
    records: &[(RecordName, RecordRow)],
) -> Result<()> {
    let texts = ids.iter().map(|(id, _)| id.as_str());
    let places = IdPlaces(texts.zip(IdIx::all(ids.len())).collect());
    for (id, row) in ids {
        let status = match &row.merged {
            Some((into, run)) => Status::Merged {
                into: places.find(into)?,
                run: *run,
            },
            None if row.retired => Status::Retired,
            None => Status::Live,
        };
        entity.ledger.push(id, status);
    }

    let no_ids = RecordIds::default();
    for (name, row) in records {
        let ids = row.ids.get(&entity.name).unwrap_or(&no_ids);
        if row.values.is_some() {
            let id = ids.id.as_deref().map(|id| places.find(id));
            entity.assigned_ids.push(id.transpose()?);
            // Of a record's reason, the next run asks only whether it was assumed.
            entity.reasons.push(if ids.assumed {
                Reason::Assumed
            } else {
                Reason::Alone
            });
        }
        let history = ids.history(&places)?;
        if history != IdHistory::default() {
            entity.histories.insert(name.clone(), history);
        }
    }
    Ok(())
}
