//! Each command as a call to the library.

use std::path::{Path, PathBuf};

use idemlink::{Error, Job, RULE_FILE_SCHEMA, Result, RunOptions, Summary};
use serde_json::json;

use crate::arguments::{Arguments, Command, Deliver, Run, Train};
use crate::output::Output;
use crate::progress::{spinner, with_stages};
use crate::{
    decide, deliver, evaluation_report, inspection_report, lookup, model_report, pir, profile,
    report, reshape, sample, serve, unattended, update,
};

/// Carries out the subcommand.
pub fn execute(arguments: &Arguments) -> Result<Output> {
    match &arguments.command {
        Command::Init(options) => profile::init(options, &arguments.rules),
        Command::Profile(options) => profile::profile(options),
        Command::Run(options) => run_and_notify(arguments, options),
        Command::Deliver(options) => deliver_and_notify(arguments, options),
        Command::Check => check(&arguments.job()?),
        Command::Schema => Ok(schema()),
        Command::Train(options) => train(&arguments.job()?, options),
        Command::Sample(options) => sample::execute(&arguments.job()?, options),
        Command::Evaluate { truth: Some(truth) } => evaluate(&arguments.job()?, truth),
        Command::Evaluate { truth: None } => estimate(&arguments.job()?),
        Command::Explain { a, b, entity } => explain(&arguments.job()?, a, b, entity.as_deref()),
        Command::Show { what, run: None } => show(&arguments.job()?, what),
        Command::Show {
            what,
            run: Some(run),
        } => show_after_run(&arguments.job()?, what, *run),
        Command::Forget {
            records,
            out,
            force,
        } => forget(&job_with_output(arguments, out.as_ref())?, records, *force),
        Command::Decide(options) => decide::decide(&arguments.job()?, options),
        Command::Override(options) => decide::override_value(&arguments.job()?, options),
        Command::Lookup { source } => lookup::execute(&arguments.job()?, source.as_deref()),
        Command::Upsert(options) => update::upsert(&arguments.job()?, options),
        Command::Delete(options) => update::delete(&arguments.job()?, options),
        Command::Apply { force } => update::apply(&arguments.job()?, *force),
        Command::Backup { file } => back_up(&arguments.job()?, file),
        Command::Serve(options) => serve::execute(arguments, options),
        Command::Reshape(options) => reshape::execute(options),
        Command::Pir(command) => pir::execute(arguments, command),
    }
}

/// Opens the job, with another output folder if one is given.
fn job_with_output(arguments: &Arguments, folder: Option<&PathBuf>) -> Result<Job> {
    let job = arguments.job()?;
    Ok(match folder {
        Some(folder) => job.with_output(folder),
        None => job,
    })
}

fn schema() -> Output {
    let json: serde_json::Value =
        serde_json::from_str(RULE_FILE_SCHEMA).expect("the schema is JSON");
    Output::new(RULE_FILE_SCHEMA.trim_end().to_owned(), json)
}

fn explain(job: &Job, a: &str, b: &str, entity: Option<&str>) -> Result<Output> {
    let explanation = job.inspect(|inspector| inspector.explain(a, b, entity))?;
    let text = inspection_report::explanation(&explanation);
    Ok(Output::new(text, json!(explanation)))
}

fn show(job: &Job, id_or_record: &str) -> Result<Output> {
    let found = job.inspect(|inspector| inspector.show(id_or_record))?;
    let text = inspection_report::search_result(&found);
    Ok(Output::new(text, found))
}

fn show_after_run(job: &Job, id_or_record: &str, run: u32) -> Result<Output> {
    let found = job.inspect(|inspector| inspector.show_after_run(id_or_record, run))?;
    let text = inspection_report::earlier_clusters(&found);
    Ok(Output::new(text, json!(found)))
}

fn back_up(job: &Job, file: &Path) -> Result<Output> {
    job.back_up(file)?;
    let text = format!("Wrote {}.", file.display());
    Ok(Output::new(text, json!({ "file": file.to_string_lossy() })))
}

/// Runs the job, and tells the `notify` webhook if that fails.
fn run_and_notify(arguments: &Arguments, options: &Run) -> Result<Output> {
    let result = run(arguments, options);
    if let Err(error) = &result
        && !options.mute
        && !options.dry_run
    {
        unattended::notify(&arguments.rules, error, options.prior.is_some());
    }
    result
}

/// Finishes the deliveries, and tells the `notify` webhook if one fails again.
fn deliver_and_notify(arguments: &Arguments, options: &Deliver) -> Result<Output> {
    let job = job_with_output(arguments, options.out.as_ref())?;
    deliver::execute(&job, options.production).inspect_err(|error| {
        if matches!(error, Error::Undelivered { .. }) && !options.mute {
            unattended::notify(&arguments.rules, error, false);
        }
    })
}

fn run(arguments: &Arguments, options: &Run) -> Result<Output> {
    let dry_run = options.dry_run;
    let job = job_with_output(arguments, options.out.as_ref()).inspect_err(|error| {
        if !dry_run {
            let store = arguments.store.as_deref();
            Job::note_broken_rules(&arguments.rules, error, store, options.out.as_deref());
        }
    })?;
    let outcome = unattended::with_retries(|| {
        with_stages(|defaults| {
            job.run(RunOptions {
                prior: options.prior.clone(),
                prior_run: options.prior_run,
                force: options.force,
                production: options.production,
                dry_run,
                ..defaults
            })
        })
    })?;
    let Summary {
        run,
        records,
        seconds,
        ..
    } = outcome.summary();
    tracing::info!(
        run,
        records,
        dry_run,
        seconds = seconds.last().map(|&(_, total)| total),
        "done"
    );
    let mut json = json!(outcome.summary());
    if !outcome.deliveries().is_empty() {
        json["deliveries"] = json!(outcome.deliveries());
    }
    Ok(Output::new(
        report::run(&outcome, job.output()?.as_deref()),
        json,
    ))
}

fn forget(job: &Job, records: &[String], force: bool) -> Result<Output> {
    let outcome = with_stages(|options| job.forget(records, RunOptions { force, ..options }))?;
    let folder = job.output()?;
    let other_outputs = match folder {
        Some(_) => "any copies of the outputs",
        None => "any output folder of an earlier run",
    };
    let mut exports = idemlink::internal::rules(job.linker()).exports.iter();
    let targets = match exports.any(|export| export.targets.iter().next().is_some()) {
        true => " So is all that was delivered, until a run delivers again.",
        false => "",
    };
    let text = format!(
        "{}\nErased {}. The sources, backups and {other_outputs} are as they were.{targets}",
        report::run(&outcome, folder.as_deref()),
        records.join(", ")
    );
    Ok(Output::new(
        text,
        json!({ "forgotten": records, "run": outcome.summary() }),
    ))
}

fn check(job: &Job) -> Result<Output> {
    let plans = job.linker().plans();
    let examples = job.linker().examples();
    let _spinner = spinner("check");
    let (models, text) = match job.models() {
        Ok(models) => {
            let text = models.iter().map(model_report::model).collect();
            (models, text)
        }
        // Rules may be checked away from their data.
        Err(why @ (Error::Input(_) | Error::Rules(_))) if examples == 0 => (
            Vec::new(),
            vec![format!(
                "\nThere is no model to show, as a run would fail: {}",
                why.to_string().trim_start_matches("error: ")
            )],
        ),
        Err(error) => return Err(error),
    };
    let json = json!({ "plans": plans, "models": models, "examples": examples });
    Ok(Output::new(report::check(&plans, text, examples), json))
}

fn train(job: &Job, train: &Train) -> Result<Output> {
    let dry_run = train.dry_run;
    let outcome = with_stages(|options| {
        let options = RunOptions { dry_run, ..options };
        match &train.truth {
            Some(truth) => job.train_with_truth(truth, options),
            None if train.no_truth => job.train_without_truth(options),
            None => job.train(options),
        }
    })?;
    let json = json!({ "stored": !dry_run, "next_run": outcome.summary() });
    Ok(Output::new(model_report::training(&outcome, dry_run), json))
}

fn evaluate(job: &Job, truth: &Path) -> Result<Output> {
    let evaluations = with_stages(|options| job.evaluate(truth, options))?;
    let text = evaluations
        .iter()
        .map(evaluation_report::evaluation)
        .collect::<Vec<_>>()
        .join("\n\n");
    Ok(Output::new(text, json!({ "entities": evaluations })))
}

fn estimate(job: &Job) -> Result<Output> {
    let estimates = job.estimate()?;
    let text = evaluation_report::estimates(&estimates);
    Ok(Output::new(text, json!({ "entities": estimates })))
}
