//! The review app, in which analysts find, judge and correct links in a browser. It renders its
//! pages on the server, and uses only the public API of `idemlink`.
//!
//! To start it, pass [`Settings`] to [`Server::bind`] and call [`Server::run`]. The settings name
//! the job's rule file and a [`SignIn`] method: a token, a file of [`Users`], or a proxy's header.
//!
//! A request passes through `access`, which checks where it comes from and who sent it, and
//! `routes` then gives it to a page or an action. A page, in `pages`, reads the store through a
//! `PageContext` and builds its HTML from `components`. An action, in `actions`, appends to the
//! log of decisions and redirects to a page. A decision changes no cluster until it is applied.
//!
//! Each request opens the rule file and the store anew, so an edit or a run shows at once. Only
//! the sessions, the search index and the samples for training last between requests, and all are in
//! memory. In `search`, an `Indexer` rebuilds that index on a background thread after each run.
//!
//! With an [`ApiToken`], the same port also serves the JSON API, which is all in `api`.

mod access;
mod actions;
mod api;
mod app;
mod candidates;
mod components;
mod digests;
mod labelling;
mod pages;
mod previews;
mod problems;
mod routes;
mod search;
mod server;
mod urls;
mod verdicts;

pub use access::{SignIn, Users};
pub use api::ApiToken;
pub use server::{Server, Settings};
