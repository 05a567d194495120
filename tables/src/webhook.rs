//! One request to a web address, by the client that reads remote files.

use object_store::ClientOptions;
use object_store::client::{HttpConnector, HttpRequest, ReqwestConnector};

use crate::block_on;

/// The error never quotes the URL.
pub fn post_json(url: &str, json: String) -> Result<(), String> {
    let mut request = HttpRequest::new(json.into());
    *request.method_mut() = "POST".parse().expect("POST is a method");
    *request.uri_mut() = url.parse().map_err(|_| "it is not a URL")?;
    request.headers_mut().insert("content-type", "application/json".parse().expect("that is a header's value"));
    let client = ReqwestConnector::default()
        .connect(&ClientOptions::new().with_allow_http(true))
        .map_err(|error| error.to_string())?;
    let response =
        block_on(client.execute(request)).map_err(|error| format!("it could not be reached ({:?})", error.kind()))?;
    if response.status().is_success() { Ok(()) } else { Err(format!("it answered {}", response.status())) }
}
