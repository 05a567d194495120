//! Each record's rarest terms, from which the blocking keys of things are made.
//!
//! A key is the terms that no more than so many records had in training. That limit is the same
//! for every record, so a short text meets a long one that shares any such term.

use foldhash::HashMap;
use idemlink_records::{Cells, Column, Lists, RecordIx, Registers, Texts, ValueIx};
use serde::{Deserialize, Serialize};

use super::terms::{Term, TermCounts, lists_in_parallel};

/// A key has no more than this many of a record's terms.
const MOST_TERMS: usize = 48;

/// The terms that a key is made of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TermSet {
    /// The words, pairs of words and codes of every field.
    Phrases,
    /// The trigrams of the title.
    Title,
    /// The trigrams of every field.
    Record,
}

/// For each record, its rarest terms, each after its count. A term that has no saved count has 0.
pub(crate) struct RareTerms(Lists<(u32, Term)>);

/// Counts the pairs among the holders of one term, which come in order.
#[derive(Default)]
struct Holders {
    count: u32,
    /// The register that the last holder is a row of, if any.
    register: Option<u32>,
    /// How many of the holders the last one pairs with.
    partners: u32,
    pairs: usize,
}

impl Holders {
    fn add(&mut self, register: Option<usize>) {
        let register = register.map(|number| number as u32);
        if register.is_none() || register != self.register {
            self.partners = self.count;
        }
        self.register = register;
        self.pairs += self.partners as usize;
        self.count += 1;
    }
}

impl RareTerms {
    /// `terms_of` gives the terms of each of so many rows.
    pub(super) fn new<T: Iterator<Item = Term>>(
        rows: usize,
        terms_of: impl Fn(usize) -> T + Sync,
        counts: &TermCounts,
    ) -> Self {
        Self(lists_in_parallel(rows, |row, counted| {
            counted.extend(terms_of(row).map(|term| (counts.of(term).unwrap_or(0), term)));
            counted.sort_unstable();
            counted.truncate(MOST_TERMS);
        }))
    }

    /// The count of the rarest term that two records share, which is the lowest limit that finds
    /// the pair.
    pub fn rarest_shared(&self, [a, b]: [RecordIx; 2]) -> Option<u32> {
        let of_b = self.0.get(b.index());
        let mut of_a = self.0.get(a.index()).iter();
        let (count, _) = of_a.find(|term| of_b.binary_search(term).is_ok())?;
        Some(*count)
    }

    /// For each distinct term, its count and how many pairs of these sorted records share it,
    /// without a register's own.
    pub fn pairs_by_term(&self, records: &[RecordIx], registers: &Registers) -> Vec<(u32, usize)> {
        let mut tallies: HashMap<(u32, Term), Holders> = HashMap::default();
        for &record in records {
            let register = registers.of(record);
            for &term in self.0.get(record.index()) {
                tallies.entry(term).or_default().add(register);
            }
        }
        let terms = tallies.into_iter();
        terms
            .map(|((count, _), holders)| (count, holders.pairs))
            .collect()
    }

    /// The key of the terms whose count is within the limit.
    pub fn key(&self, limit: u32) -> Column {
        let mut positions: HashMap<Term, ValueIx> = HashMap::default();
        let mut texts = Texts::default();
        let mut cells = Cells::with_capacity(self.0.len());
        let mut cell = Vec::new();
        for terms in self.0.iter() {
            for &(_, term) in terms.iter().take_while(|(count, _)| *count <= limit) {
                cell.push(*positions.entry(term).or_insert_with(|| {
                    texts.push(&term.to_string());
                    ValueIx::new(texts.len() - 1)
                }));
            }
            cells.push_set(&mut cell);
        }
        Column::new(texts, cells)
    }
}
