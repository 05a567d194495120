//! Compares two records field by field, in [`Level`]s.

mod address;
mod figures;
mod names;
mod spelling;
mod words;

use std::sync::Arc;

use idemlink_fields::{FieldType, is_partial};
use idemlink_records::{Column, RecordIx, ValueIx};
use idemlink_rules::Level;
use rayon::prelude::*;

use crate::saved::Scale;
use address::Addresses;
use names::{FullNames, Nicknames};
use spelling::Spellings;
use words::Words;
pub(crate) use words::split as split_words;

/// How alike a field is on two records, and the two values that are most alike.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Grade {
    pub level: Level,
    pub values: [ValueIx; 2],
}

enum Prepared {
    Nothing,
    GivenNames(Nicknames),
    FullNames(FullNames),
    Words(Words),
    Addresses(Addresses),
    /// In units of the column's spread.
    Numbers(Vec<f64>),
}

pub(crate) struct Grader {
    pub kind: FieldType,
    pub column: Arc<Column>,
    spellings: Spellings,
    prepared: Prepared,
}

fn has_words(kind: FieldType) -> bool {
    matches!(kind, FieldType::Text | FieldType::Organization | FieldType::FullName)
}

fn is_name_part(kind: FieldType) -> bool {
    matches!(kind, FieldType::GivenName | FieldType::Surname)
}

impl Scale {
    pub fn of(kind: FieldType, column: &Column) -> Self {
        let mut scale = Self { values: column.values.len(), ..Self::default() };
        if has_words(kind) {
            scale.words = words::count_words(&column.values);
        } else if kind == FieldType::Number {
            let parsed: Vec<f64> = column.values.iter().map(|text| text.parse().unwrap_or(0.0)).collect();
            let mut numbers: Vec<f64> = column.cells.iter().flatten().map(|&value| parsed[value]).collect();
            numbers.sort_unstable_by(f64::total_cmp);
            let quartile = |at: usize| numbers.get(numbers.len() * at / 4).copied().unwrap_or(0.0);
            scale.spread = Some(quartile(3) - quartile(1)).filter(|spread| spread.is_normal());
        }
        scale
    }
}

impl Grader {
    fn new(kind: FieldType, column: Arc<Column>, scale: &Scale) -> Self {
        let values = &column.values;
        let words = || Words::new(values, &scale.words, scale.values);
        let prepared = match kind {
            FieldType::GivenName => Prepared::GivenNames(Nicknames::new(values)),
            FieldType::FullName => Prepared::FullNames(FullNames::new(words())),
            FieldType::Text | FieldType::Organization => Prepared::Words(words()),
            FieldType::Address => Prepared::Addresses(Addresses::new(values)),
            FieldType::Number => {
                let scaled = |text: &str| text.parse().unwrap_or(0.0) / scale.spread.unwrap_or(1.0);
                Prepared::Numbers(values.iter().map(scaled).collect())
            }
            _ => Prepared::Nothing,
        };
        Self { kind, spellings: Spellings::new(values), column, prepared }
    }

    /// In how many values the rarest word of this one is, if the field has words.
    pub fn rarest_word(&self, value: ValueIx) -> Option<u32> {
        match &self.prepared {
            Prepared::Words(words) | Prepared::FullNames(FullNames { words, .. }) => Some(words.rarest(value)),
            _ => None,
        }
    }

    fn level(&self, x: ValueIx, y: ValueIx) -> Level {
        let whole @ [own, other] = [x, y].map(|value| self.spellings.get(value));
        match (&self.prepared, self.kind) {
            // Equal initials and equal parts of a date say less than their counts would suggest.
            (Prepared::GivenNames(_), _) if x == y && own.len() == 1 => Level::Initial,
            (_, FieldType::Date) if x == y && is_partial(self.kind, own.text) => Level::Part,
            _ if x == y => Level::Same,
            (Prepared::GivenNames(nicknames), _) => names::given_name(own, other, nicknames.join(x, y)),
            (Prepared::FullNames(names), _) => names.grade(x, y, whole),
            (Prepared::Words(words), _) => words.grade(x, y, whole),
            (Prepared::Addresses(addresses), _) => addresses.grade(x, y),
            (Prepared::Numbers(numbers), _) => figures::number(own, other, (numbers[x] - numbers[y]).abs()),
            (Prepared::Nothing, FieldType::Surname) => names::surname(own, other),
            (Prepared::Nothing, FieldType::Date) => figures::date(own, other),
            (Prepared::Nothing, kind) => figures::code(kind, own, other),
        }
    }

    #[inline]
    fn grade(&self, a: RecordIx, b: RecordIx) -> Option<Grade> {
        let grade = |x: ValueIx, y: ValueIx| Grade { level: self.level(x, y), values: [x, y] };
        match (self.column.cells.of(a), self.column.cells.of(b)) {
            (&[x], &[y]) => Some(grade(x, y)),
            (own, other) => {
                let grades = own.iter().flat_map(|&x| other.iter().map(move |&y| grade(x, y)));
                let texts = |Grade { values: [x, y], .. }: Grade| {
                    let (x, y) = (self.column.text(x), self.column.text(y));
                    (x.min(y), x.max(y))
                };
                grades.min_by_key(|&grade| (grade.level, texts(grade)))
            }
        }
    }

    /// Whether this field of `a` holds what `other` of `b` does.
    fn crosses(&self, a: RecordIx, other: &Self, b: RecordIx) -> bool {
        let (Some(&x), Some(&y)) = (self.column.cells.of(a).first(), other.column.cells.of(b).first()) else {
            return false;
        };
        let (x, y) = (self.spellings.get(x), other.spellings.get(y));
        x.len() > 1 && x.is_typo_of(y)
    }
}

/// A grader for each of a model's fields.
pub(crate) struct Graders {
    pub fields: Vec<Grader>,
    /// The fields that hold a part of a name, which may be typed in each other's place.
    pub name_parts: Vec<usize>,
}

impl Graders {
    pub fn new(fields: Vec<(FieldType, Arc<Column>, &Scale)>) -> Self {
        let fields: Vec<_> =
            fields.into_par_iter().map(|(kind, column, scale)| Grader::new(kind, column, scale)).collect();
        Self { name_parts: (0..fields.len()).filter(|&at| is_name_part(fields[at].kind)).collect(), fields }
    }

    /// Nothing where either record lacks the field.
    #[inline]
    pub fn grade(&self, field: usize, a: RecordIx, b: RecordIx) -> Option<Grade> {
        let grade = self.fields[field].grade(a, b)?;
        let is_swapped =
            grade.level >= Level::Loose && is_name_part(self.fields[field].kind) && self.is_swapped(field, a, b);
        Some(if is_swapped { Grade { level: Level::Swapped, ..grade } } else { grade })
    }

    /// One name in the other's place is one piece of evidence, so it counts for the first of the two fields alone.
    fn is_swapped(&self, field: usize, a: RecordIx, b: RecordIx) -> bool {
        let own = &self.fields[field];
        self.name_parts.iter().filter(|&&other| other != field).any(|&at| {
            let other = &self.fields[at];
            match (own.crosses(a, other, b), own.crosses(b, other, a)) {
                (true, true) => true,
                (false, false) => false,
                _ => other.grade(a, b).is_none_or(|grade| field < at && grade.level >= Level::Loose),
            }
        })
    }
}
