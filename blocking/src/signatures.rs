//! Lossless signatures for the tests other than `same`.
//!
//! A signature is a hash under which a record is indexed, or which it looks up. If two records
//! pass a test, then each of them looks up a signature that the other is indexed under.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use foldhash::quality::FixedState;
use idemlink_fields::Point;
use idemlink_records::{Cells, Column, RecordIx, ValueIx};
use idemlink_rules::{EditKind, Measure, Test};

use crate::check::{Check, Comparator, SLACK};

/// With more edits than this, nearly every pair would share a signature.
const MOST_INDEXED_EDITS: usize = 12;
/// For each number of edits, the longest text that is indexed under all its deletions. The segments
/// of so short a text would be shared by too many others.
const LONGEST_BY_DELETIONS: [usize; 4] = [0, 16, 12, 6];
/// A millimetre, which is far more than rounding can add to a distance.
const MARGIN_KM: f64 = 1e-6;

/// Whether a record is being put into an index, or is looking for its partners there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum IndexSide {
    Indexed,
    Query,
}

impl IndexSide {
    /// Orders the two halves of an asymmetric test: as given to index, and crossed to look up.
    pub fn orient<T>(self, first: T, second: T) -> [T; 2] {
        match self {
            Self::Indexed => [first, second],
            Self::Query => [second, first],
        }
    }
}

/// How a plan names the index of a test, if it has one. `must_hold` is false under `not`.
pub(crate) fn index_name(test: &Test, must_hold: bool) -> Option<&'static str> {
    match test {
        Test::Near(_, measure) => measure_index_name(measure).filter(|_| must_hold),
        Test::Swapped(..) => must_hold.then_some("the crossed values"),
        Test::Missing(_) => must_hold.then_some("value or absence"),
        Test::Differ(_) => (!must_hold).then_some("value or absence"),
        Test::Same(_) | Test::Probability(_) => None,
    }
}

fn measure_index_name(measure: &Measure) -> Option<&'static str> {
    match *measure {
        Measure::Edits(_, most) => (most <= MOST_INDEXED_EDITS).then_some("pieces of the text"),
        Measure::TokenOverlap(least) => (least > SLACK).then_some("the rarest words"),
        Measure::DaysApart(_) | Measure::Difference(_) => Some("a window of values"),
        Measure::KmApart(_) => Some("a grid of places"),
        Measure::Nearest(_) => Some("the most similar texts"),
        Measure::JaroWinkler(_) => None,
    }
}

/// Hashes with a fixed seed, so that every run has the same signatures.
pub fn signature(parts: impl Hash) -> u32 {
    FixedState::default().hash_one(parts) as u32
}

/// Adds a record's signatures to `out`, for a test that has an [`index_name`].
pub(crate) fn add_signatures(check: &Check, record: RecordIx, side: IndexSide, out: &mut Vec<u32>) {
    match check {
        Check::Missing(cells) => add_absence_signatures(cells, record, side, out),
        // Only `not differ` is indexed. It holds where a value is missing or shared.
        Check::Differ(cells) => {
            add_absence_signatures(cells, record, side, out);
            out.extend(cells.of(record).iter().map(signature));
        }
        Check::Swapped([first, second]) => {
            let [left, right] = side.orient(first, second);
            for x in left.of(record) {
                out.extend(right.of(record).iter().map(|y| signature((x, y))));
            }
        }
        Check::Near(column, comparator) => {
            for &value in column.cells.of(record) {
                add_value_signatures(comparator, column, value, side, out);
            }
        }
        Check::Same(_) => unreachable!("`same` is a key"),
        Check::Probability(..) => unreachable!("a model finds its own pairs"),
    }
}

/// Lets every record find the blank ones, and a blank one find every record.
fn add_absence_signatures(cells: &Cells, record: RecordIx, side: IndexSide, out: &mut Vec<u32>) {
    let [always, if_blank] = side.orient(signature("anyone"), signature("blank"));
    out.push(always);
    if cells.of(record).is_empty() {
        out.push(if_blank);
    }
}

fn add_value_signatures(
    comparator: &Comparator,
    column: &Column,
    value: ValueIx,
    side: IndexSide,
    out: &mut Vec<u32>,
) {
    match *comparator {
        Comparator::Edits(kind, most) => {
            EditSignatures::with_deletions(kind, most).add(column.text(value), side, out);
        }
        Comparator::TokenOverlap(least, words) => {
            let words = words.get(value.index());
            let rarest = words.iter().take(prefix_length(words.len(), least));
            out.extend(rarest.map(signature));
        }
        Comparator::Within(most, magnitudes) => {
            if let Some(magnitude) = magnitudes[value] {
                add_window_signatures(magnitude, most, side, out);
            }
        }
        Comparator::KmApart(reach, points) => {
            if let Some(point) = points[value] {
                add_grid_signatures(point, reach.km, side, out);
            }
        }
        Comparator::Nearest(neighbours) => match side {
            IndexSide::Indexed => out.push(signature(value.0)),
            IndexSide::Query => out.extend(neighbours.get(value.index()).iter().map(signature)),
        },
        Comparator::JaroWinkler(_) => unreachable!("Jaro-Winkler has no index"),
    }
}

/// Prefix filtering: a text that reaches this overlap with another shares one of any so many of its
/// words with it.
pub(crate) fn prefix_length(word_count: usize, least_overlap: f64) -> usize {
    let fewest_shared = ((least_overlap - 2.0 * SLACK) * word_count as f64).ceil() as usize;
    (word_count + 1).saturating_sub(fewest_shared.max(1))
}

/// Cuts the number line into windows, so that numbers at most `max_gap` apart lie in the same
/// window or in adjacent ones.
pub(crate) fn add_window_signatures(
    magnitude: i128,
    max_gap: i128,
    side: IndexSide,
    out: &mut Vec<u32>,
) {
    let window = magnitude.div_euclid(max_gap + 1);
    match side {
        IndexSide::Indexed => out.push(signature(window)),
        IndexSide::Query => out.extend((window - 1..=window + 1).map(signature)),
    }
}

/// Cuts space into cubes. A point is indexed under its own, and looks up the eight within reach.
/// The straight line to a partner is no longer than the great circle, so the partner is in one.
pub(crate) fn add_grid_signatures(point: Point, max_km: f64, side: IndexSide, out: &mut Vec<u32>) {
    let partner_km = max_km + MARGIN_KM;
    let reach_km = match side {
        IndexSide::Indexed => 0.0,
        IndexSide::Query => partner_km,
    };
    point.for_each_cube(2.0 * partner_km, reach_km, |cube| out.push(signature(cube)));
}

/// Signatures for edit distance.
///
/// A text is cut into one more segment than the edits can spoil, so one of them occurs unchanged in
/// any partner. A short text may be indexed under its deletions instead. Those are more selective,
/// and take ten times the room.
#[derive(Clone, Copy)]
pub(crate) struct EditSignatures {
    max_edits: usize,
    /// How many segments those edits can change.
    max_spoilt: usize,
    /// Texts of up to this length are indexed under their deletions, and longer ones by segments.
    longest_by_deletions: usize,
}

impl EditSignatures {
    pub fn segments_only(kind: EditKind, max_edits: usize) -> Self {
        let max_spoilt = match kind {
            EditKind::Levenshtein => max_edits,
            // A swap of neighbours can spoil two segments.
            EditKind::Damerau => 2 * max_edits,
        };
        Self {
            max_edits,
            max_spoilt,
            longest_by_deletions: 0,
        }
    }

    pub fn with_deletions(kind: EditKind, max_edits: usize) -> Self {
        Self {
            longest_by_deletions: LONGEST_BY_DELETIONS.get(max_edits).copied().unwrap_or(0),
            ..Self::segments_only(kind, max_edits)
        }
    }

    /// Adds the signatures of one text to `out`.
    pub fn add(self, text: &str, side: IndexSide, out: &mut Vec<u32>) {
        // Each character becomes one byte. Two that come to share a byte only add candidates.
        let mut text: Vec<u8> = text.chars().map(|c| c as u8).collect();
        let short = self.longest_by_deletions;
        match side {
            IndexSide::Indexed if text.len() <= short => {
                add_deletions(&mut text, 0, self.max_edits, out);
            }
            IndexSide::Indexed => self.add_segments(&text, out),
            IndexSide::Query => {
                self.add_segments_of_partners(&text, out);
                let may_have_short_partner = short > 0 && text.len() <= short + self.max_edits;
                if may_have_short_partner {
                    add_deletions(&mut text, 0, self.max_edits, out);
                }
            }
        }
    }

    /// Where the segment with this number lies in a text of this length.
    fn segment(self, length: usize, number: usize) -> Range<usize> {
        let count = self.max_spoilt + 1;
        length * number / count..length * (number + 1) / count
    }

    fn add_segments(self, text: &[u8], out: &mut Vec<u32>) {
        for number in 0..=self.max_spoilt {
            let piece = &text[self.segment(text.len(), number)];
            out.push(signature((text.len(), number, piece)));
        }
    }

    /// Adds each piece of this text that could be an unchanged segment of a partner.
    fn add_segments_of_partners(self, text: &[u8], out: &mut Vec<u32>) {
        let shortest = text.len().saturating_sub(self.max_edits);
        let shortest = shortest.max(self.longest_by_deletions + 1);
        for partner_length in shortest..=text.len() + self.max_edits {
            let growth = text.len() as isize - partner_length as isize;
            for number in 0..=self.max_spoilt {
                // Some segment is unchanged, with at most `number` edits before it and the rest
                // after it. That bounds how far it can have moved.
                let before = number as isize;
                let after = (self.max_spoilt - number) as isize;
                let segment = self.segment(partner_length, number);
                for shift in (-before).max(growth - after)..=before.min(growth + after) {
                    if let Some(start) = segment.start.checked_add_signed(shift)
                        && let Some(piece) = text.get(start..start + segment.len())
                    {
                        out.push(signature((partner_length, number, piece)));
                    }
                }
            }
        }
    }
}

/// Adds the text, and all that is left of it after up to `max_deleted` deletions from `start` on.
/// Two texts within that many edits of each other have one of those in common.
fn add_deletions(text: &mut Vec<u8>, start: usize, max_deleted: usize, out: &mut Vec<u32>) {
    out.push(signature(&text[..]));
    if max_deleted == 0 {
        return;
    }
    for position in start..text.len() {
        let deleted = text.remove(position);
        add_deletions(text, position, max_deleted - 1, out);
        text.insert(position, deleted);
    }
}
