//! A few stored records as a table, prepared just as the last run prepared them among all the
//! others.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use idemlink_blocking::Values;
use idemlink_model::{AppliedModel, Model};
use idemlink_pipeline::models::least_probability;
use idemlink_pipeline::partition::rows::typed_table;
use idemlink_pipeline::prepare::{Prepared, Preparer};
use idemlink_pipeline::statistics::TableStatistics;
use idemlink_records::{Clusters, RecordIx, RecordName};
use idemlink_rules::{Entity, Rules};
use idemlink_store::StoredRecord;

use super::Inspector;
use crate::error::Result;

/// A small table of stored records, cleaned by the table statistics of the last run.
pub(super) struct Excerpt<'a> {
    pub rules: &'a Rules,
    /// The records as stored, in the table's order.
    pub records: Vec<StoredRecord>,
    pub prepared: Prepared<'a>,
    /// For each entity that has a `where`, by its name, whether each record meets that.
    meets_filters: OnceCell<HashMap<String, Vec<bool>>>,
}

/// What an entity's conditions read of an excerpt.
pub(super) struct EntityValues {
    pub values: Values,
    /// The entity's model, ready to score any two of the records.
    pub model: Option<Arc<AppliedModel>>,
}

impl<'a> Inspector<'a, '_> {
    /// Prepares records by the statistics of the last run.
    pub(crate) fn preparer(&self) -> &Preparer {
        self.preparer.get_or_init(|| {
            Preparer::new(self.rules, TableStatistics::of_run(self.store.metadata()))
        })
    }

    /// Makes a table of these records, sorted by name and without repeats.
    pub(super) fn excerpt(&self, mut records: Vec<StoredRecord>) -> Excerpt<'a> {
        records.sort_by(|a, b| a.name.cmp(&b.name));
        records.dedup_by(|a, b| a.name == b.name);
        let typed: Vec<_> = records
            .iter()
            .map(|record| (&record.name, &record.values))
            .collect();
        let table = typed_table(self.rules, &typed, |_, _| true);
        Excerpt {
            rules: self.rules,
            prepared: self.preparer().prepare(self.rules, Cow::Owned(table)),
            records,
            meets_filters: OnceCell::new(),
        }
    }

    /// Reads the stored records of these names, and skips those that the last run did not have.
    pub(crate) fn fetch<'n>(
        &mut self,
        names: impl IntoIterator<Item = &'n RecordName>,
    ) -> Result<Vec<StoredRecord>> {
        Ok(self.store.records(names)?)
    }

    /// These records, with any others that the entity's rules need to judge them.
    pub(super) fn excerpt_for(
        &mut self,
        entity: &Entity,
        mut records: Vec<StoredRecord>,
    ) -> Result<Excerpt<'a>> {
        let weighs_rivals = self
            .model(entity)?
            .is_some_and(|model| model.weighs_rivals());
        if entity.needs_every_record() || weighs_rivals {
            self.store.for_each_record(|record| records.push(record))?;
        }
        Ok(self.excerpt(records))
    }
}

impl Excerpt<'_> {
    pub fn find(&self, name: &RecordName) -> Option<RecordIx> {
        self.prepared.table.find(name)
    }

    /// The positions of those of these records that the excerpt has.
    pub fn find_all(&self, names: &[RecordName]) -> Vec<RecordIx> {
        names.iter().filter_map(|name| self.find(name)).collect()
    }

    pub fn name(&self, record: RecordIx) -> String {
        self.records[record].name.to_string()
    }

    /// The record's ID of an entity, and the name of its reason.
    pub fn id_and_reason(&self, entity: &Entity, record: RecordIx) -> Option<(&str, &str)> {
        let (id, reason) = self.records[record].ids_and_reasons.get(&entity.name)?;
        Some((id, reason))
    }

    /// The entity's `where`, if that is why the record has no ID of it.
    pub fn failed_filter<'e>(&self, entity: &'e Entity, record: RecordIx) -> Option<&'e str> {
        let filter = entity.filter.as_ref()?;
        if self.id_and_reason(entity, record).is_some() {
            return None;
        }
        let meets = self.meets_filters.get_or_init(|| {
            // Only a wrong literal makes a filter fail, and those were checked with the rule file.
            let entities = self.rules.entities.iter().filter_map(|entity| {
                let meets = self
                    .prepared
                    .records_meeting(entity.filter.as_ref())
                    .ok()??;
                Some((entity.name.clone(), meets))
            });
            entities.collect()
        });
        (!meets.get(&entity.name)?[record]).then_some(&filter.text)
    }

    /// What an entity's conditions read of the records, as `prepared` has them. There is nothing if
    /// they need a model that does not exist.
    pub fn values(
        &self,
        prepared: &Prepared,
        entity: &Entity,
        model: Option<&Model>,
    ) -> Option<EntityValues> {
        let ids = self.distinct_ids();
        let values = prepared.entity_values(entity, |earlier, record| {
            let (id, _) = self.id_and_reason(&self.rules.entities[earlier], record)?;
            Some(ids.binary_search(&id).ok()? as u32)
        });
        let parents = entity
            .within
            .map(|parent| self.clusters(&self.rules.entities[parent]));
        let Some(input) = prepared.model_input(entity, parents.as_ref(), u64::MAX) else {
            return Some(EntityValues {
                values,
                model: None,
            });
        };
        let model = model?;
        let applied = Arc::new(if model.weighs_rivals() {
            // The last run has checked the filter, and there is no budget to pass.
            let eligible = prepared.records_meeting(entity.filter.as_ref()).ok()?;
            let input = input.restricted_to(eligible.as_deref());
            model.apply(&input, least_probability(entity)).ok()?
        } else {
            model.prepare(&input)
        });
        Some(EntityValues {
            values: values.with_model(applied.clone()),
            model: Some(applied),
        })
    }

    /// The clusters that the last run gave these records.
    fn clusters(&self, entity: &Entity) -> Clusters {
        let mut first_with_id = HashMap::new();
        Clusters::from_labels(RecordIx::all(self.records.len()).map(|record| {
            let (id, _) = self.id_and_reason(entity, record)?;
            Some(*first_with_id.entry(id).or_insert(record))
        }))
    }

    /// The IDs that the records have, of any entity, in order.
    fn distinct_ids(&self) -> Vec<&str> {
        let memberships = self
            .records
            .iter()
            .flat_map(|record| record.ids_and_reasons.values());
        let mut ids: Vec<&str> = memberships.map(|(id, _)| id.as_str()).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}
