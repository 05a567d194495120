//! The JSON API under `/api`, by which programs write records and read clusters.
//!
//! It shares only the port with the review app. A request passes [`admit`], which knows one
//! credential, the [`ApiToken`], and never a cookie. So no other site can make a browser call it, and
//! it needs none of the app's checks of `Host` and `Origin`.
//!
//! A handler, in `records` or `clusters`, takes its input through `request` and `body`, and has the
//! `Backend` do the blocking work. Every failure is a `Problem`. `openapi.json` describes all this,
//! and the tests hold each answer to it.

mod backend;
mod body;
mod clusters;
mod problem;
mod records;
mod request;
mod token;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post, put};
use serde::Serialize;

pub use backend::Backend;
use problem::Problem;
use request::{NoParams, Params};
pub use token::ApiToken;

const JSON: &str = "application/json";
const JSON_LINES: &str = "application/x-ndjson";

/// The routes below `/api`.
pub fn router(token: ApiToken, backend: Arc<Backend>) -> Router {
    Router::new()
        .route(
            "/records/{source}/{id}",
            put(records::put).delete(records::delete),
        )
        .route("/records/{source}", post(records::post))
        .route("/lookup", post(records::lookup))
        .route("/clusters/{id}", get(clusters::show))
        .route("/changes", get(clusters::changes))
        .route("/health", get(clusters::health))
        .route("/openapi.json", get(description))
        .method_not_allowed_fallback(wrong_method)
        .fallback(unknown_path)
        .layer(middleware::from_fn_with_state(Arc::new(token), admit))
        .with_state(backend)
}

/// What stands at `/api` where no token is set.
pub fn switched_off() -> Router {
    Router::new().fallback(async || {
        let variable = ApiToken::VARIABLE;
        Problem::not_found(format!(
            "the API is off. Set {variable}, and start the server again."
        ))
    })
}

/// Lets in a request that has the token and a readable address.
async fn admit(State(token): State<Arc<ApiToken>>, request: Request, next: Next) -> Response {
    let checked = token
        .check(request.headers())
        .and_then(|()| request::check_encoding(request.uri()));
    let mut response = match checked {
        Ok(()) => next.run(request).await,
        Err(problem) => {
            body::discard(request);
            problem.into_response()
        }
    };
    let headers = response.headers_mut();
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

async fn description(_: Params<NoParams>) -> Response {
    ([(CONTENT_TYPE, JSON)], include_str!("openapi.json")).into_response()
}

async fn unknown_path(request: Request) -> Problem {
    body::discard(request);
    Problem::not_found("there is no such path. /api/openapi.json lists them.")
}

async fn wrong_method(method: Method, request: Request) -> Problem {
    body::discard(request);
    let message = format!("this path takes no {method}. The header Allow lists what it takes.");
    Problem::new(StatusCode::METHOD_NOT_ALLOWED, "method", message)
}

/// A value as one line of JSON.
fn json_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the keys of an answer are text") + "\n"
}

fn json_response(value: &impl Serialize) -> Response {
    ([(CONTENT_TYPE, JSON)], json_line(value)).into_response()
}
