//! What one pass over a run's records gives: for each entity, a full-text index of its clusters,
//! and its series.

use std::collections::{BTreeMap, HashMap};

use idemlink::inspect::{EntityOverview, Inspector, Overview, RawRecord};
use idemlink::{Error, InputKind, Result};

use super::text_index::{Results, TextIndex};
use super::words::{whole_value, words};
use super::{SearchQuery, Series};

/// The indexes of all entities, for one run.
pub struct SearchIndex {
    entities: BTreeMap<String, EntityIndex>,
}

impl SearchIndex {
    /// The index of the entity with this name.
    pub fn entity(&self, entity: &str) -> Result<&EntityIndex> {
        self.entities.get(entity).ok_or_else(|| {
            Error::input(
                InputKind::UnknownName,
                format!("the search index has no entity `{entity}`."),
            )
        })
    }
}

/// The index of one entity's clusters, which it numbers in the order of their IDs.
pub struct EntityIndex {
    /// The ID of each cluster. A cluster's number is also that of its document in `text_index`.
    ids: Vec<Box<str>>,
    text_index: TextIndex,
    /// The clusters that look unfinished, if the entity has `one_per`.
    pub series: Option<Series>,
}

impl EntityIndex {
    /// The IDs of the clusters with these numbers.
    pub fn ids(&self, clusters: &[usize]) -> Vec<&str> {
        clusters
            .iter()
            .map(|&cluster| &*self.ids[cluster])
            .collect()
    }

    /// Up to `count` clusters that a query finds, after the best `skipped`.
    pub fn search(&self, query: &SearchQuery, skipped: usize, count: usize) -> Result<Results> {
        self.text_index
            .search(query, skipped, count)
            .map_err(index_error)
    }

    /// The IDs of up to `count` clusters that share the most, and the rarest, words with `values`.
    pub fn similar<'t>(
        &self,
        values: impl Iterator<Item = &'t str>,
        count: usize,
    ) -> Result<Vec<&str>> {
        let clusters = self
            .text_index
            .similar(values, count)
            .map_err(index_error)?;
        Ok(self.ids(&clusters))
    }
}

/// Holds a run's records between reading and indexing, so that the store is free while they are
/// indexed.
pub struct SearchIndexBuilder {
    /// The words of each record's typed and cleaned values, with spaces between them.
    texts: Vec<Box<str>>,
    entities: Vec<EntityIndexBuilder>,
}

impl SearchIndexBuilder {
    /// Reads every record of the last run.
    pub fn read(inspector: &mut Inspector, overview: &Overview) -> Result<Self> {
        let mut entities: Vec<_> = overview
            .entities
            .iter()
            .map(EntityIndexBuilder::new)
            .collect();
        let mut texts: Vec<Box<str>> = Vec::new();
        inspector.for_each_cleaned_record(|record, cleaned| {
            for entity in &mut entities {
                entity.add(texts.len() as u32, &record);
            }
            texts.push(words_of(&record, cleaned).into());
        })?;
        for builder in &mut entities {
            for entry in inspector.applied_overrides(&builder.entity.name)? {
                let set_words = builder.set_words.entry(entry.id).or_default();
                set_words.extend(words(&entry.value.unwrap_or_default()));
            }
        }
        Ok(Self { texts, entities })
    }

    /// Indexes the records that were read.
    pub fn build(self) -> Result<SearchIndex> {
        let mut entities = BTreeMap::new();
        for builder in self.entities {
            let name = builder.entity.name.clone();
            entities.insert(name, builder.build(&self.texts)?);
        }
        Ok(SearchIndex { entities })
    }
}

/// The words that find a record, each once, with spaces between them.
fn words_of(record: &RawRecord, cleaned: &[&str]) -> String {
    let mut values: Vec<&str> = record
        .values
        .values()
        .flatten()
        .map(String::as_str)
        .collect();
    for &value in cleaned {
        // Most values are cleaned only of their case, and would give the same words again.
        if !values.iter().any(|other| other.eq_ignore_ascii_case(value)) {
            values.push(value);
        }
    }
    let mut words: Vec<String> = values.into_iter().flat_map(words).collect();
    words.extend(cleaned.iter().filter_map(|value| whole_value(value)));
    words.sort_unstable();
    words.dedup();
    words.join(" ")
}

/// Collects one entity's clusters while the records are read.
struct EntityIndexBuilder {
    entity: EntityOverview,
    /// The numbers of the records that have each ID.
    members: HashMap<Box<str>, Vec<u32>>,
    /// By ID, the words of the golden values that analysts have set.
    set_words: HashMap<String, Vec<String>>,
    /// Each record's values of `one_per`. This stays empty if the entity has no `one_per`.
    slots: Vec<Vec<String>>,
}

impl EntityIndexBuilder {
    fn new(entity: &EntityOverview) -> Self {
        Self {
            entity: entity.clone(),
            members: HashMap::new(),
            set_words: HashMap::new(),
            slots: Vec::new(),
        }
    }

    fn add(&mut self, number: u32, record: &RawRecord) {
        if let Some(id) = record.ids.get(&self.entity.name) {
            self.members
                .entry(id.as_str().into())
                .or_default()
                .push(number);
        }
        if let Some(one_per) = self.entity.one_per.as_deref() {
            self.slots.push(match one_per {
                "source" => vec![record.source.clone()],
                field => record.values.get(field).cloned().unwrap_or_default(),
            });
        }
    }

    /// Indexes each cluster under the words that its records have in `texts`.
    fn build(self, texts: &[Box<str>]) -> Result<EntityIndex> {
        let mut clusters: Vec<_> = self.members.into_iter().collect();
        clusters.sort_unstable();
        let (ids, members): (Vec<Box<str>>, Vec<Vec<u32>>) = clusters.into_iter().unzip();
        let documents = ids.iter().zip(&members).map(|(id, members)| {
            let set_words = self.set_words.get(&**id).into_iter().flatten();
            members
                .iter()
                .flat_map(|&record| texts[record as usize].split_whitespace())
                .chain(set_words.map(String::as_str))
        });
        let text_index = TextIndex::build(documents).map_err(index_error)?;
        let has_one_per = self.entity.one_per.is_some();
        let series = has_one_per.then(|| Series::new(&members, &self.slots));
        Ok(EntityIndex {
            ids,
            text_index,
            series,
        })
    }
}

fn index_error(error: tantivy::TantivyError) -> Error {
    Error::input(
        InputKind::Unreachable,
        format!("the search index failed: {error}"),
    )
}
