//! Reads the log of decisions, leaving out its bulk until that is asked for.

use idemlink_records::{Decision, RecordName, Verdict};

use super::StoreReader;
use crate::Fault;
use crate::backend::Row;

impl StoreReader<'_> {
    /// Returns the whole log, oldest first. The decisions lack the values that their records had
    /// then, which are most of the log's size. [`recall_seen`](Self::recall_seen) adds them.
    pub fn decisions(&mut self) -> Result<Vec<Decision>, Fault> {
        let sql = "SELECT verdict, entity, a, b, author, time, note \
                   FROM idemlink_decisions ORDER BY number";
        self.database.collect(sql, &[], read_decision)
    }

    /// Returns the entries from this position on, with the values that their records had.
    pub fn decisions_from(&mut self, position: usize) -> Result<Vec<Decision>, Fault> {
        crate::decisions::load_from(self.database, position)
    }

    /// Returns how many entries the log has.
    pub fn decision_count(&mut self) -> Result<usize, Fault> {
        let sql = "SELECT max(number) FROM idemlink_decisions";
        let mut rows = self.database.collect(sql, &[], |row| row.number_u32(0))?;
        Ok(rows.pop().flatten().unwrap_or(0) as usize)
    }

    /// Fills in the values that a decision's records had when it was made. `number` is its place in
    /// the log, counted from 1.
    pub fn load_seen_values(
        &mut self,
        number: usize,
        decision: &mut Decision,
    ) -> Result<(), Fault> {
        let sql = "SELECT a_values, b_values FROM idemlink_decisions WHERE number = $1";
        self.database.query(sql, &[number.into()], &mut |row| {
            decision.seen = [
                serde_json::from_str(row.required(0)?)?,
                serde_json::from_str(row.required(1)?)?,
            ];
            Ok(())
        })
    }
}

fn read_decision(row: &dyn Row) -> Result<Decision, Fault> {
    Ok(Decision {
        verdict: Verdict::from_name(row.required(0)?).ok_or_else(unreadable)?,
        entity: row.required_string(1)?,
        a: RecordName::parse(row.required(2)?).ok_or_else(unreadable)?,
        b: RecordName::parse(row.required(3)?).ok_or_else(unreadable)?,
        author: row.required_string(4)?,
        time: row.required_string(5)?,
        note: row.string(6)?,
        seen: Default::default(),
    })
}

fn unreadable() -> Fault {
    Fault::Damaged("a decision cannot be read".into())
}
