//! Linking in memory.

use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_pyarrow::{PyArrowType, Table};
use idemlink::{Error, InputKind, LinkOptions, Prior, Proposal, Records, Verdict};
use pyo3::prelude::*;

use crate::errors::to_python_error;
use crate::outcome::Outcome;
use crate::waiting::{detached, interruptibly};

/// Each source's name and table.
pub type Sources = Vec<(String, PyArrowType<Table>)>;
/// A verdict, an entity, two records and a note.
pub type Decision = (String, String, String, String, Option<String>);

/// A table's batches. There is at least one, so that the columns are known.
pub fn batches(table: PyArrowType<Table>) -> Vec<RecordBatch> {
    let (batches, schema) = table.0.into_inner();
    if batches.is_empty() {
        vec![RecordBatch::new_empty(schema)]
    } else {
        batches
    }
}

/// The table of these batches, of which there must be at least one.
pub fn table(batches: Vec<RecordBatch>) -> PyArrowType<Table> {
    let schema = batches[0].schema();
    PyArrowType(Table::try_new(batches, schema).expect("they have one schema"))
}

pub fn records(sources: Sources) -> Records {
    let mut records = Records::default();
    for (name, table) in sources {
        for batch in batches(table) {
            records.add_batch(&name, batch);
        }
    }
    records
}

pub fn proposal((verdict, entity, a, b, note): Decision) -> PyResult<Proposal> {
    let Some(verdict) = Verdict::from_name(&verdict) else {
        let message = format!("unknown decision `{verdict}`. Use `same`, `apart` or `undo`.");
        return Err(to_python_error(Error::input(InputKind::Decision, message)));
    };
    Ok(Proposal {
        verdict,
        entity,
        records: [a, b],
        note,
        place: None,
    })
}

/// Rules that have been checked.
#[pyclass(frozen, module = "idemlink._native")]
pub struct Linker(pub Arc<idemlink::Linker>);

/// Where a link finds the IDs of the one before.
#[derive(FromPyObject)]
enum Last<'py> {
    Outcome(PyRef<'py, Outcome>),
    Saved(PathBuf),
}

impl Linker {
    /// Checks decisions against the rules.
    pub fn decisions(&self, decisions: Vec<Decision>) -> PyResult<Vec<idemlink::Decision>> {
        decisions
            .into_iter()
            .map(|decision| {
                self.0
                    .decision(&proposal(decision)?, "")
                    .map_err(to_python_error)
            })
            .collect()
    }
}

#[pymethods]
impl Linker {
    #[new]
    fn new(py: Python, text: &str) -> PyResult<Self> {
        let linker = detached(py, || idemlink::Linker::new(text))?;
        Ok(Self(Arc::new(linker)))
    }

    #[staticmethod]
    fn open(py: Python, path: PathBuf) -> PyResult<Self> {
        let linker = detached(py, || idemlink::Linker::open(path))?;
        Ok(Self(Arc::new(linker)))
    }

    #[staticmethod]
    fn saved_rules(py: Python, path: PathBuf) -> PyResult<Option<String>> {
        detached(py, || idemlink::Linker::saved_rules(path))
    }

    fn link(
        &self,
        py: Python,
        sources: Sources,
        last: Option<Last>,
        prior_tables: [Option<PyArrowType<Table>>; 2],
        decisions: Vec<Decision>,
        force: bool,
    ) -> PyResult<Outcome> {
        let linker = Arc::clone(&self.0);
        let records = records(sources);
        let decisions = self.decisions(decisions)?;
        let (last, saved) = match last {
            Some(Last::Outcome(outcome)) => (Some(Arc::clone(&outcome.found)), None),
            Some(Last::Saved(path)) => (None, Some(path)),
            None => (None, None),
        };
        let [contributing, old_ids] =
            prior_tables.map(|table| table.map(batches).unwrap_or_default());
        interruptibly(py, move |stop| {
            let mut prior = match (last, saved) {
                (Some(outcome), _) => outcome.to_prior(),
                (None, Some(path)) => Prior::open(path)?,
                (None, None) => Prior::from_batches(&linker, &contributing, &old_ids)?,
            };
            for decision in decisions {
                prior.decide(decision);
            }
            let options = LinkOptions {
                force,
                stop: Some(stop),
            };
            let outcome = linker.link_with(records, &prior, options)?;
            let objections = &outcome.summary().objections;
            if !force && !objections.is_empty() {
                return Err(Error::Refused(objections.clone()));
            }
            Ok(Outcome::new(linker, outcome))
        })
    }
}
