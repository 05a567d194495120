//! What the pending decisions will do, found by running the pipeline on the partitions that they
//! touch.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use idemlink_pipeline::budgets;
use idemlink_pipeline::counter::IdCounter;
use idemlink_pipeline::error::Error as PipelineError;
use idemlink_pipeline::fitted::{Fitted, ReviewRules, needed_models};
use idemlink_pipeline::history::History;
use idemlink_pipeline::ids::assign_ids;
use idemlink_pipeline::link::link;
use idemlink_pipeline::models::StoredModels;
use idemlink_pipeline::run::Run;
use idemlink_records::{Decision, EntityState, RecordIx, State, Table, UnionFind};
use serde::Serialize;

use super::{DecisionView, Inspector};
use crate::error::{InputKind, Result};

/// Some clusters of an entity, and what the next run makes of them if no source changes.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PendingEffect {
    /// The name of the entity.
    pub entity: String,
    /// The pending decisions on these clusters. There are none where the change follows from a
    /// decision on another entity.
    pub decisions: Vec<DecisionView>,
    /// The clusters of the last run.
    pub before: Vec<PreviewCluster>,
    /// The clusters of the next run. They equal `before` if the decisions only confirm it.
    pub after: Vec<PreviewCluster>,
}

/// A cluster before or after the pending decisions.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PreviewCluster {
    /// Its ID, unless that will be a new one.
    pub id: Option<String>,
    /// Its records, each as `source:record_id`.
    pub records: Vec<String>,
}

/// Records that share a cluster before or after, or a pending decision.
#[derive(Default)]
struct Group {
    records: Vec<RecordIx>,
    /// The positions in the log of the pending decisions on them.
    decisions: Vec<usize>,
}

impl Inspector<'_, '_> {
    /// The effects of `count` pending decisions after the `skipped` newest, and of all others on
    /// the same clusters. A record that they set free may join a cluster that they do not touch,
    /// which this does not show.
    pub fn pending(&mut self, skipped: usize, count: usize) -> Result<Vec<PendingEffect>> {
        let applied_count = self.store.metadata().decisions_seen;
        let log = self.log()?.to_vec();
        let shown = log
            .iter()
            .skip(applied_count)
            .rev()
            .skip(skipped)
            .take(count);
        let decided: Vec<_> = shown
            .flat_map(|decision| [&decision.a, &decision.b])
            .collect();
        if decided.is_empty() {
            return Ok(Vec::new());
        }
        let prior = self.slice(&decided, &log)?;
        let next = self.next_ids(&prior, &log)?;

        let mut effects = Vec::new();
        for (before, after) in prior.entities.iter().zip(&next) {
            let groups = groups(&prior.table, [before, after], &log, applied_count);
            let positions = groups.iter().flat_map(|group| &group.decisions);
            let mut views = self.decision_views(positions.copied())?.into_iter();
            let known_ids = before.ledger.len();
            for group in groups {
                let effect = PendingEffect {
                    entity: before.name.clone(),
                    decisions: views.by_ref().take(group.decisions.len()).collect(),
                    before: clusters(&prior.table, before, known_ids, &group.records),
                    after: clusters(&prior.table, after, known_ids, &group.records),
                };
                if !effect.decisions.is_empty() || effect.before != effect.after {
                    effects.push(effect);
                }
            }
        }
        effects.sort_by_key(|effect| Reverse(effect.decisions.last().map(|view| view.number)));
        Ok(effects)
    }

    /// Each entity's IDs after a run on the same records, with all the decisions.
    fn next_ids(&mut self, prior: &State, log: &[Decision]) -> Result<Vec<EntityState>> {
        let rules = self.rules;
        let stored = self.store.models()?;
        let models = needed_models(
            rules,
            ReviewRules::Dropped,
            &StoredModels(&stored),
            |entity| {
                let message = format!(
                    "the rules of `{}` need a model that no run has trained yet, so what the pending \
                 decisions will do is not known. They are stored, and the next run applies them.",
                    entity.name
                );
                PipelineError::input(InputKind::NeedsRun, message)
            },
        )?;
        let preparer = self.preparer();
        let no_budgets = budgets::of(rules, true);
        let fitted = Fitted::new(
            rules,
            ReviewRules::Dropped,
            preparer.clone(),
            preparer.clone(),
            models,
            no_budgets,
        );

        let input = fitted.receive(History::new(prior, log), prior.table.clone())?;
        let run = Run::new(&input);
        let mut linked = link(&run, &fitted)?;
        let counter = IdCounter::after(rules, prior);
        let numbering = |entity, earlier| counter.number(entity, earlier);
        Ok(assign_ids(&run, &mut linked, &numbering)?.states)
    }
}

/// Groups the records that one effect shows. `states` are one entity's, before and after.
fn groups(
    table: &Table,
    states: [&EntityState; 2],
    log: &[Decision],
    applied_count: usize,
) -> Vec<Group> {
    let sets = UnionFind::new(table.len());
    for state in states {
        let mut first_holders = BTreeMap::new();
        for (record, id) in state.assigned_ids.iter().enumerate() {
            if let Some(id) = id {
                sets.join(record, *first_holders.entry(id).or_insert(record));
            }
        }
    }
    let mut decided = Vec::new();
    for (position, decision) in log.iter().enumerate().skip(applied_count) {
        if decision.entity == states[0].name
            && let Some(a) = table.find(&decision.a)
            && let Some(b) = table.find(&decision.b)
        {
            sets.join(a.index(), b.index());
            decided.push((position, a));
        }
    }

    let mut groups = BTreeMap::<usize, Group>::new();
    for record in RecordIx::all(table.len()) {
        groups
            .entry(sets.root(record.index()))
            .or_default()
            .records
            .push(record);
    }
    for (position, record) in decided {
        groups
            .entry(sets.root(record.index()))
            .or_default()
            .decisions
            .push(position);
    }
    groups.into_values().collect()
}

/// The clusters of some records. Only the first `known_ids` IDs of the ledger are real, as the
/// numbers of new IDs depend on the rest of the table.
fn clusters(
    table: &Table,
    state: &EntityState,
    known_ids: usize,
    records: &[RecordIx],
) -> Vec<PreviewCluster> {
    let mut clusters = BTreeMap::new();
    for &record in records {
        let Some(id) = state.assigned_ids[record] else {
            continue;
        };
        let cluster = clusters.entry(id).or_insert_with(|| PreviewCluster {
            id: (id.index() < known_ids).then(|| state.ledger.text(id).to_owned()),
            records: Vec::new(),
        });
        cluster.records.push(table.name(record).to_string());
    }
    clusters.into_values().collect()
}
