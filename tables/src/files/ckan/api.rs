//! Calls CKAN's Action API. Each action is a POST, whose answer has a `result` or an `error`.

use std::net::IpAddr;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use reqwest::multipart::Form;
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, StatusCode, Url};
use serde_json::Value;

use crate::error::Cause;
use crate::files::remote::web::{self, Failure};
use crate::{CkanResource, block_on};

/// The wait for an answer includes the time that a file takes to upload.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(15 * 60);
/// The most characters of an error that are shown.
const LONGEST_ERROR: usize = 500;

pub(super) struct Api<'a> {
    client: Client,
    portal: &'a str,
    token: &'a str,
    authorization: HeaderValue,
}

impl<'a> Api<'a> {
    pub fn new(resource: &'a CkanResource) -> Result<Self, Failure> {
        let portal = resource.portal.trim_end_matches('/');
        if !portal.starts_with("https://") && !is_on_this_machine(portal) {
            return Err(turned_down(
                "a token is sent only by https://. Correct the portal's URL",
            ));
        }
        let token = resource.token.trim();
        let mut authorization = HeaderValue::from_str(token).map_err(|_| {
            turned_down("the token has a character that none can have. Copy it again")
        })?;
        authorization.set_sensitive(true);
        // A redirect would drop the body, or take it to another server.
        let client = web::client(portal).redirect(Policy::none());
        Ok(Self {
            client: client.read_timeout(ANSWER_TIMEOUT).build()?,
            portal,
            token,
            authorization,
        })
    }

    pub fn call(&self, action: &str, arguments: &Value) -> Result<Value, Failure> {
        self.find(action, arguments)?
            .ok_or_else(|| not_found(action))
    }

    /// Calls an action, and returns `None` if what the arguments name is not there.
    pub fn find(&self, action: &str, arguments: &Value) -> Result<Option<Value>, Failure> {
        self.post(action, |request| {
            let request = request.header(CONTENT_TYPE, "application/json");
            request.body(arguments.to_string())
        })
    }

    /// Calls an action whose arguments include a file.
    pub fn call_with_form(&self, action: &str, form: impl Fn() -> Form) -> Result<Value, Failure> {
        let result = self.post(action, |request| request.multipart(form()))?;
        result.ok_or_else(|| not_found(action))
    }

    /// Only a request that a rate limit turned away is repeated here. After any other failure it may
    /// have been carried out, so the caller must look at the portal again.
    fn post(
        &self,
        action: &str,
        add_body: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Option<Value>, Failure> {
        web::retry_while(is_rate_limit, || {
            let request = self
                .client
                .post(format!("{}/api/3/action/{action}", self.portal));
            let request = request.header(AUTHORIZATION, &self.authorization);
            block_on(self.send(action, add_body(request)))
        })
    }

    async fn send(&self, action: &str, request: RequestBuilder) -> Result<Option<Value>, Failure> {
        let response = request.send().await?;
        let status = response.status();
        let wait = web::asked_wait(status, response.headers())?;
        let answered = Failure::Answered { status, wait };
        if answered.is_transient() {
            return Err(answered);
        }
        let mut answer: Value =
            serde_json::from_slice(&response.bytes().await?).unwrap_or_default();
        match answer.get("success").and_then(Value::as_bool) {
            Some(true) => Ok(Some(answer["result"].take())),
            Some(false) if status == StatusCode::NOT_FOUND => Ok(None),
            Some(false) => Err(self.refusal(action, status, &answer["error"])),
            None if status == StatusCode::PAYLOAD_TOO_LARGE => Err(turned_down(
                "the portal takes no request this large. Have its limit raised",
            )),
            None if status == StatusCode::BAD_REQUEST && action.starts_with("datastore") => Err(
                turned_down("the portal has no datastore. Remove `datastore`, to send a file"),
            ),
            None => Err(turned_down(format!(
                "it answered {status}, and not as CKAN does. Give the address of the portal's \
                 home page, as it is after any redirect"
            ))),
        }
    }

    /// Words CKAN's `error`, which has a `message`, or a list of complaints for each argument.
    fn refusal(&self, action: &str, status: StatusCode, error: &Value) -> Failure {
        let complaints = error.as_object().into_iter().flatten();
        // `data` and `info` repeat the request, with its rows.
        let complaints =
            complaints.filter(|(key, _)| !["data", "info", "__type"].contains(&key.as_str()));
        let words = Vec::from_iter(complaints.map(|(key, words)| format!("{key}: {words}")));
        let words = words.join("; ").replace(self.token, "***");
        let next_step = match status {
            StatusCode::FORBIDDEN => "Check the token, and that its user may edit the dataset",
            _ => "Correct the target, or the portal's settings",
        };
        turned_down(format!(
            "CKAN refused `{action}` ({words:.LONGEST_ERROR$}). {next_step}"
        ))
    }
}

/// A failure that another try would not change. The message ends with the next step.
pub(super) fn turned_down(message: impl Into<String>) -> Failure {
    Cause::TurnedDown(message.into()).into()
}

fn not_found(action: &str) -> Failure {
    turned_down(format!(
        "CKAN did not find what `{action}` names. Check the target"
    ))
}

fn is_rate_limit(failure: &Failure) -> bool {
    matches!(failure, Failure::Answered { status, .. } if *status == StatusCode::TOO_MANY_REQUESTS)
}

fn is_on_this_machine(portal: &str) -> bool {
    let url = Url::parse(portal).ok();
    let host = url.as_ref().and_then(Url::host_str).unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}
