//! Cleans numbers. They stay decimal text, so nothing is rounded. A cleaned number such as
//! `-1200.5` or `0.5` has no leading or trailing zeros, except a lone one before the point.

use crate::Reading;
use crate::fold::{fold, is_digits};
use crate::notation::{MarkCounts, NumberEvidence};

const CURRENCY_SIGNS: &str = "$€£¥¢₹₩₽₺₪₫₱₦฿";
const CURRENCY_CODES: [&str; 8] = ["USD", "EUR", "GBP", "CAD", "AUD", "CHF", "JPY", "INR"];
const MAX_EXPONENT: u16 = 400;

/// A number taken apart into sign, digits and exponent, without its currency or percent sign.
struct WrittenNumber<'a> {
    is_negative: bool,
    /// The digits, still with their decimal and grouping marks.
    digits: &'a str,
    exponent: i16,
}

impl<'a> WrittenNumber<'a> {
    fn of(folded: &'a str) -> Option<Self> {
        let start = folded.find(|c: char| c.is_ascii_digit() || c == '.' || c == ',')?;
        let end = folded.rfind(|c: char| c.is_ascii_digit() || c == '.')? + 1;
        let body = folded.get(start..end)?;
        let around = folded[..start].chars().chain(folded[end..].chars());
        let mut signs: String = around
            .filter(|&c| c != ' ' && c != '%' && !CURRENCY_SIGNS.contains(c))
            .collect();
        if let Some(code) = CURRENCY_CODES.iter().find(|&code| signs.contains(code)) {
            signs = signs.replacen(code, "", 1);
        }
        let is_negative = match signs.as_str() {
            "" | "+" => false,
            "-" | "()" => true,
            _ => return None,
        };
        let (digits, exponent) = match body.split_once('E') {
            Some((digits, exponent)) => (digits, exponent.parse::<i16>().ok()?),
            None if folded.contains('¢') => (body, -2),
            None => (body, 0),
        };
        (exponent.unsigned_abs() <= MAX_EXPONENT).then_some(Self {
            is_negative,
            digits,
            exponent,
        })
    }

    /// Returns the whole part, still grouped, and the fraction, if the number is well formed with
    /// this decimal mark.
    fn split(&self, decimal_comma: bool) -> Option<(&'a str, &'a str)> {
        let mark = if decimal_comma { ',' } else { '.' };
        let group_mark = if decimal_comma { '.' } else { ',' };
        let (whole, fraction) = self.digits.split_once(mark).unwrap_or((self.digits, ""));
        let is_whole = is_digits(whole)
            || is_grouped(whole, group_mark)
            || (whole.is_empty() && !fraction.is_empty());
        (is_whole && (fraction.is_empty() || is_digits(fraction))).then_some((whole, fraction))
    }

    /// Splits by the column's decimal mark, or else by the other mark where that is beyond doubt.
    fn split_in_column(&self, decimal_comma: Option<bool>) -> Option<(&'a str, &'a str)> {
        let Some(decimal_comma) = decimal_comma else {
            return self.split(false).or_else(|| self.split(true));
        };
        self.split(decimal_comma).or_else(|| {
            let (whole, fraction) = self.split(!decimal_comma)?;
            // Where commas part thousands, `25,00` may be 25, or 25,000 with a digit lost.
            let may_be_thousands = (1..=3).contains(&whole.len())
                && !whole.starts_with('0')
                && matches!(fraction.len(), 2 | 4);
            (!may_be_thousands).then_some((whole, fraction))
        })
    }
}

/// Whether the digits are grouped in thousands, or in the Indian way: `12,34,567`.
fn is_grouped(whole: &str, group_mark: char) -> bool {
    let mut groups = whole.split([group_mark, ' ', '\'']);
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else {
        return false;
    };
    let fits = |group: &str, fewest: usize| is_digits(group) && (fewest..=3).contains(&group.len());
    fits(first, 1) && !first.starts_with('0') && fits(last, 3) && groups.all(|group| fits(group, 2))
}

pub(crate) fn clean(folded: &str, decimal_comma: Option<bool>, cleaned: &mut String) -> Reading {
    let Some(number) = WrittenNumber::of(folded) else {
        return Reading::Unreadable;
    };
    let Some((whole, fraction)) = number.split_in_column(decimal_comma) else {
        return Reading::Unreadable;
    };
    let mut digits: String = whole.chars().filter(char::is_ascii_digit).collect();
    let shift = usize::from(number.exponent.unsigned_abs());
    let mut point = digits.len();
    digits.push_str(fraction);
    if number.exponent < 0 {
        digits.insert_str(0, &"0".repeat(shift));
    } else {
        digits.push_str(&"0".repeat(shift));
        point += shift;
    }
    let whole = digits[..point].trim_start_matches('0');
    let fraction = digits[point..].trim_end_matches('0');
    if number.is_negative && !(whole.is_empty() && fraction.is_empty()) {
        cleaned.push('-');
    }
    cleaned.push_str(if whole.is_empty() { "0" } else { whole });
    if !fraction.is_empty() {
        cleaned.extend([".", fraction]);
    }
    Reading::Value
}

/// Adds what one value says of its column's decimal mark.
pub(crate) fn add_evidence(value: &str, evidence: &mut NumberEvidence) {
    let folded = fold(value);
    let Some(number) =
        WrittenNumber::of(&folded).filter(|number| number.digits.contains(['.', ',']))
    else {
        return;
    };
    match (number.split(true), number.split(false)) {
        (Some((_, fraction)), None) => count_one_way(fraction, &mut evidence.comma),
        (None, Some((_, fraction))) => count_one_way(fraction, &mut evidence.point),
        (Some(_), Some(_)) => count_two_way(value, &folded, number.digits, evidence),
        (None, None) => {}
    }
}

/// Counts a number such as `25,300`, which is well formed with either decimal mark.
fn count_two_way(value: &str, folded: &str, digits: &str, evidence: &mut NumberEvidence) {
    let has_point = digits.contains('.');
    // A currency sign suggests thousands. But `$3.499` is a price, as those who count in dollars or
    // pounds mostly write a decimal point.
    let is_money = folded.contains(|sign: char| {
        CURRENCY_SIGNS.contains(sign) && !(has_point && "$£".contains(sign))
    });
    let is_round = digits.ends_with('0');
    evidence.has_pointed_money |= is_money && has_point;
    let counts = if has_point {
        &mut evidence.point
    } else {
        &mut evidence.comma
    };
    counts.two_way.note(value);
    counts.round += usize::from(is_round);
    counts.has_fixed_places |= is_round || is_money;
}

/// Counts a number that is well formed with only one decimal mark.
fn count_one_way(fraction: &str, counts: &mut MarkCounts) {
    counts.one_way += 1;
    counts.has_three_places |= fraction.len() == 3;
    // Many programs write a whole number as `25.0`.
    counts.has_fixed_places |= fraction.len() > 1 && fraction.ends_with('0');
}
