//! Stage 3, link: from prepared records to each entity's clusters.
//!
//! The entities are linked in order, as one may be `within` an earlier one or compare its clusters.

mod edited_rules;
mod outdated;
mod prior_links;

use std::sync::Arc;

use idemlink_blocking::Values;
use idemlink_matcher::{Clustering, MatchInput, StandingDecisions};
use idemlink_model::Model;
use idemlink_records::RecordIx;
use idemlink_rules::{Entity, Rules};

use crate::budgets;
use crate::error::{Error, InputKind, Result};
use crate::models::{ModelReport, Models, ScoreRequest};
use crate::run::Run;
pub use idemlink_matcher::{Details, LookedUp, MOST_NEAR_MISSES, NearMiss};
pub use outdated::edited_fields;

/// The clusters of the entities that are linked so far, in the rule file's order.
#[derive(Default)]
pub struct Linked {
    /// Each entity's clusters, which have no IDs yet.
    pub clusterings: Vec<Clustering>,
    /// What each entity's links rest on.
    pub evidence: Vec<LinkEvidence>,
    /// What each clustering reports beside its clusters.
    details: Details,
}

/// What one entity's links rest on. Later stages ask it why two records are together.
pub struct LinkEvidence {
    /// All that the entity's conditions read, with the model's scores.
    pub values: Values,
    /// The model that gave the scores.
    pub model: Option<Arc<Model>>,
    /// The [`fingerprint`](crate::fingerprint::fingerprint) of its rules and its model.
    pub fingerprint: u64,
    pub(crate) model_report: Option<ModelReport>,
    /// For each record, whether a field that the entity reads was edited.
    pub(crate) edited: Vec<bool>,
    /// How many records fail the entity's `where`.
    pub(crate) filtered: usize,
    /// For each match rule, how many records no other rule links.
    pub(crate) alone: Vec<usize>,
}

/// Links every entity.
pub fn link(run: &Run, models: &dyn Models) -> Result<Linked> {
    link_in_detail(run, models, Details::default())
}

/// Links every entity, and reports these details of each.
pub fn link_in_detail(run: &Run, models: &dyn Models, details: Details) -> Result<Linked> {
    let mut linked = Linked::new(details);
    for entity in &run.rules.entities {
        linked.add(run, entity, models)?;
    }
    Ok(linked)
}

/// The details that the output tables of these rules need.
pub fn details_of_tables(rules: &Rules) -> Details {
    Details::Tables {
        links: rules.job.links,
        matches: rules.registers().next().is_some(),
    }
}

impl Linked {
    /// Starts with no entity. Each that is added reports these details.
    pub fn new(details: Details) -> Self {
        Self {
            details,
            ..Self::default()
        }
    }

    /// Links the next entity of the rules. [`link`] does so for all of them, where a caller has no
    /// progress to report in between.
    pub fn add(&mut self, run: &Run, entity: &Entity, models: &dyn Models) -> Result<()> {
        let prepared = run.prepared;
        let decisions = consistent_decisions(run, entity)?;
        let eligible = prepared.records_meeting(entity.filter.as_ref())?;
        let parents = entity
            .within
            .map(|parent| &self.clusterings[parent].clusters);

        let mut values = prepared.with_clusters(&run.values, entity, |earlier, record| {
            self.cluster_of(earlier, record)
        });
        let mut model = None;
        let mut model_report = None;
        if let Some(input) = prepared.model_input(entity, parents, run.guards.max_pairs) {
            let scored = models.score(&ScoreRequest {
                prepared,
                entity,
                input: input.restricted_to(eligible.as_deref()),
                history: run.history,
                budgets: &run.guards,
            })?;
            values = values.with_model(Arc::new(scored.applied));
            model = Some(scored.model);
            model_report = scored.report;
        }

        let fingerprint = models.fingerprint(run.rules, entity, model.as_deref());
        let edited = run.edits.edited(&entity.fields_read());
        let input = MatchInput {
            entity,
            table: run.table,
            cleaned: &run.cleaned.columns,
            matchable: &prepared.matchable,
            values: &values,
            parents,
            eligible: eligible.as_deref(),
            decisions: &decisions,
            prior_links: &|| run.prior_links(entity, &edited, fingerprint),
            taken_out: &run.taken_out(&entity.name),
            guards: &run.guards,
            details: &self.details,
        };
        let mut clustering = input
            .link()
            .map_err(|cost| budgets::too_costly(&run.guards, &entity.name, cost))?;
        clustering
            .review
            .splice(..0, run.outdated_decisions(entity));

        let ineligible = eligible.iter().flatten().filter(|&&meets| !meets);
        self.evidence.push(LinkEvidence {
            values,
            model,
            fingerprint,
            model_report,
            edited,
            filtered: ineligible.count(),
            alone: std::mem::take(&mut clustering.sole_links),
        });
        self.clusterings.push(clustering);
        Ok(())
    }

    /// The number of a record's cluster, for the entity at this position.
    pub(crate) fn cluster_of(&self, entity: usize, record: RecordIx) -> Option<u32> {
        Some(self.clusterings[entity].clusters.of(record)?.0)
    }
}

/// The entity's standing decisions, unless they contradict each other.
fn consistent_decisions<'a>(run: &Run<'a>, entity: &Entity) -> Result<StandingDecisions<'a>> {
    let decisions = StandingDecisions::of(&entity.name, run.decisions);
    if let Some((a, b)) = decisions.contradiction() {
        let message = format!(
            "{a} and {b} are decided both the same {} and apart. Undo one of those decisions.",
            entity.name
        );
        return Err(Error::input(InputKind::Decision, message));
    }
    Ok(decisions)
}
