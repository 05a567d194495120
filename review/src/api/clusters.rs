//! The requests that read the store: one cluster, the changed ones, and whether it is there at all.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use idemlink::inspect::{ChangedCluster, FeedCursor, Inspector};
use idemlink::{Error, InputKind};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::backend::{Backend, Lane};
use super::json_response;
use super::problem::Problem;
use super::request::{NoParams, Params, Segments};

const DEFAULT_PAGE_SIZE: usize = 1_000;
const LARGEST_PAGE_SIZE: usize = 10_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChangesParams {
    /// The last run that the consumer has.
    #[serde(default)]
    after: u32,
    /// The `next` of the page before, which takes the place of `after`.
    cursor: Option<String>,
    limit: Option<usize>,
}

/// Its default is the page of a job that has not run.
#[derive(Default, Serialize)]
struct ChangesPage {
    run: u32,
    changes: Vec<ChangedCluster>,
    next: Option<String>,
}

/// Reads the store, or returns `None` if the job has not run.
fn inspect<T>(
    backend: &Backend,
    work: impl FnOnce(&mut Inspector) -> idemlink::Result<T>,
) -> idemlink::Result<Option<T>> {
    match backend.files.open()?.inspect(work) {
        Err(Error::Input(input)) if input.kind() == InputKind::NeedsRun => Ok(None),
        result => result.map(Some),
    }
}

/// `GET /api/clusters/ID`
pub async fn show(
    State(backend): State<Arc<Backend>>,
    Segments(id): Segments<String>,
    _: Params<NoParams>,
) -> Result<Response, Problem> {
    let work = move |backend: &Backend| match inspect(backend, |inspector| inspector.show(&id)) {
        Ok(Some(found)) => Ok(json_response(&found)),
        Ok(None) => Err(Problem::not_found(
            "the job has no cluster yet. Run it, or send a record.",
        )),
        Err(Error::Input(input))
            if matches!(input.kind(), InputKind::UnknownName | InputKind::Usage) =>
        {
            Err(Problem::not_found(input.to_string()))
        }
        Err(error) => Err(error.into()),
    };
    backend.run(Lane::Read, work).await
}

/// `GET /api/changes`
pub async fn changes(
    State(backend): State<Arc<Backend>>,
    Params(params): Params<ChangesParams>,
) -> Result<Response, Problem> {
    let from = match &params.cursor {
        Some(text) => decode_cursor(text)?,
        None => FeedCursor::after_run(params.after),
    };
    let limit = params.limit.unwrap_or(DEFAULT_PAGE_SIZE);
    if !(1..=LARGEST_PAGE_SIZE).contains(&limit) {
        return Err(Problem::malformed(format!(
            "`limit` is {limit}. Give one from 1 to {LARGEST_PAGE_SIZE}."
        )));
    }
    let work = move |backend: &Backend| Ok(json_response(&read_page(backend, &from, limit)?));
    backend.run(Lane::Read, work).await
}

fn read_page(backend: &Backend, from: &FeedCursor, limit: usize) -> Result<ChangesPage, Problem> {
    let page = match inspect(backend, |inspector| inspector.changed_clusters(from, limit))? {
        Some(page) => ChangesPage {
            run: page.run,
            changes: page.clusters,
            next: page.next.map(|cursor| hex::encode(cursor.text())),
        },
        None => ChangesPage::default(),
    };
    // An empty page would tell the consumer that its copy is right.
    if from.known_run() > page.run {
        let message = format!(
            "the store has only reached run {}. If it was restored from a backup, \
             start an empty copy with after=0.",
            page.run
        );
        return Err(Problem::new(StatusCode::CONFLICT, "conflict", message));
    }
    Ok(page)
}

/// A cursor travels in hex, so that it needs no encoding in an address, whatever its ID holds.
fn decode_cursor(text: &str) -> Result<FeedCursor, Problem> {
    let bytes = hex::decode(text).unwrap_or_default();
    let cursor = str::from_utf8(&bytes).ok().and_then(FeedCursor::parse);
    cursor.ok_or_else(|| {
        let message = "no page gave this `cursor`. Send the last page's `next` as it is.";
        Problem::new(StatusCode::UNPROCESSABLE_ENTITY, "cursor", message)
    })
}

/// `GET /api/health`
pub async fn health(
    State(backend): State<Arc<Backend>>,
    _: Params<NoParams>,
) -> Result<Response, Problem> {
    let work = |backend: &Backend| {
        let overview = inspect(backend, |inspector| inspector.overview())?;
        let run = overview.map_or(0, |overview| overview.run);
        Ok(json_response(&json!({ "status": "ok", "run": run })))
    };
    backend.run(Lane::Read, work).await
}
