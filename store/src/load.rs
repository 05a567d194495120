//! Reads the last run's state.

use idemlink_records::{EntityState, RecordName, State};

use crate::backend::{Access, Backend};
use crate::id_rows::Stamps;
use crate::layout::{EntityLayout, Layout};
use crate::{Fault, Store, StoreError, attached_rows, erasure, id_rows, models, record_rows};

/// What a store held at one moment. The default is an empty store.
#[derive(Debug, Default)]
pub struct Snapshot {
    pub state: State,
    pub(crate) layout: Layout,
    pub(crate) stamps: Stamps,
}

impl Store {
    pub fn load(&mut self) -> Result<Snapshot, StoreError> {
        self.transaction(Access::Read, |database| {
            let (layout, mut stamps) = (Layout::load(database)?, Stamps::new());
            let entities = layout.entities.iter().map(|entity| load_entity(database, entity, &mut stamps));
            let mut entities = entities.collect::<Result<Vec<_>, _>>()?;
            let table = record_rows::load(database, &layout, &mut entities)?;
            let (models, forgotten) = (models::load(database)?, erasure::load(database)?);
            let state = State {
                table,
                entities,
                facts: layout.facts.clone(),
                models,
                attached: attached_rows::load(database)?,
                forgotten,
            };
            Ok(Snapshot { state, layout, stamps })
        })
    }
}

fn load_entity(database: &mut dyn Backend, layout: &EntityLayout, stamps: &mut Stamps) -> Result<EntityState, Fault> {
    let (ledger, own_stamps) = id_rows::load(database, &layout.name)?;
    stamps.insert(layout.name.clone(), own_stamps);
    let sql = "SELECT source, record_id, past FROM idemlink_past WHERE entity = $1";
    let pasts = database.collect(sql, &[layout.name.as_str().into()], |row| {
        Ok((RecordName::new(row.required(0)?, row.required(1)?), serde_json::from_str(row.required(2)?)?))
    })?;
    Ok(EntityState {
        name: layout.name.clone(),
        ledger,
        held: Vec::new(),
        reasons: Vec::new(),
        rule_names: layout.rules.clone(),
        fingerprint: layout.fingerprint,
        dormant: layout.golden.is_none(),
        pasts: pasts.into_iter().collect(),
    })
}
