//! Turns bytes into text.

use std::borrow::Cow;

use encoding_rs::{Encoding, MACINTOSH, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::error::{Cause, Fault};

/// Whether [`ReadOptions::encoding`](crate::ReadOptions::encoding) accepts this label: those of the
/// WHATWG Encoding Standard, and common other spellings such as `utf-8-sig` and `latin-1`.
pub fn is_encoding(label: &str) -> bool {
    encoding_named(label).is_some()
}

fn encoding_named(label: &str) -> Option<&'static Encoding> {
    match label.to_ascii_lowercase().replace(['-', '_', ' '], "").as_str() {
        "utf8" | "utf8sig" | "utf8bom" => Some(UTF_8),
        "utf16" | "utf16le" => Some(UTF_16LE),
        "utf16be" => Some(UTF_16BE),
        "latin1" => Some(WINDOWS_1252),
        "macroman" => Some(MACINTOSH),
        _ => Encoding::for_label_no_replacement(label.as_bytes()),
    }
}

/// A byte-order mark outranks `label`. Bytes that are already UTF-8 become the text without a copy, mark included.
pub(crate) fn decode(bytes: Vec<u8>, label: Option<&str>) -> Result<String, Fault> {
    let label = label.unwrap_or_else(|| csv_nose::detect_encoding(&bytes).name);
    let encoding = encoding_named(label).ok_or_else(|| Cause::UnknownEncoding(label.to_owned()))?;
    let (text, encoding, malformed) = encoding.decode(&bytes);
    let line_at = |offset| 1 + count_line_ends(&text[..offset]);
    if let Some(offset) = text.find('\0') {
        return Err(Cause::NulByte.at(line_at(offset)));
    }
    if malformed && let Some(offset) = text.find(char::REPLACEMENT_CHARACTER) {
        return Err(Cause::Undecodable(encoding.name()).at(line_at(offset)));
    }
    match text {
        Cow::Owned(text) => Ok(text),
        Cow::Borrowed(_) => String::from_utf8(bytes).map_err(|_| Cause::Undecodable(encoding.name()).into()),
    }
}

/// LF, CRLF and a lone CR each end one line.
pub(crate) fn count_line_ends(text: &str) -> u64 {
    let bytes = text.as_bytes();
    let ends_line = |at: &usize| bytes[*at] == b'\n' || (bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
    (0..bytes.len()).filter(ends_line).count() as u64
}
