//! A query: its words, and the standard forms that the job's fields give them.
//!
//! A query may hold parts of several fields, and says of no word which. So each run of its words is
//! cleaned as each field, and where that rewrites a word, either form will do: `West` finds `W`.

use std::collections::{BTreeMap, BTreeSet};

use super::words::{Phrase, is_number, phrases, whole_value};

/// How many phrases of a query are used.
pub(super) const MAX_PHRASES: usize = 16;
/// How many words in a row are cleaned as one value.
const LONGEST_VALUE: usize = 8;

/// The words that together may stand for one word of a query. There are none for a word that
/// cleaning drops, such as `Mrs`.
pub type StandardForm = BTreeSet<String>;

/// What to search for.
pub struct SearchQuery {
    pub phrases: Vec<Phrase>,
    /// The [whole values](whole_value) that the query may hold, each with how many words it takes up.
    pub whole_values: BTreeMap<String, usize>,
    /// The standard forms of each word that cleaning rewrites.
    standard_forms: BTreeMap<String, BTreeSet<StandardForm>>,
}

impl SearchQuery {
    /// `clean` takes the name of one of the `fields` and a text, and gives its cleaned value.
    pub fn new(
        text: &str,
        fields: &[String],
        clean: impl Fn(&str, &str) -> Option<String>,
    ) -> Self {
        let mut query = Self {
            phrases: phrases(text).into_iter().take(MAX_PHRASES).collect(),
            whole_values: BTreeMap::new(),
            standard_forms: BTreeMap::new(),
        };
        let text = text.to_lowercase();
        let pieces: Vec<&str> = text.split_whitespace().take(MAX_PHRASES).collect();
        for length in 1..=LONGEST_VALUE {
            for value in pieces.windows(length) {
                for field in fields {
                    query.add_cleaned_value(value, |text| clean(field, text));
                }
            }
        }
        query
    }

    /// Notes what one field's cleaning makes of the words of a value, which is split at its spaces.
    fn add_cleaned_value(&mut self, value: &[&str], clean: impl Fn(&str) -> Option<String>) {
        let typed = value.join(" ");
        let Some(cleaned) = clean(&typed) else {
            return;
        };
        if let Some(whole) = whole_value(&cleaned) {
            self.whole_values.entry(whole).or_insert(value.len());
        }
        let typed_words = plain_words(&typed);
        let cleaned_words = plain_words(&cleaned);
        let new_words = &cleaned_words - &typed_words;
        for word in typed_words.difference(&cleaned_words) {
            // Cleaning also drops what it does not read, such as a name before an address. Any other
            // word would go the same way, and such a word must still be found as it is.
            if clean(&with_nonsense_for(word, value)).as_ref() != Some(&cleaned) {
                let forms = self.standard_forms.entry(word.clone()).or_default();
                forms.insert(new_words.clone());
            }
        }
    }

    /// The other ways to write a word of the query.
    pub fn standard_forms(&self, word: &str) -> impl Iterator<Item = &StandardForm> {
        let forms = self.standard_forms.get(word).into_iter().flatten();
        forms.filter(|form| !form.is_empty())
    }

    /// Whether a hit may lack this phrase, because it is only words that cleaning drops.
    pub fn is_optional(&self, phrase: &Phrase) -> bool {
        let is_dropped = |word: &String| {
            let forms = self.standard_forms.get(word);
            !is_number(word) && forms.is_some_and(|forms| forms.contains(&StandardForm::new()))
        };
        phrase.words.iter().all(is_dropped)
    }

    /// Whether all of the query is one long number, such as a phone number.
    pub fn is_one_number(&self) -> bool {
        matches!(&self.phrases[..], [phrase] if phrase.is_one_number)
    }
}

/// The words of a text, without the forms in which they are joined.
fn plain_words(text: &str) -> BTreeSet<String> {
    let phrases = phrases(text).into_iter();
    phrases.flat_map(|phrase| phrase.words).collect()
}

/// A value in which one word is replaced by another of its length and kind.
fn with_nonsense_for(word: &str, value: &[&str]) -> String {
    let other_character = |character| match character {
        '7' => '3',
        '0'..='9' => '7',
        'q' => 'z',
        _ => 'q',
    };
    let nonsense: String = word.chars().map(other_character).collect();
    let pieces = value.iter().map(|&piece| {
        if plain_words(piece).contains(word) {
            piece.replace(word, &nonsense)
        } else {
            piece.to_owned()
        }
    });
    Vec::from_iter(pieces).join(" ")
}
