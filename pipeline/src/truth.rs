//! Known answers, which a run is scored against and a model may learn from.

use std::collections::BTreeMap;

use idemlink_records::{Interner, RecordName, Table};

use crate::error::{Error, InputKind, Result};

/// The true clusters of some records.
pub struct Truth {
    /// Where the labels are from, for messages.
    pub place: String,
    /// The labels of each entity that has any, by its name.
    pub labels: BTreeMap<String, Labels>,
}

impl Truth {
    /// The label of each of a table's records, if the truth has labels for this entity.
    pub(crate) fn clusters(&self, entity: &str, table: &Table) -> Result<Option<Vec<Option<u32>>>> {
        let Some(labels) = self.labels.get(entity) else {
            return Ok(None);
        };
        let mut clusters = vec![None; table.len()];
        for (name, &label) in &labels.of_record {
            if let Some(record) = table.find(name) {
                clusters[record] = Some(label);
            }
        }
        if clusters.iter().all(Option::is_none) {
            return Err(no_known_records(labels, &self.place));
        }
        Ok(Some(clusters))
    }
}

/// A label for each record, equal for the records of one thing.
#[derive(Default)]
pub struct Labels {
    /// The distinct labels.
    pub names: Interner,
    /// Each labelled record, with its label's position in `names`.
    pub of_record: BTreeMap<RecordName, u32>,
}

/// The error for a truth that labels no record of the run.
pub(crate) fn no_known_records(truth: &Labels, place: &str) -> Error {
    let first = truth.of_record.keys().next();
    let example = first.map_or_else(String::new, |name| format!(", such as {name},"));
    let message = format!(
        "{place}: none of its labelled records{example} is in the sources. Check its `source` and \
         `record_id` columns."
    );
    Error::input(InputKind::UnknownName, message)
}
