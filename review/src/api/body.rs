//! Reads a request's body, within limits of size and time.

use std::time::Duration;

use axum::body::{Bytes, HttpBody};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE, EXPECT};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tokio::time::timeout;

use super::problem::Problem;
use super::{JSON, JSON_LINES};

/// A body must arrive within this time. The wait for a commit has no limit.
const READ_TIMEOUT: Duration = Duration::from_secs(60);
const DISCARD_TIMEOUT: Duration = Duration::from_secs(5);

/// What a path takes as its body.
pub struct Expected {
    /// The first is the one that the description names.
    media_types: &'static [&'static str],
    most_megabytes: usize,
    /// What to do with a body that is larger.
    advice: &'static str,
}

pub const ONE_RECORD: Expected = Expected {
    media_types: &[JSON],
    most_megabytes: 1,
    advice: "Leave out the values that the job does not read.",
};

pub const BATCH: Expected = Expected {
    media_types: &[JSON_LINES, "application/jsonl", JSON],
    most_megabytes: 16,
    advice: "Send it in smaller batches.",
};

impl Expected {
    /// Reads the whole body. One whose headers show it to be wrong is refused without a wait.
    pub async fn read(&self, request: Request) -> Result<Bytes, Problem> {
        if let Err(problem) = self.check_headers(&request) {
            discard(request);
            return Err(problem);
        }
        let (head, mut body) = request.into_parts();
        let reading = Limited::new(&mut body, self.most_bytes()).collect();
        match timeout(READ_TIMEOUT, reading).await {
            Ok(Ok(collected)) => Ok(collected.to_bytes()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => {
                discard(Request::from_parts(head, body));
                Err(self.too_large())
            }
            Ok(Err(error)) => Err(Problem::malformed(format!(
                "the body broke off ({error}). Send it again."
            ))),
            Err(_) => {
                let seconds = READ_TIMEOUT.as_secs();
                let message = format!("the body took over {seconds} seconds. Send it again.");
                Err(Problem::new(
                    StatusCode::REQUEST_TIMEOUT,
                    "timeout",
                    message,
                ))
            }
        }
    }

    fn check_headers(&self, request: &Request) -> Result<(), Problem> {
        if request.body().size_hint().lower() > self.most_bytes() as u64 {
            return Err(self.too_large());
        }
        let headers = request.headers();
        let is_known_type = headers.get(CONTENT_TYPE).is_none_or(|value| {
            let value = value.to_str().unwrap_or_default();
            let media_type = value.split(';').next().unwrap_or_default().trim();
            let mut known = self.media_types.iter();
            known.any(|known| known.eq_ignore_ascii_case(media_type))
        });
        let is_plain = headers
            .get(CONTENT_ENCODING)
            .is_none_or(|encoding| encoding == "identity");
        if is_known_type && is_plain {
            return Ok(());
        }
        let message = format!(
            "this kind of body is not read here. Send it uncompressed, with `Content-Type: {}`.",
            self.media_types[0]
        );
        let status = StatusCode::UNSUPPORTED_MEDIA_TYPE;
        Err(Problem::new(status, "media_type", message))
    }

    fn most_bytes(&self) -> usize {
        self.most_megabytes * 1_000_000
    }

    fn too_large(&self) -> Problem {
        Problem::too_large(format!(
            "the body is over the limit of {} MB. {}",
            self.most_megabytes, self.advice
        ))
    }
}

/// Reads past the body of a refused request for a short while, as the answer goes out. Many clients
/// send all before they read, and would see a broken connection in place of the answer.
pub fn discard(request: Request) {
    // Such a client sends nothing until it is asked to, and reading would ask.
    if request.headers().contains_key(EXPECT) {
        return;
    }
    let mut body = request.into_body();
    tokio::spawn(timeout(DISCARD_TIMEOUT, async move {
        while let Some(Ok(_)) = body.frame().await {}
    }));
}
