//! Finds the other cluster that drew a record away from a link which a rule offered.

use std::collections::BTreeSet;

use idemlink_pipeline::pairs::{Pair, PairTester};
use idemlink_records::RecordIx;
use idemlink_rules::Entity;
use idemlink_store::StoredId;
use serde::Serialize;

use super::Inspector;
use super::excerpt::Excerpt;
use crate::Result;

/// How many of the clusters that are queued with each side are tried as rivals.
const MAX_NEIGHBOURS: usize = 6;
/// A rival whose weight is further behind has under a sixteenth of the odds, and decided nothing.
const LEAST_LEAD: f64 = -4.0;
/// How many records of each side, and of each rival, are tried.
const MAX_RECORDS_TRIED: usize = 50;

/// A cluster that a record fits, beside the cluster that it is compared with.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Rival {
    /// The record that is drawn two ways, as `source:record_id`.
    pub record: String,
    /// The rival's ID.
    pub id: String,
    /// Whether the rival is the rest of the record's own cluster.
    pub is_own_cluster: bool,
    /// The ID of the compared cluster, which the record did not join.
    pub compared_id: String,
    /// How well the record fits each of the two, if a model weighs that.
    pub fit: Option<RivalFit>,
}

/// The match weights of one record with two whole clusters. Each is the logarithm of the odds.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct RivalFit {
    /// Its weight with the rival.
    pub rival: f64,
    /// Its weight with the compared cluster.
    pub compared: f64,
}

impl Rival {
    /// How much better the record fits the rival.
    fn lead(&self) -> f64 {
        self.fit.map_or(0.0, |fit| fit.rival - fit.compared)
    }
}

impl Inspector<'_, '_> {
    /// The other clusters that the last run queued with either of two, the oldest first. A link
    /// that was not made is always queued, so a rival is among them.
    pub(super) fn neighbours(&mut self, entity: &Entity, ids: [&str; 2]) -> Result<Vec<StoredId>> {
        let mut others = BTreeSet::new();
        for id in ids {
            let mut queued = self.store.queued_with(&entity.name, id)?;
            queued.sort_by(|x, y| y.score.total_cmp(&x.score));
            let queued_ids = queued.into_iter().flat_map(|pair| pair.ids);
            let third_ids = queued_ids.filter(|other| !ids.contains(&other.as_str()));
            others.extend(third_ids.take(MAX_NEIGHBOURS));
        }
        let others = Vec::from_iter(others.iter().map(String::as_str));
        let mut neighbours = self.store.ids(&entity.name, &others)?;
        neighbours.sort_by_key(|neighbour| neighbour.age);
        Ok(neighbours)
    }
}

/// Two clusters that a rule would link, and the clusters around them.
pub(super) struct RivalSearch<'a> {
    pub excerpt: &'a Excerpt<'a>,
    pub tests: &'a PairTester<'a>,
    /// The two records that were asked about.
    pub pair: Pair,
    /// The records in the cluster of each.
    pub members: &'a [Vec<RecordIx>; 2],
    pub ids: [&'a str; 2],
    pub neighbours: &'a [StoredId],
    pub has_model: bool,
}

impl RivalSearch<'_> {
    /// The rival that best explains why the clusters are apart.
    ///
    /// A record that is alone was left so because it is torn between clusters, and that comes first.
    /// Otherwise a record that links to the other side stayed where it fits better. That is one of
    /// the two if it can be, and else another member.
    pub fn strongest(&self) -> Option<Rival> {
        let asked = [0, 1].map(|side| (self.pair[side], side));
        let alone = asked
            .into_iter()
            .filter(|&(_, side)| self.members[side].len() == 1);
        let members = [0, 1].into_iter().flat_map(|side| {
            let tried = self.members[side].iter().take(MAX_RECORDS_TRIED);
            tried.map(move |&record| (record, side))
        });
        self.strongest_for(alone)
            .or_else(|| self.strongest_for(asked.into_iter()))
            .or_else(|| self.strongest_for(members))
    }

    /// The rival with the greatest lead for any of these records, each of which comes with its side.
    fn strongest_for(&self, records: impl Iterator<Item = (RecordIx, usize)>) -> Option<Rival> {
        // The first of equals is the minimum, and so the order is reversed.
        records
            .flat_map(|(record, side)| self.rivals_for(record, side))
            .filter(|rival| rival.lead() >= LEAST_LEAD)
            .min_by(|x, y| y.lead().total_cmp(&x.lead()))
    }

    /// The clusters that a record of this side is linked to, if it is linked to the other side too.
    fn rivals_for(&self, record: RecordIx, side: usize) -> Vec<Rival> {
        let compared = &self.members[1 - side];
        if !self.is_linked(record, compared) {
            return Vec::new();
        }
        let mut clusters = Vec::new();
        // By rules alone, a record that joined a cluster was in no tie between that and another.
        if self.has_model {
            let mut rest = self.members[side].clone();
            rest.retain(|&member| member != record);
            clusters.push((self.ids[side], rest));
        }
        for neighbour in self.neighbours {
            clusters.push((&neighbour.id, self.excerpt.find_all(&neighbour.members)));
        }
        clusters.retain(|(_, members)| self.is_linked(record, members));
        let rivals = clusters.into_iter().map(|(id, members)| Rival {
            record: self.excerpt.name(record),
            id: id.to_owned(),
            is_own_cluster: id == self.ids[side],
            compared_id: self.ids[1 - side].to_owned(),
            fit: self.has_model.then(|| RivalFit {
                rival: self.weight(record, &members),
                compared: self.weight(record, compared),
            }),
        });
        rivals.collect()
    }

    fn is_linked(&self, record: RecordIx, cluster: &[RecordIx]) -> bool {
        let mut tried = cluster.iter().take(MAX_RECORDS_TRIED);
        tried.any(|&member| self.tests.linking_rule([record, member]).is_some())
    }

    /// A record's match weight with a whole cluster, to one decimal place.
    fn weight(&self, record: RecordIx, cluster: &[RecordIx]) -> f64 {
        let odds = self.tests.values.model().odds(&[record], cluster);
        (odds.clamp(1e-30, 1e30).log2() * 10.0).round() / 10.0
    }
}
