//! The `pir` commands.

use std::time::Duration;

use idemlink::{Job, Result};
use idemlink_pir::{Inbox, Ingested, Linked};
use serde_json::json;

use crate::arguments::{Arguments, Pir};
use crate::output::{Output, complain, printable, say};
use crate::progress::spinner;
use crate::report;
use crate::text::{counted, number};

const WATCH_INTERVAL: Duration = Duration::from_secs(1);

pub fn execute(arguments: &Arguments, command: &Pir) -> Result<Output> {
    if idemlink_pir::write_default_rules(&arguments.rules)? && !arguments.json {
        say(&format!(
            "Wrote the default rules to {}.",
            arguments.rules.display()
        ));
    }
    let job = arguments.job()?;
    match command {
        Pir::Ingest {
            folder,
            watch: false,
        } => ingest(Inbox::new(&job, folder.as_path().into()), arguments.json),
        Pir::Ingest {
            folder,
            watch: true,
        } => watch(Inbox::new(&job, folder.as_path().into()), arguments.json),
        Pir::Link { force } => link(&job, *force),
    }
}

/// Prints what became of a workbook. With `quietly`, it prints only a failure.
fn print_ingested(ingested: &Ingested, quietly: bool) {
    match ingested {
        Ingested::Failed { error, .. } => complain(error),
        Ingested::Loaded { .. } if quietly => {}
        Ingested::Loaded { file, counts } => {
            let rows = [
                (counts.programs, "program"),
                (counts.questions, "question"),
                (counts.responses, "response"),
            ];
            let rows = rows.map(|(count, noun)| counted(count, noun)).join(", ");
            say(&printable(&format!(
                "Loaded {file} as {}: {rows} ({} not null).",
                counts.year,
                number(counts.answers)
            )));
        }
    }
}

fn ingest(mut inbox: Inbox, as_json: bool) -> Result<Output> {
    let spinner = spinner("load");
    let mut files = Vec::new();
    inbox.ingest(|file| {
        spinner.suspend(|| print_ingested(&file, as_json));
        files.push(file);
    })?;
    let failed = files
        .iter()
        .filter(|file| matches!(file, Ingested::Failed { .. }))
        .count();
    let text = match failed {
        _ if files.is_empty() => String::from("There is no workbook in input/."),
        0 => String::new(),
        _ => format!(
            "{} failed, changed nothing, and stayed in input/.",
            counted(failed, "workbook")
        ),
    };
    let mut output = Output::new(text, json!({ "files": files }));
    output.exit_code = if failed > 0 { 2 } else { 0 };
    Ok(output)
}

/// Loads workbooks as they arrive, until the process is stopped. Once the first poll has worked, a
/// failure is printed and tried again.
fn watch(mut inbox: Inbox, as_json: bool) -> Result<Output> {
    let on_file = |file: Ingested| {
        print_ingested(&file, as_json);
        if as_json {
            say(&json!(file).to_string());
        }
    };
    inbox.poll(on_file)?;
    loop {
        std::thread::sleep(WATCH_INTERVAL);
        if let Err(error) = inbox.poll(on_file) {
            complain(&crate::messages::with_flags(&error));
            std::thread::sleep(30 * WATCH_INTERVAL);
        }
    }
}

fn link(job: &Job, force: bool) -> Result<Output> {
    let _spinner = spinner("link");
    let Linked {
        outcome,
        questions,
        linked,
        updated,
    } = idemlink_pir::link(job, force)?;
    let run = report::run(&outcome, job.output()?.as_deref());
    let text = format!(
        "{run}\n{} of {} have a uqid; {} changed.",
        number(linked),
        counted(questions, "question"),
        number(updated)
    );
    Ok(Output::new(
        text,
        json!({
            "questions": questions,
            "linked": linked,
            "updated": updated,
            "run": outcome.summary(),
        }),
    ))
}
