//! Tests that drive the real command, each in a folder of its own.

mod decisions;
mod files;
mod fixtures;
mod golden;
mod guards;
mod ids;
mod matching;
mod prior;
mod rule_file;
mod store;
mod support;
