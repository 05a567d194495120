//! Lists IDs in the order of the runs that last changed them.

use super::StoreReader;
use crate::{Cell, Fault};

/// An ID with the last run that changed it. These sort by run, then entity, then ID.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ChangedId {
    /// The last run that changed the ID's status, members or golden values.
    pub run: u32,
    /// The name of its entity.
    pub entity: String,
    /// The ID's text.
    pub id: String,
}

/// The two layers of `idemlink_id`, each with the condition under which its row counts. They are
/// asked apart, as neither database would carry an order and a limit into the view.
const LAYERS: [(&str, &str); 2] = [
    ("idemlink_id_recent", "true"),
    (
        "idemlink_id_base",
        "NOT EXISTS (SELECT 1 FROM idemlink_id_recent r WHERE r.entity = i.entity AND r.id = i.id)",
    ),
];

/// The indexes by run leave out run 1, and a query reaches them only if it says so too.
const IN_FIRST_RUN: &str = "changed_run = 1 AND id > $3 ORDER BY id";
const IN_LATER_RUN: &str = "changed_run <> 1 AND changed_run = $4 AND id > $3 ORDER BY id";
const AFTER_RUN: &str = "changed_run <> 1 AND changed_run > $3 ORDER BY changed_run, id";

impl StoreReader<'_> {
    /// Returns the first `count` IDs that sort after this one, whether live, merged or retired. The
    /// entities that the last run's rules lacked are left out. `after.run` must be 1 or more.
    pub fn changed_ids(
        &mut self,
        after: &ChangedId,
        count: usize,
    ) -> Result<Vec<ChangedId>, Fault> {
        let entities = self.layout.entities.iter();
        let active = entities.filter(|entity| entity.golden.is_some());
        let mut entities: Vec<String> = active.map(|entity| entity.name.clone()).collect();
        entities.sort();

        let mut found = Vec::new();
        for entity in entities.iter().filter(|&entity| *entity >= after.entity) {
            let is_begun = *entity == after.entity;
            let last_id = Cell::from(if is_begun { after.id.as_str() } else { "" });
            found.extend(match after.run {
                1 => self.ids_where(entity, IN_FIRST_RUN, &[last_id], count)?,
                run => self.ids_where(entity, IN_LATER_RUN, &[last_id, run.into()], count)?,
            });
            if found.len() >= count {
                break;
            }
        }
        if found.len() < count {
            for entity in &entities {
                found.extend(self.ids_where(entity, AFTER_RUN, &[after.run.into()], count)?);
            }
        }
        found.sort();
        found.truncate(count);
        Ok(found)
    }

    /// Returns up to `count` of an entity's IDs from each layer. The values of the condition are
    /// bound from `$3` on.
    fn ids_where(
        &mut self,
        entity: &str,
        condition: &str,
        values: &[Cell],
        count: usize,
    ) -> Result<Vec<ChangedId>, Fault> {
        let mut binds = vec![entity.into(), count.into()];
        binds.extend_from_slice(values);
        let mut found = Vec::new();
        for (table, is_current) in LAYERS {
            let sql = format!(
                "SELECT changed_run, id FROM {table} i \
                 WHERE entity = $1 AND {is_current} AND {condition} LIMIT $2"
            );
            found.extend(self.database.collect(&sql, &binds, |row| {
                Ok(ChangedId {
                    run: row.number_u32(0)?.unwrap_or(0),
                    entity: entity.to_owned(),
                    id: row.required_string(1)?,
                })
            })?);
        }
        Ok(found)
    }
}
