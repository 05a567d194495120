//! The run of a job with no entity. It has no IDs to keep, so it needs no store: it reads the sources,
//! converts them, and writes the output folder. That folder is all that it knows of the run before.

use std::mem;

use idemlink_records::RunMetadata;
use idemlink_rules::{Guards, Source};

use super::delivery::DeliveryPlan;
use super::folder::{Folder, FolderRun};
use super::freshness::stale_sources;
use super::options::RunOptions;
use super::stopwatch::Stopwatch;
use super::{Job, bad_rows, failure, health};
use crate::Summary;
use crate::clock::now;
use crate::conversion::converted;
use crate::error::{Error, Result};
use crate::files::read_source;
use crate::input::read_sources;
use crate::outcome::Outcome;
use crate::report::number;
use crate::stop::Stop;

impl Job {
    /// Runs a job whose rules have no entity.
    pub(super) fn convert(&self, options: RunOptions) -> Result<Outcome> {
        if options.prior.is_some() || options.prior_run.is_some() {
            return Err(Error::no_entity());
        }
        let folder = self.folder()?;
        if options.dry_run {
            return self.convert_into(folder.as_ref(), options);
        }
        let note_failure = |error: &Error| failure::note(error, None, folder.as_ref());
        let plan = DeliveryPlan::new(self.rules(), options.production).inspect_err(note_failure)?;
        let outcome = self.convert_into(folder.as_ref(), options);
        let mut outcome = outcome.inspect_err(note_failure)?;
        if let Some(plan) = plan {
            outcome.deliveries = plan.carry_out(&outcome, folder.as_ref())?;
        }
        Ok(outcome)
    }

    fn convert_into(&self, folder: Option<&Folder>, options: RunOptions) -> Result<Outcome> {
        let rules = self.rules();
        let never_requested = Stop::default();
        let stop = options.stop.unwrap_or(&never_requested);
        let stopwatch = Stopwatch::new(2 + usize::from(!options.dry_run), options.progress);

        stopwatch.begin("read");
        let mut objections = stale_sources(rules, |source| !options.records.has_source(source))?;
        // A query without a `url` is still put to the database that `store` names.
        let database = self.database()?;
        let read_other = |source: &Source| read_source(rules, source, &database);
        let mut sources = read_sources(rules, options.records, Some(&read_other), &[])?;

        stop.check()?;
        stopwatch.begin("convert");
        let set_aside = mem::take(&mut sources.bad_rows);
        let mut outcome = converted(rules, sources)?;
        outcome.bad_rows = bad_rows::listed(set_aside, &outcome.resolution.state);
        let summary = &mut outcome.resolution.summary;
        if let Some(folder) = folder {
            let last_run = folder.last_written();
            objections.extend(folder.holds_ids());
            objections.extend(shrunk_sources(&rules.job.guards, &last_run, summary));
            summary.run = last_run.run + 1;
        }
        summary.objections = objections;
        bad_rows::object_to_many(summary);
        let warnings = health::warnings(summary, &RunMetadata::default());
        summary.warnings.extend(warnings);
        summary.dry_run = options.dry_run;
        summary.seconds = stopwatch.seconds();
        if options.dry_run {
            return Ok(outcome);
        }
        if !options.force && !summary.objections.is_empty() {
            return Err(Error::Refused(mem::take(&mut summary.objections)));
        }

        stop.check()?;
        stopwatch.begin("save");
        summary.time = Some(now());
        if let Some(folder) = folder {
            outcome.resolution.summary.files = folder.files_of(rules, &outcome)?;
            let staged = folder.stage(&outcome, &[], None)?;
            if !stop.may_commit() {
                return Err(Error::Stopped);
            }
            outcome.resolution.summary.seconds = stopwatch.seconds();
            staged.publish(&outcome.resolution.summary)?;
        }
        Ok(outcome)
    }
}

impl Folder {
    /// Objects if a job with entities wrote this folder. Its tables may be the last copy of its IDs.
    fn holds_ids(&self) -> Option<String> {
        (self.last_run().run > 0 || self.contributing().is_some()).then(|| {
            format!(
                "{} holds the IDs of a job with an entity. This rule file has none, and would \
                 remove those tables. Add the entity again, or choose another output folder.",
                self.path.display()
            )
        })
    }
}

/// Objects to each source that has lost too many records since the folder was last written, as a file
/// that was cut short has.
fn shrunk_sources(guards: &Guards, last_run: &FolderRun, summary: &Summary) -> Vec<String> {
    let mut objections = Vec::new();
    for before in &last_run.sources {
        let mut sources = summary.sources.iter();
        let Some(source) = sources.find(|source| source.name == before.name) else {
            continue;
        };
        let lost = before.records.saturating_sub(source.records);
        if before.records >= guards.min_source_records
            && lost as f64 > guards.max_source_change * before.records as f64
        {
            objections.push(format!(
                "source `{}` has {} records, and had {} in the last run. Check that its file is whole.",
                source.name,
                number(source.records),
                number(before.records)
            ));
        }
    }
    objections
}
