//! Tells a webhook that a run failed. A notice leaves the machine, so it quotes no error: one may
//! hold a record's value.

use std::path::Path;

use idemlink_store::{Fault, StoreError};
use idemlink_tables::{Place, post_json, read_text};

use crate::error::Error;

/// A message for the webhook of `[job] notify`, which says that a run failed or was refused.
#[derive(Debug, Clone)]
pub struct Notice {
    /// The webhook's URL, or why its variables could not be expanded.
    url: Result<String, String>,
    text: String,
}

/// Says what happened to the job, as the end of a sentence.
fn cause(error: &Error, quotes_objections: bool) -> String {
    let cause = match error {
        Error::Refused(objections) if quotes_objections => {
            // An objection that quotes a record or a value does so below its first line.
            let first_lines: Vec<&str> = objections
                .iter()
                .filter_map(|objection| objection.lines().next())
                .collect();
            return format!(
                "was refused, and nothing changed:\n• {}",
                first_lines.join("\n• ")
            );
        }
        Error::Refused(_) => "was refused by a guard",
        Error::Rules(_) => "failed: the rule file is wrong, or does not fit the data",
        Error::Input(_) => "failed: a source, a prior table or a decision cannot be used",
        Error::Store(StoreError {
            fault: Fault::Busy, ..
        }) => "was refused: another run holds the store",
        Error::Store(StoreError {
            fault: Fault::Unreachable(_),
            ..
        }) => "failed: a database could not be reached",
        Error::Store(StoreError {
            fault: Fault::Full, ..
        }) => "failed: the store's disk is full",
        Error::Store(StoreError {
            fault: Fault::Unwiped(_),
            ..
        }) => "stored its run and wrote its outputs, but could not finish an erasure",
        Error::FolderBusy(_) => "was refused: another run is writing the output folder",
        Error::Store(_) => "failed: the store cannot be used",
        Error::Undelivered { .. } => "stored its run, but could not deliver an export",
        Error::Stopped => "was stopped",
        Error::Output { .. } => "failed: an output could not be written",
    };
    format!("{cause}. Its log has the cause and the next step.")
}

impl Notice {
    /// Writes the notice for an error. Returns `None` if the rule file names no webhook. The file
    /// need not be valid otherwise, since a bad edit may be the cause.
    ///
    /// Set `had_prior` if the run adopted a prior table. Its objections may then name records, so
    /// they are left out.
    pub fn of_failure(rule_file: &Path, error: &Error, had_prior: bool) -> Option<Self> {
        let rule_text = read_text(&Place::Path(rule_file.to_owned())).ok()?;
        let url = idemlink_rules::webhook_of(&rule_text)?
            .expand(|name| std::env::var(name).ok(), str::to_owned)
            .map_err(|problem| problem.message);
        let cause = cause(error, !had_prior);
        // Slack reads these three characters as markup.
        let text = format!("The Idemlink job {} {cause}", rule_file.display())
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        Some(Self { url, text })
    }

    /// Posts the notice, and tries again while the webhook is busy or out of reach. An error gives
    /// the reason but not the URL, which is a secret.
    pub fn send(&self) -> Result<(), String> {
        post_json(
            self.url.as_ref()?,
            serde_json::json!({ "text": self.text }).to_string(),
        )
    }
}
