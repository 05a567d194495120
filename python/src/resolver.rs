//! Lookups in a job's last run.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, RecordBatch, StringArray};
use arrow_pyarrow::{PyArrowType, Table};
use idemlink::{Answer, Error, Placement, Query, Result};
use pyo3::prelude::*;

use crate::linker::{batches, table};
use crate::per_process::PerProcess;
use crate::to_json;
use crate::waiting::{detached, interruptibly};

/// A job's resolver, which starts again after a `fork`.
#[pyclass(frozen, module = "idemlink._native")]
pub struct Resolver(Arc<Restartable>);

struct Restartable {
    job: idemlink::Job,
    resolver: PerProcess<idemlink::Resolver>,
}

impl Restartable {
    fn get(&self) -> Result<idemlink::Resolver> {
        self.resolver.get_or_make(|| self.job.resolver())
    }
}

/// The answers to many lookups. They become Python objects only when they are read.
#[pyclass(frozen, module = "idemlink._native")]
pub struct Answers {
    /// The names of the job's entities, for a table without rows.
    entities: Vec<String>,
    answers: Vec<Answer>,
}

impl Resolver {
    pub fn start(job: idemlink::Job) -> Result<Self> {
        let resolver = PerProcess::new();
        resolver.put(job.resolver()?);
        Ok(Self(Arc::new(Restartable { job, resolver })))
    }

    fn answer_all(
        &self,
        py: Python,
        source: Option<String>,
        read: impl FnOnce() -> Result<Vec<Query>> + Send + 'static,
    ) -> PyResult<Answers> {
        let shared = Arc::clone(&self.0);
        interruptibly(py, move |_| {
            let mut queries = read()?;
            if let Some(source) = &source {
                let named = queries.into_iter().map(|query| query.or_source(source));
                queries = named.collect();
            }
            let answers = shared.get()?.lookup_many(&queries)?.into_iter().enumerate();
            let answers = answers.map(|(row, answer)| answer.map_err(|error| in_row(row, error)));
            let entities = &idemlink::internal::rules(shared.job.linker()).entities;
            Ok(Answers {
                entities: entities.iter().map(|entity| entity.name.clone()).collect(),
                answers: answers.collect::<Result<_>>()?,
            })
        })
    }
}

fn in_row(row: usize, error: Error) -> Error {
    match error {
        Error::Input(input) => Error::input(input.kind(), format!("record {}: {input}", row + 1)),
        other => other,
    }
}

#[pymethods]
impl Resolver {
    fn lookup(&self, py: Python, json: &str) -> PyResult<String> {
        detached(py, || {
            Ok(to_json(&self.0.get()?.lookup(&Query::from_json(json)?)?))
        })
    }

    /// Each record is a JSON object.
    fn lookup_records(
        &self,
        py: Python,
        records: Vec<String>,
        source: Option<String>,
    ) -> PyResult<Answers> {
        self.answer_all(py, source, move || {
            records.iter().map(|json| Query::from_json(json)).collect()
        })
    }

    fn lookup_table(
        &self,
        py: Python,
        table: PyArrowType<Table>,
        source: Option<String>,
    ) -> PyResult<Answers> {
        let batches = batches(table);
        self.answer_all(py, source, move || Query::from_batches(&batches))
    }

    fn run(&self, py: Python) -> PyResult<u32> {
        detached(py, || Ok(self.0.get()?.run()))
    }

    fn refresh(&self, py: Python) -> PyResult<bool> {
        let shared = Arc::clone(&self.0);
        interruptibly(py, move |_| shared.get()?.refresh())
    }

    fn close_store(&self, py: Python) {
        py.detach(|| drop(self.0.resolver.take()));
    }
}

#[pymethods]
impl Answers {
    fn __len__(&self) -> usize {
        self.answers.len()
    }

    fn json(&self, position: usize) -> Option<String> {
        self.answers.get(position).map(to_json)
    }

    fn table(&self) -> PyArrowType<Table> {
        let columns = self.entities.iter().flat_map(|entity| self.columns(entity));
        let nullable = columns.map(|(name, column)| (name, column, true));
        let batch = RecordBatch::try_from_iter_with_nullable(nullable);
        table(vec![batch.expect("a resolver's job has an entity")])
    }
}

impl Answers {
    fn columns(&self, entity: &str) -> [(String, ArrayRef); 5] {
        let placements: Vec<Option<&Placement>> = self
            .answers
            .iter()
            .map(|answer| answer.entities.iter().find(|found| found.entity == entity))
            .collect();
        let rows = || placements.iter().copied();
        let ids = StringArray::from_iter(rows().map(|row| row?.id.as_deref()));
        let are_new = BooleanArray::from_iter(rows().map(|row| Some(row?.is_new)));
        let rules = StringArray::from_iter(rows().map(|row| row?.rule.as_deref()));
        let scores = Float64Array::from_iter(rows().map(|row| row?.score));
        let matches = StringArray::from_iter(rows().map(|row| row?.matched.as_deref()));
        [
            (format!("{entity}_id"), Arc::new(ids)),
            (format!("{entity}_is_new"), Arc::new(are_new)),
            (format!("{entity}_rule"), Arc::new(rules)),
            (format!("{entity}_score"), Arc::new(scores)),
            (format!("{entity}_match"), Arc::new(matches)),
        ]
    }
}
