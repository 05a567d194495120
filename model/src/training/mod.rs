//! Trains a model without labels. The same records give the same model, bit for bit.
//!
//! Things have their own [training](similarity::train). What follows is for the other kinds.
//!
//! Training draws one weighted [`sample`] of pairs. A *round* then measures the u probabilities,
//! gives each field one of the [`roles`], which set the [`priors`], and fits the mixture by [`em`].
//!
//! How rare a value is depends on which records are one thing, and that depends on the model. So a
//! first round counts values over records, and a second over the clusters that the first found.
//! The second round's estimates then choose the blocking and the cut.

mod contradictions;
mod em;
mod household;
mod m_estimation;
mod patterns;
mod prior_files;
mod priors;
mod roles;
mod sample;
mod trainer;

use std::ops::RangeInclusive;
use std::sync::Arc;

use idemlink_blocking::OverBudget;
use idemlink_records::{Lists, RecordIx, Registers};
use idemlink_rules::Kind;
use rayon::prelude::*;

use crate::blocking::plan_for_things;
use crate::comparators::ColumnStatistics;
use crate::drift::Baseline;
use crate::kind::kind_of;
use crate::labels::{Labels, Lessons};
use crate::saved::{Pass, SavedField, SavedWeights, VERSION};
use crate::u_probabilities::UProbabilities;
use crate::{Model, ModelInput, cut, defaults, similarity};
use trainer::{Trainer, TrainingClusters};

/// The cuts that a model of things may choose. The best for F1 is never over a half, and two equal
/// rivals each get a little under that.
const CUTS_OF_THINGS: RangeInclusive<u8> = 35..=45;

/// What training finds, for any kind of thing.
struct Fit {
    weights: SavedWeights,
    /// The u probabilities of each field.
    u: Vec<UProbabilities>,
    blocking: Vec<Pass>,
    cut: f64,
}

impl Model {
    /// Fits a model to the input's records, chooses its blocking and its cut, and corrects it by
    /// any labels. It fails if it would have to score more pairs than the input's budget allows.
    pub fn train(input: &ModelInput, labels: Labels) -> Result<Self, OverBudget> {
        let mut model = Self::fit(input)?;
        model.learn(input, labels)?;
        Ok(model)
    }

    fn fit(input: &ModelInput) -> Result<Self, OverBudget> {
        let defaults = defaults::find(input);
        let masked = defaults::without(input, &defaults);
        let input = masked.as_ref().unwrap_or(input);
        // A register with no list beside it is there for lookups. It has only its own pairs to show.
        let alone = (input.listed_count() == 0 && !input.registers.is_empty()).then(|| {
            input
                .with_columns(input.columns.clone())
                .with_registers(Registers::NONE)
        });
        let input = alone.as_ref().unwrap_or(input);
        let mut statistics: Vec<ColumnStatistics> = input
            .fields
            .par_iter()
            .zip(&input.columns)
            .map(|(&(_, field_type), column)| ColumnStatistics::measure(field_type, column))
            .collect();
        let kind = kind_of(input.settings, &input.fields);
        let fit = match kind {
            Kind::Person | Kind::Organization => fit_relations(input, &mut statistics)?,
            Kind::Thing => fit_similarity(input, &statistics),
        };
        let mut fields = Vec::new();
        for (field, (u, statistics)) in fit.u.into_iter().zip(statistics).enumerate() {
            let (name, field_type) = input.fields[field];
            fields.push(SavedField {
                name: name.to_owned(),
                type_name: field_type.name().to_owned(),
                role: input.stated_role(field).map(|role| role.name().to_owned()),
                words: input.words[field].clone(),
                u,
                statistics,
            });
        }
        Ok(Self {
            version: VERSION,
            records: input.record_count(),
            kind: kind.name().to_owned(),
            relatives_together: input.settings.relatives_together,
            within: input.settings.within,
            one_per_source: input.settings.one_per_source,
            registers: input.settings.registers.clone(),
            cut: fit.cut,
            blocking: fit.blocking,
            weights: fit.weights,
            lessons: Lessons::default(),
            baseline: Baseline::measure(input, &fields, defaults),
            fields,
        })
    }
}

fn fit_relations(
    input: &ModelInput,
    statistics: &mut [ColumnStatistics],
) -> Result<Fit, OverBudget> {
    let mut trainer = Trainer::new(input, statistics);
    trainer.find_gaps(statistics);
    // A gap changes the comparison levels of its field, so the sample must be compared again.
    if statistics.iter().any(|column| column.gap.is_some()) {
        trainer = Trainer::new(input, statistics);
    }

    let first_round = trainer.round(&TrainingClusters::singletons(input));
    let clusters = trainer.clusters(first_round)?;
    let round = trainer.round(&clusters);
    drop(clusters);

    let mixture = &round.scorer.mixture;
    Ok(Fit {
        weights: SavedWeights::Relations(mixture.save(&input.source_names(), &input.fields)),
        blocking: trainer.blocking(&round),
        cut: round.cut(),
        u: round.u,
    })
}

fn fit_similarity(input: &ModelInput, statistics: &[ColumnStatistics]) -> Fit {
    let comparators = input.comparators(statistics.iter());
    let trained = similarity::train(input, Arc::clone(&comparators));
    let estimates: Vec<_> = trained
        .estimates
        .iter()
        .map(|pair| (pair.match_probability, pair.weight))
        .collect();
    // No score reads these counts. They show a later run whether a rare value has become common.
    let singletons: Lists<RecordIx> = input.records.iter().map(|&record| [record]).collect();
    let u = comparators
        .fields
        .par_iter()
        .map(|comparator| UProbabilities::measure(comparator, &singletons, std::iter::empty()))
        .collect();
    Fit {
        blocking: plan_for_things(input, &comparators, statistics, &trained),
        cut: cut::best_for_f1(&estimates, CUTS_OF_THINGS),
        weights: SavedWeights::Similarity(Box::new(trained.saved)),
        u,
    }
}
