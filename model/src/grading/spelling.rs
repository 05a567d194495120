//! Texts that are compared letter by letter.

use idemlink_fields::damerau_within;
use idemlink_records::{Cells, Derived, Interner, Texts, ValueIx};

/// A text without its spaces.
#[derive(Clone, Copy)]
pub(super) struct Spelling<'a> {
    pub text: &'a str,
    /// A bit for each character that it has. Most pairs differ in too many of these to need a closer look.
    letters: u64,
}

impl Spelling<'_> {
    pub fn len(self) -> usize {
        if self.text.is_ascii() { self.text.len() } else { self.text.chars().count() }
    }

    /// The characters that one has and the other lacks.
    pub fn unshared(self, other: Self) -> usize {
        (self.letters ^ other.letters).count_ones() as usize
    }

    pub fn edits(self, other: Self, limit: usize) -> Option<usize> {
        if self.unshared(other) > 2 * limit || self.len().abs_diff(other.len()) > limit {
            return None;
        }
        damerau_within(self.text, other.text, limit)
    }

    /// Whether slips of the hand could have made one from the other. A longer text has room for more.
    pub fn is_typo_of(self, other: Self) -> bool {
        let limit = match self.len().max(other.len()) {
            ..4 => 0,
            4..8 => 1,
            _ => 2,
        };
        self.edits(other, limit).is_some()
    }

    /// Whether one starts or ends with the other, and that has at least `shortest` characters.
    pub fn is_part_of_either(self, other: Self, shortest: usize) -> bool {
        let (short, long) = if self.text.len() <= other.text.len() { (self, other) } else { (other, self) };
        short.letters & !long.letters == 0
            && short.len() >= shortest
            && (long.text.starts_with(short.text) || long.text.ends_with(short.text))
    }

    pub fn starts_like(self, other: Self) -> bool {
        self.text.chars().next() == other.text.chars().next()
    }

    /// Numbers tell things apart, as in `Route 66` and `Route 68`.
    pub fn has_digits_of(self, other: Self) -> bool {
        self.text.bytes().filter(u8::is_ascii_digit).eq(other.text.bytes().filter(u8::is_ascii_digit))
    }
}

pub(super) struct Spellings {
    texts: Texts,
    letters: Vec<u64>,
}

impl Spellings {
    pub fn new(values: &Texts) -> Self {
        let (mut texts, mut squeezed) = (Texts::default(), String::new());
        for value in values.iter() {
            squeezed.clear();
            squeezed.extend(value.split(' '));
            texts.push(&squeezed);
        }
        let letters = |text: &str| text.chars().fold(0, |letters, letter| letters | 1 << (u32::from(letter) % 64));
        Self { letters: texts.iter().map(letters).collect(), texts }
    }

    #[inline]
    pub fn get(&self, value: ValueIx) -> Spelling<'_> {
        Spelling { text: self.texts.get(value.index()), letters: self.letters[value] }
    }
}

/// What is derived from each value of a column, such as its street or its formal names.
pub(super) struct Pieces {
    of_value: Cells,
    pub spellings: Spellings,
}

impl Pieces {
    pub fn new(values: &Texts, derive: impl Fn(&str, &mut dyn FnMut(&str)) + Sync) -> Self {
        let mut dictionary = Interner::default();
        let (derived, _) = Derived::new(values, |(), value, emit| derive(values.get(value.index()), emit));
        Self { of_value: derived.intern(&mut dictionary), spellings: Spellings::new(dictionary.texts()) }
    }

    #[inline]
    pub fn of(&self, value: ValueIx) -> &[ValueIx] {
        self.of_value.get(value.index())
    }

    /// The first piece of each value, if both have one.
    #[inline]
    pub fn both(&self, x: ValueIx, y: ValueIx) -> Option<[ValueIx; 2]> {
        Some([*self.of(x).first()?, *self.of(y).first()?])
    }
}
