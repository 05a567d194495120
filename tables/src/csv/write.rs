//! Encodes rows as CSV. The csv crate's writer took four times as long, as it copies a byte at a time.

use super::formula::{ESCAPE, needs_escape};

/// Rows encoded in memory, as UTF-8 with LF and only the quotes that are needed.
/// The bytes of several can be joined, so that the parts of a table can be encoded in parallel.
#[derive(Debug, Default)]
pub struct CsvRows {
    /// A comma follows each cell of the open row.
    bytes: Vec<u8>,
    row_start: usize,
}

const NEEDS_QUOTES: [bool; 256] = {
    let mut table = [false; 256];
    (table[b',' as usize], table[b'"' as usize], table[b'\n' as usize], table[b'\r' as usize]) =
        (true, true, true, true);
    table
};

impl CsvRows {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), row_start: 0 }
    }

    /// Adds a cell to the current row. One that a spreadsheet would run as a formula, or that starts with
    /// an apostrophe, gets a leading apostrophe, which [`unescape_cell`](crate::unescape_cell) takes off.
    #[inline]
    pub fn cell(&mut self, text: &str) {
        let escape = if needs_escape(text) { ESCAPE } else { "" };
        if text.bytes().fold(false, |needs, byte| needs | NEEDS_QUOTES[usize::from(byte)]) {
            self.push_quoted(escape, text);
        } else {
            self.bytes.extend(escape.bytes());
            self.bytes.extend_from_slice(text.as_bytes());
        }
        self.bytes.push(b',');
    }

    fn push_quoted(&mut self, escape: &str, text: &str) {
        self.bytes.push(b'"');
        self.bytes.extend(escape.bytes());
        for piece in text.as_bytes().split_inclusive(|&byte| byte == b'"') {
            self.bytes.extend_from_slice(piece);
            self.bytes.extend(piece.last().filter(|&&last| last == b'"'));
        }
        self.bytes.push(b'"');
    }

    /// Ends the current row. The last row needs this too.
    pub fn end_row(&mut self) {
        self.bytes.truncate(self.row_start.max(self.bytes.len().saturating_sub(1)));
        // Readers skip an empty line.
        self.bytes.extend_from_slice(if self.bytes.len() == self.row_start { b"\"\"\n" } else { b"\n" });
        self.row_start = self.bytes.len();
    }

    /// The encoded rows, without a byte-order mark.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}
