//! Small tables whose right clusters can be seen, and random ones against a plain oracle.

mod constraints;
mod decisions;
mod model;
mod oracle;
mod prior_links;
mod registers;
mod review;
mod scope;
mod support;
