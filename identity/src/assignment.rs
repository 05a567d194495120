//! The optimal one-to-one assignment of IDs to clusters, by shortest augmenting paths on a sparse graph.

use std::array::from_fn;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::{Add, Sub};

use idemlink_records::{ClusterIx, IdIx, Lists};

use crate::claims::Claim;

/// Compared item by item, so that no amount of a later one outweighs an earlier one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cost([i64; 6]);

impl Add for Cost {
    type Output = Cost;

    fn add(self, other: Cost) -> Cost {
        Cost(from_fn(|at| self.0[at] + other.0[at]))
    }
}

impl Sub for Cost {
    type Output = Cost;

    fn sub(self, other: Cost) -> Cost {
        Cost(from_fn(|at| self.0[at] - other.0[at]))
    }
}

/// Grants the claims with the most support in all; then keeps the older IDs, serves the earlier clusters,
/// and pairs the older with the earlier. The claims are in order of cluster.
pub(crate) fn assign(claims: &[Claim]) -> Vec<(ClusterIx, IdIx)> {
    let mut claims_on = vec![0_u32; claims.iter().map(|claim| claim.id.index() + 1).max().unwrap_or(0)];
    claims.iter().for_each(|claim| claims_on[claim.id] += 1);
    let (mut granted, mut contested) = (Vec::new(), Vec::new());
    for of_cluster in claims.chunk_by(|a, b| a.cluster == b.cluster) {
        match of_cluster {
            [only] if claims_on[only.id] == 1 => granted.push((only.cluster, only.id)),
            _ => contested.extend_from_slice(of_cluster),
        }
    }
    granted.extend(settle(&contested));
    granted
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items.dedup();
    items
}

fn settle(claims: &[Claim]) -> Vec<(ClusterIx, IdIx)> {
    let ids = distinct(claims.iter().map(|claim| claim.id));
    let clusters = distinct(claims.iter().map(|claim| claim.cluster));
    let edge = |claim: &Claim| {
        let row = ids.partition_point(|&id| id < claim.id);
        let column = clusters.partition_point(|&cluster| cluster < claim.cluster);
        let (age, earliness) = ((ids.len() - row) as i64, (clusters.len() - column) as i64);
        let [unedited, edited, assumed] = claim.support.map(i64::from);
        (row, (column, Cost::default() - Cost([unedited, edited, assumed, age, earliness, age * earliness])))
    };
    // Each ID has a column of its own, which stands for going to no cluster.
    let unused = (0..ids.len()).map(|row| (row, (clusters.len() + row, Cost::default())));
    let edges = Lists::grouped(ids.len(), claims.iter().map(edge).chain(unused));
    let mut solver = Solver::new(&edges, clusters.len() + ids.len());
    (0..ids.len()).for_each(|row| solver.add(row));
    clusters.iter().zip(solver.owners).filter_map(|(&cluster, owner)| Some((cluster, ids[owner?.0]))).collect()
}

struct Solver<'a> {
    /// Per row, its columns and their costs.
    edges: &'a Lists<(usize, Cost)>,
    /// Per column, its row and the cost of that edge.
    owners: Vec<Option<(usize, Cost)>>,
    column_of: Vec<Option<usize>>,
    prices: Vec<Cost>,
    /// Per column, the shortest path known in this search: its length, its last row, and the cost of its last edge.
    paths: Vec<Option<(Cost, usize, Cost)>>,
}

impl<'a> Solver<'a> {
    fn new(edges: &'a Lists<(usize, Cost)>, columns: usize) -> Self {
        let prices = vec![Cost::default(); columns];
        Self {
            edges,
            owners: vec![None; columns],
            column_of: vec![None; edges.len()],
            prices,
            paths: vec![None; columns],
        }
    }

    fn add(&mut self, new_row: usize) {
        let (mut heap, mut reached) = (BinaryHeap::new(), Vec::new());
        let (mut row, mut base) = (new_row, Cost::default());
        let (length, free) = loop {
            for &(column, cost) in self.edges.get(row) {
                let length = base + cost - self.prices[column];
                if self.paths[column].is_none_or(|(known, ..)| length < known) {
                    reached.push(column);
                    self.paths[column] = Some((length, row, cost));
                    heap.push(Reverse((length, column)));
                }
            }
            let mut popped = std::iter::from_fn(|| heap.pop()).map(|Reverse(entry)| entry);
            let is_current =
                |&(length, column): &(Cost, usize)| self.paths[column].is_some_and(|path| path.0 == length);
            let (length, column) = popped.find(is_current).expect("the new row's own column is free");
            match self.owners[column] {
                None => break (length, column),
                Some((owner, cost)) => (row, base) = (owner, length - cost + self.prices[column]),
            }
        };
        let mut next = Some(free);
        while let Some((column, (_, row, cost))) = next.and_then(|column| Some((column, self.paths[column]?))) {
            self.owners[column] = Some((row, cost));
            next = self.column_of[row].replace(column);
        }
        for column in reached {
            if let Some((shorter, ..)) = self.paths[column].take().filter(|path| path.0 < length) {
                self.prices[column] = self.prices[column] + shorter - length;
            }
        }
    }
}
