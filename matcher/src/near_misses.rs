//! The clusters that one record came closest to joining, and why it did not.

use foldhash::HashSet;
use idemlink_blocking::rounded_score;
use idemlink_records::{ClusterIx, Clusters, RecordIx};
use idemlink_rules::Rule;

use crate::LookedUp;
use crate::closeness::Scale;
use crate::clusterer::Clusterer;
use crate::plain_rule::PlainRule;
use crate::review::why_unmade;

/// How many of a record's near misses are reported.
pub const MOST_NEAR_MISSES: usize = 3;

/// A cluster that a record did not join, shown by its closest member.
#[derive(Debug, Clone, PartialEq)]
pub struct NearMiss {
    /// That member.
    pub record: RecordIx,
    /// The first match rule that the two records meet, or else the first review rule.
    pub rule: Option<String>,
    /// Their probability if a match rule reads a model, and otherwise their strength by that rule.
    pub score: f64,
    /// Why they are not in one cluster, as a phrase.
    pub why_not: String,
}

/// A record of another cluster that meets a rule with the one in question, or that the model kept.
struct Candidate {
    record: RecordIx,
    cluster: ClusterIx,
    closeness: f64,
}

/// Each record's nearest misses, the closest first.
pub(crate) fn near_misses(
    clusterer: &Clusterer,
    clusters: &Clusters,
    looked_up: &[LookedUp],
) -> Vec<Vec<NearMiss>> {
    let scale = Scale::new(clusterer.input);
    let misses = looked_up.iter().map(|&LookedUp { record, ref others }| {
        let Some(home) = clusters.of(record).filter(|_| clusterer.scope.has(record)) else {
            return Vec::new();
        };
        let finder = MissFinder {
            clusterer,
            clusters,
            scale: &scale,
            record,
            home,
        };
        finder.nearest_among(others)
    });
    misses.collect()
}

struct MissFinder<'a> {
    clusterer: &'a Clusterer<'a>,
    clusters: &'a Clusters,
    scale: &'a Scale<'a>,
    record: RecordIx,
    /// The record's own cluster.
    home: ClusterIx,
}

impl MissFinder<'_> {
    fn nearest_among(&self, others: &[RecordIx]) -> Vec<NearMiss> {
        let in_scope = others
            .iter()
            .filter(|&&other| self.clusterer.scope.has(other));
        let mut candidates = Vec::from_iter(in_scope.filter_map(|&other| self.candidate(other)));
        // The sort is stable, so a tie goes to the earlier record.
        candidates.sort_by(|x, y| y.closeness.total_cmp(&x.closeness));
        let mut seen = HashSet::default();
        candidates.retain(|candidate| seen.insert(candidate.cluster));
        let nearest = candidates.iter().take(MOST_NEAR_MISSES);
        nearest.map(|candidate| self.miss(candidate)).collect()
    }

    fn candidate(&self, other: RecordIx) -> Option<Candidate> {
        let record = self.record;
        let cluster = self.clusters.of(other)?;
        let parents = self.clusterer.input.parents;
        let registers = &self.clusterer.constraints.registers;
        let is_candidate = cluster != self.home
            && !registers.is_own_pair(record, other)
            && parents.is_none_or(|parents| parents.of(record) == parents.of(other))
            && (self.is_kept_by_model(other) || self.scale.first_rule_met(record, other).is_some());
        is_candidate.then(|| Candidate {
            record: other,
            cluster,
            closeness: self.scale.closeness(record, other),
        })
    }

    fn is_kept_by_model(&self, other: RecordIx) -> bool {
        let Some(model) = self.scale.model else {
            return false;
        };
        let pair = [self.record.min(other), self.record.max(other)];
        let found = model
            .candidates()
            .binary_search_by_key(&pair, |candidate| candidate.records);
        found.is_ok() && self.scale.is_in_block(self.record, other)
    }

    fn miss(&self, candidate: &Candidate) -> NearMiss {
        let met = self.scale.first_rule_met(self.record, candidate.record);
        let score = match (&met, self.scale.model) {
            (Some(met), None) => met.strength,
            _ => rounded_score(candidate.closeness),
        };
        let why_not = match &met {
            Some(met) if met.is_match_rule => self.what_stopped(candidate, met.rule),
            Some(_) => String::from("meets only a review rule"),
            None => String::from("meets no rule"),
        };
        NearMiss {
            record: candidate.record,
            rule: met.map(|met| met.rule.name.clone()),
            score,
            why_not,
        }
    }

    /// Why the link of a pair that meets this match rule was not made.
    fn what_stopped(&self, candidate: &Candidate, rule: &Rule) -> String {
        let constraints = &self.clusterer.constraints;
        let [home, other] = [self.home, candidate.cluster]
            .map(|cluster| constraints.cluster_profile(self.clusters.members(cluster)));
        let conflict = constraints.conflict(&home, &other);

        let input = self.clusterer.input;
        let plain_rule = PlainRule::new(&rule.condition, input.entity.block.as_ref(), input.values);
        let is_plain = plain_rule.is_some_and(|rule| rule.holds(self.record, candidate.record));
        if !is_plain && conflict.is_none() && !self.is_kept_by_model(candidate.record) {
            return String::from("not compared by the model's blocking");
        }
        why_unmade(input.entity, conflict, !is_plain)
    }
}
