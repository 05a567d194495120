//! Stage 1, table statistics: what no record shows alone.
//!
//! A record's values are prepared by two statistics of the whole table: how each column writes
//! dates and numbers, and which values are crowded. Once those are known, any few records can be
//! prepared just as they would be among all the others.

mod crowding;
mod notation;

use std::collections::BTreeMap;

use idemlink_fields::Notation;
use idemlink_records::{RunMetadata, SourceStatistics, Table};
use idemlink_rules::Rules;
use serde::{Deserialize, Serialize};

use crate::cleaning::{Cleaned, Cleaners};
use crate::error::Result;
pub use crowding::{Crowd, CrowdKey, CrowdKeys};
pub(crate) use crowding::{matchable, recall as recall_crowds};
pub use notation::{NotationFinder, is_compared};
pub(crate) use notation::{recall as recall_notations, recall_one as recall_notation};

/// What is known only from the whole table.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TableStatistics {
    /// Two-digit years fall in the hundred years up to this one.
    pub year: i16,
    /// By source, the notations of its columns and how many values they have.
    pub sources: BTreeMap<String, SourceStatistics>,
    /// The values that count as missing for matching.
    pub crowded: CrowdKeys,
    /// The crowded values that were not crowded in the prior run. They make prior links lapse.
    pub newly_crowded: CrowdKeys,
}

impl TableStatistics {
    /// The statistics that a run stored.
    pub fn of_run(metadata: &RunMetadata) -> Self {
        Self {
            year: metadata.year.unwrap_or_default(),
            sources: metadata.sources.clone(),
            crowded: metadata.crowded.clone(),
            newly_crowded: CrowdKeys::new(),
        }
    }

    /// The notation of a source's column, if its values or the rule file settled one.
    pub fn notation(&self, source: &str, field: &str) -> Option<Notation> {
        self.sources.get(source)?.notations.get(field).copied()
    }

    /// Notes the notations of a source's columns, in place of any that were known.
    pub fn add_notations(
        &mut self,
        source: &str,
        notations: impl IntoIterator<Item = (String, Notation)>,
    ) {
        let statistics = self.sources.entry(source.to_owned()).or_default();
        statistics.notations.extend(notations);
    }

    /// Notes the [keys](Crowd::keys) of a crowd. `prior` tells whether it is a new one.
    pub fn add_crowd(&mut self, field: &str, keys: &[CrowdKey], prior: &Self) {
        if !has_key(&prior.crowded, field, &keys[0]) {
            let newly_crowded = self.newly_crowded.entry(field.to_owned()).or_default();
            newly_crowded.extend(keys.iter().cloned());
        }
        let crowded = self.crowded.entry(field.to_owned()).or_default();
        crowded.extend(keys.iter().cloned());
    }

    /// Gives one value of a field these crowds, each as its [keys](Crowd::keys), in place of any that it
    /// had.
    pub fn replace_crowds(
        &mut self,
        field: &str,
        value: &str,
        crowds: &[Vec<CrowdKey>],
        prior: &Self,
    ) {
        if let Some(keys) = self.crowded.get_mut(field) {
            keys.retain(|(text, _)| text != value);
        }
        self.crowded.retain(|_, keys| !keys.is_empty());
        for keys in crowds {
            self.add_crowd(field, keys, prior);
        }
    }

    pub(crate) fn is_newly_crowded(&self, field: &str, key: &CrowdKey) -> bool {
        has_key(&self.newly_crowded, field, key)
    }

    /// Adds the sources and the crowded values that only the prior run had. A departed record is
    /// read by these, as its source may be gone, and so may the crowd that it was part of.
    pub(crate) fn with_prior(mut self, prior: &Self) -> Self {
        for (source, statistics) in &prior.sources {
            let entry = self.sources.entry(source.clone());
            entry.or_insert_with(|| statistics.clone());
        }
        for (field, keys) in &prior.crowded {
            let crowded = self.crowded.entry(field.clone()).or_default();
            crowded.extend(keys.iter().cloned());
        }
        self
    }
}

fn has_key(keys: &CrowdKeys, field: &str, key: &CrowdKey) -> bool {
    keys.get(field).is_some_and(|keys| keys.contains(key))
}

/// A table's statistics. Counting values needs them cleaned, so the cleaned values come with the
/// statistics, and the next stage need not clean them again.
pub struct Measured {
    /// What the table showed.
    pub statistics: TableStatistics,
    /// The table's values, cleaned by its notations.
    pub cleaned: Cleaned,
    /// Each crowded value with its records, in order of field.
    pub crowds: Vec<Crowd>,
}

/// Finds the statistics of a whole table. `prior` gives the year, and the notation of any column
/// whose values show none.
pub fn measure(
    rules: &Rules,
    cleaners: &Cleaners,
    table: &Table,
    prior: &TableStatistics,
) -> Result<Measured> {
    let cleaned = settle_and_clean(rules, cleaners, table, prior)?;
    let crowds = count_crowds(rules, table, &cleaned);

    let mut statistics = TableStatistics {
        year: prior.year,
        sources: cleaned.statistics_by_source(table).collect(),
        ..TableStatistics::default()
    };
    for crowd in &crowds {
        statistics.add_crowd(&rules.fields[crowd.field].name, &crowd.keys, prior);
    }
    Ok(Measured {
        statistics,
        cleaned,
        crowds,
    })
}

/// Cleans a table by the notations that its own values show, or else those of `prior`.
pub fn settle_and_clean(
    rules: &Rules,
    cleaners: &Cleaners,
    table: &Table,
    prior: &TableStatistics,
) -> Result<Cleaned> {
    let finder = NotationFinder {
        rules,
        cleaners,
        earlier: prior,
    };
    let notations = finder.of_table(table)?;
    Ok(Cleaned::new(rules, table, cleaners, &notations))
}

/// Finds the crowds among cleaned records. A count is right if all of its value's records are here.
pub fn count_crowds(rules: &Rules, table: &Table, cleaned: &Cleaned) -> Vec<Crowd> {
    crowding::count(rules, table, &cleaned.columns)
}
