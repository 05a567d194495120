//! Stands in for the table of a file's rows in a build without the cargo feature `sqlite`.

use idemlink_tables::Grid;

use crate::Fault;
use crate::sqlite::LEFT_OUT;

/// A table for queries over files, which this build cannot make.
pub enum RowsTable {}

#[expect(missing_docs, reason = "no call can reach these")]
impl RowsTable {
    pub fn new() -> Result<Self, Fault> {
        Err(LEFT_OUT)
    }

    pub fn insert(&mut self, _names: &[String], _rows: &Grid) -> Result<(), Fault> {
        match *self {}
    }

    pub fn prepare(&mut self, _sql: &str, _compared: &[String]) -> Result<Vec<String>, Fault> {
        match *self {}
    }

    pub fn run(self, _sql: &str, _take: impl FnMut(Grid) -> bool) -> Result<(), Fault> {
        match self {}
    }
}
