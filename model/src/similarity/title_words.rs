//! The words of titles, and the search for them in other records.
//!
//! Two records of one thing differ by words that one of them leaves out or misspells. Two variants
//! differ by a word that is replaced, which leaves each with a word that the other lacks.

use std::num::NonZeroU32;

use idemlink_records::{Lists, RecordIx};

use super::evidence::SHORTEST_WORD_WITH_A_SLIP;
use super::numbers::is_number;
use super::terms::{
    TermCounts, Vectors, WeightedTerm, for_each_trigram, has_ideographs, hash_letters,
};
use crate::ModelInput;
use crate::record_order::sorted_texts;

/// Only a title's first so many words are looked for.
const MOST_WORDS: usize = 16;
const SHORTEST_WORD: usize = 3;
/// Words that make up this share of each title differ as much as any can.
const WHOLLY_DIFFERENT: f64 = 0.2;

pub(super) struct TitleWords {
    /// The terms of each word. The words of all records come one record after another.
    terms: Lists<WeightedTerm>,
    /// Each record's words.
    words: Lists<Word>,
}

#[derive(Clone, Copy)]
struct Word {
    weight: u32,
    /// A hash of its letters in any order, unless the word is short. Two transposed letters spoil
    /// four trigrams, so those alone would not find the word.
    letters: Option<NonZeroU32>,
}

fn hash_of_letters(word: &str) -> Option<NonZeroU32> {
    if word.chars().count() < SHORTEST_WORD_WITH_A_SLIP || has_ideographs(word) {
        return None;
    }
    let hashes = word.chars().map(|letter| hash_letters([letter; 3]));
    NonZeroU32::new(hashes.fold(0, u32::wrapping_add))
}

impl TitleWords {
    pub fn new(input: &ModelInput, title_field: Option<usize>, counts: &TermCounts) -> Self {
        let mut terms = Lists::default();
        let mut all_words = Lists::default();
        let mut of_word = Vec::new();
        for record in RecordIx::all(input.table.len()) {
            let titles = title_field
                .iter()
                .flat_map(|&field| sorted_texts(&input.columns[field], record));
            let words = titles
                .flat_map(|title| title.split(' '))
                .filter(|word| word.len() >= SHORTEST_WORD && !is_number(word));
            all_words.push(words.take(MOST_WORDS).map(|word| {
                for_each_trigram(word, &mut |term| of_word.push(counts.weigh(term)));
                let weight = of_word.iter().map(|term| term.square()).sum::<u32>();
                terms.push(of_word.drain(..));
                Word {
                    weight,
                    letters: hash_of_letters(word),
                }
            }));
        }
        Self {
            terms,
            words: all_words,
        }
    }

    /// How far each title has words that the other record has nothing like, from 0 to 1.
    pub fn differ(&self, a: RecordIx, b: RecordIx, records: &Vectors) -> f64 {
        let of_a = self.share_lacking(a, b, records);
        if of_a == 0.0 {
            return 0.0;
        }
        let lesser = of_a.min(self.share_lacking(b, a, records));
        (lesser / WHOLLY_DIFFERENT).min(1.0)
    }

    /// The share of one title's weight that is in words of which the other record has under a third
    /// of the trigrams, and no anagram.
    fn share_lacking(&self, of: RecordIx, within: RecordIx, records: &Vectors) -> f64 {
        let mut all = 0_u64;
        let mut lacking = 0_u64;
        let others = self.words.get(within.index());
        let positions = self.words.span(of.index());
        for (position, &Word { weight, letters }) in positions.zip(self.words.get(of.index())) {
            let terms = self.terms.get(position);
            let mut found = terms
                .iter()
                .filter(|term| records.has(within.index(), term.term()));
            all += u64::from(weight);
            let is_transposed =
                || letters.is_some() && others.iter().any(|other| other.letters == letters);
            if found.nth(terms.len() / 3).is_none() && !is_transposed() {
                lacking += u64::from(weight);
            }
        }
        lacking as f64 / all.max(1) as f64
    }
}
