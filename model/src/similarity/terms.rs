//! Texts as TF-IDF vectors of their terms.
//!
//! A *term* is three letters in a row, or a whole value that is too short or too exact to split. A
//! text has a term or lacks it, and each term is weighted by its inverse document frequency (IDF).
//! The weights are whole numbers, so a cosine does not depend on the order of a sum.

use std::collections::BTreeMap;
use std::f64::consts::LN_2;

use foldhash::HashMap;
use idemlink_fields::{FieldType, Key};
use idemlink_records::Lists;
use rayon::prelude::*;
use serde::{Deserialize, Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::saved::LEAST_COMMON;

/// A hash of a term, in 24 bits.
pub(super) type Term = u32;

/// Only this many letters of a value are read, which bounds the cost of a pair.
const MOST_LETTERS: usize = 600;
/// A value of no more letters than this is one term.
const SHORT_VALUE: usize = 3;
/// An IDF is kept in 8 bits, in steps of one over this.
const IDF_STEPS: f64 = 16.0;
/// Stands for the missing third letter of a pair of ideographs.
const NO_LETTER: char = '\0';

/// Passes each term of a value to `emit`. The field's `seed` keeps a short value, such as `2`, from agreeing
/// with the same value in another field.
pub(super) fn for_each_term(
    seed: u64,
    field_type: FieldType,
    text: &str,
    emit: &mut dyn FnMut(Term),
) {
    let is_measure = matches!(
        field_type,
        FieldType::Number | FieldType::Date | FieldType::Point
    );
    if is_measure || (text.chars().nth(SHORT_VALUE).is_none() && !has_ideographs(text)) {
        emit(hash_text(text, seed));
    } else {
        for_each_trigram(text, emit);
    }
}

pub(super) fn hash_text(text: &str, seed: u64) -> Term {
    (xxh3_64_with_seed(text.as_bytes(), seed) >> 40) as Term
}

pub(super) fn has_ideographs(text: &str) -> bool {
    !text.is_ascii() && text.chars().any(is_ideograph)
}

/// Passes each trigram of a text's words to `emit`. A word's ends count as letters.
pub(super) fn for_each_trigram(text: &str, emit: &mut dyn FnMut(Term)) {
    if text.is_ascii() || has_ideographs(text) {
        emit_trigrams(text, emit);
    } else {
        // So a name meets its transliteration.
        Key::Latin.apply(FieldType::Text, text, &mut |latin| {
            emit_trigrams(latin, emit)
        });
    }
}

fn emit_trigrams(text: &str, emit: &mut dyn FnMut(Term)) {
    let mut window = [' '; 3];
    for letter in text.chars().take(MOST_LETTERS).chain([' ']) {
        window = [window[1], window[2], letter];
        if window[1] != ' ' {
            emit(hash_letters(window));
        }
        // One ideograph says as much as several letters, and no space marks its word.
        if is_ideograph(letter) {
            emit(hash_letters([window[1], letter, NO_LETTER]));
            emit(hash_letters([letter, NO_LETTER, NO_LETTER]));
        }
    }
}

/// Whether a letter is of the Chinese, Japanese or Korean scripts.
fn is_ideograph(letter: char) -> bool {
    matches!(letter, '\u{2E80}'..='\u{D7AF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..)
}

pub(super) fn hash_letters([first, second, third]: [char; 3]) -> Term {
    let packed = u64::from(first) << 42 | u64::from(second) << 21 | u64::from(third);
    (xxh3_64_with_seed(&packed.to_le_bytes(), 0) >> 40) as Term
}

/// The document frequencies of terms in training.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct TermCounts {
    /// How many distinct documents there were.
    pub(super) documents: usize,
    /// How many of them had each term that is not rare.
    #[serde(serialize_with = "in_order")]
    counts: HashMap<Term, u32>,
}

fn in_order<S: Serializer>(counts: &HashMap<Term, u32>, out: S) -> Result<S::Ok, S::Error> {
    BTreeMap::from_iter(counts).serialize(out)
}

impl TermCounts {
    /// Counts equal documents once, or a thing with many records would make its name look common.
    pub(super) fn measure(documents: &Lists<Term>) -> Self {
        let distinct: foldhash::HashSet<&[Term]> =
            documents.iter().filter(|terms| !terms.is_empty()).collect();
        let mut counts = HashMap::default();
        for &term in distinct.iter().copied().flatten() {
            *counts.entry(term).or_default() += 1;
        }
        counts.retain(|_, count| *count >= LEAST_COMMON);
        Self {
            documents: distinct.len(),
            counts,
        }
    }

    /// Drops the counts of the terms that none of these documents has.
    pub(super) fn keep_only(&mut self, documents: &Lists<Term>) {
        let present: foldhash::HashSet<Term> = documents.items().iter().copied().collect();
        self.counts.retain(|term, _| present.contains(term));
    }

    /// How many documents had the term, unless it was rare.
    pub(super) fn of(&self, term: Term) -> Option<u32> {
        self.counts.get(&term).copied()
    }

    pub(super) fn weigh(&self, term: Term) -> WeightedTerm {
        let count = self.of(term).unwrap_or(LEAST_COMMON - 1);
        let ratio = 1.0 + self.documents as f32 / count as f32;
        let idf = f64::from(libm::logf(ratio)) * IDF_STEPS;
        WeightedTerm(term << 8 | u32::from((idf as u8).max(1)))
    }
}

/// A term in the high 24 bits, and its IDF in the low 8.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct WeightedTerm(u32);

impl WeightedTerm {
    pub fn term(self) -> Term {
        self.0 >> 8
    }

    /// Its IDF, in steps.
    pub fn idf(self) -> u32 {
        self.0 & 0xFF
    }

    /// What it adds to the dot product of two vectors that both have it.
    pub fn square(self) -> u32 {
        self.idf() * self.idf()
    }
}

/// A vector for each row of a table.
pub(super) struct Vectors {
    terms: Lists<WeightedTerm>,
    lengths: Vec<f64>,
}

/// What two vectors have in common.
#[derive(Debug, Clone, Copy)]
pub(super) struct Overlap {
    pub cosine: f64,
    /// The share of the shorter vector that the longer one has too.
    pub containment: f64,
    /// The natural logarithm of how unlikely two strangers would be to share all that they do, if
    /// terms were independent.
    pub information: f64,
}

impl Vectors {
    /// Each document must be sorted, without repeats.
    pub fn new(documents: &Lists<Term>, counts: &TermCounts) -> Self {
        let terms = lists_in_parallel(documents.len(), |row, weighted| {
            weighted.extend(documents.get(row).iter().map(|&term| counts.weigh(term)));
        });
        let lengths = terms
            .iter()
            .map(|terms| {
                terms
                    .iter()
                    .map(|term| u64::from(term.square()))
                    .sum::<u64>()
            })
            .map(|squares| (squares as f64).sqrt())
            .collect();
        Self { terms, lengths }
    }

    pub fn of(&self, row: usize) -> &[WeightedTerm] {
        self.terms.get(row)
    }

    pub fn has(&self, row: usize, term: Term) -> bool {
        let terms = self.of(row);
        terms
            .binary_search_by_key(&term, |known| known.term())
            .is_ok()
    }

    pub fn length(&self, row: usize) -> f64 {
        self.lengths[row]
    }

    /// Compares two rows. It is `None` where either is empty.
    pub fn overlap(&self, a: usize, b: usize) -> Option<Overlap> {
        self.overlap_with(a, self, b)
    }

    /// Compares a row with one of other vectors, which have the same weights.
    pub fn overlap_with(&self, a: usize, other: &Self, b: usize) -> Option<Overlap> {
        let x = self.of(a);
        let y = other.of(b);
        if x.is_empty() || y.is_empty() {
            return None;
        }
        let mut dot = 0_u64;
        let mut idf_sum = 0_u32;
        let mut shared = 0_u32;
        let (mut in_x, mut in_y) = (0, 0);
        // Which list is ahead cannot be predicted, so the loop does not branch on it.
        while let (Some(&term_x), Some(&term_y)) = (x.get(in_x), y.get(in_y)) {
            let is_shared = u32::from(term_x == term_y);
            let idf = is_shared * term_x.idf();
            dot += u64::from(idf * idf);
            idf_sum += idf;
            shared += is_shared;
            in_x += usize::from(term_x <= term_y);
            in_y += usize::from(term_y <= term_x);
        }
        let shorter = self.length(a).min(other.length(b));
        Some(Overlap {
            cosine: dot as f64 / (self.length(a) * other.length(b)),
            containment: dot as f64 / (shorter * shorter),
            // A term that every document has says nothing, though its IDF is ln 2.
            information: f64::from(idf_sum) / IDF_STEPS - f64::from(shared) * LN_2,
        })
    }
}

/// Makes a list for each row on all cores. `fill` is given an empty list.
pub(super) fn lists_in_parallel<T: Copy + Send>(
    rows: usize,
    fill: impl Fn(usize, &mut Vec<T>) + Sync,
) -> Lists<T> {
    const ROWS_PER_TASK: usize = 1024;
    let parts: Vec<Lists<T>> = (0..rows.div_ceil(ROWS_PER_TASK))
        .into_par_iter()
        .map(|task| {
            let mut part = Lists::default();
            let mut list = Vec::new();
            for row in (task * ROWS_PER_TASK..rows).take(ROWS_PER_TASK) {
                fill(row, &mut list);
                part.push(list.drain(..));
            }
            part
        })
        .collect();
    let mut lists = Lists::with_capacity(rows);
    for part in parts {
        lists.append(&part);
    }
    lists
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vectors(texts: &[&str]) -> Vectors {
        let documents = lists_in_parallel(texts.len(), |row, terms| {
            for_each_term(0, FieldType::Text, texts[row], &mut |term| terms.push(term));
            terms.sort_unstable();
            terms.dedup();
        });
        Vectors::new(&documents, &TermCounts::measure(&documents))
    }

    fn cosine(vectors: &Vectors, a: usize, b: usize) -> f64 {
        vectors.overlap(a, b).unwrap().cosine
    }

    #[test]
    fn the_order_of_words_does_not_count() {
        let vectors = vectors(&["BLUE KETTLE", "KETTLE BLUE", "RED TOASTER"]);
        assert!(cosine(&vectors, 0, 1) > 0.999);
        assert_eq!(cosine(&vectors, 0, 2), 0.0);
    }

    #[test]
    fn a_common_word_counts_for_less_than_a_rare_one() {
        let mut texts = vec!["WREN SHOP", "WREN MART", "LARK SHOP"];
        texts.extend(["OWLS SHOP", "CROW SHOP", "KITE SHOP", "DOVE SHOP"]);
        let vectors = vectors(&texts);
        assert!(cosine(&vectors, 0, 1) > 2.0 * cosine(&vectors, 0, 2));
    }

    #[test]
    fn a_name_meets_its_transliteration() {
        let vectors = vectors(&["ЗАВОД ВОСТОК", "ZAVOD VOSTOK"]);
        assert!(cosine(&vectors, 0, 1) > 0.999);
    }

    #[test]
    fn short_names_in_ideographs_share_their_parts() {
        let vectors = vectors(&["青山茶", "青山茶业", "白云石"]);
        assert!(cosine(&vectors, 0, 1) > 0.6);
        assert_eq!(cosine(&vectors, 0, 2), 0.0);
    }
}
