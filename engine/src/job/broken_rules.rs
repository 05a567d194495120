//! Notes a run that could not even start, because its rule file has an error.

use std::path::Path;

use idemlink_rules::{Rules, job_settings_of};
use idemlink_tables::read_text;

use super::{Job, failure};
use crate::error::Error;
use crate::linker::Linker;

/// Valid rules to carry the broken file's `[job]`, which says where its store and its folder are.
const STAND_IN: &str = "fields.a = 'exact'\nentities.a_thing.match.by_a = 'same(a)'";

impl Job {
    /// Notes that a run failed because [`open`](Self::open) gave this error, just as
    /// [`run`](Self::run) notes its own. `store` and `output` take the place of the rule file's.
    ///
    /// It does nothing if the file is too broken to tell where those are.
    pub fn note_broken_rules(
        path: &Path,
        error: &Error,
        store: Option<&str>,
        output: Option<&Path>,
    ) {
        let Some(mut job) = Self::with_settings_of(path) else {
            return;
        };
        if let Some(store) = store {
            job = job.with_store(store);
        }
        if let Some(output) = output {
            job = job.with_output(output);
        }
        if let Ok(location) = job.location()
            && let Ok(folder) = job.folder()
            && let Ok(_lock) = location.lock()
        {
            failure::note(error, Some(&location), folder.as_ref());
        }
    }

    /// A job that has nothing of a rule file but its path and its `[job]`.
    fn with_settings_of(path: &Path) -> Option<Self> {
        let text = read_text(&path.into()).ok()?;
        let mut rules = Rules::parse(STAND_IN, STAND_IN, path).ok()?;
        rules.job = job_settings_of(&text)?;
        Some(Self {
            linker: Linker {
                rules,
                portable: String::new(),
            },
            store: None,
            output: None,
        })
    }
}
