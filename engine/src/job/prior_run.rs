//! Takes the IDs as they were after an earlier run. They become a prior table that overrules the
//! store, so the run lists what that changes as it would for any such table.

use std::collections::BTreeMap;

use idemlink_pipeline::history::History;
use idemlink_pipeline::intake::Import;
use idemlink_records::{
    Column, ColumnBuilder, EntityState, Reason, RecordIx, Renames, SourceTable, Table,
};
use idemlink_store::{EarlierIds, Store};

use crate::error::{Error, Result};
use crate::inspect::check_run_is_known;

/// How the IDs after an earlier run differ from the stored ones.
pub(super) struct PriorRun {
    run: u32,
    /// The earlier IDs of the records that were reassigned since, by the name of the entity.
    earlier_ids: BTreeMap<String, EarlierIds>,
}

impl PriorRun {
    /// Fails if the store does not know that run's members.
    pub fn load(store: Option<&mut Store>, run: u32) -> Result<Self> {
        let store = store.ok_or_else(Error::no_run)?;
        store.read(|store| Ok(check_run_is_known(store, run)))??;
        let earlier_ids = store.read(|store| {
            let mut earlier_ids = BTreeMap::new();
            for entity in store.entity_names() {
                let ids = store.earlier_ids(&entity, run)?;
                earlier_ids.insert(entity, ids);
            }
            Ok(earlier_ids)
        })?;
        Ok(Self { run, earlier_ids })
    }

    /// Returns the prior table of the records that are still there, and changes in the history what
    /// such a table cannot say.
    pub fn into_import(mut self, history: &mut History) -> Import {
        for step in &history.renames {
            self.rename(step);
        }
        let state = history.state.to_mut();
        let mut headings = Vec::new();
        let mut sources: Vec<SourceTable> =
            state.table.sources().iter().map(without_columns).collect();
        for entity in &mut state.entities {
            let earlier_ids = self.earlier_ids.remove(&entity.name).unwrap_or_default();
            rewind_memory(entity, &state.table, &earlier_ids);
            headings.push(format!("{}_id", entity.name));
            let columns = id_columns(entity, &state.table, &earlier_ids);
            for (source, column) in sources.iter_mut().zip(columns) {
                source.columns.push(Some(column));
            }
        }
        let label = format!("run {}", self.run);
        let mut import = Import::new(label, Table::new(headings, sources), None);
        import.overrules = true;
        import
    }

    fn rename(&mut self, renames: &Renames) {
        for (entity, ids) in std::mem::take(&mut self.earlier_ids) {
            let renamed = ids
                .into_iter()
                .map(|(name, id)| (renames.record(&name), id));
            self.earlier_ids
                .insert(renames.entity(&entity), renamed.collect());
        }
    }
}

fn without_columns(source: &SourceTable) -> SourceTable {
    SourceTable {
        name: source.name.clone(),
        ids: source.ids.clone(),
        columns: Vec::new(),
    }
}

/// Returns a column for each source, with the ID that each record had after the earlier run.
fn id_columns(entity: &EntityState, table: &Table, earlier_ids: &EarlierIds) -> Vec<Column> {
    let records = RecordIx::all(table.len());
    let mut ids: Vec<Option<&str>> = records.map(|record| entity.id_of(record.index())).collect();
    for (name, id) in earlier_ids {
        if let Some(record) = table.find(name) {
            ids[record] = id.as_deref();
        }
    }
    let mut columns = Vec::new();
    for source in 0..table.sources().len() {
        let mut column = ColumnBuilder::default();
        for &id in &ids[table.span(source)] {
            column.push_row(id);
        }
        columns.push(column.finish());
    }
    columns
}

/// Takes back what the later runs did to the records that the prior table gives no ID.
fn rewind_memory(entity: &mut EntityState, table: &Table, earlier_ids: &EarlierIds) {
    // The IDs are now imported ones, whose prior links hold even if the rules are no longer those of
    // the last run. An undo often goes with taking back an edit of the rules.
    entity.fingerprint = None;
    let wanted = earlier_ids.values().flatten().map(String::as_str).collect();
    let ledger_positions = entity.ledger.places(&wanted);
    for (name, id) in earlier_ids {
        match (table.find(name), id) {
            // A record that came later counts as only assumed to be in its cluster. So no prior link
            // holds it there, but a cluster of such records keeps its ID.
            (Some(record), None) => entity.reasons[record] = Reason::Assumed,
            // A record that has left since comes back to the ID that it had then.
            (None, Some(id)) => {
                let history = entity.histories.get_mut(name);
                let departure = history.and_then(|history| history.departure.as_mut());
                if let Some((departure, &id)) = departure.zip(ledger_positions.get(id.as_str())) {
                    departure.id = id;
                }
            }
            (Some(_), Some(_)) | (None, None) => {}
        }
    }
}
