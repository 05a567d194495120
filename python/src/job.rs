//! A job with its store, and lookups in that.

use std::path::PathBuf;
use std::sync::Arc;

use arrow_pyarrow::{PyArrowType, Table};
use idemlink::{Error, InputKind, Proposal, Query, RunOptions, SampleOptions, SamplePurpose};
use pyo3::prelude::*;

use crate::errors::to_python_error;
use crate::linker::{Decision, Outcome, Sources, proposal, records, table};
use crate::to_json;
use crate::waiting::interruptibly;

/// A rule file with its store and output folder.
#[pyclass(frozen, module = "idemlink._native")]
pub struct Job(pub idemlink::Job);

/// A job's last run in memory, for lookups.
#[pyclass(frozen, module = "idemlink._native")]
pub struct Resolver(idemlink::Resolver);

#[pymethods]
impl Job {
    #[new]
    fn new(
        py: Python,
        rules: PathBuf,
        store: Option<String>,
        output: Option<PathBuf>,
    ) -> PyResult<Self> {
        let mut job = py
            .detach(|| idemlink::Job::open(rules))
            .map_err(to_python_error)?;
        if let Some(store) = store {
            job = job.with_store(store);
        }
        if let Some(output) = output {
            job = job.with_output(output);
        }
        Ok(Self(job))
    }

    fn run(
        &self,
        py: Python,
        sources: Sources,
        prior: Option<PathBuf>,
        prior_run: Option<u32>,
        force: bool,
        dry_run: bool,
    ) -> PyResult<Outcome> {
        let job = self.0.clone();
        let records = records(sources);
        interruptibly(py, move |stop| {
            let options = RunOptions {
                records,
                prior,
                prior_run,
                force,
                dry_run,
                stop: Some(stop),
                ..RunOptions::default()
            };
            Ok(Outcome(Arc::new(job.run(options)?)))
        })
    }

    fn decide(&self, py: Python, decisions: Vec<Decision>, author: &str) -> PyResult<()> {
        let proposals = decisions
            .into_iter()
            .map(proposal)
            .collect::<PyResult<Vec<_>>>()?;
        py.detach(|| self.0.decide(&proposals, author))
            .map(drop)
            .map_err(to_python_error)
    }

    fn decide_from(&self, py: Python, file: PathBuf, author: &str) -> PyResult<()> {
        py.detach(|| self.0.decide(&Proposal::read_all(&file)?, author))
            .map(drop)
            .map_err(to_python_error)
    }

    fn sample(
        &self,
        py: Python,
        purpose: &str,
        size: usize,
        to: Option<PathBuf>,
        entity: Option<String>,
        seed: Option<u64>,
    ) -> PyResult<PyArrowType<Table>> {
        let purpose = match purpose {
            "training" => SamplePurpose::Training,
            "audit" => SamplePurpose::Audit,
            other => {
                let message = format!("unknown purpose `{other}`. Use `training` or `audit`.");
                return Err(to_python_error(Error::input(InputKind::Usage, message)));
            }
        };
        let job = self.0.clone();
        let options = SampleOptions { entity, seed, to };
        let sample = interruptibly(py, move |_| job.sample(purpose, size, &options))?;
        Ok(table(sample.table().to_batches()))
    }

    fn train(
        &self,
        py: Python,
        sources: Sources,
        truth: Option<PathBuf>,
        keep_truth: bool,
        dry_run: bool,
    ) -> PyResult<Outcome> {
        let job = self.0.clone();
        let records = records(sources);
        interruptibly(py, move |stop| {
            let options = RunOptions {
                records,
                dry_run,
                stop: Some(stop),
                ..RunOptions::default()
            };
            let outcome = match truth {
                Some(truth) => job.train_with_truth(truth, options),
                None if keep_truth => job.train(options),
                None => job.train_without_truth(options),
            };
            Ok(Outcome(Arc::new(outcome?)))
        })
    }

    fn evaluate(&self, py: Python, truth: Option<PathBuf>) -> PyResult<String> {
        let job = self.0.clone();
        interruptibly(py, move |stop| {
            let Some(truth) = truth else {
                return Ok(to_json(&job.estimate()?));
            };
            let options = RunOptions {
                stop: Some(stop),
                ..RunOptions::default()
            };
            Ok(to_json(&job.evaluate(truth, options)?))
        })
    }

    fn explain(
        &self,
        py: Python,
        a: String,
        b: String,
        entity: Option<String>,
    ) -> PyResult<String> {
        let job = self.0.clone();
        interruptibly(py, move |_| {
            job.inspect(|inspector| Ok(to_json(&inspector.explain(&a, &b, entity.as_deref())?)))
        })
    }

    fn show(&self, py: Python, what: String, run: Option<u32>) -> PyResult<String> {
        let job = self.0.clone();
        interruptibly(py, move |_| {
            job.inspect(|inspector| match run {
                Some(run) => Ok(to_json(&inspector.show_after_run(&what, run)?)),
                None => Ok(to_json(&inspector.show(&what)?)),
            })
        })
    }

    fn resolver(&self, py: Python) -> PyResult<Resolver> {
        let job = self.0.clone();
        interruptibly(py, move |_| job.resolver().map(Resolver))
    }
}

#[pymethods]
impl Resolver {
    fn lookup(&self, py: Python, json: &str) -> PyResult<String> {
        py.detach(|| Ok(to_json(&self.0.lookup(&Query::from_json(json)?)?)))
            .map_err(to_python_error)
    }

    fn run(&self) -> u32 {
        self.0.run()
    }

    fn refresh(&self, py: Python) -> PyResult<bool> {
        let resolver = self.0.clone();
        interruptibly(py, move |_| resolver.refresh())
    }
}
