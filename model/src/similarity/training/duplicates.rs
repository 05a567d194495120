//! Learns which sources list each thing only once.
//!
//! Inside one source, the variants of a thing are written more alike than its matches in another
//! source are, and pass for duplicates. The matches show what one thing really keeps, such as its
//! model number. So a source in doubt is first taken to be free of duplicates, and is then judged
//! by the weights which that gives.

use super::refit::Refitter;
use super::sample::Sample;
use crate::similarity::priors::PRIORS;
use crate::similarity::weights::{Parameters, RULED_OUT};

/// Decides which sources are free of duplicates, and fits the weights of the pairs that so have
/// rivals. `shares` has, for each source pair, the share of records that seem to have a match.
pub(super) fn fit_with_rivals(
    refitter: &Refitter,
    mut parameters: Parameters,
    shares: &[f64],
    one_per_source: bool,
) -> Parameters {
    let sources = parameters.is_duplicate_free.len();
    let most = if sources > 1 {
        PRIORS.most_variants
    } else {
        PRIORS.most_duplicates
    };
    let mut in_doubt = Vec::new();
    for source in 0..sources {
        let inside = parameters.source_pair([source; 2]);
        parameters.is_duplicate_free[source] = one_per_source || shares[inside] < most;
        if refitter.sample.is_register[source] {
            parameters.is_duplicate_free[source] = true;
        } else if one_per_source {
            parameters.priors[inside] = RULED_OUT;
        } else if (PRIORS.most_duplicates..most).contains(&shares[inside]) {
            in_doubt.push(source);
        }
    }
    let mut fitted = parameters.clone();
    refitter.fit_with_rivals(&mut fitted);

    in_doubt.retain(|&source| {
        share_with_a_duplicate(refitter.sample, &fitted, source) >= PRIORS.most_duplicates
    });
    if in_doubt.is_empty() {
        return fitted;
    }
    for source in in_doubt {
        parameters.is_duplicate_free[source] = false;
    }
    refitter.fit_with_rivals(&mut parameters);
    parameters
}

/// The share of a source's records with a neighbour in it that is a match by both sets of weights.
fn share_with_a_duplicate(sample: &Sample, parameters: &Parameters, source: usize) -> f64 {
    let others = (0..parameters.is_duplicate_free.len()).filter(|&other| other != source);
    let prior_of = |other| parameters.priors[parameters.source_pair([source, other])];
    let Some(other) = others.max_by(|&x, &y| prior_of(x).total_cmp(&prior_of(y))) else {
        return 0.0;
    };
    let is_duplicate = |&(pair, with): &(usize, usize)| {
        let evidence = &sample.pairs[pair].evidence;
        with == source
            && parameters.of_text([source; 2], evidence)
                + parameters.without_rivals.of_levels(evidence)
                > 0.0
            && parameters.log_odds([source, other], evidence) > 0.0
    };
    let queries = sample.queries.iter().filter(|query| query.source == source);
    let with_a_duplicate = queries
        .clone()
        .filter(|query| query.pairs.iter().any(is_duplicate));
    with_a_duplicate.count() as f64 / queries.count().max(1) as f64
}
