//! Words errors for someone at a browser, who has neither a shell nor the code at hand.

use axum::extract::rejection::{FormRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::Response;
use idemlink::{Error, InputKind};
use maud::html;

use crate::components::{layout, widgets};

/// How the library's messages bring up a command, or an option of one.
const SIGNS_OF_A_COMMAND: [&str; 3] = [": idemlink ", "`idemlink ", "the option `"];

/// The page for a request that ended with this error.
pub fn page(error: &Error) -> Response {
    let message = error.to_string();
    match error {
        Error::Rules(_) => layout::broken_rules(&message),
        Error::Input(error) if error.kind() == InputKind::NeedsRun => {
            let body = html! {
                (widgets::message(&without_commands(&message)))
                p { "This page will work after the job's next run." }
            };
            layout::standalone_page(StatusCode::BAD_REQUEST, "Waiting for a run", body)
        }
        // An analyst can do in the app what these advise.
        Error::Input(error) if error.kind() == InputKind::Decision => {
            layout::problem(StatusCode::BAD_REQUEST, before_commands(&message))
        }
        Error::Input(_) => layout::problem(StatusCode::BAD_REQUEST, &without_commands(&message)),
        _ => layout::problem(
            StatusCode::INTERNAL_SERVER_ERROR,
            &without_commands(&message),
        ),
    }
}

/// A message up to the first sentence that gives a command.
pub fn before_commands(message: &str) -> &str {
    let signs = SIGNS_OF_A_COMMAND.iter();
    let command = signs.filter_map(|sign| message.find(sign)).min();
    let end = command.and_then(|command| message[..command].rfind(". "));
    end.map_or(message, |end| &message[..=end])
}

/// A message that leaves its commands to whoever runs the job.
pub fn without_commands(message: &str) -> String {
    match before_commands(message) {
        start if start.len() < message.len() => format!("{start} Ask whoever runs the job."),
        _ => message.to_owned(),
    }
}

/// The error for an address whose parameters do not fit its page.
pub fn bad_address(rejection: &QueryRejection) -> Error {
    let fault = fault(&rejection.body_text());
    let message = format!("this address {fault}. It may have been cut short, or mistyped.");
    Error::input(InputKind::Usage, message)
}

/// The error for a form that its action cannot read.
pub fn bad_form(rejection: &FormRejection) -> Error {
    let fault = fault(&rejection.body_text());
    let message = format!("this form {fault}, so nothing was stored. Load its page again.");
    Error::input(InputKind::Usage, message)
}

/// Says what is wrong with some parameters. axum has that only as text, such as "Failed to
/// deserialize query string: skip: invalid digit found in string".
fn fault(rejection: &str) -> String {
    let (_, cause) = rejection.split_once(": ").unwrap_or_default();
    if let Some(name) = cause.strip_prefix("missing field ") {
        return format!("lacks {name}");
    }
    if let Some(name) = cause.strip_prefix("duplicate field ") {
        return format!("has {name} twice");
    }
    let Some((name, cause)) = cause.split_once(": ") else {
        return String::from("cannot be read");
    };
    let choice = cause.strip_prefix("unknown variant ");
    match choice.and_then(|rest| rest.rsplit_once(", expected")) {
        Some((choice, _)) => format!("has {choice}, which is no choice for `{name}`"),
        None => format!("has a value for `{name}` that makes no sense"),
    }
}
