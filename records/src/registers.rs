//! Which records are rows of a register.
//!
//! A *register* is a source that lists each thing once. Its *own pairs*, those of two of its rows,
//! are never compared. A source's records are consecutive in a table, so in any sorted list the rows
//! of a register stand together, and its own pairs can be left out without being listed.

use std::ops::Range;

use crate::{RecordIx, Table};

/// The rows of each register in one table.
#[derive(Debug, Clone, Default)]
pub struct Registers {
    /// The record indexes of each register, in order.
    spans: Vec<Range<usize>>,
}

/// A stretch of a sorted list of records: all its rows of one register, or else some other records.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Segment {
    /// The positions of the records in the list. There is at least one.
    pub positions: Range<usize>,
    /// Whether they are a register's rows, which pair only with those of other segments.
    pub is_register: bool,
}

impl Segment {
    /// Counts the pairs that start in this segment, in a list of `length` records: first those
    /// inside it, and then those with a later segment.
    pub fn pair_counts(&self, length: usize) -> [usize; 2] {
        let size = self.positions.len();
        let inside = if self.is_register {
            0
        } else {
            size * (size - 1) / 2
        };
        [inside, size * (length - self.positions.end)]
    }
}

impl Registers {
    /// No record is a register's, so every pair is compared.
    pub const NONE: &'static Self = &Self { spans: Vec::new() };

    /// Finds the rows of the sources with these names. The table need not have them all.
    pub fn new(table: &Table, names: &[String]) -> Self {
        let sources = names.iter().filter_map(|name| table.source_position(name));
        Self::from_spans(sources.map(|source| table.span(source)))
    }

    /// Takes each range of record indexes for a register. The ranges must not overlap.
    pub fn from_spans(spans: impl Iterator<Item = Range<usize>>) -> Self {
        let mut spans: Vec<_> = spans.filter(|span| !span.is_empty()).collect();
        spans.sort_by_key(|span| span.start);
        Self { spans }
    }

    /// Returns the registers as they are once these sorted records are numbered from zero.
    pub fn among(&self, records: &[RecordIx]) -> Self {
        let of_registers = self.segments(records).filter(|segment| segment.is_register);
        Self::from_spans(of_registers.map(|segment| segment.positions))
    }

    /// Returns whether no record is a register's.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// Returns the number of the register that a record is a row of, if there is one.
    #[inline]
    pub fn of(&self, record: RecordIx) -> Option<usize> {
        self.spans
            .iter()
            .position(|span| span.contains(&record.index()))
    }

    /// Returns whether a record is a row of any register.
    #[inline]
    pub fn has(&self, record: RecordIx) -> bool {
        self.of(record).is_some()
    }

    /// Returns whether two records are rows of one register.
    #[inline]
    pub fn is_own_pair(&self, a: RecordIx, b: RecordIx) -> bool {
        self.spans
            .iter()
            .any(|span| span.contains(&a.index()) && span.contains(&b.index()))
    }

    /// Returns whether these sorted records have any pair to compare.
    #[inline]
    pub fn leave_a_pair(&self, records: &[RecordIx]) -> bool {
        matches!(*records, [first, .., last] if !self.is_own_pair(first, last))
    }

    /// Cuts sorted records into segments. The order of the records within a segment does not matter.
    pub fn segments<'a>(
        &'a self,
        records: &'a [RecordIx],
    ) -> impl Iterator<Item = Segment> + Clone + 'a {
        let mut start = 0;
        std::iter::from_fn(move || {
            let first = records.get(start)?.index();
            let next_register = self.spans.iter().find(|span| first < span.end);
            let is_register = next_register.is_some_and(|span| span.start <= first);
            let end = match next_register {
                Some(span) => {
                    let bound = if is_register { span.end } else { span.start };
                    records.partition_point(|record| record.index() < bound)
                }
                None => records.len(),
            };
            let positions = std::mem::replace(&mut start, end)..end;
            Some(Segment {
                positions,
                is_register,
            })
        })
    }

    /// Returns the positions among these sorted records of the register that has the most of them.
    pub fn largest(&self, records: &[RecordIx]) -> Range<usize> {
        self.segments(records)
            .filter(|segment| segment.is_register)
            .map(|segment| segment.positions)
            .max_by_key(Range::len)
            .unwrap_or(0..0)
    }

    /// Counts the pairs of these sorted records, without the registers' own.
    pub fn count_pairs(&self, records: &[RecordIx]) -> usize {
        self.segments(records)
            .flat_map(|segment| segment.pair_counts(records.len()))
            .sum()
    }

    /// For each position among these sorted records, gives the later positions that it pairs with.
    pub fn partners<'a>(
        &'a self,
        records: &'a [RecordIx],
    ) -> impl Iterator<Item = (usize, Range<usize>)> + 'a {
        self.segments(records).flat_map(move |segment| {
            let end = segment.positions.end;
            segment.positions.map(move |position| {
                let first = if segment.is_register {
                    end
                } else {
                    position + 1
                };
                (position, first..records.len())
            })
        })
    }

    /// Lists the pairs of these sorted records in order, without the registers' own.
    pub fn pairs<'a>(
        &'a self,
        records: &'a [RecordIx],
    ) -> impl Iterator<Item = [RecordIx; 2]> + 'a {
        self.partners(records).flat_map(move |(position, later)| {
            records[later].iter().map(move |&b| [records[position], b])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_list_has_all_its_pairs_but_the_own_pairs_of_registers() {
        let registers = Registers::from_spans([6..8, 1..4, 4..6].into_iter());
        for chosen in 0..1_u32 << 10 {
            let records: Vec<RecordIx> = RecordIx::all(10)
                .filter(|record| chosen >> record.0 & 1 == 1)
                .collect();
            let mut expected = Vec::new();
            for (position, &a) in records.iter().enumerate() {
                let later = records[position + 1..].iter();
                let partners = later.filter(|&&b| !registers.is_own_pair(a, b));
                expected.extend(partners.map(|&b| [a, b]));
            }
            assert_eq!(Vec::from_iter(registers.pairs(&records)), expected);
            assert_eq!(registers.count_pairs(&records), expected.len());
            assert_eq!(registers.leave_a_pair(&records), !expected.is_empty());
        }
    }
}
