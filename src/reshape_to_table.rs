//! `reshape` into a PostgreSQL table.

use idemlink::{Error, InputKind, Result};
use idemlink_store::TargetTable;
use idemlink_tables::{DictionaryEntry, Kind, LongRows, Reshaped};

/// Replaces the table's rows in one transaction, which a bad line of the wide file rolls back.
pub fn write(mut rows: LongRows, table: &TargetTable) -> Result<Reshaped> {
    let columns = Vec::from_iter(rows.header().iter().map(|name| DictionaryEntry {
        name: name.clone(),
        kind: Kind::Text,
        description: None,
    }));
    let mut load = table.begin(&columns)?;
    let mut counts = Reshaped {
        wide_rows: 0,
        long_rows: 0,
    };
    while let Some(long_rows) = rows.next_rows(&mut |cell| load.cell(cell))? {
        load.end_row()?;
        counts.wide_rows += 1;
        counts.long_rows += long_rows;
    }
    // A failed export leaves such a file.
    if counts.wide_rows == 0 {
        let message =
            format!("the wide table has no rows, so {table} is left as it is. Check the file.");
        return Err(Error::input(InputKind::Record, message));
    }
    load.commit()?;
    Ok(counts)
}
