//! Reads and writes tables as people really save them. Every cell is text; what it means is the caller's business.
//!
//! A [`Reader`] finds the header, skips what is not data, and refuses a file that would lose or shift cells.
//! [`CsvRows`] encodes rows that are safe to open in a spreadsheet.

mod cells;
mod csv;
mod error;
mod file;
mod header;
mod names;
mod reader;
mod text;
mod writer;

pub use crate::csv::{CsvRows, unescape_cell};
pub use crate::error::ReadError;
pub use crate::names::snake_case;
pub use crate::reader::{ReadOptions, Reader, Row, read_text};
pub use crate::text::is_encoding;
pub use crate::writer::{Rows, write_csv};
