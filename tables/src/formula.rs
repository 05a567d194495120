//! Keeps a spreadsheet from running a cell as a formula.

use std::borrow::Cow;

/// A spreadsheet shows a cell that starts with this as text.
pub(crate) const ESCAPE: &str = "'";
const FORMULA_STARTS: [char; 10] = ['=', '+', '-', '@', '＝', '＋', '－', '＠', '\t', '\r'];
/// The words that introduce a phone's extension.
const EXTENSION_WORDS: [&str; 4] = ["x", "ext", "extension", "#"];
const FEWEST_PHONE_DIGITS: usize = 7;

/// Returns a cell as a CSV file has it: with an apostrophe in front, if a spreadsheet would run it.
#[inline]
pub fn escape_cell(text: &str) -> Cow<'_, str> {
    if needs_escape(text) {
        [ESCAPE, text].concat().into()
    } else {
        text.into()
    }
}

/// Takes off the apostrophe that [`CsvRows::cell`](crate::CsvRows::cell) added.
/// One that it would not have added, as in another program's `'t Hart`, stays.
pub fn unescape_cell(cell: &str) -> &str {
    cell.strip_prefix(ESCAPE)
        .filter(|text| needs_escape(text))
        .unwrap_or(cell)
}

/// Whether a cell must be written with [`ESCAPE`] in front.
#[inline]
pub(crate) fn needs_escape(text: &str) -> bool {
    let first = text.as_bytes().first().copied().unwrap_or(b'0');
    // The few starts that may need it are all below the digits, or else `=`, `@` or beyond ASCII.
    // Every cell that is written passes through here, so this test has no branches.
    let may_need =
        (first < b'0') & (first != b'(') | (first == b'=') | (first == b'@') | (first > b'~');
    may_need && is_formula_or_escaped(text)
}

fn is_formula_or_escaped(text: &str) -> bool {
    let unpadded =
        text.trim_start_matches(|c: char| c.is_whitespace() && !FORMULA_STARTS.contains(&c));
    text.starts_with(ESCAPE)
        || (unpadded.starts_with(FORMULA_STARTS) && !is_harmless(unpadded.trim_end()))
}

/// Whether a text that starts with a sign is only dashes, numbers or phones, and so is left as it
/// is.
fn is_harmless(text: &str) -> bool {
    text.starts_with(['+', '-'])
        && text
            .split("; ")
            .all(|part| is_dashes(part) || is_number(part) || is_phone(part))
}

fn is_dashes(text: &str) -> bool {
    text.bytes().all(|byte| byte == b'-')
}

fn is_number(text: &str) -> bool {
    let unsigned = without_sign(text);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let exponent = without_sign(exponent);
    mantissa.ends_with(is_digit)
        && mantissa
            .chars()
            .all(|c| is_digit(c) || c == '.' || c == ',')
        && !exponent.is_empty()
        && exponent.chars().all(is_digit)
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

fn without_sign(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn is_phone(text: &str) -> bool {
    let number = without_extension(text.strip_prefix('+').unwrap_or(text));
    !number.starts_with('-')
        && number
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b" ()-./".contains(&byte))
        && number.bytes().filter(u8::is_ascii_digit).count() >= FEWEST_PHONE_DIGITS
}

/// Cuts off a phone's extension. That must follow a digit: after an operator or a bracket, `x12`
/// would refer to a cell.
fn without_extension(phone: &str) -> &str {
    let through_word = phone
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .trim_end_matches([' ', '.']);
    let before_word = through_word.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '#');
    let word = &through_word[before_word.len()..];
    let number = before_word
        .strip_suffix(", ")
        .unwrap_or(before_word)
        .trim_end_matches(' ');
    let is_extension = EXTENSION_WORDS
        .iter()
        .any(|known| known.eq_ignore_ascii_case(word));
    if is_extension && number.ends_with(|c: char| c.is_ascii_digit()) {
        number
    } else {
        phone
    }
}
