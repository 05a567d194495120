//! A table in another system's PostgreSQL database, to which rows are delivered.

use std::fmt;

use idemlink_tables::{DictionaryEntry, hide_passwords};

use crate::batch::Batch;
use crate::{Fault, StoreError, postgres};

/// Roughly how much text is sent to the server at a time.
const BYTES_PER_BATCH: usize = 4 << 20;

/// A table that is to take rows, and is made if it is not there. Only its rows are ever changed, so
/// it keeps its grants, views and indexes. It prints without its password.
#[derive(Clone)]
pub struct TargetTable {
    /// The database's URL.
    pub url: String,
    /// `table` or `schema.table`.
    pub name: String,
    /// The columns by which rows are updated in place. If there is none, all rows are replaced.
    pub key: Vec<String>,
    /// Whether an update by key also deletes the rows that were not sent.
    pub deletes_missing: bool,
}

/// Rows on their way into a [`TargetTable`], in one transaction. Dropping it changes nothing.
pub struct TableLoad<'a> {
    table: &'a TargetTable,
    transaction: postgres::Delivery<'a>,
    batch: Batch,
}

impl TargetTable {
    /// Connects, and checks that the table has these columns.
    pub fn begin<'a>(
        &'a self,
        columns: &'a [DictionaryEntry],
    ) -> Result<TableLoad<'a>, StoreError> {
        let transaction = postgres::Delivery::begin(self, columns);
        Ok(TableLoad {
            table: self,
            transaction: transaction.map_err(|fault| self.error(fault))?,
            batch: Batch::default(),
        })
    }

    fn error(&self, fault: Fault) -> StoreError {
        StoreError {
            store: self.to_string(),
            fault,
        }
    }
}

impl fmt::Display for TargetTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the table `{}` of {}",
            self.name,
            hide_passwords(&self.url)
        )
    }
}

impl TableLoad<'_> {
    /// Adds the next cell. An empty one is a null.
    pub fn cell(&mut self, text: &str) {
        self.batch
            .push_text(Some(text).filter(|text| !text.is_empty()));
    }

    /// Says that the cells so far are whole rows, which are sent once there are enough.
    pub fn end_row(&mut self) -> Result<(), StoreError> {
        if self.batch.bytes.len() + self.batch.cells.len() < BYTES_PER_BATCH {
            return Ok(());
        }
        self.send()
    }

    /// Makes all the rows visible at once.
    pub fn commit(mut self) -> Result<(), StoreError> {
        self.send()?;
        self.transaction
            .commit()
            .map_err(|fault| self.table.error(fault))
    }

    fn send(&mut self) -> Result<(), StoreError> {
        let sent = self.transaction.add(std::mem::take(&mut self.batch));
        sent.map_err(|fault| self.table.error(fault))
    }
}
