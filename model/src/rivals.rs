//! Lowers each pair's odds by those of its rivals.
//!
//! Where a source lists each thing once, a record matches at most one of its records. So the pairs
//! that offer a record several are *rivals*, and share one probability. The exact shares would take
//! a sum over all one-to-one assignments. Belief propagation comes close in a few sweeps.
//!
//! A register's row may be matched by any number of records. Where their source seldom lists a thing
//! twice, they are still rivals, but can take only so much from each other.
//!
//! A pair's result depends only on the pairs that are connected to it, so a part of a table gives
//! what the whole does.

use foldhash::HashMap;
use idemlink_blocking::ScoredPair;
use idemlink_records::{RecordIx, Registers, UnionFind};

const SWEEPS: usize = 16;
/// The least share of its odds that a pair keeps against other records that fit its register's row.
const LEAST_SHARE_OF_A_ROW: f64 = 0.02;

/// What decides which pairs are rivals.
pub(crate) struct Rivalry<'a> {
    /// The position of each record's source.
    pub sources: &'a [usize],
    /// Whether each source lists a thing only once.
    pub is_duplicate_free: &'a [bool],
    pub registers: &'a Registers,
}

/// Two things from two sources that may be one.
struct Edge {
    /// The odds of their likeliest records.
    odds: f64,
    /// For each end, the [choice](Rivalry::choice) that it makes among the other end's source.
    choices: [Option<usize>; 2],
    /// For each end, the share of the odds that no rival there can take.
    least_shares: [f64; 2],
    /// For each end, the odds that the edge offers it, given the rivals at the other end.
    offers: [f64; 2],
}

impl Edge {
    /// What the rivals at an end divide the odds by, which is about one more than their own odds.
    /// `totals` has the offers of each choice.
    fn rivalry_at(&self, end: usize, totals: &[f64]) -> f64 {
        let Some(choice) = self.choices[end] else {
            return 1.0;
        };
        let of_rivals = (totals[choice] - self.offers[end]).max(0.0);
        (1.0 + of_rivals) / (1.0 + self.least_shares[end] * of_rivals)
    }
}

impl Rivalry<'_> {
    /// Divides the odds of each pair by what its rivals take. `pairs` must be in order.
    pub fn apply(&self, pairs: &mut [ScoredPair]) {
        let things = self.things(pairs);
        let mut choices = HashMap::default();
        let mut edges: Vec<Edge> = Vec::new();
        let mut known_edges = HashMap::default();
        let mut edge_of_pair = Vec::new();
        for (position, pair) in pairs.iter().enumerate() {
            let [a, b] = pair.records.map(|record| things.root(record.index()));
            if self.sources[a] == self.sources[b] {
                continue;
            }
            let edge = *known_edges.entry([a, b]).or_insert_with(|| {
                edges.push(Edge {
                    odds: 0.0,
                    choices: [(a, b), (b, a)]
                        .map(|(end, other)| self.choice(end, other, &mut choices)),
                    least_shares: [(a, b), (b, a)].map(|(end, other)| self.least_share(end, other)),
                    offers: [0.0; 2],
                });
                edges.len() - 1
            });
            edges[edge].odds = edges[edge].odds.max(pair.odds);
            edge_of_pair.push((position, edge));
        }

        let totals = propagate(&mut edges, choices.len());
        for (position, edge) in edge_of_pair {
            let edge = &edges[edge];
            pairs[position].odds /= edge.rivalry_at(0, &totals) * edge.rivalry_at(1, &totals);
        }
    }

    /// Joins the few duplicates that a source without duplicates has after all. They are one thing,
    /// and no rivals of each other.
    fn things(&self, pairs: &[ScoredPair]) -> UnionFind {
        let things = UnionFind::new(self.sources.len());
        for pair in pairs {
            let [a, b] = pair.records.map(RecordIx::index);
            let source = self.sources[a];
            if source == self.sources[b] && self.is_duplicate_free[source] && pair.odds > 1.0 {
                things.join(a, b);
            }
        }
        things
    }

    /// The share of a pair's odds that its rivals for `thing` must leave it.
    fn least_share(&self, thing: usize, other: usize) -> f64 {
        let [is_row, is_other_a_row] =
            [thing, other].map(|record| self.registers.has(RecordIx::new(record)));
        if is_row && !is_other_a_row {
            LEAST_SHARE_OF_A_ROW
        } else {
            0.0
        }
    }

    /// Numbers the choice that a thing makes among the records of the other thing's source. There
    /// is none where that source has duplicates, as it may then take several.
    fn choice(
        &self,
        thing: usize,
        other: usize,
        known: &mut HashMap<[usize; 2], usize>,
    ) -> Option<usize> {
        let source = self.sources[other];
        let next = known.len();
        self.is_duplicate_free[source].then(|| *known.entry([thing, source]).or_insert(next))
    }
}

/// Settles the edges' offers, and gives the total that each choice is offered.
fn propagate(edges: &mut [Edge], choices: usize) -> Vec<f64> {
    let mut totals = vec![0.0; choices];
    for _ in 0..SWEEPS {
        for end in [0, 1] {
            for edge in edges.iter_mut() {
                edge.offers[end] = edge.odds / edge.rivalry_at(1 - end, &totals);
            }
            // Pairs are in order, so a choice is always at the same end of its edges.
            for choice in edges.iter().filter_map(|edge| edge.choices[end]) {
                totals[choice] = 0.0;
            }
            for edge in edges.iter() {
                if let Some(choice) = edge.choices[end] {
                    totals[choice] += edge.offers[end];
                }
            }
        }
    }
    totals
}

#[cfg(test)]
mod tests {
    use idemlink_blocking::probability;

    use super::*;

    /// Records 0 and 1 are of one source, and 2 and 3 of another.
    fn probabilities(is_duplicate_free: [bool; 2], pairs: &[(u32, u32, f64)]) -> Vec<f64> {
        let mut pairs: Vec<_> = pairs
            .iter()
            .map(|&(a, b, odds)| ScoredPair {
                records: [RecordIx(a), RecordIx(b)],
                odds,
            })
            .collect();
        let rivalry = Rivalry {
            sources: &[0, 0, 1, 1],
            is_duplicate_free: &is_duplicate_free,
            registers: Registers::NONE,
        };
        rivalry.apply(&mut pairs);
        let rounded = |pair: &ScoredPair| (probability(pair.odds) * 100.0).round() / 100.0;
        pairs.iter().map(rounded).collect()
    }

    #[test]
    fn rivals_share_one_probability() {
        let pairs = [(0, 2, 60.0), (0, 3, 39.0)];
        assert_eq!(probabilities([true; 2], &pairs), [0.6, 0.39]);
    }

    #[test]
    fn a_rival_that_is_taken_elsewhere_takes_little() {
        let pairs = [(0, 2, 9.0), (0, 3, 90.0), (1, 3, 1e6)];
        assert_eq!(probabilities([true; 2], &pairs), [0.9, 0.0, 1.0]);
    }

    #[test]
    fn a_record_may_match_several_in_a_source_with_duplicates() {
        let pairs = [(0, 2, 9.0), (0, 3, 9.0)];
        assert_eq!(probabilities([true, false], &pairs), [0.9, 0.9]);
    }

    #[test]
    fn two_copies_of_a_record_are_no_rivals() {
        let pairs = [(0, 2, 9.0), (0, 3, 9.0), (2, 3, 9.0)];
        assert_eq!(probabilities([true; 2], &pairs), [0.9, 0.9, 0.9]);
    }
}
