//! What is particular to delimited text.

mod escapes;
mod formula;
mod layout;
mod parser;
mod quotes;
mod read;
mod write;

pub use formula::unescape_cell;
pub(crate) use read::CsvSource;
pub use write::CsvRows;
