//! A condition on a pair of records.

use std::sync::Arc;

use idemlink_fields::{FieldType, Key};
use idemlink_records::{Column, FieldIx};

use crate::Field;

/// What a [`Value`] starts from, before any key is applied.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Base {
    /// A record's cleaned values of this field.
    Field(FieldIx),
    /// A record's cluster of the earlier entity with this position and name.
    Entity(usize, String),
}

/// What a test compares: a field, with any keys applied to it, or an earlier entity.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value {
    /// The field or the entity.
    pub base: Base,
    /// The keys, innermost first. `soundex(surname(name))` has `Surname` and then `Soundex`.
    pub keys: Vec<Key>,
}

/// Which changes to a text count as one edit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EditKind {
    /// Inserting, deleting or replacing a character.
    Levenshtein,
    /// Those, and swapping two neighbouring characters.
    Damerau,
}

/// How near two values must be. Every bound is inclusive.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Measure {
    /// The edit distance is at most this.
    Edits(EditKind, usize),
    /// The Jaro-Winkler similarity is at least this.
    JaroWinkler(f64),
    /// At least this share of all their words is in both.
    TokenOverlap(f64),
    /// The dates are at most this many days apart.
    DaysApart(i128),
    /// The numbers differ by at most this, in units of [`idemlink_fields::UNIT`].
    Difference(i128),
    /// The points are at most this many kilometres apart, along a great circle.
    KmApart(f64),
    /// One text is among this many that are most like the other.
    Nearest(usize),
}

/// The threshold that a match probability must reach.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Threshold {
    /// The threshold that training chose for the model.
    Cut,
    /// A threshold that the rule gives.
    Fixed(f64),
}

/// One comparison of two records. A missing value is never the same, near or different.
#[derive(Debug, Clone, PartialEq)]
pub enum Test {
    /// The records agree in every one of these values.
    Same(Vec<Value>),
    /// Both records have the value, and they share none.
    Differ(Value),
    /// Either record lacks the value.
    Missing(Value),
    /// Each record's first value is the other's second.
    Swapped(Value, Value),
    /// The records' values are within the measure.
    Near(Value, Measure),
    /// The model finds the records at least this likely to be one thing.
    Probability(Threshold),
}

/// A Boolean expression about a pair of records.
#[derive(Debug, Clone, PartialEq)]
pub enum Condition {
    /// Holds if the test does.
    Test(Test),
    /// Holds if the inner condition does not.
    Not(Box<Condition>),
    /// Holds if every part does. It is written with `and`.
    All(Vec<Condition>),
    /// Holds if some part does. It is written with `or`.
    Any(Vec<Condition>),
    /// Holds if this many of the parts do.
    AtLeast(usize, Vec<Condition>),
}

impl Value {
    /// Returns the value that is just this field.
    pub fn of(field: FieldIx) -> Self {
        Self {
            base: Base::Field(field),
            keys: Vec::new(),
        }
    }

    /// Returns the value that stands for the entity with this position and name.
    pub fn of_entity(position: usize, name: &str) -> Self {
        Self {
            base: Base::Entity(position, name.to_owned()),
            keys: Vec::new(),
        }
    }

    /// Returns the field that the value reads, unless it is an entity.
    pub fn field(&self) -> Option<FieldIx> {
        match self.base {
            Base::Field(field) => Some(field),
            Base::Entity(..) => None,
        }
    }

    /// Returns the position of the entity that the value is, unless it reads a field.
    pub fn entity(&self) -> Option<usize> {
        match self.base {
            Base::Field(_) => None,
            Base::Entity(position, _) => Some(position),
        }
    }

    /// Returns the type of the value after all its keys. An entity has the type `exact`.
    pub fn field_type(&self, fields: &[Field]) -> FieldType {
        let base = self
            .field()
            .map_or(FieldType::Exact, |field| fields[field].field_type());
        self.keys.iter().fold(base, |kind, key| key.output(kind))
    }

    /// Whether the value starts from what cleaning set aside of its field, and not from the cleaned
    /// text, as `suffix(last_name)` does.
    pub fn reads_set_aside(&self, fields: &[Field]) -> bool {
        self.keys.first() == Some(&Key::Suffix)
            && self
                .field()
                .is_some_and(|field| fields[field].field_type().sets_suffix_aside())
    }

    /// Returns the column that the value starts from, its type, and the keys to apply to it.
    /// `columns` has the cleaned values of each field. Panics if the value is an entity.
    pub fn start(
        &self,
        fields: &[Field],
        columns: &[Arc<Column>],
    ) -> (Arc<Column>, FieldType, &[Key]) {
        let field = self.field().expect("only a field has a cleaned column");
        let field_type = fields[field].field_type();
        if self.reads_set_aside(fields) {
            let suffixes = columns[field].set_aside_or_empty();
            (suffixes, Key::Suffix.output(field_type), &self.keys[1..])
        } else {
            (Arc::clone(&columns[field]), field_type, &self.keys)
        }
    }

    /// Returns the value as a rule would spell it.
    pub fn describe(&self, fields: &[Field]) -> String {
        let base = match &self.base {
            Base::Field(field) => &fields[*field].name,
            Base::Entity(_, name) => name,
        };
        self.keys.iter().fold(base.clone(), |inner, key| match key {
            Key::MatchCode(number) => format!("match_code({inner}, {number})"),
            Key::Prefix(length) => format!("prefix({inner}, {length})"),
            Key::Soundex
            | Key::Metaphone
            | Key::Nysiis
            | Key::Nickname
            | Key::Latin
            | Key::Year
            | Key::Month
            | Key::Day
            | Key::Building
            | Key::HouseNumber
            | Key::StreetName
            | Key::Unit
            | Key::Street
            | Key::Postcode
            | Key::Given
            | Key::Surname
            | Key::Suffix => format!("{}({inner})", key.name()),
        })
    }
}

impl Test {
    /// Returns whether the test asks the model for a probability.
    fn reads_model(&self) -> bool {
        match self {
            Self::Probability(_) => true,
            Self::Same(_)
            | Self::Differ(_)
            | Self::Missing(_)
            | Self::Swapped(..)
            | Self::Near(..) => false,
        }
    }

    /// Returns whether the outcome for one pair depends on the values of all other records.
    pub fn needs_every_record(&self) -> bool {
        match self {
            Self::Near(_, measure) => match measure {
                Measure::Nearest(_) => true,
                Measure::Edits(..)
                | Measure::JaroWinkler(_)
                | Measure::TokenOverlap(_)
                | Measure::DaysApart(_)
                | Measure::Difference(_)
                | Measure::KmApart(_) => false,
            },
            Self::Same(_)
            | Self::Differ(_)
            | Self::Missing(_)
            | Self::Swapped(..)
            | Self::Probability(_) => false,
        }
    }

    /// Returns the values that the test names. The model's fields are not among them.
    pub fn values(&self) -> Vec<&Value> {
        match self {
            Self::Same(values) => values.iter().collect(),
            Self::Differ(value) | Self::Missing(value) | Self::Near(value, _) => vec![value],
            Self::Swapped(first, second) => vec![first, second],
            Self::Probability(_) => Vec::new(),
        }
    }

    /// Returns the test as a rule would spell it, with an inclusive bound.
    pub fn describe(&self, fields: &[Field]) -> String {
        let values: Vec<String> = self
            .values()
            .iter()
            .map(|value| value.describe(fields))
            .collect();
        let values = values.join(", ");
        match self {
            Self::Same(_) => format!("same({values})"),
            Self::Differ(_) => format!("differ({values})"),
            Self::Missing(_) => format!("missing({values})"),
            Self::Swapped(..) => format!("swapped({values})"),
            Self::Near(_, Measure::Edits(EditKind::Levenshtein, most)) => {
                format!("levenshtein({values}) <= {most}")
            }
            Self::Near(_, Measure::Edits(EditKind::Damerau, most)) => {
                format!("damerau({values}) <= {most}")
            }
            Self::Near(_, Measure::JaroWinkler(least)) => {
                format!("jaro_winkler({values}) >= {least}")
            }
            Self::Near(_, Measure::TokenOverlap(least)) => {
                format!("token_overlap({values}) >= {least}")
            }
            Self::Near(_, Measure::DaysApart(most)) => format!("days_apart({values}) <= {most}"),
            Self::Near(_, Measure::Difference(most)) => {
                format!(
                    "difference({values}) <= {}",
                    *most as f64 / idemlink_fields::UNIT as f64
                )
            }
            Self::Near(_, Measure::KmApart(most)) => format!("km_apart({values}) <= {most}"),
            Self::Near(_, Measure::Nearest(count)) => format!("nearest({values}, {count})"),
            Self::Probability(Threshold::Cut) => String::from("probability >= cut"),
            Self::Probability(Threshold::Fixed(least)) => format!("probability >= {least}"),
        }
    }
}

impl Condition {
    /// Returns every test in the condition, from left to right.
    pub fn tests(&self) -> Vec<&Test> {
        match self {
            Self::Test(test) => vec![test],
            Self::Not(inner) => inner.tests(),
            Self::All(parts) | Self::Any(parts) | Self::AtLeast(_, parts) => {
                parts.iter().flat_map(Self::tests).collect()
            }
        }
    }

    /// Iterates over the values that its tests name, with repeats.
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.tests().into_iter().flat_map(Test::values)
    }

    /// Returns whether the condition has a `probability` test.
    pub fn reads_model(&self) -> bool {
        self.tests().into_iter().any(Test::reads_model)
    }

    /// Returns the condition in one fixed spelling, whatever spaces and brackets it was typed with.
    pub fn describe(&self, fields: &[Field]) -> String {
        match self {
            Self::Test(test) => test.describe(fields),
            Self::Not(inner) => format!("not {}", inner.describe_as_operand(fields)),
            Self::All(parts) => Self::describe_all(parts, " and ", fields),
            Self::Any(parts) => Self::describe_all(parts, " or ", fields),
            Self::AtLeast(least, parts) => {
                let parts = Self::describe_all(parts, ", ", fields);
                format!("at_least({least}, {parts})")
            }
        }
    }

    fn describe_all(parts: &[Self], separator: &str, fields: &[Field]) -> String {
        let parts: Vec<String> = parts
            .iter()
            .map(|part| part.describe_as_operand(fields))
            .collect();
        parts.join(separator)
    }

    /// Describes a part of a larger condition, in brackets if it has `and` or `or` at its top.
    fn describe_as_operand(&self, fields: &[Field]) -> String {
        match self {
            Self::All(_) | Self::Any(_) => format!("({})", self.describe(fields)),
            Self::Test(_) | Self::Not(_) | Self::AtLeast(..) => self.describe(fields),
        }
    }
}
