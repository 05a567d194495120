//! `sum(f)` and `mean(f)`.

use std::sync::Arc;

use idemlink_fields::Decimal;
use idemlink_records::{Column, RecordIx};
use idemlink_rules::Total;

/// Returns a total over these records as a cleaned number, or an empty text if none of them has a
/// value. `cleaned` has the cleaned values of each field. Equal values of two records both count.
pub fn total_of(
    total: Total,
    cleaned: &[Arc<Column>],
    records: impl Iterator<Item = RecordIx>,
) -> String {
    let column = &cleaned[total.field];
    let mut sum = Decimal::default();
    let mut count = 0;
    for number in records.flat_map(|record| column.texts(record.index())) {
        sum += &Decimal::of_cleaned(number);
        count += 1;
    }
    match count {
        0 => String::new(),
        _ if total.is_mean => sum.divided_by(count).to_string(),
        _ => sum.to_string(),
    }
}
