//! Joins the trees of the [spanning forest](crate::forest) by one rule's links.
//!
//! Records that the rule cannot tell apart form a class, which is tested once. A cluster of few
//! classes has all their pairs tested, and takes the strongest first. In a cluster of many, ranking
//! them would take quadratic time. There the blocking finds the links, and they go in record order.

use std::sync::Mutex;

use idemlink_blocking::OverBudget;
use idemlink_records::{
    Cells, ClusterIx, ClusterLink, Clusters, Lists, Reason, RecordIx, UnionFind,
};
use rayon::prelude::*;

use crate::clusterer::Clusterer;
use crate::links::{Edge, classes_in_record_order, in_record_order};
use crate::plain_rule::PlainRule;

/// The most classes that a cluster may have for its links to be ranked by strength.
const MOST_RANKED_CLASSES: usize = 256;
/// A search's pairs are thinned to a forest once there are so many for each record.
const MOST_PAIRS_PER_RECORD: usize = 8;

/// One match rule, without the links that its model proposes.
pub(crate) struct RuleTrees<'a> {
    clusterer: &'a Clusterer<'a>,
    /// The rule's position among the match rules.
    number: u16,
    rule: PlainRule<'a>,
    /// The columns that the rule reads.
    columns: Vec<&'a Cells>,
    trees: &'a UnionFind,
}

/// What one task did with its clusters.
#[derive(Default)]
struct Grown {
    links: Vec<ClusterLink>,
    /// The classes of the clusters that have too many to rank.
    unranked: Lists<RecordIx>,
}

impl<'a> RuleTrees<'a> {
    /// Prepares the match rule at this position, unless only a model makes its links.
    pub fn new(clusterer: &'a Clusterer<'a>, number: u16, trees: &'a UnionFind) -> Option<Self> {
        let input = clusterer.input;
        let condition = &input.entity.matches[usize::from(number)].condition;
        let rule = PlainRule::new(condition, input.entity.block.as_ref(), input.values)?;
        Some(Self {
            clusterer,
            number,
            columns: rule.cells(),
            rule,
            trees,
        })
    }

    /// Joins all the trees that the rule links within a cluster, and returns the links that did so.
    pub fn grow(&self, clusters: &Clusters) -> Result<Vec<ClusterLink>, OverBudget> {
        let tasks: Vec<Grown> = (0..clusters.len())
            .into_par_iter()
            .map(|cluster| clusters.members(ClusterIx::new(cluster)))
            .filter(|members| !self.is_one_tree(members))
            .fold(Grown::default, |mut grown, members| {
                let search = self.clusterer.search(members, None);
                let classes = classes_in_record_order(search, &self.columns);
                if classes.len() <= MOST_RANKED_CLASSES {
                    let edges = self.ranked_edges(&classes);
                    self.take_edges(&classes, &edges, &mut grown.links);
                } else {
                    grown.unranked.append(&classes);
                }
                grown
            })
            .collect();

        let mut links = Vec::new();
        let mut unranked = Lists::default();
        for task in tasks {
            links.extend(task.links);
            unranked.append(&task.unranked);
        }
        if !unranked.is_empty() {
            let classes = in_record_order(&unranked);
            let edges = self.searched_edges(&classes, clusters)?;
            self.take_edges(&classes, &edges, &mut links);
        }
        Ok(links)
    }

    fn tree_of(&self, record: RecordIx) -> usize {
        self.trees.root(record.index())
    }

    fn is_one_tree(&self, records: &[RecordIx]) -> bool {
        let tree = self.tree_of(records[0]);
        records[1..]
            .iter()
            .all(|&other| self.tree_of(other) == tree)
    }

    /// The edge between two classes, or within one, if the rule links their records.
    fn edge(&self, classes: &Lists<RecordIx>, [first, second]: [usize; 2]) -> Option<Edge> {
        let a = classes.get(first)[0];
        let b = *classes.get(second).get(usize::from(first == second))?;
        let registers = &self.clusterer.constraints.registers;
        // No cluster has two rows of one register, so such a pair does not come here.
        self.rule.holds(a, b).then(|| Edge {
            strength: self.rule.strength(a, b),
            leads_to_register: registers.has(a) || registers.has(b),
            classes: [first as u32, second as u32],
        })
    }

    /// All the edges among one cluster's classes that may join two trees, the strongest first.
    fn ranked_edges(&self, classes: &Lists<RecordIx>) -> Vec<Edge> {
        let only_trees: Vec<Option<usize>> = classes
            .iter()
            .map(|class| self.is_one_tree(class).then(|| self.tree_of(class[0])))
            .collect();
        let mut edges = Vec::new();
        for first in 0..classes.len() {
            for second in first..classes.len() {
                if only_trees[first].is_none() || only_trees[first] != only_trees[second] {
                    edges.extend(self.edge(classes, [first, second]));
                }
            }
        }
        edges.sort_unstable_by_key(|edge| (edge.precedence(), edge.classes));
        edges
    }

    /// Enough edges to connect these classes as the rule does: first those within a class, and then
    /// the others in record order.
    fn searched_edges(
        &self,
        classes: &Lists<RecordIx>,
        clusters: &Clusters,
    ) -> Result<Vec<Edge>, OverBudget> {
        let representatives: Vec<RecordIx> = classes.iter().map(|class| class[0]).collect();
        let cluster_labels: Cells = RecordIx::all(clusters.records())
            .map(|record| clusters.of(record).map(|cluster| cluster.0))
            .collect();
        let search = self
            .clusterer
            .search(&representatives, Some(&cluster_labels));
        let found = Mutex::new(EarliestPairs {
            records: &representatives,
            pairs: Vec::new(),
        });
        search.connect(&self.rule.plan, |link| {
            let mut found = found.lock().expect("no holder of the lock panics");
            link.for_each_group(|left, right| found.add(left, right.unwrap_or(left)));
        })?;
        let mut found = found.into_inner().expect("no holder of the lock panics");
        found.thin_to_forest();

        let within_classes = (0..classes.len()).map(|class| [class; 2]);
        let pairs = within_classes.chain(found.pairs);
        Ok(pairs.filter_map(|pair| self.edge(classes, pair)).collect())
    }

    /// Takes the links of each edge in turn. An edge links every record of one class to every
    /// record of the other, so each record needs only its link to the other class's first.
    fn take_edges(&self, classes: &Lists<RecordIx>, edges: &[Edge], links: &mut Vec<ClusterLink>) {
        // After its first edge a class is one tree, for which its first record can stand.
        let mut is_joined = vec![false; classes.len()];
        for edge in edges {
            let [first, second] = edge.classes.map(|class| class as usize);
            for [from, to] in [[first, second], [second, first]] {
                let anchor = classes.get(from)[0];
                let partners = classes.get(to);
                let count = if is_joined[to] { 1 } else { partners.len() };
                for &partner in &partners[..count] {
                    if self.trees.join_if_apart(anchor.index(), partner.index()) {
                        links.push(ClusterLink {
                            records: [anchor.min(partner), anchor.max(partner)],
                            reason: Reason::Rule(self.number),
                            score: edge.strength.score(),
                        });
                    }
                }
                is_joined[to] = true;
            }
        }
    }
}

/// Gathers a search's pairs, and keeps only their minimum spanning forest by record order. That is
/// the same in whatever order and groups the pairs arrive.
struct EarliestPairs<'a> {
    /// The sorted records of the search.
    records: &'a [RecordIx],
    /// Positions among the records, the lower first.
    pairs: Vec<[usize; 2]>,
}

impl EarliestPairs<'_> {
    /// Takes in the pairs of each record on the left with each other record on the right. Only a
    /// pair with the earliest record of a side can be in the forest.
    fn add(&mut self, left: &[RecordIx], right: &[RecordIx]) {
        for [side, other_side] in [[left, right], [right, left]] {
            let earliest = self.position(*side.iter().min().expect("a side has a record"));
            for &record in other_side {
                let other = self.position(record);
                self.pairs.push([earliest.min(other), earliest.max(other)]);
            }
        }
        if self.pairs.len() > MOST_PAIRS_PER_RECORD * self.records.len() {
            self.thin_to_forest();
        }
    }

    fn position(&self, record: RecordIx) -> usize {
        self.records.partition_point(|&other| other < record)
    }

    fn thin_to_forest(&mut self) {
        self.pairs.sort_unstable();
        let trees = UnionFind::new(self.records.len());
        self.pairs.retain(|&[a, b]| trees.join_if_apart(a, b));
    }
}
