//! A server with its API, and a client that holds every answer to the OpenAPI description.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use super::description;
use crate::serve::App;
use crate::support::{Job, says};

pub const TOKEN: &str = "0123456789abcdef0123456789abcdef";
pub const BEARER: &str = "Bearer 0123456789abcdef0123456789abcdef";

pub struct Api {
    pub app: App,
}

pub struct Reply {
    pub status: u16,
    head: Vec<String>,
    pub body: String,
}

/// A request that is on its way.
pub struct Pending {
    stream: TcpStream,
    method: String,
    target: String,
}

impl Api {
    pub fn start(job: &mut Job) -> Self {
        job.env.push(("IDEMLINK_API_TOKEN", TOKEN.to_owned()));
        Self {
            app: App::start(job, ""),
        }
    }

    /// Sends exactly these headers and bytes, and does not wait.
    pub fn begin_raw(
        &self,
        method: &str,
        target: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Pending {
        let mut head = format!("{method} {target} HTTP/1.1\r\nConnection: close\r\n");
        for (name, value) in headers {
            head += &format!("{name}: {value}\r\n");
        }
        let mut stream = TcpStream::connect(&self.app.host).unwrap();
        stream
            .write_all(&[head.as_bytes(), b"\r\n", body].concat())
            .unwrap();
        Pending {
            stream,
            method: method.to_owned(),
            target: target.to_owned(),
        }
    }

    /// Sends a body of JSON with the token, and does not wait.
    pub fn begin(&self, method: &str, target: &str, body: impl AsRef<[u8]>) -> Pending {
        let length = body.as_ref().len().to_string();
        let is_batch = method == "POST" && target.starts_with("/api/records");
        let media_type = if is_batch {
            "application/x-ndjson"
        } else {
            "application/json; charset=utf-8"
        };
        let headers = [
            ("Host", self.app.host.as_str()),
            ("Authorization", BEARER),
            ("Content-Type", media_type),
            ("Content-Length", &length),
        ];
        self.begin_raw(method, target, &headers, body.as_ref())
    }

    pub fn send(&self, method: &str, target: &str, body: impl AsRef<[u8]>) -> Reply {
        self.begin(method, target, body).reply()
    }

    #[track_caller]
    pub fn get(&self, target: &str) -> Value {
        self.send("GET", target, "").ok()
    }

    /// Stores a record of `s`, and returns its ID of the first entity.
    #[track_caller]
    pub fn put(&self, id: &str, record: &str) -> String {
        first_id(
            &self
                .send("PUT", &format!("/api/records/s/{id}"), record)
                .ok(),
        )
    }
}

/// An answer's first ID as "T1", or "" if it has none.
pub fn first_id(answer: &Value) -> String {
    let id = answer["entities"][0]["id"].as_str();
    id.unwrap_or_default().replace("000000", "")
}

impl Pending {
    pub fn reply(self) -> Reply {
        let mut reader = BufReader::new(self.stream);
        let lines = reader.by_ref().lines().map(Result::unwrap);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let mut reply = Reply {
            status: head[0].split(' ').nth(1).unwrap().parse().unwrap(),
            head,
            body: String::new(),
        };
        let length = reply.header("content-length").parse().unwrap();
        reader.take(length).read_to_string(&mut reply.body).unwrap();
        description::check(&self.method, &self.target, &reply);
        reply
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> &str {
        let mut lines = self.head.iter();
        let value = lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        value.unwrap_or_default()
    }

    /// The body, in which JSON Lines are a list.
    pub fn json(&self) -> Value {
        if self.header("content-type") != "application/x-ndjson" {
            return serde_json::from_str(&self.body).unwrap();
        }
        let lines = self.body.lines();
        Value::Array(
            lines
                .map(|line| serde_json::from_str(line).unwrap())
                .collect(),
        )
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        self.json()
    }

    #[track_caller]
    pub fn fails(&self, status: u16, kind: &str, words: &str) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        let problem = self.json();
        assert_eq!(problem["kind"], kind, "{problem}");
        says(problem["error"].as_str().unwrap(), &[words]);
        problem
    }
}
