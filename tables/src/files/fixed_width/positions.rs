//! Where a layout's positions lie in a line that is not ASCII.
//!
//! Some programs pad a column to a number of characters, and others to a number of bytes. The two
//! differ only in encodings where a character may take several bytes.

use std::collections::{BTreeMap, BTreeSet};

use encoding_rs::Encoding;

use crate::Positions;
use crate::files::text::LINE_ENDS;

/// A file has a length of line for each kind of record, and no more kinds than this.
const MOST_RECORD_LENGTHS: usize = 4;
const LINES_COMPARED: usize = 5_000;

/// Tells what a file's positions count. They count bytes if its lines are padded to a few lengths
/// in bytes, and have more lengths in characters, or if only bytes put its digits in line. `width`
/// is the layout's.
pub(super) fn likely_positions(text: &str, encoding: &'static Encoding, width: usize) -> Positions {
    if encoding.is_single_byte() || encoding.output_encoding() != encoding {
        return Positions::Characters;
    }
    // The layout counts as a line, which settles a file whose lines all have as many accents.
    let mut in_bytes = BTreeMap::from([(width, 1)]);
    let mut in_characters = in_bytes.clone();
    let mut longest = 0;
    for line in text.split(LINE_ENDS).filter(|line| !line.is_empty()) {
        let bytes = byte_length(line, encoding);
        longest = longest.max(bytes);
        *in_bytes.entry(bytes).or_default() += 1;
        *in_characters.entry(line.chars().count()).or_default() += 1;
    }
    // A header, a trailer, the layout or a line that is not read in full yet may stand alone.
    let record_lengths = in_bytes.values().filter(|&&lines| lines > 1).count();
    let is_padded = (1..=MOST_RECORD_LENGTHS).contains(&record_lengths)
        && in_bytes.len() <= 2 * MOST_RECORD_LENGTHS
        && longest >= width;
    let counts_bytes = if is_padded && in_bytes.len() != in_characters.len() {
        in_bytes.len() < in_characters.len()
    } else {
        let by_bytes = misplaced_digits(text, Positions::Bytes, encoding);
        let by_characters = misplaced_digits(text, Positions::Characters, encoding);
        2 * by_bytes < by_characters
    };
    if counts_bytes {
        Positions::Bytes
    } else {
        Positions::Characters
    }
}

/// Counts the places where a line with accents has a digit and no ASCII line has one, or the other
/// way round. In lines without trailing blanks, only the digits show where the columns are.
fn misplaced_digits(text: &str, positions: Positions, encoding: &'static Encoding) -> usize {
    let (plain, accented): (Vec<&str>, Vec<&str>) = text
        .split(LINE_ENDS)
        .take(LINES_COMPARED)
        .partition(|line| line.is_ascii());
    let mut seen = BTreeSet::new();
    for line in plain {
        seen.extend(line.bytes().map(|byte| byte.is_ascii_digit()).enumerate());
    }
    let mut offsets = Vec::new();
    let mut misplaced = 0;
    for line in accented {
        find_offsets(line, positions, encoding, &mut offsets);
        for (position, offset) in offsets.iter().enumerate() {
            if let Some(byte) = offset.and_then(|offset| line.as_bytes().get(offset)) {
                let is_digit = byte.is_ascii_digit();
                let has_precedent = seen.contains(&(position, is_digit));
                let has_opposite = seen.contains(&(position, !is_digit));
                misplaced += usize::from(has_opposite && !has_precedent);
            }
        }
    }
    misplaced
}

/// How many bytes the text took in its file.
fn byte_length(text: &str, encoding: &'static Encoding) -> usize {
    let (bytes, ..) = encoding.encode(text);
    bytes.len()
}

/// Fills `offsets` with the offset in `line` of each position, and last with that of its end. A
/// position in the middle of a character has `None`.
pub(super) fn find_offsets(
    line: &str,
    positions: Positions,
    encoding: &'static Encoding,
    offsets: &mut Vec<Option<usize>>,
) {
    offsets.clear();
    for (offset, character) in line.char_indices() {
        offsets.push(Some(offset));
        if positions == Positions::Bytes && !character.is_ascii() {
            let bytes = byte_length(character.encode_utf8(&mut [0; 4]), encoding);
            offsets.resize(offsets.len() + bytes - 1, None);
        }
    }
    offsets.push(Some(line.len()));
}
