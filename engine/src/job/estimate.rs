//! A job's accuracy, as its labelled audits show it.

use idemlink_pipeline::estimate::{self, Estimate};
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
        if let Some(mut store) = Store::open(&self.location()?)? {
            store.freeze()?;
            audits = store.audits()?;
            log = store.decisions()?;
        }
        let entities = self.rules().entities.iter();
        let estimates: Vec<Estimate> = entities
            .filter_map(|entity| estimate::latest(&entity.name, &audits, &log))
            .collect();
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
        for entity in &mut resolution.summary.entities {
            entity.estimate = estimate::latest(&entity.name, &audits, &resolution.decisions);
        }
    }
}
