//! Recognizes a fixed-width file that came without a layout, so that the error can say so.

use std::collections::BTreeMap;

use crate::files::text::LINE_ENDS;

const LINES_SAMPLED: usize = 200;
const FEWEST_LINES: usize = 3;
/// Only this many bytes of each line are looked at for padding.
const BYTES_SEARCHED: usize = 1_000;
const MOST_RECORD_KINDS: usize = 4;
/// A lone code, such as an account's or a parcel's number, is seldom longer.
const LONGEST_CODE: usize = 24;

/// Whether the text has columns, but no delimiter between them. `expects_columns` is set if the
/// caller is after several, so that a list of single codes is unlikely.
pub(crate) fn looks_fixed_width(text: &str, expects_columns: bool) -> bool {
    let lines = text.split(LINE_ENDS).filter(|line| !line.trim().is_empty());
    let lines: Vec<&str> = lines.take(LINES_SAMPLED).collect();
    // Notes may stand above the table.
    let body = &lines[lines.len() / 4..];
    if lines.len() < FEWEST_LINES || is_share(body, 0.5, has_delimiter) {
        return false;
    }
    has_padded_column(body) || has_padded_kind(body) || is_packed(&lines, expects_columns)
}

/// Whether the lines are of a few kinds by their first character, and those of one kind are padded.
fn has_padded_kind(lines: &[&str]) -> bool {
    let mut of_kind = BTreeMap::<u8, Vec<&str>>::new();
    for line in lines {
        of_kind.entry(line.as_bytes()[0]).or_default().push(line);
    }
    let mut kinds = of_kind.values();
    kinds.len() <= MOST_RECORD_KINDS
        && kinds.any(|lines| lines.len() >= FEWEST_LINES && has_padded_column(lines))
}

/// Whether at least this share of the lines pass the test.
fn is_share(lines: &[&str], share: f64, test: impl Fn(&str) -> bool) -> bool {
    let passing = lines.iter().filter(|line| test(line)).count();
    passing as f64 >= share * lines.len() as f64
}

/// The comma of `Ashby, Ida` does not count in a line that has padding too.
fn has_delimiter(line: &str) -> bool {
    let has_padding = line.trim().contains("  ");
    let is_in_name =
        |after: &str| has_padding && after.starts_with(' ') && !after.starts_with("  ");
    line.contains(['\t', ';', '|']) || line.split(',').skip(1).any(|after| !is_in_name(after))
}

/// Whether most lines have padding at one position, and nearly all have text at a later one.
fn has_padded_column(lines: &[&str]) -> bool {
    let is_padding_at = |line: &str, position: usize| {
        let indent = line.len() - line.trim_start().len();
        position > indent && line.as_bytes().get(position..position + 2) == Some(b"  ")
    };
    let is_text_at = |line: &str, position: usize| {
        let byte = line.as_bytes().get(position);
        byte.is_some_and(|&byte| byte != b' ')
    };
    (0..BYTES_SEARCHED)
        .skip_while(|&position| !is_share(lines, 0.5, |line| is_padding_at(line, position)))
        .any(|position| is_share(lines, 0.9, |line| is_text_at(line, position)))
}

/// Whether the lines are digits run together, as in a census file, with no header above them. They
/// must be too long for single codes, or have a length for each first character.
fn is_packed(lines: &[&str], expects_columns: bool) -> bool {
    let is_mostly_digits = |line: &str| {
        let digits = line
            .bytes()
            .filter(|byte| matches!(byte, b'0'..=b'9' | b' '));
        4 * digits.count() >= 3 * line.len() && !line.contains(['/', ':', '('])
    };
    if !is_share(lines, 1.0, is_mostly_digits) {
        return false;
    }
    let mut length_of_kind = BTreeMap::new();
    for line in lines {
        let length = length_of_kind
            .entry(line.as_bytes()[0])
            .or_insert(line.len());
        if *length != line.len() {
            return false;
        }
    }
    let longest = length_of_kind.values().copied().max().unwrap_or(0);
    let has_one_length = length_of_kind.values().all(|&length| length == longest);
    if has_one_length {
        expects_columns || longest > LONGEST_CODE
    } else {
        length_of_kind.len() <= MOST_RECORD_KINDS && lines.len() >= 2 * length_of_kind.len()
    }
}
