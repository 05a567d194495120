//! Reads a request's address. What axum would refuse in plain text is a [`Problem`] here.

use axum::extract::{FromRequestParts, Path, Query};
use axum::http::Uri;
use axum::http::request::Parts;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::problem::Problem;

/// The variable segments of a path, decoded.
pub struct Segments<T>(pub T);

/// The parameters of a query string.
pub struct Params<T>(pub T);

/// For a path that takes no parameter.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoParams {}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Segments<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        match Path::from_request_parts(parts, state).await {
            Ok(Path(segments)) => Ok(Self(segments)),
            Err(why) => Err(Problem::malformed(why.body_text())),
        }
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        match Query::try_from_uri(&parts.uri) {
            Ok(Query(params)) => Ok(Self(params)),
            Err(why) => {
                let text = why.body_text();
                let cause = text.split_once(": ").map_or(&*text, |(_, cause)| cause);
                Err(Problem::malformed(format!(
                    "the query string is wrong ({cause}). /api/openapi.json lists the parameters."
                )))
            }
        }
    }
}

/// Refuses an address that decodes to no text. A decoder would let a stray `%` pass, and a record
/// would be stored under an id that its sender did not mean.
pub fn check_encoding(uri: &Uri) -> Result<(), Problem> {
    let address = uri.path_and_query().map_or("", |address| address.as_str());
    let starts_with_byte = |rest: &str| {
        let digits = rest.as_bytes().get(..2);
        digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
    };
    if !address.split('%').skip(1).all(starts_with_byte) {
        return Err(Problem::malformed(
            "the address has a `%` without two hex digits. Write a percent sign as %25.",
        ));
    }
    match percent_decode_str(address).decode_utf8() {
        Ok(text) if !text.contains('\0') => Ok(()),
        Ok(_) => Err(Problem::malformed(
            "the address holds a NUL character. Remove it.",
        )),
        Err(_) => Err(Problem::malformed(
            "the address is not UTF-8 once decoded. Encode its text as UTF-8 first.",
        )),
    }
}
