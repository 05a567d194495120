//! Files on the web, and webhooks. object_store cannot serve here: it refuses a reply that comes in
//! chunks.

use std::error::Error;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use reqwest::header::{CONTENT_TYPE, HeaderMap, LAST_MODIFIED, RETRY_AFTER};
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder, RequestBuilder, Response, StatusCode};

use crate::block_on;
use crate::error::Cause;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const READ_TIMEOUT: Duration = Duration::from_secs(120);
/// The most that a server's `Retry-After` can make us wait at a time.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// A server asked for a longer wait than we allow. Asking again any sooner would go against its
/// wish.
#[derive(Debug, thiserror::Error)]
#[error(
    "it answered {status}, and asks for a wait of {} s, which is over the limit of {} s. \
     Try again then",
    wait.as_secs(),
    LONGEST_WAIT.as_secs()
)]
pub(crate) struct TooBusy {
    status: StatusCode,
    wait: Duration,
}

/// Why one try failed.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("it answered {status}")]
    Answered {
        status: StatusCode,
        wait: Option<Duration>,
    },
    #[error(transparent)]
    TooBusy(#[from] TooBusy),
    #[error("{}", describe(.0))]
    Request(#[from] reqwest::Error),
    /// The answer's content tells the cause.
    #[error(transparent)]
    Explained(#[from] Cause),
}

impl Failure {
    /// Whether the failure may be temporary, so that another try is worthwhile.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Answered { status, .. } => is_busy(*status),
            Self::TooBusy(_) => false,
            Self::Request(error) => !error.is_builder() && !error.is_redirect(),
            Self::Explained(cause) => matches!(cause, Cause::Interrupted(_)),
        }
    }

    fn asked_wait(&self) -> Duration {
        match self {
            Self::Answered {
                wait: Some(wait), ..
            } => *wait,
            _ => Duration::ZERO,
        }
    }
}

impl From<Failure> for Cause {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Answered {
                status: StatusCode::NOT_FOUND,
                ..
            } => Self::Missing,
            Failure::Explained(cause) => cause,
            failure => Self::Remote(failure.to_string()),
        }
    }
}

pub(crate) fn is_web(url: &str) -> bool {
    url.starts_with("https://") || url.starts_with("http://")
}

/// Sets up a client for one URL. It sends no referrer, since the URL may hold a secret.
pub(crate) fn client(url: &str) -> ClientBuilder {
    let agent = concat!("idemlink/", env!("CARGO_PKG_VERSION"));
    let client = Client::builder()
        .user_agent(agent)
        .referer(false)
        .https_only(url.starts_with("https"));
    client
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(READ_TIMEOUT)
}

/// Describes only the innermost cause, as the error itself quotes the URL.
fn describe(error: &reqwest::Error) -> String {
    match std::iter::successors(error.source(), |&cause| cause.source()).last() {
        Some(cause) if error.is_builder() => format!("it is not a URL that can be used ({cause})"),
        Some(cause) => format!("it could not be reached ({cause})"),
        None => String::from("it could not be reached"),
    }
}

fn is_busy(status: StatusCode) -> bool {
    status.is_server_error()
        || [StatusCode::TOO_MANY_REQUESTS, StatusCode::REQUEST_TIMEOUT].contains(&status)
}

/// The wait that a busy server asks for with `Retry-After`, which holds seconds or a date.
pub(crate) fn asked_wait(
    status: StatusCode,
    headers: &HeaderMap,
) -> Result<Option<Duration>, TooBusy> {
    let header = headers.get(RETRY_AFTER).filter(|_| is_busy(status));
    let wait = header.and_then(|header| parse_wait(header.to_str().ok()?));
    match wait {
        Some(wait) if wait > LONGEST_WAIT => Err(TooBusy { status, wait }),
        wait => Ok(wait),
    }
}

fn parse_wait(retry_after: &str) -> Option<Duration> {
    if let Ok(seconds) = retry_after.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let time = httpdate::parse_http_date(retry_after).ok()?;
    time.duration_since(SystemTime::now()).ok()
}

/// Sends a request, and takes any status but success for a failure.
async fn send(request: RequestBuilder) -> Result<Response, Failure> {
    let response = request.send().await?;
    let status = response.status();
    if !status.is_success() {
        return Err(Failure::Answered {
            status,
            wait: asked_wait(status, response.headers())?,
        });
    }
    Ok(response)
}

/// Makes an attempt, and tries again after a failure that may be temporary.
fn with_retries<T>(attempt: impl AsyncFn() -> Result<T, Failure>) -> Result<T, Failure> {
    retry_while(Failure::is_transient, || block_on(attempt()))
}

/// Makes an attempt, and up to three more after 1, 2 and 4 seconds, or as much longer as the server
/// asks.
pub(crate) fn retry_while<T>(
    is_worth_it: fn(&Failure) -> bool,
    attempt: impl Fn() -> Result<T, Failure>,
) -> Result<T, Failure> {
    for pause in [1, 2, 4].map(Duration::from_secs) {
        match attempt() {
            Err(failure) if is_worth_it(&failure) => {
                std::thread::sleep(pause.max(failure.asked_wait()))
            }
            ended => return ended,
        }
    }
    attempt()
}

pub(crate) fn get(url: &str) -> Result<Bytes, Cause> {
    let (status, bytes) = with_retries(async || {
        let response = send(client(url).build()?.get(url)).await?;
        Ok((response.status(), response.bytes().await?))
    })?;
    match status {
        StatusCode::OK => Ok(bytes),
        _ => Err(Cause::Remote(format!(
            "it answered {status}, and not with the file"
        ))),
    }
}

/// Reads a file's `Last-Modified`. It asks with a GET, as a signed URL allows nothing else, and
/// reads no further than the headers.
pub(crate) fn modified(url: &str) -> Result<SystemTime, Cause> {
    let response = with_retries(async || send(client(url).build()?.get(url)).await)?;
    let header = response.headers().get(LAST_MODIFIED);
    header
        .and_then(|time| httpdate::parse_http_date(time.to_str().ok()?).ok())
        .ok_or(Cause::NoAge)
}

/// Posts JSON to a webhook, and tries again while the server is busy or out of reach. The error
/// never quotes the URL.
pub fn post_json(url: &str, json: String) -> Result<(), String> {
    let posted = with_retries(async || {
        // Following a redirect would drop the body, and still look like success.
        let client = client(url)
            .redirect(Policy::none())
            .timeout(CONNECT_TIMEOUT)
            .build()?;
        let request = client
            .post(url)
            .header(CONTENT_TYPE, "application/json")
            .body(json.clone());
        send(request).await
    });
    posted.map(drop).map_err(|failure| failure.to_string())
}
