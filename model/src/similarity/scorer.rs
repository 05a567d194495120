//! The odds that two records, or two clusters of records, are one thing.

use std::f64::consts::LN_2;
use std::sync::Arc;

use idemlink_blocking::ScoredPair;
use idemlink_records::{Cells, RecordIx, Registers};
use idemlink_rules::ModelSettings;

use super::evidence::{Comparer, Evidence};
use super::saved::{Names, SavedSimilarity};
use super::texts::RecordTexts;
use super::weights::Parameters;
use crate::ModelInput;
use crate::comparators::Comparators;
use crate::labels::{Correction, PairEvidence};
use crate::match_policy::pins;
use crate::rivals::Rivalry;
use crate::sampling::evenly_spaced;

/// A larger cluster is represented by this many of its records.
const MOST_REPRESENTATIVES: usize = 6;
/// In the mean over two clusters, no pair counts for more than this, either way.
const MOST_LOG_ODDS_IN_A_MEAN: f64 = 7.0;
/// Inside a source without duplicates, blocking drops the pairs whose titles have a lower cosine.
const LEAST_TITLE_OF_VARIANTS: f64 = 0.5;
/// Odds stay under the exponential of this, so that taking one from a sum leaves the others.
const MOST_LOG_ODDS: f64 = 25.0;

/// All that it takes to score the records of one run.
pub(crate) struct SimilarityScorer {
    pub comparer: Comparer,
    pub(super) parameters: Parameters,
    /// The position of each record's source.
    pub(super) sources: Vec<usize>,
    /// The same, as a column.
    pub source_cells: Cells,
}

pub(super) fn odds_of(log_odds: f64) -> f64 {
    libm::exp(log_odds.min(MOST_LOG_ODDS))
}

/// Puts the weights that the rule file pins in place of the trained ones.
pub(super) fn pin_weights(parameters: &mut Parameters, settings: &ModelSettings) {
    for (field, level, weight) in pins(settings) {
        for weights in [&mut parameters.with_rivals, &mut parameters.without_rivals] {
            weights.levels[field][level as usize] = weight * LN_2;
        }
    }
}

impl SimilarityScorer {
    /// `records` is how many the model was trained on.
    pub fn load(
        saved: &SavedSimilarity,
        records: usize,
        input: &ModelInput,
        comparators: Arc<Comparators>,
    ) -> Self {
        let names = Names {
            sources: &input.source_names(),
            fields: &input.fields,
        };
        let mut parameters = saved.load(names, records);
        pin_weights(&mut parameters, input.settings);
        let comparer = Comparer {
            texts: RecordTexts::new(input, &saved.text),
            comparators,
        };
        Self::new(input, comparer, parameters)
    }

    pub(super) fn new(input: &ModelInput, comparer: Comparer, parameters: Parameters) -> Self {
        Self {
            comparer,
            parameters,
            sources: RecordIx::all(input.table.len())
                .map(|record| input.table.source_of(record))
                .collect(),
            source_cells: input.sources(),
        }
    }

    /// Adds what labels have taught, if anything.
    pub fn corrected_by(mut self, correction: Option<Correction>) -> Self {
        self.parameters.correction = correction;
        self
    }

    /// What a correction reads of a pair. Its odds are those after its rivals' say.
    pub fn evidence_for_labels(
        &self,
        records: [RecordIx; 2],
        candidates: &[ScoredPair],
    ) -> PairEvidence {
        let evidence = self.compare(records);
        PairEvidence {
            log_odds: libm::log(self.odds(records[0], records[1], candidates)),
            kind: self.parameters.pair_kind(self.sources_of(records)),
            text: Some(evidence.text_measures()),
            levels: evidence.levels,
        }
    }

    pub(super) fn sources_of(&self, records: [RecordIx; 2]) -> [usize; 2] {
        records.map(|record| self.sources[record])
    }

    pub(super) fn compare(&self, [a, b]: [RecordIx; 2]) -> Evidence {
        self.comparer.compare(a, b)
    }

    /// The odds that two records are one thing, before their rivals have a say.
    pub fn odds_alone(&self, records: [RecordIx; 2]) -> f64 {
        let sources = self.sources_of(records);
        odds_of(self.parameters.log_odds(sources, &self.compare(records)))
    }

    /// The same, if they reach `least_odds`.
    pub fn odds_alone_reaching(&self, records: [RecordIx; 2], least_odds: f64) -> Option<f64> {
        let [a, b] = records;
        let sources = self.sources_of(records);
        if self.parameters.has_only_variants(sources) {
            let titles = self.comparer.texts.titles.overlap(a.index(), b.index());
            if titles.is_none_or(|titles| titles.cosine < LEAST_TITLE_OF_VARIANTS) {
                return None;
            }
        }
        let parameters = &self.parameters;
        let mut evidence = self.comparer.compare_at_best(a, b);
        let at_best = parameters.log_odds(sources, &evidence) + parameters.most_beyond_best();
        if odds_of(at_best) < least_odds {
            return None;
        }
        self.comparer.search_titles(&mut evidence, a, b);
        let odds = odds_of(parameters.log_odds(sources, &evidence));
        (odds >= least_odds).then_some(odds)
    }

    /// Lowers the odds of each of a run's candidates by those of its rivals.
    pub fn weigh_rivals(&self, registers: &Registers, candidates: &mut [ScoredPair]) {
        let rivalry = Rivalry {
            sources: &self.sources,
            is_duplicate_free: &self.parameters.is_duplicate_free,
            registers,
        };
        rivalry.apply(candidates);
    }

    /// The odds that two records are one thing. A pair that is not among the `candidates` has no
    /// rivals.
    pub fn odds(&self, a: RecordIx, b: RecordIx, candidates: &[ScoredPair]) -> f64 {
        let records = [a.min(b), a.max(b)];
        match candidates.binary_search_by_key(&records, |pair| pair.records) {
            Ok(position) => candidates[position].odds,
            Err(_) => self.odds_alone(records),
        }
    }

    /// The odds that two clusters are one thing: the geometric mean of their pairs' odds, which is
    /// average linkage. Two records of a source without duplicates must hold up by themselves.
    pub fn odds_of_clusters(
        &self,
        a: &[RecordIx],
        b: &[RecordIx],
        candidates: &[ScoredPair],
    ) -> f64 {
        if let ([a], [b]) = (a, b) {
            return self.odds(*a, *b, candidates);
        }
        let mut sum = 0.0;
        let mut pairs = 0.0;
        for of_a in evenly_spaced(a, MOST_REPRESENTATIVES) {
            for of_b in evenly_spaced(b, MOST_REPRESENTATIVES) {
                let log_odds = libm::log(self.odds(of_a, of_b, candidates));
                sum += log_odds.clamp(-MOST_LOG_ODDS_IN_A_MEAN, MOST_LOG_ODDS_IN_A_MEAN);
                pairs += 1.0;
            }
        }
        self.pairs_in_one_duplicate_free_source(a, b)
            .map(|[of_a, of_b]| self.odds(of_a, of_b, candidates))
            .fold(libm::exp(sum / pairs), f64::min)
    }

    /// For each source without duplicates that both sorted clusters have, a record of each.
    fn pairs_in_one_duplicate_free_source(
        &self,
        a: &[RecordIx],
        b: &[RecordIx],
    ) -> impl Iterator<Item = [RecordIx; 2]> {
        let flags = self.parameters.is_duplicate_free.iter().enumerate();
        let sources = flags.filter_map(|(source, is_free)| is_free.then_some(source));
        sources.filter_map(|source| Some([self.first_of(source, a)?, self.first_of(source, b)?]))
    }

    fn first_of(&self, source: usize, records: &[RecordIx]) -> Option<RecordIx> {
        let position = records.partition_point(|&record| self.sources[record] < source);
        let record = *records.get(position)?;
        (self.sources[record] == source).then_some(record)
    }
}
