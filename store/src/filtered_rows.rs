//! The digests of the rows that failed a `where`. They have a key of their own in `idemlink_meta`, as
//! only a whole run reads them.

use idemlink_records::FilteredRows;

use crate::backend::Backend;
use crate::{Fault, meta};

const KEY: &str = "filtered_rows";

pub(crate) fn load(database: &mut dyn Backend) -> Result<FilteredRows, Fault> {
    match meta::get(database, KEY)? {
        Some(json) => Ok(serde_json::from_str(&json)?),
        None => Ok(FilteredRows::new()),
    }
}

pub(crate) fn save(
    database: &mut dyn Backend,
    stored: &FilteredRows,
    new: &FilteredRows,
) -> Result<(), Fault> {
    if new == stored {
        return Ok(());
    }
    meta::set(database, KEY, serde_json::to_string(new)?)
}
