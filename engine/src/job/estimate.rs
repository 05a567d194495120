//! A job's accuracy, as its labelled audits show it.

use std::collections::BTreeMap;

use idemlink_pipeline::estimate::{self, Estimate};
use idemlink_pipeline::fingerprint::fingerprint;
use idemlink_pipeline::models::{Models, StoredModels};
use idemlink_records::Audit;
use idemlink_store::Store;

use super::Job;
use crate::error::{Error, InputKind, Result};
use crate::outcome::Outcome;

impl Job {
    /// Estimates precision and recall from the labels of an [audit](super::SamplePurpose::Audit), for
    /// the run that it sampled. Each entity that has a labelled audit gets an estimate, from the one
    /// that was labelled last. No source is read, and nothing is saved.
    pub fn estimate(&self) -> Result<Vec<Estimate>> {
        let mut audits = Vec::new();
        let mut log = Vec::new();
        let mut models = BTreeMap::new();
        if let Some(mut store) = Store::open(&self.location()?)? {
            store.freeze()?;
            audits = store.audits()?;
            log = store.decisions()?;
            models = store.models()?;
        }
        let rules = self.rules();
        let mut estimates = Vec::new();
        for entity in &rules.entities {
            let model = StoredModels(&models).existing(rules, entity);
            let present = fingerprint(rules, entity, model.as_deref());
            estimates.extend(estimate::latest(&entity.name, Some(present), &audits, &log));
        }
        if !estimates.is_empty() {
            return Ok(estimates);
        }
        let message = match audits.last() {
            Some(audit) if self.rules().entity(&audit.entity).is_some() => format!(
                "the audit of run {} has no label yet. Fill in the column `decision` of its file, \
                 and run: idemlink decide --from FILE",
                audit.run
            ),
            _ => String::from(
                "there is no audit to estimate from. After a run, draw one, fill in its column \
                 `decision`, and store that:\n    \
                 idemlink sample --for audit --size 200 --to audit.csv\n    \
                 idemlink decide --from audit.csv\n\
                 Or score against known clusters with: idemlink evaluate --truth FILE",
            ),
        };
        Err(Error::input(InputKind::Usage, message))
    }
}

impl Outcome {
    /// Adds each entity's latest estimate to the summary. The audits have the names that the store had
    /// before this run.
    pub(super) fn add_estimates(&mut self, mut audits: Vec<Audit>) {
        let resolution = &mut self.resolution;
        for renames in &resolution.renames {
            for audit in &mut audits {
                *audit = renames.audit(audit);
            }
        }
        let summaries = resolution.summary.entities.iter_mut();
        for (summary, state) in summaries.zip(&resolution.state.entities) {
            summary.estimate = estimate::latest(
                &state.name,
                state.fingerprint,
                &audits,
                &resolution.decisions,
            );
        }
    }
}
