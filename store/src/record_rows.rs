//! `idemlink_record`: each record with its IDs, its rules and its values as typed.

use std::borrow::Cow;
use std::fmt;

use idemlink_records::{
    ColumnBuilder, EntityState, FieldIx, IdIx, Interner, Reason, RecordIx, SourceTable, State, Table, Texts,
};
use rayon::prelude::*;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, SeqAccess, Visitor};

use crate::Fault;
use crate::backend::{Backend, Cell, Shape};
use crate::json::{Few, array};
use crate::layout::Layout;

const RECORDS: Shape = Shape { name: "idemlink_record", columns: &["source", "record_id", "ids", "fields"], key: 2 };

fn ids(state: &State, record: RecordIx) -> impl Iterator<Item = Option<&str>> + Clone {
    let reason = move |entity: &'_ EntityState| entity.reasons[record] != Reason::Alone;
    state.entities.iter().flat_map(move |entity| {
        [entity.id_of(record.index()), reason(entity).then(|| entity.reason_of(record.index()))]
    })
}

fn row(state: &State, record: RecordIx) -> [Cell; 4] {
    state.entities.iter().for_each(|entity| entity.warm_ids(record.index()));
    let (source, row) = state.table.locate(record);
    let fields = FieldIx::all(source.columns.len()).map(|field| Few(source.texts(row, field)));
    [source.name.as_str().into(), source.ids.get(row).into(), array(ids(state, record)).into(), array(fields).into()]
}

/// Writes the rows in which `new` differs from `old`. All do, unless their arrays have one layout.
pub(crate) fn save(database: &mut dyn Backend, old: &State, new: &State, same_layout: bool) -> Result<(), Fault> {
    let (mut present, mut left) = (Vec::with_capacity(new.table.len()), Vec::new());
    for pair in new.table.beside(&old.table) {
        match pair {
            (Some(record), before) => present.push((record, before.filter(|_| same_layout))),
            (None, before) => left.extend(before.map(|record| old.table.key(record))),
        }
    }
    let is_unchanged = |record: RecordIx, before: RecordIx| {
        let ((source, row), (old_source, old_row)) = (new.table.locate(record), old.table.locate(before));
        FieldIx::all(source.columns.len()).all(|field| source.texts(row, field).eq(old_source.texts(old_row, field)))
            && ids(new, record).eq(ids(old, before))
    };
    let changed =
        present.into_par_iter().filter(|&(record, before)| !before.is_some_and(|before| is_unchanged(record, before)));
    let changed: Vec<RecordIx> = changed.map(|(record, _)| record).collect();
    database.delete(&RECORDS, left.into_iter().flat_map(|(source, id)| [source.into(), id.into()]).collect())?;
    database.put_all(&RECORDS, changed.into_iter().map(|record| row(new, record)))
}

/// Reads the records, and fills in each entity's `held` and `reasons`.
pub(crate) fn load(database: &mut dyn Backend, layout: &Layout, entities: &mut [EntityState]) -> Result<Table, Fault> {
    let ledgers: Vec<Interner> = entities.par_iter().map(|entity| entity.ledger.ids.iter().collect()).collect();
    let mut sources = Vec::new();
    for source in &layout.sources {
        let mut record_ids = Texts::default();
        let mut columns: Vec<ColumnBuilder> = layout.fields.iter().map(|_| ColumnBuilder::default()).collect();
        let sql = "SELECT record_id, ids, fields FROM idemlink_record WHERE source = $1 ORDER BY record_id";
        database.query(sql, &[source.name.as_str().into()], &mut |row| {
            record_ids.push(row.required(0)?);
            read_ids(row.required(1)?, entities, &ledgers)?;
            Ok(serde_json::Deserializer::from_str(row.required(2)?).deserialize_seq(Fields(&mut columns))?)
        })?;
        let columns = columns.into_iter().zip(&source.has_column).map(|(column, has)| has.then(|| column.finish()));
        sources.push(SourceTable { name: source.name.clone(), ids: record_ids, columns: columns.collect() });
    }
    Ok(Table::new(layout.fields.clone(), sources))
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

fn read_ids(json: &str, entities: &mut [EntityState], ledgers: &[Interner]) -> Result<(), Fault> {
    let items: Vec<Option<Text>> = serde_json::from_str(json)?;
    let damaged = || Fault::Damaged(format!("a record has the unknown IDs or rules {json}"));
    if items.len() != 2 * entities.len() {
        return Err(damaged());
    }
    for ((entity, ledger), pair) in entities.iter_mut().zip(ledgers).zip(items.chunks(2)) {
        entity.held.push(pair[0].as_ref().map(|id| ledger.find(&id.0).map(IdIx).ok_or_else(damaged)).transpose()?);
        let mut reasons = (0..entity.rule_names.len() as u16).map(Reason::Rule).chain(Reason::OTHERS);
        let name = pair[1].as_ref().map_or("", |name| &name.0);
        entity.reasons.push(reasons.find(|reason| reason.name(&entity.rule_names) == name).ok_or_else(damaged)?);
    }
    Ok(())
}

/// Reads a record's array straight into its columns.
struct Fields<'a>(&'a mut [ColumnBuilder]);

impl<'de> Visitor<'de> for Fields<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("one item per field")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for column in self.0 {
            items.next_element_seed(Values(column))?.ok_or_else(|| serde::de::Error::custom("a field is lacking"))?;
            column.end_row();
        }
        Ok(())
    }
}

struct Values<'a>(&'a mut ColumnBuilder);

impl<'de> DeserializeSeed<'de> for Values<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Values<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("null, text or a list of texts")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.0.add(text);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(Values(self.0))?.is_some() {}
        Ok(())
    }
}
