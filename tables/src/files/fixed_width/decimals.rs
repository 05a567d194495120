//! Numbers whose decimal point is implied, so that `0150` with two decimals is `1.50`.

use std::iter;

/// COBOL writes a signed number's last digit and its sign as one character. These are the digits 0
/// to 9 of a positive number, and of a negative one.
const POSITIVE_OVERPUNCH: &str = "{ABCDEFGHI";
const NEGATIVE_OVERPUNCH: &str = "}JKLMNOPQR";

/// Replaces `number` by the trimmed cell with its point put in. Anything but a whole number is
/// copied as it is: it may have a point of its own, or be part of another kind of record.
pub(super) fn with_point(cell: &str, decimals: usize, number: &mut String) {
    number.clear();
    let Some(Whole {
        is_negative,
        leading_digits,
        last_digit,
    }) = Whole::parse(cell)
    else {
        number.push_str(cell);
        return;
    };
    let leading_digits = leading_digits.trim_start_matches('0');
    let is_zero = leading_digits.is_empty() && last_digit == '0';
    if is_negative && !is_zero {
        number.push('-');
    }
    // One digit must stand before the point.
    let zeros = decimals.saturating_sub(leading_digits.len());
    number.extend(iter::repeat_n('0', zeros));
    number.push_str(leading_digits);
    number.push(last_digit);
    number.insert(number.len() - decimals, '.');
}

/// A whole number. Its last digit is apart, since that may have been written as a letter.
struct Whole<'a> {
    is_negative: bool,
    leading_digits: &'a str,
    last_digit: char,
}

impl<'a> Whole<'a> {
    /// Reads digits with a sign before them, after them, punched over the last one, or absent.
    fn parse(cell: &'a str) -> Option<Self> {
        let after_sign = cell.strip_prefix(['-', '+']);
        let signed = after_sign.or_else(|| cell.strip_suffix(['-', '+']));
        let mut characters = signed.map_or(cell, str::trim).chars();
        let last = characters.next_back()?;
        let leading_digits = characters.as_str();
        if !leading_digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        if last.is_ascii_digit() {
            return Some(Self {
                is_negative: cell.starts_with('-') || cell.ends_with('-'),
                leading_digits,
                last_digit: last,
            });
        }
        // A letter alone is more likely a code for a missing value.
        if signed.is_some() || leading_digits.is_empty() {
            return None;
        }
        let negative_digit = NEGATIVE_OVERPUNCH.find(last);
        let digit = negative_digit.or_else(|| POSITIVE_OVERPUNCH.find(last))?;
        Some(Self {
            is_negative: negative_digit.is_some(),
            leading_digits,
            last_digit: char::from_digit(digit as u32, 10)?,
        })
    }
}
