//! `idemlink_runs`: each run's time and summary, and whether its outputs reached a folder.

use crate::backend::{Access, Backend, Row, TableShape};
use crate::{Cell, Fault, Store, StoreError};

const RUNS: TableShape = TableShape {
    name: "idemlink_runs",
    columns: &["run", "time", "summary", "published"],
    key: 1,
};

/// Adds a run, as not yet published.
pub(crate) fn add(
    database: &mut dyn Backend,
    run: u32,
    time: &str,
    summary: &str,
) -> Result<(), Fault> {
    let row = [run.into(), time.into(), summary.into(), Cell::Number(0)];
    database.upsert_rows(&RUNS, [row].into_iter())
}

pub(crate) fn time_of(database: &mut dyn Backend, run: u32) -> Result<Option<String>, Fault> {
    let sql = "SELECT time FROM idemlink_runs WHERE run = $1";
    let mut times = database.collect(sql, &[run.into()], |row| row.required_string(0))?;
    Ok(times.pop())
}

impl Store {
    /// Returns the rows of `changes.csv` that the readers of an output folder may have missed,
    /// oldest first. They are those of the runs that were never published, and of the runs after
    /// the folder's last one, unless that is 0.
    pub fn changes_unseen_since(&mut self, run: u32) -> Result<Vec<[String; 6]>, StoreError> {
        const UNSEEN_RUNS: &str = "FROM idemlink_runs WHERE published = 0 OR run > $1";
        let last_seen = Cell::from((run > 0).then_some(run));
        self.transaction(Access::Read, |database| {
            let sql = format!("SELECT min(run) {UNSEEN_RUNS}");
            let mut first =
                database.collect(&sql, std::slice::from_ref(&last_seen), |row| row.number(0))?;
            let Some(first) = first.pop().flatten() else {
                return Ok(Vec::new());
            };
            let sql = format!(
                "SELECT entity, change, id, to_id, source, record_id FROM idemlink_changes \
                 WHERE run IN (SELECT run {UNSEEN_RUNS}) AND run >= $2 \
                 ORDER BY run, position, entity, id"
            );
            database.collect(&sql, &[last_seen, first.into()], change_cells)
        })
    }

    /// Returns when this run was committed, or `None` if this store has no such run.
    pub fn time_of(&mut self, run: u32) -> Result<Option<String>, StoreError> {
        self.with_database(|database| time_of(database, run))
    }

    /// Notes that an output folder now holds the changes of every run up to this one, and stores
    /// this one's final summary.
    pub fn mark_published(&mut self, run: u32, summary: &str) -> Result<(), StoreError> {
        self.transaction(Access::Write, |database| {
            database.execute(
                "UPDATE idemlink_runs SET published = 1 WHERE published = 0 AND run <= $1",
                &[run.into()],
            )?;
            set_summary(database, run.into(), summary)
        })
    }
}

pub(crate) fn set_summary(
    database: &mut dyn Backend,
    run: Cell,
    summary: &str,
) -> Result<(), Fault> {
    let sql = "UPDATE idemlink_runs SET summary = $1 WHERE run = $2";
    database.execute(sql, &[summary.into(), run])
}

/// Reads a change as `changes.csv` has it, where a null is empty.
fn change_cells(row: &dyn Row) -> Result<[String; 6], Fault> {
    let mut cells: [String; 6] = Default::default();
    for (column, cell) in cells.iter_mut().enumerate() {
        *cell = row.string(column)?.unwrap_or_default();
    }
    Ok(cells)
}
