//! Encodes rows as CSV.

use super::formula::{ESCAPE, needs_escape};

const INFALLIBLE: &str = "rows of any length can be written to memory";

/// Rows encoded in memory, as UTF-8 with LF and only the quotes that are needed.
/// The bytes of several can be joined, so that the parts of a table can be encoded in parallel.
#[derive(Debug)]
pub struct CsvRows {
    writer: csv::Writer<Vec<u8>>,
    escaped: String,
}

impl Default for CsvRows {
    fn default() -> CsvRows {
        CsvRows { writer: csv::WriterBuilder::new().flexible(true).from_writer(Vec::new()), escaped: String::new() }
    }
}

impl CsvRows {
    /// Adds a cell to the current row. One that a spreadsheet would run as a formula, or that starts with
    /// an apostrophe, gets a leading apostrophe, which [`unescape_cell`](crate::unescape_cell) takes off.
    pub fn cell(&mut self, text: &str) {
        let text = if needs_escape(text) {
            self.escaped.clear();
            self.escaped.extend([ESCAPE, text]);
            &self.escaped
        } else {
            text
        };
        self.writer.write_field(text).expect(INFALLIBLE);
    }

    /// Ends the current row. The last row needs this too.
    pub fn end_row(&mut self) {
        self.writer.write_record(None::<&[u8]>).expect(INFALLIBLE);
    }

    /// The encoded rows, without a byte-order mark.
    pub fn into_bytes(self) -> Vec<u8> {
        self.writer.into_inner().expect(INFALLIBLE)
    }
}
