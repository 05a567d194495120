//! The odds that two records, or two clusters of records, are one thing.

use std::sync::Arc;

use idemlink_records::{Cells, RecordIx};
use smallvec::SmallVec;

use crate::comparators::{Comparators, Comparison, contradicting_level};
use crate::match_policy::MatchPolicy;
use crate::mixture::{INDEPENDENCE, Mixture, apply_bayes_factors, source_pair};
use crate::relations::{PerRelation, Relation, ZEROS};
use crate::sampling::evenly_spaced;
use crate::u_probabilities::InverseU;

/// A larger cluster is represented by this many of its records.
const MOST_REPRESENTATIVES: usize = 12;

/// All that it takes to score the records of one run.
pub(crate) struct Scorer {
    pub comparators: Arc<Comparators>,
    /// The tables of `1 / u` for each field.
    pub inverse_u: Vec<InverseU>,
    pub mixture: Mixture,
    pub policy: MatchPolicy,
    /// The position of each record's source.
    pub sources: Cells,
}

impl Scorer {
    /// The prior probability `λ` of each relation, given the sources of two records.
    #[inline]
    pub fn proportions(&self, a: RecordIx, b: RecordIx) -> PerRelation {
        let source_a = self.sources.of(a)[0].0;
        let source_b = self.sources.of(b)[0].0;
        self.mixture.proportions[source_pair(source_a, source_b)]
    }

    /// Brings what most comparisons read of these records into the processor's cache.
    pub fn warm(&self, records: &[RecordIx]) {
        for (comparator, inverse_u) in self.comparators.fields.iter().zip(&self.inverse_u) {
            let values = comparator.warm(records);
            inverse_u.warm(values.into_iter());
        }
        self.sources
            .warm(records.iter().map(|record| record.index()));
    }

    /// Each relation's Bayes factor for one field, or `None` if either record lacks the field.
    #[inline(always)]
    pub fn bayes_factors(
        &self,
        field: usize,
        independence: &PerRelation,
        a: RecordIx,
        b: RecordIx,
    ) -> Option<PerRelation> {
        let comparison = self.comparators.compare(field, a, b)?;
        Some(self.factors_of(field, independence, comparison))
    }

    #[inline(always)]
    fn factors_of(
        &self,
        field: usize,
        independence: &PerRelation,
        comparison: Comparison,
    ) -> PerRelation {
        let rates = &self.mixture.rates[field];
        let inverse_u = self.inverse_u[field].of(comparison);
        self.policy
            .bayes_factors(field, independence, rates, comparison.level, inverse_u)
    }

    /// The odds that two records are one thing.
    pub fn odds(&self, a: RecordIx, b: RecordIx) -> f64 {
        self.policy.odds(&self.likelihoods(a, b))
    }

    /// The same, without the floor that keeps lookalikes in doubt.
    pub fn odds_without_doubt(&self, a: RecordIx, b: RecordIx) -> f64 {
        self.policy.odds_without_doubt(&self.likelihoods(a, b))
    }

    /// The likelihood of each relation, weighted by its proportion.
    #[inline(always)]
    fn likelihoods(&self, a: RecordIx, b: RecordIx) -> PerRelation {
        let mut likelihoods = self.proportions(a, b);
        for (field, rates) in self.mixture.rates.iter().enumerate() {
            if let Some(factors) = self.bayes_factors(field, &rates[INDEPENDENCE], a, b) {
                apply_bayes_factors(&mut likelihoods, &factors);
            }
        }
        likelihoods
    }

    /// The odds that two clusters are one thing.
    ///
    /// Each field counts once, however many records have it: one record may give the name and
    /// another the date.
    pub fn odds_of_clusters(&self, a: &[RecordIx], b: &[RecordIx]) -> f64 {
        if let ([a], [b]) = (a, b) {
            return self.odds(*a, *b);
        }
        let a = representatives(a);
        let b = representatives(b);
        let mut cells_a = DistinctCells::EMPTY;
        let mut cells_b = DistinctCells::EMPTY;
        cells_a.fill(&self.sources, None, &a);
        cells_b.fill(&self.sources, None, &b);
        let mut likelihoods = self.least_favourable_proportions(&cells_a, &cells_b);
        for (field, comparator) in self.comparators.fields.iter().enumerate() {
            let suffixes = self.comparators.suffixes_deciding(field);
            let suffixes = suffixes.map(|suffixes| &suffixes.column.cells);
            cells_a.fill(&comparator.column.cells, suffixes, &a);
            cells_b.fill(&comparator.column.cells, suffixes, &b);
            if let Some(factors) = self.mean_bayes_factors(field, &cells_a, &cells_b) {
                apply_bayes_factors(&mut likelihoods, &factors);
            }
        }
        self.policy.odds(&likelihoods)
    }

    /// The proportions of the two sources with the lowest prior odds of a match. So a source that
    /// lists each thing once speaks against a cluster with two of its records.
    #[inline]
    fn least_favourable_proportions(
        &self,
        sources_a: &DistinctCells,
        sources_b: &DistinctCells,
    ) -> PerRelation {
        sources_a
            .iter()
            .flat_map(|(a, _)| sources_b.iter().map(move |(b, _)| self.proportions(a, b)))
            .min_by(|x, y| self.policy.odds(x).total_cmp(&self.policy.odds(y)))
            .expect("a set has a record")
    }

    /// A field's Bayes factors, averaged over the pairs of records between two clusters. It is
    /// `None` if either cluster lacks the field.
    ///
    /// Where two clusters' personal names contradict each other, the vague ones among them are no
    /// sign of agreement. So a `J` does not join James to Judith.
    #[inline]
    fn mean_bayes_factors(
        &self,
        field: usize,
        cells_a: &DistinctCells,
        cells_b: &DistinctCells,
    ) -> Option<PerRelation> {
        let pairs = cells_a.records * cells_b.records;
        if pairs == 0.0 {
            return None;
        }
        let independence = self.cluster_independence(field, pairs);
        let contradicting = contradicting_level(self.comparators.fields[field].field_type)
            .filter(|_| !self.policy.is_match(Relation::Relatives as usize));
        let mut contradiction = None;
        let mut has_clear_agreement = false;
        let mut means = ZEROS;
        for (a, count_a) in cells_a.iter() {
            for (b, count_b) in cells_b.iter() {
                let comparison = self.comparators.compare(field, a, b);
                let factors = comparison.map_or([1.0; Relation::COUNT], |comparison| {
                    self.factors_of(field, &independence, comparison)
                });
                if let Some((comparison, contradicting)) = comparison.zip(contradicting) {
                    if comparison.level == contradicting {
                        contradiction.get_or_insert(factors);
                    } else {
                        has_clear_agreement |= !self.comparators.is_vague(field, comparison, a, b);
                    }
                }
                for (mean, factor) in means.iter_mut().zip(factors) {
                    *mean += factor * count_a * count_b / pairs;
                }
            }
        }
        Some(
            contradiction
                .filter(|_| !has_clear_agreement)
                .unwrap_or(means),
        )
    }

    /// The independence rates for two clusters with this many pairs of records between them.
    ///
    /// One record may be wrong, but the more pairs disagree, the less an error explains it. So the
    /// odds of independence in a match are divided by the square root of the pairs. So are
    /// those of lookalikes, who would otherwise gain on matches in the fields that they share.
    fn cluster_independence(&self, field: usize, pairs: f64) -> PerRelation {
        let of_one_pair = self.mixture.rates[field][INDEPENDENCE];
        let effective_pairs = pairs.sqrt();
        std::array::from_fn(|relation| {
            let rate = of_one_pair[relation];
            if self.policy.is_match(relation) || Relation::ALL[relation].is_lookalike() {
                rate / (rate + (1.0 - rate) * effective_pairs)
            } else {
                rate
            }
        })
    }
}

/// All the records of a small cluster, or evenly spaced records of a large one.
fn representatives(records: &[RecordIx]) -> SmallVec<[RecordIx; MOST_REPRESENTATIVES]> {
    evenly_spaced(records, MOST_REPRESENTATIVES).collect()
}

/// The distinct cells that a cluster's representatives have in one column, so that each is
/// compared once.
struct DistinctCells {
    /// The first `len` entries each hold a record with a distinct cell, and how many have that
    /// cell.
    entries: [(RecordIx, f64); MOST_REPRESENTATIVES],
    len: usize,
    /// How many of the representatives have a value in the column.
    records: f64,
}

impl DistinctCells {
    const EMPTY: Self = Self {
        entries: [(RecordIx(0), 0.0); MOST_REPRESENTATIVES],
        len: 0,
        records: 0.0,
    };

    /// Replaces the contents with the cells that are not empty among these. Records whose
    /// `suffixes` differ count as having distinct cells.
    #[inline]
    fn fill(&mut self, cells: &Cells, suffixes: Option<&Cells>, representatives: &[RecordIx]) {
        self.len = 0;
        self.records = 0.0;
        for &record in representatives {
            if cells.of(record).is_empty() {
                continue;
            }
            let is_equal = |known: RecordIx| {
                cells.compare(known, record).is_eq()
                    && suffixes.is_none_or(|suffixes| suffixes.compare(known, record).is_eq())
            };
            let equal = self.entries[..self.len]
                .iter_mut()
                .find(|(known, _)| is_equal(*known));
            match equal {
                Some((_, count)) => *count += 1.0,
                None => {
                    self.entries[self.len] = (record, 1.0);
                    self.len += 1;
                }
            }
            self.records += 1.0;
        }
    }

    #[inline]
    fn iter(&self) -> impl Iterator<Item = (RecordIx, f64)> {
        self.entries[..self.len].iter().copied()
    }
}
