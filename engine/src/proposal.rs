//! A decision as an analyst gives it, before it is checked against the rules.

use idemlink_records::{Decision, RecordName, Verdict};
use idemlink_rules::{Rules, suggestion};

use crate::error::{Error, InputKind, Result};
use crate::record_names::record_name;

/// A decision as an analyst gives it, before it is checked. Pass it to
/// [`Job::decide`](crate::Job::decide) or [`Linker::decision`](crate::Linker::decision).
#[derive(Debug, Clone)]
pub struct Proposal {
    /// Whether the records are the same or apart, or an earlier decision on them is undone.
    pub verdict: Verdict,
    /// The name of the entity that the decision is about.
    pub entity: String,
    /// The two records, each as `source:record_id`. In a job with one source, the id alone will do.
    /// [`Job::decide`](crate::Job::decide) takes the IDs of clusters too.
    pub records: [String; 2],
    /// The analyst's reason, which is kept with the decision.
    pub note: Option<String>,
    /// Where the proposal came from, such as a file and line. Error messages start with it.
    pub place: Option<String>,
}

impl Proposal {
    /// Returns the error that refuses this proposal.
    pub(crate) fn refuse(&self, cause: String) -> Error {
        let message = match &self.place {
            Some(place) => format!("{place}: {cause}"),
            None => cause,
        };
        Error::input(InputKind::Decision, message)
    }

    /// Reads the name of one of the two records. An undo may name any source, since that may have
    /// left the rule file after its records were decided.
    fn parse_record(&self, rules: &Rules, text: &str) -> Result<RecordName> {
        record_name(rules, text).or_else(|cause| match RecordName::parse(text) {
            Some(name) if self.verdict == Verdict::Undo => Ok(name),
            _ => Err(self.refuse(cause)),
        })
    }

    /// Checks the entity and the records' names against the rules, and returns the decision.
    pub(crate) fn decision(&self, rules: &Rules, author: &str, time: &str) -> Result<Decision> {
        if rules.entity(&self.entity).is_none() {
            let choices = suggestion(
                &self.entity,
                rules.entities.iter().map(|entity| entity.name.as_str()),
            );
            return Err(self.refuse(format!("unknown entity `{}`; {choices}", self.entity)));
        }
        let a = self.parse_record(rules, &self.records[0])?;
        let b = self.parse_record(rules, &self.records[1])?;
        if a == b {
            return Err(self.refuse(format!("both records are {a}. Name two.")));
        }
        Ok(Decision {
            verdict: self.verdict,
            entity: self.entity.clone(),
            a,
            b,
            author: author.to_owned(),
            time: time.to_owned(),
            note: self.note.clone(),
            circumstances: Default::default(),
            seen: Default::default(),
        })
    }
}
