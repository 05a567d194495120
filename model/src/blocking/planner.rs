//! Chooses a model's blocking: the passes that find the most of its likely matches within a budget
//! of candidate pairs. This is a weighted set cover, which is solved greedily.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use idemlink_blocking::share_a_value;
use idemlink_records::{Cells, RecordIx};
use rayon::prelude::*;

use super::PairCounter;
use crate::ModelInput;

const MOST_PASSES: usize = 24;
const MOST_KEYS_PER_PASS: usize = 3;
/// The likely matches are resampled to this many of equal weight, so that a set of them is a
/// bitset.
const RESAMPLED_MATCHES: usize = 16384;
/// The set cover counts the pairs of no more than this many passes.
const MOST_PASSES_COUNTED: usize = 600;
/// A smaller table has the budget of one of this size, as that costs about a second.
const SMALL_TABLE: usize = 20_000;
/// Beyond the budget of a small table, a pass must find a match in this many pairs.
const MOST_PAIRS_PER_MATCH: f64 = 500.0;
/// [`Effort::Rough`] divides the free budget by this, and the pairs per match by its square.
const ROUGH_DIVISOR: f64 = 5.0;
/// The same, for [`Effort::Costly`].
const COSTLY_DIVISOR: f64 = 3.0;
/// So many rows of the largest register count as one record, in the budget and in a pass's cost.
/// Most are only checked against the values that the other records have.
const ROWS_PER_RECORD: usize = 100;
/// With fewer matches to learn from, the passes that find them could miss those of later runs.
const FEW_MATCHES: f64 = 1000.0;

/// What the choice of passes is made from.
pub(crate) struct Planner<'a> {
    pub input: &'a ModelInput<'a>,
    /// Each record's values of each key that a pass may use.
    pub keys: &'a [Cells],
    pub counter: &'a PairCounter,
    /// The field of each key.
    pub key_fields: Vec<usize>,
    /// How many of the first keys are a field's whole value.
    pub whole_keys: usize,
    /// The sample's likely matches, each with the number of true pairs that it stands for.
    pub matches: Vec<([RecordIx; 2], f64)>,
}

/// A pass that the planner considers or has chosen.
#[derive(Clone)]
pub(crate) struct PlannedPass {
    /// The positions of its keys, in order.
    pub keys: Vec<usize>,
    /// About how many candidate pairs it gives.
    pub pairs: f64,
    /// Whether `pairs` was counted. Otherwise it is what the keys would give if they were
    /// independent.
    is_counted: bool,
}

impl PlannedPass {
    /// Whether this pass finds every pair that `other` finds.
    fn covers(&self, other: &Self) -> bool {
        self.keys.iter().all(|key| other.keys.contains(key))
    }
}

/// How many candidate pairs to spend on finding the last few matches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// The effort for the blocking that the model saves.
    Full,
    /// The effort for a saved blocking whose pairs are costly to score.
    Costly,
    /// Enough effort to tell how many things have each value.
    Rough,
}

/// The passes that have been chosen so far.
#[derive(Default)]
struct Plan {
    passes: Vec<PlannedPass>,
}

impl Plan {
    fn pairs(&self) -> f64 {
        self.passes.iter().map(|pass| pass.pairs).sum()
    }

    fn is_full(&self) -> bool {
        self.passes.len() == MOST_PASSES
    }

    fn covers(&self, other: &PlannedPass) -> bool {
        self.passes.iter().any(|pass| pass.covers(other))
    }

    /// Adds a pass, and drops those that it makes redundant.
    fn add(&mut self, pass: PlannedPass) {
        self.passes.retain(|chosen| !pass.covers(chosen));
        self.passes.push(pass);
    }
}

/// What the passes may cost. Every figure is a number of candidate pairs.
struct Budget {
    /// The limit for all the passes together.
    total: f64,
    /// What may be spent however few matches it finds.
    free: f64,
    /// What may be spent on each further match, beyond `free`.
    per_match: f64,
    /// The limit for any one pass.
    broadest_pass: f64,
}

/// How many candidate pairs all the passes together may give.
pub(super) fn total_budget(input: &ModelInput) -> f64 {
    let records = input.listed_count().max(SMALL_TABLE) + rows_as_records(input);
    input.settings.pairs_per_record as f64 * records as f64
}

/// How many records the rows of the largest register count as.
fn rows_as_records(input: &ModelInput) -> usize {
    (input.records.len() - input.listed_count()) / ROWS_PER_RECORD
}

/// How many records a pass has to sort into blocks.
fn records_sorted(input: &ModelInput) -> f64 {
    (input.listed_count() + rows_as_records(input)) as f64
}

impl Budget {
    fn new(input: &ModelInput, all_pairs: f64, effort: Effort) -> Self {
        let per_record = input.settings.pairs_per_record as f64;
        let total = total_budget(input);
        let divisor = match effort {
            Effort::Full => 1.0,
            Effort::Costly => COSTLY_DIVISOR,
            Effort::Rough => ROUGH_DIVISOR,
        };
        Self {
            total,
            free: per_record * (SMALL_TABLE + rows_as_records(input)) as f64 / divisor,
            per_match: MOST_PAIRS_PER_MATCH / (divisor * divisor),
            // A pass that is too broad for a larger table is of no use in later runs.
            broadest_pass: (total / 2.0).min((all_pairs / 20.0).max(3.0 * records_sorted(input))),
        }
    }

    /// The matches that a pass gains for its cost, as a key for a heap. The bits of a positive
    /// float order as it does.
    fn priority(&self, pass: &PlannedPass, gain: f64) -> u64 {
        // Each pass has a fixed cost too, as a few broad passes hold up better than many narrow
        // ones.
        let cost = pass.pairs.max(gain) + self.total / 40.0;
        (gain / cost).to_bits()
    }
}

/// A set of the resampled matches, with a bit for each.
type MatchSet = Vec<u64>;

/// Tracks which of the resampled matches the chosen passes still miss.
struct Coverage {
    /// For each key, the matches that share it.
    sharing_key: Vec<MatchSet>,
    missed: MatchSet,
    /// How many true pairs each resampled match stands for.
    match_weight: f64,
}

impl Coverage {
    /// The missed matches that a pass finds.
    fn newly_found(&self, pass: &PlannedPass) -> MatchSet {
        let mut found = self.missed.clone();
        for &key in &pass.keys {
            for (found, sharing) in found.iter_mut().zip(&self.sharing_key[key]) {
                *found &= sharing;
            }
        }
        found
    }

    /// How many more true pairs would be found with this pass.
    fn gain(&self, pass: &PlannedPass) -> f64 {
        let found = self.newly_found(pass);
        let count: u32 = found.iter().map(|bits| bits.count_ones()).sum();
        f64::from(count) * self.match_weight
    }

    fn add(&mut self, pass: &PlannedPass) {
        let found = self.newly_found(pass);
        for (missed, found) in self.missed.iter_mut().zip(found) {
            *missed &= !found;
        }
    }
}

impl Planner<'_> {
    pub fn choose(&self, effort: Effort) -> Vec<PlannedPass> {
        let keyless = self.counted_pass(Vec::new());
        let budget = Budget::new(self.input, keyless.pairs, effort);
        // Inside small parent clusters, every pair can be scored.
        if self.input.parents.is_some() && keyless.pairs <= budget.total {
            return vec![keyless];
        }
        let single_keys: Vec<PlannedPass> = (0..self.keys.len())
            .into_par_iter()
            .map(|key| self.counted_pass(vec![key]))
            .collect();
        let mut options = combinations(&single_keys, keyless.pairs);
        options.retain(|pass| pass.pairs <= budget.broadest_pass && !self.has_redundant_key(pass));
        let mut plan = self.cover_matches(&budget, &mut options);
        self.add_spare_passes(&budget, options, &mut plan);
        plan.passes
    }

    fn counted_pass(&self, keys: Vec<usize>) -> PlannedPass {
        PlannedPass {
            pairs: self.counter.pairs(&keys),
            keys,
            is_counted: true,
        }
    }

    /// Whether a pass has both a whole field and a part of that field.
    fn has_redundant_key(&self, pass: &PlannedPass) -> bool {
        let mut whole_keys = pass.keys.iter().filter(|&&key| key < self.whole_keys);
        whole_keys.any(|&whole| {
            pass.keys
                .iter()
                .any(|&key| key != whole && self.key_fields[key] == self.key_fields[whole])
        })
    }

    /// How many true pairs the table is expected to have.
    fn true_pairs(&self) -> f64 {
        self.matches.iter().map(|(_, weight)| weight).sum()
    }

    /// Takes the pass that finds the most missed matches for its cost, again and again. A pass's
    /// gain only ever falls, so only the one at the top of the heap is brought up to date.
    fn cover_matches(&self, budget: &Budget, options: &mut [PlannedPass]) -> Plan {
        let mut coverage = self.coverage();
        let entries: Vec<_> = options
            .par_iter()
            .enumerate()
            .map(|(option, pass)| (budget.priority(pass, coverage.gain(pass)), Reverse(option)))
            .collect();
        let mut heap = BinaryHeap::from(entries);
        let mut plan = Plan::default();
        let mut passes_counted = 0;
        while let Some((queued_priority, Reverse(option))) = heap.pop() {
            if queued_priority == 0 || plan.is_full() {
                break;
            }
            let pass = &mut options[option];
            let gain = coverage.gain(pass);
            if budget.priority(pass, gain) >= queued_priority && !pass.is_counted {
                passes_counted += 1;
                if passes_counted > MOST_PASSES_COUNTED {
                    continue;
                }
                *pass = self.counted_pass(pass.keys.clone());
            }
            let priority = budget.priority(pass, gain);
            if priority < queued_priority {
                heap.push((priority, Reverse(option)));
            } else if self.is_affordable(budget, &plan, pass, gain) {
                coverage.add(pass);
                plan.add(pass.clone());
            }
        }
        plan
    }

    fn is_affordable(&self, budget: &Budget, plan: &Plan, pass: &PlannedPass, gain: f64) -> bool {
        let spent = plan.pairs();
        // Sorting a record into its block costs about as much as a pair.
        let cost = pass.pairs + records_sorted(self.input);
        let is_within_limits = pass.pairs <= budget.broadest_pass.min(budget.total - spent);
        is_within_limits && (spent + cost <= budget.free || gain * budget.per_match >= cost)
    }

    /// Adds passes on one or two whole fields, where they cost little or the matches were too few
    /// to learn from.
    fn add_spare_passes(&self, budget: &Budget, mut options: Vec<PlannedPass>, plan: &mut Plan) {
        let extra = if self.true_pairs() < FEW_MATCHES {
            5.0 * records_sorted(self.input)
        } else {
            0.0
        };
        let limit = budget.total.min(budget.free + extra);
        options.retain(|pass| {
            pass.keys.len() < 3 && pass.keys.iter().all(|&key| key < self.whole_keys)
        });
        options.sort_by(|a, b| {
            let by_keys = a.keys.len().cmp(&b.keys.len());
            by_keys.then(a.pairs.total_cmp(&b.pairs))
        });
        for option in options {
            let room = budget.broadest_pass.min(limit - plan.pairs());
            if !plan.is_full() && option.pairs <= room && !plan.covers(&option) {
                let pass = self.counted_pass(option.keys);
                if pass.pairs <= room {
                    plan.add(pass);
                }
            }
        }
    }

    /// The coverage before any pass is chosen.
    fn coverage(&self) -> Coverage {
        let resampled = self.resample_matches(RESAMPLED_MATCHES / 2);
        let sharing_key = self
            .keys
            .par_iter()
            .zip(&self.key_fields)
            .map(|(key, &field)| matches_sharing(key, field, &resampled))
            .collect();
        Coverage {
            sharing_key,
            missed: vec![u64::MAX; RESAMPLED_MATCHES / 64],
            match_weight: self.true_pairs() / RESAMPLED_MATCHES as f64,
        }
    }

    /// Repeats each match in proportion to its weight, to give `count` in all.
    fn resample_matches(&self, count: usize) -> Vec<[RecordIx; 2]> {
        let true_pairs = self.true_pairs();
        let mut resampled = Vec::new();
        let mut weight_so_far = 0.0;
        for &(pair, weight) in &self.matches {
            weight_so_far += weight;
            let end = (weight_so_far / true_pairs * count as f64).round() as usize;
            resampled.resize(end.min(count), pair);
        }
        resampled
    }
}

/// Which matches share a key of `field`.
///
/// The first half of the set is `resampled`. The second half is synthetic: it takes each field from
/// another match, as the sample lacks most of the matches that have an error in every field.
fn matches_sharing(key: &Cells, field: usize, resampled: &[[RecordIx; 2]]) -> MatchSet {
    let mut shuffled = resampled.to_vec();
    let mut random = Rng::with_seed(field as u64);
    for last in 1..shuffled.len() {
        shuffled.swap(last, random.u64(..=last as u64) as usize);
    }
    let mut sharing = vec![0; RESAMPLED_MATCHES / 64];
    for (bit, &[a, b]) in resampled.iter().chain(&shuffled).enumerate() {
        sharing[bit / 64] |= u64::from(share_a_value(key.of(a), key.of(b))) << (bit % 64);
    }
    sharing
}

/// A pass for every set of up to [`MOST_KEYS_PER_PASS`] keys, with the smaller sets first.
fn combinations(single_keys: &[PlannedPass], all_pairs: f64) -> Vec<PlannedPass> {
    let mut passes = single_keys.to_vec();
    let mut first_of_longest = 0;
    for _ in 1..MOST_KEYS_PER_PASS {
        let mut longer = Vec::new();
        for shorter in &passes[first_of_longest..] {
            let last_key = shorter.keys[shorter.keys.len() - 1];
            for single in &single_keys[last_key + 1..] {
                longer.push(PlannedPass {
                    keys: [shorter.keys.as_slice(), &single.keys].concat(),
                    pairs: shorter.pairs * single.pairs / all_pairs.max(1.0),
                    is_counted: false,
                });
            }
        }
        first_of_longest = passes.len();
        passes.extend(longer);
    }
    passes
}
