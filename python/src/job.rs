//! A job with its store.

use std::path::PathBuf;

use arrow_pyarrow::{PyArrowType, Table};
use idemlink::{
    Error, GoldenEdit, InputKind, Proposal, Query, RunOptions, SampleOptions, SamplePurpose,
    Updater, Updates,
};
use pyo3::prelude::*;
use serde_json::json;

use crate::errors::to_python_error;
use crate::linker::{Decision, Sources, batches, proposal, records, table};
use crate::outcome::Outcome;
use crate::per_process::PerProcess;
use crate::resolver::Resolver;
use crate::to_json;
use crate::waiting::{detached, interruptibly};

/// A rule file with its store and output folder.
#[pyclass(frozen, module = "idemlink._native")]
pub struct Job {
    pub job: idemlink::Job,
    /// Many small updates share its connection and index. It holds no lock between them.
    updater: PerProcess<Updater>,
}

impl Job {
    /// Commits the updates, and returns what became of them as JSON.
    fn commit(&self, py: Python, mut updates: Updates, force: bool) -> PyResult<String> {
        updates.force = force;
        let updater = self.updater.get_or_make(|| Ok(self.job.updater()));
        let updater = updater.map_err(to_python_error)?;
        interruptibly(py, move |_| Ok(to_json(&updater.update(updates)?)))
    }
}

#[pymethods]
impl Job {
    #[new]
    fn new(
        py: Python,
        rules: PathBuf,
        store: Option<String>,
        output: Option<PathBuf>,
    ) -> PyResult<Self> {
        let mut job = detached(py, || idemlink::Job::open(rules))?;
        if let Some(store) = store {
            job = job.with_store(store);
        }
        if let Some(output) = output {
            job = job.with_output(output);
        }
        Ok(Self {
            job,
            updater: PerProcess::new(),
        })
    }

    fn run(
        &self,
        py: Python,
        sources: Sources,
        priors: (Option<PathBuf>, Option<u32>),
        force: bool,
        dry_run: bool,
        production: bool,
    ) -> PyResult<Outcome> {
        let (prior, prior_run) = priors;
        let job = self.job.clone();
        let records = records(sources);
        interruptibly(py, move |stop| {
            let options = RunOptions {
                records,
                prior,
                prior_run,
                force,
                dry_run,
                production,
                stop: Some(stop),
                ..RunOptions::default()
            };
            Ok(Outcome::of_job(&job, job.run(options)?))
        })
    }

    fn deliver(&self, py: Python, production: bool) -> PyResult<String> {
        let job = self.job.clone();
        interruptibly(py, move |_| Ok(to_json(&job.deliver(production)?)))
    }

    /// Each record is a JSON object.
    fn upsert_records(
        &self,
        py: Python,
        source: &str,
        records: Vec<String>,
        force: bool,
    ) -> PyResult<String> {
        let mut updates = Updates::default();
        detached(py, || {
            for json in &records {
                updates.upsert(source, Query::from_json(json)?);
            }
            Ok(())
        })?;
        self.commit(py, updates, force)
    }

    fn upsert_table(
        &self,
        py: Python,
        source: &str,
        table: PyArrowType<Table>,
        force: bool,
    ) -> PyResult<String> {
        let mut updates = Updates::default();
        updates.upsert_batches(source, batches(table));
        self.commit(py, updates, force)
    }

    fn upsert_file(
        &self,
        py: Python,
        source: &str,
        file: PathBuf,
        force: bool,
    ) -> PyResult<String> {
        let mut updates = Updates::default();
        updates.upsert_file(source, file);
        self.commit(py, updates, force)
    }

    fn delete(&self, py: Python, source: &str, ids: Vec<String>, force: bool) -> PyResult<String> {
        let mut updates = Updates::default();
        for id in &ids {
            updates.delete(source, id);
        }
        self.commit(py, updates, force)
    }

    fn apply(&self, py: Python, force: bool) -> PyResult<String> {
        self.commit(py, Updates::default(), force)
    }

    fn pending_decisions(&self, py: Python) -> PyResult<usize> {
        let overview = detached(py, || self.job.inspect(|inspector| inspector.overview()))?;
        Ok(overview.pending + overview.pending_overrides)
    }

    /// Closes the store, once the updates that are at work have ended.
    fn close_store(&self, py: Python) {
        py.detach(|| drop(self.updater.take()));
    }

    fn forget(&self, py: Python, records: Vec<String>, force: bool) -> PyResult<Outcome> {
        let job = self.job.clone();
        interruptibly(py, move |stop| {
            let options = RunOptions {
                force,
                stop: Some(stop),
                ..RunOptions::default()
            };
            Ok(Outcome::of_job(&job, job.forget(&records, options)?))
        })
    }

    fn back_up(&self, py: Python, file: PathBuf) -> PyResult<()> {
        let job = self.job.clone();
        interruptibly(py, move |_| job.back_up(file))
    }

    fn check(&self, py: Python) -> PyResult<String> {
        let job = self.job.clone();
        interruptibly(py, move |_| {
            let (plans, examples) = (job.linker().plans(), job.linker().examples());
            Ok(
                json!({ "plans": plans, "models": job.models()?, "examples": examples })
                    .to_string(),
            )
        })
    }

    fn decide(&self, py: Python, decisions: Vec<Decision>, author: &str) -> PyResult<()> {
        let proposals = decisions
            .into_iter()
            .map(proposal)
            .collect::<PyResult<Vec<_>>>()?;
        detached(py, || self.job.decide(&proposals, author)).map(drop)
    }

    fn take_out(
        &self,
        py: Python,
        entity: &str,
        record: &str,
        note: Option<&str>,
        author: &str,
    ) -> PyResult<()> {
        detached(py, || self.job.take_out(entity, record, note, author)).map(drop)
    }

    fn override_value(
        &self,
        py: Python,
        target: (Option<String>, String, String),
        value: Option<String>,
        note: Option<String>,
        author: &str,
    ) -> PyResult<()> {
        let (entity, id, field) = target;
        let edit = GoldenEdit {
            entity,
            id,
            field,
            value,
            note,
        };
        detached(py, || self.job.override_value(&edit, author)).map(drop)
    }

    fn decide_from(&self, py: Python, file: PathBuf, author: &str) -> PyResult<()> {
        detached(py, || self.job.decide(&Proposal::read_all(&file)?, author)).map(drop)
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
        let job = self.job.clone();
        let options = SampleOptions { entity, seed, to };
        let batches = interruptibly(py, move |_| {
            Ok(job.sample(purpose, size, &options)?.table().to_batches())
        })?;
        Ok(table(batches))
    }

    fn train(
        &self,
        py: Python,
        sources: Sources,
        truth: Option<PathBuf>,
        keep_truth: bool,
        dry_run: bool,
    ) -> PyResult<Outcome> {
        let job = self.job.clone();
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
            Ok(Outcome::of_job(&job, outcome?))
        })
    }

    fn evaluate(&self, py: Python, truth: Option<PathBuf>) -> PyResult<String> {
        let job = self.job.clone();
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
        let job = self.job.clone();
        interruptibly(py, move |_| {
            job.inspect(|inspector| Ok(to_json(&inspector.explain(&a, &b, entity.as_deref())?)))
        })
    }

    fn show(&self, py: Python, what: String, run: Option<u32>) -> PyResult<String> {
        let job = self.job.clone();
        interruptibly(py, move |_| {
            job.inspect(|inspector| match run {
                Some(run) => Ok(to_json(&inspector.show_after_run(&what, run)?)),
                None => Ok(to_json(&inspector.show(&what)?)),
            })
        })
    }

    fn resolver(&self, py: Python) -> PyResult<Resolver> {
        let job = self.job.clone();
        interruptibly(py, move |_| Resolver::start(job))
    }
}
