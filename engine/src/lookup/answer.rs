//! The answer to a lookup.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use idemlink_blocking::Strength;
use idemlink_pipeline::ids::Identified;
use idemlink_pipeline::link::{Linked, NearMiss};
use idemlink_pipeline::pairs::PairTester;
use idemlink_pipeline::run::Run;
use idemlink_records::{RecordIx, RecordName, State};
use idemlink_rules::Entity;
use serde::Serialize;

/// What an update has done with a record. From a lookup, it is what the next run would do with one, if
/// that were the only change.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// The run whose clusters these are.
    pub run: u32,
    /// The record that was stored or deleted, as `source:record_id`. A lookup has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<String>,
    /// Where the record would go in each entity. They are in the rule file's order, but with each
    /// parent before its children.
    pub entities: Vec<Placement>,
    /// The names in the query that are neither a field nor a column of its source.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<String>,
}

/// Where a record would go in one entity.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Placement {
    /// The name of the entity.
    pub entity: String,
    /// The record's ID. A lookup gives none that would be new.
    pub id: Option<String>,
    /// Whether it would get a new ID. If this is false and there is no `id`, it would get none, as
    /// when it fails a `where`.
    pub is_new: bool,
    /// The rule or other reason that would place it, as in the contributing table's `ENTITY_rule`.
    pub rule: Option<String>,
    /// The score of its best link, which is its first in the table `links`. A record that would be
    /// alone has none.
    pub score: Option<f64>,
    /// The register's row that it would be with, as `source:record_id`. Of several registers, it is
    /// that of the first by name.
    #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
    pub matched: Option<String>,
    /// The clusters whose records it would be with, in order of ID. Two or more would merge.
    pub joins: Vec<Joined>,
    /// The few clusters that it would come closest to joining, the closest first. An update lists none.
    pub misses: Vec<Miss>,
}

/// An existing cluster that a record would join.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Joined {
    /// The cluster's ID.
    pub id: String,
    /// The first rule that links the record to a member. There is none if it is joined in another
    /// way.
    pub rule: Option<String>,
    /// The member that this rule links most strongly, as `source:record_id`.
    pub record: String,
    /// The score of that link, if there is a rule.
    pub score: Option<f64>,
}

/// An existing cluster that a record comes close to, but would not join.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Miss {
    /// The cluster's ID.
    pub id: String,
    /// Its closest member, as `source:record_id`.
    pub record: String,
    /// The first match rule that the record meets with that member, or else the first review rule.
    pub rule: Option<String>,
    /// Their probability if a match rule reads a model, and otherwise their score by that rule.
    pub score: f64,
    /// Why the record would not join, as a phrase such as `stopped by one_per`.
    pub why_not: String,
}

impl Answer {
    /// The record's ID of this entity. A lookup gives none that would be new.
    pub fn id(&self, entity: &str) -> Option<&str> {
        self.entities
            .iter()
            .find(|placement| placement.entity == entity)?
            .id
            .as_deref()
    }
}

impl Placement {
    /// The placement of a record that a run would skip.
    pub(super) fn nowhere(entity: &Entity) -> Self {
        Self {
            entity: entity.name.clone(),
            ..Self::default()
        }
    }

    /// Adds the matcher's near misses under their stored IDs. Where the run would split a cluster,
    /// its ID is listed once at most, and not at all if the record joins a part of it.
    pub(super) fn add_misses(&mut self, run: &Run, near_misses: Vec<NearMiss>, stored: &State) {
        for miss in near_misses {
            let Some(id) = stored_id(run, stored, &self.entity, miss.record) else {
                continue;
            };
            let is_listed = self.joins.iter().any(|joined| joined.id == id)
                || self.misses.iter().any(|earlier| earlier.id == id);
            if !is_listed {
                self.misses.push(Miss {
                    id: id.to_owned(),
                    record: run.table.name(miss.record).to_string(),
                    rule: miss.rule,
                    score: miss.score,
                    why_not: miss.why_not,
                });
            }
        }
    }
}

/// The ID of an entity that the store has for a record of the run.
fn stored_id<'s>(run: &Run, stored: &'s State, entity: &str, record: RecordIx) -> Option<&'s str> {
    let place = stored.table.find_key(run.table.key(record))?;
    stored.entity(entity)?.id_of(place.index())
}

/// Tells where a run has put its records.
pub(crate) struct Placer<'a> {
    run: &'a Run<'a>,
    identified: &'a Identified<'a>,
    /// The IDs of the other records, under the names that they have in the store.
    stored: &'a State,
    /// One for each entity.
    tests: Vec<PairTester<'a>>,
}

/// How a record is linked to another. The best sorts first: the earliest rule, and then the strongest.
type Link = (usize, Reverse<Option<Strength>>, RecordIx);

impl<'a> Placer<'a> {
    pub fn new(
        run: &'a Run<'a>,
        linked: &'a Linked,
        identified: &'a Identified<'a>,
        stored: &'a State,
    ) -> Self {
        let entities = run.rules.entities.iter().zip(&linked.evidence);
        let tests = entities.map(|(entity, evidence)| PairTester::new(entity, &evidence.values));
        Self {
            run,
            identified,
            stored,
            tests: tests.collect(),
        }
    }

    /// Where each of some probes would go in the entity at this position. There are no misses yet.
    pub(super) fn of_probes(
        &self,
        position: usize,
        probes: &[RecordIx],
    ) -> impl Iterator<Item = Placement> {
        // A cluster's links come in order of preference, so a record's first is its best.
        let mut best_scores = vec![None; self.run.table.len()];
        for link in &self.identified.results[position].links {
            for record in link.records {
                best_scores[record].get_or_insert(link.score);
            }
        }
        probes.iter().map(move |&record| {
            let links = self.links(position, record, usize::MAX);
            let mut placement = self.placement(position, record, &links);
            placement.score = best_scores[record];
            placement.id.take_if(|_| placement.is_new);
            placement
        })
    }

    /// Where an update has put the record of this name, in each entity.
    pub fn of_stored(&self, name: &RecordName) -> Vec<Placement> {
        /// Without a limit, a file of one large cluster would take time in the square of its size.
        const MOST_COMPARED: usize = 1_000;
        let entities = &self.run.rules.entities;
        let Some(record) = self.run.table.find(name) else {
            return entities.iter().map(Placement::nowhere).collect();
        };
        let placed = |position| {
            self.placement(
                position,
                record,
                &self.links(position, record, MOST_COMPARED),
            )
        };
        (0..entities.len()).map(placed).collect()
    }

    fn fellow_members(&self, position: usize, record: RecordIx) -> impl Iterator<Item = RecordIx> {
        let clusters = &self.identified.results[position].clusters;
        let members = clusters
            .of(record)
            .into_iter()
            .flat_map(|cluster| clusters.members(cluster));
        members.copied().filter(move |&other| other != record)
    }

    /// The record's links to the first `most` others of its cluster, the best first.
    fn links(&self, position: usize, record: RecordIx, most: usize) -> Vec<Link> {
        let tests = &self.tests[position];
        let mut links = Vec::new();
        for other in self.fellow_members(position, record).take(most) {
            let pair = [record.min(other), record.max(other)];
            let rule = tests.linking_rule(pair);
            let strength = rule.map(|rule| tests.strength(rule, pair));
            links.push((rule.unwrap_or(usize::MAX), Reverse(strength), other));
        }
        links.sort_unstable();
        links
    }

    fn placement(&self, position: usize, record: RecordIx, links: &[Link]) -> Placement {
        let table = self.run.table;
        let entity = &self.run.rules.entities[position];
        let state = &self.identified.states[position];
        let stored = self.stored.entity(&entity.name);
        let known_ids = stored.map_or(0, |stored| stored.ledger.len());
        let id = state.assigned_ids[record];
        let reason = state.reason_of(record.index());
        let others = links.iter().map(|&(_, _, other)| other);
        let rows = others.filter(|&other| entity.has_register(table.key(other).0));
        let best_strength = links
            .first()
            .and_then(|&(_, Reverse(strength), _)| strength);
        Placement {
            entity: entity.name.clone(),
            matched: rows.min().map(|row| table.name(row).to_string()),
            id: id.map(|id| state.ledger.text(id).to_owned()),
            is_new: id.is_some_and(|id| id.index() >= known_ids),
            rule: (!reason.is_empty()).then(|| reason.to_owned()),
            score: best_strength.map(|strength| strength.score()),
            joins: self.joined_clusters(entity, links),
            misses: Vec::new(),
        }
    }

    /// The stored clusters of the linked records, each shown by its best link.
    fn joined_clusters(&self, entity: &Entity, links: &[Link]) -> Vec<Joined> {
        let mut joined = BTreeMap::new();
        for &(rule, Reverse(strength), other) in links {
            if let Some(id) = stored_id(self.run, self.stored, &entity.name, other) {
                joined.entry(id).or_insert_with(|| Joined {
                    id: id.to_owned(),
                    rule: entity.matches.get(rule).map(|rule| rule.name.clone()),
                    record: self.run.table.name(other).to_string(),
                    score: strength.map(|strength| strength.score()),
                });
            }
        }
        joined.into_values().collect()
    }
}
