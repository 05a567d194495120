//! For each text of a column, the few that are most like it, by BM25 over their words.
//!
//! A search engine reads the lists of all a query's words, and those grow with the table, so its
//! time is quadratic here. This search reads a fixed number of entries for each text, from the rarest
//! words on. The commoner words then only add to the scores of the best texts so far.

use idemlink_fields::words;
use idemlink_records::{Interner, Lists, Texts};
use rayon::prelude::*;

/// A query has only a text's rarest words. The others say little, and are in most texts.
const WORDS_PER_QUERY: usize = 12;
/// The entries of the index that all queries together may read. Up to about 4,000 texts, no query
/// can need more than its share, and the search is exact.
const ENTRIES_IN_ALL: usize = 200_000_000;
/// Each query may read so many, however many queries there are.
const FEWEST_ENTRIES: usize = 2_000;
/// The unread words are looked up in so many texts for each neighbour, and for four more.
const RESCORED_PER_NEIGHBOUR: usize = 16;
/// The usual parameters of BM25.
const K1: f32 = 1.2;
const B: f32 = 0.75;

/// Lists the neighbours of each text, sorted: itself, its `count` nearest texts, and the texts that
/// have it among their nearest.
pub(crate) fn neighbours(texts: &Texts, count: usize) -> Lists<u32> {
    let budget = FEWEST_ENTRIES.max(ENTRIES_IN_ALL / texts.len().max(1));
    let mut pairs: Vec<(u32, u32)> = Vec::new();
    for (text, others) in nearest_of_each(texts, count, budget) {
        pairs.push((text, text));
        for other in others {
            pairs.extend([(text, other), (other, text)]);
        }
    }
    pairs.par_sort_unstable();
    pairs.dedup();
    let entries = pairs.iter().map(|&(text, other)| (text as usize, other));
    Lists::grouped(texts.len(), entries)
}

/// The position of each text, with those of its nearest. A query reads up to `budget` entries.
fn nearest_of_each(texts: &Texts, count: usize, budget: usize) -> Vec<(u32, Vec<u32>)> {
    let index = WordIndex::new(texts);
    let documents = (0..texts.len())
        .into_par_iter()
        .with_min_len(texts.len() / 64 + 1);
    let nearest = documents.map_init(
        || Search::new(&index, budget),
        |search, document| (index.positions[document], search.nearest(document, count)),
    );
    nearest.collect()
}

/// An inverted index. Words are numbered from the rarest on, and the texts, as *documents*, in the
/// order of their words. So documents that share their rarest words stand side by side in every list.
struct WordIndex {
    /// Each document's position among the texts.
    positions: Vec<u32>,
    /// The words of each document that another has too, in order.
    words: Lists<u32>,
    /// The documents that have each word, in order.
    postings: Lists<u32>,
    /// Each word's inverse document frequency.
    weights: Vec<f32>,
    /// The factor by which each document's length scales its score.
    length_factors: Vec<f32>,
}

/// The numbers of each text's words, and how many texts have each word. The rarest word is 0.
fn words_by_rarity(texts: &Texts) -> (Vec<Vec<u32>>, Vec<usize>) {
    let mut vocabulary = Interner::default();
    let mut of_texts: Vec<Vec<u32>> = Vec::new();
    for text in texts.iter() {
        of_texts.push(
            words(text)
                .iter()
                .map(|word| vocabulary.intern(word))
                .collect(),
        );
    }
    let mut frequencies = vec![0; vocabulary.texts().len()];
    for &word in of_texts.iter().flatten() {
        frequencies[word as usize] += 1;
    }

    let mut by_rarity = vocabulary.texts().order();
    by_rarity.sort_by_key(|&word| frequencies[word as usize]);
    let mut ranks = vec![0; by_rarity.len()];
    for (&word, rank) in by_rarity.iter().zip(0..) {
        ranks[word as usize] = rank;
    }
    for words in &mut of_texts {
        for word in words.iter_mut() {
            *word = ranks[*word as usize];
        }
        words.sort_unstable();
    }
    frequencies.sort_unstable();
    (of_texts, frequencies)
}

impl WordIndex {
    fn new(texts: &Texts) -> Self {
        let (of_texts, frequencies) = words_by_rarity(texts);
        let shared_words = |position: u32| {
            let words = &of_texts[position as usize];
            &words[words.partition_point(|&word| frequencies[word as usize] == 1)..]
        };
        let mut positions = Vec::from_iter(0..texts.len() as u32);
        positions.par_sort_by_key(|&position| shared_words(position));
        let documents = positions.iter().map(|&position| shared_words(position));
        let words = Lists::from_iter(documents.map(|words| words.iter().copied()));
        let entries = words
            .iter()
            .zip(0..)
            .flat_map(|(words, document)| words.iter().map(move |&word| (word as usize, document)));

        let count = texts.len() as f32;
        let weights = frequencies.iter().map(|&frequency| {
            let frequency = frequency as f32;
            libm::logf(1.0 + (count - frequency + 0.5) / (frequency + 0.5))
        });
        let mean_length = frequencies.iter().sum::<usize>() as f32 / count;
        let length_factors = positions.iter().map(|&position| {
            let length = of_texts[position as usize].len() as f32;
            1.0 / (1.0 + K1 * (1.0 - B + B * length / mean_length))
        });
        Self {
            postings: Lists::grouped(frequencies.len(), entries),
            weights: weights.collect(),
            length_factors: length_factors.collect(),
            positions,
            words,
        }
    }
}

/// The working memory of one thread's queries.
struct Search<'i> {
    index: &'i WordIndex,
    budget: usize,
    /// For each document, the weight of the words that it is known to share. It is 0 between queries.
    shared_weights: Vec<f32>,
    found: Vec<u32>,
    hits: Vec<Hit>,
}

#[derive(Clone, Copy)]
struct Hit {
    document: u32,
    shared_weight: f32,
    score: f32,
}

impl<'i> Search<'i> {
    fn new(index: &'i WordIndex, budget: usize) -> Self {
        Self {
            index,
            budget,
            shared_weights: vec![0.0; index.positions.len()],
            found: Vec::new(),
            hits: Vec::new(),
        }
    }

    /// The positions of up to `count` other texts that are most like this document.
    fn nearest(&mut self, document: usize, count: usize) -> Vec<u32> {
        let index = self.index;
        let words = index.words.get(document);
        let query = &words[..words.len().min(WORDS_PER_QUERY)];
        let unread = self.read_rarest(query);

        self.hits.clear();
        for &other in self
            .found
            .iter()
            .filter(|&&other| other as usize != document)
        {
            let shared_weight = self.shared_weights[other as usize];
            self.hits.push(Hit {
                document: other,
                shared_weight,
                score: shared_weight * index.length_factors[other as usize],
            });
        }
        if let [first_unread, ..] = *unread {
            let rescored = (count.min(index.positions.len()) + 4) * RESCORED_PER_NEIGHBOUR;
            self.keep_best(rescored);
            self.add_adjacent(document as u32, first_unread, rescored / 4);
            self.rescore(unread);
        }
        for other in self.found.drain(..) {
            self.shared_weights[other as usize] = 0.0;
        }
        self.keep_best(count);
        let documents = self.hits.iter().map(|hit| hit.document as usize);
        documents.map(|other| index.positions[other]).collect()
    }

    /// Reads the lists of the query's first words, as far as the budget goes, and returns the other
    /// words.
    fn read_rarest<'q>(&mut self, query: &'q [u32]) -> &'q [u32] {
        let mut budget = self.budget;
        for (position, &word) in query.iter().enumerate() {
            let postings = self.index.postings.get(word as usize);
            if postings.len() > budget {
                return &query[position..];
            }
            budget -= postings.len();
            self.add_weight(postings, self.index.weights[word as usize]);
        }
        &[]
    }

    /// Adds the documents that stand around this one in the list of a word which was not read.
    /// Where a text has only common words, they are all that it finds.
    fn add_adjacent(&mut self, document: u32, word: u32, count: usize) {
        let postings = self.index.postings.get(word as usize);
        let middle = postings.partition_point(|&other| other < document);
        for &other in &postings[middle.saturating_sub(count)..postings.len().min(middle + count)] {
            if other != document && self.shared_weights[other as usize] == 0.0 {
                self.hits.push(Hit {
                    document: other,
                    shared_weight: 0.0,
                    score: 0.0,
                });
            }
        }
    }

    fn add_weight(&mut self, documents: &[u32], weight: f32) {
        for &document in documents {
            let shared_weight = &mut self.shared_weights[document as usize];
            if *shared_weight == 0.0 {
                self.found.push(document);
            }
            *shared_weight += weight;
        }
    }

    fn rescore(&mut self, unread: &[u32]) {
        let index = self.index;
        for hit in &mut self.hits {
            let words = index.words.get(hit.document as usize);
            for &word in unread
                .iter()
                .filter(|word| words.binary_search(word).is_ok())
            {
                hit.shared_weight += index.weights[word as usize];
            }
            hit.score = hit.shared_weight * index.length_factors[hit.document as usize];
        }
    }

    /// A tie goes to the earlier text.
    fn keep_best(&mut self, count: usize) {
        if self.hits.len() > count {
            let position = |hit: &Hit| self.index.positions[hit.document as usize];
            self.hits.select_nth_unstable_by(count, |a, b| {
                b.score
                    .total_cmp(&a.score)
                    .then_with(|| position(a).cmp(&position(b)))
            });
            self.hits.truncate(count);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// Pairs of texts that differ in one word. Low numbers are the common words.
    fn near_duplicates(count: usize, vocabulary: f64) -> Texts {
        let mut random = fastrand::Rng::with_seed(1);
        let mut word = || format!("w{}", vocabulary.powf(random.f64()) as usize);
        let mut texts = Texts::default();
        for _ in 0..count / 2 {
            let start = Vec::from_iter((0..9).map(|_| word())).join(" ");
            texts.extend([0, 1].map(|_| format!("{start} {}", word())));
        }
        texts
    }

    fn bm25(all: &[BTreeSet<String>], query: usize, other: usize) -> f64 {
        let count = all.len() as f64;
        let mean_length = all.iter().map(BTreeSet::len).sum::<usize>() as f64 / count;
        let weights = all[query].intersection(&all[other]).map(|word| {
            let frequency = all.iter().filter(|words| words.contains(word)).count() as f64;
            (1.0 + (count - frequency + 0.5) / (frequency + 0.5)).ln()
        });
        weights.sum::<f64>() / (1.0 + 1.2 * (0.25 + 0.75 * all[other].len() as f64 / mean_length))
    }

    #[test]
    fn within_the_budget_no_other_text_scores_higher() {
        let texts = near_duplicates(80, 200.0);
        let all = Vec::from_iter(texts.iter().map(|text| BTreeSet::from_iter(words(text))));
        for (text, nearest) in nearest_of_each(&texts, 3, usize::MAX) {
            let score = |other: u32| bm25(&all, text as usize, other as usize);
            let least = nearest
                .iter()
                .map(|&other| score(other))
                .fold(f64::MAX, f64::min);
            assert_eq!(nearest.len(), 3);
            for other in (0..80).filter(|other| *other != text && !nearest.contains(other)) {
                assert!(score(other) <= least + 1e-5, "{text} is nearer to {other}");
            }
        }
    }

    #[test]
    fn past_the_budget_near_duplicates_are_still_found() {
        // Among 60 words, none is rare enough for its list to be read.
        for (vocabulary, least_percent) in [(20_000.0, 99), (60.0, 70)] {
            let texts = near_duplicates(4_000, vocabulary);
            let nearest = nearest_of_each(&texts, 3, 40);
            let found = nearest
                .iter()
                .filter(|(text, others)| others.contains(&(text ^ 1)));
            let percent = 100 * found.count() / texts.len();
            assert!(
                percent >= least_percent,
                "{percent}% among {vocabulary} words"
            );
        }
    }
}
