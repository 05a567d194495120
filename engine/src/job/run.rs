//! A job's run, in five steps:
//!
//! 1. **Load** the prior run's state from the store, on a second thread.
//! 2. **Read** the sources meanwhile.
//! 3. **Resolve** the records into clusters with IDs and golden records.
//! 4. **Judge** the outcome, by gathering the guards' objections. A dry run ends here.
//! 5. **Save** it to the store and the output folder.
//!
//! [`Runner::take_steps`] has the order. Nothing is stored or published before the last step. A run
//! that does not get through it leaves only a note of that.

use std::path::Path;
use std::sync::Mutex;
use std::{mem, thread};

use idemlink_pipeline::continuity::follow::Differences;
use idemlink_pipeline::evaluation::Evaluation;
use idemlink_pipeline::history::History;
use idemlink_pipeline::intake::file_rows::{AheadOfFiles, RowDigester};
use idemlink_pipeline::intake::{Import, stored_sources};
use idemlink_records::{Audit, Decision, Table};
use idemlink_rules::{Mode, Rules, Source};
use idemlink_store::{Location, Store, StoredState};

use super::delivery::DeliveryPlan;
use super::folder::Folder;
use super::freshness::stale_sources;
use super::options::{RunOptions, RunPurpose};
use super::prior_run::PriorRun;
use super::resume::{Resumed, Resumption};
use super::save::Saver;
use super::stopwatch::Stopwatch;
use super::{Job, bad_rows, failure, forget, health};
use crate::error::{Error, InputKind, Result};
use crate::files::{read_prior, read_source, read_truth};
use crate::incremental::index_whole_run;
use crate::input::row_counts::set_row_counts;
use crate::input::{Records, Sources, read_sources};
use crate::linker::Linker;
use crate::outcome::Outcome;
use crate::stop::Stop;
use crate::threads::{self, with_workers};
use crate::whole_run::{WholeRun, prior_preparer};

impl Job {
    /// Reads the sources, links their records, and saves the results to the store and the output
    /// folder. The store takes all of the run or none of it.
    ///
    /// A run that looks like an accident fails with [`Error::Refused`], unless it is
    /// [forced](RunOptions::force). A dry run lists the objections in its summary instead, and is
    /// refused only for a rule that is over its budget or sources that its store cannot take.
    ///
    /// A run that is refused or fails is [noted](crate::inspect::Inspector::failed_runs) in the
    /// store and at the top of `report.html`, where those exist.
    ///
    /// If the rules have no entity, the run only writes their exports, and uses no store.
    ///
    /// After the commit, it delivers the exports that have a target. If that fails, the error is
    /// [`Error::Undelivered`], and [`deliver`](Self::deliver) tries again.
    pub fn run(&self, options: RunOptions) -> Result<Outcome> {
        if self.rules().is_conversion() {
            return self.convert(options);
        }
        self.run_with(options, RunPurpose::Link)
    }

    /// Scores the clusters that a run would give now against a file of true labels. Returns one
    /// evaluation for each entity that the file has labels for. Nothing is saved.
    pub fn evaluate(
        &self,
        truth: impl AsRef<Path>,
        options: RunOptions,
    ) -> Result<Vec<Evaluation>> {
        let truth = read_truth(self.rules(), &truth.as_ref().into())?;
        let options = RunOptions {
            dry_run: true,
            skip_golden: true,
            ..options
        };
        let outcome = self.run_with(options, RunPurpose::Evaluate(&truth))?;
        Ok(outcome.evaluations)
    }

    pub(super) fn run_with(&self, mut options: RunOptions, purpose: RunPurpose) -> Result<Outcome> {
        let records = mem::take(&mut options.records);
        let adopt = mem::take(&mut options.adopt);
        let rules = self.rules();
        let never_requested = Stop::default();
        let runner = Runner {
            linker: self.linker(),
            rules,
            location: self.location()?,
            folder: self.folder()?,
            purpose,
            options: &options,
            stop: options.stop.unwrap_or(&never_requested),
            stopwatch: Stopwatch::new(stage_count(rules, options.dry_run), options.progress),
        };
        runner.run(records, adopt)
    }
}

/// What stays the same through all the steps of one run.
struct Runner<'a> {
    linker: &'a Linker,
    /// The linker's rules.
    rules: &'a Rules,
    /// Where the store is.
    location: Location,
    /// There is none under `output = false`.
    folder: Option<Folder>,
    purpose: RunPurpose<'a>,
    /// The caller's options. Their `records` and `adopt` are passed to [`Self::run`] instead.
    options: &'a RunOptions<'a>,
    stop: &'a Stop,
    stopwatch: Stopwatch<'a>,
}

/// What was loaded from the store. It is empty if there is no store yet.
#[derive(Default)]
struct Loaded {
    stored: StoredState,
    decisions: Vec<Decision>,
    audits: Vec<Audit>,
    /// Set if some records' values were left in the store, to be fetched only where they changed.
    is_partial: bool,
}

impl Runner<'_> {
    fn run(&self, records: Records, adopt: Records) -> Result<Outcome> {
        self.stopwatch.begin("read");
        // A dry run takes no lock, so that it holds up no real run.
        if self.options.dry_run {
            return self.take_steps(records, adopt);
        }
        let locked = self.location.lock().map_err(Error::from);
        let _lock = locked.inspect_err(|error| self.note_failure(error))?;
        let plan = self.plan_deliveries();
        let plan = plan.inspect_err(|error| self.note_failure(error))?;
        let outcome = self.take_steps(records, adopt);
        let mut outcome = outcome.inspect_err(|error| self.note_failure(error))?;
        if let Some(plan) = plan {
            outcome.deliveries = plan.carry_out(&outcome, self.folder.as_ref())?;
        }
        Ok(outcome)
    }

    /// Only a plain run delivers.
    fn plan_deliveries(&self) -> Result<Option<DeliveryPlan<'_>>> {
        match self.purpose {
            RunPurpose::Link => DeliveryPlan::new(self.rules, self.options.production),
            RunPurpose::Train(_) | RunPurpose::Evaluate(_) | RunPurpose::Forget(_) => Ok(None),
        }
    }

    /// Only a plain run is noted. The error of a `forget` would name the record.
    fn note_failure(&self, error: &Error) {
        if matches!(self.purpose, RunPurpose::Link) {
            failure::note(error, Some(&self.location), self.folder.as_ref());
        }
    }

    fn take_steps(&self, records: Records, adopt: Records) -> Result<Outcome> {
        let options = self.options;
        let stale_objections = stale_sources(self.rules, |source| {
            self.purpose.reads_sources() && !records.has_source(source)
        })?;

        // Load and read.
        let mut store = Store::open(&self.location)?;
        let adopted = adopt.into_import(true)?;
        let prior_path = options.prior.as_deref();
        let folder = self.folder.as_ref();
        let mut resumption = Resumption::new(self.rules, folder, store.as_mut(), prior_path)?;
        let has_import = prior_path.is_some() || adopted.is_some();
        let prior_run = self.load_prior_run(store.as_mut(), has_import)?;
        let (mut loaded, sources) =
            self.load_while_reading(store.as_mut(), &resumption, has_import, records)?;
        let mut import = match prior_path {
            Some(path) => Some(read_prior(self.rules, &path.into())?),
            None => adopted,
        };

        // Work out the history that the run starts from.
        resumption.advance_counters(&mut loaded.stored.state.metadata, import.as_mut());
        let state = &loaded.stored.state;
        let to_forget = self.purpose.records_to_forget();
        for record in to_forget {
            forget::check_known(store.as_mut(), state, &loaded.decisions, record)?;
        }
        let mut resumed =
            resumption.resume(state, &loaded.decisions, to_forget, import.as_ref())?;
        if let Some(prior_run) = prior_run {
            import = Some(prior_run.into_import(&mut resumed.history));
        }
        let history = &resumed.history;
        let sources = sources.unwrap_or_else(|| Sources {
            tables: stored_sources(self.rules, &history.state),
            ..Sources::default()
        });

        // Resolve, judge and save.
        let resolved = self.resolve(store.as_mut(), &loaded, history, import.as_ref(), sources);
        let mut outcome = match resolved {
            Err(error) if !has_import && !options.force => {
                return Err(resumption.blame_lagging_store(&self.location, error));
            }
            resolved => resolved?,
        };
        self.judge(
            &mut outcome,
            stale_objections,
            &resumption,
            &resumed,
            has_import,
        );
        outcome.resolution.summary.seconds = self.stopwatch.seconds();
        outcome.add_estimates(loaded.audits.clone());
        if options.dry_run {
            outcome.resolution.summary.dry_run = true;
        } else {
            self.save(store, &loaded, &mut outcome)?;
        }
        Ok(outcome)
    }

    /// Loads the earlier IDs that the option `prior_run` asks for, if it is set.
    fn load_prior_run(
        &self,
        store: Option<&mut Store>,
        has_import: bool,
    ) -> Result<Option<PriorRun>> {
        let Some(run) = self.options.prior_run else {
            return Ok(None);
        };
        if has_import {
            let message = "a run takes its IDs from a prior table or from the option `prior_run`, \
                           and not from both. Leave one out.";
            return Err(Error::input(InputKind::Usage, message));
        }
        PriorRun::load(store, run).map(Some)
    }

    /// Loads the store on a second thread while this one reads the sources. If both fail, the
    /// store's error is the one returned.
    fn load_while_reading(
        &self,
        mut store: Option<&mut Store>,
        resumption: &Resumption,
        has_import: bool,
        records: Records,
    ) -> Result<(Loaded, Option<Sources>)> {
        let needs_all_values = has_import
            || self.options.prior_run.is_some()
            || !self.purpose.reads_sources()
            || resumption.needs_all_values();
        // Without the lock, another run could commit before the changed values are fetched.
        if self.options.dry_run
            && !needs_all_values
            && let Some(store) = &mut store
        {
            store.freeze()?;
        }
        let rules = self.rules;
        thread::scope(|scope| {
            let loading = scope.spawn(move || match store {
                Some(store) => with_workers(|| load(store, rules, needs_all_values)),
                None => Ok(Loaded::default()),
            });
            let sources = self.read(resumption, records);
            let loaded = threads::join(loading)?;
            Ok((loaded, sources?))
        })
    }

    /// Reads every source, from `records` if it is there. Returns `None` for a run on the stored
    /// records.
    fn read(&self, resumption: &Resumption, records: Records) -> Result<Option<Sources>> {
        if !self.purpose.reads_sources() {
            return Ok(None);
        }
        let rules = &resumption.rules_for_reading();
        let location = &self.location;
        let read_other = |source: &Source| read_source(rules, source, location);
        read_sources(
            rules,
            records,
            Some(&read_other),
            &resumption.updated_fields,
        )
        .map(Some)
    }

    /// Runs the pipeline. It uses the store only to fetch the prior values of changed records.
    fn resolve(
        &self,
        store: Option<&mut Store>,
        loaded: &Loaded,
        history: &History,
        import: Option<&Import>,
        mut sources: Sources,
    ) -> Result<Outcome> {
        // The pipeline may compare on another thread.
        let store = store.map(Mutex::new);
        let compare_in_store = |prior: &Table, table: &Table| {
            let store = store
                .as_ref()
                .expect("only a run with a store compares there");
            let mut store = store.lock().expect("only this takes the lock");
            Ok(Differences {
                prior_places: table.places_in(prior),
                previous: store.previous_versions(&loaded.stored, table)?,
            })
        };
        let begin_stage = |stage: &str| self.begin_stage(stage);

        let mut run = WholeRun::new(self.rules, history);
        run.import = import;
        run.is_forced = self.options.force;
        run.begin_stage = &begin_stage;
        if loaded.is_partial {
            run.compare = &compare_in_store;
        }
        match self.purpose {
            RunPurpose::Train(truth) => run.retraining = Some(truth),
            RunPurpose::Evaluate(truth) => run.truth = Some(truth),
            RunPurpose::Link | RunPurpose::Forget(_) => {}
        }
        if self.options.dry_run && self.options.skip_golden {
            let exports = &self.rules.exports;
            run.golden_entities
                .retain(|&entity| exports.iter().any(|export| export.entity == Some(entity)));
        }

        let ahead = self.purpose.reads_sources().then(|| {
            let digester = RowDigester {
                rules: self.rules,
                preparer: &prior_preparer(self.rules, history),
            };
            AheadOfFiles::after_files(digester, &history.state, &mut sources.tables)
        });
        bad_rows::keep_stored_versions(self.rules, &history.state, &mut sources);
        let mut outcome = run.resolve(history, sources.tables)?;
        outcome.bad_rows = bad_rows::listed(sources.bad_rows, &history.state);
        if let Some(ahead) = ahead {
            ahead.note_in(self.rules, &mut outcome.resolution.state);
        }
        set_row_counts(&mut outcome.resolution.summary, sources.row_counts);
        Ok(outcome)
    }

    /// Adds the objections that only a job can have to those of the pipeline, and then says what
    /// forcing the run would lose, and what else is worth a look.
    fn judge(
        &self,
        outcome: &mut Outcome,
        stale_objections: Vec<String>,
        resumption: &Resumption,
        resumed: &Resumed,
        has_import: bool,
    ) {
        let start = &resumed.history.state;
        outcome
            .resolution
            .summary
            .objections
            .extend(stale_objections);
        bad_rows::object_to_many(&mut outcome.resolution.summary);
        resumption.object_to_lag(&self.location, start, outcome, has_import);
        if !self.purpose.reads_sources() {
            let objection = forget::changed_rules(start, outcome);
            outcome.resolution.summary.objections.extend(objection);
        }
        outcome.losses.extend_from_slice(&resumed.losses);
        outcome.list_losses();
        let summary = &mut outcome.resolution.summary;
        let warnings = health::warnings(summary, &start.metadata);
        summary.warnings.extend(warnings);
        let of_totals = health::of_totals(self.rules, summary);
        summary.warnings.extend(of_totals);
    }

    /// Saves the outcome, unless an objection refuses it or an output would replace a source. The
    /// store is created only now, so that a refused first run leaves none.
    fn save(&self, store: Option<Store>, loaded: &Loaded, outcome: &mut Outcome) -> Result<()> {
        if let Some(folder) = &self.folder {
            outcome.resolution.summary.files = folder.files_of(self.rules, outcome)?;
        }
        let summary = &mut outcome.resolution.summary;
        if !self.options.force && !summary.objections.is_empty() {
            return Err(Error::Refused(mem::take(&mut summary.objections)));
        }

        self.begin_stage("save")?;
        let store = match store {
            Some(store) => store,
            None => Store::create(&self.location)?,
        };
        let mut saver = Saver {
            store,
            stored: &loaded.stored,
            stored_decisions: &loaded.decisions,
            stopwatch: &self.stopwatch,
            stop: self.stop,
        };
        match &self.folder {
            Some(folder) => saver.commit_and_publish(folder, outcome)?,
            None => saver.commit_only(outcome)?,
        }
        index_whole_run(
            &mut saver.store,
            self.linker,
            &loaded.stored.state,
            outcome,
            false,
        );
        Ok(())
    }

    /// Reports that a stage begins, or fails if the run has been called off.
    fn begin_stage(&self, stage: &str) -> Result<()> {
        self.stop.check()?;
        self.stopwatch.begin(stage);
        Ok(())
    }
}

/// Loads the prior state and the decisions. An upsert source's values are always loaded, since its
/// files may have only some of its records. So are those of a source that sets bad rows aside.
fn load(store: &mut Store, rules: &Rules, needs_all_values: bool) -> Result<Loaded> {
    let stored = store.load(|name| {
        needs_all_values
            || rules
                .source(name)
                .is_some_and(|source| source.mode == Mode::Upsert || source.sets_bad_rows_aside)
    })?;
    Ok(Loaded {
        stored,
        decisions: store.decisions()?,
        audits: store.audits()?,
        is_partial: !needs_all_values,
    })
}

/// Counts the stages that a run reports: reading, cleaning, linking each entity, IDs, golden
/// records and saving.
fn stage_count(rules: &Rules, is_dry_run: bool) -> usize {
    4 + rules.entities.len() + usize::from(!is_dry_run)
}
