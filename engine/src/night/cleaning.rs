//! Cleans each field of a table, once per distinct value of each source.

use std::sync::Arc;

use idemlink_fields::{Cleaner, DateOrder, Evidence, Notation, Reading};
use idemlink_identity::Shown;
use idemlink_records::{
    Cells, Column, Derived, Facts, FieldIx, Interner, RecordIx, SourceFacts, SourceTable, Table, ValueIx,
};
use idemlink_rules::{Problem, Ranked, Rules, Strategy, Where};
use rayon::prelude::*;

use crate::{FieldSummary, Result};

const EXAMPLES: usize = 3;

pub(crate) struct Cleaned {
    /// Per field.
    pub columns: Vec<Arc<Column>>,
    pub cleaners: Arc<[Cleaner]>,
    /// Per field and source.
    readings: Vec<Vec<Option<ColumnReading>>>,
}

/// How one source's column was read.
struct ColumnReading {
    notation: Notation,
    /// False for an order of day and month that was guessed, as nothing depends on it.
    is_settled: bool,
    summary: FieldSummary,
}

#[derive(Default)]
struct Scratch {
    cleaned: String,
    unread: Vec<(ValueIx, Reading)>,
}

impl Cleaned {
    pub fn new(rules: &Rules, table: &Table, remembered: &Facts, first_year: i16) -> Result<Self> {
        Self::read(rules, table, cleaners(rules, first_year), |source, field, cleaner| {
            settle(rules, source, field, cleaner, remembered)
        })
    }

    /// For some of a run's records, which are too few to tell how their columns are written.
    pub fn as_remembered(rules: &Rules, table: &Table, facts: &Facts) -> Self {
        Self::by(cleaners(rules, facts.first_year.unwrap_or_default()), rules, table, facts)
    }

    /// The same, with that run's cleaners.
    pub fn by(cleaners: Arc<[Cleaner]>, rules: &Rules, table: &Table, facts: &Facts) -> Self {
        let remembered = |source: &SourceTable, field: FieldIx, _: &Cleaner| {
            let known = facts.sources.get(&source.name).and_then(|own| own.notations.get(&rules.fields[field].name));
            let (known, listed) = (known.copied().unwrap_or_default(), rules.source(&source.name));
            let date_order =
                listed.and_then(|source| source.date_order).or(known.date_order).or(Some(DateOrder::MonthFirst));
            Ok((Notation { date_order, ..known }, true))
        };
        Self::read(rules, table, cleaners, remembered).expect("every notation is given")
    }

    fn read(
        rules: &Rules,
        table: &Table,
        cleaners: Arc<[Cleaner]>,
        settle: impl Fn(&SourceTable, FieldIx, &Cleaner) -> Result<(Notation, bool)> + Sync,
    ) -> Result<Self> {
        let clean_field = |(at, cleaner): (usize, &Cleaner)| {
            let field = FieldIx::new(at);
            let (mut dictionary, mut cells, mut readings) =
                (Interner::default(), Cells::with_capacity(table.len()), Vec::new());
            for source in table.sources() {
                let Some(typed) = &source.columns[field] else {
                    cells.push_empty(source.len());
                    readings.push(None);
                    continue;
                };
                let (notation, is_settled) = settle(source, field, cleaner)?;
                let summary = clean_column(typed, cleaner, notation, &mut dictionary, &mut cells);
                let summary = FieldSummary { name: rules.fields[field].name.clone(), ..summary };
                readings.push(Some(ColumnReading { notation, is_settled, summary }));
            }
            Ok((Arc::new(Column::new(dictionary.into_texts(), cells)), readings))
        };
        let fields: Vec<Result<_>> = cleaners.par_iter().enumerate().with_max_len(1).map(clean_field).collect();
        let (columns, readings) = fields.into_iter().collect::<Result<_>>()?;
        Ok(Self { columns, cleaners, readings })
    }

    fn of_source(&self, source: usize) -> impl Iterator<Item = &ColumnReading> {
        self.readings.iter().filter_map(move |by_source| by_source[source].as_ref())
    }

    pub fn summaries(&self, source: usize) -> Vec<FieldSummary> {
        self.of_source(source).map(|reading| reading.summary.clone()).collect()
    }

    pub fn facts(&self, source: usize) -> SourceFacts {
        let settled =
            self.of_source(source).filter(|reading| reading.is_settled && reading.notation != Notation::default());
        SourceFacts {
            notations: settled.map(|reading| (reading.summary.name.clone(), reading.notation)).collect(),
            filled: self
                .of_source(source)
                .map(|reading| (reading.summary.name.clone(), reading.summary.filled))
                .collect(),
        }
    }

    pub fn notation(&self, field: FieldIx, source: usize) -> Notation {
        self.readings[field][source].as_ref().map_or_else(Notation::default, |reading| reading.notation)
    }

    /// The cleaned values of a cell of another table, sorted and distinct.
    pub fn clean_cell<'a>(
        &self,
        field: FieldIx,
        notation: Notation,
        typed: impl Iterator<Item = &'a str>,
    ) -> Vec<String> {
        let (cleaner, mut values) = (&self.cleaners[field], Vec::new());
        for text in typed {
            cleaner.parts(text, |part| {
                let mut cleaned = String::new();
                values.extend((cleaner.clean(part, notation, &mut cleaned) == Reading::Value).then_some(cleaned));
            });
        }
        values.sort_unstable();
        values.dedup();
        values
    }

    /// How a record typed one of its cleaned values, or what the rule file recodes that to.
    pub fn shown<'a>(&'a self, table: &'a Table, record: RecordIx, field: FieldIx, value: ValueIx) -> Shown<'a> {
        let (cleaner, notation) = (&self.cleaners[field], self.notation(field, table.source_of(record)));
        let each_part =
            |each: &mut dyn FnMut(&'a str)| table.texts(record, field).for_each(|text| cleaner.parts(text, &mut *each));
        let (mut found, mut count) = (Shown { text: "", place: 0 }, 0);
        each_part(&mut |part| (found.text, count) = (part, count + 1));
        if count > 1 {
            let (mut cleaned, mut place, mut is_found) = (String::new(), 0, false);
            each_part(&mut |text| {
                if !is_found {
                    cleaner.clean(text, notation, &mut cleaned);
                    (found, is_found) = (Shown { text, place }, cleaned == self.columns[field].text(value));
                    place += 1;
                }
            });
        }
        Shown { text: cleaner.recoded(found.text, notation).unwrap_or(found.text), ..found }
    }
}

pub(crate) fn cleaners(rules: &Rules, first_year: i16) -> Arc<[Cleaner]> {
    rules.fields.iter().map(|field| Cleaner::new(&field.cleaning, first_year)).collect()
}

/// Refuses a date that reads two ways, where a run would.
pub(crate) fn check_settled(rules: &Rules, table: &Table, cleaners: &[Cleaner], remembered: &Facts) -> Result<()> {
    let mut columns =
        table.sources().iter().flat_map(|source| FieldIx::all(cleaners.len()).map(move |at| (source, at)));
    columns.try_for_each(|(source, field)| settle(rules, source, field, &cleaners[field], remembered).map(drop))
}

/// The notation of a source's column, and whether it is more than a guess.
fn settle(
    rules: &Rules,
    source: &SourceTable,
    field: FieldIx,
    cleaner: &Cleaner,
    remembered: &Facts,
) -> Result<(Notation, bool)> {
    let values = source.columns[field].iter().flat_map(|column| column.values.iter());
    settle_by(rules, &source.name, field, cleaner, remembered, || cleaner.evidence(values))
}

/// The same, from what the column's values say.
pub(crate) fn settle_by(
    rules: &Rules,
    source: &str,
    field: FieldIx,
    cleaner: &Cleaner,
    remembered: &Facts,
    evidence: impl FnOnce() -> Evidence,
) -> Result<(Notation, bool)> {
    let (listed, name) = (rules.source(source), &rules.fields[field].name);
    let before = remembered.sources.get(source).and_then(|facts| facts.notations.get(name)).copied();
    match cleaner.settle_by(evidence, listed.and_then(|source| source.date_order), before.unwrap_or_default()) {
        Ok(notation) => Ok((notation, true)),
        Err(_) if !is_compared(rules, field) => {
            Ok((Notation { date_order: Some(DateOrder::MonthFirst), ..Notation::default() }, false))
        }
        Err(unsettled) => {
            let message =
                format!("in `{source}`, nothing tells day from month in a `{name}` such as {}", unsettled.example);
            let help =
                format!("under [sources.{source}], set date_order = \"mdy\" (month first) or \"dmy\" (day first)");
            Err(rules
                .error(
                    &Problem::new(listed.map_or(&rules.fields[field].span, |source| &source.span), message).help(help),
                )
                .into())
        }
    }
}

/// Whether a rule or a `where` reads the field, or a golden record or a rank depends on its order.
fn is_compared(rules: &Rules, field: FieldIx) -> bool {
    rules.filters().flat_map(Where::fields).any(|own| own == field)
        || rules.entities.iter().any(|entity| {
            entity.fields_read().contains(&field)
                || entity.conditions().any(|condition| entity.fields_of(condition).contains(&field))
                || entity.rank_by.iter().any(|by| by.measure == Ranked::Golden(field))
                || matches!(entity.golden[field].strategy, Strategy::Min | Strategy::Max)
                || entity.golden.iter().any(|column| column.strategy == Strategy::Newest(field))
        })
}

/// Adds the column's cleaned cells to `cells`.
fn clean_column(
    typed: &Column,
    cleaner: &Cleaner,
    notation: Notation,
    dictionary: &mut Interner,
    cells: &mut Cells,
) -> FieldSummary {
    let (derived, scratches) = Derived::new(&typed.values, |scratch: &mut Scratch, value, emit| {
        cleaner.parts(typed.text(value), |part| match cleaner.clean(part, notation, &mut scratch.cleaned) {
            Reading::Value => emit(&scratch.cleaned),
            Reading::Blank => {}
            reading => scratch.unread.push((value, reading)),
        });
    });
    let start = cells.len();
    cells.extend_mapped(&typed.cells, &derived.intern(dictionary));

    let with_reading = |wanted: Reading| {
        let mut has_it = vec![false; typed.values.len()];
        scratches
            .iter()
            .flat_map(|scratch| &scratch.unread)
            .for_each(|&(value, reading)| has_it[value] |= reading == wanted);
        let rows = if has_it.contains(&true) { typed.cells.len() } else { 0 };
        let records = typed.cells.iter().take(rows).filter(|cell| cell.iter().any(|&value| has_it[value])).count();
        (records, has_it)
    };
    let (unreadable, is_unreadable) = with_reading(Reading::Unreadable);
    let examples = typed.values.iter().zip(is_unreadable).filter(|&(_, is_unreadable)| is_unreadable);
    FieldSummary {
        name: String::new(),
        filled: (start..cells.len()).filter(|&row| !cells.get(row).is_empty()).count(),
        placeholders: with_reading(Reading::Placeholder).0,
        unreadable,
        unreadable_examples: examples.take(EXAMPLES).map(|(text, _)| text.chars().take(60).collect()).collect(),
    }
}
