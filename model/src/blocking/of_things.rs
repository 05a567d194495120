//! Chooses the blocking of a model of things.
//!
//! A record's nearest neighbours share one of its rarest terms, so a pass on those finds them
//! without reading the table. Where that misses matches, as it does if no term is rare, the
//! [`Planner`] adds passes on the fields.

use idemlink_records::{Cells, RecordIx};
use rayon::prelude::*;

use super::planner::total_budget;
use super::{
    BlockingKey, Effort, KeyPart, PairCounter, Planner, count_whole_keys, usable_key_parts,
};
use crate::ModelInput;
use crate::comparators::{ColumnStatistics, Comparators};
use crate::saved::Pass;
use crate::similarity::{RareTerms, TermSet, Trained};

/// Blocking is chosen to find the sampled pairs of this probability or more.
const LIKELY_MATCH: f64 = 0.1;
/// The limits that are tried on the count of a rare term.
const LIMITS: [u32; 12] = [2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128];
/// A pass on rare terms may take this share of the budget however little it finds. Its pairs are
/// the rivals of the matches.
const FREE_SHARE: f64 = 0.1;
/// Beyond that, it must find a match in this many pairs.
const MOST_PAIRS_PER_MATCH: f64 = 10_000.0;

/// A likely match, and the number of true pairs that it stands for.
type Match = ([RecordIx; 2], f64);

pub(crate) fn plan_for_things(
    input: &ModelInput,
    comparators: &Comparators,
    statistics: &[ColumnStatistics],
    trained: &Trained,
) -> Vec<Pass> {
    let mut missed: Vec<Match> = trained
        .estimates
        .iter()
        .filter(|pair| pair.match_probability >= LIKELY_MATCH)
        .map(|pair| (pair.records, pair.weight * pair.match_probability))
        .collect();
    let mut passes = Vec::new();
    let of_titles = trained
        .texts
        .title_field
        .map(|title| (title, TermSet::Title));
    let sets = [
        Some((0, TermSet::Phrases)),
        of_titles,
        Some((0, TermSet::Record)),
    ];
    for (field, set) in sets.into_iter().flatten() {
        let terms = trained.texts.rare_terms(input, set, &trained.saved.text);
        let Some((limit, pairs)) = choose_limit(input, &terms, &missed) else {
            continue;
        };
        missed.retain(|&(pair, _)| terms.rarest_shared(pair).is_none_or(|count| count > limit));
        let keys = vec![BlockingKey::new(input, (field, KeyPart::Terms(set, limit)))];
        passes.push(Pass {
            keys,
            pairs: pairs as u64,
        });
    }
    passes.extend(passes_on_fields(input, comparators, statistics, missed));
    passes
}

/// The limit on the count of a term whose matches are most worth their pairs, and how many pairs it
/// gives. There is none if even the lowest is over a third of the budget.
fn choose_limit(input: &ModelInput, terms: &RareTerms, matches: &[Match]) -> Option<(u32, f64)> {
    let budget = total_budget(input);
    let pairs_by_term = terms.pairs_by_term(&input.records, &input.registers);
    let findable: Vec<(u32, f64)> = matches
        .iter()
        .filter_map(|&(pair, true_pairs)| Some((terms.rarest_shared(pair)?, true_pairs)))
        .collect();
    let mut options = Vec::new();
    for limit in LIMITS {
        let rare = pairs_by_term.iter().filter(|(count, _)| *count <= limit);
        let pairs = rare.map(|(_, pairs)| pairs).sum::<usize>() as f64;
        let found = findable.iter().filter(|(count, _)| *count <= limit);
        let gain: f64 = found.map(|(_, true_pairs)| true_pairs).sum();
        let cost = (pairs - FREE_SHARE * budget).max(0.0) / MOST_PAIRS_PER_MATCH;
        if pairs <= budget / 3.0 {
            options.push((gain - cost, limit, pairs));
        }
    }
    let best = options.into_iter().max_by(|x, y| x.0.total_cmp(&y.0));
    best.map(|(_, limit, pairs)| (limit, pairs))
}

fn passes_on_fields(
    input: &ModelInput,
    comparators: &Comparators,
    statistics: &[ColumnStatistics],
    matches: Vec<Match>,
) -> Vec<Pass> {
    let key_parts = usable_key_parts(comparators);
    let keys: Vec<Cells> = key_parts
        .par_iter()
        .map(|&(field, part)| part.column(comparators, field, &statistics[field]).cells)
        .collect();
    let planner = Planner {
        input,
        keys: &keys,
        counter: &PairCounter::new(input, &keys),
        key_fields: key_parts.iter().map(|&(field, _)| field).collect(),
        whole_keys: count_whole_keys(&key_parts),
        matches,
    };
    let mut passes = Vec::new();
    for pass in planner.choose(Effort::Costly) {
        let keys = pass
            .keys
            .iter()
            .map(|&key| BlockingKey::new(input, key_parts[key]));
        passes.push(Pass {
            keys: keys.collect(),
            pairs: pass.pairs.round() as u64,
        });
    }
    passes
}
