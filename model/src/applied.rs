//! A saved model, applied to this run's records.

use std::collections::BTreeMap;

use idemlink_blocking::{OverBudget, PairModel, ScoredPair, odds, share_a_value};
use idemlink_records::{Cells, Column, RecordIx, Registers};
use rayon::prelude::*;

use crate::blocking::{BlockingKey, CandidateSearch, KeyPart, PairScorer};
use crate::comparators::Comparators;
use crate::match_policy::MatchPolicy;
use crate::mixture::Mixture;
use crate::registers::{self, RivalledMixture, odds_vouched_by_rows};
use crate::saved::SavedWeights;
use crate::scorer::Scorer;
use crate::similarity::SimilarityScorer;
use crate::u_probabilities::InverseU;
use crate::{Model, ModelInput};

/// A [`Model`] joined to the records of one run. As a [`PairModel`], it gives their candidate pairs
/// and the odds of any pair.
pub struct AppliedModel {
    pub(crate) scorer: AnyScorer,
    /// Each field's position in the model and its name, in the rule file's order.
    pub(crate) listed_fields: Vec<(usize, String)>,
    cut: f64,
    /// Each record's values of each blocking key.
    keys: Vec<Cells>,
    /// For each blocking pass, the positions of its keys in `keys`.
    passes: Vec<Vec<usize>>,
    registers: Registers,
    pub(crate) candidates: Vec<ScoredPair>,
}

/// The scorer of each form of [`SavedWeights`].
pub(crate) enum AnyScorer {
    Relations(Box<Scorer>),
    Similarity(Box<SimilarityScorer>),
}

impl PairScorer for Scorer {
    const IS_COSTLY: bool = false;

    fn comparators(&self) -> &Comparators {
        &self.comparators
    }

    #[inline]
    fn odds_reaching(&self, [a, b]: [RecordIx; 2], least_odds: f64) -> Option<f64> {
        Some(self.odds(a, b)).filter(|&odds| odds >= least_odds)
    }

    fn warm(&self, records: &[RecordIx]) {
        Scorer::warm(self, records);
    }
}

impl PairScorer for SimilarityScorer {
    const IS_COSTLY: bool = true;

    fn comparators(&self) -> &Comparators {
        &self.comparer.comparators
    }

    fn odds_reaching(&self, records: [RecordIx; 2], least_odds: f64) -> Option<f64> {
        self.odds_alone_reaching(records, least_odds)
    }

    fn warm(&self, _: &[RecordIx]) {}
}

impl AnyScorer {
    pub fn comparators(&self) -> &Comparators {
        match self {
            Self::Relations(scorer) => scorer.comparators(),
            Self::Similarity(scorer) => scorer.comparators(),
        }
    }

    /// The pairs that these passes find, and whose odds alone reach those of `least_probability`.
    fn search(
        &self,
        input: &ModelInput,
        keys: &[Cells],
        passes: &[Vec<usize>],
        least_probability: f64,
    ) -> Result<Vec<ScoredPair>, OverBudget> {
        let least_odds = odds(least_probability);
        match self {
            Self::Relations(scorer) => CandidateSearch {
                input,
                scorer: &**scorer,
                keys,
                passes,
            }
            .pairs_reaching(least_odds),
            Self::Similarity(scorer) => CandidateSearch {
                input,
                scorer: &**scorer,
                keys,
                passes,
            }
            .pairs_reaching(least_odds),
        }
    }

    fn pair_odds(&self, records: [RecordIx; 2]) -> f64 {
        match self {
            Self::Relations(scorer) => scorer.odds(records[0], records[1]),
            Self::Similarity(scorer) => scorer.odds_alone(records),
        }
    }
}

impl AppliedModel {
    /// Takes these pairs as its candidates, and weighs each against its rivals among them.
    fn with_candidates(mut self, input: &ModelInput, mut candidates: Vec<ScoredPair>) -> Self {
        match &self.scorer {
            AnyScorer::Relations(_) => registers::weigh_rivals(input, &mut candidates),
            AnyScorer::Similarity(scorer) => scorer.weigh_rivals(&self.registers, &mut candidates),
        }
        self.candidates = candidates;
        self
    }
}

impl Model {
    /// Scores the pairs that the model's blocking finds, and keeps as candidates those of
    /// `least_probability` or more. The model must [`fit`](Self::fits) the input's settings.
    pub fn apply(
        &self,
        input: &ModelInput,
        least_probability: f64,
    ) -> Result<AppliedModel, OverBudget> {
        let applied = self.prepare(input);
        let scorer = &applied.scorer;
        let candidates = scorer.search(input, &applied.keys, &applied.passes, least_probability)?;
        Ok(applied.with_candidates(input, candidates))
    }

    /// The pairs that [`apply`](Self::apply) would keep if its blocking were this one key.
    pub fn pairs_sharing(
        &self,
        input: &ModelInput,
        key: Cells,
        least_probability: f64,
    ) -> Result<Vec<[RecordIx; 2]>, OverBudget> {
        let scorer = self.scorer(input);
        let pairs = scorer.search(input, &[key], &[vec![0]], least_probability)?;
        Ok(pairs.into_iter().map(|pair| pair.records).collect())
    }

    /// Does what [`apply`](Self::apply) does, where the pairs that it would keep are already known.
    /// `pairs` must be in order.
    pub fn apply_to_pairs(&self, input: &ModelInput, pairs: &[[RecordIx; 2]]) -> AppliedModel {
        let applied = self.prepare(input);
        let candidates = pairs
            .par_iter()
            .map(|&records| ScoredPair {
                records,
                odds: applied.scorer.pair_odds(records),
            })
            .collect();
        applied.with_candidates(input, candidates)
    }

    /// Joins the model to the records without running its blocking, for questions about single
    /// pairs. The result has no candidates, so no pair has rivals.
    pub fn prepare(&self, input: &ModelInput) -> AppliedModel {
        let scorer = self.scorer(input);
        let (keys, passes) = self.keys_and_passes(input, &scorer, |column| column.cells);
        let mut listed_fields: Vec<_> = self
            .fields
            .iter()
            .map(|field| field.name.clone())
            .enumerate()
            .collect();
        listed_fields.sort_by_key(|&(field, _)| input.settings.fields[field]);
        AppliedModel {
            scorer,
            listed_fields,
            cut: self.cut,
            keys,
            passes,
            registers: input.registers.clone(),
            candidates: Vec::new(),
        }
    }

    /// How many passes the model's blocking has.
    pub fn pass_count(&self) -> usize {
        self.blocking.len()
    }

    /// A column for each blocking key, and for each pass the positions of its keys among those.
    pub fn blocking_keys(&self, input: &ModelInput) -> (Vec<Column>, Vec<Vec<usize>>) {
        self.keys_and_passes(input, &self.scorer(input), |column| column)
    }

    fn scorer(&self, input: &ModelInput) -> AnyScorer {
        let comparators = self.comparators(input);
        let correction = self.lessons.correction(input.settings, &input.fields);
        match &self.weights {
            SavedWeights::Relations(relations) => {
                let mut mixture = Mixture::load(relations, &input.source_names(), &input.fields);
                let policy =
                    MatchPolicy::corrected(input.settings, correction.as_ref(), &mut mixture);
                AnyScorer::Relations(Box::new(Scorer {
                    inverse_u: self
                        .fields
                        .par_iter()
                        .zip(&comparators.fields)
                        .map(|(field, comparator)| InverseU::new(&field.u, comparator))
                        .collect(),
                    comparators,
                    mixture,
                    policy,
                    sources: input.sources(),
                }))
            }
            SavedWeights::Similarity(saved) => {
                let scorer = SimilarityScorer::load(saved, self.records, input, comparators)
                    .corrected_by(correction);
                AnyScorer::Similarity(Box::new(scorer))
            }
        }
    }

    /// Makes each distinct key's column once. `keep` takes the part of it that the caller needs,
    /// so that the rest is freed early.
    fn keys_and_passes<T: Send>(
        &self,
        input: &ModelInput,
        scorer: &AnyScorer,
        keep: fn(Column) -> T,
    ) -> (Vec<T>, Vec<Vec<usize>>) {
        let mut positions: BTreeMap<&BlockingKey, usize> = self
            .blocking
            .iter()
            .flat_map(|pass| &pass.keys)
            .map(|key| (key, 0))
            .collect();
        for (rank, position) in positions.values_mut().enumerate() {
            *position = rank;
        }
        let keys = positions
            .par_iter()
            .map(|(key, _)| keep(self.key_column(input, key, scorer)))
            .collect();
        let passes = self
            .blocking
            .iter()
            .map(|pass| pass.keys.iter().map(|key| positions[key]).collect())
            .collect();
        (keys, passes)
    }

    fn key_column(&self, input: &ModelInput, key: &BlockingKey, scorer: &AnyScorer) -> Column {
        if let KeyPart::Terms(set, limit) = key.part
            && let AnyScorer::Similarity(scorer) = scorer
            && let SavedWeights::Similarity(saved) = &self.weights
        {
            let terms = scorer.comparer.texts.rare_terms(input, set, &saved.text);
            return terms.key(limit);
        }
        let field = self.field_position(&key.field).expect("checked on reading");
        key.part
            .column(scorer.comparators(), field, &self.fields[field].statistics)
    }
}

impl PairModel for AppliedModel {
    fn odds(&self, a: &[RecordIx], b: &[RecordIx]) -> f64 {
        match &self.scorer {
            AnyScorer::Relations(scorer) => RivalledMixture {
                scorer,
                registers: &self.registers,
                candidates: &self.candidates,
            }
            .odds(a, b),
            AnyScorer::Similarity(scorer) => {
                odds_vouched_by_rows(&self.registers, [a, b], |a, b| {
                    scorer.odds_of_clusters(a, b, &self.candidates)
                })
            }
        }
    }

    fn warm(&self, records: &[RecordIx]) {
        if let AnyScorer::Relations(scorer) = &self.scorer {
            scorer.warm(records);
        }
    }

    fn averages_pairs(&self) -> bool {
        matches!(self.scorer, AnyScorer::Similarity(_))
    }

    fn cut(&self) -> f64 {
        self.cut
    }

    fn cells(&self) -> Vec<&Cells> {
        let sources = match &self.scorer {
            AnyScorer::Relations(scorer) => &scorer.sources,
            AnyScorer::Similarity(scorer) => &scorer.source_cells,
        };
        let columns = self.scorer.comparators().columns();
        columns
            .map(|column| &column.cells)
            .chain([sources])
            .collect()
    }

    fn candidates(&self) -> &[ScoredPair] {
        &self.candidates
    }

    fn compares(&self, a: RecordIx, b: RecordIx) -> bool {
        !self.registers.is_own_pair(a, b)
            && self.passes.iter().any(|pass| {
                pass.iter()
                    .all(|&key| share_a_value(self.keys[key].of(a), self.keys[key].of(b)))
            })
    }
}
