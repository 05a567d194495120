//! Counts a night's records and clusters for its summary.

use idemlink_records::{ChangeKind, EntityResult, EntityState, Reason};

use super::Night;
use crate::{EntitySummary, SourceSummary};

impl Night<'_> {
    /// In the rule file's order.
    pub(super) fn source_summaries(&self, edited: &[bool]) -> Vec<SourceSummary> {
        let summary = |at: usize| {
            let (source, span) = (&self.table.sources()[at], self.table.span(at));
            let stayed = self.edits.was[span.clone()].iter().flatten().count();
            SourceSummary {
                name: source.name.clone(),
                records: source.len(),
                added: source.len() - stayed,
                left: self.prior.table.source(&source.name).map_or(0, |before| before.len() - stayed),
                edited: edited[span].iter().filter(|&&edited| edited).count(),
                fields: self.cleaned.summaries(at),
            }
        };
        let mut summaries: Vec<_> = (0..self.table.sources().len()).map(summary).collect();
        summaries.sort_by_key(|source| self.rules.distrust(&source.name));
        summaries
    }
}

pub(super) fn entity_summary(state: &EntityState, result: &EntityResult) -> EntitySummary {
    let mut summary = EntitySummary {
        name: state.name.clone(),
        clusters: result.clusters.len(),
        records: state.held.iter().flatten().count(),
        changes: ChangeKind::ALL.into_iter().map(|kind| (kind, 0)).collect(),
        review: result.review.len(),
        ..EntitySummary::default()
    };
    result.clusters.iter().for_each(|(_, members)| *summary.sizes.entry(members.len()).or_default() += 1);
    result.changes.iter().for_each(|change| *summary.changes.entry(change.kind).or_default() += 1);
    let rules = (0..state.rule_names.len() as u16).map(Reason::Rule);
    for reason in rules.chain([Reason::Decision, Reason::Prior, Reason::Assumed]) {
        let count = state.reasons.iter().filter(|&&own| own == reason).count();
        if count > 0 || matches!(reason, Reason::Rule(_)) {
            summary.rules.push((reason.name(&state.rule_names).to_owned(), count));
        }
    }
    summary
}
