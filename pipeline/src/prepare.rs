//! Stage 2, prepare: a table's values as the rules compare them.

use std::borrow::Cow;
use std::sync::Arc;

use idemlink_blocking::Values;
use idemlink_model::ModelInput;
use idemlink_records::{Clusters, Column, RecordIx, Table};
use idemlink_rules::{Entity, Rules, Where};

use crate::cleaning::{Cleaned, Cleaners, cleaners};
use crate::error::Result;
use crate::filter::Rows;
use crate::statistics::{self, Crowd, Measured, TableStatistics};

/// A table with its cleaned and its matchable values.
pub struct Prepared<'a> {
    /// The rules whose fields the table has.
    pub rules: &'a Rules,
    /// The records, as typed.
    pub table: Cow<'a, Table>,
    /// The statistics of the whole table, of which this one may be a part.
    pub statistics: Arc<TableStatistics>,
    /// Every value, in its standard form.
    pub cleaned: Cleaned,
    /// For each field, the cleaned values that are not crowded. Conditions read only these.
    pub matchable: Vec<Arc<Column>>,
    /// The crowded values that these records have.
    pub crowds: Vec<Crowd>,
}

/// Prepares a table that has just been measured.
pub fn prepare<'a>(rules: &'a Rules, table: Cow<'a, Table>, measured: Measured) -> Prepared<'a> {
    let statistics = Arc::new(measured.statistics);
    Prepared::new(rules, table, statistics, measured.cleaned, measured.crowds)
}

/// Prepares any few records of a table whose statistics are known.
#[derive(Clone)]
pub struct Preparer {
    /// One cleaner for each field.
    pub cleaners: Cleaners,
    /// The statistics of the whole table.
    pub statistics: Arc<TableStatistics>,
}

impl Preparer {
    /// Makes the cleaners of the rules' fields.
    pub fn new(rules: &Rules, statistics: TableStatistics) -> Self {
        Self {
            cleaners: cleaners(rules, statistics.year),
            statistics: Arc::new(statistics),
        }
    }

    /// A preparer with the same cleaners and year, for the statistics of another run.
    pub fn with_statistics(&self, mut statistics: TableStatistics) -> Self {
        statistics.year = self.statistics.year;
        Self {
            cleaners: Arc::clone(&self.cleaners),
            statistics: Arc::new(statistics),
        }
    }

    /// Cleans the records by the whole table's notations.
    pub fn clean(&self, rules: &Rules, table: &Table) -> Cleaned {
        let notations = statistics::recall_notations(rules, table, &self.statistics);
        Cleaned::new(rules, table, &self.cleaners, &notations)
    }

    /// Gives the records the values that they would have if the whole table were prepared.
    pub fn prepare<'a>(&self, rules: &'a Rules, table: Cow<'a, Table>) -> Prepared<'a> {
        let cleaned = self.clean(rules, &table);
        let crowds = statistics::recall_crowds(rules, &cleaned.columns, &self.statistics.crowded);
        Prepared::new(rules, table, Arc::clone(&self.statistics), cleaned, crowds)
    }

    /// Prepares the records as if no value were crowded.
    pub fn prepare_uncrowded<'a>(&self, rules: &'a Rules, table: Cow<'a, Table>) -> Prepared<'a> {
        let cleaned = self.clean(rules, &table);
        Prepared::new(
            rules,
            table,
            Arc::clone(&self.statistics),
            cleaned,
            Vec::new(),
        )
    }
}

impl<'a> Prepared<'a> {
    fn new(
        rules: &'a Rules,
        table: Cow<'a, Table>,
        statistics: Arc<TableStatistics>,
        cleaned: Cleaned,
        crowds: Vec<Crowd>,
    ) -> Self {
        Self {
            matchable: statistics::matchable(&cleaned.columns, &crowds),
            rules,
            table,
            statistics,
            cleaned,
            crowds,
        }
    }

    /// The same records as if no value were crowded, to tell whether crowding is what parts them.
    pub fn with_crowded_values(&self) -> Prepared<'_> {
        let table = Cow::Borrowed(&*self.table);
        let statistics = Arc::clone(&self.statistics);
        Prepared::new(
            self.rules,
            table,
            statistics,
            self.cleaned.clone(),
            Vec::new(),
        )
    }

    /// The keys that the conditions of all entities read, such as match codes.
    pub fn values(&self) -> Values {
        let conditions = self.rules.entities.iter().flat_map(Entity::conditions);
        Values::new(&self.rules.fields, &self.matchable, conditions)
    }

    /// The keys that one entity's conditions read. A condition may compare records by their
    /// clusters of an earlier entity: `cluster_of` gives those, from that entity's position.
    pub fn entity_values(
        &self,
        entity: &Entity,
        cluster_of: impl Fn(usize, RecordIx) -> Option<u32>,
    ) -> Values {
        let values = Values::new(&self.rules.fields, &self.matchable, entity.conditions());
        self.with_clusters(&values, entity, cluster_of)
    }

    /// Adds the clusters of earlier entities to keys that were made already.
    pub(crate) fn with_clusters(
        &self,
        values: &Values,
        entity: &Entity,
        cluster_of: impl Fn(usize, RecordIx) -> Option<u32>,
    ) -> Values {
        values.with_entities(entity, |earlier| {
            let records = RecordIx::all(self.table.len());
            let labels: Vec<Option<u32>> =
                records.map(|record| cluster_of(earlier, record)).collect();
            let highest = labels.iter().flatten().max();
            let count = highest.map_or(0, |&highest| highest as usize + 1);
            // Clusters are only ever tested for equality, so they need no texts.
            let texts = std::iter::repeat_n("", count).collect();
            Column::new(texts, labels.into_iter().collect())
        })
    }

    /// The records as the entity's model reads them, if it has one. With `parents`, it compares
    /// only records of one parent cluster.
    pub fn model_input<'p>(
        &'p self,
        entity: &'p Entity,
        parents: Option<&Clusters>,
        max_pairs: u64,
    ) -> Option<ModelInput<'p>> {
        Some(ModelInput::new(
            entity.model.as_ref()?,
            &self.rules.fields,
            &self.table,
            &self.matchable,
            parents,
            max_pairs,
        ))
    }

    /// For each record, whether it meets a `where`. Without a `where`, there is no list.
    pub fn records_meeting(&self, filter: Option<&Where>) -> Result<Option<Vec<bool>>> {
        let Some(filter) = filter else {
            return Ok(None);
        };
        let meets = self
            .rows()
            .meeting(self.rules, &filter.filter, self.statistics.year)?;
        Ok(Some(meets))
    }

    pub(crate) fn rows(&self) -> Rows<'_> {
        Rows {
            table: &self.table,
            cleaned: &self.cleaned.columns,
        }
    }
}
