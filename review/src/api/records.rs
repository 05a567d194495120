//! The requests that carry records: to store them, to delete them, or to look one up.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use idemlink::{Error, InputKind, Job, Query, Updates};
use serde::Deserialize;

use super::backend::{Backend, Lane};
use super::body::{BATCH, ONE_RECORD};
use super::problem::Problem;
use super::request::{Params, Segments};
use super::{JSON_LINES, json_line, json_response};

const MOST_RECORDS_PER_BATCH: usize = 10_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WriteParams {
    /// Goes ahead even if a guard objects.
    #[serde(default)]
    force: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LookupParams {
    /// The source of a record that names none itself.
    source: Option<String>,
}

impl WriteParams {
    fn updates(&self) -> Updates {
        let mut updates = Updates::default();
        updates.force = self.force;
        updates
    }
}

/// `PUT /api/records/SOURCE/ID`
pub async fn put(
    State(backend): State<Arc<Backend>>,
    Segments((source, id)): Segments<(String, String)>,
    Params(params): Params<WriteParams>,
    request: Request,
) -> Result<Response, Problem> {
    let body = ONE_RECORD.read(request).await?;
    check_id(&id)?;
    let work = move |backend: &Backend| {
        let mut updates = params.updates();
        updates.upsert(&source, read_record(&body)?.with_id(&id));
        commit_one(backend, &source, updates)
    };
    backend.run(Lane::Write, work).await
}

/// `DELETE /api/records/SOURCE/ID`. It is no error if the record is not there, so that the request
/// is safe to send twice.
pub async fn delete(
    State(backend): State<Arc<Backend>>,
    Segments((source, id)): Segments<(String, String)>,
    Params(params): Params<WriteParams>,
) -> Result<Response, Problem> {
    check_id(&id)?;
    let mut updates = params.updates();
    updates.delete(&source, &id);
    let work = move |backend: &Backend| commit_one(backend, &source, updates);
    backend.run(Lane::Write, work).await
}

/// `POST /api/records/SOURCE`
pub async fn post(
    State(backend): State<Arc<Backend>>,
    Segments(source): Segments<String>,
    Params(params): Params<WriteParams>,
    request: Request,
) -> Result<Response, Problem> {
    let slot = backend.batch_slots.acquire().await;
    let _slot = slot.map_err(|_| Problem::internal())?;
    let body = BATCH.read(request).await?;
    let work = move |backend: &Backend| commit_batch(backend, &source, params.updates(), &body);
    backend.run(Lane::Write, work).await
}

/// `POST /api/lookup`
pub async fn lookup(
    State(backend): State<Arc<Backend>>,
    Params(params): Params<LookupParams>,
    request: Request,
) -> Result<Response, Problem> {
    let body = ONE_RECORD.read(request).await?;
    let work = move |backend: &Backend| {
        let mut record = read_record(&body)?;
        if record.is_empty() {
            let message = "this record has no values. Name each by its field.";
            return Err(Error::input(InputKind::Record, message).into());
        }
        if let Some(source) = &params.source {
            record = record.or_source(source);
        }
        Ok(json_response(&backend.resolver()?.lookup(&record)?))
    };
    backend.run(Lane::Lookup, work).await
}

/// The library takes a blank id for none, and would go by one in the body.
fn check_id(id: &str) -> Result<(), Problem> {
    if id.trim().is_empty() {
        let message = "the id in the path is blank. Give the record one.";
        return Err(Error::input(InputKind::Record, message).into());
    }
    Ok(())
}

fn read_record(bytes: &[u8]) -> Result<Query, Problem> {
    let text =
        str::from_utf8(bytes).map_err(|_| Problem::malformed("this is not UTF-8. Convert it."))?;
    if is_blank(text) {
        return Err(Problem::malformed(
            "the body is empty. Send the record as one JSON object.",
        ));
    }
    Ok(Query::from_json(text)?)
}

fn is_blank(text: &str) -> bool {
    text.trim_start_matches('\u{FEFF}').trim().is_empty()
}

fn commit_one(backend: &Backend, source: &str, updates: Updates) -> Result<Response, Problem> {
    match backend.commit(updates) {
        Ok(committed) => Ok(json_response(&committed.answers[0])),
        Err(error) if is_unknown_source(backend, source, &error) => {
            Err(Problem::not_found(error.to_string()))
        }
        Err(error) => Err(error.into()),
    }
}

/// Commits all the records of a body of JSON Lines, or none.
fn commit_batch(
    backend: &Backend,
    source: &str,
    mut updates: Updates,
    body: &[u8],
) -> Result<Response, Problem> {
    let mut line_numbers = Vec::new();
    for (line, number) in body.split(|&byte| byte == b'\n').zip(1..) {
        if str::from_utf8(line).is_ok_and(is_blank) {
            continue;
        }
        if line_numbers.len() == MOST_RECORDS_PER_BATCH {
            return Err(Problem::too_large(format!(
                "the batch is over the limit of {MOST_RECORDS_PER_BATCH} records. Split it."
            )));
        }
        let record = read_record(line).map_err(|problem| problem.on_line(number))?;
        updates.upsert(source, record);
        line_numbers.push(number);
    }
    if line_numbers.is_empty() {
        return Err(Problem::malformed(
            "the body has no record. Send one JSON object on each line.",
        ));
    }
    match backend.commit(updates) {
        Ok(committed) => {
            let lines: String = committed.answers.iter().map(json_line).collect();
            Ok(([(CONTENT_TYPE, JSON_LINES)], lines).into_response())
        }
        Err(error) if is_unknown_source(backend, source, &error) => {
            Err(Problem::not_found(error.to_string()))
        }
        Err(error) => Err(blame_line(error, &line_numbers)),
    }
}

/// Whether a write failed for the source in its path, and not for a name in a record.
fn is_unknown_source(backend: &Backend, source: &str, error: &Error) -> bool {
    let is_unknown_name =
        matches!(error, Error::Input(input) if input.kind() == InputKind::UnknownName);
    let lacks_source = |job: Job| !job.linker().has_source(source);
    is_unknown_name && backend.files.open().is_ok_and(lacks_source)
}

/// Names the line of a bad record. The library names its position among several, as `record 3: `,
/// which counts no blank lines.
fn blame_line(error: Error, line_numbers: &[usize]) -> Problem {
    let Error::Input(input) = &error else {
        return error.into();
    };
    let kind = input.kind();
    if let [only] = line_numbers
        && matches!(kind, InputKind::Record | InputKind::UnknownName)
    {
        return Problem::from(error).on_line(*only);
    }
    match split_position(&input.to_string()) {
        Some((position, cause)) if (1..=line_numbers.len()).contains(&position) => {
            Problem::from(Error::input(kind, cause)).on_line(line_numbers[position - 1])
        }
        _ => error.into(),
    }
}

fn split_position(message: &str) -> Option<(usize, &str)> {
    let (position, cause) = message.strip_prefix("record ")?.split_once(": ")?;
    Some((position.parse().ok()?, cause))
}
