//! Writes a run, as the difference between the stored state and the new one.

use idemlink_records::{Decision, EntityResult, EntityState, Renames, State};

use crate::backend::{Access, Backend};
use crate::id_rows::{IDS, IdChanges};
use crate::layers::Layer;
use crate::layout::Layout;
use crate::record_rows::{RECORDS, RecordChanges};
use crate::slices::Ages;
use crate::state_cache::StateCache;
use crate::{
    Fault, Store, StoreError, StoreReader, StoredState, attached_rows, by_name, changes, decisions,
    digests, erasure, filtered_rows, id_histories, index, models, overrides, reassignments,
    renames, review_queue, runs, settled_pairs, views,
};

/// A run to store, together with what the store held when it began.
#[derive(Clone, Copy)]
pub struct Commit<'a> {
    /// What the store held when the run began.
    pub stored: &'a StoredState,
    /// The log of decisions, as it was when the run began.
    pub stored_decisions: &'a [Decision],
    /// How the names changed from the stored state to the new one, step by step.
    pub renames: &'a [Renames],
    /// The state that the run leaves.
    pub state: &'a State,
    /// The log of decisions that the run applied, with the new names.
    pub decisions: &'a [Decision],
    /// One result for each entity of `state` that is not dormant, in the same order.
    pub results: &'a [EntityResult],
    /// The time of the run, in RFC 3339 and UTC.
    pub time: &'a str,
    /// The summary of the run, as JSON.
    pub summary: &'a str,
}

impl Store {
    /// Stores all of the run, or none of it.
    ///
    /// `is_ready` is asked once all rows are written, and can still call the commit off. If another
    /// run has committed since the state was loaded, this fails with [`Fault::Busy`].
    pub fn commit(
        &mut self,
        commit: Commit,
        is_ready: impl FnOnce() -> bool,
    ) -> Result<(), StoreError> {
        self.transaction(Access::Write, |database| {
            commit.write(database)?;
            if is_ready() {
                Ok(())
            } else {
                Err(Fault::CalledOff)
            }
        })?;
        // A failure here is no failure of the run, which is stored. The next run tries again.
        let _ = self.with_database(|database| database.after_commit());
        Ok(())
    }
}

impl Commit<'_> {
    fn write(&self, database: &mut dyn Backend) -> Result<(), Fault> {
        let state = self.state;
        if Layout::load(database)?.metadata.run != self.stored.layout.metadata.run {
            return Err(Fault::Busy);
        }
        let layout = Layout::of(state, self.results);

        for step in self.renames {
            renames::apply_to_history(database, step)?;
        }
        self.save_decisions(database)?;
        self.save_overrides(database)?;
        self.save_records_and_ids(database, &layout)?;
        self.save_history(database, None)?;
        filtered_rows::save(
            database,
            &self.stored.state.filtered_rows,
            &state.filtered_rows,
        )?;
        review_queue::save(database, state, self.results)?;
        models::save(database, &state.models, self.time)?;
        if self.erases() {
            erasure::erase_history(database, self.time)?;
            index::clear(database)?;
        }
        layout.save(database)?;
        views::update(database, &self.stored.layout, &layout, self.renames)?;

        // Analysts may have decided pairs of the new queue while the run was at work.
        settled_pairs::clear(database)?;
        let mut reader = StoreReader { database, layout };
        let applied = state.metadata.decisions_seen;
        let pending = reader.decisions_at(applied..usize::MAX)?;
        reader.settle_queue(applied, &Vec::from_iter(pending.into_values()))
    }

    /// Writes a run on a slice, which renames nothing and keeps the models and the columns. Returns how
    /// many rows it wrote to the recent tables.
    pub(crate) fn write_slice(
        &self,
        database: &mut dyn Backend,
        ages: &Ages,
    ) -> Result<usize, Fault> {
        let records = RecordChanges::new(self.stored, self.state, true);
        records.save(database, Layer::Recent)?;
        let mut changed_rows = records.len();
        for (mut ids, entity) in self.id_changes().into_iter().zip(&self.state.entities) {
            ids.ages = Some(&ages[&entity.name]);
            ids.save(database, Layer::Recent)?;
            changed_rows += ids.len();
        }
        self.save_history(database, Some(ages))?;
        if self.state.metadata.decisions_seen > self.stored.layout.metadata.decisions_seen {
            settled_pairs::clear(database)?;
        }
        review_queue::save_slice(database, &self.stored.state, self.state, self.results)?;
        Layout::of(self.state, self.results).save(database)?;
        Ok(changed_rows)
    }

    /// Writes the run itself, its changes, and all else that is kept by a record's name.
    fn save_history(&self, database: &mut dyn Backend, ages: Option<&Ages>) -> Result<(), Fault> {
        let prior = &self.stored.state;
        let state = self.state;
        for entity in &state.entities {
            let ages = ages.map(|ages| &ages[&entity.name][..]);
            id_histories::save(database, self.prior_entity(&entity.name), entity, ages)?;
        }
        changes::save(database, state, self.results)?;
        reassignments::save(database, prior, self.renames, state)?;
        attached_rows::save(database, &prior.attached, &state.attached)?;
        by_name::save(
            database,
            &by_name::DEPARTED,
            &prior.departed,
            &state.departed,
        )?;
        by_name::save(
            database,
            &by_name::FILE_ROWS,
            &prior.file_rows,
            &state.file_rows,
        )?;
        erasure::save(database, &prior.erasures, &state.erasures, self.time)?;
        runs::add(database, state.metadata.run, self.time, self.summary)
    }

    /// Says whether the run forgets a record.
    fn erases(&self) -> bool {
        self.renames.iter().any(|step| step.erases)
    }

    /// Finds what the store held of the entity that now has this name.
    fn prior_entity(&self, name: &str) -> Option<&EntityState> {
        self.stored.state.entities.iter().find(|entity| {
            let mut new_name = entity.name.clone();
            for step in self.renames {
                new_name = step.entity(&new_name);
            }
            new_name == name
        })
    }

    /// Writes the log anew if the run changed it. Analysts may have decided while the run was at
    /// work. Their entries get the new names too, and stay last.
    fn save_decisions(&self, database: &mut dyn Backend) -> Result<(), Fault> {
        if self.renames.is_empty() && self.decisions == self.stored_decisions {
            return Ok(());
        }
        let mut log = self.decisions.to_vec();
        let current_log = decisions::load(database)?;
        for mut pending in current_log.into_iter().skip(self.stored_decisions.len()) {
            for step in self.renames {
                pending = step.decision(&pending, true);
            }
            log.push(pending);
        }
        decisions::save_from(database, 0, &log)
    }

    /// Does the same for the log of overrides.
    fn save_overrides(&self, database: &mut dyn Backend) -> Result<(), Fault> {
        let stored = &self.stored.state.overrides;
        if self.renames.is_empty() && self.state.overrides == *stored {
            return Ok(());
        }
        let mut log = self.state.overrides.clone();
        for mut pending in overrides::load_from(database, stored.len())? {
            for step in self.renames {
                pending = step.golden_override(&pending);
            }
            log.push(pending);
        }
        overrides::save_from(database, 0, &log)
    }

    /// Writes the changed rows to the recent tables. Or else it folds those, writes the changed
    /// rows to the base, and saves a new state cache.
    fn save_records_and_ids(
        &self,
        database: &mut dyn Backend,
        layout: &Layout,
    ) -> Result<(), Fault> {
        let is_same_layout = layout.has_same_record_arrays(&self.stored.layout);
        let (records, ids) = rayon::join(
            || RecordChanges::new(self.stored, self.state, is_same_layout),
            || self.id_changes(),
        );
        let changed_rows = records.len() + ids.iter().map(IdChanges::len).sum::<usize>();
        let layer = self.choose_layer(layout, changed_rows);

        if layer == Layer::Base {
            RECORDS.fold(database)?;
            IDS.fold(database)?;
        }
        records.save(database, layer)?;
        for entity_ids in &ids {
            entity_ids.save(database, layer)?;
        }
        if layer == Layer::Base {
            StateCache::of(self.state, &records.value_digests, &ids).save(database)?;
            database.analyze_base()?;
        }
        Ok(())
    }

    /// Finds the changed IDs of each entity.
    fn id_changes(&self) -> Vec<IdChanges<'_>> {
        let name_digests = digests::of_names(&self.state.table);
        let mut changes = Vec::new();
        for (position, entity) in self.state.entities.iter().enumerate() {
            let stored_stamps = match self.prior_entity(&entity.name) {
                Some(prior) => self.stored.id_stamps[&prior.name].as_slice(),
                None => &[],
            };
            changes.push(IdChanges::new(
                self.state,
                entity,
                self.results.get(position),
                stored_stamps,
                &name_digests,
            ));
        }
        changes
    }

    fn choose_layer(&self, layout: &Layout, changed_rows: usize) -> Layer {
        // A state cache is written only with the base, so a run that needs a new one must fold.
        let Some(recent_rows) = self.stored.recent_rows else {
            return Layer::Base;
        };
        if !layout.can_share_state_cache(&self.stored.layout) {
            return Layer::Base;
        }
        // Only a fold takes a forgotten record's values out of the base.
        if self.erases() {
            return Layer::Base;
        }
        let entities = &self.state.entities;
        let id_count: usize = entities.iter().map(|entity| entity.ledger.len()).sum();
        Layer::for_rows(
            recent_rows + changed_rows,
            self.state.table.len() + id_count,
        )
    }
}
