//! Rows that carry a cluster's ID, such as what callers report back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::RecordName;

/// A row of an attached source. It is no record: it names a cluster by its ID, and follows that
/// cluster through merges and splits.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AttachedRow {
    /// The row's values as typed, by field name. A field without a value is left out.
    pub values: BTreeMap<String, Vec<String>>,
    /// The values that the row bars from the golden record, as typed and by field name.
    pub rejects: BTreeMap<String, Vec<String>>,
    /// The IDs that the row carries, by entity name.
    #[serde(rename = "ties")]
    pub carried_ids: BTreeMap<String, AttachedId>,
    /// The IDs of the clusters that the row applied to in the last run, by entity name.
    pub applies: BTreeMap<String, Vec<String>>,
}

/// An ID that an attached row carries, with all that it has come to stand for since.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AttachedId {
    /// The ID as the row gives it.
    pub id: String,
    /// That ID and those that split from it. Each maps to the first run whose merges came after the
    /// row. This is empty until a run has seen the row.
    pub reached: BTreeMap<String, u32>,
    /// The records that held the ID when the row arrived. The row follows them wherever they go.
    pub records: Vec<RecordName>,
    /// The run that first saw the row. It is unknown for a row from a store of format 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_run: Option<u32>,
}

/// What an [`AttachedRow`] says, whichever cluster it is about.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowContent {
    /// As [`AttachedRow::values`].
    pub values: BTreeMap<String, Vec<String>>,
    /// As [`AttachedRow::rejects`].
    pub rejects: BTreeMap<String, Vec<String>>,
}

/// Which clusters an [`AttachedRow`] is about. The rows that came for one ID in one run share this.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowTies {
    /// As [`AttachedRow::carried_ids`].
    #[serde(rename = "ties")]
    pub carried_ids: BTreeMap<String, AttachedId>,
    /// As [`AttachedRow::applies`].
    pub applies: BTreeMap<String, Vec<String>>,
}

impl AttachedRow {
    /// Puts a row together.
    pub fn from_parts(content: RowContent, ties: RowTies) -> Self {
        Self {
            values: content.values,
            rejects: content.rejects,
            carried_ids: ties.carried_ids,
            applies: ties.applies,
        }
    }

    /// Takes a row apart.
    pub fn into_parts(self) -> (RowContent, RowTies) {
        let content = RowContent {
            values: self.values,
            rejects: self.rejects,
        };
        let ties = RowTies {
            carried_ids: self.carried_ids,
            applies: self.applies,
        };
        (content, ties)
    }
}

impl RowTies {
    /// The same IDs as a file gives them, with nothing that a run has learnt.
    pub fn as_given(&self) -> Self {
        let mut given = Self::default();
        for (entity, carried) in &self.carried_ids {
            let carried = AttachedId {
                id: carried.id.clone(),
                ..AttachedId::default()
            };
            given.carried_ids.insert(entity.clone(), carried);
        }
        given
    }
}
