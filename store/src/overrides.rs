//! `idemlink_overrides`: the log of golden values that analysts set.

use std::collections::BTreeMap;

use idemlink_records::{ChangeKind, Override};

use crate::backend::{Backend, Row, TableShape};
use crate::{Cell, Fault, StoreReader};

const OVERRIDES: TableShape = TableShape {
    name: "idemlink_overrides",
    columns: &[
        "number", "entity", "id", "field", "value", "author", "time", "note",
    ],
    key: 1,
};
const SELECT: &str =
    "SELECT number, entity, id, field, value, author, time, note FROM idemlink_overrides";

/// Some entries of the log, by their positions in it, which count from 0.
pub type OverrideEntries = BTreeMap<usize, Override>;

/// Loads the log from this position on.
pub(crate) fn load_from(
    database: &mut dyn Backend,
    position: usize,
) -> Result<Vec<Override>, Fault> {
    let sql = format!("{SELECT} WHERE number > $1 ORDER BY number");
    database.collect(&sql, &[position.into()], |row| Ok(read_entry(row)?.1))
}

/// Writes entries into the log from this position on, in place of any that are there.
pub(crate) fn save_from(
    database: &mut dyn Backend,
    position: usize,
    entries: &[Override],
) -> Result<(), Fault> {
    let rows = entries.iter().zip(position + 1..).map(|(entry, number)| {
        [
            Cell::from(number),
            entry.entity.as_str().into(),
            entry.id.as_str().into(),
            entry.field.as_str().into(),
            entry.value.as_deref().into(),
            entry.author.as_str().into(),
            entry.time.as_str().into(),
            entry.note.as_deref().into(),
        ]
    });
    database.upsert_rows(&OVERRIDES, rows)
}

fn read_entry(row: &dyn Row) -> Result<(usize, Override), Fault> {
    let entry = Override {
        entity: row.required_string(1)?,
        id: row.required_string(2)?,
        field: row.required_string(3)?,
        value: row.string(4)?,
        author: row.required_string(5)?,
        time: row.required_string(6)?,
        note: row.string(7)?,
    };
    let number = row.number_u32(0)?.unwrap_or_default() as usize;
    Ok((number.saturating_sub(1), entry))
}

impl StoreReader<'_> {
    /// Returns how many entries the log of overrides has.
    pub fn override_count(&mut self) -> Result<usize, Fault> {
        let sql = "SELECT max(number) FROM idemlink_overrides";
        let mut rows = self.database.collect(sql, &[], |row| row.number_u32(0))?;
        Ok(rows.pop().flatten().unwrap_or(0) as usize)
    }

    /// Returns the overrides from this position on, oldest first.
    pub fn overrides_from(&mut self, position: usize) -> Result<Vec<Override>, Fault> {
        load_from(self.database, position)
    }

    /// Returns the overrides that name these IDs of an entity.
    pub fn overrides_naming(
        &mut self,
        entity: &str,
        ids: &[&str],
    ) -> Result<OverrideEntries, Fault> {
        let select = format!("{SELECT} WHERE entity = $1 AND id");
        let entries = self
            .database
            .collect_by_keys(&select, entity, ids, read_entry)?;
        Ok(entries.into_iter().collect())
    }

    /// Returns the overrides that name a live ID, or one that forwards to it.
    pub fn overrides_of_cluster(
        &mut self,
        entity: &str,
        id: &str,
    ) -> Result<OverrideEntries, Fault> {
        if self.override_count()? == 0 {
            return Ok(OverrideEntries::new());
        }
        // Only the history leads from an ID back to those that were merged into it.
        let mut ids = vec![id.to_owned()];
        let mut next = 0;
        while let Some(target) = ids.get(next).cloned() {
            for change in self.history(entity, &target)? {
                if change.kind == ChangeKind::Merged && !ids.contains(&change.id) {
                    ids.push(change.id);
                }
            }
            next += 1;
        }
        let ids = self.ids(entity, &Vec::from_iter(ids.iter().map(String::as_str)))?;
        let forwarding = ids
            .iter()
            .filter(|row| row.current_id.as_deref() == Some(id));
        self.overrides_naming(
            entity,
            &Vec::from_iter(forwarding.map(|row| row.id.as_str())),
        )
    }

    /// Appends to the log of overrides. The transaction must be one that writes.
    pub fn append_overrides(&mut self, entries: &[Override]) -> Result<(), Fault> {
        let position = self.override_count()?;
        save_from(self.database, position, entries)
    }
}
