//! Holds answers to `openapi.json`. It is stricter than a client should be: a property that the
//! description does not list is a fault, so that nothing is added to an answer and not described.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::UPSERTS;
use super::client::{Api, Reply};
use crate::support::Job;

static DESCRIPTION: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../../review/src/api/openapi.json")).unwrap()
});

pub fn check(method: &str, target: &str, reply: &Reply) {
    let path = target.split('?').next().unwrap();
    let mut paths = DESCRIPTION["paths"].as_object().unwrap().iter();
    let item = paths.find(|(template, _)| fits(template, path));
    let response = match item.and_then(|(_, item)| item.get(method.to_lowercase())) {
        Some(operation) => &operation["responses"][reply.status.to_string()],
        None => &DESCRIPTION["components"]["responses"]["NotFound"],
    };
    let schema = &resolve(response)["content"][reply.header("content-type")]["schema"];
    let place = format!("the {} of {method} {target}", reply.status);
    assert!(
        schema.is_object(),
        "{place} is not described: {}",
        reply.body
    );
    assert_eq!(validate(schema, &reply.json(), &place), Ok(()));
}

fn fits(template: &str, path: &str) -> bool {
    let mut pairs = template.split('/').zip(path.split('/'));
    template.split('/').count() == path.split('/').count()
        && pairs.all(|(wanted, found)| wanted == found || wanted.starts_with('{'))
}

fn resolve(part: &Value) -> &Value {
    match part["$ref"].as_str() {
        Some(reference) => DESCRIPTION.pointer(&reference[1..]).unwrap(),
        None => part,
    }
}

fn has_type(value: &Value, name: &Value) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && !number.is_f64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

/// A keyword's list, or its only value.
fn listed(keyword: &Value) -> &[Value] {
    match keyword {
        Value::Null => &[],
        Value::Array(items) => items,
        only => std::slice::from_ref(only),
    }
}

fn validate(schema: &Value, value: &Value, place: &str) -> Result<(), String> {
    let schema = resolve(schema);
    if *schema == true {
        return Ok(());
    }
    if let Some(choices) = schema["anyOf"].as_array() {
        let results = choices.iter().map(|choice| validate(choice, value, place));
        return results.reduce(Result::or).unwrap();
    }
    let is_of_type = listed(&schema["type"])
        .iter()
        .any(|name| has_type(value, name));
    let is_allowed = schema["enum"]
        .as_array()
        .is_none_or(|all| all.contains(value));
    if !is_of_type || !is_allowed {
        return Err(format!("{place} is {value}, which is not described"));
    }
    for item in value.as_array().into_iter().flatten() {
        validate(&schema["items"], item, place)?;
    }
    let Some(object) = value.as_object() else {
        return Ok(());
    };
    for name in listed(&schema["required"]) {
        if !object.contains_key(name.as_str().unwrap()) {
            return Err(format!("{place} lacks {name}"));
        }
    }
    for (name, property) in object {
        let described = schema["properties"].get(name);
        let described = described.unwrap_or(&schema["additionalProperties"]);
        validate(described, property, &format!("{place}.{name}"))?;
    }
    Ok(())
}

#[test]
fn the_check_notices_a_new_a_missing_and_a_changed_property() {
    let health = &DESCRIPTION["components"]["schemas"]["Health"];
    let is_valid = |value: Value| validate(health, &value, "health").is_ok();
    assert!(is_valid(json!({ "status": "ok", "run": 1 })));
    assert!(!is_valid(json!({ "status": "ok", "run": 1, "more": 1 })));
    assert!(!is_valid(json!({ "status": "ok" })));
    assert!(!is_valid(json!({ "status": "ok", "run": "1" })));
    assert!(!is_valid(json!({ "status": "well", "run": 1 })));
}

#[test]
fn the_description_is_served() {
    let mut job = Job::new(UPSERTS);
    let api = Api::start(&mut job);
    assert_eq!(api.get("/api/openapi.json"), *DESCRIPTION);
}

#[test]
fn a_cluster_with_every_part_is_as_described_and_as_show_has_it() {
    let mut job = Job::new(
        r#"
        sources.s = { path = "s.csv", id = "id", mode = "upsert" }
        sources.calls = { path = "calls.csv", attach = { home = "home_id" }, rejects = { a = "wrong" } }
        fields = { a = "code", b = "code", c = "code", outcome = "text" }
        entities.home = { match.by_a = "same(a)", review.near = "same(b)" }
        entities.child = { within = "home", where = "not missing(c)", match.by_c = "same(c)" }
        exports.list = { entity = "home", where = "missing(outcome)" }"#,
    );
    job.write("calls.csv", "home_id,outcome,wrong\n");
    job.night("id,a,b,c / 1,k,x,p / 2,k,, / 3,m,y,");
    job.write("calls.csv", "home_id,outcome,wrong\nH0000001,no answer,z\n");
    job.ok("run");
    job.ok("decide same home s:1 s:3");
    let api = Api::start(&mut job);
    api.put("3", r#"{"a": "n"}"#);

    for asked in ["H0000001", "H0000002", "s:1"] {
        let shown = api.get(&format!("/api/clusters/{asked}"));
        assert_eq!(shown, job.json(&format!("show {asked}")));
    }
    let home = &api.get("/api/clusters/H0000001")["clusters"][0];
    for part in [
        "/links",
        "/history",
        "/decisions/0/edits",
        "/outreach/attached",
        "/outreach/exports",
    ] {
        assert_ne!(home.pointer(part).unwrap(), &json!([]), "{part}");
    }
    let near = api
        .send(
            "POST",
            "/api/lookup?source=s",
            r#"{"b": "x", "colour": "red"}"#,
        )
        .ok();
    assert_eq!(near["entities"][0]["misses"][0]["id"], "H0000001");
    assert_eq!(near["unused"], json!(["colour"]));
}
