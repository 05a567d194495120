//! Finds the values that sources write differently, such as `F` and `2`, from the matches that other fields show.

use std::collections::BTreeMap;

use idemlink_fields::FieldType;
use idemlink_records::{Column, RecordIx, ValueIx};

use crate::Subject;

const FEWEST_PAIRS: u32 = 8;
/// Of the matches that have either value, the share that must have the other too. Over half, so that aliases never chain.
const LEAST_SHARE: f64 = 0.7;

/// Each value that stands for another, with that other.
pub(crate) fn find(subject: &Subject, field: usize, matches: &[[RecordIx; 2]]) -> BTreeMap<String, String> {
    if !matches!(subject.fields[field].1, FieldType::Text | FieldType::Code | FieldType::Exact) {
        return BTreeMap::new();
    }
    let column = &subject.columns[field];
    let (mut uses, mut unequal) = (vec![0_u32; column.values.len()], BTreeMap::<[ValueIx; 2], u32>::new());
    for &[a, b] in matches.iter().filter(|&&[a, b]| subject.source_of(a) != subject.source_of(b)) {
        let (&[x], &[y]) = (column.cells.of(a), column.cells.of(b)) else { continue };
        uses[x] += 1;
        if x != y {
            uses[y] += 1;
            *unequal.entry([x.min(y), x.max(y)]).or_default() += 1;
        }
    }
    let is_alias = |(values, pairs): &([ValueIx; 2], u32)| {
        *pairs >= FEWEST_PAIRS && values.iter().all(|&value| f64::from(*pairs) >= LEAST_SHARE * f64::from(uses[value]))
    };
    let named = |([x, y], _): ([ValueIx; 2], _)| (column.text(y).to_owned(), column.text(x).to_owned());
    unequal.into_iter().filter(is_alias).map(named).collect()
}

pub(crate) fn apply(column: &Column, aliases: &BTreeMap<String, String>) -> Column {
    column.derive(|text, emit| emit(aliases.get(text).map_or(text, String::as_str)))
}
