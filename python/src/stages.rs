//! The stages of a distributed run, for `idemlink.spark`.

use std::collections::BTreeMap;

use arrow_pyarrow::{PyArrowType, Table};
use idemlink_distributed::{RunRequest, ShuffleRow, Stage};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::ThreadPoolBuilder;

use crate::errors::to_python_error;
use crate::executor::PythonExecutor;
use crate::job::Job;
use crate::linker::{Decision, Linker, batches, table};
use crate::packs::pack;
use crate::shuffle_rows::{from_batches, to_batches};
use crate::to_json;
use crate::waiting::{detached, interruptibly};

/// The stages, as a task has them.
#[pyclass(frozen, module = "idemlink._native")]
pub struct Stages(idemlink_distributed::Stages);

fn parse_stage(stage: &str) -> PyResult<Stage> {
    serde_json::from_str(stage).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// Does a task's work on only so many threads, as other tasks have the machine's other cores.
fn on_threads(
    py: Python,
    threads: usize,
    work: impl FnOnce() -> idemlink::Result<Vec<ShuffleRow>> + Send,
) -> PyResult<PyArrowType<Table>> {
    let pool = ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .map_err(std::io::Error::other)?;
    py.detach(|| pool.install(|| Ok(to_batches(&work()?))))
        .map(table)
        .map_err(to_python_error)
}

#[pymethods]
impl Stages {
    #[new]
    fn from_broadcast(py: Python, broadcast: &str) -> PyResult<Self> {
        detached(py, || {
            idemlink_distributed::Stages::from_broadcast(broadcast)
        })
        .map(Self)
    }

    fn read(
        &self,
        py: Python,
        source: &str,
        rows: PyArrowType<Table>,
        threads: usize,
    ) -> PyResult<PyArrowType<Table>> {
        let rows = batches(rows);
        on_threads(py, threads, || Ok(pack(self.0.read(source, &rows)?, |_| 0)))
    }

    fn run(
        &self,
        py: Python,
        stage: &str,
        rows: PyArrowType<Table>,
        threads: usize,
    ) -> PyResult<PyArrowType<Table>> {
        let stage = parse_stage(stage)?;
        let rows = batches(rows);
        on_threads(py, threads, || {
            let done = self.0.run(stage, from_batches(&rows))?;
            Ok(match stage {
                // Spark makes the tables and the state of these.
                Stage::Resolve => done,
                _ if stage.routes() => pack(done, |row| row.node),
                _ => pack(done, |_| 0),
            })
        })
    }
}

/// Runs every stage through a `SparkExecutor`. It gives the DataFrame of all the output rows, and
/// the JSON that says how to read them.
#[pyfunction]
pub fn run_distributed<'py>(
    executor: Bound<'py, PyAny>,
    linker: &Linker,
    header: Option<&str>,
    models: BTreeMap<String, String>,
    changes: (Vec<Decision>, Vec<String>),
    review: bool,
    force: bool,
) -> PyResult<(Bound<'py, PyAny>, String)> {
    let (decisions, forget) = changes;
    let request = RunRequest {
        memory: header,
        models,
        decisions: linker.decisions(decisions)?,
        forget,
        skip_review: !review,
        force,
        records_per_shard: executor.getattr("records_per_task")?.extract()?,
        fewest_shards: executor.getattr("cores")?.extract()?,
    };
    let stages = idemlink_distributed::Stages::new(&linker.0, request).map_err(to_python_error)?;
    let (rows, finished) = idemlink_distributed::run(&PythonExecutor(executor), stages)?;
    Ok((rows, to_json(&finished)))
}

/// Exports a job's last run as the header and the shuffle rows of a state.
#[pyfunction]
pub fn state_of(py: Python, job: &Job) -> PyResult<(String, PyArrowType<Table>)> {
    let job = job.job.clone();
    let (header, rows) = interruptibly(py, move |_| {
        let (header, rows) = idemlink_distributed::state_of(&job)?;
        Ok((header, to_batches(&rows)))
    })?;
    Ok((header, table(rows)))
}
