//! An update as a run on the partitions that it touches.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_pipeline::budgets;
use idemlink_pipeline::continuity::sources::has_content_ids;
use idemlink_pipeline::counter::{IdCounter, count_new_ids};
use idemlink_pipeline::guards::counts::Counts;
use idemlink_pipeline::guards::{IdFindings, RecordObjections, RunComparison};
use idemlink_pipeline::history::History;
use idemlink_pipeline::intake::updates::RecordUpdates;
use idemlink_pipeline::intake::{filter_rows, split_attached};
use idemlink_pipeline::partition::rows::{typed_table, values_of};
use idemlink_pipeline::partition::ties::Node;
use idemlink_pipeline::statistics::NotationFinder;
use idemlink_records::{FieldIx, RecordIx, RecordName, RunMetadata, SourceTable, State, Table};
use idemlink_store::{Addition, Commit, StoreReader};

use super::context::Notes;
use super::indexing::entries_added;
use super::neighbourhood::{Purpose, Slice, Version};
use super::{Context, Halt, Neighbourhood, require};
use crate::clock::now;
use crate::error::Error;
use crate::outcome::Outcome;
use crate::whole_run::{Observer, Part, WholeRun};

impl Context {
    /// Applies the updates and the pending decisions, and writes the difference to the store, whose
    /// transaction must be one that writes.
    pub fn update(
        &mut self,
        store: &mut StoreReader,
        updates: &RecordUpdates,
        is_forced: bool,
        observe: Observer,
    ) -> Result<(), Halt> {
        self.check_is_routine(updates)?;
        let whole = store.metadata().clone();
        self.fitted.budgets = budgets::of(&self.fitted.rules, is_forced);
        let slice = self.gather(store, updates)?;

        let prior = &slice.stored.state;
        let history = History::new(prior, &slice.decisions);
        let mut run = WholeRun::new(&self.fitted.rules, &history);
        run.is_forced = is_forced;
        run.observe = observe;
        let counter = IdCounter {
            first_numbers: self.notes.next_numbers.clone(),
        };
        let part = Part {
            fitted: &self.fitted,
            counter,
        };
        let (mut outcome, findings) = run.update_part(part, history.branch(), updates)?;
        let has_plain_ids = findings.ids.sources.values().all(|ids| ids.are_plain());
        let is_renamed = outcome.arrived.is_none();
        require(
            has_plain_ids && !is_renamed,
            "a record may have been another, or was forgotten",
        )?;

        let notes = self.notes_after(prior, &outcome.resolution.state, updates);
        self.widen(&mut outcome, &whole, prior, &notes, updates);
        let objections = self.objections(&outcome, &whole, &findings.ids, findings.premature_ids);
        if !is_forced && !objections.is_empty() {
            return Err(Error::Refused(objections).into());
        }
        self.commit(store, &slice, &outcome, notes)
    }

    /// Halts where a whole run would do more than link: fold the store, or train a model.
    fn check_is_routine(&self, updates: &RecordUpdates) -> Result<(), Halt> {
        let notes = &self.notes;
        require(!notes.is_for_reading, "no run has made the index")?;
        let ids: usize = notes
            .counts
            .entities
            .values()
            .map(|entity| entity.ids)
            .sum();
        require(
            !self.index.needs_fold(notes.records() + ids),
            "the store is due to be folded",
        )?;
        for entity in &self.fitted.rules.entities {
            if let Some(model) = self.fitted.model(entity) {
                let most_records = notes.model_records[&entity.name] + updates.rows.len();
                require(
                    model.outgrown_by(most_records).is_none(),
                    "the table has outgrown a model",
                )?;
            }
        }
        Ok(())
    }

    /// Loads all that the updates touch, and brings the crowded values up to date.
    fn gather(&mut self, store: &mut StoreReader, updates: &RecordUpdates) -> Result<Slice, Halt> {
        let changed = BTreeSet::from_iter(updates.names());
        let mut search = Neighbourhood::new(store, self, Purpose::Update);
        search.fetch(changed.iter().copied())?;
        let old = changed
            .iter()
            .filter_map(|&name| Some((name, search.stored_values(name)?)));
        let stored = State {
            table: search.table_of(old),
            metadata: search.store.metadata().clone(),
            ..State::default()
        };
        let context = &*search.context;
        let rules = &context.fitted.rules;
        let arrived = updates.tables(rules, &stored);
        for table in &arrived {
            context.check_is_read_as_before(table, &stored.metadata)?;
        }
        let (attached, records) = split_attached(rules, arrived);
        let carried_ids =
            Vec::from_iter(attached.iter().flat_map(|table| context.carried_ids(table)));
        let new = context.admitted_versions(records)?;

        search.recount_crowds(&changed, &new)?;
        let names = changed.into_iter().cloned().map(Node::Record);
        for node in names.chain(carried_ids) {
            search.reach(node);
        }
        search.reach_from(&new);
        search.reach_pending()?;
        search.gather()
    }

    /// Halts if some new rows could change how the stored ones of their source are read.
    fn check_is_read_as_before(
        &self,
        table: &SourceTable,
        metadata: &RunMetadata,
    ) -> Result<(), Halt> {
        let rules = &self.fitted.rules;
        let is_attached = rules
            .attached
            .iter()
            .any(|source| source.name == table.name);
        let has_lasting_ids =
            !has_content_ids(rules, table) && !metadata.renumbering.contains(&table.name);
        require(
            is_attached || has_lasting_ids,
            "the source's ids do not last",
        )?;

        let finder = NotationFinder {
            rules,
            cleaners: &self.fitted.prior.cleaners,
            earlier: &self.fitted.prior.statistics,
        };
        for (position, field) in FieldIx::all(rules.fields.len()).zip(&rules.fields) {
            let is_new =
                table.columns[position].is_some() && !metadata.had_column(&table.name, &field.name);
            require(!is_new, "the source gets a new column")?;
            require(
                finder.keeps_notation(table, position),
                "a column's notation may change",
            )?;
        }
        Ok(())
    }

    /// The IDs that the rows of an attached source carry.
    fn carried_ids(&self, table: &SourceTable) -> Vec<Node> {
        let rules = &self.fitted.rules;
        let attach = rules
            .source(&table.name)
            .iter()
            .flat_map(|source| &source.attach)
            .collect::<Vec<_>>();
        let mut ids = Vec::new();
        for ((entity, _), column) in attach.into_iter().zip(&table.columns[rules.fields.len()..]) {
            let texts = column.iter().flat_map(|column| column.values.iter());
            ids.extend(texts.map(|id| Node::id(&entity.name, id)));
        }
        ids
    }

    /// The rows that meet their source's `where`, in order of name.
    fn admitted_versions(&self, tables: Vec<SourceTable>) -> Result<Vec<Version>, Halt> {
        let rules = &self.fitted.rules;
        let mut sources = Vec::new();
        for table in tables {
            sources.push(filter_rows(rules, &self.fitted.prior, table)?);
        }
        let table = Table::new(rules.field_names(), sources);
        let records = RecordIx::all(table.len());
        Ok(records
            .map(|record| (table.name(record), values_of(&table, record)))
            .collect())
    }

    /// The notes, once a slice has gone from one state to the next.
    fn notes_after(&self, prior: &State, state: &State, updates: &RecordUpdates) -> Notes {
        let mut notes = self.notes.clone();
        notes.counts.replace(&Counts::of(prior), Counts::of(state));
        let new_ids = count_new_ids(prior, &state.entities);
        for (number, count) in notes.next_numbers.iter_mut().zip(new_ids) {
            *number += count as u128;
        }
        for records in notes.model_records.values_mut() {
            *records += updates.rows.len();
        }
        notes
    }

    /// Turns a slice's metadata, and the figures that the guards read, into those of the whole table.
    fn widen(
        &self,
        outcome: &mut Outcome,
        whole: &RunMetadata,
        prior: &State,
        notes: &Notes,
        updates: &RecordUpdates,
    ) {
        let state = &mut outcome.resolution.state;
        let mut sources = whole.sources.clone();
        let [before, after] = [prior, &*state].map(|state| self.count_filled(state, updates));
        for (source, statistics) in &mut sources {
            for (field, filled) in &mut statistics.filled {
                let key = (source.clone(), field.clone());
                *filled = (*filled + after.get(&key).unwrap_or(&0))
                    .saturating_sub(*before.get(&key).unwrap_or(&0));
            }
        }
        let metadata = &mut state.metadata;
        metadata.sources = sources;
        metadata.decisions_seen = self.version.decisions();
        metadata.overrides_seen = self.version.overrides();
        for entity in &prior.entities {
            let of_slice = BTreeSet::from_iter(entity.ledger.ids.iter());
            let all = whole.accepted_mixed.get(&entity.name).into_iter().flatten();
            for (id, &size) in all.filter(|(id, _)| !of_slice.contains(id.as_str())) {
                let accepted = metadata.accepted_mixed.entry(entity.name.clone());
                accepted.or_default().insert(id.clone(), size);
            }
        }

        let summary = &mut outcome.resolution.summary;
        summary.records = notes.records();
        for source in &mut summary.sources {
            source.records = notes.counts.records.get(&source.name).copied().unwrap_or(0);
            for field in &mut source.fields {
                field.filled = metadata.sources[&source.name].filled[&field.name];
            }
        }
    }

    /// By source and field, how many of the updated records and rows have a value in this state.
    fn count_filled(
        &self,
        state: &State,
        updates: &RecordUpdates,
    ) -> BTreeMap<(String, String), usize> {
        let values_in_state = |name: &RecordName| match state.table.find(name) {
            Some(record) => Some(values_of(&state.table, record)),
            None => Some(state.attached.get(name)?.values),
        };
        let versions = updates
            .names()
            .filter_map(|name| Some((name, values_in_state(name)?)));
        let versions = BTreeMap::from_iter(versions);
        let versions = Vec::from_iter(versions.iter().map(|(&name, values)| (name, values)));
        let rules = &self.fitted.rules;
        let table = typed_table(rules, &versions, |_, _| true);

        let mut counts = BTreeMap::new();
        for (source, statistics) in self
            .fitted
            .prior
            .clean(rules, &table)
            .statistics_by_source(&table)
        {
            let filled = statistics.filled.into_iter();
            counts.extend(filled.map(|(field, count)| ((source.clone(), field), count)));
        }
        counts
    }

    fn objections(
        &self,
        outcome: &Outcome,
        whole: &RunMetadata,
        findings: &IdFindings,
        premature_ids: Vec<String>,
    ) -> Vec<String> {
        let comparison = RunComparison {
            rules: &self.fitted.rules,
            prior_counts: &self.notes.counts,
            prior_metadata: whole,
            erasures: &self.erasures,
            metadata: &outcome.resolution.state.metadata,
            summary: outcome.summary(),
            findings,
            of_records: RecordObjections {
                premature_ids,
                ..RecordObjections::default()
            },
        };
        comparison.objections()
    }

    fn commit(
        &mut self,
        store: &mut StoreReader,
        slice: &Slice,
        outcome: &Outcome,
        notes: Notes,
    ) -> Result<(), Halt> {
        let time = now();
        let resolution = &outcome.resolution;
        let commit = Commit {
            stored: &slice.stored,
            stored_decisions: &slice.decisions,
            renames: &[],
            state: &resolution.state,
            decisions: &slice.decisions,
            results: &resolution.results,
            time: &time,
            summary: &outcome.summary_of_update(),
        };
        let addition = Addition {
            run: resolution.state.metadata.run,
            entries: entries_added(&self.fitted, &slice.stored.state, outcome),
            notes: notes.to_text(),
        };
        let id_counts = self.notes.counts.entities.iter();
        let id_counts = id_counts.map(|(name, entity)| (name.clone(), entity.ids));
        let has_index =
            store.commit_slice(commit, &id_counts.collect(), &mut self.index, addition)?;
        // Without an index, the version stays behind, so that the context is loaded again.
        if has_index && let Some(version) = store.version()? {
            self.version = version;
            self.notes = notes;
        }
        Ok(())
    }
}
