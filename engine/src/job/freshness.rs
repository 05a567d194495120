//! The guard of `max_age`. Without it, a file that nobody refreshed looks like a source in which
//! nothing changed.

use std::time::SystemTime;

use idemlink_rules::{Origin, Rules};

use crate::error::Result;
use crate::files::source_files;

/// Returns an objection for each source that is read and whose newest file is too old.
pub(super) fn stale_sources(rules: &Rules, is_read: impl Fn(&str) -> bool) -> Result<Vec<String>> {
    let mut objections = Vec::new();
    for source in rules.all_sources().filter(|source| is_read(&source.name)) {
        let (Some((limit, limit_as_typed)), Origin::Files(template)) =
            (&source.max_age, &source.origin)
        else {
            continue;
        };
        let times = source_files(rules, source, template)?
            .iter()
            .map(|file| file.modified())
            .collect::<Result<Vec<_>, _>>()?;
        let age = times
            .into_iter()
            .max()
            .and_then(|newest| SystemTime::now().duration_since(newest).ok());
        objections.extend(age.filter(|age| age > limit).map(|age| {
            format!(
                "the file of source `{}` is {:.1} hours old, and its `max_age` is \
                 {limit_as_typed}. Check what delivers it.",
                source.name,
                age.as_secs_f64() / 3600.0
            )
        }));
    }
    Ok(objections)
}
