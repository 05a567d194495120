//! The audit that is being labelled, and what its labels say so far.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use idemlink_pipeline::estimate::{self, Estimate};
use idemlink_pipeline::fingerprint::fingerprint;
use idemlink_records::RecordName;

use super::Inspector;
use crate::Result;

/// An entity's latest audit.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AuditView {
    /// The run that it sampled.
    pub run: u32,
    /// The pairs that were drawn, with a label or without, each record as `source:record_id`. Their
    /// order tells nothing of how they were scored or linked, and is the same at each call.
    pub pairs: Vec<[String; 2]>,
    /// What the labels say, once there is one.
    pub estimate: Option<Estimate>,
}

impl Inspector<'_, '_> {
    /// The [audit](crate::SamplePurpose::Audit) of an entity that was drawn last, if there is one.
    pub fn audit(&mut self, entity: &str) -> Result<Option<AuditView>> {
        let entity = self.entity(entity)?;
        let Some(audit) = self.store.last_audit(&entity.name)? else {
            return Ok(None);
        };
        let mut pairs = Vec::new();
        let mut first_records = Vec::new();
        for drawn in audit.drawn() {
            pairs.push(drawn.records.each_ref().map(RecordName::to_string));
            first_records.push(drawn.records[0].clone());
        }
        // The store has them by stratum. In that order, an audit that is left half done would have
        // no label in half of its strata.
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        pairs.sort_by_cached_key(|pair| hasher.hash_one(pair));

        let views = self.decisions_on(entity, &first_records)?;
        let labels = Vec::from_iter(views.into_iter().map(|view| view.decision));
        let model = self.model(entity)?;
        let present = fingerprint(self.rules, entity, model.as_deref());
        Ok(Some(AuditView {
            run: audit.run,
            pairs,
            estimate: estimate::latest(&entity.name, Some(present), &[audit], &labels),
        }))
    }
}
