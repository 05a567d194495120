//! Reads the name of a record as a user types it.

use idemlink_records::RecordName;
use idemlink_rules::{Rules, suggestion};

use crate::error::{Error, InputKind};

/// Reads `source:record_id`. In a job with one source, the id alone will do.
pub(crate) fn record_name(rules: &Rules, text: &str) -> Result<RecordName, String> {
    match (RecordName::parse(text), rules.sources.as_slice()) {
        (Some(name), sources) if sources.is_empty() || rules.source(&name.source).is_some() => {
            Ok(name)
        }
        (Some(name), sources) => {
            let choices = suggestion(
                &name.source,
                sources.iter().map(|source| source.name.as_str()),
            );
            Err(format!(
                "unknown source `{}` in {name}; {choices}",
                name.source
            ))
        }
        (None, [only]) if !text.trim().is_empty() => Ok(RecordName::new(&only.name, text.trim())),
        (None, _) => Err(format!(
            "`{text}` names no record. Write it as source:record_id."
        )),
    }
}

/// Reads the names of several records, each as `source:record_id`.
pub fn record_names(rules: &Rules, texts: &[String]) -> crate::Result<Vec<RecordName>> {
    let names = texts.iter().map(|text| record_name(rules, text));
    let names: Result<_, _> = names.collect();
    names.map_err(|cause| Error::input(InputKind::UnknownName, cause))
}
