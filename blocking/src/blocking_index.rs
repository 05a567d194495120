//! The blocking index, which finds the records that one new record could pair with.
//!
//! A record's signatures here are hashes of its own texts, and never of their numbers in a
//! dictionary, so they mean the same in every table.

use std::cmp::Reverse;

use idemlink_fields::{Point, words};
use idemlink_records::{Column, RecordIx};
use idemlink_rules::{Measure, Test, Value};
use rayon::prelude::*;

use crate::formula::Formula;
use crate::pass::Pass;
use crate::quorum::Quorum;
use crate::signatures::{
    EditSignatures, IndexSide, add_grid_signatures, add_window_signatures, index_name,
    prefix_length, signature,
};
use crate::{Plan, Values};

/// The records of a table under their signatures for one pass. [`IndexKeys`] builds and reads it.
pub struct BlockingIndex {
    /// Sorted and distinct pairs of a signature and a record.
    entries: Vec<(u32, RecordIx)>,
}

impl BlockingIndex {
    fn entries_under(&self, signature: u32) -> &[(u32, RecordIx)] {
        let start = self.entries.partition_point(|entry| entry.0 < signature);
        let rest = &self.entries[start..];
        &rest[..rest.partition_point(|entry| entry.0 == signature)]
    }
}

/// Gives the records of one table their signatures for one pass of a plan.
pub struct IndexKeys<'v> {
    keys: Vec<&'v Column>,
    filter: Option<IndexedFilter<'v>>,
}

/// A filter that narrows a pass's candidates beyond its blocking keys.
enum IndexedFilter<'v> {
    Edits(&'v Column, EditSignatures),
    /// The least overlap of the column's words.
    TokenOverlap(&'v Column, f64),
    /// The largest gap, and each distinct value of the column as a number.
    Within(&'v Column, i128, &'v [Option<i128>]),
    /// The most kilometres, and each distinct value of the column as a point.
    KmApart(&'v Column, f64, &'v [Option<Point>]),
    Swapped([&'v Column; 2]),
    /// How many `same` tests must hold, and the columns of each. One that reads an entity has none.
    Quorum(usize, Vec<Option<Vec<&'v Column>>>),
}

/// A record's signatures, in lists: one list for each word or each test of a quorum, or else one
/// list of them all.
struct Signatures {
    lists: Vec<Vec<u32>>,
    /// Looking up any so many of the lists finds all of the record's partners. All records order
    /// their lists alike, so two partners also share a signature within their first so many.
    lists_needed: usize,
}

impl Signatures {
    fn one_list(signatures: Vec<u32>) -> Self {
        Self {
            lists: vec![signatures],
            lists_needed: 1,
        }
    }

    /// The signatures of the first lists, in which any two partners share one.
    fn fewest(self) -> impl Iterator<Item = u32> {
        self.lists.into_iter().take(self.lists_needed).flatten()
    }
}

impl<'v> IndexKeys<'v> {
    /// The keys of each pass of a plan. Passes over a model's pairs are left out, and so are those
    /// that block on an earlier entity.
    pub fn of_plan(plan: Plan<'v>, values: &'v Values) -> Vec<Self> {
        plan.without_model()
            .passes
            .iter()
            .filter_map(|pass| Self::of_pass(pass, values))
            .collect()
    }

    /// The keys of a pass that finds the pairs which share a value in each of these columns.
    pub fn of_keys(keys: Vec<&'v Column>) -> Self {
        Self { keys, filter: None }
    }

    fn of_pass(pass: &Pass<'v>, values: &'v Values) -> Option<Self> {
        let keys = field_columns(values, pass.keys.iter().copied())?;
        let filter = pass
            .filters
            .iter()
            .find_map(|formula| IndexedFilter::of(formula, values, !keys.is_empty()));
        Some(Self { keys, filter })
    }

    fn signatures(&self, record: RecordIx, side: IndexSide) -> Signatures {
        let keys = combinations(0, &self.keys, record);
        let Some(filter) = &self.filter else {
            return Signatures::one_list(keys);
        };
        let mut signatures = filter.signatures(record, side);
        for list in &mut signatures.lists {
            *list = keys
                .iter()
                .flat_map(|key| {
                    list.iter()
                        .map(move |of_filter| signature((key, of_filter)))
                })
                .collect();
        }
        signatures
    }

    /// Builds the blocking index of the table's first `count` records.
    pub fn build_index(&self, count: usize) -> BlockingIndex {
        let mut entries: Vec<_> = (0..count)
            .into_par_iter()
            .map(RecordIx::new)
            .flat_map_iter(|record| {
                let lists = self.signatures(record, IndexSide::Indexed).lists;
                lists
                    .into_iter()
                    .flatten()
                    .map(move |signature| (signature, record))
            })
            .collect();
        entries.par_sort_unstable();
        entries.dedup();
        entries.shrink_to_fit();
        BlockingIndex { entries }
    }

    /// Signatures such that the record shares at least one with each of its partners. Grouping
    /// records by them, as Spark does, brings every pair of the pass together without an index.
    pub fn shuffle_keys(&self, record: RecordIx) -> impl Iterator<Item = u32> {
        // Without a filter, both sides have the same signatures.
        let sides: &[IndexSide] = match self.filter {
            Some(_) => &[IndexSide::Indexed, IndexSide::Query],
            None => &[IndexSide::Indexed],
        };
        let sides = sides.iter();
        sides.flat_map(move |&side| self.signatures(record, side).fewest())
    }

    /// The signatures under which a record is filed, in an index that is searched by
    /// [`query_signatures`](Self::query_signatures).
    pub fn indexed_signatures(&self, record: RecordIx) -> impl Iterator<Item = u32> {
        self.signatures(record, IndexSide::Indexed).fewest()
    }

    /// Signatures such that each of the record's partners has one among its
    /// [`indexed_signatures`](Self::indexed_signatures).
    pub fn query_signatures(&self, record: RecordIx) -> impl Iterator<Item = u32> {
        self.signatures(record, IndexSide::Query).fewest()
    }

    /// Adds a record's candidates to `found`, from an index that the same pass built of another
    /// table. They include all its partners, and may include other records and repeats.
    pub fn find_candidates(
        &self,
        record: RecordIx,
        index: &BlockingIndex,
        found: &mut Vec<RecordIx>,
    ) {
        let signatures = self.signatures(record, IndexSide::Query);
        let mut postings_by_list: Vec<Vec<_>> = signatures
            .lists
            .iter()
            .map(|list| {
                list.iter()
                    .map(|&signature| index.entries_under(signature))
                    .collect()
            })
            .collect();
        // Any of the lists will do, so those with the fewest records are taken.
        postings_by_list
            .sort_by_key(|postings| postings.iter().map(|entries| entries.len()).sum::<usize>());
        postings_by_list.truncate(signatures.lists_needed);
        for entries in postings_by_list.into_iter().flatten() {
            found.extend(entries.iter().map(|&(_, candidate)| candidate));
        }
    }
}

impl<'v> IndexedFilter<'v> {
    /// The form in which a filter is indexed, if a record's own texts are enough for that.
    fn of(formula: &Formula<&'v Test>, values: &'v Values, has_keys: bool) -> Option<Self> {
        match *formula {
            Formula::Literal(test, true) => Self::of_test(test, values, has_keys),
            Formula::Literal(_, false) => None,
            Formula::AtLeast(..) => {
                let quorum = Quorum::of(formula)?;
                let tests = quorum.tests.into_iter();
                let columns = tests.map(|test| field_columns(values, test)).collect();
                Some(Self::Quorum(quorum.least, columns))
            }
        }
    }

    fn of_test(test: &Test, values: &'v Values, has_keys: bool) -> Option<Self> {
        index_name(test, true)?;
        match test {
            Test::Near(value, Measure::Edits(kind, most)) => {
                // Without keys, only deletions tell short texts apart well enough.
                let edits = if has_keys {
                    EditSignatures::segments_only(*kind, *most)
                } else {
                    EditSignatures::with_deletions(*kind, *most)
                };
                Some(Self::Edits(values.column(value), edits))
            }
            Test::Near(value, Measure::TokenOverlap(least)) => {
                Some(Self::TokenOverlap(values.column(value), *least))
            }
            Test::Near(value, Measure::DaysApart(most) | Measure::Difference(most)) => Some(
                Self::Within(values.column(value), *most, values.magnitudes(test)),
            ),
            Test::Near(value, Measure::KmApart(most)) => Some(Self::KmApart(
                values.column(value),
                *most,
                values.points(test),
            )),
            Test::Swapped(first, second) => {
                Some(Self::Swapped([values.column(first), values.column(second)]))
            }
            // Which texts are nearest depends on the rest of the table.
            Test::Near(_, Measure::Nearest(_)) => None,
            Test::Near(_, Measure::JaroWinkler(_))
            | Test::Same(_)
            | Test::Differ(_)
            | Test::Missing(_)
            | Test::Probability(_) => None,
        }
    }

    fn signatures(&self, record: RecordIx, side: IndexSide) -> Signatures {
        match *self {
            Self::Edits(column, edits) => {
                let mut signatures = Vec::new();
                for text in column.texts(record.index()) {
                    edits.add(text, side, &mut signatures);
                }
                Signatures::one_list(signatures)
            }
            Self::TokenOverlap(column, least) => word_signatures(column, least, record),
            Self::Within(column, max_gap, magnitudes) => {
                let mut signatures = Vec::new();
                for &value in column.cells.of(record) {
                    if let Some(magnitude) = magnitudes[value] {
                        add_window_signatures(magnitude, max_gap, side, &mut signatures);
                    }
                }
                Signatures::one_list(signatures)
            }
            Self::KmApart(column, max_km, points) => {
                let mut signatures = Vec::new();
                for point in column
                    .cells
                    .of(record)
                    .iter()
                    .filter_map(|&value| points[value])
                {
                    add_grid_signatures(point, max_km, side, &mut signatures);
                }
                Signatures::one_list(signatures)
            }
            Self::Swapped([first, second]) => {
                Signatures::one_list(combinations(0, &side.orient(first, second), record))
            }
            Self::Quorum(least, ref tests) => quorum_signatures(least, tests, record),
        }
    }
}

fn word_signatures(column: &Column, least_overlap: f64, record: RecordIx) -> Signatures {
    let mut lists = Vec::new();
    for mut words in column.texts(record.index()).map(words) {
        // One record cannot know which words are rare, but long words tend to be.
        words.sort_by_key(|word| Reverse(word.len()));
        lists.extend(words.iter().map(|word| vec![signature(word)]));
    }
    // With several texts, any one of them may be the one that overlaps.
    let lists_needed = match column.cells.of(record).len() {
        0 | 1 => prefix_length(lists.len(), least_overlap),
        _ => lists.len(),
    };
    Signatures {
        lists,
        lists_needed,
    }
}

/// A partner fails `tests.len() - least` tests at most, so it passes one of any more than that.
fn quorum_signatures(least: usize, tests: &[Option<Vec<&Column>>], record: RecordIx) -> Signatures {
    let lists = tests
        .iter()
        .zip(0..)
        .map(|(columns, test_number)| match columns {
            Some(columns) => combinations(test_number, columns, record),
            None => Vec::new(),
        })
        .collect();
    Signatures {
        lists,
        lists_needed: tests.len() + 1 - least,
    }
}

/// One signature for each way to take one of the record's texts from every column.
fn combinations(seed: u32, columns: &[&Column], record: RecordIx) -> Vec<u32> {
    let mut signatures = vec![seed];
    for column in columns {
        if let (Some(only), [so_far]) = (column.cells.only(record.index()), &mut signatures[..]) {
            *so_far = signature((*so_far, column.text(only)));
            continue;
        }
        signatures = signatures
            .iter()
            .flat_map(|&so_far| {
                let texts = column.texts(record.index());
                texts.map(move |text| signature((so_far, text)))
            })
            .collect();
    }
    signatures
}

/// The columns of these values, or `None` if one of them is an entity.
fn field_columns<'v, 'r>(
    values: &'v Values,
    wanted: impl IntoIterator<Item = &'r Value>,
) -> Option<Vec<&'v Column>> {
    wanted
        .into_iter()
        .map(|value| value.field().map(|_| values.column(value)))
        .collect()
}
