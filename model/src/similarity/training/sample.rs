//! The pairs that a model of things is trained on: some records, each with its nearest neighbours.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use idemlink_records::{RecordIx, Registers};
use rayon::prelude::*;

use super::decoys;
use super::neighbours::{Accumulator, NeighbourIndex};
use crate::ModelInput;
use crate::sampling::{evenly_spaced, random_pair};
use crate::similarity::evidence::Evidence;
use crate::similarity::scorer::SimilarityScorer;
use crate::similarity::terms::TermCounts;

/// About this many records are queries, shared evenly among the sources.
const QUERIES: usize = 3_000;
/// This many pairs are drawn from all pairs, to measure the u probabilities.
const RANDOM_PAIRS: usize = 10_000;

/// Titles with this cosine count as one.
pub(super) const ONE_TITLE: f64 = 0.9;

pub(super) struct SampledPair {
    /// The two records, the earlier first.
    pub records: [RecordIx; 2],
    pub sources: [usize; 2],
    pub evidence: Evidence,
    /// Whether it has a query. If not, it is only the rival of a pair that has.
    pub is_of_query: bool,
    /// Whether a query found it by the title alone, and so with no bias in the other fields.
    pub is_by_title: bool,
}

/// A record whose neighbours were all sought.
pub(super) struct Query {
    pub source: usize,
    /// How many records of its source it stands for.
    pub weight: f64,
    /// The positions of its pairs in the sample, each with the other record's source.
    pub pairs: Vec<(usize, usize)>,
}

pub(super) struct Sample {
    /// The pairs, in order.
    pub pairs: Vec<SampledPair>,
    pub queries: Vec<Query>,
    /// The evidence of pairs that were drawn from all pairs.
    pub random: Vec<Evidence>,
    /// How near a title that names nothing typically comes to a real one.
    pub cosine_by_chance: f64,
    /// The rows of the registers, whose own pairs are not among `pairs`.
    pub registers: Registers,
    /// Whether each source is a register.
    pub is_register: Vec<bool>,
}

/// What the two indexes found for one record.
struct Neighbours {
    record: RecordIx,
    by_title: Vec<RecordIx>,
    by_record: Vec<RecordIx>,
}

impl Neighbours {
    fn all(&self) -> BTreeSet<RecordIx> {
        self.by_title
            .iter()
            .chain(&self.by_record)
            .copied()
            .collect()
    }

    /// The nearest record of each other source, by each index.
    fn nearest_elsewhere<'a>(&'a self, sources: &'a [usize]) -> impl Iterator<Item = RecordIx> {
        let lists = [&self.by_title, &self.by_record].into_iter();
        lists
            .flat_map(|list| list.chunk_by(|&a, &b| sources[a] == sources[b]))
            .map(|of_source| of_source[0])
            .filter(|&nearest| sources[nearest] != sources[self.record])
    }
}

fn ordered(a: RecordIx, b: RecordIx) -> [RecordIx; 2] {
    [a.min(b), a.max(b)]
}

impl Sample {
    pub fn draw(input: &ModelInput, scorer: &SimilarityScorer, title_terms: &TermCounts) -> Self {
        let sources = &scorer.sources;
        let texts = &scorer.comparer.texts;
        let index =
            |vectors| NeighbourIndex::new(vectors, &input.records, sources, input.parents.as_ref());
        let indexes = rayon::join(
            || index(&texts.titles).with_few_ties(),
            || index(&texts.records),
        );
        let chosen = choose_queries(&input.records, sources);
        let of_queries = search_all(&indexes, &input.registers, chosen.keys().copied().collect());
        // A query's likeliest partner may prefer another record, which only its own search shows.
        let partners: BTreeSet<RecordIx> = of_queries
            .iter()
            .flat_map(|found| found.nearest_elsewhere(sources))
            .filter(|partner| !chosen.contains_key(partner))
            .collect();
        let of_partners = search_all(&indexes, &input.registers, partners.into_iter().collect());

        let mut pairs: Vec<[RecordIx; 2]> = Vec::new();
        for found in &of_queries {
            let neighbours = found.all().into_iter();
            pairs.extend(neighbours.map(|other| ordered(found.record, other)));
        }
        for found in &of_partners {
            let neighbours = found.all().into_iter();
            let elsewhere = neighbours.filter(|&other| sources[other] != sources[found.record]);
            pairs.extend(elsewhere.map(|other| ordered(found.record, other)));
        }
        pairs.par_sort_unstable();
        pairs.dedup();

        let mut sample = Self {
            pairs: pairs
                .into_par_iter()
                .map(|records| SampledPair::new(scorer, records))
                .collect(),
            queries: Vec::new(),
            registers: input.registers.clone(),
            is_register: input.register_flags(),
            cosine_by_chance: decoys::cosine_by_chance(input, texts, title_terms, &indexes.0),
            random: random_pairs(&input.records)
                .into_par_iter()
                .map(|records| scorer.compare(records))
                .collect(),
        };
        for found in &of_queries {
            sample.add_query(found, chosen[&found.record], sources);
        }
        sample
    }

    /// The pairs that a query found by its title alone.
    pub fn found_by_title(&self, query: &Query) -> impl Iterator<Item = &SampledPair> {
        let pairs = query.pairs.iter().map(|&(pair, _)| &self.pairs[pair]);
        pairs.filter(|pair| pair.is_by_title)
    }

    /// Those of them that have the query's title.
    pub fn of_one_title(&self, query: &Query) -> Vec<&SampledPair> {
        let pairs = self.found_by_title(query);
        pairs
            .filter(|pair| pair.evidence.title >= ONE_TITLE)
            .collect()
    }

    /// Whether a query is a register's row, and this source is no register. Most rows of a large
    /// register have no match, so such pairs are measured from their other end.
    pub fn looks_from_a_register(&self, query: &Query, source: usize) -> bool {
        self.is_register[query.source] && !self.is_register[source]
    }

    /// How many of the table's pairs a query's pair with a record of this source stands for.
    pub fn pair_weight(&self, query: &Query, source: usize) -> f64 {
        match (self.is_register[query.source], self.is_register[source]) {
            (true, false) => 0.0,
            (false, true) => query.weight,
            // Either record could have been the query.
            (true, true) | (false, false) => query.weight / 2.0,
        }
    }

    fn position(&self, a: RecordIx, b: RecordIx) -> usize {
        self.pairs
            .partition_point(|pair| pair.records < ordered(a, b))
    }

    fn add_query(&mut self, found: &Neighbours, weight: f64, sources: &[usize]) {
        let mut pairs = Vec::new();
        for other in found.all() {
            let position = self.position(found.record, other);
            let pair = &mut self.pairs[position];
            pair.is_of_query = true;
            pair.is_by_title |= found.by_title.is_empty() || found.by_title.contains(&other);
            pairs.push((position, sources[other]));
        }
        self.queries.push(Query {
            source: sources[found.record],
            weight,
            pairs,
        });
    }
}

impl SampledPair {
    fn new(scorer: &SimilarityScorer, records: [RecordIx; 2]) -> Self {
        Self {
            records,
            sources: scorer.sources_of(records),
            evidence: scorer.compare(records),
            is_of_query: false,
            is_by_title: false,
        }
    }
}

/// Evenly spaced records of each source, each with how many it stands for.
fn choose_queries(records: &[RecordIx], sources: &[usize]) -> BTreeMap<RecordIx, f64> {
    let by_source = Vec::from_iter(records.chunk_by(|&a, &b| sources[a] == sources[b]));
    let mut chosen = BTreeMap::new();
    for of_source in &by_source {
        let queries = evenly_spaced(of_source, QUERIES.div_ceil(by_source.len()));
        let weight = of_source.len() as f64 / queries.len() as f64;
        chosen.extend(queries.map(|query| (query, weight)));
    }
    chosen
}

fn search_all(
    (titles, records): &(NeighbourIndex, NeighbourIndex),
    registers: &Registers,
    queries: Vec<RecordIx>,
) -> Vec<Neighbours> {
    queries
        .into_par_iter()
        .with_min_len(64)
        .map_init(Accumulator::default, |accumulator, record| {
            let [by_title, by_record] = [titles, records].map(|index| {
                let mut neighbours = index.search(record, accumulator);
                neighbours.retain(|&other| !registers.is_own_pair(record, other));
                neighbours
            });
            Neighbours {
                record,
                by_title,
                by_record,
            }
        })
        .collect()
}

fn random_pairs(records: &[RecordIx]) -> Vec<[RecordIx; 2]> {
    let mut random = Rng::with_seed(0);
    let ordered_pairs = records
        .len()
        .saturating_mul(records.len().saturating_sub(1));
    (0..RANDOM_PAIRS.min(ordered_pairs))
        .map(|_| random_pair(records, &mut random))
        .collect()
}
