//! Chooses a model's blocking: the passes that find the most of its likely matches within a budget of pairs.

use fastrand::Rng;
use idemlink_blocking::{for_each_group, share_a_value};
use idemlink_records::{Cells, RecordIx};
use rayon::prelude::*;

use crate::Subject;

const MOST_PASSES: usize = 24;
const MOST_KEYS_PER_PASS: usize = 3;
/// The likely matches are resampled to this many of equal weight, a bit each.
const MATCHES: usize = 8192;
/// Pairs are counted among this many records, and scaled up.
const RECORDS_COUNTED: usize = 30_000;
/// Bounds the passes whose pairs are counted.
const MOST_COUNTS: usize = 600;
/// A smaller table has the budget of one of this size, as that costs about a second.
const SMALL_TABLE: usize = 20_000;
/// Beyond the budget of a small table, a pass must find a match in this many pairs.
const MOST_PAIRS_PER_MATCH: f64 = 2000.0;
/// With fewer matches to learn from, the passes that find them could miss those of later nights.
const FEW_MATCHES: f64 = 1000.0;

pub(crate) struct Planner<'a> {
    pub subject: &'a Subject<'a>,
    pub keys: &'a [Cells],
    /// How many of the first keys are a field's whole value.
    pub wholes: usize,
    /// Pairs of the sample, each with the number of true pairs that it stands for.
    pub matches: Vec<([RecordIx; 2], f64)>,
}

#[derive(Clone)]
pub(crate) struct Choice {
    /// In order.
    pub keys: Vec<usize>,
    pub pairs: f64,
    /// Else `pairs` is what independent keys would give.
    is_counted: bool,
}

impl Choice {
    fn covers(&self, other: &Self) -> bool {
        self.keys.iter().all(|key| other.keys.contains(key))
    }
}

struct Counter<'a> {
    planner: &'a Planner<'a>,
    records: Vec<RecordIx>,
    scale: f64,
}

impl Counter<'_> {
    fn count(&self, keys: Vec<usize>) -> Choice {
        let parents = self.planner.subject.parents.iter();
        let cells: Vec<&Cells> = keys.iter().map(|&key| &self.planner.keys[key]).chain(parents).collect();
        let add = |pairs: &mut usize, group: &[RecordIx]| *pairs += group.len() * (group.len() - 1) / 2;
        let pairs: usize = for_each_group(&self.records, &cells, add).into_iter().sum();
        Choice { keys, pairs: pairs as f64 * self.scale, is_counted: true }
    }
}

impl Planner<'_> {
    pub fn choose(&self) -> Vec<Choice> {
        let (counter, count) = (self.counter(), self.subject.records.len());
        let per_record = self.subject.settings.pairs_per_record as f64;
        let (budget, small_budget) = (per_record * count.max(SMALL_TABLE) as f64, per_record * SMALL_TABLE as f64);
        let everything = counter.count(Vec::new());
        if self.subject.parents.is_some() && everything.pairs <= budget {
            return vec![everything];
        }
        // A pass that is too broad for a larger table is of no use on later nights.
        let broadest = (budget / 2.0).min((everything.pairs / 20.0).max(3.0 * count as f64));
        let singles: Vec<Choice> = (0..self.keys.len()).into_par_iter().map(|key| counter.count(vec![key])).collect();
        let true_pairs: f64 = self.matches.iter().map(|(_, weight)| weight).sum();
        let finds: Vec<Vec<u64>> = self.finds(true_pairs);
        let mut options = combinations(&singles, everything.pairs);
        options.retain(|option| option.pairs <= broadest);

        let (mut chosen, mut missed, mut counts) = (Vec::<Choice>::new(), vec![u64::MAX; MATCHES / 64], 0);
        let spent = |chosen: &[Choice]| chosen.iter().map(|pass| pass.pairs).sum::<f64>();
        let add = |chosen: &mut Vec<Choice>, pass: Choice| {
            chosen.retain(|known| !pass.covers(known));
            chosen.push(pass);
        };
        while chosen.len() < MOST_PASSES {
            let found = |option: &Choice, word: usize| {
                option.keys.iter().fold(missed[word], |bits, &key| bits & finds[key][word])
            };
            let gain = |option: &Choice| (0..missed.len()).map(|word| found(option, word).count_ones()).sum::<u32>();
            let mut gains: Vec<f64> =
                options.par_iter().map(|option| f64::from(gain(option)) * true_pairs / MATCHES as f64).collect();
            let room = broadest.min(budget - spent(&chosen));
            let best = loop {
                // Each pass costs some time of its own, and a few broad passes hold up better than many narrow ones.
                let worth = |at: &usize| gains[*at] / (options[*at].pairs.max(gains[*at]) + budget / 40.0);
                let is_open = |at: &usize| {
                    let Choice { pairs, is_counted, .. } = options[*at];
                    gains[*at] > 0.0 && pairs <= room && (is_counted || counts < MOST_COUNTS)
                };
                match (0..options.len()).rev().filter(is_open).max_by(|a, b| worth(a).total_cmp(&worth(b))) {
                    Some(at) if !options[at].is_counted => {
                        (options[at], counts) = (counter.count(options[at].keys.clone()), counts + 1)
                    }
                    Some(at) => {
                        let cost = options[at].pairs + count as f64;
                        if spent(&chosen) + cost <= small_budget || gains[at] * MOST_PAIRS_PER_MATCH >= cost {
                            break Some(at);
                        }
                        gains[at] = 0.0;
                    }
                    None => break None,
                }
            };
            let Some(best) = best.map(|at| options[at].clone()) else { break };
            missed = (0..missed.len()).map(|word| missed[word] & !found(&best, word)).collect();
            add(&mut chosen, best);
        }

        let limit = if true_pairs < FEW_MATCHES { budget.min(small_budget + 5.0 * count as f64) } else { small_budget };
        options.retain(|option| option.keys.len() < 3 && option.keys.iter().all(|&key| key < self.wholes));
        options.sort_by(|a, b| a.keys.len().cmp(&b.keys.len()).then(a.pairs.total_cmp(&b.pairs)));
        for option in options.into_iter().take(MOST_COUNTS) {
            if chosen.len() < MOST_PASSES && !chosen.iter().any(|pass| pass.covers(&option)) {
                let spare = counter.count(option.keys);
                if spare.pairs <= broadest && spent(&chosen) + spare.pairs <= limit {
                    add(&mut chosen, spare);
                }
            }
        }
        chosen
    }

    fn counter(&self) -> Counter<'_> {
        let (all, mut random) = (&self.subject.records, Rng::with_seed(0));
        let is_drawn = |_: &RecordIx| random.u64(..all.len() as u64) < RECORDS_COUNTED as u64;
        let records: Vec<RecordIx> = all.iter().copied().filter(is_drawn).collect();
        let scale = all.len() as f64 / records.len().max(1) as f64;
        Counter { planner: self, records, scale: scale * scale }
    }

    /// Per key, which of the resampled matches share it.
    fn finds(&self, true_pairs: f64) -> Vec<Vec<u64>> {
        let (mut resampled, mut passed) = (Vec::new(), 0.0);
        for &(pair, weight) in &self.matches {
            passed += weight;
            resampled.resize(((passed / true_pairs * MATCHES as f64).round() as usize).min(MATCHES), pair);
        }
        let of_key = |key: &Cells| {
            let mut bits = vec![0; MATCHES / 64];
            for (at, &[a, b]) in resampled.iter().enumerate() {
                bits[at / 64] |= u64::from(share_a_value(key.of(a), key.of(b))) << (at % 64);
            }
            bits
        };
        self.keys.par_iter().map(of_key).collect()
    }
}

/// Every set of a few keys, the shorter first.
fn combinations(singles: &[Choice], all_pairs: f64) -> Vec<Choice> {
    let (mut all, mut last) = (singles.to_vec(), 0);
    for _ in 1..MOST_KEYS_PER_PASS {
        let longer = |shorter: &Choice| -> Vec<Choice> {
            let with = |single: &Choice| Choice {
                keys: [shorter.keys.as_slice(), &single.keys].concat(),
                pairs: shorter.pairs * single.pairs / all_pairs.max(1.0),
                is_counted: false,
            };
            singles[shorter.keys[shorter.keys.len() - 1] + 1..].iter().map(with).collect()
        };
        let more: Vec<Choice> = all[last..].iter().flat_map(longer).collect();
        last = all.len();
        all.extend(more);
    }
    all
}
