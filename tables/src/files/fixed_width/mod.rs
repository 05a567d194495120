//! Reads text whose columns are known by their positions. `read` cuts lines into cells, `positions`
//! finds where a position lies in a line with accents, and `decimals` puts implied points in.
//! `detect` recognizes such a file when it comes without a layout.

mod decimals;
mod detect;
mod positions;
mod read;

pub(crate) use detect::looks_fixed_width;
pub(crate) use read::FixedWidthSource;
