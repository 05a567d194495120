//! The views that SQL clients read.

mod consumer;
mod dependents;
mod plans;
