//! The small part of a state, kept as one JSON value in `idemlink_meta`. It names the items of the
//! JSON arrays in the rows of records and IDs, and holds the run's metadata.

use std::collections::BTreeMap;

use idemlink_records::{EntityResult, ExportFilter, RankBasis, RunMetadata, State};
use serde::{Deserialize, Serialize};

use crate::backend::Backend;
use crate::{Fault, meta};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// The field behind each item of a record's `fields` array.
    pub fields: Vec<String>,
    /// The sources, in order of name.
    pub sources: Vec<SourceLayout>,
    /// The entity behind each pair of items, an ID and a reason, in a record's `ids` array.
    pub entities: Vec<EntityLayout>,
    #[serde(rename = "facts")]
    pub metadata: RunMetadata,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SourceLayout {
    pub name: String,
    /// For each field, whether the source has a column for it.
    pub has_column: Vec<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct EntityLayout {
    pub name: String,
    /// The names of the entity's match rules.
    pub rules: Vec<String>,
    /// A digest of the entity's rules, which is unknown for IDs that were imported.
    pub fingerprint: Option<u64>,
    /// This is `None` while the entity is dormant, because the rule file lacks it.
    pub golden: Option<GoldenLayout>,
}

/// What it takes to show an entity's IDs as its golden table and its exports.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct GoldenLayout {
    /// The column behind each item of an ID's `golden` array.
    pub columns: Vec<String>,
    /// The entity that this one is within.
    pub parent: Option<String>,
    /// The columns of counts to rank by, the highest count first. If this is `None`, the column
    /// `rank_key` gives the order.
    pub rank_by: Option<Vec<String>>,
    /// Each export's name and columns. A column is its heading, and its name in the golden table.
    pub exports: Vec<(String, Vec<(String, String)>)>,
    /// The `where` of each export that has one, by the export's name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub export_filters: BTreeMap<String, ExportFilter>,
}

impl Layout {
    pub fn of(state: &State, results: &[EntityResult]) -> Self {
        let mut sources = Vec::new();
        for source in state.table.sources() {
            sources.push(SourceLayout {
                name: source.name.clone(),
                has_column: source.columns.iter().map(Option::is_some).collect(),
            });
        }
        let mut entities = Vec::new();
        for (position, entity) in state.entities.iter().enumerate() {
            let result = results.get(position);
            entities.push(EntityLayout {
                name: entity.name.clone(),
                rules: entity.rule_names.clone(),
                fingerprint: entity.fingerprint,
                golden: result.map(|result| GoldenLayout::of(state, result)),
            });
        }
        Self {
            fields: state.table.fields().to_vec(),
            sources,
            entities,
            metadata: state.metadata.clone(),
        }
    }

    /// Loads the last run's layout, which is empty before the first run.
    pub fn load(database: &mut dyn Backend) -> Result<Self, Fault> {
        match meta::get(database, "layout")? {
            Some(json) => Ok(serde_json::from_str(&json)?),
            None => Ok(Self::default()),
        }
    }

    pub fn save(&self, database: &mut dyn Backend) -> Result<(), Fault> {
        meta::set(database, "layout", serde_json::to_string(self)?)
    }

    pub fn entity(&self, name: &str) -> Option<&EntityLayout> {
        self.entities.iter().find(|entity| entity.name == name)
    }

    pub fn entity_names(&self) -> impl Iterator<Item = &String> {
        self.entities.iter().map(|entity| &entity.name)
    }

    fn source_names(&self) -> impl Iterator<Item = &String> {
        self.sources.iter().map(|source| &source.name)
    }

    fn rules_of_entities(&self) -> impl Iterator<Item = &Vec<String>> {
        self.entities.iter().map(|entity| &entity.rules)
    }

    /// Says whether the items of a record's arrays mean the same in both layouts.
    pub fn has_same_record_arrays(&self, other: &Self) -> bool {
        self.fields == other.fields && self.entity_names().eq(other.entity_names())
    }

    /// Says whether a state cache that was made under one layout serves under the other. The cache
    /// knows entities and rules only by their positions.
    pub fn can_share_state_cache(&self, other: &Self) -> bool {
        self.has_same_record_arrays(other)
            && self.source_names().eq(other.source_names())
            && self.rules_of_entities().eq(other.rules_of_entities())
    }
}

impl GoldenLayout {
    fn of(state: &State, result: &EntityResult) -> Self {
        let parent = result.parent.map(|parent| &state.entities[parent]);
        let rank_by = match &result.rank_by {
            RankBasis::Counts(counts) => {
                Some(counts.iter().map(|&count| count.to_owned()).collect())
            }
            RankBasis::Keys(_) => None,
        };
        let exports = result
            .exports
            .iter()
            .map(|export| (export.name.clone(), export.columns.clone()))
            .collect();
        let export_filters = result
            .exports
            .iter()
            .filter_map(|export| Some((export.name.clone(), export.filter.clone()?)))
            .collect();
        Self {
            columns: result.golden.columns.clone(),
            parent: parent.map(|parent| parent.name.clone()),
            rank_by,
            exports,
            export_filters,
        }
    }
}
