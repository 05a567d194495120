//! Writes a run, as the difference between the stored state and the new one.

use idemlink_records::{Decision, EntityResult, EntityState, Renames, State};

use crate::backend::{Access, Backend};
use crate::id_rows::{IDS, IdChanges};
use crate::layers::Layer;
use crate::layout::Layout;
use crate::record_rows::{RECORDS, RecordChanges};
use crate::state_cache::StateCache;
use crate::{
    Fault, Store, StoreError, StoredState, attached_rows, by_name, changes, decisions, digests,
    erasure, id_histories, models, reassignments, renames, review_queue, runs, views,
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
        let prior = &self.stored.state;
        let state = self.state;
        if Layout::load(database)?.metadata.run != self.stored.layout.metadata.run {
            return Err(Fault::Busy);
        }
        let layout = Layout::of(state, self.results);

        for step in self.renames {
            renames::apply_to_history(database, step)?;
        }
        self.save_decisions(database)?;
        self.save_records_and_ids(database, &layout)?;
        for entity in &state.entities {
            id_histories::save(database, self.prior_entity(&entity.name), entity)?;
        }
        changes::save(database, state, self.results)?;
        reassignments::save(database, prior, self.renames, state)?;
        review_queue::save(database, state, self.results)?;
        attached_rows::save(database, &prior.attached, &state.attached)?;
        models::save(database, &state.models, self.time)?;
        by_name::save(
            database,
            &by_name::DEPARTED,
            &prior.departed,
            &state.departed,
        )?;
        erasure::save(database, &prior.erasures, &state.erasures, self.time)?;
        if self.erases() {
            erasure::erase_history(database, self.time)?;
        }
        layout.save(database)?;
        views::update(database, &self.stored.layout, &layout, self.renames)?;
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
