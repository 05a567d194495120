//! Cleans each field of a table, once per distinct value of each source.

use std::collections::BTreeSet;
use std::sync::Arc;

use idemlink_fields::{Cleaner, Notation, Reading};
use idemlink_identity::TypedValue;
use idemlink_records::{
    Cells, Column, Derived, FieldIx, Interner, RecordIx, SourceStatistics, Table, ValueIx,
};
use idemlink_rules::Rules;
use rayon::prelude::*;

use crate::summary::FieldSummary;

/// How many unreadable values of a column the summary shows.
const EXAMPLES: usize = 3;
/// How many characters of each it shows.
const LONGEST_EXAMPLE: usize = 60;

/// One cleaner for each field of the rules.
pub type Cleaners = Arc<[Cleaner]>;

/// The cleaned values of a table, and how its columns were read.
#[derive(Clone)]
pub struct Cleaned {
    /// The cleaned column of each field. It spans all the sources.
    pub columns: Vec<Arc<Column>>,
    /// The cleaners that made the columns.
    pub cleaners: Cleaners,
    /// How each column was read, by field and then by source. A source may have no column for a
    /// field.
    readings: Vec<Vec<Option<ColumnReading>>>,
}

/// How one source's column writes its dates or numbers.
#[derive(Clone, Copy, Default)]
pub struct ColumnNotation {
    /// The order of a date's parts, and the decimal mark.
    pub notation: Notation,
    /// False for a notation that was guessed because no result depends on it.
    pub is_settled: bool,
}

/// The notation of every column of a table, by field and then by source.
pub(crate) type Notations = Vec<Vec<ColumnNotation>>;

/// How one source's column was read.
#[derive(Clone)]
struct ColumnReading {
    notation: Notation,
    /// False for a notation that was guessed, as nothing depends on it.
    is_settled: bool,
    summary: FieldSummary,
}

/// What one thread keeps while it cleans the values of a column.
#[derive(Default)]
struct Scratch {
    /// The buffer that each value is cleaned into.
    cleaned: String,
    /// The typed values with a part that is a placeholder.
    placeholders: Vec<ValueIx>,
    /// The typed values with a part that could not be read.
    unreadable: Vec<ValueIx>,
    /// The typed values of which cleaning set something aside, each with that text.
    set_aside: Vec<(ValueIx, String)>,
}

/// Builds the column of what cleaning [sets aside](Column::set_aside) of one field.
#[derive(Default)]
struct SetAside {
    dictionary: Interner,
    /// They end with the last source that had anything set aside.
    cells: Cells,
}

impl SetAside {
    /// Adds what was set aside of one source's column, whose first record is `start`.
    fn add(&mut self, start: usize, typed: &Column, scratches: &[Scratch]) {
        let mut found = scratches
            .iter()
            .flat_map(|scratch| &scratch.set_aside)
            .peekable();
        if found.peek().is_none() {
            return;
        }
        let mut mapping = vec![None; typed.values.len()];
        for (value, text) in found {
            mapping[*value] = Some(self.dictionary.intern(text));
        }
        self.cells.push_empty(start - self.cells.len());
        self.cells
            .extend_mapped(&typed.cells, &mapping.into_iter().collect());
    }

    /// Returns the column for a table of this many records, unless nothing was set aside.
    fn finish(mut self, records: usize) -> Option<Arc<Column>> {
        if self.cells.is_empty() {
            return None;
        }
        self.cells.push_empty(records - self.cells.len());
        Some(Arc::new(Column::new(
            self.dictionary.into_texts(),
            self.cells,
        )))
    }
}

impl Cleaned {
    /// Cleans every column of the table. `cleaners` has one for each field.
    pub(crate) fn new(
        rules: &Rules,
        table: &Table,
        cleaners: &Cleaners,
        notations: &Notations,
    ) -> Self {
        let (columns, readings) = (0..cleaners.len())
            .into_par_iter()
            .with_max_len(1)
            .map(FieldIx::new)
            .map(|field| clean_field(rules, table, field, &cleaners[field], &notations[field]))
            .unzip();
        Self {
            columns,
            cleaners: Arc::clone(cleaners),
            readings,
        }
    }

    fn of_source(&self, source: usize) -> impl Iterator<Item = &ColumnReading> {
        self.readings
            .iter()
            .filter_map(move |by_source| by_source[source].as_ref())
    }

    /// The figures of each column of the source at this position.
    pub(crate) fn summaries(&self, source: usize) -> Vec<FieldSummary> {
        self.of_source(source)
            .map(|reading| reading.summary.clone())
            .collect()
    }

    /// The notations and the counts of values in the columns of the source at this position.
    pub(crate) fn statistics(&self, source: usize) -> SourceStatistics {
        let mut statistics = SourceStatistics::default();
        for reading in self.of_source(source) {
            let field = &reading.summary.name;
            if reading.is_settled && reading.notation != Notation::default() {
                statistics.notations.insert(field.clone(), reading.notation);
            }
            statistics
                .filled
                .insert(field.clone(), reading.summary.filled);
        }
        statistics
    }

    /// The statistics of each source of the table that was cleaned, by its name.
    pub fn statistics_by_source(
        &self,
        table: &Table,
    ) -> impl Iterator<Item = (String, SourceStatistics)> {
        let sources = table.sources().iter().enumerate();
        sources.map(|(position, source)| (source.name.clone(), self.statistics(position)))
    }

    /// The notation by which a field was read in the source at this position.
    pub fn notation(&self, field: FieldIx, source: usize) -> Notation {
        self.readings[field][source]
            .as_ref()
            .map_or_else(Notation::default, |reading| reading.notation)
    }

    /// The cleaned values of a cell of another table, sorted and distinct.
    pub fn clean_cell<'a>(
        &self,
        field: FieldIx,
        notation: Notation,
        typed: impl Iterator<Item = &'a str>,
    ) -> Vec<String> {
        clean_cell(&self.cleaners[field], notation, typed)
    }

    /// What cleaning sets aside of a cell of another table, sorted and distinct.
    pub(crate) fn set_aside_of_cell<'a>(
        &self,
        field: FieldIx,
        typed: impl Iterator<Item = &'a str>,
    ) -> BTreeSet<String> {
        let cleaner = &self.cleaners[field];
        let mut cleaned = String::new();
        typed
            .filter(|_| cleaner.sets_aside())
            .filter_map(|text| {
                cleaner.clean(text, Notation::default(), &mut cleaned);
                cleaner.set_aside(text, &cleaned)
            })
            .collect()
    }

    /// Each way in which a record typed one of its cleaned dates, or what the rule file recodes
    /// that to.
    pub(crate) fn spellings<'a>(
        &'a self,
        table: &'a Table,
        record: RecordIx,
        field: FieldIx,
        value: ValueIx,
    ) -> Vec<&'a str> {
        let cleaner = &self.cleaners[field];
        let notation = self.notation(field, table.source_of(record));
        let mut spellings: Vec<&str> = table.texts(record, field).collect();
        if spellings.len() > 1 {
            let mut cleaned = String::new();
            spellings.retain(|typed| {
                cleaner.clean(typed, notation, &mut cleaned);
                cleaned == self.columns[field].text(value)
            });
        }
        spellings
            .into_iter()
            .map(|typed| cleaner.recoded(typed, notation).unwrap_or(typed))
            .collect()
    }

    /// How a record typed one of its cleaned values, or what the rule file recodes that to.
    pub fn typed_value<'a>(
        &'a self,
        table: &'a Table,
        record: RecordIx,
        field: FieldIx,
        value: ValueIx,
    ) -> TypedValue<'a> {
        let cleaner = &self.cleaners[field];
        let notation = self.notation(field, table.source_of(record));

        // Most cells hold one value, which is then the wanted one and need not be cleaned again.
        let mut found = TypedValue { text: "", place: 0 };
        let mut count = 0;
        self.for_each_typed(table, record, field, |text| {
            found.text = text;
            count += 1;
        });
        if count > 1 {
            let wanted = self.columns[field].text(value);
            let mut cleaned = String::new();
            let mut place = 0;
            let mut is_found = false;
            self.for_each_typed(table, record, field, |text| {
                if !is_found {
                    cleaner.clean(text, notation, &mut cleaned);
                    found = TypedValue { text, place };
                    is_found = cleaned == wanted;
                    place += 1;
                }
            });
        }
        TypedValue {
            text: cleaner.recoded(found.text, notation).unwrap_or(found.text),
            ..found
        }
    }

    /// Visits each value of a cell as it was typed. One text may hold several, such as two phones.
    fn for_each_typed<'a>(
        &'a self,
        table: &'a Table,
        record: RecordIx,
        field: FieldIx,
        mut visit: impl FnMut(&'a str),
    ) {
        for text in table.texts(record, field) {
            self.cleaners[field].for_each_value(text, &mut visit);
        }
    }
}

/// Makes the cleaners. Two-digit years fall in the hundred years up to `year`.
pub fn cleaners(rules: &Rules, year: i16) -> Cleaners {
    rules
        .fields
        .iter()
        .map(|field| Cleaner::new(&field.cleaning, year))
        .collect()
}

/// Cleans one field into one column, in which all the sources share a dictionary.
fn clean_field(
    rules: &Rules,
    table: &Table,
    field: FieldIx,
    cleaner: &Cleaner,
    notations: &[ColumnNotation],
) -> (Arc<Column>, Vec<Option<ColumnReading>>) {
    let mut dictionary = Interner::default();
    let mut cells = Cells::with_capacity(table.len());
    let mut set_aside = SetAside::default();
    let mut readings = Vec::new();
    for (source, column_notation) in table.sources().iter().zip(notations) {
        let Some(typed) = &source.columns[field] else {
            cells.push_empty(source.len());
            readings.push(None);
            continue;
        };
        let notation = column_notation.notation;
        let mut summary = clean_column(
            typed,
            cleaner,
            notation,
            &mut dictionary,
            &mut cells,
            &mut set_aside,
        );
        summary.name.clone_from(&rules.fields[field].name);
        readings.push(Some(ColumnReading {
            notation,
            is_settled: column_notation.is_settled,
            summary,
        }));
    }
    let mut column = Column::new(dictionary.into_texts(), cells);
    column.set_aside = set_aside.finish(table.len());
    (Arc::new(column), readings)
}

/// Adds the column's cleaned cells to `cells`, and returns its figures without the field's name.
fn clean_column(
    typed: &Column,
    cleaner: &Cleaner,
    notation: Notation,
    dictionary: &mut Interner,
    cells: &mut Cells,
    set_aside: &mut SetAside,
) -> FieldSummary {
    let (derived, scratches) = Derived::new(&typed.values, |scratch: &mut Scratch, value, emit| {
        cleaner.for_each_value(typed.text(value), |part| {
            match cleaner.clean(part, notation, &mut scratch.cleaned) {
                Reading::Value => {
                    emit(&scratch.cleaned);
                    if let Some(text) = cleaner.set_aside(part, &scratch.cleaned) {
                        scratch.set_aside.push((value, text));
                    }
                }
                Reading::Blank => {}
                Reading::Placeholder => scratch.placeholders.push(value),
                Reading::Unreadable => scratch.unreadable.push(value),
            }
        });
    });
    let start = cells.len();
    cells.extend_mapped(&typed.cells, &derived.intern(dictionary));
    set_aside.add(start, typed, &scratches);

    let mut is_placeholder = vec![false; typed.values.len()];
    let mut is_unreadable = vec![false; typed.values.len()];
    for scratch in &scratches {
        for &value in &scratch.placeholders {
            is_placeholder[value] = true;
        }
        for &value in &scratch.unreadable {
            is_unreadable[value] = true;
        }
    }
    let examples = typed
        .values
        .iter()
        .zip(&is_unreadable)
        .filter(|&(_, &is_unreadable)| is_unreadable)
        .take(EXAMPLES)
        .map(|(text, _)| text.chars().take(LONGEST_EXAMPLE).collect());
    FieldSummary {
        name: String::new(),
        filled: (start..cells.len())
            .filter(|&row| !cells.get(row).is_empty())
            .count(),
        placeholders: count_records_with(typed, &is_placeholder),
        unreadable: count_records_with(typed, &is_unreadable),
        unreadable_examples: examples.collect(),
    }
}

/// How many records have any of the marked values of a column.
fn count_records_with(column: &Column, is_marked: &[bool]) -> usize {
    if !is_marked.contains(&true) {
        return 0;
    }
    column
        .cells
        .iter()
        .filter(|cell| cell.iter().any(|&value| is_marked[value]))
        .count()
}

/// The cleaned values of one cell, sorted and distinct.
pub(crate) fn clean_cell<'a>(
    cleaner: &Cleaner,
    notation: Notation,
    typed: impl Iterator<Item = &'a str>,
) -> Vec<String> {
    let mut values = Vec::new();
    for text in typed {
        cleaner.for_each_value(text, |part| {
            let mut cleaned = String::new();
            if cleaner.clean(part, notation, &mut cleaned) == Reading::Value {
                values.push(cleaned);
            }
        });
    }
    values.sort_unstable();
    values.dedup();
    values
}
