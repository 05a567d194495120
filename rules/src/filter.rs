//! `where`: a condition on one record, or on one cluster.

use idemlink_records::FieldIx;

use crate::{Named, Value};

/// The `where` of a source, an entity or an export.
#[derive(Debug, Clone)]
pub struct Where {
    /// The parsed expression.
    pub filter: Filter,
    /// The expression as typed, but on one line.
    pub text: String,
    /// What its outermost `and` joins, or else the whole expression. All parts must hold.
    pub parts: Vec<WherePart>,
}

/// One of the demands of a `where`, by which a cluster's absence from an export is explained.
#[derive(Debug, Clone)]
pub struct WherePart {
    /// The parsed expression.
    pub filter: Filter,
    /// The expression as typed, but on one line.
    pub text: String,
}

/// A Boolean expression about one record or one cluster.
#[derive(Debug, Clone)]
pub enum Filter {
    /// Holds if the comparison does for any value of the operand and any of the literals.
    Compare(Operand, Comparison, Vec<Named>),
    /// Holds if the value is missing.
    Missing(Value),
    /// Holds for a cluster if the inner filter does for one of its records or attached rows.
    Any(Box<Filter>),
    /// Holds if the inner filter does not.
    Not(Box<Filter>),
    /// Holds if this many of the parts do. `and` needs all of its parts, and `or` needs one.
    AtLeast(usize, Vec<Filter>),
}

/// The left side of a comparison.
#[derive(Debug, Clone)]
pub enum Operand {
    /// A field, or a key of one.
    Value(Value),
    /// The name of a record's source.
    Source,
    /// One of a cluster's counts.
    Count(Count),
    /// The sum or the mean in this cell of a cluster's golden row. Its literals are cleaned numbers.
    Total(usize),
}

/// A number that a cluster has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Count {
    /// How many records it has.
    Records,
    /// How many sources it has records from.
    Sources,
    /// How many fields have a golden value.
    Completeness,
    /// How many clusters of the entity at this position are inside it.
    Inside(usize),
    /// How many rows of the attached source at this position apply to it.
    Attached(usize),
}

/// How an operand must compare with a literal. `!=` is the negation of `Equal`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    /// Written `=`, `==` or `in (…)`.
    Equal,
    /// Written `<`.
    Less,
    /// Written `<=`.
    AtMost,
    /// Written `>`.
    Greater,
    /// Written `>=`.
    AtLeast,
}

impl Comparison {
    /// Returns whether the comparison holds, given the order of the operand against the literal.
    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }
}

impl Filter {
    /// Returns each value that the filter reads, with the literals that it is compared with.
    pub fn values(&self) -> Vec<(&Value, &[Named])> {
        match self {
            Self::Compare(Operand::Value(value), _, literals) => vec![(value, literals)],
            Self::Compare(Operand::Source | Operand::Count(_) | Operand::Total(_), ..) => {
                Vec::new()
            }
            Self::Missing(value) => vec![(value, &[])],
            Self::Any(inner) | Self::Not(inner) => inner.values(),
            Self::AtLeast(_, parts) => parts.iter().flat_map(Self::values).collect(),
        }
    }
}

impl Where {
    /// A longer expression is not taken apart, so that a `u64` has a bit for each part.
    pub const MOST_PARTS: usize = u64::BITS as usize;

    /// Iterates over the fields that the filter reads, with repeats.
    pub fn fields(&self) -> impl Iterator<Item = FieldIx> {
        self.filter
            .values()
            .into_iter()
            .filter_map(|(value, _)| value.field())
    }
}
