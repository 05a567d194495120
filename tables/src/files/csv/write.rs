//! Encodes rows as CSV. csv-core says which cells need quotes, and escapes them.
//!
//! Other cells are copied straight to the output: by way of its `Writer::field`, a table took 1.7
//! times as long.

use std::io::Write;
use std::ops::Range;

use crate::WriteError;
use crate::files::writer::{Batch, ROWS_PER_TASK, Sink};
use crate::formula::escape_cell;

/// A guess at the size of a cell, from which a buffer gets its first capacity.
const BYTES_PER_CELL: usize = 12;

/// Rows encoded in memory, as UTF-8 with LF and only the quotes that are needed.
/// The bytes of several can be joined, so that the parts of a table can be encoded in parallel.
#[derive(Debug, Default)]
pub struct CsvRows {
    writer: csv_core::Writer,
    bytes: Vec<u8>,
    row_start: usize,
    is_in_row: bool,
}

impl CsvRows {
    /// Starts with memory for this many bytes of CSV.
    pub fn with_capacity(bytes: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(bytes),
            ..Self::default()
        }
    }

    /// Adds a cell to the current row. One that a spreadsheet would run as a formula, or that
    /// starts with an apostrophe, gets a leading apostrophe, which
    /// [`unescape_cell`](crate::unescape_cell) takes off.
    #[inline]
    pub fn cell(&mut self, text: &str) {
        self.field(escape_cell(text).as_bytes())
    }

    #[inline]
    fn field(&mut self, text: &[u8]) {
        if std::mem::replace(&mut self.is_in_row, true) {
            self.bytes.push(self.writer.get_delimiter());
        }
        if self.writer.should_quote(text) {
            self.quoted_field(text)
        } else {
            self.bytes.extend_from_slice(text)
        }
    }

    fn quoted_field(&mut self, text: &[u8]) {
        let quote = self.writer.get_quote();
        let start = self.bytes.len();
        // At worst every byte is doubled. The filling leaves a quote on either side of what is
        // written.
        self.bytes.resize(start + 2 * text.len() + 2, quote);
        let (_, _, written) =
            csv_core::quote(text, &mut self.bytes[start + 1..], quote, quote, true);
        self.bytes.truncate(start + written + 2);
    }

    /// Ends the current row. The last row needs this too.
    pub fn end_row(&mut self) {
        // Readers skip an empty line.
        if self.bytes.len() == self.row_start {
            self.quoted_field(b"");
        }
        self.bytes.push(b'\n');
        self.row_start = self.bytes.len();
        self.is_in_row = false;
    }

    /// The encoded rows, without a byte-order mark.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}

pub(crate) struct CsvSink<W> {
    out: W,
}

impl<W: Write> CsvSink<W> {
    /// Starts a CSV file by writing its header.
    pub fn new(mut out: W, names: &[String]) -> Result<Self, WriteError> {
        let mut header = CsvRows::default();
        for name in names {
            header.cell(name);
        }
        header.end_row();
        out.write_all(&header.into_bytes())?;
        Ok(Self { out })
    }
}

impl<W: Write + Send> Sink for CsvSink<W> {
    fn write(&mut self, batch: &Batch) -> Result<(), WriteError> {
        batch.encode(
            ROWS_PER_TASK,
            |units| encode_rows(batch, units),
            |bytes| Ok(self.out.write_all(&bytes)?),
        )
    }
}

fn encode_rows(batch: &Batch, units: Range<usize>) -> Vec<u8> {
    let cells = units.len() * batch.rows_per_unit * batch.width;
    let mut rows = CsvRows::with_capacity(cells * BYTES_PER_CELL);
    for unit in units {
        batch.visit(unit, |column, text| {
            rows.cell(text);
            if column + 1 == batch.width {
                rows.end_row();
            }
        });
    }
    rows.into_bytes()
}
