//! Applies a `where` to records, attached rows or clusters. Each comparison is worked out once for
//! each distinct value, and then only looked up.

use std::cmp::Ordering;
use std::sync::Arc;

use idemlink_fields::{
    Cleaner, CleaningOptions, FieldType, Key, Notation, Reading, is_partial, magnitude,
};
use idemlink_records::{Column, FieldIx, RecordIx, Table, ValueIx};
use idemlink_rules::{Comparison, Count, Filter, Named, Operand, Problem, Rules, Value};
use rayon::prelude::*;

use crate::error::Result;

/// Records or attached rows, with each field's cleaned values.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub table: &'a Table,
    pub cleaned: &'a [Arc<Column>],
}

/// A `where`, with its comparisons worked out for the values of one table.
pub(crate) enum CompiledFilter {
    /// For each distinct value of the field, whether it passes.
    Values(FieldIx, Vec<bool>),
    /// For each distinct value that cleaning set aside of a field, whether it passes.
    SetAside(Arc<Column>, Vec<bool>),
    /// For each source, whether its records pass.
    Sources(Vec<bool>),
    /// A count of a cluster must compare so with one of these numbers.
    Count(Count, Comparison, Vec<u32>),
    /// The total in this cell of a golden row must compare so with one of these cleaned numbers.
    Total(usize, Comparison, Vec<String>),
    /// A member of a cluster must pass: one of its records the first filter, or one of its attached
    /// rows the second.
    Any(Box<[CompiledFilter; 2]>),
    /// The inner filter must fail.
    Not(Box<CompiledFilter>),
    /// At least this many of the filters must pass.
    AtLeast(usize, Vec<CompiledFilter>),
}

/// What a filter is applied to: a record, an attached row or a cluster.
pub(crate) trait Filtered {
    /// Whether it has a value of the field that passes. `passes` has an item for each value.
    fn has(&self, field: FieldIx, passes: &[bool]) -> bool;

    /// A record's position in its table.
    fn record(&self) -> RecordIx {
        unreachable!("only a record has a position")
    }

    /// The position of a record's source.
    fn source(&self) -> usize {
        unreachable!("only a record has a source")
    }

    /// One of a cluster's counts.
    fn count(&self, _: Count) -> u32 {
        unreachable!("only a cluster has counts")
    }

    /// The total in this cell of a cluster's golden row. It is empty if it is missing.
    fn total(&self, _: usize) -> &str {
        unreachable!("only a cluster has totals")
    }

    /// Whether a cluster has a member that passes, as [`CompiledFilter::Any`] asks.
    fn has_member(&self, _: &[CompiledFilter; 2]) -> bool {
        unreachable!("only a cluster has members")
    }
}

impl Filtered for (Rows<'_>, RecordIx) {
    fn has(&self, field: FieldIx, passes: &[bool]) -> bool {
        self.0.cleaned[field]
            .cells
            .of(self.1)
            .iter()
            .any(|&value| passes[value])
    }

    fn record(&self) -> RecordIx {
        self.1
    }

    fn source(&self) -> usize {
        self.0.table.source_of(self.1)
    }
}

/// Cleans a literal as the value that it is compared with is cleaned.
fn cleaned_literal(rules: &Rules, value: &Value, literal: &Named, year: i16) -> Result<String> {
    let field_type = value.field_type(&rules.fields);
    let cleaning = match value.field().filter(|_| value.keys.is_empty()) {
        Some(field) => rules.fields[field].cleaning.clone(),
        None => CleaningOptions::of(field_type),
    };
    let cleaner = Cleaner::new(&cleaning, year);
    let mut cleaned = String::new();
    let reading = cleaner.clean(&literal.name, Notation::default(), &mut cleaned);
    let described = value.describe(&rules.fields);
    let (fault, help) = match reading {
        Reading::Value if !is_partial(field_type, &cleaned) => return Ok(cleaned),
        Reading::Blank | Reading::Placeholder => (
            String::from("counts as missing"),
            format!("ask for that with missing({described})"),
        ),
        Reading::Value | Reading::Unreadable if field_type == FieldType::Date => (
            String::from("is no whole date, or reads two ways"),
            format!("write it as '2022-03-07', or compare year({described})"),
        ),
        Reading::Value | Reading::Unreadable => (
            format!("cannot be read as {}", field_type.name()),
            format!("write it as a value of `{described}`"),
        ),
    };
    let problem = Problem::new(&literal.span, format!("`{}` {fault}", literal.name)).help(help);
    Err(rules.error(&problem).into())
}

/// Checks that each literal of every `where` is a value of its field. Two-digit years fall in the
/// hundred years up to `year`.
pub fn check_literals(rules: &Rules, year: i16) -> Result<()> {
    for clause in rules.filters() {
        for (value, literals) in clause.filter.values() {
            for literal in literals {
                cleaned_literal(rules, value, literal, year)?;
            }
        }
    }
    Ok(())
}

/// Whether values are equal if their magnitudes are. That is not so for a code, in which leading
/// zeros count.
fn is_equal_by_magnitude(field_type: FieldType) -> bool {
    match field_type {
        FieldType::Number => true,
        FieldType::Exact
        | FieldType::Text
        | FieldType::Code
        | FieldType::Surname
        | FieldType::GivenName
        | FieldType::FullName
        | FieldType::Organization
        | FieldType::Party
        | FieldType::Address
        | FieldType::Phone
        | FieldType::Email
        | FieldType::Postcode
        | FieldType::Date
        | FieldType::Point => false,
    }
}

/// Orders a value and a literal for a comparison. In any field, 9 comes before 10.
fn order(field_type: FieldType, comparison: Comparison, text: &str, literal: &str) -> Ordering {
    if (comparison != Comparison::Equal || is_equal_by_magnitude(field_type))
        && let Some(of_text) = magnitude(field_type, text)
        && let Some(of_literal) = magnitude(field_type, literal)
    {
        return of_text.cmp(&of_literal);
    }
    text.cmp(literal)
}

/// Whether any key of a cleaned value passes. A date that lacks a part is missing, though its known
/// parts are not.
fn has_key(field_type: FieldType, keys: &[Key], text: &str, passes: &dyn Fn(&str) -> bool) -> bool {
    let Some((key, others)) = keys.split_first() else {
        return !is_partial(field_type, text) && passes(text);
    };
    let mut is_found = false;
    key.apply(field_type, text, &mut |part| {
        is_found |= has_key(key.output(field_type), others, part, passes)
    });
    is_found
}

impl CompiledFilter {
    /// Compiles a `where` for these rows. Inside `any`, it is compiled for the `attached` rows too.
    pub fn new(
        rules: &Rules,
        filter: &Filter,
        rows: Rows,
        attached: Rows,
        year: i16,
    ) -> Result<Self> {
        let compile = |filter: &Filter, rows: Rows| Self::new(rules, filter, rows, attached, year);
        Ok(match filter {
            Filter::Compare(Operand::Value(value), comparison, literals) => {
                let literals: Vec<String> = literals
                    .iter()
                    .map(|literal| cleaned_literal(rules, value, literal, year))
                    .collect::<Result<_>>()?;
                let field_type = value.field_type(&rules.fields);
                Self::of_values(rules, rows, value, &|text| {
                    literals.iter().any(|literal| {
                        comparison.holds(order(field_type, *comparison, text, literal))
                    })
                })
            }
            Filter::Compare(Operand::Source, _, names) => {
                let sources = rows.table.sources().iter();
                let passes =
                    sources.map(|source| names.iter().any(|named| named.name == source.name));
                Self::Sources(passes.collect())
            }
            Filter::Compare(Operand::Count(count), comparison, literals) => {
                let numbers = literals
                    .iter()
                    .filter_map(|literal| literal.name.parse().ok());
                Self::Count(*count, *comparison, numbers.collect())
            }
            Filter::Compare(Operand::Total(cell), comparison, literals) => {
                let numbers = literals.iter().map(|literal| literal.name.clone());
                Self::Total(*cell, *comparison, numbers.collect())
            }
            Filter::Missing(value) => {
                Self::Not(Box::new(Self::of_values(rules, rows, value, &|_| true)))
            }
            Filter::Any(inner) => {
                Self::Any(Box::new([compile(inner, rows)?, compile(inner, attached)?]))
            }
            Filter::Not(inner) => Self::Not(Box::new(compile(inner, rows)?)),
            Filter::AtLeast(least, parts) => {
                let parts = parts.iter().map(|part| compile(part, rows));
                Self::AtLeast(*least, parts.collect::<Result<_>>()?)
            }
        })
    }

    /// Tests each distinct value of a field, or the keys of it that `value` names.
    fn of_values(
        rules: &Rules,
        rows: Rows,
        value: &Value,
        passes: &(dyn Fn(&str) -> bool + Sync),
    ) -> Self {
        let field = value.field().expect("a `where` reads only fields");
        let (column, field_type, keys) = value.start(&rules.fields, rows.cleaned);
        let results = (0..column.values.len())
            .into_par_iter()
            .map(|position| column.text(ValueIx::new(position)))
            .map(|text| has_key(field_type, keys, text, passes))
            .collect();
        if value.reads_set_aside(&rules.fields) {
            Self::SetAside(column, results)
        } else {
            Self::Values(field, results)
        }
    }

    /// Whether a record, an attached row or a cluster passes the filter.
    pub fn holds(&self, subject: &impl Filtered) -> bool {
        match self {
            Self::Values(field, passes) => subject.has(*field, passes),
            Self::SetAside(column, passes) => {
                let values = column.cells.of(subject.record());
                values.iter().any(|&value| passes[value])
            }
            Self::Sources(passes) => passes[subject.source()],
            Self::Count(count, comparison, literals) => literals
                .iter()
                .any(|literal| comparison.holds(subject.count(*count).cmp(literal))),
            Self::Total(cell, comparison, literals) => {
                let total = subject.total(*cell);
                !total.is_empty()
                    && literals.iter().any(|literal| {
                        comparison.holds(order(FieldType::Number, *comparison, total, literal))
                    })
            }
            Self::Any(filters) => subject.has_member(filters),
            Self::Not(inner) => !inner.holds(subject),
            Self::AtLeast(least, parts) => {
                parts
                    .iter()
                    .filter(|part| part.holds(subject))
                    .take(*least)
                    .count()
                    == *least
            }
        }
    }
}

impl Rows<'_> {
    /// For each record, whether it meets a `where`.
    pub fn meeting(self, rules: &Rules, filter: &Filter, year: i16) -> Result<Vec<bool>> {
        let compiled = CompiledFilter::new(rules, filter, self, self, year)?;
        Ok((0..self.table.len())
            .into_par_iter()
            .map(|record| compiled.holds(&(self, RecordIx::new(record))))
            .collect())
    }
}
