//! Reads parts of the log of decisions.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use idemlink_records::{Decision, RecordName, Verdict};

use super::StoreReader;
use crate::backend::{KEYS_PER_QUERY, placeholders};
use crate::decisions::{SELECT, read_entry};
use crate::{Cell, Fault};

/// Some entries of the log, by their positions in it, which count from 0.
pub type LogEntries = BTreeMap<usize, Decision>;

impl StoreReader<'_> {
    /// Returns the whole log, oldest first.
    pub fn decisions(&mut self) -> Result<Vec<Decision>, Fault> {
        crate::decisions::load(self.database)
    }

    /// Returns how many entries the log has.
    pub fn decision_count(&mut self) -> Result<usize, Fault> {
        let sql = "SELECT max(number) FROM idemlink_decisions";
        let mut rows = self.database.collect(sql, &[], |row| row.number_u32(0))?;
        Ok(rows.pop().flatten().unwrap_or(0) as usize)
    }

    /// Returns the entries at these positions, as far as the log goes.
    pub fn decisions_at(&mut self, positions: Range<usize>) -> Result<LogEntries, Fault> {
        let sql = format!("{SELECT} WHERE number > $1 AND number <= $2");
        let binds =
            [positions.start, positions.end].map(|position| position.min(u32::MAX as usize).into());
        Ok(self
            .database
            .collect(&sql, &binds, read_entry)?
            .into_iter()
            .collect())
    }

    /// Returns the entries that name any of these records.
    pub fn decisions_naming<'n>(
        &mut self,
        names: impl IntoIterator<Item = &'n RecordName>,
    ) -> Result<LogEntries, Fault> {
        let names = Vec::from_iter(BTreeSet::from_iter(names));
        let mut entries = LogEntries::new();
        for names in names.chunks(KEYS_PER_QUERY) {
            let list = placeholders(1..names.len() + 1);
            let sql = format!("{SELECT} WHERE a IN ({list}) OR b IN ({list})");
            let binds = Vec::from_iter(names.iter().map(|name| Cell::from(name.to_string())));
            entries.extend(self.database.collect(&sql, &binds, read_entry)?);
        }
        Ok(entries)
    }

    /// Returns the entries that name any of these records, or one that a chain of "same" leads to. No other
    /// entry bears on them.
    pub fn decisions_around<'n>(
        &mut self,
        names: impl IntoIterator<Item = &'n RecordName>,
    ) -> Result<LogEntries, Fault> {
        let mut entries = LogEntries::new();
        let mut reached = BTreeSet::from_iter(names.into_iter().cloned());
        let mut unread = Vec::from_iter(reached.iter().cloned());
        while !unread.is_empty() {
            let found = self.decisions_naming(&unread)?;
            let sames = found
                .values()
                .filter(|decision| decision.verdict == Verdict::Same);
            let partners = sames.flat_map(|decision| [&decision.a, &decision.b]);
            unread = partners
                .filter(|&name| reached.insert(name.clone()))
                .cloned()
                .collect();
            entries.extend(found);
        }
        Ok(entries)
    }
}
