//! Requests that are wrong, and a store that is.

use std::net::TcpListener;

use super::UPSERTS;
use super::client::{Api, BEARER};
use crate::support::{Job, TWO_KEYS};

#[test]
fn a_wrong_address_or_body_gets_an_error_in_json() {
    let mut job = Job::new(UPSERTS);
    let api = Api::start(&mut job);
    api.put("1", r#"{"a": "k"}"#);
    for (request, status, kind, words) in [
        ("GET /api", 404, "not_found", "openapi.json"),
        (
            "GET /api/records/s/1/more",
            404,
            "not_found",
            "no such path",
        ),
        ("GET /api/clusters/T9", 404, "not_found", "T9"),
        ("GET /api/clusters/s:9", 404, "not_found", "9"),
        ("GET /api/clusters/other:1", 404, "not_found", "other"),
        ("GET /api/clusters/%FF", 400, "malformed", "UTF-8"),
        ("GET /api/clusters/a%00", 400, "malformed", "NUL"),
        ("DELETE /api/records/s/100%", 400, "malformed", "%25"),
        ("DELETE /api/records/s/%zz", 400, "malformed", "%25"),
        (
            "DELETE /api/records/s/1?force=yes",
            400,
            "malformed",
            "force",
        ),
        ("DELETE /api/records/t/1", 404, "not_found", "no source `t`"),
        ("GET /api/health?verbose=1", 400, "malformed", "verbose"),
        ("GET /api/changes?after=-1", 400, "malformed", "after"),
        ("GET /api/changes?afer=1", 400, "malformed", "afer"),
        ("GET /api/changes?limit=0", 400, "malformed", "1 to 10000"),
        (
            "GET /api/changes?limit=10001",
            400,
            "malformed",
            "1 to 10000",
        ),
        ("GET /api/changes?cursor=300a0a", 422, "cursor", "`next`"),
        ("GET /api/changes?after=2", 409, "conflict", "after=0"),
        (
            "GET /api/changes?after=4294967295",
            409,
            "conflict",
            "after=0",
        ),
        ("GET /api/lookup", 405, "method", "Allow"),
        ("POST /api/lookup {}", 422, "record", "no value"),
        ("PUT /api/records/s/1", 400, "malformed", "empty"),
        ("PUT /api/records/s/1 null", 400, "malformed", "JSON"),
        ("PUT /api/records/s/1 {}{}", 400, "malformed", "JSON"),
        (r#"PUT /api/records/s/1 {"id":2}"#, 422, "record", "two ids"),
        (r#"PUT /api/records/s/%20 {"id":1}"#, 422, "record", "blank"),
        (r#"PUT /api/records/s/1 {"aa":1}"#, 422, "record", "`aa`"),
        ("PUT /api/records/t/1 {}", 404, "not_found", "no source `t`"),
        ("POST /api/records/t {}", 404, "not_found", "no source `t`"),
        ("POST /api/records/s", 400, "malformed", "no record"),
        (
            r#"POST /api/lookup?source=t {"a":1}"#,
            422,
            "record",
            "no source `t`",
        ),
    ] {
        let parts: Vec<&str> = request.split(' ').chain([""]).collect();
        api.send(parts[0], parts[1], parts[2])
            .fails(status, kind, words);
    }
    assert_eq!(
        api.send("GET", "/api/records/s/1", "").header("allow"),
        "PUT,DELETE"
    );
    assert_eq!(api.get("/api/health")["run"], 1);
}

#[test]
fn a_snapshot_takes_no_write() {
    let mut job = Job::new(TWO_KEYS);
    let api = Api::start(&mut job);
    api.send("PUT", "/api/records/s/1", "{}")
        .fails(409, "conflict", "mode = \"upsert\"");
}

#[test]
fn a_body_of_another_type_is_refused() {
    let mut job = Job::new(UPSERTS);
    let api = Api::start(&mut job);
    for header in [("Content-Type", "text/csv"), ("Content-Encoding", "gzip")] {
        let headers = [("Authorization", BEARER), ("Content-Length", "2"), header];
        let reply = api
            .begin_raw("PUT", "/api/records/s/1", &headers, b"{}")
            .reply();
        reply.fails(415, "media_type", "application/json");
    }
}

#[test]
fn a_body_past_its_limit_is_refused() {
    let mut job = Job::new(UPSERTS);
    let api = Api::start(&mut job);
    let padded = |bytes: usize| String::from(r#"{"a":""}"#) + &" ".repeat(bytes - 8);
    api.put("1", &padded(1_000_000));
    for bytes in [1_000_001, 12_000_000] {
        api.send("PUT", "/api/records/s/1", padded(bytes))
            .fails(413, "too_large", "1 MB");
    }
    // The answer comes though the body never does.
    let announced = [("Authorization", BEARER), ("Content-Length", "16000001")];
    let reply = api
        .begin_raw("POST", "/api/records/s", &announced, b"")
        .reply();
    reply.fails(413, "too_large", "16 MB");

    let chunked = [("Authorization", BEARER), ("Transfer-Encoding", "chunked")];
    let unending = format!("{:x}\r\n{}\r\n", 1_000_001, padded(1_000_001));
    let reply = api
        .begin_raw("POST", "/api/lookup", &chunked, unending.as_bytes())
        .reply();
    reply.fails(413, "too_large", "1 MB");

    let many = "{\"id\": 1}\n".repeat(10_001);
    api.send("POST", "/api/records/s", many)
        .fails(413, "too_large", "10000 records");
    assert_eq!(api.get("/api/health")["run"], 1);
}

#[test]
fn a_store_out_of_reach_is_a_reason_to_try_again() {
    let database = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = database.local_addr().unwrap();
    // This one hangs up on every client.
    std::thread::spawn(move || database.incoming().for_each(drop));
    let store = format!("job.store = 'postgres://ida:hunter2@{address}/db?sslmode=disable'");
    let mut job = Job::new(&format!("{UPSERTS}{store}")).on_sqlite();
    let api = Api::start(&mut job);
    let requests = [
        ("GET", "/api/health"),
        ("PUT", "/api/records/s/1"),
        ("POST", "/api/lookup"),
    ];
    for request in requests.map(|(method, target)| api.begin(method, target, r#"{"a":1}"#)) {
        let reply = request.reply();
        reply.fails(503, "unavailable", "could not be reached");
        assert_eq!(reply.header("retry-after"), "5");
        assert!(!reply.body.contains("hunter2"));
    }
}
