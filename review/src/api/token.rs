//! The one credential of the API.

use std::env;

use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, StatusCode};
use idemlink::{Error, InputKind, Result};
use subtle::ConstantTimeEq;

use super::problem::Problem;

const FEWEST_CHARACTERS: usize = 32;

/// The secret that each request to the API must carry. It cannot be printed, so no log can have it.
pub struct ApiToken(String);

impl ApiToken {
    pub(super) const VARIABLE: &str = "IDEMLINK_API_TOKEN";

    /// Reads `IDEMLINK_API_TOKEN`, if it is set. It fails on a token that is short, or that a header
    /// could not carry.
    pub fn from_environment() -> Result<Option<Self>> {
        let Some(value) = env::var_os(Self::VARIABLE) else {
            return Ok(None);
        };
        let text = value.to_string_lossy();
        let fault = if !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            String::from("has a space, a line break or a character outside ASCII")
        } else if text.len() < FEWEST_CHARACTERS {
            format!("needs {FEWEST_CHARACTERS} characters or more")
        } else {
            return Ok(Some(Self(text.into_owned())));
        };
        let message = format!(
            "{} {fault}. Make one with `openssl rand -hex 32`, or unset it to serve no API.",
            Self::VARIABLE
        );
        Err(Error::input(InputKind::Usage, message))
    }

    /// Accepts a request that has `Authorization: Bearer` with this token.
    pub(super) fn check(&self, headers: &HeaderMap) -> Result<(), Problem> {
        let message = match bearer_token(headers) {
            Some(sent) if bool::from(sent.as_bytes().ct_eq(self.0.as_bytes())) => return Ok(()),
            Some(_) => "this token is wrong. Send the one that the server was started with.",
            None => "this request has no token. Send the header `Authorization: Bearer TOKEN`.",
        };
        Err(Problem::new(
            StatusCode::UNAUTHORIZED,
            "unauthorized",
            message,
        ))
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let value = headers.get(AUTHORIZATION)?.to_str().ok()?;
    let (scheme, token) = value.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
