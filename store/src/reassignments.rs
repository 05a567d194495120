//! `idemlink_reassignment`: the history of membership. A row says that a run gave a record another
//! ID, its first, or none.
//!
//! The rows lead back from the present: a record's ID after run N is the old ID of its first row
//! since then, or else its ID now. So a first run needs none. They are kept in order of run and
//! have no other index, since every run appends to them and few questions read them.

use std::borrow::Cow;

use idemlink_records::{EntityState, RecordIx, Renames, State};

use crate::backend::{Backend, TableShape};
use crate::{Cell, Fault};

pub(crate) const REASSIGNMENTS: TableShape = TableShape {
    name: "idemlink_reassignment",
    columns: &[
        "run",
        "position",
        "entity",
        "old_id",
        "new_id",
        "source",
        "record_id",
    ],
    key: 2,
};

/// A change of one record's ID in one entity.
struct Reassignment<'a> {
    entity: &'a str,
    old_id: Option<&'a str>,
    new_id: Option<&'a str>,
    /// The record's source, and its id there.
    record: (&'a str, &'a str),
}

impl Reassignment<'_> {
    fn row(&self, run: u32, position: usize) -> [Cell; 7] {
        let (source, record_id) = self.record;
        [
            run.into(),
            position.into(),
            self.entity.into(),
            self.old_id.into(),
            self.new_id.into(),
            source.into(),
            record_id.into(),
        ]
    }
}

/// Adds the rows of the run that led from `prior` to `state`, and changed names by `renames`.
///
/// Records are matched by name and IDs by text, so the two states may be slices. A record that only
/// one of them has counts as having come or left.
pub(crate) fn save(
    database: &mut dyn Backend,
    prior: &State,
    renames: &[Renames],
    state: &State,
) -> Result<(), Fault> {
    let is_first_run = prior.entities.is_empty();
    if is_first_run {
        return Ok(());
    }
    let mut prior = Cow::Borrowed(prior);
    for step in renames {
        prior = Cow::Owned(step.state(&prior));
    }
    let comparison = Comparison::new(&prior, state);
    let mut reassignments = Vec::new();
    for entity in &state.entities {
        comparison.add_reassignments(entity, &mut reassignments);
    }
    let numbered = reassignments.iter().enumerate();
    let rows = numbered.map(|(position, item)| item.row(state.metadata.run, position));
    // No row of this run can be there yet, so none is looked for.
    let appended = TableShape {
        key: 0,
        ..REASSIGNMENTS
    };
    database.upsert_rows(&appended, rows)
}

/// Two states whose records are matched by name.
struct Comparison<'a> {
    prior: &'a State,
    state: &'a State,
    /// For each record of `state`, the same one in `prior`.
    prior_records: Vec<Option<RecordIx>>,
    /// The records of `prior` that `state` lacks.
    departed: Vec<RecordIx>,
}

impl<'a> Comparison<'a> {
    fn new(prior: &'a State, state: &'a State) -> Self {
        let prior_records = state.table.places_in(&prior.table);
        let mut has_stayed = vec![false; prior.table.len()];
        for &prior_record in prior_records.iter().flatten() {
            has_stayed[prior_record] = true;
        }
        let departed = RecordIx::all(has_stayed.len()).filter(|&record| !has_stayed[record]);
        Self {
            prior,
            state,
            prior_records,
            departed: departed.collect(),
        }
    }

    fn add_reassignments(&self, entity: &'a EntityState, found: &mut Vec<Reassignment<'a>>) {
        let prior_entity = self.prior.entity(&entity.name);
        let old_id_of = |prior_record: RecordIx| prior_entity?.id_of(prior_record.index());
        // Where the ledger has only grown, equal positions spare reading the scattered texts.
        let aligned_entity = prior_entity.filter(|prior| {
            let first_ids = entity.ledger.ids.iter().take(prior.ledger.len());
            first_ids.eq(prior.ledger.ids.iter())
        });

        for (record, &prior_record) in
            RecordIx::all(self.state.table.len()).zip(&self.prior_records)
        {
            if let Some((prior, prior_record)) = aligned_entity.zip(prior_record)
                && prior.assigned_ids[prior_record] == entity.assigned_ids[record]
            {
                continue;
            }
            let old_id = prior_record.and_then(old_id_of);
            let new_id = entity.id_of(record.index());
            if old_id != new_id {
                found.push(Reassignment {
                    entity: &entity.name,
                    old_id,
                    new_id,
                    record: self.state.table.key(record),
                });
            }
        }
        for &prior_record in &self.departed {
            if let Some(old_id) = old_id_of(prior_record) {
                found.push(Reassignment {
                    entity: &entity.name,
                    old_id: Some(old_id),
                    new_id: None,
                    record: self.prior.table.key(prior_record),
                });
            }
        }
    }
}
