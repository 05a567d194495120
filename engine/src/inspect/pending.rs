//! What the pending decisions will do, found by the stages of a run. Where the store has an index, those
//! run only on the partitions that the decisions touch.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use idemlink_pipeline::counter::IdCounter;
use idemlink_pipeline::history::History;
use idemlink_pipeline::ids::assign_ids;
use idemlink_pipeline::link::{Linked, link};
use idemlink_pipeline::models::StoredModels;
use idemlink_pipeline::partition::Partitions;
use idemlink_pipeline::partition::ties::Node;
use idemlink_pipeline::run::Run;
use idemlink_records::{Decision, EntityState, RecordIx, RecordName, Table, UnionFind};
use serde::Serialize;

use super::{DecisionView, Inspector};
use crate::error::Result;
use crate::incremental::{Context, Halt, Neighbourhood, Purpose, Slice};
use crate::last_run::LastRun;

/// Some clusters of an entity, and what the next run makes of them if no source changes.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PendingEffect {
    /// The name of the entity.
    pub entity: String,
    /// The pending decisions on these clusters. There are none where the change follows from a
    /// decision on other clusters.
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
    /// The effects of `count` pending decisions after the `skipped` newest, and of all others that bear on
    /// the same records.
    pub fn pending(&mut self, skipped: usize, count: usize) -> Result<Vec<PendingEffect>> {
        let end = self.store.decision_count()?.saturating_sub(skipped);
        let start = end
            .saturating_sub(count)
            .max(self.store.metadata().decisions_seen);
        let shown = self.store.decisions_at(start..end)?;
        let decided = shown
            .values()
            .flat_map(|decision| [&decision.a, &decision.b]);
        self.effects(&Vec::from_iter(decided), &[])
    }

    /// What the next run would do if a record were taken out of its cluster now.
    pub fn effects_of_taking_out(
        &mut self,
        entity: &str,
        record: &str,
    ) -> Result<Vec<PendingEffect>> {
        let name = self.stored(record)?.name;
        let drafts = self.take_out_drafts(entity, record, None)?;
        let supposed = drafts
            .iter()
            .map(|draft| draft.decision(self.rules, "", ""));
        self.effects(&[&name], &supposed.collect::<Result<Vec<_>>>()?)
    }

    /// The effects of the pending decisions, followed by some `supposed` ones, in these records' partitions.
    fn effects(
        &mut self,
        records: &[&RecordName],
        supposed: &[Decision],
    ) -> Result<Vec<PendingEffect>> {
        if records.is_empty() {
            return Ok(Vec::new());
        }
        match self.slice_around(records) {
            Ok((context, mut slice)) => {
                let prior = &slice.stored.state;
                slice.decisions.extend_from_slice(supposed);
                let history = History::new(prior, &slice.decisions);
                let input = context.fitted.receive(history, prior.table.clone())?;
                let run = Run::new(&input);
                let linked = link(&run, &context.fitted)?;
                self.compare(&run, linked, &slice.decisions, &slice.positions, &|_| true)
            }
            Err(Halt::NeedsWholeRun(_)) => self.effects_by_whole_table(records, supposed),
            Err(Halt::Store(fault)) => Err(fault.into()),
            Err(Halt::Rejected(error)) => Err(error),
        }
    }

    fn slice_around(&mut self, records: &[&RecordName]) -> Result<(Context, Slice), Halt> {
        let mut context = Context::load(self.linker, self.store, None)?;
        let mut search = Neighbourhood::new(self.store, &mut context, Purpose::Lookup);
        for &name in records {
            search.reach(Node::Record(name.clone()));
        }
        let slice = search.gather()?;
        Ok((context, slice))
    }

    fn effects_by_whole_table(
        &mut self,
        records: &[&RecordName],
        supposed: &[Decision],
    ) -> Result<Vec<PendingEffect>> {
        let rules = self.rules;
        let history = History::owning(self.store.load_state()?, self.store.decisions()?);
        let last = LastRun::new(rules, history)?;
        let log = [&last.decisions, supposed].concat();
        let input = last.input(rules, &log)?;
        let run = Run::new(&input);
        let linked = link(&run, &StoredModels(&last.state.models))?;

        let partitions = Partitions::new(rules, &last.state, &log, &linked);
        let touched = records
            .iter()
            .filter_map(|name| partitions.of_name(&last.state, name));
        let touched = BTreeSet::from_iter(touched);
        let is_touched = |record| touched.contains(&partitions.of_record(record));
        let positions = Vec::from_iter(0..last.decisions.len());
        self.compare(&run, linked, &log, &positions, &is_touched)
    }

    /// Assigns the IDs, and lists what becomes of the records that are asked for. `positions` has the
    /// place in the store's log of each entry of `log`, but for the supposed ones at its end.
    fn compare(
        &mut self,
        run: &Run,
        mut linked: Linked,
        log: &[Decision],
        positions: &[usize],
        is_asked_for: &dyn Fn(RecordIx) -> bool,
    ) -> Result<Vec<PendingEffect>> {
        let prior = run.prior;
        let counter = IdCounter::after(self.rules, prior);
        let numbering = |entity, earlier| counter.number(entity, earlier);
        let mut effects = Vec::new();
        for after in &assign_ids(run, &mut linked, &numbering)?.states {
            let Some(before) = prior.entity(&after.name) else {
                continue;
            };
            let mut groups = groups(
                run.table,
                [before, after],
                log,
                prior.metadata.decisions_seen,
            );
            groups.retain(|group| is_asked_for(group.records[0]));
            let stored = |&entry: &usize| Some((*positions.get(entry)?, log[entry].clone()));
            let entries = groups
                .iter()
                .flat_map(|group| &group.decisions)
                .filter_map(stored);
            let views = self.decision_views(entries.collect())?.into_iter();
            let mut views = BTreeMap::from_iter(views.map(|view| (view.number - 1, view)));

            let known_ids = before.ledger.len();
            for group in groups {
                let entries = group.decisions.iter();
                let effect = PendingEffect {
                    entity: before.name.clone(),
                    decisions: entries
                        .filter_map(|&entry| views.remove(positions.get(entry)?))
                        .collect(),
                    before: clusters(run.table, before, known_ids, &group.records),
                    after: clusters(run.table, after, known_ids, &group.records),
                };
                if !effect.decisions.is_empty() || effect.before != effect.after {
                    effects.push(effect);
                }
            }
        }
        effects.sort_by_key(|effect| Reverse(effect.decisions.last().map(|view| view.number)));
        Ok(effects)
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
