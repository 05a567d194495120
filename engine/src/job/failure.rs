//! Leaves word of a run that was refused or failed: in the store, for the review app, and at the top
//! of the last whole run's report. Neither a store nor an output folder is made for that.

use idemlink_store::{Fault, Location, Store, StoreError};

use super::folder::Folder;
use crate::clock::now;
use crate::error::{Error, InputKind, Result};
use crate::report::Failure;

/// Stands for a message that may quote a row which is still in a source after its erasure.
const WITHHELD: &str = "the rules or a source cannot be used. Only the run's log has the message, \
                        as it may quote a record that was forgotten.";

/// Notes that a run ended with this error. The caller should hold the run's lock, so that no erasure
/// comes between. A conversion has no store's `location`.
///
/// Trouble here is ignored, as the error that matters is the run's own.
pub(super) fn note(error: &Error, location: Option<&Location>, folder: Option<&Folder>) {
    if is_no_failure(error) {
        return;
    }
    let mut store = None;
    if let Some(location) = location.filter(|location| !is_out_of_order(location, error)) {
        store = Store::open(location).ok().flatten();
    }
    let failure = Failure {
        time: now(),
        is_refusal: matches!(error, Error::Refused(_)),
        reasons: match error {
            Error::Refused(objections) => objections.clone(),
            _ if may_quote_a_row(error) && has_erasures(store.as_mut(), folder) => {
                vec![without_values(error)]
            }
            _ => vec![error.to_string()],
        },
    };
    if let Some(store) = &mut store {
        let _ = store.add_failure(&failure.time, failure.is_refusal, &failure.reasons);
    }
    if let Some(folder) = folder {
        let _ = folder.edit_report(|report| failure.above(report));
    }
}

/// Whether the caller called the run off, or another run is doing the work.
fn is_no_failure(error: &Error) -> bool {
    match error {
        Error::Store(StoreError { fault, .. }) => matches!(fault, Fault::Busy),
        _ => matches!(error, Error::Stopped | Error::FolderBusy(_)),
    }
}

/// Whether the error shows that the job's own store would keep us waiting, or must not be written.
fn is_out_of_order(location: &Location, error: &Error) -> bool {
    let Error::Store(StoreError { store, fault }) = error else {
        return false;
    };
    *store == location.to_string()
        && matches!(
            fault,
            Fault::Unreachable(_) | Fault::Damaged(_) | Fault::Full | Fault::SharedSession
        )
}

/// Whether the error may have come from reading a row. Forgotten rows are dropped only after that.
fn may_quote_a_row(error: &Error) -> bool {
    match error {
        Error::Input(error) => {
            !matches!(error.kind(), InputKind::NotFound | InputKind::Unreachable)
        }
        _ => matches!(error, Error::Rules(_)),
    }
}

/// What can be kept of an error that may quote a row: only the place in the rule file that it points
/// at. That still tells which source is at fault.
fn without_values(error: &Error) -> String {
    let Error::Rules(error) = error else {
        return String::from(WITHHELD);
    };
    let report = error.to_string();
    let lines = report.lines().map(str::trim_end);
    let excerpt = lines
        .skip_while(|line| !line.trim_start().starts_with("--> "))
        .take_while(|line| !line.trim_start().starts_with("= help"));
    format!("{WITHHELD}\n{}", Vec::from_iter(excerpt).join("\n"))
}

fn has_erasures(store: Option<&mut Store>, folder: Option<&Folder>) -> bool {
    if folder.is_some_and(|folder| folder.last_run().forgotten > 0) {
        return true;
    }
    store.is_some_and(|store| !has_no_erasures(store).unwrap_or(false))
}

fn has_no_erasures(store: &mut Store) -> Result<bool> {
    Ok(store.read(|reader| reader.erasures())?.is_empty())
}
