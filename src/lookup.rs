//! `lookup`: a line of JSON out for each line in.

use std::io::{self, Write};

use idemlink::{Answer, Job, Query, Resolver, Result};
use serde_json::json;

use crate::json_lines::{self, Line};
use crate::output::Output;

fn look_up(resolver: &Resolver, line: &Line, default_source: Option<&str>) -> Result<Answer> {
    let mut query = Query::from_json(line.text()?)?;
    if let Some(source) = default_source {
        query = query.or_source(source);
    }
    resolver.lookup(&query)
}

/// Answers each line of standard input.
pub fn execute(job: &Job, source: Option<&str>) -> Result<Output> {
    let resolver = job.resolver()?;
    let mut output = Output::nothing();
    for line in json_lines::read() {
        let line = line?;
        let answer = match look_up(&resolver, &line, source) {
            Ok(answer) => json!(answer),
            Err(error) => line.failed(&error, &mut output),
        };
        let written = io::stdout().write_all(format!("{answer}\n").as_bytes());
        if !json_lines::is_still_read(written)? {
            break;
        }
    }
    Ok(output)
}
