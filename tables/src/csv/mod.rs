//! What is particular to delimited text.

mod formula;
mod layout;
mod split;
mod write;

pub use formula::unescape_cell;
pub(crate) use layout::find_layout;
pub(crate) use split::Splitter;
pub use write::CsvRows;
