//! Single records, as typed and as the rules read them.

use std::collections::BTreeMap;

use idemlink_records::{FieldIx, RecordIx, RecordName};
use idemlink_store::StoredRecord;
use serde::Serialize;

use super::excerpt::Excerpt;
use super::{DecisionView, Inspector};
use crate::record_names::record_name;
use crate::{Error, InputKind, Result};

/// A record of the last run, with its clusters and its raw and cleaned values.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RecordView {
    /// Its name, as `source:record_id`.
    pub name: String,
    /// The name of its source.
    pub source: String,
    /// Its cluster of each entity that it has an ID of.
    pub clusters: Vec<Membership>,
    /// The text of each `where` that keeps it out of an entity, by that entity's name.
    pub failed_filters: BTreeMap<String, String>,
    /// Every field, in the rule file's order.
    pub fields: Vec<FieldView>,
}

/// The cluster that a record is in, for one entity.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Membership {
    /// The name of the entity.
    pub entity: String,
    /// The cluster's ID.
    pub id: String,
    /// The rule or other reason that put it there, as in the contributing table.
    pub rule: String,
}

/// A record's values of one field.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FieldView {
    /// The field's name.
    pub name: String,
    /// The raw values, as the source has them.
    pub typed: Vec<String>,
    /// The values in their standard form. A placeholder or an unreadable value gives none.
    pub cleaned: Vec<String>,
    /// The cleaned values that too many records share, so that matching does not use them.
    pub crowded: Vec<String>,
}

/// A record as it is stored, without cleaning.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RawRecord {
    /// The name of its source.
    pub source: String,
    /// Its id in that source.
    pub id: String,
    /// Its ID of each entity, by the entity's name.
    pub ids: BTreeMap<String, String>,
    /// Its raw values, by the field's name.
    pub values: BTreeMap<String, Vec<String>>,
}

impl RawRecord {
    pub(super) fn of(record: StoredRecord) -> Self {
        let ids = record.ids_and_reasons.into_iter();
        Self {
            source: record.name.source,
            id: record.name.id,
            ids: ids.map(|(entity, (id, _))| (entity, id)).collect(),
            values: record.values,
        }
    }
}

impl RecordView {
    /// The record's ID of this entity, if it has one.
    pub fn id(&self, entity: &str) -> Option<&str> {
        self.clusters
            .iter()
            .find(|membership| membership.entity == entity)
            .map(|membership| membership.id.as_str())
    }
}

impl Excerpt<'_> {
    pub(super) fn view(&self, record: RecordIx) -> RecordView {
        let stored = &self.records[record];
        let mut clusters = Vec::new();
        let mut failed_filters = BTreeMap::new();
        for entity in &self.rules.entities {
            if let Some((id, reason)) = self.id_and_reason(entity, record) {
                clusters.push(Membership {
                    entity: entity.name.clone(),
                    id: id.to_owned(),
                    rule: reason.to_owned(),
                });
            }
            if let Some(filter) = self.failed_filter(entity, record) {
                failed_filters.insert(entity.name.clone(), filter.to_owned());
            }
        }
        let fields = FieldIx::all(self.rules.fields.len());
        RecordView {
            name: stored.name.to_string(),
            source: stored.name.source.clone(),
            clusters,
            failed_filters,
            fields: fields.map(|field| self.field_view(record, field)).collect(),
        }
    }

    pub(super) fn views(&self, records: &[RecordIx]) -> Vec<RecordView> {
        records.iter().map(|&record| self.view(record)).collect()
    }

    fn field_view(&self, record: RecordIx, field: FieldIx) -> FieldView {
        let row = record.index();
        let typed = self.prepared.table.texts(record, field);
        let cleaned = self.prepared.cleaned.columns[field].texts(row);
        let cleaned: Vec<String> = cleaned.map(str::to_owned).collect();
        let matchable = &self.prepared.matchable[field];
        let crowded = cleaned
            .iter()
            .filter(|&value| matchable.texts(row).all(|kept| kept != value));
        FieldView {
            name: self.rules.fields[field].name.clone(),
            typed: typed.map(str::to_owned).collect(),
            crowded: crowded.cloned().collect(),
            cleaned,
        }
    }
}

impl Inspector<'_, '_> {
    /// A record of the last run, by `source:record_id`.
    pub(crate) fn stored(&mut self, text: &str) -> Result<StoredRecord> {
        let name = record_name(self.rules, text)
            .map_err(|cause| Error::input(InputKind::UnknownName, cause))?;
        match self.store.record(&name)? {
            Some(record) => Ok(record),
            None => Err(Error::input(
                InputKind::UnknownName,
                self.why_absent(&name)?,
            )),
        }
    }

    /// The message for a record that the last run did not have.
    fn why_absent(&mut self, name: &RecordName) -> Result<String> {
        let erasures = self.store.erasures()?;
        if erasures
            .iter()
            .any(|erasure| erasure.is_of(&name.source, &name.id))
        {
            return Ok(String::from(
                "that record was forgotten, and its id and values are erased.",
            ));
        }
        let source = self.rules.source(&name.source);
        let hint = match source.and_then(|source| source.filter.as_ref()) {
            Some(filter) => format!(
                " A row of that source is a record only where {}.",
                filter.text
            ),
            None => String::new(),
        };
        let run = self.store.metadata().run;
        Ok(format!(
            "run {run} had no record {name}.{hint} Check it against contributing.csv."
        ))
    }

    /// A record of the last run, by `source:record_id`.
    pub fn record(&mut self, name: &str) -> Result<RecordView> {
        let record = self.stored(name)?;
        Ok(self.excerpt(vec![record]).view(RecordIx(0)))
    }

    /// The decisions of an entity that stand on any of these records, oldest first. Each record is
    /// named as `source:record_id`.
    pub fn decisions_about<'n>(
        &mut self,
        entity: &str,
        records: impl IntoIterator<Item = &'n str>,
    ) -> Result<Vec<DecisionView>> {
        let entity = self.entity(entity)?;
        let names = Vec::from_iter(records.into_iter().filter_map(RecordName::parse));
        let mut views = self.decisions_on(entity, &names)?;
        views.retain(|view| view.stands);
        Ok(views)
    }

    /// Visits every record of the last run, in order. This alone takes time that grows with the
    /// store.
    pub fn for_each_record(&mut self, mut visit: impl FnMut(RawRecord)) -> Result<()> {
        self.store
            .for_each_record(|record| visit(RawRecord::of(record)))?;
        Ok(())
    }
}
