//! What a table's columns hold, for a system that types and describes them.

use serde::{Deserialize, Serialize};

use crate::Kind;

/// One column's entry in a data dictionary.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DictionaryEntry {
    /// The column's heading.
    pub name: String,
    /// What its cells hold, unless they are empty.
    pub kind: Kind,
    /// What they mean.
    pub description: Option<String>,
}

impl DictionaryEntry {
    /// The column's type in PostgreSQL, which CKAN's datastore uses too.
    pub fn postgres_type(&self) -> &'static str {
        match self.kind {
            Kind::Text => "text",
            Kind::Count => "int8",
            Kind::Real => "numeric",
            Kind::Date => "date",
        }
    }
}
