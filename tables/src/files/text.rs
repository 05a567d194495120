//! Turns bytes into text, a piece at a time.

use std::io::Read;

use encoding_rs::{
    Decoder, DecoderResult, Encoding, MACINTOSH, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252,
};
use memchr::memchr2_iter;

use crate::Place;
use crate::cells::Cells;
use crate::error::{Cause, Fault, ReadError};
use crate::limits::LONGEST_TEXT;

pub(crate) const BYTE_ORDER_MARK: char = '\u{FEFF}';
pub(crate) const LINE_ENDS: [char; 2] = ['\r', '\n'];
/// Ctrl-Z, which DOS programs and `copy a+b` put at the end of a file.
pub(crate) const END_OF_FILE_MARK: char = '\u{1A}';

/// The encoding is told from this many bytes, which is the whole of most files.
const FIRST_PIECE: u64 = 64 << 20;
/// The fewest bytes that each later read asks for.
const PIECE: u64 = 4 << 20;

/// Whether [`ReadOptions::encoding`](crate::ReadOptions::encoding) accepts this label: those of the
/// WHATWG Encoding Standard, and common other spellings such as `utf-8-sig` and `latin-1`.
pub fn is_encoding(label: &str) -> bool {
    encoding_named(label).is_some()
}

fn encoding_named(label: &str) -> Option<&'static Encoding> {
    match label
        .to_ascii_lowercase()
        .replace(['-', '_', ' '], "")
        .as_str()
    {
        "utf8" | "utf8sig" | "utf8bom" => Some(UTF_8),
        "utf16" | "utf16le" => Some(UTF_16LE),
        "utf16be" => Some(UTF_16BE),
        "latin1" | "ansi" => Some(WINDOWS_1252),
        "macroman" => Some(MACINTOSH),
        _ => Encoding::for_label_no_replacement(label.as_bytes()),
    }
}

/// Reads a whole text file, in any encoding that a table may have.
pub fn read_text(place: &Place) -> Result<String, ReadError> {
    whole_text(place).map_err(|fault| fault.in_file(&place.to_string()))
}

fn whole_text(place: &Place) -> Result<String, Fault> {
    let stream = TextStream::open(place.open()?.bytes, None, BadBytes::Refuse)?;
    if !stream.is_at_end || stream.text.len() > LONGEST_TEXT {
        return Err(Cause::LongText.into());
    }
    Ok(stream.text)
}

/// What becomes of a NUL, and of a byte that is not valid in the file's encoding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BadBytes {
    Refuse,
    /// Each is a NUL in the text, which [`TextStream::check_bytes`] finds in the row that has it.
    Mark,
}

/// A window on a file's text. The caller drains what it has used, and asks for more.
pub(crate) struct TextStream {
    /// What is decoded and not yet used up.
    pub text: String,
    /// Whether `text` reaches the end of the file.
    pub is_at_end: bool,
    bytes: Box<dyn Read + Send>,
    decoder: Decoder,
    bad_bytes: BadBytes,
}

fn next_piece(bytes: &mut dyn Read, size: u64) -> Result<Vec<u8>, Cause> {
    let mut piece = Vec::new();
    bytes
        .take(size)
        .read_to_end(&mut piece)
        .map_err(Cause::of_read)?;
    Ok(piece)
}

/// Guesses the encoding. The detector rules UTF-8 out at its first bad byte, and every accent would
/// then be garbled. Legacy text is seldom valid UTF-8 by chance, so a file that mostly is counts as
/// UTF-8, and decoding names the line of the bad byte.
fn likely_encoding(bytes: &[u8]) -> &'static str {
    let detected = csv_nose::detect_encoding(bytes);
    if detected.is_utf8 {
        return detected.name;
    }
    let valid: usize = bytes
        .utf8_chunks()
        .map(|chunk| chunk.valid().chars().filter(|c| !c.is_ascii()).count())
        .sum();
    let invalid = bytes
        .utf8_chunks()
        .filter(|chunk| !chunk.invalid().is_empty())
        .count();
    if valid >= invalid {
        UTF_8.name()
    } else {
        detected.name
    }
}

impl TextStream {
    /// Decodes the first piece, in the encoding that `label` names or else in the likeliest. A
    /// byte-order mark outranks both.
    pub fn open(
        mut bytes: Box<dyn Read + Send>,
        label: Option<&str>,
        bad_bytes: BadBytes,
    ) -> Result<Self, Fault> {
        let piece = next_piece(&mut bytes, FIRST_PIECE)?;
        let is_at_end = (piece.len() as u64) < FIRST_PIECE;
        let whole_lines = piece
            .iter()
            .rposition(|&byte| byte == b'\n')
            .filter(|_| !is_at_end)
            .unwrap_or(piece.len());
        let label = label.unwrap_or_else(|| likely_encoding(&piece[..whole_lines]));
        let encoding =
            encoding_named(label).ok_or_else(|| Cause::UnknownEncoding(label.to_owned()))?;
        let mut stream = Self {
            text: String::new(),
            is_at_end,
            bytes,
            decoder: encoding.new_decoder(),
            bad_bytes,
        };
        stream.decode(&piece, 1)?;
        Ok(stream)
    }

    /// Reads more into `text`, which starts at `line`. The text at least doubles, so that a long
    /// row is not parsed again and again.
    pub fn extend(&mut self, line: u64) -> Result<(), Fault> {
        let size = PIECE.max(self.text.len() as u64);
        let piece = next_piece(&mut self.bytes, size)?;
        self.is_at_end = (piece.len() as u64) < size;
        self.decode(&piece, line)
    }

    pub fn encoding(&self) -> &'static Encoding {
        self.decoder.encoding()
    }

    /// Empties the first lines. Their line ends stay, so that later lines keep their numbers.
    pub fn blank_lines(&mut self, count: usize) -> Result<(), Cause> {
        let mut rest = self.text.as_str();
        for _ in 0..count {
            if rest.is_empty() {
                return Err(Cause::SkipsAll(count));
            }
            rest = rest.trim_start_matches(|character| !LINE_ENDS.contains(&character));
            rest = rest.strip_prefix('\r').unwrap_or(rest);
            rest = rest.strip_prefix('\n').unwrap_or(rest);
        }
        let skipped = ..self.text.len() - rest.len();
        self.text.replace_range(skipped, &"\n".repeat(count));
        Ok(())
    }

    /// Drops any Ctrl-Z that ends the file.
    pub fn cut_end_mark(&mut self) {
        if self.is_at_end {
            let length = self.text.trim_end_matches(END_OF_FILE_MARK).len();
            self.text.truncate(length);
        }
    }

    /// Refuses cells that have a [marked](BadBytes::Mark) byte.
    pub fn check_bytes(&self, cells: &Cells) -> Result<(), Cause> {
        if self.bad_bytes == BadBytes::Mark && cells.has_nul() {
            return Err(Cause::BadBytes(self.encoding().name()));
        }
        Ok(())
    }

    /// Adds a piece to `text`, which starts at `line`, and refuses or marks its bad bytes.
    fn decode(&mut self, mut piece: &[u8], line: u64) -> Result<(), Fault> {
        let start = self.text.len();
        let result = loop {
            self.text.reserve(piece.len() + 16);
            let (result, read) = self.decoder.decode_to_string_without_replacement(
                piece,
                &mut self.text,
                self.is_at_end,
            );
            piece = &piece[read..];
            match result {
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(length, _) if self.bad_bytes == BadBytes::Mark => {
                    self.text.extend((0..length).map(|_| '\0'));
                }
                DecoderResult::Malformed(..) | DecoderResult::InputEmpty => break result,
            }
        };
        if self.bad_bytes == BadBytes::Refuse
            && let Some(nul) = self.text[start..].find('\0')
        {
            let lines_before = count_line_ends(&self.text[..start + nul]);
            return Err(Cause::NulByte.at(line + lines_before));
        }
        if result != DecoderResult::InputEmpty {
            let cause = Cause::Undecodable(self.decoder.encoding().name());
            return Err(cause.at(line + count_line_ends(&self.text)));
        }
        Ok(())
    }
}

/// Counts line ends. LF, CRLF and a lone CR each end one line.
pub(crate) fn count_line_ends(text: &str) -> u64 {
    let bytes = text.as_bytes();
    memchr2_iter(b'\n', b'\r', bytes)
        .filter(|&offset| !bytes[offset..].starts_with(b"\r\n"))
        .count() as u64
}
