//! Every address in the app. Values go in the query, encoded, as an ID may hold any character.

use std::ops::RangeInclusive;

use axum::response::{IntoResponse, Redirect, Response};

/// A path within the app, with its query.
#[derive(Clone, PartialEq, Eq)]
pub struct Url(String);

impl Url {
    /// Takes a path that the app itself supplies. For one from a request, use [`Url::on_site`].
    pub fn new(path: &str) -> Self {
        Self(path.to_owned())
    }

    /// A target that a request names, or the first page if that could lead off the site.
    pub fn on_site(target: &str) -> Self {
        let is_plain = target
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && byte != b'\\');
        let is_local_path = is_plain && target.starts_with('/') && !target.starts_with("//");
        Self::new(if is_local_path { target } else { "/" })
    }

    /// Appends a query parameter, and encodes its value.
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        let value = value.to_string();
        self.0.push(if self.0.contains('?') { '&' } else { '?' });
        self.0.push_str(name);
        self.0.push('=');
        self.0
            .extend(form_urlencoded::byte_serialize(value.as_bytes()));
        self
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// An action answers with the page to show next.
impl IntoResponse for Url {
    fn into_response(self) -> Response {
        Redirect::to(&self.0).into_response()
    }
}

impl maud::Render for Url {
    fn render_to(&self, buffer: &mut String) {
        self.0.render_to(buffer);
    }
}

/// The start of an entity's review queue.
pub fn queue(entity: &str) -> Url {
    Url::new("/queue").with("entity", entity)
}

/// The page of one cluster.
pub fn cluster(entity: &str, id: &str) -> Url {
    Url::new("/cluster").with("entity", entity).with("id", id)
}

/// The list of clusters that may be the same thing as this one.
pub fn candidates(entity: &str, id: &str) -> Url {
    Url::new("/candidates")
        .with("entity", entity)
        .with("id", id)
}

/// The comparison of `a` and `b`, each a record name or an ID.
pub fn compare(entity: &str, a: &str, b: &str) -> Url {
    Url::new("/compare")
        .with("entity", entity)
        .with("a", a)
        .with("b", b)
}

/// The page that shows what taking a record out would do.
pub fn take_out(entity: &str, record: &str) -> Url {
    Url::new("/take-out")
        .with("entity", entity)
        .with("record", record)
}

/// The page of one record.
pub fn record(name: &str) -> Url {
    Url::new("/record").with("name", name)
}

/// The page of one run.
pub fn run(number: u32) -> Url {
    Url::new("/run").with("number", number)
}

/// The list of the updates with these numbers.
pub fn updates(numbers: &RangeInclusive<u32>) -> Url {
    Url::new("/updates")
        .with("first", numbers.start())
        .with("last", numbers.end())
}

/// The list of an entity's clusters that have only one record.
pub fn unlinked(entity: &str) -> Url {
    Url::new("/unlinked").with("entity", entity)
}

/// The list of an entity's clusters that lack a value of `one_per`.
pub fn gaps(entity: &str) -> Url {
    Url::new("/gaps").with("entity", entity)
}

/// The list of the samples that can be drawn and labelled.
pub fn samples() -> Url {
    Url::new("/samples")
}

/// The start of an entity's sample for `training` or for an `audit`.
pub fn sample(entity: &str, purpose: &str) -> Url {
    Url::new("/sample")
        .with("entity", entity)
        .with("for", purpose)
}
