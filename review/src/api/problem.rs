//! A failure as the API tells it: a status, and a body of JSON.

use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use idemlink::{Error, InputKind, StoreError, StoreFault};
use serde::Serialize;

use super::json_response;

/// Why a request failed.
#[derive(Serialize)]
pub struct Problem {
    #[serde(skip)]
    status: StatusCode,
    /// The place, the cause and the next step, for a person.
    error: String,
    /// The cause as one word, for a program.
    kind: &'static str,
    /// The line of a batch that is at fault, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    /// What the guards have against a write.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    objections: Vec<String>,
}

impl Problem {
    pub fn new(status: StatusCode, kind: &'static str, message: impl Into<String>) -> Self {
        Self {
            status,
            error: message.into(),
            kind,
            line: None,
            objections: Vec::new(),
        }
    }

    pub fn malformed(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "malformed", message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", message)
    }

    pub fn too_large(message: impl Into<String>) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
    }

    pub fn internal() -> Self {
        let message = "the server failed. Its terminal says why.";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", message)
    }

    /// Puts the blame on one line of a batch.
    pub fn on_line(mut self, line: usize) -> Self {
        self.error = format!("line {line}: {}", self.error);
        self.line = Some(line);
        self
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let (status, kind) = classify(&error);
        let mut problem = Self::new(status, kind, error.to_string());
        if let Error::Refused(objections) = error {
            problem.error = format!(
                "a guard refused this, and nothing changed: {} \
                 If this is meant, send it again with ?force=true.",
                objections.join(" ")
            );
            problem.objections = objections;
        }
        problem
    }
}

fn classify(error: &Error) -> (StatusCode, &'static str) {
    match error {
        Error::Input(input) => match input.kind() {
            InputKind::Malformed => (StatusCode::BAD_REQUEST, "malformed"),
            InputKind::Record | InputKind::Column | InputKind::UnknownName | InputKind::Limit => {
                (StatusCode::UNPROCESSABLE_ENTITY, "record")
            }
            InputKind::NeedsRun => (StatusCode::CONFLICT, "needs_run"),
            InputKind::Usage | InputKind::Decision | InputKind::Prior | InputKind::Unsupported => {
                (StatusCode::CONFLICT, "conflict")
            }
            // The only file that a request reads is the rule file.
            InputKind::NotFound => (StatusCode::INTERNAL_SERVER_ERROR, "rules"),
            InputKind::Unreachable => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
        },
        Error::Refused(_) => (StatusCode::CONFLICT, "refused"),
        Error::Rules(_) => (StatusCode::INTERNAL_SERVER_ERROR, "rules"),
        Error::Store(StoreError {
            fault: StoreFault::Unreachable(_) | StoreFault::Busy | StoreFault::Full,
            ..
        }) => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
        Error::Store(_) => (StatusCode::INTERNAL_SERVER_ERROR, "store"),
        _ => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        if self.status.is_server_error() {
            tracing::warn!("The API answered {}: {}", self.status, self.error);
        }
        let mut response = (self.status, json_response(&self)).into_response();
        let headers = response.headers_mut();
        if self.status == StatusCode::UNAUTHORIZED {
            let challenge = HeaderValue::from_static("Bearer realm=\"idemlink\"");
            headers.insert(WWW_AUTHENTICATE, challenge);
        }
        if self.status == StatusCode::SERVICE_UNAVAILABLE {
            headers.insert(RETRY_AFTER, HeaderValue::from(5));
        }
        response
    }
}
