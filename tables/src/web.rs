//! Files on the web, and webhooks. object_store cannot serve here: it refuses a reply that comes in chunks.

use std::time::{Duration, SystemTime};

use backon::{BlockingRetryable, ExponentialBuilder};
use bytes::Bytes;
use reqwest::header::{CONTENT_TYPE, LAST_MODIFIED};
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder, Response, StatusCode};

use crate::block_on;
use crate::error::Cause;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const SILENCE: Duration = Duration::from_secs(120);

pub(crate) fn is_web(url: &str) -> bool {
    url.starts_with("https://") || url.starts_with("http://")
}

/// A URL may hold a secret, so no other site is told of it.
fn client(url: &str) -> ClientBuilder {
    let agent = concat!("idemlink/", env!("CARGO_PKG_VERSION"));
    let client = Client::builder().user_agent(agent).referer(false).https_only(url.starts_with("https"));
    client.connect_timeout(CONNECT_TIMEOUT).read_timeout(SILENCE)
}

/// Without the URL.
fn describe(error: reqwest::Error) -> String {
    if let Some(status) = error.status() {
        return format!("it answered {status}");
    }
    let error: &dyn std::error::Error = &error.without_url();
    let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    format!("it could not be reached ({cause})")
}

fn may_pass(error: &reqwest::Error) -> bool {
    let is_busy = |status: StatusCode| status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
    error.status().map_or(!error.is_builder() && !error.is_redirect(), is_busy)
}

fn fetch<T>(url: &str, read: impl AsyncFn(Response) -> reqwest::Result<T>) -> Result<T, Cause> {
    let attempt = || block_on(async { read(client(url).build()?.get(url).send().await?.error_for_status()?).await });
    attempt.retry(ExponentialBuilder::default()).when(may_pass).call().map_err(|error| match error.status() {
        Some(StatusCode::NOT_FOUND) => Cause::Missing,
        _ => Cause::Remote(describe(error)),
    })
}

pub(crate) fn get(url: &str) -> Result<Bytes, Cause> {
    match fetch(url, async |response| Ok((response.status(), response.bytes().await?)))? {
        (StatusCode::OK, bytes) => Ok(bytes),
        (status, _) => Err(Cause::Remote(format!("it answered {status}, and not with the file"))),
    }
}

/// It asks with a GET, as a signed URL allows nothing else, and reads no further than the headers.
pub(crate) fn modified(url: &str) -> Result<SystemTime, Cause> {
    let header = fetch(url, async |response| Ok(response.headers().get(LAST_MODIFIED).cloned()))?;
    header.and_then(|time| httpdate::parse_http_date(time.to_str().ok()?).ok()).ok_or(Cause::NoAge)
}

/// The error never quotes the URL.
pub fn post_json(url: &str, json: String) -> Result<(), String> {
    // Following a redirect would drop the body, and still look like success.
    let client = client(url).redirect(Policy::none()).timeout(CONNECT_TIMEOUT);
    let sent =
        block_on(async { client.build()?.post(url).header(CONTENT_TYPE, "application/json").body(json).send().await });
    match sent.map(|response| response.status()) {
        Ok(status) if status.is_success() => Ok(()),
        Ok(status) => Err(format!("it answered {status}")),
        Err(error) if error.is_builder() => Err(String::from("it is not a URL")),
        Err(error) => Err(describe(error)),
    }
}
