//! Sure matches: pairs of rows from two sources that plainly describe one thing. They show how each
//! source writes the same fact.

use std::collections::BTreeMap;

use foldhash::HashMap;
use idemlink_fields::FieldType;

use super::candidate::FieldCandidate;
use crate::cleaning::cleaned;
use crate::role::ColumnRole;
use crate::table::{Column, share};

/// Matches are sought among at most this many of a column's unique values.
const VALUES_TRIED: usize = 5_000;
/// Fewer matches than this show nothing.
const MIN_MATCHES: usize = 5;

/// A field that two sources have: its type, and its column in each.
type SharedField<'a> = (FieldType, [&'a Column; 2]);

/// The sure matches of all the sources.
pub(super) struct SureMatches {
    /// The pairs of rows for each pair of sources. In both pairs, the earlier source is first.
    rows: BTreeMap<(usize, usize), Vec<[usize; 2]>>,
}

impl SureMatches {
    /// Finds the sure matches between each two sources. Each of the `groups` is one field.
    pub fn find(groups: &[Vec<FieldCandidate>], sources: usize) -> Self {
        let mut rows = BTreeMap::new();
        for later in 0..sources {
            for earlier in 0..later {
                let fields: Vec<SharedField> = groups
                    .iter()
                    .filter_map(|group| shared_field(group, earlier, later))
                    .collect();
                rows.insert((earlier, later), matching_rows(&fields));
            }
        }
        Self { rows }
    }

    /// Returns what each sure match has in these two candidates, unless either value is blank.
    pub fn values<'a>(
        &self,
        one: &'a FieldCandidate,
        other: &'a FieldCandidate,
    ) -> Vec<[&'a str; 2]> {
        let sources = (one.source.min(other.source), one.source.max(other.source));
        let mut values = Vec::new();
        for mut rows in self.rows.get(&sources).into_iter().flatten().copied() {
            if one.source > other.source {
                rows.reverse();
            }
            let cells = [
                one.main_column().cell(rows[0]),
                other.main_column().cell(rows[1]),
            ];
            if !cells.contains(&"") {
                values.push(cells);
            }
        }
        values
    }

    /// Drops the members that differ in every row, unless they identify a thing across sources.
    pub fn drop_row_keys(&self, group: &mut Vec<FieldCandidate>) {
        let stays: Vec<bool> = group
            .iter()
            .map(|member| {
                !member.role.is_key()
                    || group
                        .iter()
                        .any(|other| self.is_shared_identifier(member, other))
            })
            .collect();
        let mut stays = stays.into_iter();
        group.retain(|_| stays.next() == Some(true));
    }

    /// Whether a thing tends to have the same value in two candidates of different sources.
    fn is_shared_identifier(&self, one: &FieldCandidate, other: &FieldCandidate) -> bool {
        let roles = [one.role, other.role];
        if one.source == other.source || roles == [ColumnRole::Counter; 2] {
            return false;
        }
        let values = self.values(one, other);
        if values.len() >= MIN_MATCHES {
            let agreeing = values
                .iter()
                .filter(|[a, b]| cleaned(FieldType::Code, a) == cleaned(FieldType::Code, b));
            return share(agreeing.count(), values.len()) >= 0.3;
        }
        // With too few matches to tell, any shared value will do. A counter shares some by chance.
        !roles.contains(&ColumnRole::Counter)
            && share_a_value(one.main_column(), other.main_column())
    }
}

fn share_a_value(one: &Column, other: &Column) -> bool {
    let other_values: HashMap<&str, usize> = other.values().collect();
    one.values()
        .any(|(typed, _)| other_values.contains_key(typed))
}

/// Returns a group's field if both sources have it, and it is evidence for a match.
fn shared_field<'a>(
    group: &'a [FieldCandidate],
    source: usize,
    other_source: usize,
) -> Option<SharedField<'a>> {
    if group
        .iter()
        .any(|member| member.role.why_no_evidence().is_some())
    {
        return None;
    }
    let one = group.iter().find(|member| member.source == source)?;
    let other = group.iter().find(|member| member.source == other_source)?;
    Some((
        one.role.field_type(),
        [one.main_column(), other.main_column()],
    ))
}

/// Returns the pairs of rows that share a value which no other row has, and agree in at least half
/// of the fields.
fn matching_rows(fields: &[SharedField]) -> Vec<[usize; 2]> {
    let mut pairs = Vec::new();
    for &(field_type, [column, other_column]) in fields {
        let other_rows = rows_by_unique_value(field_type, other_column);
        for (value, row) in rows_by_unique_value(field_type, column) {
            if let Some(row) = row
                && let Some(&Some(other_row)) = other_rows.get(&value)
            {
                pairs.push([row, other_row]);
            }
        }
    }
    pairs.sort_unstable();
    pairs.dedup();
    pairs.retain(|&rows| agree_in_half(fields, rows));
    pairs
}

/// Whether two rows agree in at least half of the fields in which both have a value.
fn agree_in_half(fields: &[SharedField], [row, other_row]: [usize; 2]) -> bool {
    let mut compared = 0;
    let mut agreeing = 0;
    for &(field_type, [column, other_column]) in fields {
        let value = cleaned(field_type, column.cell(row));
        let other_value = cleaned(field_type, other_column.cell(other_row));
        if !value.is_empty() && !other_value.is_empty() {
            compared += 1;
            agreeing += usize::from(value == other_value);
        }
    }
    2 * agreeing >= compared
}

/// Maps the cleaned form of each value that occurs once to its row, or to `None` if several such
/// values clean to it.
fn rows_by_unique_value(field_type: FieldType, column: &Column) -> HashMap<String, Option<usize>> {
    let mut rows = HashMap::default();
    for row in column.rows_with(VALUES_TRIED, |count| count == 1) {
        rows.entry(cleaned(field_type, column.cell(row)))
            .and_modify(|row| *row = None)
            .or_insert(Some(row));
    }
    rows.remove("");
    rows
}
