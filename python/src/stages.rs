//! The stages of a distributed run, for `idemlink.spark`.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use arrow_pyarrow::{PyArrowType, Table};
use idemlink_distributed::{RunRequest, ShuffleRow, Stage};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::ThreadPoolBuilder;

use crate::errors::to_python_error;
use crate::executor::PythonExecutor;
use crate::job::Job;
use crate::linker::{Decision, Linker, batches, table};
use crate::shuffle_rows::{ROWS_PER_BATCH, from_batch, to_batches};
use crate::to_json;
use crate::waiting::interruptibly;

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
        py.detach(|| idemlink_distributed::Stages::from_broadcast(broadcast))
            .map(Self)
            .map_err(to_python_error)
    }

    fn read(
        &self,
        py: Python,
        source: &str,
        rows: PyArrowType<Table>,
        threads: usize,
    ) -> PyResult<PyArrowType<Table>> {
        let rows = batches(rows);
        on_threads(py, threads, || self.0.read(source, &rows))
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
            self.0
                .run(stage, rows.iter().flat_map(from_batch).collect())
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
    decisions: Vec<Decision>,
    force: bool,
    fewest_shards: usize,
) -> PyResult<(Bound<'py, PyAny>, String)> {
    let request = RunRequest {
        memory: header,
        models,
        decisions: linker.decisions(decisions)?,
        force,
        records_per_shard: executor.getattr("records_per_task")?.extract()?,
        fewest_shards,
    };
    let stages = idemlink_distributed::Stages::new(&linker.0, request).map_err(to_python_error)?;
    let (rows, finished) = idemlink_distributed::run(&PythonExecutor(executor), stages)?;
    Ok((rows, to_json(&finished)))
}

/// Finds the connected components of edges in two columns. It gives each `node` with its `label`.
#[pyfunction]
pub fn components(py: Python, edges: PyArrowType<Table>) -> PyArrowType<Table> {
    let edges = batches(edges);
    let labelled = py.detach(|| idemlink_distributed::components(edges.iter().flat_map(edges_of)));
    if labelled.is_empty() {
        return table(vec![label_batch(&[])]);
    }
    table(labelled.chunks(ROWS_PER_BATCH).map(label_batch).collect())
}

fn edges_of(batch: &RecordBatch) -> impl Iterator<Item = [i64; 2]> {
    let a = batch.column(0).as_primitive::<Int64Type>().values();
    let b = batch.column(1).as_primitive::<Int64Type>().values();
    a.iter().zip(b).map(|(&a, &b)| [a, b])
}

fn label_batch(labelled: &[[i64; 2]]) -> RecordBatch {
    let nodes = Int64Array::from_iter_values(labelled.iter().map(|&[node, _]| node));
    let labels = Int64Array::from_iter_values(labelled.iter().map(|&[_, label]| label));
    let columns: [(&str, ArrayRef); 2] = [("node", Arc::new(nodes)), ("label", Arc::new(labels))];
    RecordBatch::try_from_iter(columns).expect("they are of one length")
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
