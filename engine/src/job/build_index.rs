//! Indexes a store that takes no updates, for the sake of those who read it.

use idemlink_pipeline::fitted::Fitted;
use idemlink_store::{Store, StoreError, Turn, Turns};

use super::Job;
use crate::error::Result;
use crate::incremental::{fit, index_for_reading};
use crate::inspect::Inspector;

/// So many records are linked again in a moment, and need no index for that.
const FEW_RECORDS: usize = 1_000;

impl Job {
    /// Gives a large store the index by which previews and lookups read only the records that they concern,
    /// if it has none. That takes about as long as a run, and every later run keeps the index up.
    pub fn build_index(&self) -> Result<()> {
        self.build_index_in_turn(|turns| turns.wait().map(Some))
    }

    /// Does the same, unless a run or an update is at work.
    pub(crate) fn build_index_if_idle(&self) -> Result<()> {
        self.build_index_in_turn(Turns::take_if_free)
    }

    fn build_index_in_turn(
        &self,
        take_turn: fn(&mut Turns) -> Result<Option<Turn<'_>>, StoreError>,
    ) -> Result<()> {
        let location = self.location()?;
        let Some(mut store) = Store::open(&location)? else {
            return Ok(());
        };
        if self.fitted_for_new_index(&mut store)?.is_none() {
            return Ok(());
        }
        let mut turns = location.turns()?;
        let Some(_turn) = take_turn(&mut turns)? else {
            return Ok(());
        };
        // A run may have come meanwhile.
        match self.fitted_for_new_index(&mut store)? {
            Some(fitted) => index_for_reading(&mut store, self.linker(), &fitted),
            None => Ok(()),
        }
    }

    /// The rules as the last run fitted them, if the store needs an index and can have one by those.
    fn fitted_for_new_index(&self, store: &mut Store) -> Result<Option<Fitted>> {
        store.read(|store| {
            let run = store.metadata().run;
            if !store.has_more_records_than(FEW_RECORDS)? || store.index(run, None)?.is_some() {
                return Ok(Ok(None));
            }
            let models = store.models()?;
            let fitted = fit(self.rules(), store.metadata(), &models);
            let has_changed = Inspector::new(self.linker(), store).rules_changed();
            Ok(has_changed.map(|has_changed| fitted.filter(|_| !has_changed)))
        })?
    }
}
