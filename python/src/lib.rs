//! `idemlink._native`, which the Python package wraps. Tables cross as Arrow, and other answers as
//! JSON.
//!
//! `Linker`, `Outcome`, `Job` and `Resolver` each wrap the library's type of that name. The Python
//! classes around them supply the defaults, the docstrings and the conversion of DataFrames. Long
//! calls go through `waiting`, which releases the GIL and lets Ctrl-C stop the work.
//!
//! For `idemlink.spark`, the driver calls `run_distributed`, which orders Spark's work through
//! `executor`. Each task builds a `Stages` from the driver's broadcast, and runs one stage on its
//! rows.

mod errors;
mod executor;
mod job;
mod linker;
mod outcome;
mod packs;
mod per_process;
mod resolver;
mod shuffle_rows;
mod shuffles;
mod spelling;
mod stages;
mod waiting;
mod without_rules;

use std::ffi::OsString;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}

/// Runs the command, and returns its exit code.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| idemlink::internal::with_workers(|| idemlink_cli::main(arguments)))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::job::Job;
    #[pymodule_export]
    use crate::linker::Linker;
    #[pymodule_export]
    use crate::main;
    #[pymodule_export]
    use crate::outcome::Outcome;
    #[pymodule_export]
    use crate::resolver::{Answers, Resolver};
    #[pymodule_export]
    use crate::shuffles::{components, edges, group_by_shard, shard};
    #[pymodule_export]
    use crate::spelling::{binary_text, decimal_text, float_text, short_float_text, time_text};
    #[pymodule_export]
    use crate::stages::{Stages, run_distributed, state_of};
    #[pymodule_export]
    use crate::without_rules::{draft, init, profile_file, profile_table, reshape};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const SCHEMA: &str = idemlink::RULE_FILE_SCHEMA;
}
