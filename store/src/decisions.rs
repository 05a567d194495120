//! `idemlink_decisions`: the log of decisions. It only grows, but its entries follow their records
//! to new names.

use idemlink_records::{Decision, RecordName, Verdict};

use crate::backend::{Access, Backend, Row, TableShape};
use crate::{Cell, Fault, Store, StoreError};

const DECISIONS: TableShape = TableShape {
    name: "idemlink_decisions",
    columns: &[
        "number", "verdict", "entity", "a", "b", "author", "time", "note", "a_values", "b_values",
    ],
    key: 1,
};

impl Store {
    /// Returns the whole log of decisions, oldest first.
    pub fn decisions(&mut self) -> Result<Vec<Decision>, StoreError> {
        self.with_database(load)
    }

    /// Shows the log to `choose`, and appends the decisions that it gives. No other decision can
    /// come between. The inner result is that of `choose`, and if it is an error nothing is stored.
    pub fn decide<E>(
        &mut self,
        choose: impl FnOnce(&[Decision]) -> Result<Vec<Decision>, E>,
    ) -> Result<Result<Vec<Decision>, E>, StoreError> {
        self.transaction(Access::Write, |database| {
            let log = load(database)?;
            let chosen = choose(&log);
            save_from(database, log.len(), chosen.as_deref().unwrap_or_default())?;
            Ok(chosen)
        })
    }
}

/// Writes decisions into the log from this position on, in place of any that are there. Positions
/// count from 0, and the stored numbers from 1.
pub(crate) fn save_from(
    database: &mut dyn Backend,
    position: usize,
    decisions: &[Decision],
) -> Result<(), Fault> {
    let numbered = decisions.iter().zip(position + 1..);
    let rows = numbered.map(|(decision, number)| to_row(number, decision));
    database.upsert_rows(&DECISIONS, rows)
}

fn to_row(number: usize, decision: &Decision) -> [Cell; 10] {
    [
        number.into(),
        decision.verdict.name().into(),
        decision.entity.as_str().into(),
        decision.a.to_string().into(),
        decision.b.to_string().into(),
        decision.author.as_str().into(),
        decision.time.as_str().into(),
        decision.note.as_deref().into(),
        serde_json::json!(decision.seen[0]).to_string().into(),
        serde_json::json!(decision.seen[1]).to_string().into(),
    ]
}

/// Loads the whole log, and checks that no entry is missing.
pub(crate) fn load(database: &mut dyn Backend) -> Result<Vec<Decision>, Fault> {
    load_from(database, 0)
}

/// Loads the log from this position on.
pub(crate) fn load_from(
    database: &mut dyn Backend,
    position: usize,
) -> Result<Vec<Decision>, Fault> {
    let sql = "SELECT verdict, entity, a, b, author, time, note, number, a_values, b_values \
               FROM idemlink_decisions WHERE number > $1 ORDER BY number";
    let mut log = Vec::new();
    database.query(sql, &[position.into()], &mut |row| {
        if row.number(7)? != Some((position + log.len() + 1) as i64) {
            return Err(damaged("has a gap"));
        }
        log.push(read_decision(row)?);
        Ok(())
    })?;
    Ok(log)
}

fn read_decision(row: &dyn Row) -> Result<Decision, Fault> {
    let verdict = Verdict::from_name(row.required(0)?);
    Ok(Decision {
        verdict: verdict.ok_or_else(|| damaged("has an unknown verdict"))?,
        entity: row.required_string(1)?,
        a: read_record_name(row, 2)?,
        b: read_record_name(row, 3)?,
        author: row.required_string(4)?,
        time: row.required_string(5)?,
        note: row.string(6)?,
        seen: [
            serde_json::from_str(row.required(8)?)?,
            serde_json::from_str(row.required(9)?)?,
        ],
    })
}

fn read_record_name(row: &dyn Row, column: usize) -> Result<RecordName, Fault> {
    RecordName::parse(row.required(column)?).ok_or_else(|| damaged("names no record"))
}

fn damaged(problem: &str) -> Fault {
    Fault::Damaged(format!("the log of decisions {problem}"))
}
