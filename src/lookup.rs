//! `lookup`: a line of JSON out for each line in.

use idemlink::{Job, Query, Result};

use crate::json_lines::{self, Line};
use crate::output::Output;

/// The lines that are waiting are looked up together, up to so many.
const MOST_LINES_AT_ONCE: usize = 50_000;

fn query_of(line: &Line, default_source: Option<&str>) -> Result<Query> {
    let query = Query::from_json(line.text()?)?;
    Ok(match default_source {
        Some(source) => query.or_source(source),
        None => query,
    })
}

/// Answers each line of standard input.
pub fn execute(job: &Job, source: Option<&str>) -> Result<Output> {
    let batches = json_lines::batches(MOST_LINES_AT_ONCE);
    let resolver = job.resolver()?;
    let mut output = Output::nothing();
    for lines in batches {
        let lines = lines?;
        let mut queries = Vec::new();
        let read = Vec::from_iter(
            lines
                .iter()
                .map(|line| query_of(line, source).map(|query| queries.push(query))),
        );
        let mut answers = resolver.lookup_many(&queries)?.into_iter();
        let answers = lines.iter().zip(read).map(|(line, read)| {
            match read.and_then(|()| answers.next().expect("each query has an answer")) {
                Ok(answer) => serde_json::to_string(&answer).expect("an answer is plain data"),
                Err(error) => line.failed(&error, &mut output).to_string(),
            }
        });
        if !json_lines::print(answers)? {
            break;
        }
    }
    Ok(output)
}
