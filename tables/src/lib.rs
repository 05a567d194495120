//! Reads, writes and reshapes tables as people really save them. Every cell is text, and what it
//! means is the caller's business. This crate knows nothing of record linkage.
//!
//! # Reading
//!
//! A [`Place`] is a path or a URL. [`Reader::open`] tells the format of the file there by its first
//! bytes, unpacks it if need be, and finds the header, guided by [`ReadOptions`]. The [`Reader`]
//! then lends one [`Row`] at a time. It skips what is not data, such as titles and repeated
//! headers, and accounts for those rows in [`RowCounts`]. A file that would lose or shift cells is
//! refused with a [`ReadError`], which names the line and the next step.
//!
//! A table that is already in memory goes through the same `Reader`, as a [`Grid`] of text or as
//! Arrow batches. One table gives the same cells in every format, because typed values are spelt as
//! a person would have typed them: see [`float_text`] and its neighbours. Column names are compared
//! in [`snake_case`], so `ZIP Code` finds `zip_code`.
//!
//! ```
//! use idemlink_tables::{Grid, Reader};
//!
//! let mut grid = Grid::default();
//! grid.put(0, "07030");
//! grid.end_row(2);
//!
//! let mut reader = Reader::of_rows("people", &["ZIP Code".to_owned()], grid);
//! let zip = reader.position("zip_code")?.expect("the column is there");
//! while let Some(row) = reader.next_row()? {
//!     assert_eq!(row.cell(zip), "07030");
//! }
//! # Ok::<(), idemlink_tables::ReadError>(())
//! ```
//!
//! # Writing
//!
//! [`Rows`] is a table whose rows are made on demand. [`write_table`] encodes one in a [`Format`]
//! on all cores, and a [`AtomicFile`] keeps the output hidden until it is complete. [`Reshape`]
//! joins a reader to a writer, to turn a wide table into a long one.
//!
//! # Cargo features
//!
//! All are on by default. Without any, the crate handles only tables of text in memory.
//!
//! | feature | what it adds | needs |
//! |---|---|---|
//! | `arrow` | Arrow batches in and out | |
//! | `files` | local CSV, fixed-width and JSON files, gzip and zip, writing and reshaping | |
//! | `excel` | `.xlsx`, `.xlsb`, `.xls` and `.ods` in, and `.xlsx` out | `files` |
//! | `parquet` | Parquet in and out | `arrow`, `files` |
//! | `remote` | `http(s)://`, `s3://` and `gs://` URLs, and webhooks | `files`, `runtime` |
//! | `sftp` | `sftp://` URLs | `files`, `runtime` |
//! | `ftp` | `ftps://` and `ftp://` URLs | `files` |
//! | `ckan` | publishing to a [`CkanResource`] | `remote` |
//! | `runtime` | [`block_on`] | |
//!
//! With `files`, a file or URL whose feature is off gets an error that names the feature.

// The formats share private helpers and causes of errors, of which a build without some formats
// leaves a few unused. The full build still finds any that no format uses.
#![cfg_attr(
    not(all(
        feature = "excel",
        feature = "parquet",
        feature = "ckan",
        feature = "ftp",
        feature = "sftp"
    )),
    allow(dead_code)
)]

#[cfg(feature = "arrow")]
mod arrow;
mod body;
mod cells;
mod dictionary;
mod error;
#[cfg(feature = "files")]
mod files;
mod formula;
mod header;
mod json_cells;
mod limits;
mod names;
mod options;
mod reader;
mod row_counts;
mod rows;
#[cfg(feature = "runtime")]
mod runtime;
mod secrets;
mod spelling;
mod table_start;
mod unread_row;

pub use crate::cells::{Grid, Row};
pub use crate::dictionary::DictionaryEntry;
pub use crate::error::{ReadError, ReadErrorKind, TransferError, WriteError};
#[cfg(feature = "excel")]
pub use crate::files::excel::{DateStyle, Workbook};
#[cfg(feature = "files")]
pub use crate::files::{
    atomic_file::AtomicFile,
    catalog::CatalogFile,
    ckan_resource::CkanResource,
    csv::CsvRows,
    place::{Listed, Place, upload},
    remote::post_json,
    reshape::{LongRows, Reshape, ReshapeError, Reshaped, Unpivot},
    text::{is_encoding, read_text},
    writer::{Format, write_table},
};
pub use crate::formula::{escape_cell, unescape_cell};
pub use crate::json_cells::json_cells;
pub use crate::names::{snake_case, without_word_breaks};
pub use crate::options::{ColumnNames, FixedColumn, Positions, ReadOptions};
pub use crate::reader::{Label, Reader};
pub use crate::row_counts::{NonRecord, RowCounts, Skipped};
pub use crate::rows::{Kind, Rows};
#[cfg(feature = "runtime")]
pub use crate::runtime::block_on;
pub use crate::secrets::{hide_passwords, hide_secrets_in_rules};
pub use crate::spelling::{binary_text, decimal_text, float_text, short_float_text, time_text};
pub use crate::unread_row::UnreadRow;
