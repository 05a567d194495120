//! What a run found.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use arrow_pyarrow::{PyArrowType, Table};
use pyo3::prelude::*;

use crate::linker::{batches, table};
use crate::to_json;
use crate::waiting::{detached, interruptibly};

/// All that a run found, with the rules that it was found by.
#[pyclass(frozen, skip_from_py_object, module = "idemlink._native")]
#[derive(Clone)]
pub struct Outcome {
    linker: Arc<idemlink::Linker>,
    pub found: Arc<idemlink::Outcome>,
}

impl Outcome {
    pub fn new(linker: Arc<idemlink::Linker>, found: idemlink::Outcome) -> Self {
        let found = Arc::new(found);
        Self { linker, found }
    }

    pub fn of_job(job: &idemlink::Job, found: idemlink::Outcome) -> Self {
        Self::new(Arc::new(job.linker().clone()), found)
    }
}

#[pymethods]
impl Outcome {
    fn summary(&self) -> String {
        to_json(self.found.summary())
    }

    fn id(&self, entity: &str, source: &str, record_id: &str) -> Option<&str> {
        self.found.id(entity, source, record_id)
    }

    /// The `record_id` and the `entity_id` of each row of a source's table.
    fn ids_of_rows(
        &self,
        py: Python,
        entity: &str,
        source: &str,
        rows: PyArrowType<Table>,
    ) -> PyResult<PyArrowType<Table>> {
        let rows = batches(rows);
        let batch = detached(py, || {
            let record_ids = StringArray::from(self.linker.record_ids(source, &rows)?);
            let id_of = |record_id: Option<&str>| self.found.id(entity, source, record_id?);
            let entity_ids = StringArray::from_iter(record_ids.iter().map(id_of));
            let columns: [(&str, ArrayRef); 2] = [
                ("record_id", Arc::new(record_ids)),
                ("entity_id", Arc::new(entity_ids)),
            ];
            Ok(RecordBatch::try_from_iter(columns).expect("they are of one length"))
        })?;
        Ok(table(vec![batch]))
    }

    fn table_names(&self) -> Vec<&str> {
        self.found.table_names().collect()
    }

    fn table(&self, py: Python, name: &str) -> PyResult<Option<PyArrowType<Table>>> {
        let batches = detached(py, || {
            Ok(self.found.table(name).map(|rows| rows.to_batches()))
        })?;
        Ok(batches.map(table))
    }

    fn models(&self) -> BTreeMap<String, String> {
        self.found.saved_models().clone()
    }

    fn html(&self, py: Python) -> PyResult<String> {
        detached(py, || Ok(self.found.report_fragment()))
    }

    fn evaluate_file(&self, py: Python, labels: PathBuf) -> PyResult<String> {
        let Self { linker, found } = self.clone();
        interruptibly(py, move |_| Ok(to_json(&linker.evaluate(&found, labels)?)))
    }

    fn evaluate_table(&self, py: Python, labels: PyArrowType<Table>) -> PyResult<String> {
        let Self { linker, found } = self.clone();
        let labels = batches(labels);
        interruptibly(py, move |_| {
            Ok(to_json(&linker.evaluate_batches(&found, &labels)?))
        })
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let Self { linker, found } = self.clone();
        interruptibly(py, move |_| linker.save(&found, path))
    }
}
