//! Lets the driver of a distributed run, which is in Rust, move rows with Spark, which is in Python.
//! The trait [`Executor`] says what each method does.

use idemlink_distributed::{Executor, Selection, ShuffleRow, Stage, Stages};
use pyo3::prelude::*;

use crate::errors::to_python_error;
use crate::linker::table;
use crate::shuffle_rows::to_batches;
use crate::to_json;

/// A `SparkExecutor` of `idemlink.spark`, whose methods have the names of the trait's.
pub struct PythonExecutor<'py>(pub Bound<'py, PyAny>);

/// A Spark DataFrame.
type Frame<'py> = Bound<'py, PyAny>;

impl<'py> Executor for PythonExecutor<'py> {
    type Rows = Frame<'py>;
    type Error = PyErr;

    fn error(&self, error: idemlink::Error) -> PyErr {
        to_python_error(error)
    }

    fn read_sources(&self, stages: &Stages) -> PyResult<Frame<'py>> {
        self.0.call_method1("read_sources", (stages.broadcast(),))
    }

    fn prior_state(&self) -> PyResult<Option<Frame<'py>>> {
        let rows = self.0.call_method0("prior_state")?;
        Ok((!rows.is_none()).then_some(rows))
    }

    fn distribute(&self, rows: Vec<ShuffleRow>) -> PyResult<Frame<'py>> {
        self.0
            .call_method1("distribute", (table(to_batches(&rows)),))
    }

    fn map(&self, stages: &Stages, stage: Stage, rows: Frame<'py>) -> PyResult<Frame<'py>> {
        self.0
            .call_method1("map", (stages.broadcast(), to_json(&stage), rows))
    }

    fn by_node(&self, stages: &Stages, stage: Stage, rows: Frame<'py>) -> PyResult<Frame<'py>> {
        self.0
            .call_method1("by_node", (stages.broadcast(), to_json(&stage), rows))
    }

    fn checkpoint(&self, rows: Frame<'py>) -> PyResult<Frame<'py>> {
        self.0.call_method1("checkpoint", (rows,))
    }

    fn union(&self, parts: Vec<Frame<'py>>) -> PyResult<Frame<'py>> {
        self.0.call_method1("union", (parts,))
    }

    fn select(&self, rows: &Frame<'py>, selection: Selection) -> PyResult<Frame<'py>> {
        self.0.call_method1("select", (rows, to_json(&selection)))
    }

    fn notes(&self, rows: &Frame<'py>) -> PyResult<Vec<String>> {
        self.0.call_method1("notes", (rows,))?.extract()
    }

    fn shard(&self, rows: Frame<'py>, shards: usize) -> PyResult<Frame<'py>> {
        self.0.call_method1("shard", (rows, shards))
    }

    fn shard_by_component(
        &self,
        graph: Frame<'py>,
        rows: Frame<'py>,
        shards: usize,
    ) -> PyResult<Frame<'py>> {
        self.0
            .call_method1("shard_by_component", (graph, rows, shards))
    }

    fn append_positions(&self, rows: Frame<'py>) -> PyResult<Frame<'py>> {
        self.0.call_method1("append_positions", (rows,))
    }
}
