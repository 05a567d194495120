//! The review app: pages rendered on the server, from the public API of `idemlink` alone.
//!
//! Each request opens the rule file and the store anew, so an edit or a run shows at once.
//! Only the search index and the sign-ins are held between requests, and both in memory.

mod access;
mod actions;
mod app;
mod batches;
mod candidates;
mod pages;
mod parts;
mod routes;
mod search;
mod server;
mod urls;

pub use access::{SignIn, Users};
pub use server::{Server, Settings};
