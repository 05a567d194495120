//! The answer to a lookup.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use idemlink_pipeline::ids::Identified;
use idemlink_pipeline::link::{Linked, NearMiss};
use idemlink_pipeline::pairs::PairTester;
use idemlink_pipeline::run::Run;
use idemlink_records::{RecordIx, State};
use idemlink_rules::Entity;
use serde::Serialize;

/// What the next run would do with a record, if that were the only change.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// The run whose clusters these are.
    pub run: u32,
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
    /// The ID that the record would get, unless that is a new one.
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
    /// The few clusters that it would come closest to joining, the closest first.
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
    /// The ID of this entity that the record would get, unless that is a new one.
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

    /// Where a run put a record, in the entity at this position. `stored` has the IDs of the other
    /// records under the names that they have in the store. There are no misses yet.
    pub(super) fn of(
        run: &Run,
        linked: &Linked,
        identified: &Identified,
        position: usize,
        record: RecordIx,
        stored: &State,
    ) -> Self {
        let entity = &run.rules.entities[position];
        let state = &identified.states[position];
        let clusters = &identified.results[position].clusters;
        let members = clusters
            .of(record)
            .map_or(&[][..], |cluster| clusters.members(cluster));
        let tests = PairTester::new(entity, &linked.evidence[position].values);

        let known_ids = stored
            .entity(&entity.name)
            .map_or(0, |stored| stored.ledger.len());
        let id = state.assigned_ids[record];
        let known_id = id.filter(|id| id.index() < known_ids);
        let reason = state.reason_of(record.index());
        let mut links = identified.results[position].links.iter();
        let best_link = links.find(|link| link.records.contains(&record));
        let row = members
            .iter()
            .find(|&&other| other != record && entity.has_register(run.table.key(other).0));
        Self {
            entity: entity.name.clone(),
            matched: row.map(|&row| run.table.name(row).to_string()),
            id: known_id.map(|id| state.ledger.text(id).to_owned()),
            is_new: id.is_some() && known_id.is_none(),
            rule: (!reason.is_empty()).then(|| reason.to_owned()),
            score: best_link.map(|link| link.score),
            joins: joined_clusters(run, &tests, record, members, stored),
            misses: Vec::new(),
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
    let place = stored.table.find(&run.table.name(record))?;
    stored.entity(entity)?.id_of(place.index())
}

/// The stored clusters of the record's fellow members. Each is shown by the member that the
/// earliest rule links to the record most strongly.
fn joined_clusters(
    run: &Run,
    tests: &PairTester,
    record: RecordIx,
    members: &[RecordIx],
    stored: &State,
) -> Vec<Joined> {
    let mut best_links = BTreeMap::new();
    for &other in members.iter().filter(|&&other| other != record) {
        if let Some(id) = stored_id(run, stored, &tests.entity.name, other) {
            let pair = [record.min(other), record.max(other)];
            let rule = tests.linking_rule(pair);
            let strength = rule.map(|rule| tests.strength(rule, pair));
            let link = (rule.unwrap_or(usize::MAX), Reverse(strength), other);
            let best = best_links.entry(id).or_insert(link);
            *best = link.min(*best);
        }
    }
    let mut joined = Vec::new();
    for (id, (rule, Reverse(strength), other)) in best_links {
        joined.push(Joined {
            id: id.to_owned(),
            rule: tests.entity.matches.get(rule).map(|rule| rule.name.clone()),
            record: run.table.name(other).to_string(),
            score: strength.map(|strength| strength.score()),
        });
    }
    joined
}
