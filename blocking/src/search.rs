//! Runs a plan on all cores, and streams the links that it finds.

use std::cmp::Reverse;

use idemlink_records::{Cells, Lists, RecordIx, Registers};
use idemlink_rules::Value;
use rayon::prelude::*;

use crate::block::{Block, DistanceFilter};
use crate::formula::Formula;
use crate::groups::with_a_pair;
use crate::link::LinkSink;
use crate::pass::Pass;
use crate::quorum::{Quorum, narrow};
use crate::{Link, Plan, Predicate, Values, for_each_batch_across, share_a_value};

/// In a block with more pairs of classes than 64 classes have, an index pays for itself.
const FEW_PAIRS: u64 = 64 * 63 / 2;

/// A search was given up, because it needs more comparisons than [`Search::max_pairs`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OverBudget {
    /// The search would compare this many pairs, or more.
    pub pairs: u64,
}

/// Which of the pairs that meet a condition a search must report.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    EveryPair,
    EnoughToConnect,
}

/// Where to look for pairs, and how much work that may take.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// The columns that the condition reads.
    pub values: &'a Values,
    /// The records to search, sorted.
    pub records: &'a [RecordIx],
    /// If given, a pair must also share a label in these cells, such as its parent cluster.
    pub scope: Option<&'a Cells>,
    /// Two rows of one of these registers are not compared. A group that the search reports may
    /// still hold several, if it has another record too.
    pub registers: &'a Registers,
    /// The most comparisons that all passes together may take. A pass without filters takes none.
    pub max_pairs: u64,
}

impl Search<'_> {
    /// Gives `found` every pair that meets the plan's condition, in no fixed order, and returns how
    /// many pairs were compared.
    ///
    /// Each pass checks the budget before it compares its large blocks, so `found` may have had
    /// some links by the time of an error.
    pub fn run(&self, plan: &Plan, found: impl Fn(Link) + Sync) -> Result<u64, OverBudget> {
        self.run_passes(plan, Wanted::EveryPair, &found)
    }

    /// As [`run`](Self::run), but may leave out a pair whose records other links connect. It is for
    /// a caller that needs only the connected components, and spares it the pairs of dense points.
    pub fn connect(&self, plan: &Plan, found: impl Fn(Link) + Sync) -> Result<u64, OverBudget> {
        self.run_passes(plan, Wanted::EnoughToConnect, &found)
    }

    fn run_passes(&self, plan: &Plan, wanted: Wanted, found: &LinkSink) -> Result<u64, OverBudget> {
        let mut compared = 0;
        for pass in &plan.passes {
            compared = self.run_pass(pass, wanted, compared, found)?;
        }
        Ok(compared)
    }

    /// Runs one pass, and returns the comparisons of this pass and the earlier ones together.
    fn run_pass(
        &self,
        pass: &Pass,
        wanted: Wanted,
        compared_before: u64,
        found: &LinkSink,
    ) -> Result<u64, OverBudget> {
        let mut keys = Vec::from_iter(self.scope);
        keys.extend(self.key_cells(pass.keys.iter().copied()));
        let all_filters = Formula::AtLeast(pass.filters.len(), pass.filters.clone());
        let filter = Predicate::of(&all_filters, self.values);
        if pass.needs_model() {
            return Ok(compared_before + self.filter_model_candidates(&keys, &filter, found));
        }

        let comparer = BatchComparer {
            pass,
            filter: &filter,
            columns: filter.cells(),
            registers: self.registers,
            found,
        };
        let tallies = match pass.filters.iter().find_map(Quorum::of) {
            Some(quorum) => self.search_quorum(quorum, &keys, &comparer),
            None => self.for_each_batch(&keys, |tally, batch| {
                comparer.compare_small_blocks(tally, batch);
            }),
        };
        let mut compared = compared_before;
        let mut large_blocks = Vec::new();
        for tally in tallies {
            compared += tally.compared;
            large_blocks.extend(tally.large_blocks);
        }

        // This takes about one step for each record, so it needs no budget. It would connect a
        // register's rows with each other, though.
        if wanted == Wanted::EnoughToConnect
            && let Some(distance) = DistanceFilter::of(&filter)
        {
            large_blocks
                .par_iter()
                .filter(|block| !block.has_register_rows())
                .for_each(|block| block.connect_points(&distance, found));
            large_blocks.retain(Block::has_register_rows);
        }

        let strategies: Vec<_> = large_blocks
            .par_iter()
            .map(|block| block.best_strategy(pass, &filter))
            .collect();
        for strategy in &strategies {
            compared += strategy.comparisons;
        }
        if compared > self.max_pairs {
            return Err(OverBudget { pairs: compared });
        }
        large_blocks
            .par_iter()
            .zip(strategies)
            .for_each(|(block, strategy)| block.compare_by(&strategy, &filter, found));
        Ok(compared)
    }

    /// Visits the blocks of these keys in batches, and returns each task's tally.
    fn for_each_batch(
        &self,
        keys: &[&Cells],
        visit: impl Fn(&mut Tally, &Lists<RecordIx>) + Sync,
    ) -> Vec<Tally> {
        for_each_batch_across(self.records, keys, self.registers, visit)
    }

    /// The cells of some blocking keys. The key with the most distinct values comes first, as it
    /// makes the smallest blocks.
    fn key_cells<'r>(&self, keys: impl Iterator<Item = &'r Value>) -> Vec<&Cells> {
        let mut columns: Vec<_> = keys.map(|key| self.values.column(key)).collect();
        columns.sort_by_key(|column| Reverse(column.values.len()));
        columns.into_iter().map(|column| &column.cells).collect()
    }

    fn distinct_values(&self, value: &Value) -> usize {
        self.values.column(value).values.len()
    }

    /// Makes blocks by `keys` and by each test that could be the first that a pair passes. Then it
    /// narrows them by the later tests.
    fn search_quorum(
        &self,
        quorum: Quorum,
        keys: &[&Cells],
        comparer: &BatchComparer,
    ) -> Vec<Tally> {
        let Quorum { least, mut tests } = quorum;
        let is_whole_filter = matches!(
            &comparer.pass.filters[..],
            [Formula::AtLeast(_, operands)] if operands.len() == tests.len()
        );
        tests.sort_by_key(|values| {
            Reverse(values.iter().map(|value| self.distinct_values(value)).max())
        });
        let tests: Vec<Vec<&Cells>> = tests
            .iter()
            .map(|values| self.key_cells(values.iter()))
            .collect();

        let mut tallies = Vec::new();
        for first in 0..=tests.len() - least {
            let block_keys = [keys, &tests[first]].concat();
            let later_tests = &tests[first + 1..];
            tallies.extend(self.for_each_batch(&block_keys, |tally, batch| {
                narrow(batch, later_tests, least - 1, &mut |blocks, have_quorum| {
                    let blocks = &*with_a_pair(blocks, self.registers);
                    if have_quorum && is_whole_filter {
                        (comparer.found)(Link::Groups(blocks));
                    } else {
                        comparer.compare_small_blocks(tally, blocks);
                    }
                });
            }));
        }
        tallies
    }

    /// Runs a pass over the pairs that the model's blocking found, and returns their number.
    fn filter_model_candidates(
        &self,
        keys: &[&Cells],
        filter: &Predicate,
        found: &LinkSink,
    ) -> u64 {
        let candidates = self.values.model().candidates();
        candidates.par_iter().for_each(|candidate| {
            let [a, b] = candidate.records;
            if filter.holds_with_probability(*candidate, |_, is_reached| is_reached)
                && keys.iter().all(|key| share_a_value(key.of(a), key.of(b)))
                && self.records.binary_search(&a).is_ok()
                && self.records.binary_search(&b).is_ok()
            {
                found(Link::Group(&candidate.records));
            }
        });
        candidates.len() as u64
    }
}

/// What one task did with its batches of blocks.
#[derive(Default)]
struct Tally {
    /// The pairs that it compared in small blocks.
    compared: u64,
    /// The blocks that must wait until their cost has been checked against the budget.
    large_blocks: Vec<Block>,
}

/// Applies a pass's filter to batches of its blocks.
struct BatchComparer<'a> {
    pass: &'a Pass<'a>,
    filter: &'a Predicate<'a>,
    /// The columns that the filter reads.
    columns: Vec<&'a Cells>,
    registers: &'a Registers,
    found: &'a LinkSink<'a>,
}

impl BatchComparer<'_> {
    /// Reports the links of the small blocks in a batch, and sets the large blocks aside.
    fn compare_small_blocks(&self, tally: &mut Tally, batch: &Lists<RecordIx>) {
        if self.pass.filters.is_empty() {
            return (self.found)(Link::Groups(batch));
        }
        for cells in &self.columns {
            cells.warm(batch.items().iter().map(|record| record.index()));
        }
        let mut block = Block::default();
        let mut wholly_linked = Lists::default();
        for records in batch.iter() {
            block.fill(records, &self.columns, self.registers);
            if block.class_count() == 1 {
                if self.filter.holds(records[0], records[1]) {
                    wholly_linked.push(records.iter().copied());
                }
            } else if block.class_pairs() <= FEW_PAIRS {
                tally.compared += block.class_pairs();
                block.compare_all(self.filter, self.found);
            } else {
                tally.large_blocks.push(std::mem::take(&mut block));
            }
        }
        (self.found)(Link::Groups(&wholly_linked));
    }
}
