//! Trains a model of things without labels. The same records give the same model, bit for bit.
//!
//! Training draws a [`sample`] of records with their nearest [`neighbours`], and some [`decoys`].
//! It judges how common [`namesakes`] are, and fits the priors and the weights of the [`levels`].
//! Where a source is free of [`duplicates`], it then [refits](refit) all the weights by
//! regression.

mod decoys;
mod duplicates;
mod levels;
mod namesakes;
mod neighbours;
mod refit;
mod sample;

use std::sync::Arc;

use idemlink_records::RecordIx;
use idemlink_rules::Level;

use super::evidence::Comparer;
use super::saved::{Names, SavedSimilarity};
use super::scorer::SimilarityScorer;
use super::texts::{RecordTexts, TextStatistics};
use super::weights::Parameters;
use crate::ModelInput;
use crate::comparators::Comparators;
use duplicates::fit_with_rivals;
use levels::LevelFitter;
use refit::{Layout, Refitter};
use sample::Sample;

/// What training found.
pub(crate) struct Trained {
    pub saved: SavedSimilarity,
    pub texts: RecordTexts,
    /// The sampled pairs, from which the blocking and the cut are chosen.
    pub estimates: Vec<Estimate>,
}

/// What training makes of one sampled pair.
pub(crate) struct Estimate {
    pub records: [RecordIx; 2],
    pub match_probability: f64,
    /// How many of the table's pairs it counts as.
    pub weight: f64,
}

pub(crate) fn train(input: &ModelInput, comparators: Arc<Comparators>) -> Trained {
    let source_names = input.source_names();
    let field_types: Vec<_> = input.fields.iter().map(|field| field.1).collect();
    let statistics = TextStatistics::measure(input);
    let comparer = Comparer {
        texts: RecordTexts::new(input, &statistics),
        comparators,
    };
    let records = input.record_count();
    let mut parameters = Parameters::prior(records, source_names.len(), field_types.len());
    let scorer = SimilarityScorer::new(input, comparer, parameters.clone());
    let sample = Sample::draw(input, &scorer, &statistics.title_terms);

    let fitter = LevelFitter {
        sample: &sample,
        field_types: &field_types,
        title_field: scorer.comparer.texts.title_field,
    };
    let shares = fitter.fit(&mut parameters);
    let refitter = Refitter {
        sample: &sample,
        layout: Layout::new(field_types.iter().map(|&field_type| Level::of(field_type))),
        sources: &scorer.sources,
    };
    let one_per_source = input.settings.one_per_source;
    let parameters = fit_with_rivals(&refitter, parameters, &shares, one_per_source);

    let probabilities = refitter.probabilities(&parameters);
    let pairs = sample.pairs.iter().zip(&probabilities);
    let m = fitter.m(pairs.map(|(pair, &probability)| (&pair.evidence, probability)));
    let estimates = estimates(&sample, &probabilities);
    let matches: f64 = estimates
        .iter()
        .map(|pair| pair.weight * pair.match_probability)
        .sum();
    let all_pairs = input.registers.count_pairs(&input.records) as f64;
    let names = Names {
        sources: &source_names,
        fields: &input.fields,
    };
    let share_of_matches = matches / all_pairs.max(1.0);
    Trained {
        saved: SavedSimilarity::new(names, &parameters, statistics, share_of_matches, &m),
        texts: scorer.comparer.texts,
        estimates,
    }
}

fn estimates(sample: &Sample, probabilities: &[f64]) -> Vec<Estimate> {
    let mut estimates = Vec::new();
    for query in &sample.queries {
        estimates.extend(query.pairs.iter().map(|&(pair, source)| Estimate {
            records: sample.pairs[pair].records,
            match_probability: probabilities[pair],
            weight: sample.pair_weight(query, source),
        }));
    }
    estimates
}
