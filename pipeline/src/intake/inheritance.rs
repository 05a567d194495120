//! Gives this run's attached rows what earlier runs learnt about the IDs that they carry: the IDs
//! that split from those, and their records.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use idemlink_records::{AttachedId, Dictionary, RowTies, merge_sorted};

/// An attached row, by the numbers that its parts have in two dictionaries.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub id: &'a str,
    pub content: u32,
    /// Its ties [as given](RowTies::as_given).
    pub given_ids: u32,
    pub ties: u32,
}

impl Row<'_> {
    /// All that the row says, whatever its id is.
    fn statement(&self) -> [u32; 2] {
        [self.content, self.given_ids]
    }

    /// Whether no run has placed this row yet.
    fn is_unseen(&self) -> bool {
        self.ties == self.given_ids
    }
}

/// Passes the ties of one source's earlier rows on to its present ones, and returns how many of the
/// earlier rows are still there. Both lists are in order of id.
///
/// A row is known by its id and what it says, or else by what it says alone. What is left over from
/// edited or removed rows goes to the new rows that carry the same ID.
pub(super) fn inherit_ties(
    dictionary: &mut Dictionary<RowTies>,
    rows: &mut [Row],
    earlier: &[Row],
) -> usize {
    let mut missing = inherit_by_id(rows, earlier);
    if missing.is_empty() {
        return earlier.len();
    }
    let moved = inherit_by_statement(rows, &mut missing);
    let is_edited = |before: &&Row| {
        let row = rows.binary_search_by_key(&before.id, |row| row.id);
        row.is_ok_and(|row| !moved.contains(&row))
    };
    let edited = missing.iter().filter(is_edited).count();
    inherit_by_carried_id(dictionary, rows, &missing);
    earlier.len() - missing.len() + edited
}

/// Returns the earlier rows that no row with their id and statement continues.
fn inherit_by_id<'a>(rows: &mut [Row], earlier: &[Row<'a>]) -> Vec<Row<'a>> {
    let ids = Vec::from_iter(rows.iter().map(|row| row.id));
    let mut missing = Vec::new();
    for (row, before) in merge_sorted(ids.into_iter(), earlier.iter().map(|row| row.id)) {
        let Some(before) = before.map(|position| earlier[position]) else {
            continue;
        };
        match row.filter(|&row| rows[row].statement() == before.statement()) {
            Some(row) => rows[row].ties = before.ties,
            None => missing.push(before),
        }
    }
    missing
}

/// Takes out of `missing` the rows that are there under another id, and returns their new positions.
fn inherit_by_statement(rows: &mut [Row], missing: &mut Vec<Row>) -> HashSet<usize> {
    let mut by_statement = BTreeSet::new();
    for (position, before) in missing.iter().enumerate() {
        by_statement.insert((before.statement(), position));
    }
    let mut moved = HashSet::default();
    for (position, row) in rows.iter_mut().enumerate() {
        let alike = (row.statement(), 0)..(row.statement(), usize::MAX);
        if row.is_unseen()
            && let Some(&last @ (_, before)) = by_statement.range(alike).next_back()
        {
            by_statement.remove(&last);
            row.ties = missing[before].ties;
            moved.insert(position);
        }
    }
    let mut positions = 0..;
    missing.retain(|before| {
        let position = positions.next().expect("the range has no end");
        by_statement.contains(&(before.statement(), position))
    });
    moved
}

fn inherit_by_carried_id(dictionary: &mut Dictionary<RowTies>, rows: &mut [Row], missing: &[Row]) {
    // By entity and ID, the distinct ties of the missing rows that carried it.
    let mut orphans = HashMap::<(String, String), Vec<u32>>::default();
    let mut seen = HashSet::default();
    for before in missing.iter().filter(|before| seen.insert(before.ties)) {
        for (entity, carried) in dictionary.value(before.ties).carried_ids {
            orphans
                .entry((entity, carried.id))
                .or_default()
                .push(before.ties);
        }
    }

    let mut inherited = HashMap::default();
    for row in rows.iter_mut().filter(|row| row.is_unseen()) {
        row.ties = *inherited.entry(row.ties).or_insert_with(|| {
            let mut ties = dictionary.value(row.ties);
            for (entity, carried) in &mut ties.carried_ids {
                let earlier = orphans.get(&(entity.clone(), carried.id.clone()));
                for &earlier in earlier.into_iter().flatten() {
                    absorb(carried, &dictionary.value(earlier).carried_ids[entity]);
                }
            }
            dictionary.add(&ties)
        });
    }
}

/// Adds to a carried ID the other IDs and the records that an earlier row's had come to stand for.
fn absorb(carried: &mut AttachedId, earlier: &AttachedId) {
    for (id, &since) in &earlier.reached {
        if *id != earlier.id {
            carried.reached.insert(id.clone(), since);
        }
    }
    carried.records.extend_from_slice(&earlier.records);
}
