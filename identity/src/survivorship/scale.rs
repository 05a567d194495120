//! The order of a field's values, for the strategies `min`, `max` and `newest`.

use std::cmp::Reverse;

use idemlink_fields::{FieldType, first_day, is_partial, magnitude};
use idemlink_records::{FieldIx, Texts};
use idemlink_rules::Strategy;
use rayon::prelude::*;

use super::Survivorship;

/// The position of a date that lacks its year, which is before all others.
const UNKNOWN_DAY: i64 = -10_000_000;

/// How the cleaned values of a field are put in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ValueOrder {
    Alphabetical,
    Numeric,
    /// By day, and then by the time of day that the source typed.
    Chronological,
}

impl ValueOrder {
    pub fn of(field_type: FieldType) -> Self {
        match field_type {
            FieldType::Date => Self::Chronological,
            FieldType::Number => Self::Numeric,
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
            | FieldType::Point => Self::Alphabetical,
        }
    }
}

/// The end of a scale that a strategy looks for.
#[derive(Clone, Copy)]
pub(super) enum Extreme {
    Lowest,
    Highest,
}

impl Extreme {
    /// Returns the extreme of the field's own values that a strategy takes, if it takes one.
    pub fn of(strategy: Strategy) -> Option<Self> {
        match strategy {
            Strategy::Min => Some(Self::Lowest),
            Strategy::Max => Some(Self::Highest),
            Strategy::MostCommon
            | Strategy::First
            | Strategy::Longest
            | Strategy::Newest(_)
            | Strategy::All
            | Strategy::Top(_)
            | Strategy::With(_)
            | Strategy::Count(_)
            | Strategy::Total(_) => None,
        }
    }

    /// Returns the item with the lowest or highest key. Of tied items it returns the first.
    pub fn first_by<T, K: Ord>(
        self,
        items: impl IntoIterator<Item = T>,
        key: impl Fn(&T) -> K,
    ) -> Option<T> {
        match self {
            Self::Lowest => items.into_iter().min_by_key(key),
            Self::Highest => items.into_iter().min_by_key(|item| Reverse(key(item))),
        }
    }
}

/// What the strategies need to know about the distinct values of one field.
pub(super) struct Scale {
    pub order: ValueOrder,
    /// Each value's position from the lowest up. For a date, that is the number of its day. The
    /// list is empty if no strategy orders this field.
    pub positions: Vec<i64>,
    /// Whether each value is a date that lacks a part. The list is empty if none is.
    pub is_partial: Vec<bool>,
}

impl Scale {
    pub fn of(survivorship: &Survivorship, field: FieldIx) -> Self {
        let field_type = survivorship.rules.fields[field].field_type();
        let values = &survivorship.cleaned[field].values;
        let columns = &survivorship.entity.golden;
        let order = ValueOrder::of(field_type);
        let mut scale = Self {
            order,
            positions: Vec::new(),
            is_partial: Vec::new(),
        };

        let is_ordered = Extreme::of(columns[field].strategy).is_some()
            || columns
                .iter()
                .any(|column| column.strategy == Strategy::Newest(field));
        if is_ordered {
            scale.positions = positions(order, values);
        }
        let partial = values.iter().map(|text| is_partial(field_type, text));
        if order == ValueOrder::Chronological && partial.clone().any(|is_partial| is_partial) {
            scale.is_partial = partial.collect();
        }
        scale
    }
}

fn positions(order: ValueOrder, values: &Texts) -> Vec<i64> {
    let sorted = match order {
        ValueOrder::Chronological => {
            return values
                .iter()
                .map(|date| first_day(date).unwrap_or(UNKNOWN_DAY))
                .collect();
        }
        ValueOrder::Numeric => {
            let mut sorted = values.order();
            sorted.par_sort_by_cached_key(|&value| {
                magnitude(FieldType::Number, values.get(value as usize))
            });
            sorted
        }
        ValueOrder::Alphabetical => values.order(),
    };
    let mut positions = vec![0; sorted.len()];
    for (value, position) in sorted.into_iter().zip(0..) {
        positions[value as usize] = position;
    }
    positions
}
