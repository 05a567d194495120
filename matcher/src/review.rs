//! The pairs that an analyst should look at: each cluster's strongest links to other clusters.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use idemlink_blocking::{Values, probability, rounded_score};
use idemlink_records::{ClusterIx, Clusters, RecordIx, ReviewPair};
use idemlink_rules::Entity;
use rayon::prelude::*;

use crate::constraint_profile::ConstraintProfile;
use crate::constraints::{Conflict, Constraints};
use crate::links::Links;
use crate::proposals::Proposal;

/// A cluster puts at most so many pairs forward. Other clusters may put forward more with it.
const MOST_PER_CLUSTER: usize = 5;

/// Why a pair from two clusters is up for review, with the position of the rule that it meets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ReviewCause {
    /// It meets this match rule, but a constraint or a tie stopped its link.
    UnmadeLink(usize),
    /// It meets this match rule by the model, but its link was stopped or outweighed.
    UnmadeProposal(usize),
    /// It meets this review rule.
    ReviewRule(usize),
}

impl ReviewCause {
    fn is_review_rule(self) -> bool {
        matches!(self, Self::ReviewRule(_))
    }
}

/// A pair that one cluster could put forward. The derived order puts the best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// The bits of a positive float, which order as the float does.
    score: Reverse<u64>,
    cause: ReviewCause,
    /// The record in the other cluster.
    partner: RecordIx,
    /// The record in this cluster.
    record: RecordIx,
}

impl Candidate {
    fn new(record: RecordIx, partner: RecordIx, score: f64, cause: ReviewCause) -> Self {
        Self {
            score: Reverse(score.to_bits()),
            cause,
            partner,
            record,
        }
    }

    /// Of two candidates between the same clusters, the one to show. A link that was not made says
    /// more than any review rule.
    fn better(self, other: Self) -> Self {
        std::cmp::min_by_key(self, other, |candidate| {
            (candidate.cause.is_review_rule(), *candidate)
        })
    }

    fn with_earlier_record_first(self) -> Self {
        Self {
            record: self.record.min(self.partner),
            partner: self.record.max(self.partner),
            ..self
        }
    }
}

/// A record that stands for all those of its class in its cluster.
type Representative = (RecordIx, ClusterIx);

/// Keeps each cluster's best candidates, and at most one for each other cluster.
pub(crate) struct ReviewQueue<'a> {
    clusters: &'a Clusters,
    constraints: &'a Constraints<'a>,
    /// The profiles that have been needed so far.
    profiles: HashMap<ClusterIx, ConstraintProfile>,
    /// Each cluster's candidates with the clusters that they lead to, the best first.
    candidates: HashMap<ClusterIx, Vec<(Candidate, ClusterIx)>>,
}

impl<'a> ReviewQueue<'a> {
    pub fn new(clusters: &'a Clusters, constraints: &'a Constraints<'a>) -> Self {
        Self {
            clusters,
            constraints,
            profiles: HashMap::default(),
            candidates: HashMap::default(),
        }
    }

    fn conflict(&mut self, a: ClusterIx, b: ClusterIx) -> Option<Conflict> {
        if self.constraints.is_empty() {
            return None;
        }
        for cluster in [a, b] {
            self.profiles.entry(cluster).or_insert_with(|| {
                self.constraints
                    .cluster_profile(self.clusters.members(cluster))
            });
        }
        self.constraints
            .conflict(&self.profiles[&a], &self.profiles[&b])
    }

    /// Offers those of a rule's links that lie between two clusters.
    pub fn add_links(&mut self, links: &Links, cause: ReviewCause) {
        let mut representatives: HashMap<u32, Vec<Representative>> = HashMap::default();
        for class in links.edges.iter().flat_map(|edge| edge.classes) {
            representatives
                .entry(class)
                .or_insert_with(|| self.first_in_each_cluster(links.class(class)));
        }
        for edge in &links.edges {
            let [a, b] = edge.classes;
            let score = edge.strength.score();
            self.offer_pairs(&representatives[&a], &representatives[&b], score, cause);
            if a != b {
                self.offer_pairs(&representatives[&b], &representatives[&a], score, cause);
            }
        }
    }

    fn first_in_each_cluster(&self, records: &[RecordIx]) -> Vec<Representative> {
        let mut seen = HashSet::default();
        records
            .iter()
            .filter_map(|&record| Some((record, self.clusters.of(record)?)))
            .filter(|&(_, cluster)| seen.insert(cluster))
            .collect()
    }

    /// Offers each cluster of `from` its first few pairs with `to` that are fit for review. Later
    /// ones have the same score, so they would not be kept.
    fn offer_pairs(
        &mut self,
        from: &[Representative],
        to: &[Representative],
        score: f64,
        cause: ReviewCause,
    ) {
        for &(record, cluster) in from {
            let mut room = MOST_PER_CLUSTER;
            for &(partner, target) in to {
                let candidate = Candidate::new(record, partner, score, cause);
                if target != cluster && self.offer(cluster, target, candidate) {
                    room -= 1;
                    if room == 0 {
                        break;
                    }
                }
            }
        }
    }

    /// Offers the likeliest proposal between each two clusters. Its score is that of the clusters
    /// as wholes, which may be far from what their likeliest records would suggest.
    pub fn add_proposals(&mut self, values: &Values, proposals: &[Proposal], cause: ReviewCause) {
        let clusters = self.clusters;
        let between_clusters: Vec<[Representative; 2]> = proposals
            .par_iter()
            .filter(|proposal| proposal.meets_rule)
            .filter_map(|proposal| {
                let [a, b] = proposal.records;
                let cluster_a = clusters.of(a)?;
                let cluster_b = clusters.of(b)?;
                (cluster_a != cluster_b).then_some([(a, cluster_a), (b, cluster_b)])
            })
            .collect();
        let mut seen = HashSet::default();
        for [(a, cluster_a), (b, cluster_b)] in between_clusters {
            if !seen.insert([cluster_a.min(cluster_b), cluster_a.max(cluster_b)]) {
                continue;
            }
            let odds = values
                .model()
                .odds(clusters.members(cluster_a), clusters.members(cluster_b));
            let score = rounded_score(probability(odds));
            self.offer(cluster_a, cluster_b, Candidate::new(a, b, score, cause));
            self.offer(cluster_b, cluster_a, Candidate::new(b, a, score, cause));
        }
    }

    /// Offers a cluster a candidate that leads to `target`. Returns whether the pair is fit for
    /// review, even if better ones keep it out.
    fn offer(&mut self, cluster: ClusterIx, target: ClusterIx, candidate: Candidate) -> bool {
        let is_fit = match self.conflict(cluster, target) {
            None => true,
            // An analyst has seen to these clusters already.
            Some(Conflict::Apart) => false,
            // A review rule asks only about clusters that could be joined.
            Some(Conflict::Register | Conflict::OnePer | Conflict::Never(_)) => {
                !candidate.cause.is_review_rule()
            }
        };
        if !is_fit {
            return false;
        }
        let best = self.candidates.entry(cluster).or_default();
        match best.iter_mut().find(|(_, known)| *known == target) {
            Some((known, _)) => *known = candidate.better(*known),
            None => best.push((candidate, target)),
        }
        best.sort_unstable();
        best.truncate(MOST_PER_CLUSTER);
        true
    }

    /// One review pair for each two clusters of which either put a candidate forward.
    pub fn finish(mut self, entity: &Entity) -> Vec<ReviewPair> {
        let mut best: BTreeMap<[ClusterIx; 2], Candidate> = BTreeMap::new();
        for (cluster, candidates) in std::mem::take(&mut self.candidates) {
            for (candidate, target) in candidates {
                let candidate = candidate.with_earlier_record_first();
                let clusters = [cluster.min(target), cluster.max(target)];
                let known = best.entry(clusters).or_insert(candidate);
                *known = candidate.better(*known);
            }
        }
        best.into_iter()
            .map(|(clusters, candidate)| ReviewPair {
                a: candidate.record,
                b: candidate.partner,
                reason: self.reason(entity, candidate.cause, clusters),
                score: f64::from_bits(candidate.score.0),
            })
            .collect()
    }

    /// Names the rule that a pair meets and, for a match rule, why the link was not made.
    fn reason(&mut self, entity: &Entity, cause: ReviewCause, [a, b]: [ClusterIx; 2]) -> String {
        let (rule, is_by_model) = match cause {
            ReviewCause::ReviewRule(rule) => return entity.reviews[rule].name.clone(),
            ReviewCause::UnmadeLink(rule) => (rule, false),
            ReviewCause::UnmadeProposal(rule) => (rule, true),
        };
        let why = why_unmade(entity, self.conflict(a, b), is_by_model);
        format!("{}: {why}", entity.matches[rule].name)
    }
}

/// Says why a match rule's link between two clusters was not made, given their conflict if any.
pub(crate) fn why_unmade(entity: &Entity, conflict: Option<Conflict>, is_by_model: bool) -> String {
    match conflict {
        Some(Conflict::Never(never)) => format!("stopped by {}", entity.nevers[never].name),
        Some(Conflict::Register) => String::from("would join two rows of the register"),
        Some(Conflict::OnePer) => String::from("stopped by one_per"),
        Some(Conflict::Apart) => String::from("stopped by a decision"),
        None if is_by_model => String::from("outweighed by other records"),
        None => String::from("tied with another cluster"),
    }
}

/// Review pairs that show where only prior links hold a cluster together.
///
/// Without those links, the cluster would fall into the pieces that `labels_before` gives. The
/// first record of its first piece is paired with that of each later piece.
pub(crate) fn held_by_prior_links(
    clusters: &Clusters,
    labels_before: &[Option<RecordIx>],
) -> Vec<ReviewPair> {
    let mut pairs: Vec<[RecordIx; 2]> = (0..labels_before.len())
        .into_par_iter()
        .filter_map(|row| {
            let first_of_piece = labels_before[row].filter(|label| label.index() == row)?;
            let members = clusters.members(clusters.of(first_of_piece)?);
            // A record that was placed by an assumption is in no piece.
            let first = *members
                .iter()
                .find(|&&record| labels_before[record].is_some())?;
            (first != first_of_piece).then_some([first, first_of_piece])
        })
        .collect();
    pairs.sort_unstable();
    pairs
        .chunk_by(|x, y| x[0] == y[0])
        .flat_map(|of_cluster| of_cluster.iter().take(MOST_PER_CLUSTER))
        .map(|&[a, b]| ReviewPair {
            a,
            b,
            reason: String::from("prior: no rule links these now"),
            score: 0.0,
        })
        .collect()
}
