//! What a source's file last gave for a record that was since updated or deleted between runs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::RecordName;

/// The file rows of all records that are newer than their file.
pub type FileRows = BTreeMap<RecordName, FileRow>;

/// By upsert source, short digests of the rows of its last file that failed its `where`, sorted. They
/// hold no names, as those rows are no records.
pub type FilteredRows = BTreeMap<String, Vec<u32>>;

/// The digests of each cell of a row, as typed and as cleaned, by the name of its field. It is empty if
/// the file never gave the record.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileRow(pub BTreeMap<String, [u64; 2]>);

impl FileRow {
    /// Returns whether two rows agree in every field that both have, as typed or as cleaned. So neither
    /// a new field, nor other cleaning, nor a spreadsheet's way of writing dates makes a row count as
    /// changed.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let cells = self.0.iter();
        let mut shared = cells
            .filter_map(|(field, digests)| Some((digests, other.0.get(field)?)))
            .peekable();
        shared.peek().is_some()
            && shared.all(|(own, other)| own[0] == other[0] || own[1] == other[1])
    }
}
