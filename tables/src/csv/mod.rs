//! What is particular to delimited text.

mod formula;
mod layout;
mod read;
mod split;
mod write;

pub use formula::unescape_cell;
pub(crate) use read::CsvSource;
pub use write::CsvRows;
