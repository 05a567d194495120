//! Reads which IDs the records had after an earlier run. Each question scans the reassignments of
//! all runs since.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::RecordName;

use super::StoreReader;
use crate::{Cell, Fault, meta};

/// The ID that each of some records had after a run. It is `None` for one that had none, or was not
/// there.
pub type EarlierIds = BTreeMap<RecordName, Option<String>>;

impl StoreReader<'_> {
    /// Returns the first run whose members are known, if the store was migrated from a format that
    /// kept no history of them. The other methods here answer wrongly about a run before it.
    pub fn members_known_from(&mut self) -> Result<Option<u32>, Fault> {
        let run = meta::get(self.database, "members_known_from")?;
        Ok(run.and_then(|run| run.parse().ok()))
    }

    /// Returns the IDs after this run of the records that have been reassigned since. All other
    /// records had the ID that they have now.
    pub fn earlier_ids(&mut self, entity: &str, run: u32) -> Result<EarlierIds, Fault> {
        self.first_old_ids(entity, run, "true", &[])
    }

    /// Returns the ID that a record had after this run, whether it is still there or not.
    pub fn id_after_run(
        &mut self,
        entity: &str,
        record: &RecordName,
        run: u32,
    ) -> Result<Option<String>, Fault> {
        let name = [record.source.as_str(), &record.id];
        let mut earlier =
            self.first_old_ids(entity, run, "source = $3 AND record_id = $4", &name)?;
        if let Some(id) = earlier.remove(record) {
            return Ok(id);
        }
        let stored = self.record(record)?;
        let held = stored.and_then(|mut stored| stored.ids_and_reasons.remove(entity));
        Ok(held.map(|(id, _)| id))
    }

    /// Returns the records that had this ID after this run, under their present names.
    pub fn members_after_run(
        &mut self,
        entity: &str,
        id: &str,
        run: u32,
    ) -> Result<BTreeSet<RecordName>, Fault> {
        let stored = self.id(entity, id)?;
        let mut members: BTreeSet<_> = stored.into_iter().flat_map(|row| row.members).collect();
        // A record was a member if it has left the ID before it joined it, and else it was none.
        let leaves_or_joins = "(old_id = $3 OR new_id = $3)";
        for (record, old_id) in self.first_old_ids(entity, run, leaves_or_joins, &[id])? {
            if old_id.as_deref() == Some(id) {
                members.insert(record);
            } else {
                members.remove(&record);
            }
        }
        Ok(members)
    }

    /// Returns the old ID of each record's first reassignment after a run, among those that meet a
    /// condition. `values` are that condition's `$3` and so on.
    fn first_old_ids(
        &mut self,
        entity: &str,
        run: u32,
        condition: &str,
        values: &[&str],
    ) -> Result<EarlierIds, Fault> {
        let sql = format!(
            "SELECT source, record_id, old_id FROM idemlink_reassignment \
             WHERE run > $1 AND entity = $2 AND {condition} ORDER BY run"
        );
        let mut binds = vec![run.into(), entity.into()];
        binds.extend(values.iter().map(|&value| Cell::from(value)));
        let mut ids = EarlierIds::new();
        self.database.query(&sql, &binds, &mut |row| {
            let record = RecordName::new(row.required(0)?, row.required(1)?);
            ids.entry(record).or_insert(row.string(2)?);
            Ok(())
        })?;
        Ok(ids)
    }
}
