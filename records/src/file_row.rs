//! What a source's file last gave for a record that was since updated or deleted between runs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::RecordName;

/// The file rows of all records that are newer than their file.
pub type FileRows = BTreeMap<RecordName, FileRow>;

/// A digest of each cell of a row, by the name of its field. It is empty if the file never had the
/// record.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileRow(pub BTreeMap<String, u64>);

impl FileRow {
    /// Returns whether two rows agree in every field that both have. So a new field in the rule file
    /// makes no row count as changed.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let cells = self.0.iter();
        let mut shared = cells
            .filter_map(|(field, digest)| Some(other.0.get(field)? == digest))
            .peekable();
        shared.peek().is_some() && shared.all(|is_equal| is_equal)
    }
}
