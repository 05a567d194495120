//! Delivers exports to other systems, after a run's commit.
//!
//! A [`DeliveryPlan`] is made before the run reads anything. After the commit the exports are put in
//! the [`Outbox`], and each leaves it once its [`Target`] has it. [`Job::deliver`] sends the rest.
//! Both hold the locks of the store and the output folder, as far as the job has those, so that an
//! older run never overwrites a newer one's delivery.

mod outbox;
mod plan;
mod target;

use idemlink_rules::Export;
use idemlink_store::Store;
use idemlink_tables::{DictionaryEntry, Rows};

use self::outbox::{Manifest, Outbox};
pub(super) use self::plan::DeliveryPlan;
use self::target::Target;
use super::Job;
use super::folder::Folder;
use crate::error::{Error, InputKind, Result};
use crate::outcome::{Delivery, Outcome};

impl Job {
    /// Finishes the last run's deliveries, and returns those that it made. It reads no source, and
    /// sends the rows as that run made them.
    ///
    /// `production` must be as it was for that run. So a trial run's rows never reach `to`, and
    /// nothing does without `production`.
    pub fn deliver(&self, production: bool) -> Result<Vec<Delivery>> {
        let Some(plan) = DeliveryPlan::new(self.rules(), production)? else {
            let message = "no export has a `to` or a `test_to`, so there is nothing to deliver.";
            return Err(Error::input(InputKind::Usage, message));
        };
        let Some(folder) = self.folder()? else {
            return Err(needs_run(
                "a job without an output folder keeps no rows to deliver",
            ));
        };
        let has_store = !self.rules().is_conversion();
        let _store_lock = has_store
            .then(|| Ok::<_, Error>(self.location()?.lock()?))
            .transpose()?;
        let _folder_lock = folder.lock()?;
        let outbox = Outbox::of(&folder);
        let mut manifest = self.manifest_of_last_run(&outbox, &folder)?;
        check_purpose(&manifest, production)?;

        let mut parcels = Vec::new();
        for (export, target) in &plan.targets {
            let mut kept = manifest.exports.iter();
            let kept = kept.find(|kept| kept.name == export.name && kept.listed == export.columns);
            let changed =
                |what| needs_run(&format!("{what} `{}` changed since the run", export.name));
            let kept = kept.ok_or_else(|| changed("the export"))?;
            if !kept.is_delivered {
                parcels.push(Parcel {
                    export,
                    target,
                    columns: kept.columns.clone(),
                    rows: outbox
                        .rows(kept)
                        .ok_or_else(|| changed("the kept copy of"))?,
                });
            }
        }
        send_all(&parcels, &mut manifest, Some(&outbox))
    }

    /// Reads the outbox's manifest, if it is from the store's last whole run. An older one may hold
    /// a record that was forgotten since.
    fn manifest_of_last_run(&self, outbox: &Outbox, folder: &Folder) -> Result<Manifest> {
        let (run, time) = self.last_whole_run(folder)?;
        let manifest = outbox.manifest();
        manifest
            .filter(|manifest| manifest.run == run && manifest.time == time)
            .ok_or_else(|| {
                let folder = folder.path.display();
                needs_run(&format!(
                    "{folder} holds nothing that the last run, {run}, left to deliver"
                ))
            })
    }

    /// The number and the time of the last whole run. A job without a store has only its folder to go by.
    fn last_whole_run(&self, folder: &Folder) -> Result<(u32, Option<String>)> {
        if self.rules().is_conversion() {
            let written = folder.last_written();
            return Ok((written.run, written.time));
        }
        let mut store = Store::open(&self.location()?)?.ok_or_else(Error::no_run)?;
        let last_runs = store.read(|reader| reader.whole_runs(0..=u32::MAX, 1))?;
        let &run = last_runs.first().ok_or_else(Error::no_run)?;
        Ok((run, store.time_of(run)?))
    }
}

impl DeliveryPlan<'_> {
    /// Delivers the exports of a run that has been committed.
    pub fn carry_out(&self, outcome: &Outcome, folder: Option<&Folder>) -> Result<Vec<Delivery>> {
        let mut parcels = Vec::new();
        for (export, target) in &self.targets {
            let rows = outcome
                .export(&export.name)
                .expect("a run makes every export");
            let columns = dictionary(outcome, export, &rows);
            parcels.push(Parcel {
                export,
                target,
                columns,
                rows,
            });
        }
        let mut manifest = Manifest {
            run: outcome.summary().run,
            time: outcome.summary().time.clone(),
            is_production: self.is_production,
            exports: Vec::new(),
        };
        let _folder_lock = folder.map(Folder::lock).transpose()?;
        let outbox = folder.map(Outbox::of);
        if let Some(outbox) = &outbox {
            for parcel in &parcels {
                manifest
                    .exports
                    .push(outbox.keep(parcel.export, &parcel.columns, &parcel.rows)?);
            }
            outbox.save(&manifest)?;
        }
        send_all(&parcels, &mut manifest, outbox.as_ref())
    }
}

/// An export's table, with where it is to go.
struct Parcel<'a> {
    export: &'a Export,
    target: &'a Target,
    columns: Vec<DictionaryEntry>,
    rows: Rows<'a>,
}

/// Sends each parcel, whether or not an earlier one failed, and notes each success in the outbox.
fn send_all(
    parcels: &[Parcel],
    manifest: &mut Manifest,
    outbox: Option<&Outbox>,
) -> Result<Vec<Delivery>> {
    let mut deliveries = Vec::new();
    let mut failures = Vec::new();
    for parcel in parcels {
        let name = &parcel.export.name;
        if let Err(failure) = parcel.target.send(&parcel.columns, &parcel.rows) {
            failures.push(format!("`{name}` to {failure}"));
            continue;
        }
        for kept in &mut manifest.exports {
            kept.is_delivered |= kept.name == *name;
        }
        if let Some(outbox) = outbox {
            outbox.save(manifest)?;
        }
        deliveries.push(Delivery {
            export: name.clone(),
            target: parcel.target.to_string(),
            rows: parcel.rows.len(),
        });
    }
    if failures.is_empty() {
        return Ok(deliveries);
    }
    Err(Error::Undelivered {
        run: manifest.run,
        is_production: manifest.is_production,
        failures,
    })
}

/// The type and the description of each of an export's columns.
fn dictionary(outcome: &Outcome, export: &Export, rows: &Rows) -> Vec<DictionaryEntry> {
    let columns = outcome.describe_rows(&export.name, rows).columns;
    let entries = columns.into_iter().map(|column| DictionaryEntry {
        name: column.name,
        kind: column.kind,
        description: column.description,
    });
    entries.collect()
}

fn check_purpose(manifest: &Manifest, production: bool) -> Result<()> {
    let run = manifest.run;
    let message = match (manifest.is_production, production) {
        (true, false) => {
            format!("run {run} was for production. Deliver it with the option `production`.")
        }
        (false, true) => format!(
            "run {run} was a trial, and its rows never go to `to`. \
             Run the job with the option `production`."
        ),
        _ => return Ok(()),
    };
    Err(Error::input(InputKind::Usage, message))
}

fn needs_run(cause: &str) -> Error {
    Error::input(
        InputKind::NeedsRun,
        format!("{cause}. Run the job again, which delivers too."),
    )
}
