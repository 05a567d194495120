//! Reads the state that the last run left.

use std::collections::BTreeMap;

use idemlink_records::{EntityState, SourceTable, State, Table, Texts};

use crate::backend::{Access, Backend};
use crate::id_rows::IdStamp;
use crate::layout::{Layout, SourceLayout};
use crate::slices::Ages;
use crate::state_cache::StateCache;
use crate::values::{self, Selection};
use crate::{
    Fault, Store, StoreError, StoreReader, attached_rows, by_name, erasure, filtered_rows,
    id_histories, models, overrides,
};

/// What a store held at one moment, with the digests by which a commit tells what has changed. The
/// default is an empty store.
#[derive(Debug, Default)]
pub struct StoredState {
    /// The state that the last run left. Its table has values only for the sources that
    /// [`Store::load`] was asked for.
    pub state: State,
    pub(crate) layout: Layout,
    /// The digest of each record's values.
    pub(crate) value_digests: Vec<u64>,
    /// By the name of each entity, the stamps of its IDs.
    pub(crate) id_stamps: BTreeMap<String, Vec<IdStamp>>,
    /// How many rows the state cache does not cover, or `None` if there is no usable cache.
    pub(crate) recent_rows: Option<usize>,
    /// Set if this is only a slice of the state.
    pub(crate) ages: Option<Ages>,
}

impl Store {
    /// Loads the state that the last run left.
    ///
    /// `needs_values` is asked about each source's name, and only a source that it accepts has rows
    /// in its columns. [`Store::previous_versions`] gives what a run needs of the others.
    pub fn load(&mut self, needs_values: impl Fn(&str) -> bool) -> Result<StoredState, StoreError> {
        self.transaction(Access::Read, |database| load(database, needs_values))
    }
}

impl StoreReader<'_> {
    /// Loads the whole state that the last run left, with all its values.
    pub fn load_state(&mut self) -> Result<State, Fault> {
        Ok(load(self.database, |_| true)?.state)
    }
}

fn load(
    database: &mut dyn Backend,
    needs_values: impl Fn(&str) -> bool,
) -> Result<StoredState, Fault> {
    let layout = Layout::load(database)?;
    let (cache, recent_rows) = StateCache::load_current(database, &layout)?;

    let mut sources = Vec::new();
    for ((name, ids), source_layout) in cache.sources.into_iter().zip(&layout.sources) {
        let mut source = source_without_values(name, ids.into_owned(), source_layout);
        if needs_values(&source.name) {
            source.columns = values::load(database, source_layout, &source.ids, Selection::All)?;
        }
        sources.push(source);
    }

    let mut entities = Vec::new();
    let mut id_stamps = BTreeMap::new();
    for (cached, entity_layout) in cache.entities.into_iter().zip(&layout.entities) {
        let name = &entity_layout.name;
        id_stamps.insert(name.clone(), cached.stamps.into_owned());
        entities.push(EntityState {
            name: name.clone(),
            ledger: cached.ledger.into_owned(),
            assigned_ids: cached.assigned_ids.into_owned(),
            reasons: cached.reasons.into_owned(),
            rule_names: entity_layout.rules.clone(),
            fingerprint: entity_layout.fingerprint,
            dormant: entity_layout.golden.is_none(),
            histories: id_histories::load(database, name)?,
        });
    }

    let state = State {
        table: Table::new(layout.fields.clone(), sources),
        entities,
        metadata: layout.metadata.clone(),
        models: models::load(database)?,
        attached: attached_rows::load(database)?,
        departed: by_name::load(database, &by_name::DEPARTED)?,
        erasures: erasure::load(database)?,
        file_rows: by_name::load(database, &by_name::FILE_ROWS)?,
        filtered_rows: filtered_rows::load(database)?,
        overrides: overrides::load_from(database, 0)?,
    };
    Ok(StoredState {
        state,
        layout,
        value_digests: cache.value_digests.into_owned(),
        id_stamps,
        recent_rows,
        ages: None,
    })
}

/// Makes a source whose columns have no rows, and say only which fields it has.
fn source_without_values(name: String, ids: Texts, layout: &SourceLayout) -> SourceTable {
    let columns = layout
        .has_column
        .iter()
        .map(|has_column| has_column.then(Default::default))
        .collect();
    SourceTable { name, ids, columns }
}
