//! Each command as a call to the library.

use std::time::Duration;

use idemlink::{Job, Progress, Proposal, Result, RunOptions};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};

use crate::arguments::{Arguments, Command, Decide, Run};
use crate::report;

/// A result, for people and for programs.
pub struct Output {
    pub text: String,
    pub json: Value,
}

pub fn execute(arguments: &Arguments) -> Result<Output> {
    let job = || {
        let job = Job::open(&arguments.rules)?;
        Result::<_>::Ok(arguments.store.iter().fold(job, Job::with_store))
    };
    match &arguments.command {
        Command::Run(run) => self::run(job()?, run),
        Command::Check => Ok(check(&job()?)),
        Command::Decide(decide) => self::decide(&job()?, decide),
    }
}

/// Drawn on standard error, and only if that is a terminal.
fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {bar:24} {msg} ({elapsed})").expect("the template is valid");
    let bar = ProgressBar::new(1).with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

fn run(job: Job, run: &Run) -> Result<Output> {
    let job = run.out.iter().fold(job, Job::with_output);
    let bar = progress_bar();
    let show = |progress: Progress| {
        bar.set_length(progress.stages as u64);
        bar.set_position(progress.done as u64);
        bar.set_message(progress.stage.to_owned());
    };
    let options = RunOptions {
        prior: run.prior.clone(),
        force: run.force,
        dry_run: run.dry_run,
        progress: Some(&show),
        ..RunOptions::default()
    };
    let outcome = job.run(options)?;
    Ok(Output { text: report::run(outcome.summary(), &job.output()?), json: json!(outcome.summary()) })
}

fn check(job: &Job) -> Output {
    let (plans, examples) = (job.linker().plans(), job.linker().examples());
    Output { text: report::check(&plans, examples), json: json!({ "plans": plans, "examples": examples }) }
}

fn decide(job: &Job, decide: &Decide) -> Result<Output> {
    let mut proposals = decide.from.as_deref().map(Proposal::read_all).transpose()?.unwrap_or_default();
    if let Decide { verdict: Some(verdict), entity: Some(entity), a: Some(a), b: Some(b), .. } = decide {
        let (verdict, records) = ((*verdict).into(), [a.clone(), b.clone()]);
        proposals.push(Proposal { verdict, entity: entity.clone(), records, note: None, place: None });
    }
    for proposal in proposals.iter_mut().filter(|proposal| proposal.note.is_none()) {
        proposal.note.clone_from(&decide.note);
    }
    let author = decide.author.clone().or_else(|| whoami::username().ok()).unwrap_or_else(|| String::from("unknown"));
    let decisions = job.decide(&proposals, &author)?;
    Ok(Output { text: report::decisions(&decisions), json: json!({ "decisions": decisions }) })
}
