//! Golden values that analysts set.

use serde::{Deserialize, Serialize};

/// One entry of the append-only log of overrides. Of those on one field of a cluster, the latest
/// counts, even if it names an ID that has since merged into the cluster's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Override {
    /// The name of the entity.
    pub entity: String,
    /// The cluster's ID at the time.
    pub id: String,
    /// The name of the field.
    pub field: String,
    /// The golden value as typed, which may be empty. An entry without one ends the override.
    pub value: Option<String>,
    /// Who set it.
    pub author: String,
    /// When it was set, as RFC 3339 in UTC.
    pub time: String,
    /// The author's comment, if any.
    pub note: Option<String>,
}
