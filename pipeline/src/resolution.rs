//! Gathers what the stages found into the next state and a summary.

use std::collections::BTreeMap;

use idemlink_records::{Decision, EntityResult, EntityState, Erasure, Renames, RunMetadata, State};
use idemlink_rules::{Mode, Rules};

use crate::attach::Attachments;
use crate::figures::{self, EntityReports};
use crate::guards::counts::Counts;
use crate::guards::{IdFindings, RecordObjections, RunComparison};
use crate::ids::Identified;
use crate::intake::carried_over;
use crate::run::{Run, RunInput};
use crate::statistics::TableStatistics;
use crate::summary::Summary;

/// All that a run found.
#[derive(Debug, Clone)]
pub struct Resolution {
    /// What the next run starts from.
    pub state: State,
    /// The clusters and golden records of each entity of the rules.
    pub results: Vec<EntityResult>,
    /// The log of decisions, with this run's record ids.
    pub decisions: Vec<Decision>,
    /// How names changed from the state before the run to this one, step by step.
    pub renames: Vec<Renames>,
    /// The run in figures.
    pub summary: Summary,
}

/// A [`Resolution`] that still lacks the records and decisions, which the [`Run`] has borrowed.
pub struct Conclusion {
    /// The run in figures. A caller adds what only it knows, such as the objections.
    pub summary: Summary,
    /// The objections to attached rows that carry an ID which only this run gives out.
    pub premature_ids: Vec<String>,
    /// What the run saw of its sources' ids.
    pub findings: IdFindings,
    /// The next state, but for its table.
    state: State,
    results: Vec<EntityResult>,
}

/// Makes the next state and the summary.
pub fn conclude(
    run: &Run,
    identified: Identified,
    attachments: Attachments,
    reports: EntityReports,
) -> Conclusion {
    let mut summary = figures::summary(run, &identified, &attachments, reports.summaries);
    let Identified {
        states,
        mut results,
        departures,
    } = identified;
    for (result, causes) in results.iter_mut().zip(reports.causes) {
        result.causes = causes;
    }
    let attached = attachments.attached;
    let mixed = run.mixed_clusters(&states, &results);
    let findings = IdFindings::new(run.renumbering, &attached);

    let mut metadata = next_metadata(
        run.rules,
        &run.prior.metadata,
        &run.prepared.statistics,
        run.decisions.len(),
        &findings,
    );
    metadata
        .sources
        .extend(attached.cleaned.statistics_by_source(&attached.table));
    metadata.overrides_seen = run.prior.overrides.len();
    metadata.accepted_mixed = mixed.accepted;
    summary.renumbering = metadata.renumbering.iter().cloned().collect();
    summary.mixed_clusters = mixed.objections;

    let mut models = run.prior.models.clone();
    models.extend(reports.models);
    let state = State {
        departed: run.departed_to_remember(departures, &states, &results, &attached.rows),
        entities: next_entities(run, states),
        metadata,
        models,
        attached: attached.rows,
        erasures: next_erasures(run),
        file_rows: run.prior.file_rows.clone(),
        filtered_rows: run.prior.filtered_rows.clone(),
        overrides: run.prior.overrides.clone(),
        ..State::default()
    };
    Conclusion {
        summary,
        premature_ids: attachments.premature_ids,
        state,
        results,
        findings,
    }
}

/// The metadata that a run leaves, but for its attached sources and its mixed clusters.
pub fn next_metadata(
    rules: &Rules,
    prior: &RunMetadata,
    statistics: &TableStatistics,
    decision_count: usize,
    findings: &IdFindings,
) -> RunMetadata {
    let upserts = rules
        .all_sources()
        .filter(|source| source.mode == Mode::Upsert);
    let mut renumbering = prior.renumbering.clone();
    renumbering.retain(|name| rules.attached.iter().all(|source| source.name != *name));
    for source in &rules.sources {
        match source.renumbers {
            Some(true) => {
                renumbering.insert(source.name.clone());
            }
            Some(false) => {
                renumbering.remove(&source.name);
            }
            None => {}
        }
    }
    renumbering.extend(findings.renumbering_sources());
    RunMetadata {
        run: prior.run + 1,
        partial_runs: prior.partial_runs,
        year: Some(statistics.year),
        decisions_seen: decision_count,
        overrides_seen: prior.overrides_seen,
        sources: statistics.sources.clone(),
        crowded: statistics.crowded.clone(),
        accepted_mixed: BTreeMap::new(),
        upserts: upserts.map(|source| source.name.clone()).collect(),
        renumbering,
        id_floors: prior.id_floors.clone(),
        carries_counter: prior.carries_counter,
        first_names: prior.first_names.clone(),
        updated_columns: prior.updated_columns.clone(),
    }
}

/// Adds the entities that the rules no longer have, and drops the histories of forgotten records.
fn next_entities(run: &Run, mut entities: Vec<EntityState>) -> Vec<EntityState> {
    for entity in run.dormant() {
        entities.push(EntityState {
            dormant: true,
            ..carried_over(entity, run.edits.prior_places)
        });
    }
    for entity in &mut entities {
        for record in &run.history.erased {
            entity.histories.remove(record);
        }
    }
    entities
}

/// The prior erasures, with those that this run has brought up to date.
fn next_erasures(run: &Run) -> Vec<Erasure> {
    let mut erasures = run.prior.erasures.clone();
    for (&position, erasure) in &run.renumbering.erasures {
        erasures[position] = erasure.clone();
    }
    erasures
}

impl Conclusion {
    /// What the guards object to, if the run was on the whole table.
    pub fn objections(&self, run: &Run) -> Vec<String> {
        let comparison = RunComparison {
            rules: run.rules,
            prior_counts: &Counts::of(run.prior),
            prior_metadata: &run.prior.metadata,
            erasures: &run.prior.erasures,
            metadata: &self.state.metadata,
            summary: &self.summary,
            findings: &self.findings,
            of_records: RecordObjections {
                renamed_fields: run.renamed_fields(),
                premature_ids: self.premature_ids.clone(),
            },
        };
        comparison.objections()
    }

    /// What a whole run loses that no file brings back, each as a phrase that can follow "would
    /// lose".
    pub fn losses(&self, run: &Run) -> Vec<String> {
        run.losses(&self.state.entities, &self.results, &self.state.attached)
    }

    /// Takes the records and the decisions from the run's input.
    pub fn into_resolution(self, input: RunInput) -> Resolution {
        Resolution {
            state: State {
                table: input.prepared.table.into_owned(),
                ..self.state
            },
            results: self.results,
            decisions: input.history.decisions.into_owned(),
            renames: input.history.renames,
            summary: self.summary,
        }
    }
}
