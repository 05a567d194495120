//! `idemlink_decisions`: the log of decisions. It only grows, but its entries follow their records
//! to new names.

use idemlink_records::{Circumstances, Decision, RecordName, Verdict};

use crate::backend::{Backend, Row, TableShape};
use crate::{Cell, Fault, Store, StoreError, StoreReader};

const DECISIONS: TableShape = TableShape {
    name: "idemlink_decisions",
    columns: &[
        "number",
        "verdict",
        "entity",
        "a",
        "b",
        "author",
        "time",
        "note",
        "a_values",
        "b_values",
        "circumstances",
    ],
    key: 1,
};

/// The start of a query whose rows [`read_entry`] reads.
pub(crate) const SELECT: &str = "SELECT verdict, entity, a, b, author, time, note, number, a_values, \
                                 b_values, circumstances FROM idemlink_decisions";

impl Store {
    /// Returns the whole log of decisions, oldest first.
    pub fn decisions(&mut self) -> Result<Vec<Decision>, StoreError> {
        self.with_database(load)
    }
}

impl StoreReader<'_> {
    /// Appends to the log. The transaction must be one that [writes](Store::read_to_write), so that no
    /// other decision can come between what was read and this.
    pub fn append_decisions(&mut self, decisions: &[Decision]) -> Result<(), Fault> {
        let position = self.decision_count()?;
        save_from(self.database, position, decisions)?;
        self.settle_queue(position, decisions)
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

fn to_row(number: usize, decision: &Decision) -> [Cell; 11] {
    let circumstances =
        Some(&decision.circumstances).filter(|&noted| *noted != Circumstances::default());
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
        circumstances
            .map(|noted| serde_json::json!(noted).to_string())
            .into(),
    ]
}

/// Loads the whole log, and checks that no entry is missing.
pub(crate) fn load(database: &mut dyn Backend) -> Result<Vec<Decision>, Fault> {
    let mut log = Vec::new();
    database.query(&format!("{SELECT} ORDER BY number"), &[], &mut |row| {
        let (position, decision) = read_entry(row)?;
        if position != log.len() {
            return Err(damaged("has a gap"));
        }
        log.push(decision);
        Ok(())
    })?;
    Ok(log)
}

/// Reads a decision, after its position in the log.
pub(crate) fn read_entry(row: &dyn Row) -> Result<(usize, Decision), Fault> {
    let position = row.number_u32(7)?.and_then(|number| number.checked_sub(1));
    let position = position.ok_or_else(|| damaged("has an entry without a number"))?;
    Ok((position as usize, read_decision(row)?))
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
        circumstances: serde_json::from_str(row.text(10)?.unwrap_or("{}"))?,
    })
}

fn read_record_name(row: &dyn Row, column: usize) -> Result<RecordName, Fault> {
    RecordName::parse(row.required(column)?).ok_or_else(|| damaged("names no record"))
}

fn damaged(problem: &str) -> Fault {
    Fault::Damaged(format!("the log of decisions {problem}"))
}
