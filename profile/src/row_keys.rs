//! Finds and checks row keys, which are the columns that tell a table's rows apart.

use foldhash::HashMap;

use crate::guess::Guess;
use crate::hints::{Hint, Hints};
use crate::role::ColumnRole;
use crate::table::{Column, Table};

/// In a table with fewer rows, any column may differ in every row by chance.
const MIN_ROWS: usize = 10;

/// Why some columns cannot be a source's `id`. Rows are counted from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BadId {
    /// This row is blank in all of the id's columns.
    Empty(usize),
    /// Two different rows have the same id.
    Repeated {
        /// The id, with `|` between its columns.
        id: String,
        /// The first row with this id, and the one that repeats it.
        rows: [usize; 2],
    },
}

/// Checks whether the columns at these positions could be a source's `id`. A row may be repeated
/// whole.
pub fn check_id(table: &Table, id: &[usize]) -> Result<(), BadId> {
    if id
        .iter()
        .any(|&position| table.columns[position].is_unique())
    {
        return Ok(());
    }
    let mut first_rows: HashMap<Vec<&str>, usize> = HashMap::default();
    for row in 0..table.rows {
        let cells: Vec<&str> = id
            .iter()
            .map(|&position| table.columns[position].cell(row))
            .collect();
        if cells.iter().all(|cell| cell.is_empty()) {
            return Err(BadId::Empty(row));
        }
        let first = *first_rows.entry(cells.clone()).or_insert(row);
        if first != row && rows_differ(table, first, row) {
            return Err(BadId::Repeated {
                id: cells.join("|"),
                rows: [first, row],
            });
        }
    }
    Ok(())
}

/// Whether two rows differ in a column that a rule file can refer to.
fn rows_differ(table: &Table, one: usize, other: usize) -> bool {
    table
        .columns
        .iter()
        .any(|column| !column.snake_name.is_empty() && column.cell(one) != column.cell(other))
}

/// Returns [`ColumnRole::Counter`] or [`ColumnRole::Key`] if the column only tells rows apart.
/// `role` is what its values looked like.
pub(crate) fn key_role(
    table: &Table,
    position: usize,
    hints: &Hints,
    role: ColumnRole,
) -> Option<ColumnRole> {
    let column = &table.columns[position];
    if hints.has_any(&[Hint::Identifier, Hint::Amount]) {
        return None;
    }
    let is_named_as_key = hints.has(Hint::Key) && !hints.has(Hint::HouseNumber);
    let has_no_other_meaning = hints.has_only(&[Hint::Key, Hint::Person]);
    let may_be_key = match role {
        ColumnRole::Code => {
            let may_count_rows = position == 0 && has_no_other_meaning && table.rows > 1;
            is_named_as_key || table.rows >= MIN_ROWS || (may_count_rows && is_sequence(column))
        }
        ColumnRole::Text => {
            is_named_as_key && column.unranked_values().all(|typed| !typed.contains(' '))
        }
        ColumnRole::Number | ColumnRole::Year | ColumnRole::Postcode => {
            has_no_other_meaning && (is_named_as_key || is_sequence(column))
        }
        _ => false,
    };
    if !may_be_key {
        return None;
    }
    let is_unique = column.is_unique()
        || (is_named_as_key && has_no_other_meaning && is_mostly_unique(table, position));
    if !is_unique {
        return None;
    }
    let is_counter = (table.rows > 1 || is_named_as_key) && is_sequence(column);
    Some(if is_counter {
        ColumnRole::Counter
    } else {
        ColumnRole::Key
    })
}

/// Whether the column is unique but for a few rows that are repeated whole, as in some exports.
fn is_mostly_unique(table: &Table, position: usize) -> bool {
    table.columns[position].distinct() * 10 >= table.rows * 9
        && check_id(table, &[position]).is_ok()
}

/// Whether the values count up, after any prefix, with few gaps.
fn is_sequence(column: &Column) -> bool {
    let mut prefix = None;
    let mut least = u64::MAX;
    let mut most = 0;
    for typed in column.unranked_values() {
        let typed = typed.strip_suffix(".0").unwrap_or(typed);
        let (start, digits) =
            typed.split_at(typed.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        match digits.parse::<u64>() {
            Ok(number) if *prefix.get_or_insert(start) == start => {
                least = least.min(number);
                most = most.max(number);
            }
            _ => return false,
        }
    }
    most.saturating_sub(least) < 2 * column.distinct() as u64
}

/// Returns the position of the column that is plainly the table's row key: one that is named as a
/// key, or else one that comes first or counts the rows. A table's only column never is.
pub(crate) fn plain_key(table: &Table, guesses: &[Guess]) -> Option<usize> {
    if guesses.len() <= 1 {
        return None;
    }
    let mut keys = (0..guesses.len()).filter(|&position| {
        guesses[position].role.is_key() && !table.columns[position].snake_name.is_empty()
    });
    let named = keys
        .clone()
        .find(|&position| guesses[position].hints.has(Hint::Key));
    named.or_else(|| {
        keys.find(|&position| position == 0 || guesses[position].role == ColumnRole::Counter)
    })
}
