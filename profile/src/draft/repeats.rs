//! Finds columns that repeat what another holds. The model would count that evidence twice.

use idemlink_fields::FieldType;

use super::candidate::FieldCandidate;
use crate::cleaning::{cleaned, plain};
use crate::role::ColumnRole;
use crate::table::share;

const VALUES_TRIED: usize = 1_000;

/// A number repeats a coordinate if their correlation is at least this. A map's grid is not quite
/// parallel to the meridians.
const LEAST_CORRELATION: f64 = 0.99;
/// Among fewer rows, two columns may be correlated by chance.
const FEWEST_CORRELATED: usize = 8;

/// Marks the parts of an address or a date that the source also has whole, and the columns that give
/// a point again.
pub(super) fn mark(candidates: &mut [FieldCandidate]) {
    for index in (0..candidates.len()).rev() {
        let part = &candidates[index];
        let is_repeat = candidates.iter().any(|whole| {
            (may_hold(whole, part) && holds(whole, part)) || restates_point(whole, part)
        });
        candidates[index].is_repeat |= is_repeat;
    }
}

/// Whether the roles allow one candidate to contain the other.
fn may_hold(whole: &FieldCandidate, part: &FieldCandidate) -> bool {
    if whole.position() == part.position() || whole.is_repeat {
        return false;
    }
    match whole.role {
        ColumnRole::Address => matches!(
            part.role,
            ColumnRole::Address | ColumnRole::Street | ColumnRole::HouseNumber
        ),
        ColumnRole::BirthDate | ColumnRole::Date => matches!(
            part.role,
            ColumnRole::BirthDate | ColumnRole::Date | ColumnRole::Year
        ),
        _ => false,
    }
}

/// Whether most rows that have the part have all its words in the whole.
pub(super) fn holds(whole: &FieldCandidate, part: &FieldCandidate) -> bool {
    let column = part.main_column();
    let rows = column.rows_with(VALUES_TRIED, |_| true);
    let holding = rows.iter().filter(|&&row| holds_in_row(whole, part, row));
    share(holding.count(), rows.len()) >= 0.8
}

fn holds_in_row(whole: &FieldCandidate, part: &FieldCandidate, row: usize) -> bool {
    // Cleaning abbreviates an address but not a street alone, so both forms are searched.
    let as_typed = plain(whole.main_column().cell(row));
    let text = format!("{} {as_typed}", cleaned_words(whole, row));
    cleaned_words(part, row).split_whitespace().all(|word| {
        text.split(' ').any(|text_word| text_word == word)
            || (word.len() > 4 && text.replace(' ', "").contains(word))
    })
}

fn cleaned_words(candidate: &FieldCandidate, row: usize) -> String {
    let typed = candidate.main_column().cell(row);
    plain(&cleaned(candidate.role.field_type(), typed))
}

/// Whether `other` is the same point or one of its coordinates, in degrees or on a map's grid.
fn restates_point(point: &FieldCandidate, other: &FieldCandidate) -> bool {
    if point.role != ColumnRole::Point || point.is_repeat || point.position() == other.position() {
        return false;
    }
    let column = point.main_column();
    let rows = column.rows_with(VALUES_TRIED, |_| true);
    let follows = |axis: usize, other_axis: usize| {
        let pairs: Vec<[f64; 2]> = rows
            .iter()
            .filter_map(|&row| {
                Some([
                    coordinate(point, row, axis)?,
                    coordinate(other, row, other_axis)?,
                ])
            })
            .collect();
        pairs.len() >= FEWEST_CORRELATED && correlation(&pairs).abs() >= LEAST_CORRELATION
    };
    match other.role {
        ColumnRole::Point => follows(0, 0) && follows(1, 1),
        ColumnRole::Number | ColumnRole::Code | ColumnRole::Key => follows(0, 0) || follows(1, 0),
        _ => false,
    }
}

/// Reads a row's latitude (axis 0) or longitude (axis 1). A plain number has only the first axis.
fn coordinate(candidate: &FieldCandidate, row: usize, axis: usize) -> Option<f64> {
    let field_type = match candidate.role {
        ColumnRole::Point => FieldType::Point,
        _ => FieldType::Number,
    };
    let text = cleaned(field_type, candidate.cell(row));
    text.split(',').nth(axis)?.trim().parse().ok()
}

/// Pearson's correlation. It is not a number if either side is constant.
fn correlation(pairs: &[[f64; 2]]) -> f64 {
    let means =
        [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<f64>() / pairs.len() as f64);
    let covariance = |one: usize, other: usize| -> f64 {
        let products = pairs
            .iter()
            .map(|pair| (pair[one] - means[one]) * (pair[other] - means[other]));
        products.sum()
    };
    covariance(0, 1) / (covariance(0, 0) * covariance(1, 1)).sqrt()
}
