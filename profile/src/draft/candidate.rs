//! Field candidates. A candidate is what one source offers for a field: a column, or several that
//! belong together.

use std::borrow::Cow;

use idemlink_fields::{FieldType, date_from_parts, point_from_parts};

use crate::guess::{Guess, date_parts, names_an_axis, point_parts};
use crate::hints::{Hint, Hints, name_words};
use crate::role::ColumnRole;
use crate::table::{Column, Table};

/// Where one value of a field comes from, as the rule file's `columns` would say it. The numbers
/// are positions of columns.
#[derive(Debug, Clone)]
pub(super) enum ColumnSpec {
    Column(usize),
    /// Several columns, joined with spaces.
    Join(Vec<usize>),
    /// The parts of a date: the year, and then any month and day.
    Date(Vec<usize>),
    /// The latitude and the longitude of a point.
    Point([usize; 2]),
}

/// What one source offers for a field.
pub(super) struct FieldCandidate<'a> {
    /// The index of the source.
    pub source: usize,
    pub table: &'a Table,
    pub role: ColumnRole,
    /// A name for the field, in snake case.
    pub name: String,
    pub hints: Hints,
    /// Where its values come from, each with those values. Phones, emails and alternatives have
    /// several, and the first is the main one.
    pub parts: Vec<(ColumnSpec, Cow<'a, Column>)>,
    /// Whether another candidate of the same source holds the same information.
    pub is_repeat: bool,
    /// Whether it only describes another column of the same source.
    pub is_descriptor: bool,
}

impl ColumnSpec {
    fn positions(&self) -> &[usize] {
        match self {
            Self::Column(position) => std::slice::from_ref(position),
            Self::Join(columns) | Self::Date(columns) => columns,
            Self::Point(columns) => columns,
        }
    }

    /// Reads or derives the value of every row.
    fn values<'a>(&self, table: &'a Table) -> Cow<'a, Column> {
        let rows = (0..table.rows).map(|row| self.cells(table, row));
        match self {
            Self::Column(position) => Cow::Borrowed(&table.columns[*position]),
            Self::Join(_) => Cow::Owned(Column::of(rows.map(joined_text))),
            Self::Date(_) => Cow::Owned(Column::of(rows.map(date_text))),
            Self::Point(_) => Cow::Owned(Column::of(rows.map(point_text))),
        }
    }

    fn cells<'a>(&self, table: &'a Table, row: usize) -> impl Iterator<Item = &'a str> {
        self.positions()
            .iter()
            .map(move |&position| table.columns[position].cell(row))
    }
}

fn joined_text<'a>(cells: impl Iterator<Item = &'a str>) -> String {
    let filled: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
    filled.join(" ")
}

fn date_text<'a>(mut cells: impl Iterator<Item = &'a str>) -> String {
    let year = cells.next().unwrap_or_default();
    let month = cells.next().unwrap_or_default();
    let day = cells.next().unwrap_or_default();
    date_from_parts(year, month, day)
}

fn point_text<'a>(mut cells: impl Iterator<Item = &'a str>) -> String {
    let latitude = cells.next().unwrap_or_default();
    let longitude = cells.next().unwrap_or_default();
    point_from_parts(latitude, longitude)
}

impl<'a> FieldCandidate<'a> {
    /// Returns its main column of values.
    pub fn main_column(&self) -> &Column {
        &self.parts[0].1
    }

    /// Returns all its columns of values.
    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.parts.iter().map(|(_, values)| &**values)
    }

    /// Returns the first value that a row has, or a blank.
    pub fn cell(&self, row: usize) -> &str {
        let mut cells = self.columns().map(|column| column.cell(row));
        cells.find(|cell| !cell.is_empty()).unwrap_or_default()
    }

    /// Counts the rows that have a value.
    pub fn filled(&self) -> usize {
        if let [(_, only)] = &self.parts[..] {
            return only.filled();
        }
        let rows = 0..self.table.rows;
        rows.filter(|&row| !self.cell(row).is_empty()).count()
    }

    /// Whether its values are a few that many rows share.
    pub fn repeats_few_values(&self) -> bool {
        let column = self.main_column();
        column.distinct().pow(2) <= 4 * column.filled()
    }

    /// Whether it is of a sort that belongs to one thing or one home, as a phone is.
    pub fn identifies_plainly(&self) -> bool {
        use ColumnRole::*;
        match self.role {
            Address | Street | Postcode | Point | Phone | Email | BirthDate => true,
            Year => self.hints.has(Hint::Birth),
            Code => self.hints.has(Hint::Identifier),
            _ => false,
        }
    }

    /// Returns the position of every column of the table that it reads.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.parts
            .iter()
            .flat_map(|(part, _)| part.positions())
            .copied()
    }

    /// Returns the position of the first column that it reads, which identifies it in its source.
    pub fn position(&self) -> usize {
        self.parts[0].0.positions()[0]
    }

    /// Replaces its role, its name and where its values come from.
    pub fn remake(&mut self, role: ColumnRole, name: String, part: ColumnSpec) {
        let values = part.values(self.table);
        self.role = role;
        self.name = name;
        self.parts = vec![(part, values)];
    }

    /// Prefixes a name with this candidate's owner, if it has one. For `mother_home_phone`, the
    /// name `phone` becomes `mother_phone`.
    pub fn name_with_owner(&self, name: &str) -> String {
        let owner = self
            .name
            .split('_')
            .find(|word| Hints::of(word).owner().is_some());
        owner.map_or_else(|| name.to_owned(), |owner| format!("{owner}_{name}"))
    }
}

/// Remakes the candidate of column `main` from `part`, and drops those of the part's other columns.
pub(super) fn merge(
    candidates: &mut Vec<FieldCandidate>,
    main: usize,
    role: ColumnRole,
    name: String,
    part: ColumnSpec,
) {
    candidates
        .retain(|other| other.position() == main || !part.positions().contains(&other.position()));
    if let Some(candidate) = candidates
        .iter_mut()
        .find(|candidate| candidate.position() == main)
    {
        candidate.remake(role, name, part);
    }
}

/// Makes the candidates of one source from the columns at the `usable` positions.
pub(super) fn of_table<'a>(
    source: usize,
    table: &'a Table,
    guesses: &[Guess],
    usable: impl Iterator<Item = usize>,
) -> Vec<FieldCandidate<'a>> {
    let mut candidates = usable
        .map(|position| FieldCandidate {
            source,
            table,
            role: guesses[position].role,
            name: table.columns[position].snake_name.clone(),
            hints: guesses[position].hints.clone(),
            parts: vec![(
                ColumnSpec::Column(position),
                Cow::Borrowed(&table.columns[position]),
            )],
            is_repeat: false,
            is_descriptor: false,
        })
        .collect();
    for parts in date_parts(guesses) {
        join_date(&mut candidates, parts);
    }
    for parts in point_parts(guesses) {
        join_point(&mut candidates, parts);
    }
    join_addresses(&mut candidates);
    gather_contacts(&mut candidates);
    candidates
}

/// Merges the candidates of a year, a month and a day into one date.
fn join_date(candidates: &mut Vec<FieldCandidate>, columns: [usize; 3]) {
    let parts: Vec<&FieldCandidate> = candidates
        .iter()
        .filter(|part| columns.contains(&part.position()))
        .collect();
    let [first, second, third] = parts[..] else {
        return;
    };
    // The date is named by the words that its parts share, as in `visit_date`.
    let mut words: Vec<&str> = first.name.split('_').collect();
    words.retain(|&word| word != "date" && has_word(second, word) && has_word(third, word));
    words.push("date");
    let (role, name) = if parts.iter().all(|part| part.hints.has(Hint::Birth)) {
        (ColumnRole::BirthDate, first.name_with_owner("birth_date"))
    } else if parts.iter().all(|part| part.hints.has(Hint::TimeStamp)) {
        (ColumnRole::TimeStamp, words.join("_"))
    } else {
        (ColumnRole::Date, words.join("_"))
    };
    merge(
        candidates,
        columns[0],
        role,
        name,
        ColumnSpec::Date(columns.to_vec()),
    );
}

/// Merges the candidates of a latitude and a longitude into one point, named as in `pickup_point`.
fn join_point(candidates: &mut Vec<FieldCandidate>, columns: [usize; 2]) {
    let find = |position| candidates.iter().find(|part| part.position() == position);
    let [Some(latitude), Some(longitude)] = columns.map(find) else {
        return;
    };
    let mut words: Vec<&str> = latitude.name.split('_').collect();
    words.retain(|&word| word != "point" && !names_an_axis(word) && has_word(longitude, word));
    words.push("point");
    let name = words.join("_");
    merge(
        candidates,
        columns[0],
        ColumnRole::Point,
        name,
        ColumnSpec::Point(columns),
    );
}

fn has_word(candidate: &FieldCandidate, word: &str) -> bool {
    candidate.name.split('_').any(|name_word| name_word == word)
}

/// Merges each house number, street part and unit into the nearest street or address.
fn join_addresses(candidates: &mut Vec<FieldCandidate>) {
    let streets: Vec<usize> = positions_of(candidates, ColumnRole::Street)
        .chain(positions_of(candidates, ColumnRole::Address))
        .collect();
    let mut joins = Vec::new();
    for street in candidates.iter() {
        if streets.contains(&street.position())
            && let Some(columns) = address_columns(candidates, &streets, street)
        {
            joins.push((
                street.position(),
                street.name_with_owner("address"),
                columns,
            ));
        }
    }
    for (position, name, columns) in joins {
        merge(
            candidates,
            position,
            ColumnRole::Address,
            name,
            ColumnSpec::Join(columns),
        );
    }
}

fn positions_of(candidates: &[FieldCandidate], role: ColumnRole) -> impl Iterator<Item = usize> {
    candidates
        .iter()
        .filter(move |candidate| candidate.role == role)
        .map(FieldCandidate::position)
}

/// Returns the columns that make a whole address with `street`, in the order of an address. It is
/// `None` if there is nothing to join, or no house number. `streets` has the positions of all the
/// source's streets and addresses.
fn address_columns(
    candidates: &[FieldCandidate],
    streets: &[usize],
    street: &FieldCandidate,
) -> Option<Vec<usize>> {
    let position = street.position();
    let nearby = |role| {
        positions_of(candidates, role)
            .filter(|&part| nearest(streets.iter().copied(), part) == Some(position))
    };
    let mut columns: Vec<usize> = nearby(ColumnRole::StreetPart).chain([position]).collect();
    columns.sort_unstable();
    if street.role == ColumnRole::Street {
        columns.insert(0, nearest(nearby(ColumnRole::HouseNumber), position)?);
    }
    columns.extend(nearest(nearby(ColumnRole::Unit), position));
    (columns.len() > 1).then_some(columns)
}

/// Returns the position that is nearest to `target`. Of two as near, the first wins.
fn nearest(positions: impl Iterator<Item = usize>, target: usize) -> Option<usize> {
    positions.min_by_key(|position| position.abs_diff(target))
}

/// Merges one person's phones into one candidate, and likewise their emails.
fn gather_contacts(candidates: &mut Vec<FieldCandidate>) {
    for candidate in std::mem::take(candidates) {
        let is_contact = matches!(candidate.role, ColumnRole::Phone | ColumnRole::Email);
        let earlier = candidates.iter_mut().find(|other| {
            is_contact
                && other.role == candidate.role
                && other.hints.owner() == candidate.hints.owner()
        });
        match earlier {
            Some(first) => {
                first.name = first.name_with_owner(first.role.field_type().name());
                first.parts.extend(candidate.parts);
            }
            None => candidates.push(candidate),
        }
    }
}

/// Turns a year into a date without month and day, where another source has the whole date.
pub(super) fn years_as_dates(sources: &mut [Vec<FieldCandidate>]) {
    let dates = sources
        .iter()
        .flatten()
        .filter(|candidate| is_date(candidate));
    let dates: Vec<(ColumnRole, String)> =
        dates.map(|date| (date.role, date.name.clone())).collect();
    for candidates in sources {
        for (role, name) in &dates {
            if candidates
                .iter()
                .any(|candidate| is_date(candidate) && is_of_occasion(candidate, *role, name))
            {
                continue;
            }
            let mut years = candidates
                .iter_mut()
                .filter(|candidate| candidate.role == ColumnRole::Year);
            if let Some(year) = years.find(|year| is_of_occasion(year, *role, name)) {
                let name = if *role == ColumnRole::BirthDate {
                    year.name_with_owner("birth_date")
                } else {
                    name.clone()
                };
                year.remake(*role, name, ColumnSpec::Date(vec![year.position()]));
            }
        }
    }
}

fn is_date(candidate: &FieldCandidate) -> bool {
    candidate.role.field_type() == FieldType::Date
}

/// Whether a candidate dates the same event as a date with this role and name, as `visit_year` and
/// `visit_date` do.
fn is_of_occasion(candidate: &FieldCandidate, role: ColumnRole, name: &str) -> bool {
    if role == ColumnRole::BirthDate {
        return candidate.hints.has(Hint::Birth);
    }
    occasion(&candidate.name) == occasion(name)
}

/// Returns the words of a column's name that say which event it dates.
fn occasion(name: &str) -> Vec<String> {
    let mut words = name_words(name);
    words.retain(|word| !["DATE", "DT", "YEAR", "YR", "OF"].contains(&word.as_str()));
    words
}
