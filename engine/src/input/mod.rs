//! From the rows of tables to the records of sources. It opens no file: the tables come from a
//! program, or from `files`.

pub(crate) mod bad_rows;
#[cfg_attr(not(feature = "arrow"), path = "no_batches.rs")]
mod batches;
mod blocks;
mod builder;
mod mapping;
pub(crate) mod name_columns;
mod notations;
#[cfg(feature = "arrow")]
pub(crate) mod prior_batches;
pub(crate) mod prior_table;
mod records;
pub(crate) mod row_counts;
mod source_reader;
mod sources;

#[cfg(feature = "arrow")]
pub(crate) use batches::read_record_ids;
#[cfg(feature = "arrow")]
pub use batches::{SourcePortion, read_portion};
pub use builder::{BadRow, SourceBuilder};
pub use mapping::{column_names, copy_id};
pub use notations::{ColumnEvidence, check_columns};
pub use records::Records;
pub(crate) use sources::Sources;
pub use sources::check_fields;
pub(crate) use sources::read_sources;
#[cfg(feature = "job")]
pub(crate) use {
    batches::{Batch, read_batch_updates},
    builder::whole_number,
    mapping::wanted_columns,
    source_reader::{NewRows, ReadSource, SourceReader},
};

use idemlink_rules::suggestion;
use idemlink_tables::Reader;

use crate::error::{Error, InputKind, Result};

/// Returns the position of a column that a table of a fixed form must have.
pub(crate) fn required_column(reader: &Reader, name: &str) -> Result<usize> {
    reader.position(name)?.ok_or_else(|| {
        let choices = suggestion(name, reader.header().iter().map(String::as_str));
        Error::input(
            InputKind::Column,
            format!(
                "{}: there is no column `{name}`; {choices}",
                reader.place(reader.header_line())
            ),
        )
    })
}
