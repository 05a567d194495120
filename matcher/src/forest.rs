//! The links that joined each cluster, as a spanning forest: `n - 1` links for `n` records.
//!
//! Clustering keeps no links, so they are found again within the final clusters. This is Kruskal's
//! algorithm. It takes each link that joins two trees, in this order:
//!
//! 1. "Same" decisions.
//! 2. The match rules as listed, each with its strongest links first.
//! 3. A model's links that were made only because their whole clusters reached the cut.
//! 4. Kept prior links, and last the placements of `assume_one`.
//!
//! Ties go to a register's row, and then to the earlier records. A cluster's links depend on its own records alone, so a part of
//! a table gives what the whole does.

use foldhash::{HashMap, HashSet};
use idemlink_blocking::{probability, rounded_score};
use idemlink_records::{
    ClusterIx, ClusterLink, Clusters, Lists, Reason, RecordIx, UnionFind, Verdict,
};
use rayon::prelude::*;

use crate::TooCostly;
use crate::clusterer::{Clusterer, Draft};
use crate::proposals::Proposal;
use crate::rule_trees::RuleTrees;

/// The score of a link that an analyst has decided.
pub(crate) const DECIDED: f64 = 1.0;
/// The score of a link that nothing in the two records' values supports.
const UNSUPPORTED: f64 = 0.0;

/// The links that have been taken so far, and the trees that they form.
struct Forest<'a> {
    clusters: &'a Clusters,
    trees: UnionFind,
    links: Vec<ClusterLink>,
}

/// The links of each cluster in turn, in the order in which they were taken.
pub(crate) fn spanning_links(
    clusterer: &Clusterer,
    draft: &Draft,
    clusters: &Clusters,
    reasons: &[Reason],
) -> Result<Vec<ClusterLink>, TooCostly> {
    let input = clusterer.input;
    let mut forest = Forest {
        clusters,
        trees: UnionFind::new(input.table.len()),
        links: Vec::new(),
    };

    // The scope or a register may have left a record out of its set.
    let bound: HashSet<RecordIx> = clusterer.decided_same.items().iter().copied().collect();
    let find_bound = |name| {
        input
            .table
            .find(name)
            .filter(|record| bound.contains(record))
    };
    for (a, b) in input.decisions.pairs(Verdict::Same) {
        if let (Some(a), Some(b)) = (find_bound(a), find_bound(b)) {
            forest.offer([a, b], Reason::Decision, DECIDED);
        }
    }
    // A set may also hold together through a record that has left.
    forest.offer_sets(&clusterer.decided_same, Reason::Decision, DECIDED);

    for (rule, number) in input.entity.matches.iter().zip(0..) {
        if let Some(rule_trees) = RuleTrees::new(clusterer, number, &forest.trees) {
            let links = rule_trees
                .grow(clusters)
                .map_err(|over| TooCostly::of_rule("match", rule, over))?;
            forest.links.extend(links);
        }
        let proposals = &clusterer.proposals[usize::from(number)];
        forest.offer_proposals(proposals, number, |proposal| proposal.meets_rule);
    }
    for (proposals, number) in clusterer.proposals.iter().zip(0..) {
        forest.offer_proposals(proposals, number, |proposal| {
            is_lifted(draft, proposal, number)
        });
    }
    forest.offer_sets(&draft.prior_sets, Reason::Prior, UNSUPPORTED);
    forest.offer_assumed(reasons);
    Ok(forest.into_links_by_cluster())
}

/// Whether a proposal below the cut was made for the sake of its clusters. Its records may also be
/// together for another reason, such as a prior link.
fn is_lifted(draft: &Draft, proposal: &Proposal, rule: u16) -> bool {
    let [a, b] = proposal.records;
    let labels = &draft.before_prior_links;
    let is_linked_by_then = |record| {
        let first_rule = draft.rule_spans.first(record);
        first_rule.is_some_and(|first| first <= rule)
    };
    !proposal.meets_rule
        && labels.get(a.index()) == labels.get(b.index())
        && is_linked_by_then(a)
        && is_linked_by_then(b)
}

impl Forest<'_> {
    /// Takes a link if it lies within one cluster, and joins two trees.
    fn offer(&mut self, [a, b]: [RecordIx; 2], reason: Reason, score: f64) {
        let cluster = self.clusters.of(a);
        if cluster.is_some()
            && cluster == self.clusters.of(b)
            && self.trees.join_if_apart(a.index(), b.index())
        {
            self.links.push(ClusterLink {
                records: [a.min(b), a.max(b)],
                reason,
                score,
            });
        }
    }

    /// Links each record of a set to the first of that set in its cluster.
    fn offer_sets(&mut self, sets: &Lists<RecordIx>, reason: Reason, score: f64) {
        for set in sets.iter() {
            let mut firsts: HashMap<Option<ClusterIx>, RecordIx> = HashMap::default();
            for &record in set {
                let first = *firsts.entry(self.clusters.of(record)).or_insert(record);
                self.offer([first, record], reason, score);
            }
        }
    }

    /// Offers some of a rule's proposals, which are sorted with the likeliest first.
    fn offer_proposals(
        &mut self,
        proposals: &[Proposal],
        rule: u16,
        is_link: impl Fn(&Proposal) -> bool,
    ) {
        for proposal in proposals.iter().filter(|proposal| is_link(proposal)) {
            let score = rounded_score(probability(proposal.odds));
            self.offer(proposal.records, Reason::Rule(rule), score);
        }
    }

    /// Links each record that `assume_one` placed to its cluster's first record that has values.
    fn offer_assumed(&mut self, reasons: &[Reason]) {
        let is_assumed = |record: RecordIx| reasons[record.index()] == Reason::Assumed;
        for (_, members) in self.clusters.iter() {
            let described = members.iter().find(|&&member| !is_assumed(member));
            let anchor = *described.unwrap_or(&members[0]);
            for &member in members.iter().filter(|&&member| is_assumed(member)) {
                self.offer([anchor, member], Reason::Assumed, UNSUPPORTED);
            }
        }
    }

    fn into_links_by_cluster(mut self) -> Vec<ClusterLink> {
        // The sort is stable, so each cluster's links stay in order.
        self.links
            .par_sort_by_cached_key(|link| self.clusters.of(link.records[0]));
        self.links
    }
}
