//! Counts a run's records and clusters for its [`Summary`].

mod cause;
mod causes;
mod register;
mod structure;
mod turnover;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use idemlink_blocking::{ScoredPair, probability};
use idemlink_records::{ChangeKind, Clusters, EntityResult, EntityState, Reason};
use idemlink_rules::{Entity, Rules, Test, Threshold};
use rayon::prelude::*;

use crate::attach::{Attachments, EntityAttachments};
use crate::ids::Identified;
use crate::link::{LinkEvidence, Linked};
use crate::pairs::{PairTester, are_together};
use crate::run::Run;
use crate::summary::{EntitySummary, ExportSummary, ScoreCounts, SourceSummary, Summary};
use causes::Causes;
use structure::Structure;

/// What a run keeps of the evidence for its links, once that evidence is dropped.
pub struct EntityReports {
    /// The figures of each entity.
    pub(crate) summaries: Vec<EntitySummary>,
    /// The causes of each entity's changes.
    pub(crate) causes: Vec<Vec<Arc<str>>>,
    /// By entity, the JSON of each model that is new or changed.
    pub(crate) models: BTreeMap<String, String>,
}

/// Describes each entity's clusters. It consumes the evidence, which is large, so that this is
/// freed before the golden records are made.
pub fn describe_entities(run: &Run, linked: Linked, identified: &Identified) -> EntityReports {
    let (summaries, causes) = linked
        .evidence
        .par_iter()
        .enumerate()
        .with_max_len(1)
        .map(|(position, evidence)| describe_entity(run, identified, position, evidence))
        .unzip();
    let mut models = BTreeMap::new();
    for (entity, evidence) in run.rules.entities.iter().zip(linked.evidence) {
        if let Some(json) = evidence.model_report.and_then(|report| report.json) {
            models.insert(entity.name.clone(), json);
        }
    }
    EntityReports {
        summaries,
        causes,
        models,
    }
}

/// One entity's figures, and the causes of its changes.
fn describe_entity(
    run: &Run,
    identified: &Identified,
    position: usize,
    evidence: &LinkEvidence,
) -> (EntitySummary, Vec<Arc<str>>) {
    let entity = &run.rules.entities[position];
    let state = &identified.states[position];
    let result = &identified.results[position];
    let tests = PairTester::new(entity, &evidence.values);
    let causes = Causes {
        run,
        entity,
        tests: &tests,
        prior: &run.prior_of(&entity.name),
        state,
        result,
        parents: entity
            .within
            .map(|parent| &identified.results[parent].clusters),
        edited: &evidence.edited,
    };
    let structure = Structure {
        table: run.table,
        state,
        result,
    };
    let (counts, explained) = rayon::join(|| count_clusters(state, result), || causes.explain());
    let rule_names = state.rule_names.iter().cloned();
    let summary = EntitySummary {
        examples: explained.examples,
        filtered: evidence.filtered,
        alone: rule_names.zip(evidence.alone.iter().copied()).collect(),
        largest: structure.largest(),
        weakest: structure.weakest(&tests),
        overlap: structure.overlap(),
        register: (!entity.registers.is_empty())
            .then(|| register::summary(run, entity, &result.matches)),
        model: evidence
            .model_report
            .as_ref()
            .map(|report| report.summary.clone()),
        scores: evidence.model.is_some().then(|| {
            count_scores(
                entity,
                evidence.values.model().candidates(),
                &result.clusters,
            )
        }),
        ..counts
    };
    (summary, explained.causes)
}

fn count_scores(entity: &Entity, candidates: &[ScoredPair], clusters: &Clusters) -> ScoreCounts {
    let mut counts = ScoreCounts {
        fixed_threshold: fixed_threshold(entity),
        ..ScoreCounts::default()
    };
    for pair in candidates {
        let bins = if are_together(clusters, pair.records) {
            &mut counts.linked
        } else {
            &mut counts.unlinked
        };
        // Infinite odds give no number, which `min` passes over.
        let bin = (probability(pair.odds) * bins.len() as f64).min((bins.len() - 1) as f64);
        bins[bin as usize] += 1;
    }
    counts
}

/// The lowest threshold of the match rules, unless one of them reads the model's cut.
fn fixed_threshold(entity: &Entity) -> Option<f64> {
    let mut thresholds = Vec::new();
    for test in entity
        .matches
        .iter()
        .flat_map(|rule| rule.condition.tests())
    {
        if let Test::Probability(threshold) = test {
            match threshold {
                Threshold::Cut => return None,
                Threshold::Fixed(least) => thresholds.push(*least),
            }
        }
    }
    thresholds.into_iter().reduce(f64::min)
}

/// The part of an entity's summary that is only counts of its clusters and changes.
fn count_clusters(state: &EntityState, result: &EntityResult) -> EntitySummary {
    let mut summary = EntitySummary {
        name: state.name.clone(),
        clusters: result.clusters.len(),
        records: state.assigned_ids.iter().flatten().count(),
        changes: ChangeKind::ALL.into_iter().map(|kind| (kind, 0)).collect(),
        review: result.review.len(),
        ..EntitySummary::default()
    };
    for (_, members) in result.clusters.iter() {
        *summary.sizes.entry(members.len()).or_default() += 1;
    }
    for change in &result.changes {
        *summary.changes.entry(change.kind).or_default() += 1;
    }
    let rules = (0..state.rule_names.len() as u16).map(Reason::Rule);
    for reason in rules.chain([Reason::Decision, Reason::Prior, Reason::Assumed]) {
        let count = state
            .reasons
            .iter()
            .filter(|&&given| given == reason)
            .count();
        if count > 0 || matches!(reason, Reason::Rule(_)) {
            let name = reason.name(&state.rule_names);
            summary.rules.push((name.to_owned(), count));
        }
    }
    summary
}

/// The summary, as far as the stages know it.
pub(crate) fn summary(
    run: &Run,
    identified: &Identified,
    attachments: &Attachments,
    mut entities: Vec<EntitySummary>,
) -> Summary {
    for (position, entity) in entities.iter_mut().enumerate() {
        let result = &identified.results[position];
        entity.rejected = count_rejected(run, result, &attachments.entities[position]);
    }
    let crowds = run.prepared.crowds.iter();
    let mut crowded: Vec<_> = crowds.map(|crowd| crowd.summary(run.rules)).collect();
    crowded.sort_by_key(|crowded| Reverse(crowded.names));
    Summary {
        run: run.number(),
        records: run.table.len(),
        forgotten: run.prior.erasures.len(),
        sources: describe_sources(run),
        attached: attachments.attached.summaries.clone(),
        crowded,
        entities,
        exports: describe_exports(run.rules, &identified.results),
        ..Summary::default()
    }
}

/// The figures of each source, in the rule file's order.
fn describe_sources(run: &Run) -> Vec<SourceSummary> {
    let edited = run.edits.edited_in_any_field();
    let mut summaries = Vec::new();
    for (position, source) in run.table.sources().iter().enumerate() {
        let span = run.table.span(position);
        let stayed = run.edits.prior_places[span.clone()]
            .iter()
            .flatten()
            .count();
        let before = run.prior.table.source(&source.name);
        let ids = run.renumbering.sources.get(&source.name);
        summaries.push(SourceSummary {
            name: source.name.clone(),
            records: source.len(),
            added: source.len() - stayed,
            left: before.map_or(0, |before| before.len() - stayed),
            edited: edited[span].iter().filter(|&&edited| edited).count(),
            renumbered: ids.map_or(0, |ids| ids.renumbered),
            forgotten: ids.map_or(0, |ids| ids.forgotten),
            fields: run.cleaned.summaries(position),
            ..SourceSummary::default()
        });
    }
    summaries.sort_by_key(|source| run.rules.distrust(&source.name));
    summaries
}

/// How many of the rejected values some record of their cluster has.
fn count_rejected(run: &Run, result: &EntityResult, attachments: &EntityAttachments) -> usize {
    let mut count = 0;
    for &(cluster, field, value) in &attachments.rejected {
        let cells = &run.cleaned.columns[field].cells;
        let mut members = result.clusters.members(cluster).iter();
        count += usize::from(members.any(|&record| cells.of(record).contains(&value)));
    }
    count
}

/// The figures of each export that is a view, if its entity has golden records.
fn describe_exports(rules: &Rules, results: &[EntityResult]) -> Vec<ExportSummary> {
    let mut summaries = Vec::new();
    for export in &rules.exports {
        let mut of_entity = export
            .entity
            .into_iter()
            .flat_map(|entity| &results[entity].exports);
        let Some(result) = of_entity.find(|result| result.name == export.name) else {
            continue;
        };
        let failures = result.failed_parts.iter();
        let rows = failures.filter(|&&failed| failed == 0).count();
        let clusters = result.failed_parts.len();
        summaries.push(ExportSummary::new(rules, export, rows, rows, clusters));
    }
    summaries
}
