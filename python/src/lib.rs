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
mod shuffle_rows;
mod stages;
mod updates;
mod waiting;

use std::ffi::OsString;

use pyo3::prelude::*;

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}

/// Runs the command, and returns its exit code.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| idemlink_cli::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::job::{Job, Resolver};
    #[pymodule_export]
    use crate::linker::{Linker, Outcome};
    #[pymodule_export]
    use crate::main;
    #[pymodule_export]
    use crate::stages::{Stages, components, run_distributed, state_of};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
