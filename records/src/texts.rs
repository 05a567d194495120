//! Many short texts in one allocation.

use std::hash::BuildHasher;
use std::hint::black_box;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// A list of texts, of at most 4 GiB in all.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Texts {
    text: String,
    ends: Vec<u32>,
}

fn narrow(bytes: usize) -> u32 {
    u32::try_from(bytes).expect("under 4 GiB of text in one column")
}

impl Texts {
    pub const fn new() -> Self {
        Self { text: String::new(), ends: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(narrow(self.text.len()));
    }

    pub fn append(&mut self, other: &Texts) {
        let offset = self.text.len();
        self.text.push_str(&other.text);
        self.ends.extend(other.ends.iter().map(|&end| narrow(offset + end as usize)));
    }

    #[inline]
    pub fn get(&self, at: usize) -> &str {
        let start = if at == 0 { 0 } else { self.ends[at - 1] };
        &self.text[start as usize..self.ends[at] as usize]
    }

    /// Brings these texts into the cache, and skips positions past the end. Loads that wait for no branch overlap,
    /// so this and then reading them is several times faster than reading them cold.
    pub fn warm(&self, positions: impl Iterator<Item = usize> + Clone) {
        let Some(last) = self.len().checked_sub(1) else { return };
        let ends = positions.map(|at| self.ends[at.min(last)] as usize);
        black_box(ends.clone().fold(0, |sum, end| sum ^ end));
        black_box(ends.fold(0, |sum, end| sum ^ self.text.as_bytes().get(end.saturating_sub(1)).unwrap_or(&0)));
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|at| self.get(at))
    }

    /// Where `text` is, in a sorted list.
    pub fn find_sorted(&self, text: &str) -> Option<usize> {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.get(middle) < text {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        (low < self.len() && self.get(low) == text).then_some(low)
    }
}

impl<T: AsRef<str>> Extend<T> for Texts {
    fn extend<I: IntoIterator<Item = T>>(&mut self, texts: I) {
        texts.into_iter().for_each(|text| self.push(text.as_ref()));
    }
}

impl<T: AsRef<str>> FromIterator<T> for Texts {
    fn from_iter<I: IntoIterator<Item = T>>(texts: I) -> Self {
        let mut all = Self::default();
        all.extend(texts);
        all
    }
}

/// Numbers distinct texts in the order in which they first come.
#[derive(Debug, Default)]
pub struct Interner {
    texts: Texts,
    /// A text's number with its hash, so that neither growing nor a near miss has to read the text.
    slots: HashTable<(u32, u32)>,
    hasher: RandomState,
}

/// The table reads both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Interner {
    pub fn intern(&mut self, text: &str) -> u32 {
        let hash = self.hasher.hash_one(text) as u32;
        self.find_hashed(text, hash).unwrap_or_else(|| {
            let number = self.texts.len() as u32;
            self.texts.push(text);
            self.slots.insert_unique(spread(hash), (number, hash), |&(_, hash)| spread(hash));
            number
        })
    }

    pub fn find(&self, text: &str) -> Option<u32> {
        self.find_hashed(text, self.hasher.hash_one(text) as u32)
    }

    fn find_hashed(&self, text: &str, hash: u32) -> Option<u32> {
        let is_text = |&(number, seen): &(u32, u32)| seen == hash && self.texts.get(number as usize) == text;
        self.slots.find(spread(hash), is_text).map(|&(number, _)| number)
    }

    pub fn texts(&self) -> &Texts {
        &self.texts
    }

    pub fn into_texts(self) -> Texts {
        self.texts
    }
}

impl<T: AsRef<str>> FromIterator<T> for Interner {
    fn from_iter<I: IntoIterator<Item = T>>(texts: I) -> Self {
        let mut interner = Self::default();
        for text in texts {
            interner.intern(text.as_ref());
        }
        interner
    }
}
