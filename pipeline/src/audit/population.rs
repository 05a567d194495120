//! The pairs that an audit stands for.
//!
//! The linked side is every pair inside a cluster. The unlinked side is every pair between two
//! *neighbours*: clusters that a candidate pair of the model, or a pair for review, connects. Both are
//! held as blocks of pairs, so that a cluster of any size costs the same.

use std::collections::BTreeSet;

use fastrand::Rng;
use foldhash::{HashMap, HashSet};
use idemlink_blocking::{PairModel, ScoredPair, odds, probability};
use idemlink_matcher::StandingDecisions;
use idemlink_model::{AppliedModel, Model, ModelInput};
use idemlink_records::{ClusterIx, Clusters, RecordIx, Verdict};
use rayon::prelude::*;

use super::AuditRequest;
use crate::error::{Error, InputKind, Result};
use crate::link::Linked;
use crate::pairs::{Pair, PairTester, pairs_in};
use crate::run::Run;

/// Of a side with more pairs, a simple random sample of this many is listed and scored.
const MOST_LISTED: usize = 50_000;
/// Neighbours that score this much are always in the population.
const LIKELY_ENOUGH: f64 = 0.01;
/// Less likely neighbours are taken, the likeliest first, until there are this many unlinked pairs for
/// each linked one. More would spread the labels so thin that they could rule out nothing.
const UNLINKED_PER_LINKED: f64 = 2.0;
/// A run that links little may have missed much, so it counts as if it linked this many pairs.
const FEWEST_LINKED: u64 = 100;
/// The model's candidates are sought down to each of these scores in turn, until there are enough.
const DEPTHS: [f64; 3] = [1e-3, 1e-6, 1e-12];
/// What is expected of a pair on which the rules and the model disagree, or of one for review.
const IN_DOUBT: f64 = 0.5;

/// The two sides of an audit's population.
pub(super) struct Population {
    pub linked: Side,
    pub unlinked: Side,
    /// The score down to which the model's candidates make neighbours.
    pub least_score: Option<f64>,
    /// The clusters that the entity was `within`.
    pub parents: Option<Clusters>,
}

/// The linked pairs or the unlinked ones.
pub(super) struct Side {
    pub is_linked: bool,
    /// How many pairs each listed one stands for.
    pub weight: f64,
    /// The decided pairs come last. Before them, pairs that are alike are next to each other.
    listed: Vec<Listed>,
}

/// A pair, with what is known of it before it has a label.
pub(super) struct Listed {
    /// The earlier record is first.
    pub records: Pair,
    /// Whether decisions settle it. Then `expected` is 0 or 1.
    pub is_decided: bool,
    /// The position of the match rule that links it, if it is linked and not only through others.
    rule: Option<usize>,
    /// About how likely it is to be true.
    pub expected: f64,
}

impl Side {
    /// The pairs that no decision settles.
    pub fn open(&self) -> &[Listed] {
        &self.listed[..self.listed.partition_point(|pair| !pair.is_decided)]
    }

    /// The other pairs, with the false ones first.
    pub fn decided(&self) -> &[Listed] {
        &self.listed[self.open().len()..]
    }
}

/// All the pairs inside one cluster, or between two.
struct Block {
    clusters: [ClusterIx; 2],
    /// The odds of the likeliest pair that connects two clusters.
    odds: f64,
}

impl Block {
    fn pair_count(&self, clusters: &Clusters) -> u64 {
        let [a, b] = self.clusters.map(|cluster| clusters.members(cluster).len());
        if self.clusters[0] == self.clusters[1] {
            pairs_in(a)
        } else {
            a as u64 * b as u64
        }
    }

    /// The pair that has this number, counted from 0.
    fn pair(&self, clusters: &Clusters, number: u64) -> Pair {
        let [of_a, of_b] = self.clusters.map(|cluster| clusters.members(cluster));
        let [a, b] = if self.clusters[0] == self.clusters[1] {
            let later = (8 * number + 1).isqrt().div_ceil(2) as usize;
            [of_a[(number - pairs_in(later)) as usize], of_a[later]]
        } else {
            let width = of_b.len() as u64;
            [
                of_a[(number / width) as usize],
                of_b[(number % width) as usize],
            ]
        };
        [a.min(b), a.max(b)]
    }
}

impl Population {
    pub fn list(run: &Run, linked: &Linked, request: &AuditRequest) -> Result<Self> {
        let entity = &run.rules.entities[request.entity];
        let clusters = &stored_clusters(run, request.entity)?;
        let parents = entity.within.map(|parent| stored_clusters(run, parent));
        let parents = parents.transpose()?;
        let insides = Vec::from_iter(ClusterIx::all(clusters.len()).map(|cluster| Block {
            clusters: [cluster; 2],
            odds: f64::INFINITY,
        }));
        let linked_pairs = pair_count(&insides, clusters).max(FEWEST_LINKED);

        let is_in_scope = Vec::from_iter(
            RecordIx::all(run.table.len()).map(|record| clusters.of(record).is_some()),
        );
        let settings = run.rules.model_settings(entity);
        let input = ModelInput::new(
            &settings,
            &run.rules.fields,
            run.table,
            &run.prepared.matchable,
            parents.as_ref(),
            run.guards.max_pairs,
        );
        let input = input.restricted_to(Some(&is_in_scope));
        // Rules alone would call their own recall perfect. A model of a table that is too large for
        // the budget is done without.
        let evidence = &linked.evidence[request.entity];
        let stand_in = match evidence.model {
            None if input.record_count() > 1 => Model::train(&input, &[]).ok(),
            _ => None,
        };
        let search = NeighbourSearch {
            run,
            clusters,
            parents: parents.as_ref(),
            for_review: Vec::from_iter(linked.clusterings[request.entity].review.iter().map(
                |pair| ScoredPair {
                    records: [pair.a, pair.b],
                    odds: odds(IN_DOUBT),
                },
            )),
            wanted_pairs: (linked_pairs as f64 * UNLINKED_PER_LINKED) as u64,
        };
        let neighbours = search.find(evidence.model.as_deref().or(stand_in.as_ref()), &input);

        let lister = Lister {
            run,
            clusters,
            model: neighbours.model.as_ref(),
            tests: PairTester::new(entity, &evidence.values),
            settled: Settled::new(run, &StandingDecisions::of(&entity.name, run.decisions)),
            seed: request.seed,
        };
        Ok(Self {
            parents: parents.clone(),
            linked: lister.side(&insides, true),
            unlinked: lister.side(&neighbours.blocks, false),
            least_score: neighbours.least_score,
        })
    }
}

/// An entity's clusters as the last run left them, whatever the rules and the model are now.
fn stored_clusters(run: &Run, entity: usize) -> Result<Clusters> {
    let name = &run.rules.entities[entity].name;
    let Some(state) = run.prior.entity(name).filter(|state| !state.dormant) else {
        let message = format!("the last run did not link `{name}`. First run: idemlink run");
        return Err(Error::input(InputKind::NeedsRun, message));
    };
    let mut first_holders = vec![None; state.ledger.len()];
    let records = RecordIx::all(state.assigned_ids.len());
    Ok(Clusters::from_labels(records.map(|record| {
        let id = state.assigned_ids[record]?;
        Some(*first_holders[id].get_or_insert(record))
    })))
}

fn pair_count(blocks: &[Block], clusters: &Clusters) -> u64 {
    blocks.iter().map(|block| block.pair_count(clusters)).sum()
}

/// Whether both records are of one register, which lists each thing once.
fn is_registers_own(run: &Run, pair: Pair) -> bool {
    let [a, b] = pair.map(|record| run.table.key(record).0);
    a == b && run.rules.registers().any(|register| register.name == a)
}

/// Finds the clusters between which true pairs may have been missed.
struct NeighbourSearch<'a> {
    run: &'a Run<'a>,
    clusters: &'a Clusters,
    parents: Option<&'a Clusters>,
    /// The pairs that meet a review rule, or whose link was refused.
    for_review: Vec<ScoredPair>,
    /// How many unlinked pairs are enough.
    wanted_pairs: u64,
}

struct Neighbours {
    blocks: Vec<Block>,
    model: Option<AppliedModel>,
    least_score: Option<f64>,
}

impl NeighbourSearch<'_> {
    fn find(&self, model: Option<&Model>, input: &ModelInput) -> Neighbours {
        let mut neighbours = Neighbours {
            blocks: self.blocks(&[]),
            model: None,
            least_score: None,
        };
        for depth in DEPTHS {
            let Some(applied) = model.and_then(|model| model.apply(input, depth).ok()) else {
                break;
            };
            let mut blocks = self.blocks(applied.candidates());
            let first_left_out = self.keep_enough(&mut blocks);
            neighbours = Neighbours {
                blocks,
                model: Some(applied),
                least_score: Some(first_left_out.map_or(depth, probability).max(depth)),
            };
            if first_left_out.is_some() {
                break;
            }
        }
        neighbours
    }

    /// A block for each two clusters that a candidate or a pair for review connects, the likeliest
    /// first.
    fn blocks(&self, candidates: &[ScoredPair]) -> Vec<Block> {
        let pairs = candidates.par_iter().chain(&self.for_review);
        let mut blocks: Vec<Block> = pairs.filter_map(|pair| self.block_of(pair)).collect();
        blocks.par_sort_unstable_by(|x, y| {
            x.clusters.cmp(&y.clusters).then(y.odds.total_cmp(&x.odds))
        });
        blocks.dedup_by_key(|block| block.clusters);
        blocks.par_sort_by(|x, y| y.odds.total_cmp(&x.odds));
        blocks
    }

    fn block_of(&self, pair: &ScoredPair) -> Option<Block> {
        let [a, b] = pair.records;
        let of_a = self.clusters.of(a)?;
        let of_b = self.clusters.of(b)?;
        // `decide` takes no "same" for the children of two parents.
        let can_be_joined = of_a != of_b
            && self
                .parents
                .is_none_or(|parents| parents.of(a) == parents.of(b))
            && !is_registers_own(self.run, pair.records);
        can_be_joined.then(|| Block {
            clusters: [of_a.min(of_b), of_a.max(of_b)],
            odds: pair.odds,
        })
    }

    /// Drops the unlikely blocks that are not needed, and gives the odds of the first of them.
    fn keep_enough(&self, blocks: &mut Vec<Block>) -> Option<f64> {
        let mut pairs = 0;
        let kept = blocks.iter().position(|block| {
            let is_enough = pairs >= self.wanted_pairs && block.odds < odds(LIKELY_ENOUGH);
            pairs += block.pair_count(self.clusters);
            is_enough
        })?;
        blocks.drain(kept..).next().map(|block| block.odds)
    }
}

/// The pairs that decisions settle, directly or through a chain of "same".
struct Settled {
    set_of: HashMap<RecordIx, usize>,
    /// The pairs of sets that are apart, both ways round.
    aparts: HashSet<[usize; 2]>,
}

impl Settled {
    fn new(run: &Run, decisions: &StandingDecisions) -> Self {
        let sets = decisions.sets();
        let present = sets
            .iter()
            .filter_map(|(name, &set)| Some((run.table.find(name)?, set)));
        let aparts = decisions.pairs(Verdict::Apart);
        Self {
            set_of: present.collect(),
            aparts: aparts
                .flat_map(|(a, b)| [[sets[a], sets[b]], [sets[b], sets[a]]])
                .collect(),
        }
    }

    /// Whether the pair is true, if that is settled.
    fn is_match(&self, [a, b]: Pair) -> Option<bool> {
        let sets = [*self.set_of.get(&a)?, *self.set_of.get(&b)?];
        let is_same = sets[0] == sets[1];
        (is_same || self.aparts.contains(&sets)).then_some(is_same)
    }
}

/// Lists and scores the pairs of blocks.
struct Lister<'a> {
    run: &'a Run<'a>,
    clusters: &'a Clusters,
    model: Option<&'a AppliedModel>,
    tests: PairTester<'a>,
    settled: Settled,
    seed: u64,
}

impl Lister<'_> {
    fn side(&self, blocks: &[Block], is_linked: bool) -> Side {
        let total = pair_count(blocks, self.clusters);
        let mut numbers = distinct_numbers(total, self.seed).into_iter().peekable();
        let weight = total as f64 / numbers.len().max(1) as f64;
        let mut pairs = Vec::new();
        let mut start = 0;
        for block in blocks {
            let end = start + block.pair_count(self.clusters);
            while let Some(number) = numbers.next_if(|&number| number < end) {
                pairs.push((block.pair(self.clusters, number - start), block));
            }
            start = end;
        }
        let mut listed: Vec<Listed> = pairs
            .into_par_iter()
            .filter(|&(pair, _)| !is_registers_own(self.run, pair))
            .map(|(pair, block)| self.describe(pair, block, is_linked))
            .collect();
        listed.sort_by(|x, y| {
            let by_kind = (x.is_decided, x.rule).cmp(&(y.is_decided, y.rule));
            by_kind.then(x.expected.total_cmp(&y.expected))
        });
        Side {
            is_linked,
            weight,
            listed,
        }
    }

    fn describe(&self, records @ [a, b]: Pair, block: &Block, is_linked: bool) -> Listed {
        let mut listed = Listed {
            records,
            is_decided: false,
            rule: None,
            expected: IN_DOUBT,
        };
        if let Some(is_match) = self.settled.is_match(records) {
            listed.is_decided = true;
            listed.expected = f64::from(is_match);
            return listed;
        }
        let score = self.model.map(|model| model.probability(a, b));
        if is_linked {
            listed.rule = self.tests.linking_rule(records);
            let score = score.unwrap_or(f64::from(listed.rule.is_some()));
            listed.expected = f64::midpoint(score, score.max(IN_DOUBT)).max(IN_DOUBT);
        } else {
            listed.expected =
                IN_DOUBT * f64::midpoint(score.unwrap_or(1.0), probability(block.odds));
        }
        listed
    }
}

/// All the numbers below `total` if there are few, or else a simple random sample of them, by Floyd's
/// method.
fn distinct_numbers(total: u64, seed: u64) -> BTreeSet<u64> {
    let mut random = Rng::with_seed(seed);
    let mut numbers = BTreeSet::new();
    for highest in total.saturating_sub(MOST_LISTED as u64)..total {
        if !numbers.insert(random.u64(..=highest)) {
            numbers.insert(highest);
        }
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_numbers_each_of_its_pairs_once() {
        let labels = (0..12).map(|record| Some(RecordIx(record % 3 / 2)));
        let clusters = Clusters::from_labels(labels);
        for (ends, count) in [([0, 0], 28), ([0, 1], 32), ([1, 1], 6)] {
            let block = Block {
                clusters: ends.map(ClusterIx),
                odds: 1.0,
            };
            let numbers = 0..block.pair_count(&clusters);
            let pairs = BTreeSet::from_iter(numbers.map(|number| block.pair(&clusters, number)));
            assert_eq!(pairs.len(), count);
            assert!(pairs.iter().all(|[a, b]| a < b));
        }
    }
}
