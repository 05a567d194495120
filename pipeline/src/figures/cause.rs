//! The cause of one change to an ID, and its two wordings.

use idemlink_records::{RecordIx, Table};

/// Why a change happened, with the records that show it.
pub(super) struct Cause {
    pub records: Vec<RecordIx>,
    /// What holds now, such as "linked by by_phone".
    finding: String,
    /// What is different from the prior run, if that is known.
    trigger: Option<Trigger>,
}

/// What made the rules find something else than in the prior run.
pub(super) enum Trigger {
    /// This record was edited in the fields with these names.
    Edit(RecordIx, String),
    /// This record is new.
    Arrival(RecordIx),
    /// Anything that concerns no one record, in words.
    Other(String),
}

impl Trigger {
    pub fn other(text: impl Into<String>) -> Self {
        Self::Other(text.into())
    }
}

impl Cause {
    pub fn new(records: impl IntoIterator<Item = RecordIx>, finding: impl Into<String>) -> Self {
        Self {
            records: records.into_iter().collect(),
            finding: finding.into(),
            trigger: None,
        }
    }

    pub fn with_trigger(self, trigger: Option<Trigger>) -> Self {
        Self { trigger, ..self }
    }

    /// The wording for an example in the summary.
    pub fn with_names(&self, table: &Table) -> String {
        self.words(|record| table.name(record).to_string())
    }

    /// The wording that is stored with the change. It names no record and quotes no value, so
    /// neither a renumbering nor an erasure has to rewrite it.
    pub fn without_names(&self) -> String {
        self.words(|_| String::from("a record"))
    }

    fn words(&self, name: impl Fn(RecordIx) -> String) -> String {
        let finding = &self.finding;
        match &self.trigger {
            None => finding.clone(),
            Some(Trigger::Edit(record, fields)) => {
                format!("{finding}: {} was edited in {fields}", name(*record))
            }
            Some(Trigger::Arrival(record)) => format!("{finding}: {} is new", name(*record)),
            Some(Trigger::Other(text)) => format!("{finding}: {text}"),
        }
    }
}
