//! `upsert`, `delete` and `apply`.

use std::collections::BTreeSet;
use std::path::Path;

use idemlink::{Committed, Error, InputKind, Job, Query, Result, Updater, Updates};
use serde_json::{Value, json};

use crate::arguments::{Delete, Upsert};
use crate::json_lines::{self, Line, print};
use crate::output::Output;
use crate::progress::spinner;
use crate::text::counted;

/// The lines that have come while a commit was at work share the next, up to so many.
const MOST_LINES_PER_COMMIT: usize = 1_000;

fn updates(force: bool) -> Updates {
    let mut updates = Updates::default();
    updates.force = force;
    updates
}

/// Prints an answer for each record, as a line of JSON.
pub fn upsert(job: &Job, options: &Upsert) -> Result<Output> {
    if options.file == Path::new("-") {
        return upsert_lines(&job.updater(), options);
    }
    let committed = {
        let _spinner = spinner("upsert");
        job.update(updates(options.force).upsert_file(&options.source, &options.file))?
    };
    print(committed.answers.iter().map(|answer| json!(answer)))?;
    Ok(Output::nothing())
}

/// Commits and answers the lines of standard input as they come.
fn upsert_lines(updater: &Updater, options: &Upsert) -> Result<Output> {
    let mut output = Output::nothing();
    for lines in json_lines::batches(MOST_LINES_PER_COMMIT) {
        let lines = lines?;
        let mut answers = Vec::new();
        commit_lines(updater, options, &lines, &mut |line, result| {
            answers.push(result.unwrap_or_else(|error| line.failed(&error, &mut output)));
        })?;
        if !print(answers.into_iter())? {
            break;
        }
    }
    Ok(output)
}

/// Commits some lines together. If that is refused, it halves them until the bad ones stand alone.
fn commit_lines(
    updater: &Updater,
    options: &Upsert,
    lines: &[Line],
    answer: &mut impl FnMut(&Line, Result<Value>),
) -> Result<()> {
    let commit = || {
        let mut updates = updates(options.force);
        for line in lines {
            updates.upsert(&options.source, Query::from_json(line.text()?)?);
        }
        updater.update(updates)
    };
    match (commit(), lines) {
        (Ok(committed), _) => {
            for (line, placed) in lines.iter().zip(committed.answers) {
                answer(line, Ok(json!(placed)));
            }
        }
        (Err(error @ Error::Store(_)), _) => return Err(error),
        (Err(Error::Input(cause)), _) if cause.kind() == InputKind::NeedsRun => {
            return Err(Error::Input(cause));
        }
        (Err(error), [line]) => answer(line, Err(error)),
        (Err(_), _) => {
            let (first, second) = lines.split_at(lines.len() / 2);
            commit_lines(updater, options, first, answer)?;
            commit_lines(updater, options, second, answer)?;
        }
    }
    Ok(())
}

pub fn delete(job: &Job, options: &Delete) -> Result<Output> {
    let mut updates = updates(options.force);
    // Other commands name a record with its source, so that is how people will paste it.
    let prefix = format!("{}:", options.source);
    let ids = options.ids.iter().map(|id| id.trim());
    let ids = BTreeSet::from_iter(ids.map(|id| id.strip_prefix(&prefix).unwrap_or(id)));
    for id in &ids {
        updates.delete(&options.source, id);
    }
    let _spinner = spinner("delete");
    let Committed { run, unknown, .. } = job.update(&updates)?;
    let deleted = ids.len() - unknown.len();
    let mut text = format!("Run {run}: deleted {}.", counted(deleted, "record"));
    if !unknown.is_empty() {
        text += &format!(" The store did not have {}.", unknown.join(", "));
    }
    Ok(Output::new(
        text,
        json!({ "run": run, "deleted": deleted, "unknown": unknown }),
    ))
}

pub fn apply(job: &Job, force: bool) -> Result<Output> {
    let overview = job.inspect(|inspector| inspector.overview())?;
    let pending = overview.pending + overview.pending_overrides;
    if pending == 0 {
        let text = String::from("No decision is pending, so nothing changed.");
        return Ok(Output::new(text, json!({ "run": null, "decisions": 0 })));
    }
    let _spinner = spinner("apply");
    let run = job.update(&updates(force))?.run;
    let text = format!(
        "Run {run}: applied {}. The next `idemlink run` writes the output folder.",
        counted(pending, "decision")
    );
    Ok(Output::new(
        text,
        json!({ "run": run, "decisions": pending }),
    ))
}
