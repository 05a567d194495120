//! Tests that drive the real command, each in a folder of its own.

mod decisions;
mod evaluate;
mod explain;
mod files;
mod fixtures;
mod forget;
mod formats;
mod golden;
mod guards;
mod ids;
mod init;
mod matching;
mod model;
mod outreach;
mod pir;
mod prior;
mod remote;
mod reshape;
mod rule_file;
mod serve;
mod servers;
mod store;
mod support;
