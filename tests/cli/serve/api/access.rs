//! Who gets into the API, and that this opens nothing else.

use super::UPSERTS;
use super::client::{Api, BEARER, TOKEN};
use crate::serve::App;
use crate::support::{Job, says};

#[test]
fn every_path_needs_the_token() {
    let mut job = Job::new(UPSERTS);
    let api = Api::start(&mut job);
    let wrong = [
        String::from("Bearer"),
        TOKEN.to_owned(),
        format!("Basic {TOKEN}"),
        format!("{BEARER}0"),
        BEARER[..BEARER.len() - 1].to_owned(),
        BEARER.replace("def", "DEF"),
    ];
    for (method, target) in [
        ("GET", "/api"),
        ("GET", "/api/"),
        ("GET", "/api/health"),
        ("GET", "/api/openapi.json"),
        ("GET", "/api/nowhere"),
        ("GET", "/api/clusters/%FF"),
        ("PATCH", "/api/lookup"),
        ("DELETE", "/api/records/s/1"),
    ] {
        let reply = api.begin_raw(method, target, &[], b"").reply();
        reply.fails(401, "unauthorized", "Authorization: Bearer");
        assert!(reply.header("www-authenticate").starts_with("Bearer"));
        for value in &wrong {
            let reply = api
                .begin_raw(method, target, &[("Authorization", value)], b"")
                .reply();
            reply.fails(401, "unauthorized", "token");
            assert!(!reply.body.contains(&TOKEN[..16]));
        }
    }
    // Programs reach the server by names of their own, such as a container's.
    let headers = [
        ("Authorization", &*BEARER.to_lowercase()),
        ("Host", "linker"),
    ];
    let reply = api.begin_raw("GET", "/api/health", &headers, b"").reply();
    assert_eq!(reply.ok()["run"], 0);
    assert_eq!(reply.header("cache-control"), "no-store");
}

#[test]
fn a_cookie_opens_no_api_and_the_token_no_page() {
    let mut job = Job::new(UPSERTS);
    let api = Api::start(&mut job);
    api.put("1", r#"{"a": "k"}"#);
    let browser = api.app.browser();
    says(&browser.read("/search?q=k"), &["T0000001"]);
    assert_eq!(browser.get("/api/health").status, 401);
    assert_eq!(browser.post("/api/records/s", r#"{"id": 2}"#).status, 401);

    let program = api.app.stranger().with("Authorization", BEARER);
    assert_eq!(program.get("/api/health").status, 200);
    let refusal = api.app.stranger().get("/runs").status;
    assert!(refusal == 401 || refusal == 403);
    for target in ["/runs", "/apiary", &format!("/?token={TOKEN}")] {
        assert_eq!(program.get(target).status, refusal, "{target}");
    }
    assert_eq!(program.post("/undo", "number=1").status, refusal);
    assert_eq!(program.get("/api/../runs").status, 404);

    let both = browser.with("Authorization", BEARER);
    assert_eq!(
        both.with("Host", "elsewhere.example").get("/runs").status,
        403
    );
    assert_eq!(both.without("Origin").post("/undo", "number=1").status, 403);
}

#[test]
fn without_a_token_there_is_no_api() {
    let job = Job::new(UPSERTS);
    let app = App::start(&job, "");
    let answer = app
        .browser()
        .with("Authorization", "Bearer ")
        .get("/api/health");
    assert_eq!(answer.status, 404);
    assert_eq!(answer.header("content-type"), "application/json");
    says(&answer.html, &["IDEMLINK_API_TOKEN"]);
}

#[test]
fn a_bad_token_stops_the_start_and_is_not_printed() {
    for (token, words) in [
        (String::new(), "32 characters"),
        (TOKEN[..31].to_owned(), "32 characters"),
        (format!("{TOKEN}\n"), "line break"),
        (format!("{TOKEN}é"), "ASCII"),
    ] {
        let mut job = Job::new(UPSERTS);
        job.env.push(("IDEMLINK_API_TOKEN", token));
        let said = job.exits(2, "serve --listen 0");
        says(&said, &["IDEMLINK_API_TOKEN", words, "openssl rand"]);
        assert!(!said.contains(&TOKEN[..16]));
    }
}
