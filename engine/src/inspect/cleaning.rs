//! Cleans text by the rules' fields, for a search that must not depend on how a value was typed.

use idemlink_fields::{Notation, Reading};
use idemlink_pipeline::partition::rows::typed_table;
use idemlink_pipeline::prepare::Preparer;
use idemlink_rules::Rules;
use idemlink_store::StoredRecord;

use super::{Inspector, RawRecord};
use crate::Result;

/// How many records are cleaned together. A value that several of them have is cleaned once.
const BATCH_SIZE: usize = 8_192;

impl Inspector<'_, '_> {
    /// The standard form that the field with this name gives a text. There is none if the text is
    /// no value of that field.
    pub fn cleaned(&self, field: &str, text: &str) -> Option<String> {
        let mut fields = self.rules.fields.iter();
        let position = fields.position(|other| other.name == field)?;
        let cleaner = &self.preparer().cleaners[position];
        let mut cleaned = String::new();
        let reading = cleaner.clean(text, Notation::default(), &mut cleaned);
        (reading == Reading::Value).then_some(cleaned)
    }

    /// Like [`for_each_record`](Self::for_each_record), but also gives the cleaned values of all the
    /// record's fields.
    pub fn for_each_cleaned_record(
        &mut self,
        mut visit: impl FnMut(RawRecord, &[&str]),
    ) -> Result<()> {
        let rules = self.rules;
        let preparer = self.preparer().clone();
        let mut batch: Vec<StoredRecord> = Vec::new();
        self.store.for_each_record(|record| {
            // A table sorts its sources, so only within one does it keep the order of the batch.
            let is_other_source = batch
                .last()
                .is_some_and(|last| last.name.source != record.name.source);
            if is_other_source || batch.len() == BATCH_SIZE {
                visit_batch(rules, &preparer, &mut batch, &mut visit);
            }
            batch.push(record);
        })?;
        visit_batch(rules, &preparer, &mut batch, &mut visit);
        Ok(())
    }
}

/// Cleans and visits some records of one source, and leaves the batch empty.
fn visit_batch(
    rules: &Rules,
    preparer: &Preparer,
    batch: &mut Vec<StoredRecord>,
    visit: &mut impl FnMut(RawRecord, &[&str]),
) {
    let typed: Vec<_> = batch
        .iter()
        .map(|record| (&record.name, &record.values))
        .collect();
    let table = typed_table(rules, &typed, |_, _| true);
    let cleaned = preparer.clean(rules, &table);
    for (row, record) in batch.drain(..).enumerate() {
        let columns = cleaned.columns.iter();
        let values: Vec<&str> = columns.flat_map(|column| column.texts(row)).collect();
        visit(RawRecord::of(record), &values);
    }
}
