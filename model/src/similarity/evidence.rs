//! What two records show when they are compared.

use std::sync::Arc;

use idemlink_blocking::share_a_value;
use idemlink_fields::FieldType;
use idemlink_records::RecordIx;
use idemlink_rules::Level;
use smallvec::SmallVec;

use super::numbers::is_number;
use super::terms::{Overlap, has_ideographs};
use super::texts::{RecordTexts, is_compared_by_cosine};
use crate::comparators::Comparators;

/// Texts with this cosine are the same.
const SAME_COSINE: f64 = 0.999;
pub(super) const SHORTEST_WORD_WITH_A_SLIP: usize = 5;
/// A shorter code would often be in a text by chance.
const SHORTEST_CODE: usize = 5;

/// The evidence of one pair.
#[derive(Debug, Clone)]
pub(super) struct Evidence {
    /// The cosine of the titles, or that of the records where either has no title.
    pub title: f64,
    /// The cosine of the whole records.
    pub record: f64,
    /// The share of one title's numbers that the other record has, taking the higher of the two.
    pub numbers_found: f64,
    /// The rest of that share, where both titles have numbers.
    pub numbers_differ: f64,
    /// How far each title has words that the other record has nothing like, from 0 to 1.
    pub words_differ: f64,
    /// The [information](Overlap::information) in what the records share.
    pub information: f64,
    /// Whether one record is a copy of the other, with a title that few others have.
    pub are_copies: bool,
    /// Each field's comparison level, unless either record lacks the field.
    pub levels: SmallVec<[Option<Level>; 16]>,
}

/// Compares the records of one run.
pub(crate) struct Comparer {
    pub texts: RecordTexts,
    pub comparators: Arc<Comparators>,
}

impl Comparer {
    pub(super) fn compare(&self, a: RecordIx, b: RecordIx) -> Evidence {
        let mut evidence = self.compare_at_best(a, b);
        self.search_titles(&mut evidence, a, b);
        evidence
    }

    /// Compares two records, but takes the best case for their titles' numbers and words. Most
    /// pairs are unlikely even so, and need no search for those.
    pub(super) fn compare_at_best(&self, a: RecordIx, b: RecordIx) -> Evidence {
        let texts = &self.texts;
        let titles = texts.titles.overlap(a.index(), b.index());
        let records = texts.records.overlap(a.index(), b.index());
        let record = records.map_or(0.0, |overlap| overlap.cosine);
        let fields = 0..self.comparators.fields.len();
        let levels: SmallVec<_> = fields
            .map(|field| self.level(field, titles, a, b))
            .collect();
        Evidence {
            title: titles.map_or(record, |overlap| overlap.cosine),
            record,
            numbers_found: 1.0,
            numbers_differ: 0.0,
            words_differ: 0.0,
            information: records.map_or(0.0, |overlap| overlap.information),
            are_copies: self.are_copies(&levels, a, b),
            levels,
        }
    }

    /// Whether two records differ in nothing but a slip in the title, and fields that one lacks.
    fn are_copies(&self, levels: &[Option<Level>], a: RecordIx, b: RecordIx) -> bool {
        let texts = &self.texts;
        let Some(title) = texts.title_field else {
            return false;
        };
        let mut others = (0..levels.len()).filter(|&field| field != title);
        if others.any(|field| levels[field].is_some_and(|level| level != Level::Same))
            || texts.has_common_title[a]
            || texts.has_common_title[b]
        {
            return false;
        }
        let column = &self.comparators.fields[title].column;
        match [a, b].map(|record| column.cells.only(record.index())) {
            [Some(x), Some(y)] => x == y || differ_by_a_slip(column.text(x), column.text(y)),
            _ => false,
        }
    }

    /// Looks for each title's numbers and words in the other record.
    pub(super) fn search_titles(&self, evidence: &mut Evidence, a: RecordIx, b: RecordIx) {
        let texts = &self.texts;
        let found = [(a, b), (b, a)].map(|(of, within)| texts.numbers.share_found(of, within));
        let both_have_numbers = !found.contains(&None);
        evidence.numbers_found = found.into_iter().flatten().fold(0.0, f64::max);
        evidence.numbers_differ = f64::from(both_have_numbers) * (1.0 - evidence.numbers_found);
        evidence.words_differ = texts.title_words.differ(a, b, &texts.records);
    }

    /// Whether one record's code is in the other's text, as a model number often is in a title.
    fn has_code_of(&self, field: usize, of: RecordIx, within: RecordIx) -> bool {
        let mut codes = self.comparators.fields[field].column.texts(of.index());
        codes.any(|code| code.len() >= SHORTEST_CODE && self.texts.numbers.has(within, code))
    }

    fn level(
        &self,
        field: usize,
        titles: Option<Overlap>,
        a: RecordIx,
        b: RecordIx,
    ) -> Option<Level> {
        let comparator = &self.comparators.fields[field];
        if !is_compared_by_cosine(comparator.field_type) {
            let level = self
                .comparators
                .compare(field, a, b)
                .map(|found| found.level);
            let may_be_in_text = comparator.field_type == FieldType::Code
                && level.is_none_or(|level| level > Level::Part);
            if may_be_in_text && (self.has_code_of(field, a, b) || self.has_code_of(field, b, a)) {
                return Some(Level::Part);
            }
            return level;
        }
        let cells = &comparator.column.cells;
        if share_a_value(cells.of(a), cells.of(b)) {
            return Some(Level::Same);
        }
        let overlap = match self.texts.of_field(field) {
            Some(vectors) => vectors.overlap(a.index(), b.index()),
            None => titles,
        };
        overlap.map(level_of_unequal)
    }
}

/// Whether two titles differ by one edit in a long word. In a short word or a number, such as a
/// size, one edit makes another thing.
fn differ_by_a_slip(x: &str, y: &str) -> bool {
    let (words_x, words_y) = (x.split(' '), y.split(' '));
    if x.len().abs_diff(y.len()) > size_of::<char>()
        || words_x.clone().count() != words_y.clone().count()
    {
        return false;
    }
    let mut unequal = words_x.zip(words_y).filter(|(x, y)| x != y);
    let (Some((x, y)), None) = (unequal.next(), unequal.next()) else {
        return false;
    };
    let is_long = x.chars().count().max(y.chars().count()) >= SHORTEST_WORD_WITH_A_SLIP;
    let has_slips = !is_number(x) && !is_number(y) && !has_ideographs(x);
    is_long && has_slips && strsim::osa_distance(x, y) == 1
}

/// The comparison level of two unequal texts.
fn level_of_unequal(overlap: Overlap) -> Level {
    match level_of_cosine(overlap.cosine) {
        Level::Same => Level::Typo,
        Level::Close | Level::Similar | Level::Loose if overlap.containment >= 0.9 => Level::Part,
        level => level,
    }
}

pub(super) fn level_of_cosine(cosine: f64) -> Level {
    match cosine {
        SAME_COSINE.. => Level::Same,
        0.9.. => Level::Typo,
        0.7.. => Level::Close,
        0.5.. => Level::Similar,
        0.3.. => Level::Loose,
        0.15.. => Level::Faint,
        _ => Level::Different,
    }
}

/// A cosine that is typical of the texts at a level.
pub(crate) fn typical_cosine(level: Level) -> f64 {
    match level {
        Level::Same => 1.0,
        Level::Typo => 0.93,
        Level::Close => 0.8,
        Level::Part => 0.7,
        Level::Similar => 0.6,
        Level::Loose | Level::OtherUnit => 0.4,
        Level::Different => 0.05,
        _ => 0.2,
    }
}
