//! Erases a record. It is a run on the stored records without that one, so no golden value or
//! output keeps a trace.

use idemlink_records::{Audit, Decision, RecordName, State};
use idemlink_store::Store;

use super::options::RunPurpose;
use super::{Job, RunOptions};
use crate::error::{Error, InputKind, Result};
use crate::outcome::Outcome;
use crate::record_names::record_names;

impl Job {
    /// Erases the ids and values of these records, each as `source:record_id`, from the store, its
    /// history and the output folder. Later runs skip them. No source is read or changed.
    pub fn forget(&self, records: &[String], options: RunOptions) -> Result<Outcome> {
        if records.is_empty() {
            let message = "no record was named, so there is nothing to forget.";
            return Err(Error::input(InputKind::Usage, message));
        }
        let names = record_names(self.rules(), records)?;
        self.run_with(options, RunPurpose::Forget(&names))
    }
}

/// Refuses a record that the store has never had, since its name is probably mistyped.
pub(super) fn check_known(
    store: Option<&mut Store>,
    stored: &State,
    decisions: &[Decision],
    record: &RecordName,
) -> Result<()> {
    let is_known = stored.table.find(record).is_some()
        || stored.attached.contains(record)
        || stored.departed.contains_key(record)
        || stored
            .erasures
            .iter()
            .any(|erasure| erasure.is_of(&record.source, &record.id))
        || stored
            .entities
            .iter()
            .any(|entity| entity.histories.contains_key(record))
        || decisions
            .iter()
            .any(|decision| [&decision.a, &decision.b].contains(&record))
        || store.map(|store| is_left_in(store, record)).transpose()? == Some(true);
    if is_known {
        return Ok(());
    }
    let message = format!("the store has no record {record}. Check it against contributing.csv.");
    Err(Error::input(InputKind::UnknownName, message))
}

/// Whether the store's base table or an audit still names a record that has left.
fn is_left_in(store: &mut Store, record: &RecordName) -> Result<bool> {
    let audits = store.audits()?;
    let mut drawn = audits.iter().flat_map(Audit::drawn);
    Ok(drawn.any(|pair| pair.records.contains(record)) || store.has_base_row(record)?)
}

/// Objects if the rules were edited after the prior run, since the edit must not slip in with an
/// erasure.
pub(super) fn changed_rules(stored: &State, outcome: &Outcome) -> Option<String> {
    let changed = outcome.resolution.state.entities.iter().find(|entity| {
        stored
            .entity(&entity.name)
            .is_none_or(|prior| prior.fingerprint != entity.fingerprint)
    })?;
    Some(format!(
        "the rules or the model of `{}` changed since run {}, and would take effect now. \
         Run the job first.",
        changed.name, stored.metadata.run
    ))
}
