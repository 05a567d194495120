//! Tests that drive the real command, each in a folder of its own.

mod audits;
mod cells;
mod connections;
mod continuity;
mod decisions;
mod earlier_runs;
mod evaluate;
mod explain;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod faults;
mod files;
mod fixtures;
mod forget;
mod formats;
mod golden;
mod guards;
mod ids;
mod init;
#[cfg(target_os = "linux")]
mod limits;
mod links;
mod lookup;
mod matching;
mod misreads;
mod mixed;
mod model;
mod names;
mod no_output;
mod old_stores;
mod outreach;
mod pir;
mod prior;
mod recovery;
mod register;
mod remote;
mod renaming;
mod reshape;
mod rule_file;
mod serve;
mod servers;
mod spellings;
mod store;
mod support;
mod values;
mod views;
mod words;
