//! Access control. Every request passes [`check_site`], and all but those for sign-in and the
//! assets pass [`authenticate`] too.

mod authenticator;
mod sessions;
mod site;
mod users;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Form;
use axum::extract::rejection::FormRejection;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use crate::app::App;
use crate::components::layout::refusal;
use crate::routes::run_blocking;
use crate::urls::Url;
use crate::{pages, problems};
use authenticator::AuthOutcome;
pub use authenticator::{Authenticator, SignIn};
use sessions::SignInOutcome;
pub use users::Users;

/// The headers that every response gets.
const SECURITY_HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    // With `no-referrer`, browsers would send the app's own forms with the origin `null`.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
];

/// The person who sent a request.
#[derive(Clone)]
pub struct Analyst {
    /// The name under which their decisions are stored.
    pub name: String,
    /// Whether they signed in with a password, and so have a session to end.
    pub can_sign_out: bool,
}

/// Refuses a request that is meant for another host or comes from another site, and adds the
/// security headers to every response.
pub async fn check_site(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let site = &app.authenticator.site;
    let mut response = match site.check(request.method(), request.headers()) {
        Ok(()) => next.run(request).await,
        Err(why) => refusal(StatusCode::FORBIDDEN, why),
    };
    for (name, value) in SECURITY_HEADERS {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Attaches the [`Analyst`] to a request, or else answers with the sign-in form or a refusal.
pub async fn authenticate(
    State(app): State<Arc<App>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    let outcome = app
        .authenticator
        .authenticate(peer.ip(), request.uri(), request.headers());
    match outcome {
        AuthOutcome::Known(analyst) => {
            request.extensions_mut().insert(analyst);
            next.run(request).await
        }
        AuthOutcome::TokenAccepted(cookie) => redirect_with_cookie("/", cookie),
        AuthOutcome::MustSignIn => {
            // Only a page can be asked for again after signing in. A form's content is lost.
            let (next, warning) = match request.uri().path_and_query() {
                Some(page) if request.method() == Method::GET => (page.as_str(), None),
                _ => ("/", Some("You were signed out, so that was not stored.")),
            };
            pages::sign_in::show(StatusCode::UNAUTHORIZED, next, warning)
        }
        AuthOutcome::Refused(status, why) => refusal(status, why),
    }
}

/// The sign-in form.
#[derive(Deserialize)]
pub struct Credentials {
    name: String,
    password: String,
    /// The page to show after signing in.
    #[serde(default)]
    next: String,
}

/// Shows the sign-in form, as to someone who kept its address. Whoever needs no password goes on to
/// the first page.
pub async fn sign_in_form(State(app): State<Arc<App>>, headers: HeaderMap) -> Response {
    let mut secrets = app.authenticator.site.cookie_values(&headers);
    match app.authenticator.sessions() {
        Some(sessions) if secrets.all(|secret| sessions.user(secret).is_none()) => {
            pages::sign_in::show(StatusCode::OK, "/", None)
        }
        _ => Redirect::to("/").into_response(),
    }
}

/// Starts a session if the password is right, and otherwise shows the form again.
pub async fn sign_in(
    State(app): State<Arc<App>>,
    form: Result<Form<Credentials>, FormRejection>,
) -> Response {
    run_blocking(move || {
        let Form(form) = form.map_err(|why| problems::bad_form(&why))?;
        let Some(sessions) = app.authenticator.sessions() else {
            return Ok(refusal(StatusCode::NOT_FOUND, "This app has no passwords."));
        };
        let (status, warning) = match sessions.sign_in(form.name.trim(), &form.password)? {
            SignInOutcome::Accepted(secret) => {
                let cookie = app.authenticator.site.cookie(&secret);
                let next = Url::on_site(&form.next);
                return Ok(redirect_with_cookie(next.as_str(), cookie));
            }
            SignInOutcome::Wrong => (
                StatusCode::UNAUTHORIZED,
                "The name or the password is wrong.",
            ),
            SignInOutcome::TooManyTries => (
                StatusCode::TOO_MANY_REQUESTS,
                "Too many tries. Wait a minute.",
            ),
        };
        Ok(pages::sign_in::show(status, &form.next, Some(warning)))
    })
    .await
}

/// Ends the request's session, and has the browser drop its cookie.
pub async fn sign_out(State(app): State<Arc<App>>, headers: HeaderMap) -> Response {
    let site = &app.authenticator.site;
    if let Some(sessions) = app.authenticator.sessions() {
        for secret in site.cookie_values(&headers) {
            sessions.sign_out(secret);
        }
    }
    redirect_with_cookie("/", site.cookie("") + "; Max-Age=0")
}

fn redirect_with_cookie(target: &str, cookie: String) -> Response {
    ([(SET_COOKIE, cookie)], Redirect::to(target)).into_response()
}
